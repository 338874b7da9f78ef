//! MCP servers, custom APIs and apps: one table, with each kind's settings sealed in it.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cell::serialized;
use super::{Change, Page, Paging, Reader, Store, Subject, Version, new_id, now};
use crate::error::{Error, Result};

/// A later generator may make other tools of the same document.
const VERSION: &str = env!("CARGO_PKG_VERSION");

const SUMMARY: &str = "SELECT k.id, k.kind, k.name, k.status, k.last_error, k.version, k.created_at,
    (SELECT COUNT(*) FROM entries e WHERE e.connector_id = k.id AND e.in_catalog = TRUE) AS tool_count
    FROM connectors k WHERE k.workspace_id = $1";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Mcp,
    Api,
    Integration,
}

impl Kind {
    /// What an error calls such a connector.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Mcp => "MCP server",
            Self::Api => "custom API",
            Self::Integration => "app",
        }
    }
}

/// The first four are an MCP server's, and the last three a custom API's. An app is `Untried`, or as
/// an MCP server is.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Connected,
    PendingAuth,
    NeedsReauth,
    Error,
    /// No call has been made with its present address and credential.
    Untried,
    Draft,
    Enabled,
    Paused,
}

/// One kind's settings. Their JSON is a stored format.
pub(crate) trait Settings: Serialize + DeserializeOwned + Send + Sync {
    const KIND: Kind;

    /// What people give their own credentials for, if they bring them. A save that changes it drops
    /// them all.
    fn personal_destination(&self) -> Option<String>;
}

#[derive(Clone)]
pub(crate) struct StoredConnector<S> {
    pub(crate) id: String,
    pub(crate) workspace_id: String,
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) last_error: Option<String>,
    /// Rises whenever its settings or its tools change, whoever changes them.
    pub(crate) revision: i64,
    /// Moves only when somebody saves it.
    pub(crate) version: Version,
    pub(crate) created_at: String,
    pub(crate) settings: S,
}

impl<S> StoredConnector<S> {
    /// One that is not stored yet.
    pub(crate) fn new(workspace_id: &str, name: String, status: Status, settings: S) -> Self {
        let (id, workspace_id, created_at) = (new_id(), workspace_id.to_owned(), now());
        Self {
            id,
            workspace_id,
            name,
            status,
            last_error: None,
            revision: 0,
            version: Version::default(),
            created_at,
            settings,
        }
    }

    pub(crate) fn subject(&self) -> Subject {
        Subject::default().connector(&self.id, &self.name)
    }
}

/// A connector of any kind, without its settings.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct ConnectorSummary {
    pub(crate) id: String,
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) last_error: Option<String>,
    pub(crate) tool_count: i64,
    #[serde(skip_serializing)]
    pub(crate) version: Version,
    pub(crate) created_at: String,
}

#[derive(Deserialize)]
struct Row {
    id: String,
    workspace_id: String,
    name: String,
    status: Status,
    last_error: Option<String>,
    revision: i64,
    version: Version,
    created_at: String,
    sealed: String,
}

pub(super) fn binding(workspace_id: &str, id: &str) -> String {
    format!("connectors/{workspace_id}/{id}")
}

impl Store {
    /// Notes how an exchange went, unless the settings have changed since it began. This alters
    /// nobody's tools, so it is no [`Change`].
    pub(crate) async fn report<S>(
        &self,
        connector: &StoredConnector<S>,
        status: Status,
        error: Option<&str>,
    ) -> Result<()> {
        let update =
            "UPDATE connectors SET status = $1, last_error = $2 WHERE id = $3 AND revision = $4";
        let (status, StoredConnector { id, revision, .. }) = (serialized(&status), connector);
        self.writer.run(update, &[&status, &error, id, revision]).await.map(drop)
    }

    /// Notes that an app's shared sign-in has ended. Its next good call undoes that.
    pub(crate) async fn report_signed_out(&self, app_id: &str, why: &str) -> Result<()> {
        let update = "UPDATE connectors SET status = 'needs_reauth', last_error = $1 WHERE id = $2
            AND kind = 'integration' AND status NOT IN ('pending_auth', 'needs_reauth')";
        self.writer.run(update, &[&why, &app_id]).await.map(drop)
    }

    /// The workspace, the id and the kind of each connector whose entries another version made.
    pub(crate) async fn outdated_connectors(&self) -> Result<Vec<(String, String, Kind)>> {
        let select = "SELECT workspace_id, id, kind FROM connectors WHERE installed_by <> $1";
        self.readers.all(select, &[&VERSION]).await
    }
}

impl Reader {
    fn unseal<S: Settings>(&self, row: Row) -> Result<StoredConnector<S>> {
        let Row {
            id,
            workspace_id,
            name,
            status,
            last_error,
            revision,
            version,
            created_at,
            sealed,
        } = row;
        let settings = self.vault.open(&binding(&workspace_id, &id), &sealed)?;
        Ok(StoredConnector {
            id,
            workspace_id,
            name,
            status,
            last_error,
            revision,
            version,
            created_at,
            settings,
        })
    }

    pub(crate) async fn connectors<S: Settings>(
        &self,
        paging: &Paging,
    ) -> Result<Page<StoredConnector<S>>> {
        let select = "SELECT * FROM connectors
                      WHERE workspace_id = $1 AND kind = $2 AND id > $3 ORDER BY id LIMIT $4";
        let kind = serialized(&S::KIND);
        let rows = self
            .db
            .all(select, &[&self.workspace_id, &kind, &paging.after, &paging.rows()])
            .await?;
        let connectors = rows.into_iter().map(|row| self.unseal(row)).collect::<Result<_>>()?;
        Ok(paging.page(connectors, |connector: &StoredConnector<S>| &connector.id))
    }

