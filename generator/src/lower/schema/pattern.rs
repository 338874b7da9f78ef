//! Makes sure at build time that the server can compile each pattern.

use std::collections::HashMap;

use serde_json::json;

use super::Schemas;
use crate::load::Site;

/// A longer pattern tells a model nothing, and is slow to compile.
const MAX_BYTES: usize = 4096;

/// Each pattern met so far, and the form of it that compiles.
pub(super) type Patterns = HashMap<String, Option<String>>;

impl Schemas<'_> {
    pub(super) fn pattern(&mut self, written: &str, site: &Site<'_>) -> Option<String> {
        let usable = self.patterns.entry(written.into()).or_insert_with(|| usable(written)).clone();
        if usable.is_none() {
            let shown: String = written.chars().take(80).collect();
            let message = format!("a pattern does not compile, and is left to the API: `{shown}`");
            self.warnings.push(site.problem(message));
        }
        usable
    }
}

fn usable(written: &str) -> Option<String> {
    let compiles =
        |pattern: &String| jsonschema::validator_for(&json!({"pattern": pattern})).is_ok();
    let pattern = without_delimiters(written).filter(|pattern| pattern.len() <= MAX_BYTES)?;
    [pattern.to_owned(), modernised(pattern)].into_iter().find(compiles)
}

/// `/^a$/` is a JavaScript literal, and as a pattern would match nothing. None if it has flags
/// that a pattern cannot say.
fn without_delimiters(written: &str) -> Option<&str> {
    let literal = written.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
    let is_literal = |(inner, flags): &(&str, &str)| {
        (inner.starts_with(['^', '[', '\\', '(']) || inner.ends_with('$'))
            && flags.chars().all(|flag| "gimsu".contains(flag))
    };
    match literal.filter(is_literal) {
        Some((_, flags)) if flags.contains(['i', 'm', 's']) => None,
        Some((inner, _)) => Some(inner),
        None => Some(written),
    }
}

/// Rewrites what only JavaScript's lenient mode reads: `[^]`, and a hyphen beside a class escape.
fn modernised(pattern: &str) -> String {
    let mut pattern = pattern.replace("[^]", r"[\s\S]");
    let mut rewritten = String::new();
    let mut in_class = false;
    let is_class_escape = |text: &str| [r"\w", r"\d", r"\s", r"\W", r"\D", r"\S"].contains(&text);
    let mut previous = String::new();
    while let Some(first) = pattern.chars().next() {
        let token: String = pattern.chars().take(if first == '\\' { 2 } else { 1 }).collect();
        pattern.drain(..token.len());
        let beside_escape =
            is_class_escape(&previous) || pattern.get(..2).is_some_and(is_class_escape);
        match token.as_str() {
            "-" if in_class && beside_escape => rewritten.push('\\'),
            "[" => in_class = true,
            "]" => in_class = false,
            _ => {}
        }
        rewritten.push_str(&token);
        previous = token;
    }
    rewritten
}
