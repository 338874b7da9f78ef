//! Search, runners and short answers, from a document to what an MCP client gets.
#![cfg(feature = "serve")]
#![allow(clippy::unwrap_used)]

mod answers;
mod search;
mod shop;
