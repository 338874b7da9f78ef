//! The scopes that a caller needs for a tool, from `security`, `x-mcp` and the config's rules.

use indexmap::IndexSet;
use toolsmith_runtime::tables::{Implication, List, Scopes};

use super::select::Candidate;
use crate::config::{Config, ScopeRules};
use crate::diagnostic::Diagnostic;
use crate::normalise::Outline;

pub(super) fn check(config: &Config, outline: &Outline<'_>) -> Result<(), Diagnostic> {
    let Some(name) =
        config.scopes.schemes.iter().find(|name| !outline.schemes.contains_key(name.as_str()))
    else {
        return Ok(());
    };
    let message = format!("the document has no security scheme `{name}`");
    Err(config
        .problem(&["scopes", "schemes"], message)
        .suggest(name, outline.schemes.keys().copied()))
}

pub(super) fn needed(
    candidate: &Candidate<'_, '_>,
    operation: &openapiv3::Operation,
    rules: &ScopeRules,
) -> List<Scopes> {
    let any_one = |scopes: &'_ [String]| scopes.iter().map(|scope| vec![scope.clone()]).collect();
    let stated = stated(operation, rules);
    let alternatives: IndexSet<Vec<String>> = match &candidate.settings.scopes {
        Some(scopes) => any_one(scopes),
        None if stated.iter().all(Vec::is_empty) => {
            rules.defaults.get(&candidate.effect).map(|scopes| any_one(scopes)).unwrap_or_default()
        }
        // One alternative is open to all.
        None if stated.iter().any(Vec::is_empty) => IndexSet::new(),
        None if rules.any_of => any_one(&stated.concat()),
        None => stated.into_iter().collect(),
    };
    alternatives.into_iter().map(|all| Scopes { all: all.into_iter().collect() }).collect()
}

/// A warning, if `scopes.schemes` has set aside all that guarded an operation.
pub(super) fn unguarded(
    candidate: &Candidate<'_, '_>,
    operation: &openapiv3::Operation,
    rules: &ScopeRules,
) -> Option<Diagnostic> {
    let is_set_aside =
        operation.security.iter().flatten().next().is_some() && stated(operation, rules).is_empty();
    let is_settled =
        candidate.settings.scopes.is_some() || rules.defaults.contains_key(&candidate.effect);
    (is_set_aside && !is_settled).then(|| {
        (candidate
            .operation
            .site
            .problem("none of an operation's schemes counts, so every caller sees it"))
        .help("give it `scopes`, set `scopes.defaults`, or exclude it")
    })
}

/// The scopes of each `security` alternative that counts.
fn stated(operation: &openapiv3::Operation, rules: &ScopeRules) -> Vec<Vec<String>> {
    let counts = |scheme: &String| rules.schemes.is_empty() || rules.schemes.contains(scheme);
    let alternatives = operation.security.iter().flatten();
    (alternatives.filter(|alternative| alternative.is_empty() || alternative.keys().any(counts)))
        .map(|alternative| {
            let scopes =
                alternative.iter().filter(|(scheme, _)| counts(scheme)).flat_map(|(_, all)| all);
            let kept = scopes.filter(|scope| !scope.is_empty() && !rules.ignore.contains(scope));
            kept.cloned().collect::<IndexSet<_>>().into_iter().collect()
        })
        .collect()
}

/// Each scope with all that it implies, at any remove.
pub(super) fn implications(rules: &ScopeRules) -> List<Implication> {
    let close = |scope: &String| {
        let mut held = IndexSet::from([scope]);
        let mut next = 0;
        while let Some(&one) = held.get_index(next) {
            held.extend(rules.implies.get(one).into_iter().flatten());
            next += 1;
        }
        Implication { scope: scope.as_str().into(), implies: held.into_iter().skip(1).collect() }
    };
    rules.implies.keys().map(close).collect()
}
