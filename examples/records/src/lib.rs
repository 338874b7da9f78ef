//! An API for a team's tabular data, on axum and SQLite, with its generated MCP server inside.
//!
//! [`mcp`] is all that the embedding takes. The rest is an ordinary API that knows nothing of MCP.

pub mod api;
mod database;
pub mod keys;
pub mod mcp;

pub use database::Database;

/// Compiles and runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/embedding.md")]
struct EmbeddingPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/architecture.md")]
struct ArchitecturePage;
