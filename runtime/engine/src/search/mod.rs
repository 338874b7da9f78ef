//! `search_tools` and the runners, for callers who have too many tools to list.
//!
//! Hidden tools leave no trace, not even in the ranking: a caller gets the answer that a server
//! with only its tools would give.

mod answer;
mod definitions;
mod file_forms;
mod named;
mod query;
mod rank;
mod runner;
pub mod suggest;
mod thesaurus;
mod tool_index;

use std::sync::Arc;

use crate::{Backend, MetaTool, Tool};
pub(crate) use tool_index::SharedIndex;
pub use tool_index::ToolIndex;
use toolsmith_tables::{Access, Effect};

/// Search, and a runner for each effect.
pub(super) fn meta_tools() -> Vec<MetaTool> {
    let tool = |definition, backend: Arc<dyn Backend>| Tool::of(definition, Access::EMPTY, backend);
    let mut tools = vec![MetaTool {
        tool: tool(definitions::search(), Arc::new(answer::Search)),
        is_offered: |view, _| view.must_search(),
        describe: Some(definitions::describe_search),
    }];
    for effect in Effect::ALL {
        let runner = tool(definitions::runner(effect), Arc::new(runner::Runner));
        tools.push(MetaTool {
            tool: runner.modified(|parts| parts.forwards = true),
            is_offered: |view, effect| view.must_search() && view.has_effect(effect),
            describe: None,
        });
    }
    tools
}

#[cfg(test)]
mod tests;
