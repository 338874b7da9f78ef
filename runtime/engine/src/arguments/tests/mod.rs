mod agreement;
mod conversions;
mod refusals;

use serde_json::{Value, json};

use super::{Arguments, Checker};
use crate::Strictness;
use toolsmith_tables::{Definition, Json};

fn checker(schema: &str, strictness: Strictness) -> Checker {
    Checker::new(&Definition { input_schema: Json(schema.into()), ..Definition::EMPTY }, strictness)
}

fn check_text(schema: &str, arguments: &str) -> Result<String, String> {
    let checked =
        checker(schema, Strictness::Strict).check(Arguments::parse(arguments).unwrap(), None);
    checked.map(|arguments| arguments.to_string()).map_err(|refusal| refusal.message)
}

fn check(properties: Value, relaxed: bool, arguments: Value) -> Result<Value, String> {
    let schema = json!({"type": "object", "properties": properties, "additionalProperties": false});
    let strictness = if relaxed { Strictness::Relaxed } else { Strictness::Strict };
    let checked = checker(&schema.to_string(), strictness)
        .check(Arguments::from_serialize(&arguments).unwrap(), None);
    checked.map(|arguments| arguments.deserialize().unwrap()).map_err(|refusal| refusal.message)
}

fn message(properties: Value, arguments: Value) -> String {
    check(properties, false, arguments).unwrap_err()
}
