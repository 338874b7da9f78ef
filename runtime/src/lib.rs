//! Serves the tables that toolsmith generates as an MCP server.

#[doc(hidden)]
pub mod tables;

#[doc(hidden)]
pub mod search;
#[doc(hidden)]
pub mod shape;
pub mod typed;

pub use tables::{Api, CallerKind, Effect};
pub use typed::ToolArguments;

#[cfg(feature = "server")]
mod output;
#[cfg(feature = "server")]
mod placeholders;
#[cfg(feature = "server")]
mod refusal;
#[cfg(feature = "server")]
mod visible;

#[cfg(feature = "server")]
pub use {
    output::{Content, Output},
    refusal::{Code, Refusal},
};
