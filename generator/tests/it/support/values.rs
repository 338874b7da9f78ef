//! Seeded values that a JSON Schema allows.

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::strategy::{Union, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Map, Value, json};

type Values = BoxedStrategy<Value>;

/// Full of what URLs, forms, JSON and multipart bodies give a meaning to.
pub(crate) const ANY_TEXT: &str = r#"[a-zA-Z0-9 &=+%#?/,;:.|'"\\\[\]{}\r\n\té東😀-]{0,8}"#;

/// How many references deep a value goes.
const DEPTH: usize = 4;

/// `count` values, always the same ones, which an independent validator finds valid.
pub(crate) fn valid_for(schema: &Value, count: usize) -> Vec<Value> {
    let validator = jsonschema::validator_for(schema).unwrap();
    let (values, mut runner) = (of(schema, schema, DEPTH), TestRunner::deterministic());
    let tries = (0..count * 200).map(|_| values.new_tree(&mut runner).unwrap().current());
    let valid: Vec<_> = tries.filter(|value| validator.is_valid(value)).take(count).collect();
    assert_eq!(valid.len(), count, "too few values fit {schema}");
    valid
}

/// Values that mostly fit: keywords that only narrow a schema are left to the validator.
fn of(schema: &Value, root: &Value, depth: usize) -> Values {
    let list = |keyword: &str| schema[keyword].as_array().filter(|list| !list.is_empty());
    if let Some(reference) = schema["$ref"].as_str() {
        return match depth.checked_sub(1) {
            Some(depth) => of(root.pointer(&reference[1..]).unwrap(), root, depth),
            None => Just(Value::Null).boxed(),
        };
    }
    if let Some(value) = schema.get("const") {
        return Just(value.clone()).boxed();
    }
    if let Some(values) = list("enum") {
        return prop::sample::select(values.clone()).boxed();
    }
    if let Some(branches) = list("oneOf").or(list("anyOf"))
        && schema.get("properties").is_none()
    {
        return Union::new(branches.iter().map(|branch| of(branch, root, depth))).boxed();
    }
    if let Some(parts) = list("allOf") {
        let parts: Vec<_> = parts.iter().map(|part| of(part, root, depth)).collect();
        return parts.prop_map(|values| values.into_iter().reduce(merge).unwrap()).boxed();
    }
    let types = list("type").cloned().unwrap_or(vec![schema["type"].clone()]);
    Union::new(types.iter().map(|name| of_type(name.as_str(), schema, root, depth))).boxed()
}

fn of_type(name: Option<&str>, schema: &Value, root: &Value, depth: usize) -> Values {
    match name {
        Some("null") => Just(Value::Null).boxed(),
        Some("boolean") => any::<bool>().prop_map_into().boxed(),
        Some("integer") => integers(schema),
        Some("number") => prop_oneof![integers(schema), (-9.0..9.0).prop_map_into()].boxed(),
        Some("string") => {
            let pattern = schema["pattern"].as_str().map(|text| text.trim_matches(['^', '$']));
            prop::string::string_regex(pattern.unwrap_or(ANY_TEXT)).unwrap().prop_map_into().boxed()
        }
        Some("array") => {
            let most = if depth == 0 { 0 } else { 3 };
            vec(of(&schema["items"], root, depth), 0..=most).prop_map_into().boxed()
        }
        Some("object") if schema["properties"].get("content_base64").is_some() => files(),
        Some("object") => objects(schema, root, depth),
        _ if schema.get("properties").is_some() => objects(schema, root, depth),
        _ => {
            let samples = json!([null, true, -1, 0.5, "text", [], [1, null], {}, {"a": null}]);
            prop::sample::select(samples.as_array().unwrap().clone()).boxed()
        }
    }
}

fn integers(schema: &Value) -> Values {
    let least = schema["minimum"].as_i64().unwrap_or(-3);
    let mut samples: Vec<Value> = (0..20).map(|step| least.saturating_add(step).into()).collect();
    samples.extend([i64::MIN, i64::MAX].map(Value::from));
    // The validator does not enforce a format, though it is part of what the document allows.
    if schema.get("format").is_none() {
        samples.extend([u64::MAX; 3].map(Value::from));
    }
    prop::sample::select(samples).boxed()
}

fn objects(schema: &Value, root: &Value, depth: usize) -> Values {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let named = schema["properties"].as_object().into_iter().flatten().map(|(name, member)| {
        let (name, values) = (name.clone(), of(member, root, depth));
        let is_required = required.contains(&name.as_str().into());
        let is_given = prop::bool::weighted(if is_required {
            1.0
        } else if depth > 0 {
            0.5
        } else {
            0.0
        });
        (is_given, values).prop_map(move |(given, value)| given.then(|| (name.clone(), value)))
    });
    let rest = &schema["additionalProperties"];
    let most = if rest == false || std::ptr::eq(schema, root) || depth == 0 { 0 } else { 2 };
    let others = btree_map("x[a-z]{2}", of(rest, root, depth), 0..=most);
    (named.collect::<Vec<_>>(), others)
        .prop_map(|(named, others)| {
            Map::from_iter(named.into_iter().flatten().chain(others)).into()
        })
        .boxed()
}

fn files() -> Values {
    const NAME: &str = "[a-z é]{1,5}\\.bin";
    let text = (NAME, ANY_TEXT).prop_map(|(name, text)| json!({"filename": name, "text": text}));
    let bytes = (NAME, any::<Vec<u8>>()).prop_map(
        |(name, bytes)| json!({"filename": name, "content_base64": BASE64_STANDARD.encode(bytes)}),
    );
    prop_oneof![text, bytes].boxed()
}

fn merge(first: Value, second: Value) -> Value {
    match (first, second) {
        (Value::Object(first), Value::Object(second)) => first.into_iter().chain(second).collect(),
        (first, _) => first,
    }
}
