//! Finds a document's operations, and states each as OpenAPI 3.0 would, whatever its version.
//!
//! An operation is rewritten as JSON with its references followed and its slips mended, then typed
//! by `openapiv3` on its own, so that a bad one cannot sink the others. Schemas are lifted out:
//! each becomes a `$ref` to where it stands in the document.

mod content;
mod dialects;
mod grants;
mod operation;
mod parameters;
mod paths;
mod route;
mod security;
mod segments;
mod servers;
mod settings;
mod swagger;

use std::borrow::Cow;

use indexmap::IndexMap;

use crate::config::ToolSettings;
use crate::diagnostic::Diagnostic;
use crate::load::{Document, Site};
pub(crate) use parameters::Beyond;
pub(crate) use security::Scheme;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Version {
    Swagger,
    OpenApi30,
    /// From here on, an object in a form is JSON unless it has a style.
    OpenApi304,
    /// From here on, schemas are JSON Schema 2020-12.
    OpenApi31,
    OpenApi32,
}

/// What lowering needs of a document.
pub(crate) struct Outline<'a> {
    /// Only for the schemas that the operations refer to.
    pub document: &'a Document,
    pub version: Version,
    pub title: Option<Cow<'a, str>>,
    pub api_version: Option<Cow<'a, str>>,
    pub server: Option<openapiv3::Server>,
    pub schemes: IndexMap<&'a str, Scheme>,
    /// What goes before the key, with its space, for each scheme that says.
    pub key_prefixes: IndexMap<&'a str, String>,
    pub grants: grants::Grants<'a>,
    /// In the document's order.
    pub operations: Vec<Operation<'a>>,
    pub warnings: Vec<Diagnostic>,
}

pub(crate) struct Operation<'a> {
    pub site: Site<'a>,
    pub method: String,
    /// The path key, as written.
    pub path: &'a str,
    pub id: Option<Cow<'a, str>>,
    pub tags: Vec<Cow<'a, str>>,
    /// From `x-mcp` and `x-speakeasy-mcp`.
    pub settings: ToolSettings,
    /// An error if the operation cannot be made sense of.
    pub request: Result<Request, Diagnostic>,
    /// They matter only if it becomes a tool.
    pub warnings: Vec<Diagnostic>,
}

pub(crate) struct Request {
    /// The request target, with a `{name}` for each path parameter.
    pub route: String,
    /// With no references but to schemas, and with all that it inherits.
    pub typed: openapiv3::Operation,
}

impl Operation<'_> {
    /// `GET /pets`.
    pub(crate) fn label(&self) -> String {
        format!("{} {}", self.method, self.path)
    }
}

pub(crate) fn outline(document: &Document) -> Result<Outline<'_>, Diagnostic> {
    let root = document.site();
    let version = version(&root)?;
    let mut warnings = document.warnings.clone();
    let info = root.get("info");
    Ok(Outline {
        document,
        key_prefixes: security::key_prefixes(&root),
        version,
        title: info.as_ref().and_then(|info| info.text("title")),
        api_version: info.as_ref().and_then(|info| info.text("version")),
        server: servers::first(&root, version),
        schemes: security::schemes(&root, &mut warnings),
        grants: grants::grants(&root),
        operations: paths::operations(&root, version, &mut warnings)?,
        warnings,
    })
}

fn version(root: &Site<'_>) -> Result<Version, Diagnostic> {
    let Some(number) = root.text("openapi").or_else(|| root.text("swagger")) else {
        let help = match root.value.get("overlay") {
            Some(_) => "it is an overlay: name it under `overlays` in a toolsmith.toml",
            None => "a document starts with `openapi: 3.1.0` or `swagger: \"2.0\"`",
        };
        return Err(root.problem("this is not an OpenAPI document").help(help));
    };
    let mut parts = number.trim().split('.');
    match (parts.next(), parts.next()) {
        (Some("2"), _) => Ok(Version::Swagger),
        (Some("3"), None | Some("0")) => match parts.next().and_then(|patch| patch.parse().ok()) {
            Some(4_u32..) => Ok(Version::OpenApi304),
            _ => Ok(Version::OpenApi30),
        },
        (Some("3"), Some("1")) => Ok(Version::OpenApi31),
        (Some("3"), Some(_)) => Ok(Version::OpenApi32),
        _ => Err(root
            .problem(format!("version `{number}` is not supported"))
            .help("toolsmith reads Swagger 2.0 and OpenAPI 3.0, 3.1 and 3.2")),
    }
}

/// Whether text can be a method or the name of a header or a cookie.
pub(crate) fn is_token(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    !text.is_empty() && text.bytes().all(allowed)
}
