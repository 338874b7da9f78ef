//! Workspaces and their keys.

use std::path::Path;

use sqlx::FromRow;

use super::{Store, new_id, now, open_writer};
use crate::error::Result;
use crate::secrets::keys;

#[derive(Clone, FromRow)]
pub(crate) struct Workspace {
    pub(crate) id: String,
    pub(crate) name: String,
}

/// Creates the workspace if it is new. This needs no encryption key, and so fixes none.
pub(crate) async fn issue_workspace_key(
    folder: &Path,
    name: &str,
    revoke_others: bool,
) -> anyhow::Result<String> {
    let writer = open_writer(folder).await?;
    let mut transaction = writer.begin().await?;
    let workspace_id: String = sqlx::query_scalar(
        "INSERT INTO workspaces (id, name, revision, created_at) VALUES ($1, $2, 0, $3)
         ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id",
    )
    .bind(new_id())
    .bind(name)
    .bind(now())
    .fetch_one(&mut *transaction)
    .await?;
    if revoke_others {
        sqlx::query("DELETE FROM workspace_keys WHERE workspace_id = $1")
            .bind(&workspace_id)
            .execute(&mut *transaction)
            .await?;
    }
    let key = keys::generate(keys::WORKSPACE_PREFIX);
    sqlx::query(
        "INSERT INTO workspace_keys (digest, workspace_id, created_at) VALUES ($1, $2, $3)",
    )
    .bind(keys::digest(&key))
    .bind(workspace_id)
    .bind(now())
    .execute(&mut *transaction)
    .await?;
    transaction.commit().await?;
    writer.close().await;
    Ok(key)
}

impl Store {
    pub(crate) async fn workspace_with_key(&self, key: &str) -> Result<Option<Workspace>> {
        let query = sqlx::query_as(
            "SELECT w.id, w.name FROM workspace_keys k
             JOIN workspaces w ON w.id = k.workspace_id WHERE k.digest = $1",
        );
        Ok(query.bind(keys::digest(key)).fetch_optional(&self.readers).await?)
    }
}
