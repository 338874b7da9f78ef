//! Generates an MCP server from an OpenAPI document.

#[doc(hidden)]
pub mod cli;
mod diagnostic;
mod emit;
mod model;

pub use diagnostic::Diagnostic;
pub use model::{Model, Skipped};
