//! Searches a workspace's catalog by the runtime's ranking.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use toolsmith_runtime::{Tool, ToolIndex};

use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::store::{EntryFilter, Reader, StoredEntry};

const CACHE_BYTES: u32 = 512 << 20;
const CACHE_IDLE: Duration = Duration::from_secs(600);
pub(crate) const MOST_MATCHES: usize = 1000;
const LONGEST_QUERY: usize = 500;

/// One for each workspace that is being searched, until its catalog changes.
pub(crate) struct SearchIndexes(Cache<Arc<Indexed>>);

struct Indexed {
    index: ToolIndex,
    /// The entries' ids, by the tools' positions.
    ids: Vec<String>,
}

impl SearchIndexes {
    pub(crate) fn new() -> Self {
        let bytes = |indexed: &Arc<Indexed>| indexed.index.tools().iter().map(Tool::size).sum();
        Self(Cache::new(CACHE_BYTES, CACHE_IDLE, bytes))
    }

    /// The ids of the best matches that pass the filter, best first.
    pub(crate) async fn search(
        &self,
        read: &Reader,
        query: &str,
        filter: &EntryFilter,
    ) -> Result<Vec<String>> {
        if query.chars().count() > LONGEST_QUERY {
            return Err(Error::invalid_field(
                "search",
                format!("can have at most {LONGEST_QUERY} characters"),
            ));
        }
        let revision = read.catalog_revision().await?;
        let indexed = self.0.get(read.workspace_id(), revision, index(read)).await?;
        let admitted: Option<HashSet<String>> = match filter.narrows() {
            true => Some(read.entry_ids(filter).await?.into_iter().collect()),
            false => None,
        };
        let admits = |at: usize| admitted.as_ref().is_none_or(|ids| ids.contains(&indexed.ids[at]));
        Ok(indexed.matches(query, admits).map(|at| indexed.ids[at].clone()).collect())
    }
}

impl Indexed {
    /// A tool of that very name, then the ranking, then names that hold the text: half a word too.
    fn matches(&self, query: &str, admits: impl Fn(usize) -> bool) -> impl Iterator<Item = usize> {
        let (tools, text) = (self.index.tools(), query.as_bytes());
        let holds_text = |at: &usize| {
            tools[*at]
                .name()
                .as_bytes()
                .windows(text.len())
                .any(|part| part.eq_ignore_ascii_case(text))
        };
        let named: Vec<_> = (0..tools.len()).filter(holds_text).filter(|&at| admits(at)).collect();
        let exact: Vec<_> = named.iter().copied().filter(|&at| tools[at].name() == query).collect();
        let ranked = self.index.rank(query, MOST_MATCHES, &admits);
        let mut seen = HashSet::new();
        exact
            .into_iter()
            .chain(ranked)
            .chain(named)
            .filter(move |&at| seen.insert(at))
            .take(MOST_MATCHES)
    }
}

async fn index(read: &Reader) -> Result<Arc<Indexed>> {
    let entries = read.whole_catalog().await?;
    let built = tokio::task::spawn_blocking(move || {
        let tool = |entry: &StoredEntry| {
            let tool = entry.definition.inert_tool().in_service(&entry.service);
            if entry.method.is_empty() { tool } else { tool.at(&entry.method, &entry.path) }
        };
        let index = ToolIndex::new(entries.iter().map(tool).collect());
        Arc::new(Indexed { index, ids: entries.into_iter().map(|entry| entry.id).collect() })
    });
    built.await.map_err(Error::internal)
}
