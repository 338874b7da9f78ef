//! The names of the server, of its tools and of their services.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use sha2::{Digest, Sha256};
use toolsmith_runtime::tables::OWN_TOOLS;

use super::prose;
use super::select::Candidate;
use crate::config::{Config, SchemaStyle};
use crate::diagnostic::Diagnostic;
use crate::normalise::{Operation, Outline};

/// Hosts refuse a longer name, for a tool or an argument.
pub(super) const MAX_NAME: usize = 64;
/// So that NAME-mcp is a package name that registries take.
const MAX_SERVER_NAME: usize = 60;
const HASH_BYTES: usize = 4;

/// The runs of ASCII letters, digits and `extra` in a text, joined by underscores.
pub(super) fn joined(text: &str, extra: &str) -> String {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !extra.contains(c));
    runs.filter(|run| !run.is_empty()).collect::<Vec<_>>().join("_")
}

/// The start of an ASCII name.
pub(super) fn clipped(name: &str, length: usize) -> &str {
    name.get(..length).unwrap_or(name)
}

/// Providers that need strict schemas also want a name to start with a letter or `_`.
pub(super) fn styled(name: String, style: SchemaStyle) -> String {
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if starts_well || matches!(style, SchemaStyle::Standard) { name } else { format!("_{name}") }
}

pub(super) fn is_tool_name(name: &str) -> bool {
    (1..=MAX_NAME).contains(&name.len()) && joined(name, "_-") == name
}

pub(super) fn server(
    given: Option<&str>,
    config: &Config,
    outline: &Outline<'_>,
) -> Result<String, Diagnostic> {
    let is_valid = |name: &str| {
        is_tool_name(name)
            && name.len() <= MAX_SERVER_NAME
            && name.starts_with(|first: char| first.is_ascii_alphabetic())
    };
    if let Some(name) = given.or(config.name.as_deref()) {
        let message = format!("`{name}` cannot name a crate");
        let problem = match given {
            Some(_) => Diagnostic::new("--name", message),
            None => config.problem(&["name"], message),
        };
        let help =
            format!("use a letter, then letters, digits, `-` or `_`: {MAX_SERVER_NAME} at most");
        return if is_valid(name) { Ok(name.into()) } else { Err(problem.help(help)) };
    }
    let stem = Path::new(&outline.document.label).file_stem().and_then(|stem| stem.to_str());
    let slugs = [outline.title.as_deref(), stem].into_iter().flatten().map(|text| {
        let slug = deunicode::deunicode(&prose::title(text)).to_lowercase();
        let slug = joined(&slug, "").replace('_', "-");
        let slug = slug.trim_start_matches(|first: char| !first.is_ascii_alphabetic());
        let slug = slug.strip_suffix("-api").unwrap_or(slug);
        clipped(slug, MAX_SERVER_NAME).trim_end_matches('-').to_owned()
    });
    let mut names = config.folder_name.clone().into_iter().chain(slugs);
    Ok(names.find(|name| is_valid(name)).unwrap_or_else(|| "api".into()))
}

/// Names each candidate. A name that was asked for comes first, then the document's order.
pub(super) fn assign(
    candidates: &mut [Candidate<'_, '_>],
    style: SchemaStyle,
) -> Result<(), Diagnostic> {
    let mut asked: HashMap<String, String> = HashMap::new();
    for candidate in candidates.iter().filter(|candidate| candidate.is_enabled()) {
        let Some(name) = &candidate.settings.name else { continue };
        let operation = candidate.operation;
        let problem = |message| Err(operation.site.problem(message).during(operation.label()));
        if !is_tool_name(name) {
            return problem(format!("`{name}` cannot name a tool: use 1 to 64 of A-Z a-z 0-9 _ -"));
        }
        if let Some(other) = asked.insert(styled(name.clone(), style), operation.label()) {
            return problem(format!("the name `{name}` is given to {other} too"));
        }
    }
    let mut taken: HashSet<String> = asked.into_keys().collect();
    for candidate in candidates.iter_mut().filter(|candidate| candidate.is_enabled()) {
        let operation = candidate.operation;
        let name = candidate.settings.name.clone().unwrap_or_else(|| natural(operation));
        let name = styled(name, style);
        let fault = if OWN_TOOLS.contains(&name.as_str()) {
            "a tool's name is one of the server's own"
        } else if name.len() > MAX_NAME {
            "a tool's name is over 64 characters"
        } else if candidate.settings.name.is_none() && !taken.insert(name.clone()) {
            "a tool's name is taken"
        } else {
            candidate.name = name;
            continue;
        };
        let mut attempts = (0..).map(|attempt| hashed(&name, operation, attempt));
        candidate.name = attempts.find(|hashed| taken.insert(hashed.clone())).unwrap_or_default();
        let message = format!("{fault}, and is changed: `{name}` is `{}`", candidate.name);
        let help = "choose a name with `x-mcp.name`, or under `[tools]` in the config";
        candidate.warnings.push(operation.site.problem(message).help(help));
    }
    Ok(())
}

fn natural(operation: &Operation<'_>) -> String {
    match operation.id.as_deref().filter(|id| id.contains(|c: char| c.is_ascii_alphanumeric())) {
        // The guards keep the underscore of a run at either end.
        Some(id) => {
            let guarded = joined(&format!("-{}-", id.trim()), "_-");
            guarded.get(1..guarded.len() - 1).unwrap_or_default().into()
        }
        None => joined(&format!("{} {}", operation.method.to_lowercase(), operation.path), "_-"),
    }
}

/// The hash is of the operation alone, so the name does not change as others come and go.
fn hashed(name: &str, operation: &Operation<'_>, attempt: usize) -> String {
    let digest = Sha256::digest(operation.label() + &" ".repeat(attempt));
    let hash: String = digest.iter().take(HASH_BYTES).map(|byte| format!("{byte:02x}")).collect();
    format!("{}_{hash}", clipped(name, MAX_NAME - hash.len() - 1).trim_end_matches('_'))
}

pub(super) fn service(operation: &Operation<'_>) -> String {
    let tag = operation.tags.iter().map(|tag| tag.trim()).find(|tag| !tag.is_empty());
    let dotted =
        || Some(operation.id.as_ref()?.split_once('.')?.0).filter(|first| !first.is_empty());
    let is_telling = |segment: &&str| {
        let is_version =
            segment.trim_start_matches(['v', 'V']).starts_with(|c: char| c.is_ascii_digit());
        let is_prefix =
            ["api", "apis", "rest"].iter().any(|word| segment.eq_ignore_ascii_case(word));
        !(segment.is_empty() || segment.starts_with('{') || is_version || is_prefix)
    };
    let path = operation.path.split(['?', '#']).next().unwrap_or_default();
    let segment =
        || path.split('/').filter_map(|one| one.split(['.', ':']).next()).find(is_telling);
    tag.or_else(dotted).or_else(segment).unwrap_or("api").into()
}
