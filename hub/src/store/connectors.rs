//! MCP servers, custom APIs and apps: one table, with each kind's settings sealed in it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sqlx::FromRow;

use super::{Change, Page, Paging, Store, new_id, now};
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "TEXT", rename_all = "snake_case")]
pub(crate) enum Kind {
    Mcp,
    Api,
    Integration,
}

/// The first four are an MCP server's, the rest a custom API's. An app is always enabled.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "TEXT", rename_all = "snake_case")]
pub(crate) enum Status {
    Connected,
    PendingAuth,
    NeedsReauth,
    Error,
    Draft,
    Enabled,
    Paused,
}

/// One kind's settings. Their JSON is a stored format.
pub(crate) trait Settings: Serialize + DeserializeOwned + Send + Sync {
    const KIND: Kind;
    /// What an error calls such a connector.
    const NOUN: &'static str;
}

#[derive(Clone)]
pub(crate) struct Connector<S> {
    pub(crate) id: String,
    pub(crate) workspace_id: String,
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) last_error: Option<String>,
    pub(crate) revision: i64,
    pub(crate) created_at: String,
    pub(crate) settings: S,
}

impl<S> Connector<S> {
    /// One that is not stored yet.
    pub(crate) fn new(workspace_id: &str, name: String, status: Status, settings: S) -> Self {
        let (id, workspace_id, created_at) = (new_id(), workspace_id.to_owned(), now());
        Self { id, workspace_id, name, status, last_error: None, revision: 0, created_at, settings }
    }
}

#[derive(FromRow)]
struct Row {
    id: String,
    workspace_id: String,
    name: String,
    status: Status,
    last_error: Option<String>,
    revision: i64,
    created_at: String,
    sealed: String,
}

fn binding(workspace_id: &str, id: &str) -> String {
    format!("connectors/{workspace_id}/{id}")
}

impl Store {
    fn unseal<S: Settings>(&self, row: Row) -> Result<Connector<S>> {
        let Row { id, workspace_id, name, status, last_error, revision, created_at, sealed } = row;
        let settings = self.vault.open(&binding(&workspace_id, &id), &sealed)?;
        Ok(Connector { id, workspace_id, name, status, last_error, revision, created_at, settings })
    }

    pub(crate) async fn connectors<S: Settings>(
        &self,
        workspace_id: &str,
        paging: &Paging,
    ) -> Result<Page<Connector<S>>> {
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT * FROM connectors
             WHERE workspace_id = $1 AND kind = $2 AND id > $3 ORDER BY id LIMIT $4",
        )
        .bind(workspace_id)
        .bind(S::KIND)
        .bind(&paging.after)
        .bind(paging.rows())
        .fetch_all(&self.readers)
        .await?;
        let connectors = rows.into_iter().map(|row| self.unseal(row)).collect::<Result<_>>()?;
        Ok(paging.page(connectors, |connector: &Connector<S>| &connector.id))
    }

    pub(crate) async fn connector<S: Settings>(
        &self,
        workspace_id: &str,
        id: &str,
    ) -> Result<Connector<S>> {
        let row = sqlx::query_as(
            "SELECT * FROM connectors WHERE workspace_id = $1 AND kind = $2 AND id = $3",
        )
        .bind(workspace_id)
        .bind(S::KIND)
        .bind(id)
        .fetch_optional(&self.readers)
        .await?;
        self.unseal(row.ok_or_else(|| Error::not_found(S::NOUN))?)
    }

    pub(crate) async fn document(&self, connector_id: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT content FROM documents WHERE connector_id = $1");
        Ok(query.bind(connector_id).fetch_optional(&self.readers).await?)
    }

    /// Notes how an exchange went, unless the settings have changed since it began. This alters
    /// nobody's tools, so it is no [`Change`].
    pub(crate) async fn report<S>(
        &self,
        connector: &Connector<S>,
        status: Status,
        error: Option<&str>,
    ) -> Result<()> {
        sqlx::query(
            "UPDATE connectors SET status = $1, last_error = $2 WHERE id = $3 AND revision = $4",
        )
        .bind(status)
        .bind(error)
        .bind(&connector.id)
        .bind(connector.revision)
        .execute(&self.writer)
        .await?;
        Ok(())
    }
}

impl Change<'_> {
    /// Adds it, or replaces it by its next revision.
    pub(crate) async fn put_connector<S: Settings>(
        &mut self,
        connector: &mut Connector<S>,
    ) -> Result<()> {
        connector.revision += 1;
        sqlx::query(
            "INSERT INTO connectors
                (id, workspace_id, kind, name, status, last_error, sealed, revision, created_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
             ON CONFLICT (id) DO UPDATE SET name = excluded.name, status = excluded.status,
                last_error = excluded.last_error, sealed = excluded.sealed,
                revision = excluded.revision",
        )
        .bind(&connector.id)
        .bind(self.workspace_id)
        .bind(S::KIND)
        .bind(&connector.name)
        .bind(connector.status)
        .bind(&connector.last_error)
        .bind(self.vault.seal(&binding(self.workspace_id, &connector.id), &connector.settings)?)
        .bind(connector.revision)
        .bind(&connector.created_at)
        .execute(&mut *self.transaction)
        .await?;
        Ok(())
    }

    pub(crate) async fn put_document(&mut self, connector_id: &str, content: &str) -> Result<()> {
        sqlx::query(
            "INSERT INTO documents (connector_id, content) VALUES ($1, $2)
             ON CONFLICT (connector_id) DO UPDATE SET content = excluded.content",
        )
        .bind(connector_id)
        .bind(content)
        .execute(&mut *self.transaction)
        .await?;
        Ok(())
    }

    /// Its secrets, its entries and their connections go with it.
    pub(crate) async fn delete_connector<S: Settings>(&mut self, id: &str) -> Result<()> {
        let done =
            sqlx::query("DELETE FROM connectors WHERE workspace_id = $1 AND kind = $2 AND id = $3")
                .bind(self.workspace_id)
                .bind(S::KIND)
                .bind(id)
                .execute(&mut *self.transaction)
                .await?;
        if done.rows_affected() == 0 { Err(Error::not_found(S::NOUN)) } else { Ok(()) }
    }
}
