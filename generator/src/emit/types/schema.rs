//! Questions about a JSON Schema that need no names. Where an answer is in doubt, it is the one
//! that admits more values.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

/// How deep types nest before the rest is plain JSON. It bounds our recursion, and rustc's.
pub(super) const DEEPEST: usize = 32;

/// The list under `keyword`, or an empty one.
pub(super) fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub(super) fn text<'a>(schema: &'a Value, keyword: &str) -> Option<&'a str> {
    schema.get(keyword)?.as_str()
}

/// The schemas of which a value must match at least one.
pub(super) fn branches(schema: &Value) -> &[Value] {
    Some(list(schema, "oneOf")).filter(|one| !one.is_empty()).unwrap_or(list(schema, "anyOf"))
}

/// The only values that are allowed, if the schema lists them.
pub(super) fn values(schema: &Value) -> Option<&[Value]> {
    let listed = schema.get("enum").and_then(Value::as_array).map(Vec::as_slice);
    schema.get("const").map(std::slice::from_ref).or(listed)
}

/// The JSON types that the schema states, or that its values have.
pub(super) fn stated_types(schema: &Value) -> Option<BTreeSet<&str>> {
    let of_value = |value: &Value| match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    match schema.get("type") {
        Some(Value::String(name)) => Some(BTreeSet::from([name.as_str()])),
        Some(Value::Array(names)) => Some(names.iter().filter_map(Value::as_str).collect()),
        _ => Some(values(schema)?.iter().map(of_value).collect()),
    }
}

pub(super) fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

/// Whether an object may hold only the members that the schema names.
pub(super) fn is_closed(schema: &Value) -> bool {
    schema.get("additionalProperties") == Some(&Value::Bool(false))
        && schema.get("patternProperties").is_none()
}

/// Whether the schema is that of an upload.
pub(super) fn is_file(schema: &Value) -> bool {
    let names: BTreeSet<_> = properties(schema).map(|(name, _)| name.as_str()).collect();
    names == BTreeSet::from(["content_base64", "filename", "text"])
        && properties(schema).all(|(_, member)| text(member, "type") == Some("string"))
        && is_closed(schema)
}

/// A root schema's `$defs`.
#[derive(Clone, Copy)]
pub(super) struct Defs<'a>(Option<&'a Map<String, Value>>);

impl<'a> Defs<'a> {
    pub(super) fn of(root: &'a Value) -> Self {
        Self(root.get("$defs").and_then(Value::as_object))
    }

    /// The name and the schema that `schema` refers to.
    pub(super) fn target(self, schema: &Value) -> Option<(&'a str, &'a Value)> {
        let name = text(schema, "$ref")?.strip_prefix("#/$defs/")?;
        self.0?.get_key_value(name).map(|(name, target)| (name.as_str(), target))
    }

    /// The definition whose shape `schema` has: it refers to it, and adds no member.
    pub(super) fn alias(self, schema: &Value) -> Option<(&'a str, &'a Value)> {
        let parts = std::iter::once(schema).chain(list(schema, "allOf"));
        let mut shaping =
            parts.filter(|part| part.get("$ref").or(part.get("properties")).is_some());
        let only = shaping.next().filter(|only| only.get("properties").is_none())?;
        if shaping.next().is_none() { self.target(only) } else { None }
    }

    /// `schema` and all that it names under `keywords` or refers to, at any depth, each once.
    fn reach(self, schema: &'a Value, keywords: &[&str]) -> Vec<&'a Value> {
        let mut reached = vec![schema];
        let mut followed = BTreeSet::new();
        let mut next = 0;
        while let Some(&part) = reached.get(next) {
            let target = self.target(part).filter(|(name, _)| followed.insert(*name));
            reached.extend(target.map(|(_, target)| target));
            reached.extend(keywords.iter().flat_map(|keyword| list(part, keyword)));
            next += 1;
        }
        reached
    }

    /// The schemas that a value of `schema` matches, all of them.
    pub(super) fn parts(self, schema: &'a Value) -> Vec<&'a Value> {
        self.reach(schema, &["allOf"])
    }

    /// Whether a definition is one of its own parts or branches, so that reading it would not end.
    pub(super) fn is_circular(self, name: &str, schema: &'a Value) -> bool {
        let reached = self.reach(schema, &["allOf", "anyOf", "oneOf"]);
        reached.iter().any(|part| self.target(part).is_some_and(|(found, _)| found == name))
    }

    pub(super) fn admits_null(self, schema: &'a Value, relaxed: bool) -> bool {
        let refuses = |part: &&Value| {
            stated_types(part).is_some_and(|types| !types.contains("null"))
                || !relaxed && values(part).is_some_and(|values| !values.contains(&Value::Null))
        };
        // Some chain of branches must end without a refusal.
        let mut pending = vec![schema];
        let mut seen = BTreeSet::new();
        while let Some(schema) = pending.pop() {
            let parts = self.parts(schema);
            if parts.iter().any(refuses) {
                continue;
            }
            match parts.iter().map(|part| branches(part)).find(|found| !found.is_empty()) {
                Some(found) if seen.insert(found.as_ptr()) => pending.extend(found),
                Some(_) => {}
                None => return true,
            }
        }
        false
    }
}
