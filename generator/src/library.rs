//! For a program that keeps documents itself, as the hub does: no file is read twice.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use toolsmith_runtime::Api;
use toolsmith_runtime::tables::{Column, Definition, EFFECT_META, Json, Tool};

use crate::config::{Config, explain};
use crate::diff::{Contract, Format, Report};
use crate::lower::shown::mend;
use crate::{Diagnostic, Model, load, model_of, overlaid};

/// One finding of `toolsmith diff` about a tool.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct ToolDifference {
    /// The tool's name: its old one, if it was renamed.
    pub name: String,
    /// Whether a call that works today may stop working.
    pub breaking: bool,
    /// Where in the arguments or the answer, such as `arguments.owner`.
    pub path: Option<String>,
    /// What changed, to follow the name or the path.
    pub message: String,
}

/// The document of a `toolsmith.toml` as one tree, with its other files and its overlays worked in,
/// and that config as JSON. [`read_configured`] takes both.
pub fn bundle(source: &Path) -> Result<(Value, Value), Diagnostic> {
    let config = load::config(source, &[])?;
    let document = overlaid(load::document(&config)?, &config)?;
    Ok((document.root, if load::is_config(source) { config.to_json()? } else { json!({}) }))
}

/// The text of a `toolsmith.toml` as JSON.
pub fn parse_config(text: &str) -> Result<Value, Diagnostic> {
    toml::from_str(text).map_err(|error| explain("config".to_owned(), error.message()))
}

/// [`read_text`](crate::read_text), with the keys of `toolsmith.toml` as a JSON object. No file that
/// they name is read.
pub fn read_configured(text: &str, config: &Value, name: &str) -> Result<Model, Diagnostic> {
    let mut config = config.as_object().cloned().unwrap_or_default();
    config.insert("spec".to_owned(), "".into());
    let config: Config = serde_path_to_error::deserialize(Value::Object(config))
        .map_err(|error| explain(format!("config.{}", error.path()), &error.inner().to_string()))?;
    model_of(load::document_from_text("document", text)?, &config, Some(name))
}

/// The `annotations` and the `_meta` that an operation with this method, name and description gets.
pub fn hints(method: &str, name: &str, description: &str) -> Result<(Value, Value), Diagnostic> {
    let responses = json!({"200": {"description": ""}});
    let operation =
        json!({"operationId": name, "description": description, "responses": responses});
    let document = json!({
        "openapi": "3.0.3",
        "info": {"title": name, "version": "1"},
        "paths": {"/": {method.to_ascii_lowercase(): operation}},
    });
    let model = crate::read_text(name, &document.to_string(), "hints")?;
    let tool =
        model.api.tools.first().ok_or_else(|| Diagnostic::new(name, "it cannot be a tool"))?;
    let mut shown = tool.definition.to_json();
    Ok((shown["annotations"].take(), shown["_meta"].take()))
}

/// Another server's input schema as a generated tool's is shown: valid, a plain object, and with
/// nothing that a provider rejects. Each argument that had to be renamed follows, as its new name and
/// its own. The schema may allow more than the given one.
pub fn portable_input_schema(schema: &Value) -> (Value, Vec<(String, String)>) {
    mend::input(schema)
}

/// Another server's schema without the keywords that are unknown or not valid.
pub fn valid_schema(schema: &Value) -> Value {
    mend::mended(schema).into()
}

/// What `toolsmith diff` finds changed in the tools and the jobs.
pub fn tool_differences(old: &Model, new: &Model) -> Result<Vec<ToolDifference>, Diagnostic> {
    let report = Report::new(&Contract::of_model(old)?, &Contract::of_model(new)?);
    let report: Value = serde_json::from_str(&report.render(Format::Json)).unwrap_or_default();
    let changes = report["changes"].as_array().into_iter().flatten();
    let of_tools = changes
        .filter(|change| change["kind"] == "tool" || change["kind"] == "job")
        .map(ToolDifference::deserialize);
    of_tools.collect::<Result<_, _>>().map_err(|error| Diagnostic::new("diff", error.to_string()))
}

impl Model {
    /// A model of tools that no document describes, to be compared with another. Each is as
    /// `tools/list` shows it, with its effect in `_meta`.
    pub fn of_definitions<'a>(definitions: impl IntoIterator<Item = &'a Value>) -> Self {
        let tool = |shown: &Value| {
            let text = |name: &str| shown[name].as_str().unwrap_or_default().into();
            let json = |name: &str| shown.get(name).map_or(Json::EMPTY, Json::from);
            let effect = Deserialize::deserialize(&shown["_meta"][EFFECT_META]);
            let mut tool = Tool::EMPTY;
            tool.definition = Definition {
                name: text("name"),
                title: text("title"),
                description: text("description"),
                effect: effect.unwrap_or(toolsmith_runtime::Effect::Delete),
                idempotent: shown["annotations"]["idempotentHint"] == true,
                input_schema: json("inputSchema"),
                output_schema: json("outputSchema"),
                ..Definition::EMPTY
            };
            // With no route of its own, any tool would pass for any other one renamed.
            tool.operation.path = text("name");
            tool
        };
        Self {
            api: Api { tools: definitions.into_iter().map(tool).collect(), ..Api::EMPTY },
            skipped: Vec::new(),
            warnings: Vec::new(),
            files: Vec::new(),
            credential_note: String::new(),
            undescribed: Vec::new(),
            strengthened: Vec::new(),
            likely_reads: Default::default(),
            uncut: Default::default(),
        }
    }
}
