//! What a model is shown of a schema, beside what is enforced.

use serde_json::{Value, json};
use toolsmith::Model;

use crate::support::*;

fn is_enforced(model: &Model, arguments: &str) -> bool {
    let schema = tool(model, "a").definition.enforced_schema().parse().unwrap();
    !jsonschema::is_valid(&schema, &yaml(arguments))
}

fn strict(schema: &str, schemas: &str) -> Model {
    let content = format!("application/json: {{schema: {{properties: {{x: {schema}}}}}}}");
    configured(&with_body("3.1.0", &content, schemas), "schemas = 'strict'").unwrap()
}

#[test]
fn a_pattern_that_some_provider_rejects_goes_into_words_and_is_enforced() {
    for pattern in [r"^(?!b)\w$", r"^\p{Lu}$", r"^(a)\1$", r"^(?<n>a)$", r"^a{1,2000}$"] {
        let model = with_argument("3.1.0", &format!("{{type: string, pattern: '{pattern}'}}"), "");
        let words = format!("Must match the regular expression {pattern}");
        assert_eq!(x(&model), json!({"type": "string", "description": words}));
        assert!(is_enforced(&model, "x: b"), "{pattern}");
    }
    for pattern in [r"^(?:[a-z]+\.)*\d{1,3}$", r"^[(?=*+]\(?\\p$"] {
        let model = with_argument("3.1.0", &format!("{{type: string, pattern: '{pattern}'}}"), "");
        assert_eq!(x(&model)["pattern"], pattern);
        assert!(tool(&model, "a").definition.full_schema.is_empty());
    }
}

#[test]
fn what_is_shown_allows_all_that_is_enforced() {
    for (schema, valid, invalid) in [
        (r"{not: {type: string, pattern: '^\p{Lu}'}}", "x: a", "x: A"),
        (
            r"{patternProperties: {'^\p{Lu}': {}}, additionalProperties: false}",
            "x: {A: 1}",
            "x: {a: 1}",
        ),
        ("{type: integer, maximum: 9223372036854775807}", "x: 1", "x: 18446744073709551615"),
    ] {
        let model = with_argument("3.1.0", schema, "");
        assert!(
            accepts(tool(&model, "a"), valid) && accepts(tool(&model, "a"), invalid),
            "{schema}"
        );
        assert!(!is_enforced(&model, valid) && is_enforced(&model, invalid), "{schema}");
    }
}

#[test]
fn a_strict_schema_has_one_type_and_only_words_in_an_enum() {
    for (schema, shown, invalid) in [
        ("{type: [string, 'null']}", "{type: string, description: May be null.}", "x: []"),
        (
            "{type: [string, integer], minimum: 1}",
            "{anyOf: [{type: string}, {type: integer, minimum: 1}]}",
            "x: 0",
        ),
        (
            "{type: string, enum: [a, '']}",
            r#"{type: string, description: 'One of "a", "".'}"#,
            "x: b",
        ),
        ("{type: integer, enum: [1, 2]}", "{type: integer, description: 'One of 1, 2.'}", "x: 3"),
        ("{enum: [a]}", "{type: string, enum: [a]}", "x: b"),
        ("{type: number, exclusiveMinimum: 0}", "{type: number, description: Above 0.}", "x: 0"),
    ] {
        let model = strict(schema, "");
        assert_eq!(x(&model), yaml(shown));
        assert!(is_enforced(&model, invalid), "{schema}");
    }
}

#[test]
fn a_strict_schema_writes_references_out_until_they_recur() {
    let node = "{$ref: '#/components/schemas/Node'}";
    let model =
        strict(node, &format!("Node: {{properties: {{n: {{type: integer}}, next: {node}}}}}"));
    assert_eq!(input(tool(&model, "a"))["$defs"], Value::Null);
    assert_eq!(x(&model)["properties"]["n"], json!({"type": "integer"}));
    assert_eq!(x(&model)["properties"]["next"]["type"], "object");
    assert!(is_enforced(&model, "x: {next: {next: {n: []}}}"));
}

#[test]
fn references_that_double_at_each_level_stay_small_when_written_out() {
    let level = |n: usize| format!("{{$ref: '#/components/schemas/S{n}'}}");
    let levels =
        (0..40).map(|n| format!("S{n}: {{properties: {{a: {0}, b: {0}}}}},", level(n + 1)));
    let model = strict(&level(0), &format!("{} S40: {{}}", levels.collect::<String>()));
    let shown = input(tool(&model, "a")).to_string();
    assert!(!shown.contains("$ref") && (1000..128 << 10).contains(&shown.len()), "{}", shown.len());
}

