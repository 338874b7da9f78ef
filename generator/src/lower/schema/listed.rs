//! The values that a schema lists: `enum`, `const`, and the extensions that loosen them.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::keywords::distinct;
use super::{Edge, Node, Schemas, Types};
use crate::load::{Site, is_long_number, scalar_text};

pub(super) const JOINED: &str = "Several values are joined by commas.";

/// What a schema's list of values means.
pub(super) enum Listing<'a> {
    Closed(&'a [Value]),
    /// These are known, and others are allowed.
    Open(&'a [Value]),
    /// Any of these, joined by commas.
    Flags(&'a [Value]),
    /// A schema would round some of these numbers, so they can only be told.
    Long(&'a [Value]),
}

pub(super) fn listing<'a>(site: &Site<'a>, types: Types) -> Option<Listing<'a>> {
    let list = |key| site.value.get(key)?.as_array().filter(|all| !all.is_empty());
    let values = match (site.value.get("const"), list("enum")) {
        (Some(value), _) => std::slice::from_ref(value),
        (None, Some(values)) => values,
        (None, None) => return list("x-extensible-enum").map(|known| Listing::Open(known)),
    };
    let says = |extension, key| site.get(extension).is_some_and(|one| one.is(key));
    Some(if values.iter().any(|value| is_long(value, types)) {
        Listing::Long(values)
    } else if says("x-ms-enum-flags", "isFlags") && types.allows(Types::STRING) {
        Listing::Flags(values)
    } else if says("x-ms-enum", "modelAsString") {
        Listing::Open(values)
    } else {
        Listing::Closed(values)
    })
}

/// Whether a value is or holds a number that the loader kept as its digits.
pub(super) fn is_long(value: &Value, types: Types) -> bool {
    match value {
        Value::String(text) => types.allows(Types::INTEGER) && is_long_number(text),
        Value::Array(items) => items.iter().any(|item| is_long(item, Types::ANY)),
        Value::Object(members) => members.values().any(|member| is_long(member, Types::ANY)),
        _ => false,
    }
}

/// A value that [`is_long`], for a description.
pub(super) fn told(value: &Value) -> String {
    scalar_text(value).map_or_else(|| unquoted(value), Into::into)
}

fn unquoted(value: &Value) -> String {
    let text = value.to_string();
    let pieces: Vec<_> = text.split('"').collect();
    let mut unquoted = String::new();
    for (at, piece) in pieces.iter().enumerate() {
        let is_quote_kept = at > 0 && !is_long_number(piece) && !is_long_number(pieces[at - 1]);
        unquoted.extend([if is_quote_kept { "\"" } else { "" }, piece]);
    }
    unquoted
}

/// A pattern for any of these values, joined by commas.
fn joined_pattern<'v>(values: impl IntoIterator<Item = &'v Value>) -> String {
    let escaped = |word: &str| {
        let mut escaped = String::new();
        for character in word.chars() {
            escaped.extend(r"\^$.|?*+()[]{}".contains(character).then_some('\\'));
            escaped.push(character);
        }
        escaped
    };
    let words: Vec<_> = values.into_iter().filter_map(Value::as_str).map(escaped).collect();
    format!("^({0})(, *({0}))*$", words.join("|"))
}

impl Schemas<'_> {
    pub(super) fn listed_values(
        &mut self,
        site: &Site<'_>,
        types: Types,
        keywords: &mut Map<String, Value>,
    ) {
        let admitted =
            |value: &Value| if value.is_null() { Some(Value::Null) } else { types.admit(value) };
        let written = match listing(site, types) {
            Some(Listing::Closed(values)) => values,
            Some(Listing::Open(known)) => {
                let known = known.iter().map(|one| one.get("value").unwrap_or(one));
                let exact =
                    |one| if is_long(one, types) { Some(one.clone()) } else { admitted(one) };
                keywords.insert("examples".into(), distinct(known.filter_map(exact)));
                return;
            }
            Some(Listing::Flags(values)) => {
                let pattern = self.pattern(&joined_pattern(values), site);
                keywords.extend(pattern.map(|pattern| ("pattern".into(), pattern.into())));
                return;
            }
            Some(Listing::Long(_)) | None => return,
        };
        let values: Vec<_> = written.iter().filter_map(admitted).collect();
        if values != written {
            let message = "an enum's values are not of its type, and are converted or left out";
            self.warnings.push(site.problem(message));
        }
        let earlier = keywords.get("enum").and_then(Value::as_array);
        let earlier: HashSet<_> = earlier.into_iter().flatten().collect();
        let common: Vec<_> =
            values.iter().filter(|value| earlier.contains(value)).cloned().collect();
        // Parts with no value in common are a subtype that overrides its parent.
        if let Some(values) = [common, values].into_iter().find(|values| !values.is_empty()) {
            keywords.shift_remove("examples");
            keywords.insert("enum".into(), distinct(values));
        }
    }

    /// The values of a schema's `enum`, but for null.
    pub(crate) fn values(&mut self, edge: &Edge) -> Vec<Value> {
        let node = self.node(edge.node);
        let listed = node.keywords.get("enum").and_then(Value::as_array);
        listed.into_iter().flatten().filter(|value| !value.is_null()).cloned().collect()
    }

    pub(crate) fn one_of(
        &mut self,
        types: Types,
        values: impl IntoIterator<Item = impl Into<Value>>,
    ) -> Edge {
        let keywords = Map::from_iter([("enum".into(), distinct(values))]);
        self.made(types, Node { keywords, ..Node::default() })
    }

    /// A value that `edge` or any of its twins lists; with `joins`, several joined by commas.
    pub(crate) fn any_listed(&mut self, edge: Edge, twins: &[Edge], joins: bool) -> Edge {
        let all = twins.iter().chain([&edge]);
        let values: IndexSet<_> = all.flat_map(|one| self.values(one)).collect();
        if values.is_empty() {
            return edge;
        }
        let mut notes = edge.notes;
        let made = if joins && values.len() > 1 && values.iter().all(Value::is_string) {
            notes.rule = JOINED.into();
            let keywords = Map::from_iter([("pattern".into(), joined_pattern(&values).into())]);
            self.made(Types::STRING, Node { keywords, ..Node::default() })
        } else {
            self.one_of(twins.iter().fold(edge.types, |all, twin| all.or(twin.types)), values)
        };
        Edge { notes, ..made }
    }
}
