//! Workspaces and their keys.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::cell::serialized;
use super::sql::{Db, Values};
use super::{Activity, ActivityKind, Actor, Change, Location, Named, Reader, Store, Subject};
use super::{activity, new_id, now};
use crate::error::Result;
use crate::secrets::keys;
use crate::text::label;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    /// May do everything
    Admin,
    /// Sees everything but secrets, and changes nothing
    Viewer,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct Key {
    pub(crate) id: String,
    pub(crate) name: String,
    /// Its name, with the end of its id if another key in the list has the same.
    #[serde(skip_deserializing)]
    pub(crate) label: String,
    pub(crate) role: Role,
    pub(crate) created_at: String,
}

/// Creates the workspace if it is new. This needs no encryption key, and so fixes none.
pub(crate) async fn issue_workspace_key(
    location: &Location,
    workspace: &str,
    (name, role): (String, Role),
    revoke_others: bool,
) -> anyhow::Result<String> {
    let writer = location.open_writer().await?;
    let db = writer.begin().await?;
    let upsert = "INSERT INTO workspaces (id, name, revision, created_at) VALUES ($1, $2, 0, $3)
                  ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id";
    let id: String = db.value(upsert, &[&new_id(), &workspace, &now()]).await?.unwrap_or_default();
    let mut changes = Vec::new();
    if revoke_others {
        let delete = "DELETE FROM workspace_keys WHERE workspace_id = $1 RETURNING name";
        changes
            .extend(db.column(delete, &[&id]).await?.into_iter().map(|name| ("revoke_key", name)));
    }
    let (key, secret) = insert(&db, &id, name, role).await?;
    changes.push(("create_key", key.name));
    let actor = Actor::hub("The command line");
    let rows = changes.into_iter().map(|(action, name): (_, String)| {
        Activity::new(&id, ActivityKind::Change, &actor, action, Subject::default().detail(name))
    });
    activity::insert(&db, &rows.collect::<Vec<_>>()).await?;
    db.commit().await?;
    writer.close().await;
    Ok(secret)
}

async fn insert(db: &Db, workspace_id: &str, name: String, role: Role) -> Result<(Key, String)> {
    let key = Key { id: new_id(), label: name.clone(), name, role, created_at: now() };
    let secret = keys::generate(keys::WORKSPACE_PREFIX);
    let digest = keys::digest(&secret);
    db.run(
        "INSERT INTO workspace_keys (digest, workspace_id, id, name, role, created_at)
         VALUES ($1, $2, $3, $4, $5, $6)",
        &[&digest, &workspace_id, &key.id, &key.name, &serialized(&role), &key.created_at],
    )
    .await?;
    Ok((key, secret))
}

impl Store {
    /// The key that this secret is, and its workspace.
    pub(crate) async fn key_with_secret(&self, secret: &str) -> Result<Option<(Key, Named)>> {
        self.key_where("k.digest = $1", &[&keys::digest(secret)]).await
    }

    pub(super) async fn key_where(
        &self,
        test: &str,
        values: Values<'_>,
    ) -> Result<Option<(Key, Named)>> {
        let select = format!(
            "SELECT k.id, k.name, k.role, k.created_at, w.id, w.name FROM workspace_keys k
             JOIN workspaces w ON w.id = k.workspace_id WHERE {test}"
        );
        let found = self.readers.first(&select, values).await?;
        Ok(found.map(|(id, name, role, created_at, workspace_id, workspace_name)| {
            (
                Key { id, label: String::clone(&name), name, role, created_at },
                Named { id: workspace_id, name: workspace_name },
            )
        }))
    }
}

impl Reader {
    pub(crate) async fn keys(&self) -> Result<Vec<Key>> {
        let select = "SELECT id, name, role, created_at FROM workspace_keys
                      WHERE workspace_id = $1 ORDER BY created_at, id";
        let mut keys: Vec<Key> = self.db.all(select, &[&self.workspace_id]).await?;
        let mut uses = HashMap::<String, usize>::new();
        keys.iter().for_each(|key| *uses.entry(key.name.clone()).or_default() += 1);
        for key in &mut keys {
            key.label = label(&key.name, &key.id, uses[&key.name] > 1);
        }
        Ok(keys)
    }
}

impl Change {
    /// The key, and its secret.
    pub(crate) async fn add_key(&self, name: String, role: Role) -> Result<(Key, String)> {
        insert(&self.db, &self.workspace_id, name, role).await
    }

    pub(crate) async fn delete_key(&self, key: &Key) -> Result<()> {
        self.db.run("DELETE FROM workspace_keys WHERE id = $1", &[&key.id]).await.map(drop)
    }
}
