//! The tool model: all that later steps know of a document.

use std::path::PathBuf;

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
    /// The document's file, then those that its references reach.
    pub(crate) files: Vec<PathBuf>,
    /// Which security scheme was chosen and which were passed over. Empty if none is declared.
    pub(crate) credential_note: String,
    /// The tools whose description was made from their method and path.
    pub(crate) undescribed: Vec<String>,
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
