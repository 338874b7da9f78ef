use super::*;

fn tagged() -> Value {
    let form = |tag: &str, member: &str| json!({"type": "object", "properties": {"kind": {"const": tag}, member: {"type": "integer"}}, "required": [member]});
    json!({"alert": {"oneOf": [form("bell", "rings"), form("light", "hue"), {"type": "null"}]}})
}

#[test]
fn an_unknown_argument_names_the_nearest_and_the_rest() {
    assert_eq!(
        message(json!({"owner": {}, "repo": {}}), json!({"ownr": 1})),
        "`ownr` is not an argument (did you mean `owner`?); there are `owner`, `repo`."
    );
    assert_eq!(
        message(json!({}), json!({"team": 1})),
        "`team` is not an argument; there are none."
    );
}

#[test]
fn a_nested_problem_has_its_path_and_what_is_allowed() {
    let properties = json!({"rows": {"items": {"properties": {"tone": {"enum": ["matt", "gloss"]}, "n": {"maximum": 3}}}}});
    assert_eq!(
        message(properties, json!({"rows": [{"tone": "x"}, {"n": 4}]})),
        "`rows[0].tone` must be one of \"matt\", \"gloss\". `rows[1].n` is greater than the maximum of 3."
    );
}

#[test]
fn a_union_reports_the_branch_that_was_meant() {
    assert_eq!(message(tagged(), json!({"alert": {"kind": "light"}})), "`alert.hue` is required.");
    assert_eq!(
        message(tagged(), json!({"alert": 3})),
        "`alert` must be an object or null, not a number."
    );
    assert_eq!(
        message(tagged(), json!({"alert": {}})),
        "`alert` fits none of its forms: either `alert.rings` is required; or `alert.hue` is required."
    );
}

#[test]
fn relaxing_drops_limits_but_keeps_types_and_properties_named_like_limits() {
    let properties = json!({"pattern": {"type": "string", "enum": ["a"], "maxLength": 1}});
    assert!(check(properties.clone(), true, json!({"pattern": "other"})).is_ok());
    assert_eq!(
        check(properties, true, json!({"pattern": true})).unwrap_err(),
        "`pattern` must be a string, not a boolean."
    );
}

#[test]
fn a_refusal_stays_short_whatever_was_sent() {
    let many: serde_json::Map<_, _> =
        (0..500).map(|n| (format!("{n}{}", "x".repeat(5000)), json!(1))).collect();
    assert!(message(json!({"a": {}}), many.into()).len() < 3000);
}

/// Eight kinds of node that each hold more, and a leaf.
fn tree_schema(is_tagged: bool) -> Value {
    let kind = |tag: String, name: &str, member: Value| {
        let tag = if is_tagged { json!({"const": tag}) } else { json!({}) };
        json!({"type": "object", "properties": {name: member, "type": tag}, "required": [name]})
    };
    let inner = json!({"type": "array", "items": {"$ref": "#/$defs/Node"}});
    let mut kinds: Vec<_> = (0..8).map(|n| kind(format!("k{n}"), "inner", inner.clone())).collect();
    kinds.push(kind("leaf".into(), "count", json!({"type": "integer"})));
    json!({"properties": {"root": {"$ref": "#/$defs/Node"}}, "$defs": {"Node": {"anyOf": kinds}}})
}

fn tree(depth: usize, count: Value) -> String {
    let leaf = json!({"type": "leaf", "count": count});
    let root = (0..depth).fold(leaf, |tree, _| json!({"inner": [tree], "type": "k7"}));
    json!({"root": root}).to_string()
}

/// A check that tried each branch at each depth would be given up, and say so.
#[test]
fn one_wrong_leaf_deep_in_a_recursive_union_is_named() {
    let schema = tree_schema(true).to_string();
    let message = check_text(&schema, &tree(55, "many".into())).unwrap_err();
    assert!(message.ends_with("inner[0].count` must be an integer, not a string."), "{message}");
    assert_eq!(check_text(&schema, &tree(55, "5".into())), Ok(tree(55, 5.into())));

    let message = check_text(&tree_schema(false).to_string(), &tree(55, "many".into()));
    assert!(message.unwrap_err().contains("fits none of its forms"));
}

#[test]
fn a_schema_that_multiplies_its_work_is_given_up() {
    let level = |n: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
        (n.to_string(), json!({"anyOf": vec![next; 40]}))
    };
    let mut levels: serde_json::Map<_, _> = (0..10).map(level).collect();
    levels.insert("10".into(), json!({"maximum": 0}));
    let schema = json!({"properties": {"a": {"$ref": "#/$defs/0"}}, "$defs": levels});
    assert!(
        check_text(&schema.to_string(), r#"{"a":1}"#).unwrap_err().contains("too long to check")
    );
}

#[test]
fn a_cycle_of_references_says_nothing() {
    let schema =
        r##"{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"$ref":"#/$defs/a"}}}"##;
    assert!(check_text(schema, r#"{"a":[1]}"#).is_ok());
}

#[test]
fn half_a_surrogate_pair_is_refused() {
    let message = check_text("{}", r#"{"a":["\ud83d\ude00","cut \ud83d"]}"#).unwrap_err();
    assert_eq!(message, "`a[1]` holds half of a surrogate pair, which is no text.");
}

#[test]
fn each_of_two_members_with_one_name_is_checked() {
    let schema = r#"{"properties":{"a":{"properties":{"n":{"maximum":1}}}}}"#;
    assert!(check_text(schema, r#"{"a":{"n":9,"n":1}}"#).is_err());
    assert!(check_text(schema, r#"{"a":{"n":1,"\u006e":9}}"#).is_err());
}

#[test]
fn numbers_are_compared_by_every_digit() {
    let fits = |keywords: &str, number: &str| {
        let schema = format!(r#"{{"properties":{{"n":{{{keywords}}}}}}}"#);
        check_text(&schema, &format!(r#"{{"n":{number}}}"#)).is_ok()
    };
    assert!(fits(r#""maximum":25000000000000000000"#, "25000000000000000000"));
    assert!(!fits(r#""maximum":25000000000000000000"#, "25000000000000000001"));
    assert!(!fits(r#""exclusiveMinimum":-0.1"#, "-0.10000000000000000001"));
    assert!(fits(r#""multipleOf":0.01"#, "19.99") && !fits(r#""multipleOf":0.01"#, "19.991"));
    assert!(fits(r#""multipleOf":8"#, "1e400") && !fits(r#""multipleOf":3"#, "1e400"));
    assert!(fits(r#""enum":[100]"#, "1.0e2") && !fits(r#""minimum":1"#, "1e-99999999999"));
}

#[test]
fn a_struct_never_gets_a_rounded_number() {
    let read = |value: &str| {
        super::Arguments::parse(&format!(r#"{{"n":{value}}}"#))
            .unwrap()
            .deserialize::<serde_json::Value>()
    };
    for kept in
        ["18446744073709551615", "0.30000000000000004", "1.5000000000000000000", "1e30", "-0"]
    {
        assert!(read(kept).is_ok(), "{kept}");
    }
    assert!(read(r#"["123456789012345678901234"]"#).is_ok());
    for rounded in [
        "18446744073709551617",
        "0.1234567890123456789012",
        "1e-400",
        r#"{"a":[1,-9223372036854775809]}"#,
    ] {
        assert!(read(rounded).unwrap_err().message.contains("`n` has a number"), "{rounded}");
    }
}
