//! The part of a server's tables that agents rely on.
//!
//! These structs are the format of `contract.json`, which is read by later versions. A new member
//! needs a default that means "as before", and any other change a new `FORMAT`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use toolsmith_runtime::{Effect, SignInWith};

use crate::model::Uncut;

/// One version of a server, as agents see it. The default is a server with nothing.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Contract {
    pub(super) format: u64,
    pub(super) name: String,
    pub(super) instructions: String,
    pub(super) implied_scopes: Vec<Implication>,
    pub(super) search_above: Option<u64>,
    pub(super) relaxed: bool,
    pub(super) scripts: bool,
    pub(super) confirm: Vec<Effect>,
    pub(super) http: Http,
    pub(super) limits: Limits,
    pub(super) lookup: Option<Lookup>,
    pub(super) oauth: Option<OAuth>,
    /// How people sign in, if the server is its own issuer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) sign_in: Option<SignInWith>,
    pub(super) prompts: Vec<Prompt>,
    pub(super) resources: Vec<Resource>,
    pub(super) tools: Vec<Tool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) jobs: Vec<Job>,
    pub(super) uncut: Uncut,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Job {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) effect: Effect,
    pub(super) reads: Vec<String>,
    /// The most calls of each tool.
    pub(super) writes: BTreeMap<String, u64>,
    /// The SHA-256 of its script.
    pub(super) script: String,
    pub(super) input_schema: Value,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Tool {
    pub(super) name: String,
    pub(super) title: String,
    pub(super) description: String,
    pub(super) operation_id: String,
    pub(super) method: String,
    pub(super) path: String,
    pub(super) effect: Effect,
    pub(super) idempotent: bool,
    pub(super) destructive: Option<bool>,
    /// Alternatives, of which a caller needs all the scopes of one.
    pub(super) security: Vec<Vec<String>>,
    pub(super) callers: Option<String>,
    pub(super) integration: String,
    /// Where each argument goes in the request, as `query dry_run` or `body`.
    pub(super) places: BTreeMap<String, String>,
    /// The arguments for which null means omitted.
    pub(super) null_omits: Vec<String>,
    /// Parsed only if it differs.
    pub(super) input_schema: Option<Box<RawValue>>,
    pub(super) output_schema: Option<Box<RawValue>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Implication {
    pub(super) scope: String,
    pub(super) implies: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Http {
    pub(super) path: String,
    pub(super) public_url: String,
    pub(super) former_hosts: Vec<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Limits {
    pub(super) reads_per_minute: Option<u64>,
    pub(super) writes_per_minute: Option<u64>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Lookup {
    pub(super) operations: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct OAuth {
    pub(super) issuer: String,
    pub(super) audience: String,
    pub(super) organization_claim: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Prompt {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) text: String,
    pub(super) arguments: Vec<PromptArgument>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct PromptArgument {
    pub(super) name: String,
    pub(super) required: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Resource {
    pub(super) uri: String,
    pub(super) description: String,
    pub(super) media_type: String,
    pub(super) tool: String,
}

impl Contract {
    /// What the holder of these scopes holds.
    pub(super) fn closure<'a>(&'a self, scopes: &'a [String]) -> impl Iterator<Item = &'a String> {
        let rules = self.implied_scopes.iter().filter(|rule| scopes.contains(&rule.scope));
        scopes.iter().chain(rules.flat_map(|rule| &rule.implies))
    }
}
