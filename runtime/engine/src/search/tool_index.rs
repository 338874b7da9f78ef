//! Search's ranking, for a program that looks among tools itself.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::query::Vocabulary;
use super::rank;
use crate::{Tool, Visible};
use toolsmith_tables::Blob;
use toolsmith_tables::index::{self, Detail, Index};

/// Ranks any tools as `search_tools` does. Their names need not differ.
pub struct ToolIndex {
    tools: Vec<Tool>,
    index: OnceLock<Blob>,
    all: Visible,
}

impl ToolIndex {
    /// Indexes these tools, which takes a while for thousands.
    pub fn new(tools: Vec<Tool>) -> Self {
        let new = Self::deferred(tools);
        new.index();
        new
    }

    /// Leaves the indexing to the first search.
    pub fn deferred(tools: Vec<Tool>) -> Self {
        Self { all: tools.iter().map(|_| true).collect(), tools, index: OnceLock::new() }
    }

    pub(super) fn is_built(&self) -> bool {
        self.index.get().is_some()
    }

    fn index(&self) -> Index<'_> {
        Index::read(
            self.index.get_or_init(|| index::build(self.tools.iter().map(Tool::definition))),
        )
    }

    /// The tools, in the order that they were given in.
    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    /// The positions of the `limit` best tools for `query` among those that `admits`, best first.
    pub fn rank(&self, query: &str, limit: usize, admits: impl Fn(usize) -> bool) -> Vec<usize> {
        let vocabulary = Vocabulary { index: self.index(), visible: &self.all };
        rank::rank(vocabulary, query, |at| self.tools.get(at).filter(|_| admits(at)), limit)
    }
}

/// One catalog's part of an index that others use too.
pub(crate) struct SharedIndex {
    pub index: Arc<ToolIndex>,
    /// For each of the catalog's tools, the position in the index of the one that it was made from.
    pub origins: Vec<usize>,
}

impl SharedIndex {
    /// As [`rank::rank`]. All positions are the catalog's, and the index's other tools leave no trace.
    pub(super) fn rank<'a>(
        &self,
        visible: &Visible,
        query: &str,
        candidate: impl Fn(usize) -> Option<&'a Tool>,
        limit: usize,
    ) -> Vec<usize> {
        let mut positions = vec![None; self.index.tools.len()];
        for position in visible.positions() {
            if let Some(slot) = self.origins.get(position).and_then(|&at| positions.get_mut(at)) {
                *slot = Some(position);
            }
        }
        let visible = positions.iter().map(Option::is_some).collect();
        let vocabulary = Vocabulary { index: self.index.index(), visible: &visible };
        let position = |origin: usize| *positions.get(origin)?;
        let found = rank::rank(vocabulary, query, |origin| candidate(position(origin)?), limit);
        found.into_iter().filter_map(position).collect()
    }

    /// A tool that was pinned or renamed gets a card of its own.
    pub(super) fn card(
        &self,
        position: usize,
        tool: &Tool,
        detail: Detail,
    ) -> Option<Cow<'_, str>> {
        let origin = *self.origins.get(position)?;
        if Arc::ptr_eq(&self.index.tools.get(origin)?.parts, &tool.parts) {
            return self.index.index().card(origin, detail).map(Cow::Borrowed);
        }
        Index::read(&index::build([tool.definition()]))
            .card(0, detail)
            .map(|card| card.to_owned().into())
    }
}

brief_debug!(ToolIndex, "tools": |it| it.tools.len());
