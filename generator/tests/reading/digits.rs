//! Numbers that a double would round.

use serde_json::{Value, json};
use toolsmith::Model;

use crate::support::*;

const LONG: &str = "0.12345678901234567891";

/// A YAML document whose one argument, `x`, has this schema, after an overlay's actions.
fn in_yaml(schema: &str, actions: &str) -> Model {
    let document = format!(
        "openapi: 3.1.0\ninfo: {{title: A, version: '1'}}\nx-shared: &first {{enum: [0.5]}}\n\
         paths: {{/a: {{put: {{operationId: a, x-copy: *first, \
         parameters: [{{name: x, in: query, schema: {schema}}}]}}}}}}"
    );
    let config = "spec = 'api.yaml'\noverlays = ['o.yaml']\nhttp.openapi_json = true";
    let overlay = format!("overlay: 1.1.0\nactions: [{actions}]");
    let files = [("toolsmith.toml", config), ("api.yaml", &document), ("o.yaml", &overlay)];
    read_files(&files.map(|(name, text)| (name, text.replace("LONG", LONG)))).unwrap()
}

fn told(description: &str) -> Value {
    json!({"type": "number", "description": description.replace("LONG", LONG)})
}

#[test]
fn a_long_decimal_in_yaml_is_told_with_every_digit() {
    for (keywords, description) in [
        ("enum: [1.5, LONG]", "One of 1.5, LONG."),
        ("const: +.12345678901234567891", "One of LONG."),
        ("const: 9007199254740993.0", "One of 9007199254740993.0."),
        ("default: !!float LONG", "Default: LONG."),
    ] {
        assert_eq!(x(&in_yaml(&format!("{{type: number, {keywords}}}"), "")), told(description));
    }
    let nested = in_yaml("{type: object, const: {unit: a, rate: LONG}}", "");
    assert_eq!(x(&nested)["description"], format!(r#"One of {{"unit":"a","rate":{LONG}}}."#));
    let overlaid =
        in_yaml("{type: number, enum: [1]}", "{target: '$..schema.enum', update: [LONG]}");
    assert_eq!(x(&overlaid), told("One of 1, LONG."));
}

#[test]
fn a_long_bound_refuses_nothing_that_it_allows_and_is_published_as_written() {
    let model = in_yaml("{type: number, exclusiveMaximum: LONG, multipleOf: LONG}", "");
    let above = LONG.parse::<f64>().unwrap().next_up();
    assert_eq!(x(&model), json!({"type": "number", "maximum": above}));
    let published = String::from_utf8_lossy(&model.api.document).into_owned();
    assert!(published.contains(&format!(r#""exclusiveMaximum": {LONG},"#)), "{published}");
}

#[test]
fn a_string_that_yaml_takes_for_a_float_keeps_its_text() {
    let model = in_yaml("{enum: [1.10, 2.0], type: string}", "");
    assert_eq!(x(&model), json!({"type": "string", "enum": ["1.10", "2.0"]}));
}
