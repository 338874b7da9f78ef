//! Leaves out what some provider rejects in any schema: patterns beyond the syntax that all regular
//! expression engines share, and bounds that a host's JavaScript would round.

use serde_json::Value;

use super::pattern::portable;
use super::{Holds, Schema, anywhere, holds, say};

const BOUNDS: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

pub(super) fn rewrite(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    // Widening a negation or a condition would narrow the whole. A `$ref` may lead to anything.
    let changes = |one: &Schema| one.contains_key("$ref") || is_rewritten(one);
    for keywords in [["not"].as_slice(), &["if", "then", "else"]] {
        let first = keywords.first().and_then(|keyword| schema.get(*keyword));
        if first.is_some_and(|inner| anywhere(inner, &changes)) {
            schema.retain(|keyword, _| !keywords.contains(&keyword.as_str()));
        }
    }
    for (keyword, value) in schema.iter_mut() {
        match (holds(keyword), value) {
            (Holds::One, one) => rewrite(one),
            (Holds::Listed, Value::Array(all)) => all.iter_mut().for_each(rewrite),
            (Holds::Named, Value::Object(all)) => all.values_mut().for_each(rewrite),
            _ => {}
        }
    }
    schema.retain(|keyword, value| !is_huge_bound(keyword, value));
    if let Some(Value::String(pattern)) = schema.get("pattern").cloned() {
        match portable(&pattern) {
            Some(common) => schema["pattern"] = common.into(),
            None => {
                schema.shift_remove("pattern");
                say(schema, &format!("Must match the regular expression {pattern}"));
            }
        }
    }
    if has_rare_names(schema)
        && let Some(Value::Object(by_pattern)) = schema.shift_remove("patternProperties")
    {
        schema.shift_remove("additionalProperties");
        let patterns = by_pattern.keys().map(String::as_str).collect::<Vec<_>>().join(" or ");
        say(schema, &format!("Takes members whose names match {patterns}"));
    }
}

fn is_rewritten(schema: &Schema) -> bool {
    schema.get("pattern").and_then(Value::as_str).is_some_and(|one| portable(one).is_none())
        || has_rare_names(schema)
        || schema.iter().any(|(keyword, value)| is_huge_bound(keyword, value))
}

fn is_huge_bound(keyword: &str, value: &Value) -> bool {
    BOUNDS.contains(&keyword) && value.as_f64().is_some_and(|bound| bound.abs() > MAX_SAFE_INTEGER)
}

fn has_rare_names(schema: &Schema) -> bool {
    let by_pattern = schema.get("patternProperties").and_then(Value::as_object);
    by_pattern.is_some_and(|all| !all.keys().all(|one| portable(one).as_ref() == Some(one)))
}
