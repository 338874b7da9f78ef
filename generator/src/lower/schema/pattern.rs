//! Makes sure at build time that the server can compile each pattern.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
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
    // The server's engine would take `\<` and `\>` for the ends of a word.
    let pieces = pattern.split(r"\\").map(|piece| piece.replace(r"\<", "<").replace(r"\>", ">"));
    let pattern = pieces.collect::<Vec<_>>().join(r"\\");
    let modernised = with_literal_hyphens(&pattern.replace("[^]", r"[\s\S]"));
    let braced = with_literal_braces(&modernised);
    [pattern, modernised, braced].into_iter().find(compiles)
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

/// Escapes the braces of `/users/{id}`, which only lenient engines take for text.
fn with_literal_braces(pattern: &str) -> String {
    static TOKEN: LazyLock<Result<Regex, regex::Error>> =
        LazyLock::new(|| Regex::new(r"(?s)\\[pPux]\{[^}]*\}|\\.|\{[0-9, ]+\}|[{}]"));
    let Ok(token) = &*TOKEN else { return pattern.into() };
    let escaped = |found: &Captures<'_>| match &found[0] {
        brace @ ("{" | "}") => format!("\\{brace}"),
        other => other.into(),
    };
    token.replace_all(pattern, escaped).into()
}

/// Escapes a hyphen beside a class escape, as in `[\w-.]`, which only lenient engines take for text.
pub(crate) fn with_literal_hyphens(mut pattern: &str) -> String {
    let mut rewritten = String::new();
    let mut in_class = false;
    let is_class_escape = |text: &str| [r"\w", r"\d", r"\s", r"\W", r"\D", r"\S"].contains(&text);
    let mut previous = String::new();
    while let Some(first) = pattern.chars().next() {
        let token: String = pattern.chars().take(if first == '\\' { 2 } else { 1 }).collect();
        pattern = &pattern[token.len()..];
        let beside_escape =
            is_class_escape(&previous) || pattern.get(..2).is_some_and(is_class_escape);
        match token.as_str() {
            "-" if in_class && beside_escape && previous != "[" && !pattern.starts_with(']') => {
                rewritten.push('\\')
            }
            "[" => in_class = true,
            "]" => in_class = false,
            _ => {}
        }
        rewritten.push_str(&token);
        previous = token;
    }
    rewritten
}