    pub(crate) async fn connector<S: Settings>(&self, id: &str) -> Result<StoredConnector<S>> {
        let select = "SELECT * FROM connectors WHERE workspace_id = $1 AND kind = $2 AND id = $3";
        let row = self.db.first(select, &[&self.workspace_id, &serialized(&S::KIND), &id]).await?;
        self.unseal(row.ok_or_else(|| Error::not_found(S::KIND.noun()))?)
    }

    pub(crate) async fn connector_summaries(
        &self,
        paging: &Paging,
    ) -> Result<Page<ConnectorSummary>> {
        let select = format!("{SUMMARY} AND k.id > $2 ORDER BY k.id LIMIT $3");
        let rows =
            self.db.all(&select, &[&self.workspace_id, &paging.after, &paging.rows()]).await?;
        Ok(paging.page(rows, |connector: &ConnectorSummary| &connector.id))
    }

    pub(crate) async fn connector_summary(&self, id: &str) -> Result<Option<ConnectorSummary>> {
        self.db.first(&format!("{SUMMARY} AND k.id = $2"), &[&self.workspace_id, &id]).await
    }

    pub(crate) async fn connector_kind(&self, id: &str) -> Result<Kind> {
        let select = "SELECT kind FROM connectors WHERE workspace_id = $1 AND id = $2";
        let kind = self.db.value(select, &[&self.workspace_id, &id]).await?;
        kind.ok_or_else(|| Error::not_found("connector"))
    }

    /// Those that fail, or wait for a sign-in.
    pub(crate) async fn troubled_connectors(&self) -> Result<Vec<ConnectorSummary>> {
        let select = format!(
            "{SUMMARY} AND k.status IN ('pending_auth', 'needs_reauth', 'error') ORDER BY k.id"
        );
        self.db.all(&select, &[&self.workspace_id]).await
    }

    /// Rises whenever its settings or its tools change.
    pub(crate) async fn connector_revision(&self, id: &str) -> Result<Option<i64>> {
        self.db.value("SELECT revision FROM connectors WHERE id = $1", &[&id]).await
    }

    /// The version of the hub that made its entries. Empty for the first.
    pub(crate) async fn installed_by(&self, connector_id: &str) -> Result<String> {
        let select = "SELECT installed_by FROM connectors WHERE id = $1";
        Ok(self.db.value(select, &[&connector_id]).await?.unwrap_or_default())
    }

    /// The document, unless the connector is no longer at this revision.
    pub(crate) async fn document_at(&self, id: &str, revision: i64) -> Result<Option<String>> {
        let select = "SELECT d.content FROM documents d JOIN connectors k ON k.id = d.connector_id
                      WHERE k.id = $1 AND k.revision = $2";
        self.db.value(select, &[&id, &revision]).await
    }

    /// An app's OpenAPI document, or the tools that an MCP server last offered.
    pub(crate) async fn document(&self, connector_id: &str) -> Result<Option<String>> {
        self.db
            .value("SELECT content FROM documents WHERE connector_id = $1", &[&connector_id])
            .await
    }
}

impl Change {
    /// Adds it, or replaces it by its next revision, which its agents are then served.
    pub(crate) async fn put_connector<S: Settings>(
        &self,
        connector: &mut StoredConnector<S>,
    ) -> Result<()> {
        connector.revision += 1;
        let StoredConnector {
            id, name, status, last_error, revision, created_at, settings, ..
        } = &*connector;
        let sealed = self.vault.seal(&binding(&self.workspace_id, id), settings)?;
        let (kind, status) = (serialized(&S::KIND), serialized(status));
        self.db
            .run(
                "INSERT INTO connectors (id, workspace_id, kind, name, status, last_error, sealed,
                    revision, created_at, installed_by)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
                 ON CONFLICT (id) DO UPDATE SET name = excluded.name, status = excluded.status,
                    last_error = excluded.last_error, sealed = excluded.sealed,
                    revision = excluded.revision, installed_by = excluded.installed_by",
                &[
                    id,
                    &self.workspace_id,
                    &kind,
                    name,
                    &status,
                    last_error,
                    &sealed,
                    revision,
                    created_at,
                    &VERSION,
                ],
            )
            .await?;
        self.drop_personal_credentials(id, settings.personal_destination().as_deref()).await?;
        self.touch_connector(id).await
    }

    /// It also clears the last error.
    pub(crate) async fn set_status(&self, connector_id: &str, status: Status) -> Result<()> {
        let update = "UPDATE connectors SET status = $1, last_error = NULL WHERE id = $2";
        self.db.run(update, &[&serialized(&status), &connector_id]).await.map(drop)
    }

    pub(crate) async fn put_document(&self, connector_id: &str, content: &str) -> Result<()> {
        let upsert = "INSERT INTO documents (connector_id, content) VALUES ($1, $2)
                      ON CONFLICT (connector_id) DO UPDATE SET content = excluded.content";
        self.db.run(upsert, &[&connector_id, &content]).await.map(drop)
    }

    pub(crate) async fn delete_document(&self, connector_id: &str) -> Result<()> {
        self.db
            .run("DELETE FROM documents WHERE connector_id = $1", &[&connector_id])
            .await
            .map(drop)
    }

    /// Its secrets, its entries, their grants and the rules about it go with it.
    pub(crate) async fn delete_connector(&self, connector: &ConnectorSummary) -> Result<()> {
        self.touch_connector(&connector.id).await?;
        self.db.run("DELETE FROM connectors WHERE id = $1", &[&connector.id]).await?;
        self.touch_catalog().await
    }
}
