//! Which operations become tools, and with what settings.

use std::collections::HashSet;

use regex::RegexSet;
use toolsmith_runtime::Effect;

use super::patterns::Pattern;
use super::{effect, names};
use crate::config::{Config, Filter, ToolSettings};
use crate::diagnostic::Diagnostic;
use crate::normalise::{Operation, Outline};

/// An operation, with all that is decided before its request is looked at.
pub(super) struct Candidate<'o, 'a> {
    pub operation: &'o Operation<'a>,
    pub settings: ToolSettings,
    pub name: String,
    pub service: String,
    pub effect: Effect,
    /// Why it is not to be a tool.
    pub left_out: Option<String>,
    pub warnings: Vec<Diagnostic>,
}

impl Candidate<'_, '_> {
    pub(super) fn is_enabled(&self) -> bool {
        self.settings.enabled != Some(false)
    }

    pub(super) fn is_strengthened(&self) -> bool {
        self.settings.effect.is_none() && self.effect > effect::of_method(&self.operation.method)
    }

    /// Whether the config means this operation by `key`.
    pub(super) fn is_called(&self, key: &str) -> bool {
        let operation = self.operation;
        operation.id.as_deref() == Some(key)
            || key.split_once(' ') == Some((&operation.method, operation.path))
    }

    fn tags(&self) -> impl Iterator<Item = &str> {
        self.operation.tags.iter().map(|tag| &**tag).chain([self.service.as_str()])
    }
}

/// Every operation, in the document's order.
pub(super) fn candidates<'o, 'a>(
    outline: &'o Outline<'a>,
    config: &Config,
) -> Result<Vec<Candidate<'o, 'a>>, Diagnostic> {
    let known: HashSet<_> = outline.operations.iter().flat_map(keys).collect();
    let inexact = || config.tools.keys().filter(|key| !known.contains(*key));
    let mut patterns: Vec<_> = inexact().filter_map(|key| Pattern::new(key)).collect();
    patterns.sort_by_key(Pattern::rank);
    let mut all: Vec<_> =
        outline.operations.iter().map(|one| candidate(one, config, &patterns)).collect();
    if let Some(key) = inexact().find(|key| !patterns.iter().any(|one| one.key == *key)) {
        return Err(no_such_operation(config, &["tools", key], key, &all));
    }
    let is_idle =
        |pattern: &&Pattern<'_>| !outline.operations.iter().any(|one| pattern.matches(one));
    if let Some(Pattern { key, .. }) = patterns.iter().find(is_idle) {
        return Err((config.problem(&["tools", key], format!("no operation matches `{key}`")))
            .help("a pattern is matched with operationIds, or with \"METHOD /path\" if it has a space"));
    }
    // Before the filters, so that a tool has one name in every selection.
    names::assign(&mut all, config.schemas)?;

    let include = Matcher::new("include", &config.include, config, &all)?;
    let exclude = Matcher::new("exclude", &config.exclude, config, &all)?;
    for candidate in &mut all {
        let unmatched = include.verdicts(candidate).find(|key| !key.1);
        let matched = exclude.verdicts(candidate).find(|key| key.1);
        candidate.left_out = match (unmatched, matched) {
            _ if !candidate.is_enabled() => Some("it is kept REST only".into()),
            (Some((key, _)), _) => Some(format!("`include.{key}` does not choose it")),
            (None, Some((key, _))) => Some(format!("`exclude.{key}` names it")),
            (None, None) => None,
        };
    }
    Ok(all)
}

/// What the config may call an operation, the more particular first.
fn keys(operation: &Operation<'_>) -> impl Iterator<Item = String> {
    [operation.label()].into_iter().chain(operation.id.as_deref().map(Into::into))
}

