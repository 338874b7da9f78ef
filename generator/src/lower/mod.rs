//! Makes the tool model of a document's operations and the config.

mod answered;
mod answers;
mod arguments;
mod body;
mod credential;
mod deployment;
#[cfg(feature = "serve")]
mod documented;
mod effect;
mod jobs;
mod media;
mod names;
pub(crate) mod paging;
mod parts;
mod patterns;
mod prose;
mod recipes;
mod request;
mod response;
mod routes;
mod schema;
mod scopes;
mod select;
mod servers;
pub(crate) mod shown;
mod summary;
mod tool;
mod verbs;
mod wire;

use std::collections::{BTreeSet, HashSet};

use toolsmith_runtime::Api;
use toolsmith_runtime::tables::Tool;

use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::model::{Model, Skipped};
use crate::normalise::Outline;
use credential::Credentials;
#[cfg(feature = "serve")]
pub(crate) use documented::{Documented, DocumentedAnswer, documented};
use schema::Schemas;
use select::Candidate;
pub(crate) use shown::needs_strict;

/// The size of all tools' schemas together.
const MAX_SCHEMA_BYTES: usize = 512 << 20;

/// The pointer of each operation, and its tool's name if it has one.
pub(crate) type ToolNames = Vec<(String, Option<String>)>;

/// What is shared while the operations are lowered one by one.
struct Lowering<'a> {
    outline: &'a Outline<'a>,
    config: &'a Config,
    /// The API's base URL.
    server: String,
    credentials: Credentials<'a>,
    schemas: Schemas<'a>,
    /// The names of all parameters and members, which the config may refer to.
    input_names: BTreeSet<String>,
    undescribed: Vec<String>,
    /// The routes whose answers may be saved back.
    replaceable_paths: HashSet<String>,
}

pub(crate) fn model(
    outline: &Outline<'_>,
    config: &Config,
    name: Option<&str>,
) -> Result<(Model, ToolNames), Diagnostic> {
    let name = names::server(name, config, outline)?;
    let settings = deployment::settings(config)?;
    servers::check(config, outline)?;
    scopes::check(config, outline)?;
    let candidates = select::candidates(outline, config)?;

    let mut warnings = outline.warnings.clone();
    let mut server = servers::url(outline.server.as_ref(), "", config);
    if let Some(warning) = servers::unfilled(&server, &outline.document.site()) {
        // Without a URL the server asks for `--base-url`, rather than start and fail each call.
        server.clear();
        warnings.push(warning);
    }
    let mut lowering = Lowering {
        outline,
        config,
        server,
        credentials: Credentials::new(outline, config)?,
        schemas: Schemas::new(outline),
        input_names: BTreeSet::new(),
        undescribed: Vec::new(),
        replaceable_paths: answered::replaceable_paths(outline),
    };
    let tools = lowering.tools(&candidates, &mut warnings)?;
    lowering.check_named_inputs()?;

    let mut api = Api {
        name: name.into(),
        title: prose::plain(outline.title.as_deref().unwrap_or_default(), 120)
            .replace('\n', " ")
            .into(),
        version: deployment::text(outline.api_version.as_deref().map(str::trim)),
        server: lowering.server.into(),
        credential: lowering.credentials.usual.clone(),
        security: lowering.credentials.security(outline, &candidates),
        implied_scopes: scopes::implications(&config.scopes),
        prompts: recipes::prompts(config, &mut warnings)?,
        withheld: routes::withheld(
            candidates.iter().filter(|one| skipped(one).is_some()).map(|one| one.operation),
        ),
        tools: tools.into(),
        ..settings
    };
    api.resources = recipes::resources(config, &candidates, &api)?;
    api.jobs = jobs::all(config, &api)?;
    api.index = toolsmith_runtime::tables::index::build(api.definitions());

    // What operations share is reported once, for the first of them.
    let mut seen = HashSet::new();
    warnings.retain(|warning| seen.insert((warning.place.clone(), warning.message.clone())));
    let model = Model {
        api,
        skipped: candidates.iter().filter_map(skipped).collect(),
        warnings,
        files: outline.document.files.clone(),
        credential_note: lowering.credentials.note(),
        undescribed: lowering.undescribed,
        strengthened: (candidates.iter())
            .filter(|one| one.is_strengthened() && skipped(one).is_none())
            .map(|one| one.name.clone())
            .collect(),
        likely_reads: patterns::likely_reads(&candidates),
        uncut: lowering.schemas.uncut(),
    };
    let tool_name = |one: &Candidate<'_, '_>| {
        (one.operation.site.pointer.clone(), skipped(one).is_none().then(|| one.name.clone()))
    };
    Ok((model, candidates.iter().map(tool_name).collect()))
}

impl Lowering<'_> {
    /// Sorted by name.
    fn tools(
        &mut self,
        candidates: &[Candidate<'_, '_>],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Tool>, Diagnostic> {
        let mut tools = Vec::new();
        let mut schema_bytes = 0;
        for candidate in candidates.iter().filter(|candidate| candidate.left_out.is_none()) {
            let operation = candidate.operation;
            let Ok(request) = &operation.request else { continue };
            let during = |problem: Diagnostic| problem.during(operation.label());
            let tool = self.tool(candidate, request).map_err(during)?;
            let earlier = operation.warnings.iter().chain(&candidate.warnings).cloned();
            warnings.extend(earlier.chain(self.schemas.warnings.drain(..)).map(during));

            schema_bytes +=
                tool.definition.input_schema.0.len() + tool.definition.output_schema.0.len();
            if schema_bytes > MAX_SCHEMA_BYTES {
                let message =
                    format!("the tools' schemas come to over {} MiB", MAX_SCHEMA_BYTES >> 20);
                let help = "choose fewer operations with `[include]`";
                return Err(self.outline.document.site().problem(message).help(help));
            }
            tools.push(tool);
        }
        tools.sort_by(|a, b| a.definition.name.as_str().cmp(&b.definition.name));
        Ok(tools)
    }

    /// Notes a slip in the operation that is being lowered.
    fn warn(&mut self, warning: Diagnostic) {
        self.schemas.warnings.push(warning);
    }

    /// A misspelt pin or credential would leave its argument to the model.
    fn check_named_inputs(&self) -> Result<(), Diagnostic> {
        let pins = self.config.pins.keys().map(|name| (["pins", name], name));
        let carriers = &self.config.credential.parameters;
        let mut named =
            pins.chain(carriers.iter().map(|name| (["credential", "parameters"], name)));
        match named.find(|(_, name)| !self.input_names.contains(*name)) {
            Some((keys, name)) => {
                let message = format!("no tool has a parameter or a body property `{name}`");
                let known = self.input_names.iter().map(String::as_str);
                Err(self.config.problem(&keys, message).suggest(name, known))
            }
            None => Ok(()),
        }
    }
}

fn skipped(candidate: &Candidate<'_, '_>) -> Option<Skipped> {
    let operation = candidate.operation;
    let fault = || {
        operation.request.as_ref().err().map(|why| format!("{} (at {})", why.message, why.place))
    };
    Some(Skipped {
        method: operation.method.clone(),
        path: operation.path.into(),
        reason: candidate.left_out.clone().or_else(fault)?,
        intended: candidate.left_out.is_some(),
    })
}
