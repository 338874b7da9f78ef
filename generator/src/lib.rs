//! Generates an MCP server from an OpenAPI document.

#[doc(hidden)]
pub mod cli;
mod config;
mod diagnostic;
mod diff;
mod emit;
mod inspect;
mod model;
mod wording;

pub use diagnostic::Diagnostic;
pub use model::{Model, Skipped};

/// Reads an OpenAPI document or a `toolsmith.toml`.
pub fn read(source: &std::path::Path, _name: Option<&str>) -> Result<Model, Diagnostic> {
    Err(Diagnostic::new(source.display().to_string(), "documents cannot be read yet"))
}

/// Reads an OpenAPI document from its text, and no file or URL.
pub fn read_text(label: &str, _text: &str, _name: &str) -> Result<Model, Diagnostic> {
    Err(Diagnostic::new(label, "documents cannot be read yet"))
}
