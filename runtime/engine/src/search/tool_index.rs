//! Search's ranking, for a program that looks among tools itself.

use super::query::Vocabulary;
use super::rank;
use crate::{Tool, Visible};
use toolsmith_tables::Blob;
use toolsmith_tables::index::{self, Index};

/// Ranks any tools as `search_tools` does. Their names need not differ.
pub struct ToolIndex {
    tools: Vec<Tool>,
    index: Blob,
    all: Visible,
}

impl ToolIndex {
    /// Indexes these tools, which takes a while for thousands.
    pub fn new(tools: Vec<Tool>) -> Self {
        let index = index::build(tools.iter().map(Tool::definition));
        Self { all: tools.iter().map(|_| true).collect(), tools, index }
    }

    /// The tools, in the order that they were given in.
    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    /// The positions of the `limit` best tools for `query` among those that `admits`, best first.
    pub fn rank(&self, query: &str, limit: usize, admits: impl Fn(usize) -> bool) -> Vec<usize> {
        let vocabulary = Vocabulary { index: Index::read(&self.index), visible: &self.all };
        rank::rank(vocabulary, query, |at| self.tools.get(at).filter(|_| admits(at)), limit)
    }
}

brief_debug!(ToolIndex, "tools": |it| it.tools.len());
