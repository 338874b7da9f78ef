//! The catalog.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolsmith_runtime::Effect;

use super::cell::serialized;
use super::sql::{Conditions, cells};
use super::tool_changes::AWAITS_APPROVAL;
use super::{Change, Kind, Named, Page, Paging, Reader};
use crate::definition::{Definition, Parameter};
use crate::error::{Error, Result};
use crate::secrets::keys;

/// Where in the request each argument goes, such as `query owner`. Empty for a remote tool.
pub(crate) type Places = BTreeMap<String, String>;

/// A tool that a connector installs.
#[derive(Clone)]
pub(crate) struct NewEntry {
    pub(crate) definition: Definition,
    pub(crate) effect: Effect,
    pub(crate) service: String,
    /// With `path`, what search also finds an app's operation by. Empty for other entries.
    pub(crate) method: String,
    pub(crate) path: String,
    /// Equal for two versions of a tool that make their request to the same place.
    pub(crate) route: String,
    pub(crate) places: Places,
}

impl NewEntry {
    /// Its effect is the one that its `_meta` states, or else the one that its hints allow.
    pub(crate) fn new(definition: Definition, service: &str) -> Self {
        let [method, path, route] = Default::default();
        Self {
            effect: definition.effect(),
            definition,
            service: service.to_owned(),
            method,
            path,
            route,
            places: Places::new(),
        }
    }
}

/// A route is a method and a path, whatever the path calls its placeholders.
pub(crate) fn route(method: &str, path: &str) -> String {
    let outside_braces =
        path.split('{').map(|part| part.rsplit_once('}').map_or(part, |(_, rest)| rest));
    keys::digest(&format!("{method} {}", outside_braces.collect::<Vec<_>>().join("{")))
}

/// An entry as it was last installed, in the catalog or out of it.
#[derive(Deserialize)]
pub(crate) struct StoredEntry {
    pub(crate) id: String,
    pub(crate) in_catalog: bool,
    pub(crate) definition: Definition,
    pub(crate) effect: Effect,
    pub(crate) service: String,
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) route: String,
    pub(crate) places: Places,
}

/// What a toolset's rule looks at.
#[derive(Deserialize)]
pub(crate) struct Placement {
    pub(crate) id: String,
    pub(crate) effect: Effect,
    pub(crate) service: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct Entry {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) kind: Kind,
    pub(crate) effect: Effect,
    pub(crate) service: String,
    pub(crate) parameters: Vec<Parameter>,
    /// Its connector.
    #[serde(skip_deserializing)]
    pub(crate) origin: Named,
    pub(crate) held: bool,
    #[serde(skip_deserializing)]
    pub(crate) holder_count: i64,
    pub(crate) last_used_at: Option<String>,
    #[serde(skip_serializing)]
    connector_id: String,
    #[serde(skip_serializing)]
    connector_name: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EntryFilter {
    pub(crate) kind: Option<Kind>,
    pub(crate) connector_id: Option<String>,
    pub(crate) effect: Option<Effect>,
    pub(crate) service: Option<String>,
    pub(crate) toolset_id: Option<String>,
    /// Not for the database: `manage::catalog` ranks by it.
    pub(crate) search: Option<String>,
}

impl EntryFilter {
    /// Its `search`, unless that is blank.
    pub(crate) fn query(&self) -> Option<&str> {
        self.search.as_deref().map(str::trim).filter(|query| !query.is_empty())
    }

