//! One change at a time, with the exact words for it. A break starts with `!`.

use serde_json::{Map, Value, json};

use crate::diff::schema::{Role, differences};

fn said(old: &Value, new: &Value, role: Role) -> Vec<String> {
    let lines = differences(old, new, role).into_iter().map(|difference| {
        let words = format!("{} {}", difference.path, difference.message);
        format!("{}{}", if difference.breaking { "!" } else { "" }, words.trim())
    });
    lines.collect()
}

#[track_caller]
fn check(old: Value, new: Value, expected: &[&str]) {
    assert_eq!(said(&old, &new, Role::Arguments), expected);
}

#[track_caller]
fn same(one: Value, other: Value) {
    check(one.clone(), other.clone(), &[]);
    check(other, one, &[]);
}

fn record(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

fn with(kind: &str, keyword: &str, value: impl Into<Value>) -> Value {
    json!({"type": kind, keyword: value.into()})
}

fn branch(tag: &str, property: &str, kind: &str) -> Value {
    record(json!({"type": {"const": tag}, property: {"type": kind}}), &["type"])
}

#[test]
fn properties() {
    let (a, a_and_b) = (json!({"a": {}}), json!({"a": {}, "b": {"type": "string"}}));
    check(record(a.clone(), &[]), record(a_and_b.clone(), &[]), &["b is new"]);
    check(record(a.clone(), &[]), record(a_and_b.clone(), &["b"]), &["!b is new and required"]);
    check(record(a_and_b, &["b"]), record(a.clone(), &[]), &["!b is gone"]);
    check(record(a.clone(), &[]), record(a.clone(), &["a"]), &["!a is now required"]);
    check(record(a.clone(), &["a"]), record(a.clone(), &[]), &["a is no longer required"]);
    check(record(a, &[]), json!({"type": "object"}), &["!a is gone"]);
}

#[test]
fn types_and_null() {
    let of = |kind: Value| json!({"type": kind});
    check(of(json!("integer")), of(json!("string")), &["!is now a string instead of an integer"]);
    check(of(json!("number")), of(json!("integer")), &["!no longer allows a fraction"]);
    check(of(json!(["string", "null"])), of(json!("string")), &["!no longer allows null"]);
    check(of(json!("string")), of(json!(["string", "null"])), &["now allows null"]);
    check(json!({}), of(json!("number")), &["!is now a number instead of anything"]);
}

#[test]
fn enums() {
    let of = |values: &[&str]| with("string", "enum", values);
    let swapped = [r#"!no longer allows "b""#, r#"now allows "c""#];
    check(of(&["a", "b"]), of(&["c", "a"]), &swapped);
    check(json!({"type": "string"}), of(&["a"]), &[r#"!is now limited to "a""#]);
    check(of(&["a"]), json!({"type": "string"}), &[r#"is no longer limited to "a""#]);
    check(json!({"type": "boolean"}), json!({"const": true}), &["!no longer allows false"]);
}

#[test]
fn bounds_steps_and_patterns() {
    let most = |n: i64| with("integer", "maximum", n);
    check(most(100), most(50), &["!now has maximum 50 instead of maximum 100"]);
    check(most(50), most(100), &["now has maximum 100 instead of maximum 50"]);
    assert!(said(&most(i64::MAX), &most(i64::MAX - 1), Role::Arguments)[0].starts_with('!'));
    check(json!({"type": "string"}), with("string", "minLength", 1), &["!now has minLength 1"]);
    check(
        with("array", "uniqueItems", true),
        json!({"type": "array"}),
        &["no longer has uniqueItems"],
    );
    let step = |n: f64| with("number", "multipleOf", n);
    check(step(0.3), step(0.1), &["now has multipleOf 0.1 instead of multipleOf 0.3"]);
    let pattern = |text: &str| with("string", "pattern", text);
    check(pattern("^a"), pattern("^b"), &[r#"!now has pattern "^b" instead of pattern "^a""#]);
    let default = |n: i64| with("integer", "default", n);
    check(default(10), default(20), &["now has default 20 instead of default 10"]);
}

#[test]
fn other_properties() {
    let others = |schema: Value| with("object", "additionalProperties", schema);
    let closed = ["!no longer allows properties that it does not name"];
    check(json!({"type": "object"}), others(json!(false)), &closed);
    let narrowed = ["!* no longer allows a fraction"];
    check(others(json!({"type": "number"})), others(json!({"type": "integer"})), &narrowed);

    let mut named = others(json!({"type": "string"}));
    named["properties"] = json!({"id": {"type": "string", "maxLength": 3}});
    check(others(json!({"type": "string"})), named, &["!id now has maxLength 3"]);
}

#[test]
fn dependent_properties() {
    let body = |properties: Value, dependencies: Value| json!({"type": "object", "properties": properties, "dependentRequired": dependencies});
    let two = json!({"a": {}, "b": {}});
    let (free, tied) = (body(two.clone(), json!({})), body(two, json!({"b": ["a"]})));
    check(free, tied.clone(), &["!a is now required with b"]);
    let grown = body(json!({"a": {}, "b": {}, "c": {}}), json!({"b": ["a"], "c": ["a"]}));
    assert!(said(&tied, &grown, Role::Arguments).iter().all(|line| !line.starts_with('!')));
}

#[test]
fn dependencies_count_through_each_other() {
    let needs = |dependencies: Value| with("object", "dependentRequired", dependencies);
    same(
        needs(json!({"a": ["b"], "b": ["a"], "c": ["a"]})),
        needs(json!({"a": ["b"], "b": ["a"], "c": ["b"]})),
    );
}

#[test]
fn branches_that_differ_only_in_format_are_matched_by_it() {
    let address = |format: &str| record(json!({"ip": with("string", "format", format)}), &[]);
    let (four, six) = (address("ipv4"), address("ipv6"));
    let (one, other) = (
        json!({"anyOf": [four, six]}),
        json!({"anyOf": [{"allOf": [six, {}]}, {"allOf": [four, {}]}]}),
    );
    same(one, other);
}

#[test]
fn unions() {
    let (card, bank) = (branch("card", "number", "string"), branch("bank", "iban", "string"));
    let both = json!({"oneOf": [card, bank]});
    check(both.clone(), card.clone(), &[r#"!no longer allows the object whose type is "bank""#]);
    check(card.clone(), both.clone(), &[r#"now allows the object whose type is "bank""#]);
    let changed = json!({"oneOf": [branch("bank", "iban", "integer"), card]});
    check(both, changed, &["!iban is now an integer instead of a string"]);

    let overlapping = json!([{"type": "string"}, {"type": "string", "minLength": 2}]);
    let lines =
        said(&json!({"anyOf": overlapping}), &json!({"oneOf": overlapping}), Role::Arguments);
    assert!(lines[0].starts_with("!may refuse more values"), "{lines:?}");
}

#[test]
fn a_change_inside_a_recursive_definition_is_reported_once() {
    let tree = |name: &str, length: u64| {
        let own = json!({"$ref": format!("#/$defs/{name}")});
        let label = with("string", "maxLength", length);
        let node = record(
            json!({"label": label, "up": own, "down": with("array", "items", own.clone())}),
            &[],
        );
        json!({"type": "object", "properties": {"trees": with("array", "items", own)}, "$defs": {name: node}})
    };
    let shorter = ["!trees[].label now has maxLength 5 instead of maxLength 9"];
    check(tree("Node", 9), tree("Node", 5), &shorter);
    same(tree("Node", 9), tree("Tree", 9));
}

#[test]
fn refactorings_change_nothing() {
    same(
        json!({"type": ["string", "null"]}),
        json!({"anyOf": [{"type": "null"}, {"type": "string"}]}),
    );
    same(json!({"enum": ["a", "b"]}), json!({"oneOf": [{"const": "b"}, {"const": "a"}]}));
    same(json!({"enum": [1, 2, 3]}), json!({"type": "integer", "minimum": 1, "maximum": 3}));
    same(json!({"enum": [true, false]}), json!({"type": "boolean"}));
    same(with("integer", "minimum", 1), with("integer", "exclusiveMinimum", 0));
    same(with("string", "minLength", 0), json!({"type": "string"}));
    same(
        record(json!({"a": {}, "b": {}}), &["a", "b"]),
        json!({"allOf": [record(json!({"b": {}}), &["b"]), record(json!({"a": {}}), &["a"])]}),
    );
}

#[test]
fn an_answer_breaks_by_growing_wider_or_losing_a_property() {
    let old =
        record(json!({"id": {"type": "string"}, "size": {"type": "number"}, "gone": {}}), &["id"]);
    let new = record(
        json!({"id": {"type": ["string", "null"]}, "size": {"type": "integer"}, "more": {}}),
        &["more"],
    );
    let expected = [
        "size no longer allows a fraction",
        "!gone is gone",
        "more is new",
        "!id now allows null",
        "!id is no longer required",
    ];
    assert_eq!(said(&old, &new, Role::Answer), expected);
}

fn chain(length: usize, last: Value) -> Value {
    let link = |n: usize| json!({"$ref": format!("#/$defs/{n}")});
    let step = |n: usize| (n.to_string(), record(json!({"a": link(n + 1), "b": link(n + 1)}), &[]));
    let definitions: Map<_, _> =
        (0..length).map(step).chain([(length.to_string(), last)]).collect();
    json!({"$ref": "#/$defs/0", "$defs": definitions})
}

#[test]
fn definitions_that_double_give_a_bounded_report() {
    let (old, new) = (chain(40, json!({"type": "number"})), chain(40, json!({"type": "integer"})));
    let lines = said(&old, &new, Role::Arguments);
    assert_eq!(lines.len(), 200);
    assert!(lines.iter().all(|line| line.ends_with("no longer allows a fraction")));
}

#[test]
fn what_is_too_deep_or_too_wide_to_compare_counts_as_a_break() {
    let is_given_up = |old: Value, new: Value| {
        let lines = said(&old, &new, Role::Arguments);
        lines[0].starts_with('!') && lines[0].ends_with("too complex to compare")
    };
    assert!(is_given_up(chain(300, json!({"type": "integer"})), chain(300, json!({}))));
    let wide =
        |n: usize| json!({"allOf": vec![json!({"anyOf": [{"minimum": 1}, {"maximum": 0}]}); n]});
    assert!(is_given_up(wide(31), wide(30)));
}
