//! The catalog.

use serde::Deserialize;
use sqlx::{FromRow, QueryBuilder};

use super::{Agent, Change, ConnectionStatus, Kind, Page, Paging, Store, new_id};
use crate::definition::Definition;
use crate::error::{Error, Result};

/// Well within any database's limit on the values of one statement.
const ROWS_PER_INSERT: usize = 500;

/// A tool that a connector installs.
#[derive(Default)]
pub(crate) struct NewEntry {
    pub(crate) definition: Definition,
    pub(crate) service: String,
    pub(crate) method: String,
    pub(crate) path: String,
}

impl From<Definition> for NewEntry {
    fn from(definition: Definition) -> Self {
        Self { definition, ..Self::default() }
    }
}

#[derive(FromRow)]
pub(crate) struct Entry {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) description: String,
    /// JSON.
    pub(crate) parameters: String,
    pub(crate) kind: Kind,
    pub(crate) connector_id: String,
    pub(crate) connector_name: String,
    /// Read only for a list that is about one agent.
    #[sqlx(default)]
    pub(crate) connection: Option<ConnectionStatus>,
    /// JSON. Read only for a single entry.
    #[sqlx(default)]
    pub(crate) definition: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EntryFilter {
    kind: Option<Kind>,
    connector_id: Option<String>,
    search: Option<String>,
}

impl Store {
    pub(crate) async fn entries(
        &self,
        workspace_id: &str,
        agent: Option<&Agent>,
        filter: &EntryFilter,
        paging: &Paging,
    ) -> Result<Page<Entry>> {
        let pattern = filter.search.as_deref().map(|text| {
            format!("%{}%", text.replace('!', "!!").replace('%', "!%").replace('_', "!_"))
        });
        let entries = sqlx::query_as(
            "SELECT e.id, e.name, e.description, e.parameters, k.kind, e.connector_id,
                    k.name AS connector_name, c.status AS connection
             FROM entries e JOIN connectors k ON k.id = e.connector_id
             LEFT JOIN connections c ON c.agent_id = $1 AND c.entry_id = e.id
             WHERE e.workspace_id = $2 AND e.in_catalog = TRUE AND e.id > $3
               AND ($4 IS NULL OR k.kind = $4) AND ($5 IS NULL OR k.id = $5)
               AND ($6 IS NULL OR LOWER(e.name || ' ' || e.description) LIKE LOWER($6) ESCAPE '!')
             ORDER BY e.id LIMIT $7",
        )
        .bind(agent.map(|agent| &agent.id))
        .bind(workspace_id)
        .bind(&paging.after)
        .bind(filter.kind)
        .bind(&filter.connector_id)
        .bind(pattern)
        .bind(paging.rows())
        .fetch_all(&self.readers)
        .await?;
        Ok(paging.page(entries, |entry: &Entry| &entry.id))
    }

    pub(crate) async fn entry(&self, workspace_id: &str, id: &str) -> Result<Entry> {
        sqlx::query_as(
            "SELECT e.id, e.name, e.description, e.parameters, k.kind, e.connector_id,
                    k.name AS connector_name, e.definition
             FROM entries e JOIN connectors k ON k.id = e.connector_id
             WHERE e.workspace_id = $1 AND e.id = $2 AND e.in_catalog",
        )
        .bind(workspace_id)
        .bind(id)
        .fetch_optional(&self.readers)
        .await?
        .ok_or_else(|| Error::not_found("tool in the catalog"))
    }

    /// The names and ids of what a connector has in the catalog.
    pub(crate) async fn installed(&self, connector_id: &str) -> Result<Vec<(String, String)>> {
        let query = sqlx::query_as(
            "SELECT name, id FROM entries WHERE connector_id = $1 AND in_catalog ORDER BY id",
        );
        Ok(query.bind(connector_id).fetch_all(&self.readers).await?)
    }

    pub(crate) async fn installed_count(&self, connector_id: &str) -> Result<i64> {
        let query = sqlx::query_scalar(
            "SELECT COUNT(*) FROM entries WHERE connector_id = $1 AND in_catalog",
        );
        Ok(query.bind(connector_id).fetch_one(&self.readers).await?)
    }

    /// The id of a custom API's one entry, in the catalog or out of it.
    pub(crate) async fn only_entry_id(&self, connector_id: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT id FROM entries WHERE connector_id = $1");
        Ok(query.bind(connector_id).fetch_optional(&self.readers).await?)
    }
}

impl Change<'_> {
    /// Makes these, whose names differ, all that the connector has in the catalog. A name that it
    /// has installed before gets the same id again.
    pub(crate) async fn install(&mut self, connector_id: &str, entries: &[NewEntry]) -> Result<()> {
        sqlx::query("UPDATE entries SET in_catalog = FALSE WHERE connector_id = $1")
            .bind(connector_id)
            .execute(&mut *self.transaction)
            .await?;
        for chunk in entries.chunks(ROWS_PER_INSERT) {
            let definitions = chunk.iter().map(|entry| serde_json::to_string(&entry.definition));
            let definitions = definitions.collect::<Result<Vec<_>, _>>()?;
            let mut insert = QueryBuilder::new(
                "INSERT INTO entries (id, workspace_id, connector_id, name, in_catalog,
                    description, parameters, service, method, path, definition) ",
            );
            insert.push_values(chunk.iter().zip(definitions), |mut row, (entry, definition)| {
                row.push_bind(new_id())
                    .push_bind(self.workspace_id)
                    .push_bind(connector_id)
                    .push_bind(&entry.definition.name)
                    .push_bind(true)
                    .push_bind(&entry.definition.description)
                    .push_bind(entry.definition.parameters().to_string())
                    .push_bind(&entry.service)
                    .push_bind(&entry.method)
                    .push_bind(&entry.path)
                    .push_bind(definition);
            });
            insert.push(
                " ON CONFLICT (connector_id, name) DO UPDATE SET in_catalog = TRUE,
                    description = excluded.description, parameters = excluded.parameters,
                    service = excluded.service, method = excluded.method, path = excluded.path,
                    definition = excluded.definition",
            );
            insert.build().persistent(false).execute(&mut *self.transaction).await?;
        }
        Ok(())
    }

    /// A custom API's one entry keeps its id under a new name.
    pub(crate) async fn rename_only_entry(&mut self, connector_id: &str, name: &str) -> Result<()> {
        sqlx::query("UPDATE entries SET name = $1 WHERE connector_id = $2")
            .bind(name)
            .bind(connector_id)
            .execute(&mut *self.transaction)
            .await?;
        Ok(())
    }
}
