//! The tool model: all that later steps know of a document.

use toolsmith_runtime::Api;

use crate::diagnostic::Diagnostic;

/// An API as tools, with what could not become one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Model {
    /// The tables that `serve` runs and `emit` writes.
    pub api: Api,
    /// The operations that are not tools, in the document's order.
    pub skipped: Vec<Skipped>,
    /// The slips that were worked around.
    pub warnings: Vec<Diagnostic>,
}

/// An operation that is not a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// The HTTP method, in upper case.
    pub method: String,
    /// The document's path key.
    pub path: String,
    /// Why, with the place.
    pub reason: String,
    /// Whether the document or the config asked for this.
    pub intended: bool,
}
