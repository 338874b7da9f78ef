//! The catalog, and who holds its entries.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::Admin;
use crate::error::{Error, Result};
use crate::store::{ConnectionStatus, Entry, EntryFilter, Holder, Page, Paging};
use crate::text::{BRIEF, cut};

/// An entry with its whole description and its schemas.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EntryDetails {
    #[serde(flatten)]
    pub(crate) entry: Entry,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) title: String,
    /// An app's operation, as `GET /pets/{id}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) route: Option<String>,
    pub(crate) input_schema: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) output_schema: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) annotations: Option<Value>,
}

/// An entry as it stands for one agent.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AvailableEntry {
    #[serde(flatten)]
    pub(crate) entry: Entry,
    /// By a connection or a toolset.
    pub(crate) is_granted: bool,
    pub(crate) is_connected: bool,
    /// Whether it is on for the agent, if it is granted.
    pub(crate) connection_status: Option<ConnectionStatus>,
}

impl Admin {
    /// In the order of their installation, or best first if the filter has a `search`.
    pub(crate) async fn entries(
        &self,
        filter: &EntryFilter,
        paging: &Paging,
    ) -> Result<Page<Entry>> {
        let page = match filter.query() {
            Some(query) => self.matching(query, filter, paging).await?,
            None => self.read().entries(filter, paging).await?,
        };
        Ok(page.map(|mut entry| {
            entry.description = cut(&entry.description, BRIEF);
            entry
        }))
    }

    /// The ids of all that [`Self::entries`] would list.
    pub(crate) async fn entry_ids(&self, filter: &EntryFilter) -> Result<Vec<String>> {
        match filter.query() {
            Some(query) => self.hub.indexes.search(&self.read(), query, filter).await,
            None => self.read().entry_ids(filter).await,
        }
    }

    pub(crate) async fn entry_count(&self, filter: &EntryFilter) -> Result<i64> {
        match filter.query() {
            Some(_) => Ok(self.entry_ids(filter).await?.len() as i64),
            None => self.read().entry_count(filter).await,
        }
    }

    /// Those of these that are in the catalog.
    pub(crate) async fn entries_with_ids(&self, ids: &[String]) -> Result<Vec<Entry>> {
        self.read().entries_with_ids(ids).await
    }

    pub(crate) async fn available_entries(
        &self,
        agent_id: &str,
        filter: &EntryFilter,
        paging: &Paging,
    ) -> Result<Page<AvailableEntry>> {
        let agent = self.read().agent(agent_id).await?;
        let page = self.entries(filter, paging).await?;
        let ids: Vec<_> = page.items.iter().map(|entry| entry.id.clone()).collect();
        let grants = self.read().grants_with_ids(&agent, &ids).await?;
        let grants: HashMap<_, _> = grants.iter().map(|grant| (&grant.tool_id, grant)).collect();
        Ok(page.map(|entry| {
            let grant = grants.get(&entry.id);
            AvailableEntry {
                entry,
                is_granted: grant.is_some(),
                is_connected: grant.is_some_and(|grant| grant.is_connected),
                connection_status: grant.map(|grant| grant.status),
            }
        }))
    }

    pub(crate) async fn entry(&self, id: &str) -> Result<EntryDetails> {
        self.hub.recorder.flush().await?;
        let (entry, stored) = (self.read().entry(id).await?, self.read().stored_entry(id).await?);
        let definition = stored.definition;
        Ok(EntryDetails {
            entry,
            title: definition.title,
            route: (!stored.method.is_empty())
                .then(|| format!("{} {}", stored.method, stored.path)),
            input_schema: definition.input_schema,
            output_schema: definition.output_schema,
            annotations: definition.annotations,
        })
    }

    /// The entry may be out of the catalog.
    pub(crate) async fn holders(&self, tool_id: &str, paging: &Paging) -> Result<Page<Holder>> {
        self.hub.recorder.flush().await?;
        self.read().holders(&self.read().stored_entry(tool_id).await?.id, paging).await
    }

    async fn matching(
        &self,
        query: &str,
        filter: &EntryFilter,
        paging: &Paging,
    ) -> Result<Page<Entry>> {
        let read = self.read();
        let mut ids = self.hub.indexes.search(&read, query, filter).await?;
        if let Some(cursor) = paging.cursor() {
            let last = ids.iter().position(|id| id == cursor);
            let gone = || {
                Error::invalid_field(
                    "cursor",
                    "the catalog has changed, so search again without it",
                )
            };
            ids.drain(..=last.ok_or_else(gone)?);
        }
        let Page { items: ids, next_cursor } = paging.page(ids, |id| id);
        let mut items = read.entries_with_ids(&ids).await?;
        items.sort_by_cached_key(|entry| ids.iter().position(|id| *id == entry.id));
        Ok(Page { items, next_cursor })
    }
}
