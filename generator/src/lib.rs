//! Generates an MCP server from an OpenAPI document.
//!
//! Data moves one way: `load` makes one JSON tree of a document's files, `overlay` edits it,
//! `normalise` finds its operations whatever its version, and `lower` makes them the tools of a
//! [`Model`]. Every later step sees only the model.

#[doc(hidden)]
pub mod cli;
mod config;
mod diagnostic;
mod diff;
mod emit;
mod inspect;
mod library;
mod load;
mod lower;
mod model;
mod normalise;
mod overlay;
mod publish;
mod wording;

use std::path::Path;

use config::Config;
pub use diagnostic::Diagnostic;
pub use library::{
    ToolDifference, bundle, hints, parse_config, portable_input_schema, read_configured,
    tool_differences, valid_schema,
};
use load::Document;
pub use model::{Model, Skipped};

/// Reads an OpenAPI document or a `toolsmith.toml`. `name` wins over the config's; with neither,
/// the name comes from the config's folder or the document's title.
pub fn read(source: &Path, name: Option<&str>) -> Result<Model, Diagnostic> {
    let config = load::config(source, &[])?;
    model_of(overlaid(load::document(&config)?, &config)?, &config, name)
}

fn overlaid(mut document: Document, config: &Config) -> Result<Document, Diagnostic> {
    overlay::apply_all(&config.overlays, &mut document)?;
    Ok(document)
}

/// Reads an OpenAPI document from its text, and no file or URL. Diagnostics call it `label`.
pub fn read_text(label: &str, text: &str, name: &str) -> Result<Model, Diagnostic> {
    model_of(load::document_from_text(label, text)?, &Config::default(), Some(name))
}

fn model_of(document: Document, config: &Config, name: Option<&str>) -> Result<Model, Diagnostic> {
    let outline = normalise::outline(&document)?;
    let (mut model, tool_names) = lower::model(&outline, config, name)?;
    if config.http.openapi_json {
        model.api.document = publish::document(document, tool_names);
    }
    Ok(model)
}
