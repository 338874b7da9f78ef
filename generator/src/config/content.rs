//! The keys for jobs, prompts and resources.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Job {
    /// The tool's name: 1 to 64 of A-Z, a-z, 0-9, _ and -.
    pub name: String,
    /// Its name for people.
    pub title: Option<String>,
    /// What a model is told that it does.
    pub description: String,
    /// The body of an async JavaScript function, which has its arguments in `input`.
    pub script: Option<String>,
    /// A file that holds the script.
    pub file: Option<PathBuf>,
    /// Where `script` came from, once `file` is read.
    #[serde(skip)]
    pub read_from: Option<PathBuf>,
    /// The JSON Schema of its arguments.
    #[serde(default)]
    pub input: Map<String, Value>,
    /// The names of the tools that it may read with.
    #[serde(default)]
    pub reads: Vec<String>,
    /// From the name of each tool that it may write or delete with to the most calls in one run.
    #[serde(default)]
    pub writes: BTreeMap<String, NonZeroU64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Prompt {
    /// What a client asks for it by.
    pub name: String,
    /// Its name for people.
    pub title: Option<String>,
    /// What it is for.
    pub description: Option<String>,
    /// The prompt, in which {{name}} stands for the argument of that name.
    pub text: Option<String>,
    /// A file that holds the text.
    pub file: Option<PathBuf>,
    /// Where `text` came from, once `file` is read.
    #[serde(skip)]
    pub read_from: Option<PathBuf>,
    /// What the client fills in.
    #[serde(default)]
    pub arguments: Vec<PromptArgument>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PromptArgument {
    /// As the text's {{name}} spells it.
    pub name: String,
    /// What to give.
    pub description: Option<String>,
    /// Refuse the prompt without it.
    #[serde(default)]
    pub required: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Resource {
    /// A {part} in it fills the argument of that name.
    pub uri: String,
    /// The operationId, or "METHOD /path", of a read operation.
    pub operation: String,
    /// The tool's name unless set.
    pub name: Option<String>,
    /// The tool's title unless set.
    pub description: Option<String>,
    /// What the operation answers with unless set.
    pub media_type: Option<String>,
}