    /// Whether it leaves out any entry, apart from its `search`.
    pub(crate) fn narrows(&self) -> bool {
        let named = [&self.connector_id, &self.service, &self.toolset_id];
        self.kind.is_some() || self.effect.is_some() || named.iter().any(|one| one.is_some())
    }
}

const STORED: &str =
    "SELECT id, in_catalog, definition, effect, service, method, path, route, places FROM entries";

impl Reader {
    /// `by_key` is whether the statement has ids that find its rows better than the workspace does.
    fn in_catalog(&self, filter: &EntryFilter, by_key: bool) -> Conditions {
        let is_narrow = by_key || filter.connector_id.is_some() || filter.toolset_id.is_some();
        let workspace = if is_narrow { "e.workspace_id || '' = ?" } else { "e.workspace_id = ?" };
        let mut only = Conditions::default();
        only.and(workspace, &self.workspace_id)
            .and("e.in_catalog = ?", true)
            .and(
                "(SELECT kind FROM connectors WHERE id = e.connector_id) = ?",
                serialized(&filter.kind),
            )
            .and("e.connector_id = ?", &filter.connector_id)
            .and("e.effect = ?", serialized(&filter.effect))
            .and("LOWER(e.service) = LOWER(?)", &filter.service)
            .and(
                "e.id IN (SELECT entry_id FROM toolset_entries WHERE toolset_id = ?)",
                &filter.toolset_id,
            );
        only
    }

    /// In the order of their installation.
    pub(crate) async fn entries(
        &self,
        filter: &EntryFilter,
        paging: &Paging,
    ) -> Result<Page<Entry>> {
        let mut only = self.in_catalog(filter, false);
        only.and("e.id > ?", &paging.after);
        Ok(paging.page(self.entries_where(only, paging.rows()).await?, |entry| &entry.id))
    }

    /// Those of these that are in the catalog.
    pub(crate) async fn entries_with_ids(&self, ids: &[String]) -> Result<Vec<Entry>> {
        let mut only = self.in_catalog(&EntryFilter::default(), true);
        only.and("e.id IN (?)", ids);
        self.entries_where(only, i64::MAX).await
    }

    pub(crate) async fn entry(&self, id: &str) -> Result<Entry> {
        let found = self.entries_with_ids(&[id.to_owned()]).await?.pop();
        found.ok_or_else(|| Error::not_found("tool in the catalog"))
    }

    async fn entries_where(&self, only: Conditions, rows: i64) -> Result<Vec<Entry>> {
        let select = format!(
            "SELECT e.id, e.name, e.description, e.parameters, k.kind, e.effect, e.service,
                e.connector_id, k.name AS connector_name,
                EXISTS (SELECT 1 FROM tool_changes h WHERE h.entry_id = e.id AND {AWAITS_APPROVAL})
                    OR {} AS held,
                (SELECT MAX(u.at) FROM last_uses u WHERE u.entry_id = e.id) AS last_used_at
             FROM entries e JOIN connectors k ON k.id = e.connector_id {} ORDER BY e.id LIMIT {rows}",
            super::jobs::calls_a_held_tool!(),
            only.clause()
        );
        let mut entries: Vec<Entry> = self.db.all(&select, &only.values()).await?;
        let ids: Vec<_> = entries.iter().map(|entry| entry.id.clone()).collect();
        let holders = self.holders_by_entry(&ids).await?;
        for entry in &mut entries {
            entry.holder_count = holders.get(&entry.id).map_or(0, |found| found.count() as i64);
            entry.origin =
                Named { id: entry.connector_id.clone(), name: entry.connector_name.clone() };
        }
        Ok(entries)
    }

    /// The ids of all that pass the filter.
    pub(crate) async fn entry_ids(&self, filter: &EntryFilter) -> Result<Vec<String>> {
        let only = self.in_catalog(filter, false);
        let select = format!("SELECT e.id FROM entries e {} ORDER BY e.id", only.clause());
        self.db.column(&select, &only.values()).await
    }

    pub(crate) async fn entry_count(&self, filter: &EntryFilter) -> Result<i64> {
        let only = self.in_catalog(filter, false);
        let select = format!("SELECT COUNT(*) FROM entries e {}", only.clause());
        self.db.count(&select, &only.values()).await
    }

    pub(crate) async fn stored_entry(&self, id: &str) -> Result<StoredEntry> {
        let select = format!("{STORED} WHERE id = $1 AND workspace_id = $2");
        let found = self.db.first(&select, &[&id, &self.workspace_id]).await?;
        found.ok_or_else(|| Error::not_found("tool"))
    }