#[test]
fn a_pattern_is_shown_only_as_javascript_reads_it() {
    for (pattern, shown, valid, invalid) in [
        (r"^[a-z\_\-]+\-\:$", Some(r"^[a-z_\-]+-:$"), "a_--:", "A-:"),
        (r"^\<\w+\>$", Some(r"^<\w+>$"), "<a>", "a"),
        (r"^[\w-.]+$", Some(r"^[\w\-.]+$"), "a-.", "a,"),
        (r"^/{id}$", Some(r"^/\{id\}$"), "/{id}", "/1"),
        (r"^a]$", None, "a]", "a"),
        (r"^a{2}{2}$", None, "aaaa", "aa"),
    ] {
        let model = with_argument("3.1.0", &format!("{{type: string, pattern: '{pattern}'}}"), "");
        assert_eq!(x(&model)["pattern"].as_str(), shown);
        let refuses = |value| is_enforced(&model, &format!("x: '{value}'"));
        assert_eq!((refuses(valid), refuses(invalid)), (false, true), "{pattern}");
    }
}

#[test]
fn a_strict_schema_has_nothing_beside_any_of_and_no_additional_properties() {
    for (schema, shown, invalid) in [
        (
            "{description: A size., default: 1, oneOf: [{type: integer}, {type: string}]}",
            "{anyOf: [{type: integer, description: 'A size. Default: 1.'}, {type: string}]}",
            "x: []",
        ),
        (
            "{type: object, required: [a], properties: {a: {type: string}}, \
             anyOf: [{properties: {b: {type: string}}}, {properties: {c: {type: string}}}]}",
            "{anyOf: [{type: object, required: [a], properties: {a: {type: string}, b: {type: string}}}, \
             {type: object, required: [a], properties: {a: {type: string}, c: {type: string}}}]}",
            "x: {}",
        ),
        (
            "{type: object, additionalProperties: {type: integer}}",
            r#"{type: object, description: 'Takes members of any name, each {"type":"integer"}.'}"#,
            "x: {a: b}",
        ),
    ] {
        let model = strict(schema, "");
        assert_eq!(x(&model), yaml(shown));
        assert_eq!(input(tool(&model, "a")).get("additionalProperties"), None);
        assert!(is_enforced(&model, invalid) && is_enforced(&model, "unknown: 1"), "{schema}");
    }
}

#[test]
fn a_strict_name_starts_with_a_letter_or_an_underscore() {
    let paths = "paths: {/a: {put: {operationId: 2fa.set, parameters: [{name: 3d, in: query}]}}}";
    let model = configured(paths, "schemas = 'strict'").unwrap();
    assert_eq!(arguments(tool(&model, "_2fa_set")), ["_3d"]);
    assert_eq!(names(&read(paths)), ["2fa_set"]);
}

#[test]
fn another_servers_schema_is_made_one_that_hosts_take() {
    for (given, shown) in [
        ("{required: null, properties: []}", "{type: object, properties: {}}"),
        (
            r"{properties: {a: {type: int, required: true, minimum: '1'}, b: true, c: false,
               d: {type: array, nullable: true}, e: {type: nonsense, pattern: '\_'}}}",
            "{type: object, properties: {a: {type: integer}, b: {},
              d: {type: [array, 'null'], items: {}}, e: {pattern: _}}}",
        ),
        (
            "{$ref: '#/definitions/A', definitions: {A: {required: [a], properties: {a: {}}}}}",
            "{type: object, required: [a], properties: {a: {}},
              $defs: {A: {required: [a], properties: {a: {}}}}}",
        ),
        (
            "{oneOf: [{required: [a], properties: {a: {}}}, {required: [b], properties: {b: {}}}]}",
            r#"{type: object, properties: {a: {}, b: {}}, description: 'Needs ["a"] or ["b"].'}"#,
        ),
        (
            "{properties: {a: {$ref: '#/nowhere'}, b: {$ref: '#/properties/b'}, c: {$ref: '#'}}}",
            "{type: object, properties: {a: {}, b: {}, c: {$ref: '#'}}}",
        ),
        (
            "{properties: {a: {type: string, x-mcp-header: A}, b: {type: string, x-mcp-header: a},
              c: {type: number, x-mcp-header: C}}}",
            "{type: object, properties: {a: {type: string, x-mcp-header: A}, b: {type: string},
              c: {type: number}}}",
        ),
    ] {
        assert_eq!(toolsmith::portable_input_schema(&yaml(given)), (yaml(shown), Vec::new()));
    }
}
