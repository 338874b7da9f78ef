//! Loosens an output schema until every shaped answer meets it.
//!
//! `fields`, `omittedFields` and the budget take members and items away and cut strings, and a
//! client rejects a result that breaks the schema. So only what describes a value's form is kept.

use serde_json::{Map, Value, json};

use super::DATA;

/// A chain of references that is longer is taken for a circle.
const MOST_REFERENCES: usize = 16;

/// Another server's output schema, with room for the note at its top. An answer that is no object is
/// given under `data`.
pub fn foreign(schema: &Value) -> Value {
    let mut loose = loosen(schema);
    let stated = resolved(schema, schema).map_or(&Value::Null, |target| &target["type"]);
    if !stated.is_null() && !stated.to_string().contains("object") {
        let shared = ["$defs", "definitions"].map(|keyword| loose.shift_remove_entry(keyword));
        loose = Map::from_iter([("properties".into(), json!({DATA: loose}))]);
        loose.extend(shared.into_iter().flatten());
        for_each_referrer(loose.values_mut(), |referrer| {
            if let Some(pointer) = referrer["$ref"].as_str().and_then(|one| one.strip_prefix('#'))
                && !pointer.starts_with("/$defs/")
                && !pointer.starts_with("/definitions/")
            {
                referrer["$ref"] = format!("#/properties/{DATA}{pointer}").into();
            }
        });
    } else if stated != "object" || schema.to_string().contains("additionalProperties") {
        // Any of these could rule out an object, or hold another rule for the members that are not
        // named.
        for keyword in ["$ref", "allOf", "anyOf", "items", "additionalProperties"] {
            loose.shift_remove(keyword);
        }
    }
    loose.insert("type".into(), "object".into());
    let mut loose = Value::from(loose);
    drop_broken_references(&mut loose);
    loose
}

/// Takes out each `$ref` that leads nowhere, to another document or in a circle. A client that cannot
/// compile one schema refuses the whole list.
pub fn drop_broken_references(schema: &mut Value) {
    let whole = schema.clone();
    for_each_referrer([schema], |referrer| {
        if resolved(&whole, &json!({"$ref": referrer["$ref"]})).is_none() {
            referrer.shift_remove("$ref");
        }
    });
}

/// The schema at the end of a chain of references.
fn resolved<'s>(root: &'s Value, mut schema: &'s Value) -> Option<&'s Value> {
    for _ in 0..MOST_REFERENCES {
        let Some(reference) = schema["$ref"].as_str() else { return Some(schema) };
        schema = root.pointer(reference.strip_prefix('#')?).filter(|target| target.is_object())?;
    }
    None
}

fn for_each_referrer<'v>(
    values: impl IntoIterator<Item = &'v mut Value>,
    mut visit: impl FnMut(&mut Map<String, Value>),
) {
    let mut pending = Vec::from_iter(values);
    while let Some(value) = pending.pop() {
        match value {
            Value::Object(members) => {
                if members.get("$ref").is_some_and(Value::is_string) {
                    visit(members);
                }
                pending.extend(members.values_mut());
            }
            Value::Array(items) => pending.extend(items),
            _ => {}
        }
    }
}

/// A copy of the schema with only its names, types and descriptions.
pub fn loosen(schema: &Value) -> Map<String, Value> {
    let inner = |schema: &Value| Value::Object(loosen(schema));
    let mut loose = Map::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let (keyword, kept) = match (keyword.as_str(), value) {
            (kept @ ("$ref" | "title" | "description" | "deprecated"), _) => (kept, value.clone()),
            // Real answers hold null in many places where their documents allow none.
            ("type", Value::Array(types)) if types.iter().any(|name| name == "null") => {
                ("type", value.clone())
            }
            ("type", Value::Array(types)) => {
                ("type", types.iter().cloned().chain(["null".into()]).collect())
            }
            ("type", name) if name != "null" => ("type", json!([name, "null"])),
            ("type", name) => ("type", name.clone()),
            // An API adds to its enums without warning.
            ("enum", _) => ("examples", value.clone()),
            ("const", _) => ("examples", json!([value])),
            (kept @ ("properties" | "$defs" | "definitions"), Value::Object(schemas)) => {
                (kept, schemas.iter().map(|(name, schema)| (name.clone(), inner(schema))).collect())
            }
            ("items", _) if schema.get("prefixItems").is_some() => ("items", json!({})),
            ("items", _) => ("items", inner(value)),
            ("additionalProperties", Value::Object(_))
                if schema.get("patternProperties").is_none() =>
            {
                ("additionalProperties", inner(value))
            }
            ("allOf", Value::Array(schemas)) => ("allOf", schemas.iter().map(inner).collect()),
            // With fewer members, a value may meet several branches.
            ("anyOf" | "oneOf", Value::Array(schemas)) => {
                ("anyOf", schemas.iter().map(inner).collect())
            }
            _ => continue,
        };
        loose.insert(keyword.to_owned(), kept);
    }
    loose
}
