use super::*;

/// What `value` becomes as a list's item, within an argument.
fn nested(schema: Value, value: &str) -> Option<String> {
    let schema = json!({"properties": {"a": {"properties": {"b": {"items": schema}}}}});
    let checked = check_text(&schema.to_string(), &format!(r#"{{"a":{{"b":[{value}]}}}}"#)).ok()?;
    Some(checked.strip_prefix(r#"{"a":{"b":["#)?.strip_suffix("]}}")?.to_owned())
}

#[test]
fn a_value_of_another_type_becomes_what_it_plainly_stands_for() {
    for (kind, given, sent) in [
        ("integer", r#""5""#, "5"),
        ("integer", "5.0", "5"),
        ("integer", r#""-5.0""#, "-5"),
        ("integer", "1.9e12", "1900000000000"),
        ("integer", r#""89014103211118510721""#, "89014103211118510721"),
        ("number", r#""1.123456789012345678""#, "1.123456789012345678"),
        ("number", "5.0", "5.0"),
        ("boolean", r#""true""#, "true"),
        ("string", "5", r#""5""#),
        ("array", r#""[1, 2]""#, "[1,2]"),
    ] {
        assert_eq!(nested(json!({"type": kind}), given).as_deref(), Some(sent), "{given}");
    }
}

#[test]
fn nothing_doubtful_is_converted() {
    for (kind, given) in [
        ("integer", r#""05""#),
        ("integer", r#"" 5""#),
        ("integer", r#""""#),
        ("integer", "5.5"),
        ("integer", "1e400"),
        ("integer", "true"),
        ("boolean", r#""yes""#),
        ("boolean", "1"),
        ("null", r#""null""#),
        ("string", "1.10"),
        ("string", "false"),
        ("array", r#""5""#),
    ] {
        assert_eq!(nested(json!({"type": kind}), given), None, "{given} as {kind}");
    }
}

#[test]
fn a_value_stays_where_its_type_is_allowed() {
    let either = json!({"anyOf": [{"type": "string", "maxLength": 2}, {"type": "integer"}]});
    assert_eq!(nested(either.clone(), r#""5""#).as_deref(), Some(r#""5""#));
    assert_eq!(nested(either, r#""500""#), None);
    assert_eq!(
        nested(json!({"type": ["object", "string"]}), r#""{}""#).as_deref(),
        Some(r#""{}""#)
    );
}

#[test]
fn a_converted_value_is_checked_like_any_other() {
    let properties = json!({"n": {"type": "integer", "maximum": 3}, "on": {"type": "boolean"}});
    assert_eq!(
        message(properties, json!({"n": "4", "on": "true"})),
        "`n` is greater than the maximum of 3."
    );
}

#[test]
fn the_branch_that_fits_decides() {
    let form = |tag: u8, kind: &str| json!({"type": "object", "properties": {"tag": {"const": tag}, "n": {"type": kind}}});
    let union = json!({"oneOf": [form(1, "string"), form(2, "integer")]});
    assert_eq!(nested(union.clone(), r#"{"tag":1,"n":5}"#).unwrap(), r#"{"tag":1,"n":"5"}"#);
    assert_eq!(nested(union, r#""{\"tag\":\"2\",\"n\":\"5\"}""#).unwrap(), r#"{"tag":2,"n":5}"#);
}

#[test]
fn a_base64_string_may_be_given_as_a_file() {
    let base64 = json!({"type": "string", "format": "byte"});
    assert_eq!(nested(base64.clone(), r#"{"text":"héllo"}"#).unwrap(), r#""aMOpbGxv""#);
    assert_eq!(nested(json!({"type": "string"}), r#"{"text":"héllo"}"#), None);
    assert_eq!(
        message(json!({"blobs": {"items": base64}}), json!({"blobs": [{"txt": "x"}]})),
        "`blobs[0]` must be a string of base64, or a file with exactly one of `text` and `content_base64`."
    );
}