    /// All that a connector has ever installed, oldest first.
    pub(crate) async fn stored_entries(&self, connector_id: &str) -> Result<Vec<StoredEntry>> {
        self.db
            .all(&format!("{STORED} WHERE connector_id = $1 ORDER BY id"), &[&connector_id])
            .await
    }

    pub(crate) async fn whole_catalog(&self) -> Result<Vec<StoredEntry>> {
        let select = format!("{STORED} WHERE workspace_id = $1 AND in_catalog = TRUE ORDER BY id");
        self.db.all(&select, &[&self.workspace_id]).await
    }

    pub(crate) async fn placements(&self, connector_id: &str) -> Result<Vec<Placement>> {
        let select = "SELECT id, effect, service FROM entries WHERE connector_id = $1";
        self.db.all(select, &[&connector_id]).await
    }

    /// The ids and names of what a connector has in the catalog.
    pub(crate) async fn installed(&self, connector_id: &str) -> Result<Vec<Named>> {
        let select = "SELECT id, name FROM entries WHERE connector_id = $1 AND in_catalog = TRUE ORDER BY id";
        self.db.all(select, &[&connector_id]).await
    }

    /// A connector's services, each with the number of its entries in the catalog.
    pub(crate) async fn services(&self, connector_id: &str) -> Result<Vec<(String, i64)>> {
        let select = "SELECT service, COUNT(*) FROM entries
                      WHERE connector_id = $1 AND in_catalog = TRUE AND workspace_id || '' = $2
                      GROUP BY service ORDER BY service";
        self.db.all(select, &[&connector_id, &self.workspace_id]).await
    }

    /// Rises whenever an entry comes, changes or goes.
    pub(crate) async fn catalog_revision(&self) -> Result<i64> {
        self.db.count("SELECT revision FROM workspaces WHERE id = $1", &[&self.workspace_id]).await
    }
}

impl Change {
    /// Puts these in the catalog under their ids, in place of what those were.
    pub(crate) async fn put_entries(
        &self,
        connector_id: &str,
        entries: &[(String, &NewEntry)],
    ) -> Result<()> {
        let row = |(id, entry): &(String, &NewEntry)| {
            let NewEntry { definition, effect, service, method, path, route, places } = entry;
            cells(&[
                id,
                &self.workspace_id,
                &connector_id,
                &definition.name,
                &true,
                &definition.description,
                &serialized(&definition.parameters()),
                &serialized(definition),
                &serialized(effect),
                service,
                method,
                path,
                route,
                &serialized(places),
            ])
        };
        let table = "entries (id, workspace_id, connector_id, name, in_catalog, description,
            parameters, definition, effect, service, method, path, route, places)";
        let update = "ON CONFLICT (id) DO UPDATE SET name = excluded.name, in_catalog = TRUE,
            description = excluded.description, parameters = excluded.parameters,
            definition = excluded.definition, effect = excluded.effect, service = excluded.service,
            method = excluded.method, path = excluded.path, route = excluded.route,
            places = excluded.places";
        self.db.insert(table, entries.iter().map(row).collect(), update).await.map(drop)
    }

    /// They keep their rows, and so their ids and their grants.
    pub(crate) async fn withdraw_entries(&self, ids: &[String]) -> Result<()> {
        self.db
            .run("UPDATE entries SET in_catalog = FALSE WHERE id IN ($1)", &[&ids])
            .await
            .map(drop)
    }

    pub(crate) async fn set_effect_and_route(
        &self,
        id: &str,
        effect: Effect,
        route: &str,
    ) -> Result<()> {
        let update = "UPDATE entries SET effect = $1, route = $2 WHERE id = $3";
        self.db.run(update, &[&serialized(&effect), &route, &id]).await.map(drop)
    }

    pub(crate) async fn touch_catalog(&self) -> Result<()> {
        let update = "UPDATE workspaces SET revision = revision + 1 WHERE id = $1";
        self.db.run(update, &[&self.workspace_id]).await.map(drop)
    }
}
