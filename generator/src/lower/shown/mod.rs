//! The schema that a model is shown, made from the one that is enforced.
//!
//! One schema that a provider rejects fails every request that lists it, and so disables all of a
//! server's tools. What is left out here only ever widens a schema, and is said in words.

pub(crate) mod mend;
mod pattern;
mod portable;
mod strict;

use serde_json::{Map, Value};

use crate::config::SchemaStyle;
pub(crate) use strict::is_needed as needs_strict;

type Schema = Map<String, Value>;

pub(super) fn schema(enforced: &Value, style: SchemaStyle) -> Value {
    let mut shown = enforced.clone();
    portable::rewrite(&mut shown);
    match style {
        SchemaStyle::Standard => shown,
        SchemaStyle::Strict => strict::rewritten(&shown),
    }
}

/// How a keyword holds other schemas.
enum Holds {
    One,
    Listed,
    Named,
    Nothing,
}

fn holds(keyword: &str) -> Holds {
    match keyword {
        "items"
        | "additionalProperties"
        | "propertyNames"
        | "contains"
        | "not"
        | "if"
        | "then"
        | "else" => Holds::One,
        "anyOf" | "oneOf" | "allOf" | "prefixItems" => Holds::Listed,
        "properties" | "patternProperties" | "$defs" => Holds::Named,
        _ => Holds::Nothing,
    }
}

/// Whether a test holds of a schema or of any within it.
fn anywhere(schema: &Value, test: &impl Fn(&Schema) -> bool) -> bool {
    let Some(schema) = schema.as_object() else { return false };
    let inner = |one: &Value| anywhere(one, test);
    test(schema)
        || schema.iter().any(|(keyword, value)| match (holds(keyword), value) {
            (Holds::One, one) => inner(one),
            (Holds::Listed, Value::Array(all)) => all.iter().any(inner),
            (Holds::Named, Value::Object(all)) => all.values().any(inner),
            _ => false,
        })
}

/// Adds a sentence to a schema's description.
fn say(schema: &mut Schema, sentence: &str) {
    let earlier = schema.get("description").and_then(Value::as_str).unwrap_or_default();
    let description = crate::lower::prose::followed_by(earlier, sentence);
    schema.insert("description".into(), description.into());
}
