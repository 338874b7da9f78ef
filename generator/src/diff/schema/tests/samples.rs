//! Schemas and values from one small universe, so that many of the values meet each keyword.

use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use serde_json::{Map, Value, json};

fn scalars() -> Vec<Value> {
    let all = json!([null, true, false, -1, 0, 1, 2, 3, 4, 6, 0.5, 2.5, "", "a", "b", "ab", "bab"]);
    all.as_array().unwrap().clone()
}

/// No schema names `z`.
pub(super) fn values() -> Vec<Value> {
    let few = [json!(null), json!(1), json!(2.5), json!("a"), json!("b"), json!([]), json!({})];
    let around = |inner: &Value| {
        [json!([inner]), json!({"a": inner}), json!({"b": inner}), json!({"z": inner})]
    };
    let mut values = scalars();
    values.extend([json!([]), json!({})]);
    values.extend(values.clone().iter().flat_map(around));
    for one in &few {
        values.extend(around(one).iter().flat_map(around));
        for other in &few {
            values.extend([
                json!([one, other]),
                json!({"a": one, "b": other}),
                json!({"a": one, "z": other}),
            ]);
        }
    }
    values
}

fn keywords(choices: Value) -> impl Strategy<Value = Map<String, Value>> {
    let choices: Vec<(String, Value)> = serde_json::from_value(choices).unwrap();
    subsequence(choices, 0..=2).prop_map(Map::from_iter)
}

fn typed(
    kinds: Value,
    keywords: impl Strategy<Value = Map<String, Value>>,
) -> impl Strategy<Value = Value> {
    (select(kinds.as_array().unwrap().clone()), keywords).prop_map(|(kind, mut keywords)| {
        keywords.insert("type".to_owned(), kind);
        keywords.into()
    })
}

fn leaf() -> impl Strategy<Value = Value> {
    let numbers = keywords(json!([
        ["minimum", 0],
        ["minimum", 0.5],
        ["exclusiveMinimum", 1],
        ["exclusiveMinimum", 0.5],
        ["maximum", 3],
        ["maximum", 2.5],
        ["exclusiveMaximum", 2.5],
        ["exclusiveMaximum", 4],
        ["multipleOf", 2],
        ["multipleOf", 3],
        ["multipleOf", 0.5],
    ]));
    let strings = keywords(json!([
        ["minLength", 1],
        ["minLength", 2],
        ["maxLength", 1],
        ["maxLength", 2],
        ["pattern", "^a"],
        ["pattern", "b$"],
        ["enum", ["a", "b"]],
    ]));
    prop_oneof![
        typed(json!(["integer", "number", ["number", "null"]]), numbers),
        typed(json!(["string", ["string", "null"], ["string", "boolean"]]), strings),
        subsequence(scalars(), 1..4).prop_map(|values| json!({"enum": values})),
        select(vec![
            json!({}),
            json!({"const": "a"}),
            json!({"const": "b"}),
            json!({"type": "object"})
        ]),
    ]
}

/// An open record names both `a` and `b`, so every sample value is one that an agent might make.
fn object(inner: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
    let rules = keywords(json!([
        ["required", ["a"]], ["required", ["b"]], ["required", ["a", "b"]], ["minProperties", 1],
        ["maxProperties", 1], ["dependentRequired", {"a": ["b"]}], ["propertyNames", {"enum": ["a", "z"]}],
    ]));
    (rules, 0..6, inner.clone(), inner).prop_map(|(rules, layout, one, other)| {
        let mut schema = match layout {
            0 => json!({"properties": {"a": one}, "additionalProperties": false}),
            1 => json!({"properties": {"b": one}, "additionalProperties": {"allOf": [other]}}),
            2 => json!({"patternProperties": {"^[az]": one}, "additionalProperties": other}),
            _ => json!({"properties": {"a": one, "b": other}}),
        };
        schema["type"] = "object".into();
        schema.as_object_mut().unwrap().extend(rules);
        schema
    })
}

fn array(inner: BoxedStrategy<Value>) -> impl Strategy<Value = Value> {
    let rules = keywords(json!([
        ["minItems", 1], ["maxItems", 1], ["uniqueItems", true],
        ["prefixItems", [{"type": "string"}]], ["contains", {"type": "integer"}],
    ]));
    (typed(json!(["array"]), rules), inner).prop_map(|(mut schema, items)| {
        schema["items"] = items;
        schema
    })
}

/// With `negation`, it may have `not` and `if`, and a `oneOf` whose branches overlap.
pub(super) fn subschema(negation: bool) -> BoxedStrategy<Value> {
    let combinators =
        if negation { vec!["anyOf", "allOf", "oneOf", "not", "if"] } else { vec!["anyOf"] };
    let recursive = leaf().prop_recursive(3, 10, 2, move |inner| {
        let member =
            prop_oneof![5 => inner.clone(), 1 => Just(json!({"$ref": "#/$defs/Root"}))].boxed();
        let combined =
            (select(combinators.clone()), inner.clone(), inner).prop_map(|(keyword, a, b)| {
                match keyword {
                    "not" => json!({"allOf": [a], "not": b}),
                    "if" => json!({"if": a, "then": b, "else": {"type": ["string", "object"]}}),
                    _ => json!({keyword: [a, b]}),
                }
            });
        prop_oneof![2 => object(member.clone()), 1 => array(member), 2 => combined]
    });
    recursive.boxed()
}

pub(super) fn rooted(schema: Value) -> Value {
    json!({"$ref": "#/$defs/Root", "$defs": {"Root": schema}})
}

/// One of the schemas inside a rooted one.
pub(super) fn pick<'a>(root: &'a mut Value, which: &Index) -> &'a mut Value {
    let (mut places, mut next) = (vec!["/$defs/Root".to_owned()], 0);
    while let Some(place) = places.get(next).cloned() {
        let steps =
            ["items", "additionalProperties", "properties/a", "properties/b", "not", "if", "then"];
        let branches = ["anyOf/0", "anyOf/1", "oneOf/0", "oneOf/1", "allOf/0", "allOf/1"];
        let inside = steps.into_iter().chain(branches).map(|step| format!("{place}/{step}"));
        places.extend(inside.filter(|place| root.pointer(place).is_some_and(Value::is_object)));
        next += 1;
    }
    root.pointer_mut(which.get::<String>(&places)).unwrap()
}