fn candidate<'o, 'a>(
    operation: &'o Operation<'a>,
    config: &Config,
    patterns: &[Pattern<'_>],
) -> Candidate<'o, 'a> {
    let matching = patterns.iter().filter(|pattern| pattern.matches(operation));
    let keys = keys(operation).chain(matching.map(|pattern| pattern.key.to_owned()));
    let configured = keys.filter_map(|key| config.tools.get(&key).cloned());
    let settings = configured.chain([operation.settings.clone()]).reduce(ToolSettings::over);
    let settings = settings.unwrap_or_default();
    Candidate {
        operation,
        name: String::new(),
        service: settings.service.clone().unwrap_or_else(|| names::service(operation)),
        effect: settings.effect.unwrap_or_else(|| effect::inferred(operation)),
        left_out: None,
        warnings: Vec::new(),
        settings,
    }
}

pub(super) fn no_such_operation(
    config: &Config,
    keys: &[&str],
    name: &str,
    all: &[Candidate<'_, '_>],
) -> Diagnostic {
    (config.problem(keys, format!("no operation is called `{name}`")))
        .help("use an operationId, or \"METHOD /path\"")
        .suggest(name, all.iter().filter_map(|one| one.operation.id.as_deref()))
}

/// A filter whose every value names some operation.
struct Matcher<'c> {
    filter: &'c Filter,
    paths: RegexSet,
}

impl<'c> Matcher<'c> {
    fn new(
        table: &str,
        filter: &'c Filter,
        config: &Config,
        all: &[Candidate<'_, '_>],
    ) -> Result<Self, Diagnostic> {
        let globs = filter.paths.as_deref().unwrap_or_default();
        let paths = RegexSet::new(globs.iter().map(|glob| glob_pattern(glob)))
            .map_err(|error| config.problem(&[table, "paths"], format!("bad paths: {error}")))?;
        let matched: HashSet<_> =
            all.iter().flat_map(|one| paths.matches(one.operation.path)).collect();
        if let Some((_, glob)) =
            globs.iter().enumerate().find(|(index, _)| !matched.contains(index))
        {
            return Err((config.problem(&[table, "paths"], format!("no path matches `{glob}`")))
                .suggest(glob, all.iter().map(|one| one.operation.path)));
        }
        let tags: indexmap::IndexSet<_> = all.iter().flat_map(Candidate::tags).collect();
        if let Some(tag) = filter.tags.iter().flatten().find(|tag| !tags.contains(tag.as_str())) {
            let message = format!("no operation has the tag `{tag}`");
            return Err(config.problem(&[table, "tags"], message).suggest(tag, tags));
        }
        let is_unknown = |name: &&String| !all.iter().any(|one| one.is_called(name));
        match filter.operations.iter().flatten().find(is_unknown) {
            Some(name) => Err(no_such_operation(config, &[table, "operations"], name, all)),
            None => Ok(Self { filter, paths }),
        }
    }

    /// Each key that is set, and whether the candidate matches it.
    fn verdicts(
        &self,
        candidate: &Candidate<'_, '_>,
    ) -> impl Iterator<Item = (&'static str, bool)> + use<> {
        let Filter { tags, paths, effects, operations } = self.filter;
        let has_tag =
            |tags: &Vec<String>| candidate.tags().any(|own| tags.iter().any(|tag| tag == own));
        let has_effect = |effects: &Vec<Effect>| effects.contains(&candidate.effect);
        let verdicts = [
            ("tags", tags.as_ref().map(has_tag)),
            ("paths", paths.as_ref().map(|_| self.paths.is_match(candidate.operation.path))),
            (
                "operations",
                operations.as_ref().map(|all| all.iter().any(|key| candidate.is_called(key))),
            ),
            ("effects", effects.as_ref().map(has_effect)),
        ];
        verdicts.into_iter().filter_map(|(key, verdict)| Some((key, verdict?)))
    }
}

/// `/pets/**` matches `/pets` too.
fn glob_pattern(glob: &str) -> String {
    let pattern = regex::escape(glob).replace(r"/\*\*", "(/.*)?").replace(r"\*\*", ".*");
    format!("^{}$", pattern.replace(r"\*", "[^/]*"))
}
