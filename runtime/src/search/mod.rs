//! Finds tools by keyword, for callers who have too many to list.
//!
//! [`build_index`] runs in the generator. The rest reads its bytes in place, for one caller at a
//! time: what a caller is told, ranking included, is what it would be told by a server that had
//! only its tools.

mod card;
mod index;
mod signature;
mod table;
mod terms;
pub(crate) mod words;

#[cfg(feature = "server")]
mod answer;
#[cfg(feature = "server")]
mod definitions;
#[cfg(feature = "server")]
mod named;
#[cfg(feature = "server")]
mod query;
#[cfg(feature = "server")]
mod rank;
#[cfg(feature = "server")]
mod runner;
#[cfg(feature = "server")]
mod suggest;
#[cfg(feature = "server")]
mod thesaurus;

pub use index::build_index;
#[cfg(feature = "server")]
pub(crate) use {
    answer::answer,
    definitions::{definitions, input_schema},
    runner::{resolve_run, runner_effect},
};

use crate::tables::Effect;

pub(crate) const SEARCH_TOOL: &str = "search_tools";

/// The tools that a caller with many tools is shown in their place.
pub const OWN_TOOLS: [&str; 4] = [
    SEARCH_TOOL,
    runner_name(Effect::Read),
    runner_name(Effect::Write),
    runner_name(Effect::Delete),
];

/// The tool that runs the tools of this effect.
const fn runner_name(effect: Effect) -> &'static str {
    match effect {
        Effect::Read => "run_read_tool",
        Effect::Write => "run_write_tool",
        Effect::Delete => "run_delete_tool",
    }
}

#[cfg(test)]
#[cfg(feature = "server")]
mod tests;
