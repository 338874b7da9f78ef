//! The tool model: all that later steps know of a document.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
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
    /// The tools whose name or summary gave them a stronger effect than their method has.
    pub(crate) strengthened: Vec<String>,
    pub(crate) likely_reads: LikelyReads,
    pub(crate) uncut: Uncut,
}

/// The writes that are named like reads.
#[derive(Clone, Debug, Default)]
pub(crate) struct LikelyReads {
    pub tools: Vec<String>,
    /// Keys of `[tools]` for all or most of them, which mean no other write.
    pub keys: Vec<String>,
}

/// In whole, the schemas that their tools show only in part.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Uncut {
    /// By tool, and then by argument.
    pub arguments: BTreeMap<String, Map<String, Value>>,
    /// By tool.
    pub answers: BTreeMap<String, Value>,
    /// What they all refer to as `#/$defs/NAME`.
    pub definitions: Map<String, Value>,
    /// Even these were too large.
    pub is_partial: bool,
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
