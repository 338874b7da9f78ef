//! `toolsmith.toml`. The doc comments of its types are the descriptions in its JSON Schema.

mod access;
mod content;
mod origin;
mod overrides;
mod serving;
mod tools;

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use toolsmith_runtime::Effect;

use crate::diagnostic::Diagnostic;
pub(crate) use access::{Auth, Credential, OAuth, ScopeRules, SignIn, SignInWith, Upstream};
pub(crate) use content::{Job, Prompt, Resource};
use origin::Origin;
pub(crate) use origin::explain;
pub(crate) use overrides::Override;
pub(crate) use serving::{Http, Limits};
pub(crate) use tools::{Caller, Filter, PagingSettings, SchemaStyle, ToolSettings};

/// How toolsmith turns one OpenAPI document into an MCP server. Paths are relative to this file.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "toolsmith.toml")]
pub(crate) struct Config {
    /// The OpenAPI document, in JSON or YAML.
    pub spec: PathBuf,
    /// Where `spec` came from. `toolsmith update` fetches it, and a relative server starts from it.
    pub spec_url: Option<String>,
    /// The crate and the server are called NAME-mcp. The name of this file's folder unless set.
    pub name: Option<String>,
    /// OpenAPI Overlay documents, applied in order.
    #[serde(default)]
    pub overlays: Vec<PathBuf>,
    /// The folder whose files a `$ref` may read. The document's own unless set.
    pub reference_root: Option<PathBuf>,
    /// What a model is told about the server as a whole.
    pub instructions: Option<String>,
    /// A caller who may use more tools than this gets search and runners in their place. 40 unless set.
    pub search_above: Option<u64>,
    /// Give callers the tools that run scripts: JavaScript that calls their other tools.
    #[serde(default)]
    pub scripts: bool,
    /// Ask the person before each call or script of these effects: "write", "delete".
    #[serde(default)]
    #[schemars(with = "Vec<tools::EffectSchema>")]
    pub confirm: Vec<Effect>,
    /// Show enums, bounds and patterns but do not enforce them.
    #[serde(default)]
    pub relaxed: bool,
    /// How much of JSON Schema a model is shown. All of it is enforced either way.
    #[serde(default)]
    pub schemas: SchemaStyle,
    /// The API carries out a write with an `Idempotency-Key` only once, whether or not its
    /// operations declare that header. A call that has one is then retryable.
    #[serde(default)]
    pub idempotency_key: bool,
    /// Give tools an `outputSchema`, and their results `structuredContent`.
    #[serde(default)]
    pub output_schemas: bool,
    /// The shape of the server's own refusals: a table, or a string of JSON. Its strings may hold
    /// {{code}}, {{message}}, {{retryable}}, {{data}}, {{status}} and {{request_id}}.
    pub error_template: Option<Value>,
    /// Replaces each of the document's servers that `servers` does not name.
    pub base_url: Option<String>,
    /// From a server's URL in the document to the URL to use in its place.
    #[serde(default)]
    pub servers: BTreeMap<String, String>,
    /// Values for the `{variables}` in the document's server URLs.
    #[serde(default)]
    pub server_variables: BTreeMap<String, String>,
    /// Headers sent with every call. They are compiled into the server, so keep secrets out.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Arguments that the server fills and no schema shows. "" is a value given at start.
    #[serde(default)]
    pub pins: BTreeMap<String, Value>,
    /// Where a request to the API carries the credential.
    #[serde(default)]
    pub credential: Credential,
    /// How the document's `security` becomes the scopes that a tool needs.
    #[serde(default)]
    pub scopes: ScopeRules,
    /// How the server learns who is calling.
    #[serde(default)]
    pub auth: Auth,
    /// How the server is reached.
    #[serde(default)]
    pub http: Http,
    /// Limits of rate, time and size.
    #[serde(default)]
    pub limits: Limits,
    /// Only operations that match every key set here are tools.
    #[serde(default)]
    pub include: Filter,
    /// No operation that matches any key set here is a tool.
    #[serde(default)]
    pub exclude: Filter,
    /// Settings by operationId, by "METHOD /path", or by a pattern of either in which * stands for
    /// any text. They win over the operation's `x-mcp`, and an exact key wins over a pattern.
    #[serde(default)]
    pub tools: BTreeMap<String, ToolSettings>,
    /// Saved jobs: scripts that are served as tools.
    #[serde(default)]
    pub jobs: Vec<Job>,
    /// MCP prompts.
    #[serde(default)]
    pub prompts: Vec<Prompt>,
    /// MCP resources, each the answer of a read operation.
    #[serde(default)]
    pub resources: Vec<Resource>,
    #[serde(skip)]
    origin: Origin,
    /// The name of the config's folder. None if the source is a bare document.
    #[serde(skip)]
    pub folder_name: Option<String>,
}

impl Config {
    /// The defaults and the flags, for a document given without a config.
    pub(crate) fn for_document(spec: PathBuf, overrides: &[Override]) -> Result<Self, Diagnostic> {
        let config = Self::parse("--set".to_owned(), "spec = ''".to_owned(), overrides)?;
        if !config.spec.as_os_str().is_empty() {
            return Err(config.problem(&["spec"], "the source is a document already"));
        }
        Ok(Self { spec, ..config })
    }
}

/// The JSON Schema of `toolsmith.toml`, for editors.
pub(crate) fn json_schema() -> Value {
    // TOML editors read draft 7.
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    generator.into_root_schema_for::<Config>().to_value()
}
