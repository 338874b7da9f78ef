//! Holds every answer that a test gets against the OpenAPI document that the hub serves.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use jsonschema::Validator;
use serde_json::{Value, json};

/// By the schema's text. Compiling one takes far longer than the request that it checks.
static VALIDATORS: Mutex<BTreeMap<String, Arc<Validator>>> = Mutex::new(BTreeMap::new());

pub(super) fn assert_documented(
    document: &Value,
    (method, target): (&str, &str),
    status: u16,
    answer: &Value,
) {
    let path = target.split('?').next().unwrap();
    let fits = |template: &str| {
        let mut pairs = template.split('/').zip(path.split('/'));
        template.split('/').count() == path.split('/').count()
            && pairs.all(|(wanted, found)| wanted == found || wanted.starts_with('{'))
    };
    let paths = document["paths"].as_object().unwrap();
    let item = paths.get(path).or_else(|| paths.iter().find(|at| fits(at.0)).map(|at| at.1));
    let responses = &item.expect("an undocumented path")[method.to_lowercase()]["responses"];
    let response = &responses[if status < 400 { status.to_string() } else { "default".into() }];
    let response = match response["$ref"].as_str() {
        Some(reference) => document.pointer(&reference[1..]).unwrap(),
        None => response,
    };
    let schema = &response["content"]["application/json"]["schema"];
    assert!(schema.is_object(), "{method} {path}: the status {status} is undocumented");
    let compile = || {
        let whole = json!({"allOf": [schema], "components": document["components"]});
        Arc::new(jsonschema::validator_for(&whole).unwrap())
    };
    let validator =
        Arc::clone(VALIDATORS.lock().unwrap().entry(schema.to_string()).or_insert_with(compile));
    if let Err(error) = validator.validate(answer) {
        panic!("{method} {path}: {error} at {}", error.instance_path());
    }
}
