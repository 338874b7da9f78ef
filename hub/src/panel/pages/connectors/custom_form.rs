//! A custom API as the fields of its editor, and back.

use serde_json::{Map, Value, json};

use super::auth;
use crate::panel::edits;
use crate::panel::fields::value_of;
use crate::panel::pages::prelude::*;
use crate::secrets::REDACTED;
use crate::store::Kind;

/// Among the values that the form was shown with, says that the body is stored as JSON and not as text.
const IS_JSON: &str = "_json";
const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];
const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];
/// One choice for a variable's `source`, its `writeOnly` and its `context`.
const SOURCES: [(&str, &str); 9] = [
    ("ai", "The model"),
    ("constant", "A constant"),
    ("secret", "A secret"),
    ("agent.id", "The agent's id"),
    ("agent.name", "The agent's name"),
    ("workspace.id", "The workspace's id"),
    ("workspace.name", "The workspace's name"),
    ("person.email", "The person's email"),
    ("person.subject", "The person's subject"),
];

pub(super) fn fields(form: &Form) -> Markup {
    let same = |name: &'static str| (name, name);
    html! {
        (form.field("name", "Tool name").example("find_order").required().mono().text())
        (form.field("description", "Description").hint("The model reads this to decide when to call it.").required().lines(2))
        .method-and-url {
            (form.field("request.method", "Method").select(&METHODS.map(same)))
            (form.field("request.url", "URL").example("https://api.example.com/orders/{{id}}")
                .hint("A {{name}} in the path, a value or the body is a variable.").required().mono().text())
        }
        (auth::fields(form, Kind::Api))
        (form.pairs("request.params", "Query parameters", "", false))
        (form.pairs("request.headers", "Headers", "", false))
        (form.field("request.body", "Body").hint("JSON, unless a Content-Type header says otherwise.").mono().lines(3))
        (form.rows("variables", "Variables", "", |row| {
            let field = |name: &str, label| form.field(&format!("{row}.{name}"), label);
            html! {
                .variable.switch {
                    (field("source", "Given by").select(&SOURCES))
                    (field("name", "Variable").mono().text())
                    div data-case="ai constant" { (field("type", "Type").select(&TYPES.map(same))) }
                    .wide data-case="ai" { (field("description", "What the model is told").text()) }
                    div data-case="ai" { (field("example", "Example for the dry run").mono().text()) }
                    .low data-case="ai" { (field("required", "Required").checkbox()) }
                    .wide data-case="constant" { (field("value", "Constant").mono().text()) }
                    .wide data-case="secret" { (field("secret", "Secret").mono().secret()) }
                }
            }
        }))
    }
}

/// From redacted settings.
pub(super) fn filled(api: &Value) -> Fields {
    let (mut fields, request) = (Fields::default(), &api["request"]);
    let shown = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        json => json.to_string(),
    };
    fields.add("name", text(&api["name"]));
    fields.add("description", text(&api["description"]));
    fields.add("request.method", text(&request["method"]));
    fields.add("request.url", text(&request["url"]));
    let body = &request["body"];
    fields.add("request.body", &if body.is_object() { format!("{body:#}") } else { shown(body) });
    fields.add(IS_JSON, if body.is_null() || body.is_string() { "" } else { "yes" });
    auth::fill(&mut fields, &request["auth"]);
    fields.add_pairs("request.params", &request["params"]);
    fields.add_pairs("request.headers", &request["headers"]);
    for (place, variable) in api["variables"].as_array().into_iter().flatten().enumerate() {
        let mut add =
            |name: &str, value: &str| fields.add(&format!("variables.{place}.{name}"), value);
        for name in ["name", "type", "description"] {
            add(name, text(&variable[name]));
        }
        let is_secret = variable["writeOnly"] == true;
        add(
            "source",
            if is_secret {
                "secret"
            } else {
                variable["context"].as_str().unwrap_or(text(&variable["source"]))
            },
        );
        add(if is_secret { "secret" } else { "value" }, &shown(&variable["value"]));
        add("required", if variable["required"] == true { "yes" } else { "" });
    }
    fields
}

/// What `create_api_tool` takes.
pub(super) fn read(form: &Fields) -> Result<Value> {
    let variables =
        variable_rows(form).map(|row| variable(form, &row)).collect::<Result<Vec<_>>>()?;
    Ok(json!({
        "name": form.get("name"), "description": form.raw("description"), "variables": variables,
        "request": {
            "method": form.get("request.method"), "url": form.get("request.url"), "auth": auth::read(form, Kind::Api)?,
            "params": form.listed_pairs("request.params"), "headers": form.listed_pairs("request.headers"),
            "body": body(form)?,
        },
    }))
}

/// A value for each of the model's variables, so that a dry run shows where it goes.
pub(super) fn examples(form: &Fields) -> Result<Map<String, Value>> {
    let example = |row: String| {
        let field = |name: &str| form.get(&format!("{row}.{name}"));
        let value = match (field("example"), field("type")) {
            ("", "integer" | "number") => json!(1),
            ("", "boolean") => json!(true),
            ("", "array") => json!(["example"]),
            ("", "object") => json!({}),
            ("", _) => json!("example"),
            (typed, kind) => value_of(&format!("{row}.example"), typed, kind)?,
        };
        Ok((field("name").to_owned(), value))
    };
    variable_rows(form)
        .filter(|row| form.get(&format!("{row}.source")) == "ai")
        .map(example)
        .collect()
}

fn variable_rows(form: &Fields) -> impl Iterator<Item = String> {
    let rows = form.rows("variables").into_iter().map(|number| format!("variables.{number}"));
    // A row with a value is never passed over, since that would lose the value in silence.
    rows.filter(|row| {
        ["name", "value", "secret", "secret.kept"]
            .iter()
            .any(|part| form.has(&format!("{row}.{part}")))
    })
}

fn variable(form: &Fields, row: &str) -> Result<Value> {
    let field = |name: &str| form.get(&format!("{row}.{name}"));
    let (value, secret) =
        (form.raw(&format!("{row}.value")), form.secret(&format!("{row}.secret")));
    if field("name").is_empty() {
        return Err(Error::invalid_field(
            format!("{row}.name"),
            "give it a name, or remove its row",
        ));
    }
    // A value stays when its row turns from a constant into a secret, or back.
    let mut variable = match field("source") {
        "ai" => json!({"type": field("type"), "required": !field("required").is_empty()}),
        "constant" => {
            let value = match if value.is_empty() { secret } else { value } {
                REDACTED => REDACTED.into(),
                typed => value_of(&format!("{row}.value"), typed, field("type"))?,
            };
            json!({"source": "constant", "type": field("type"), "value": value})
        }
        "secret" => {
            json!({"source": "constant", "writeOnly": true, "value": if secret.is_empty() { value } else { secret }})
        }
        context => json!({"source": "context", "context": context}),
    };
    (variable["name"], variable["description"]) =
        (field("name").into(), form.raw(&format!("{row}.description")).into());
    Ok(variable)
}

/// Text suits every Content-Type. Only a form's fields, written as a JSON object, must be one, and a
/// body that was stored as JSON stays so.
fn body(form: &Fields) -> Result<Value> {
    let is_form = form.pairs("request.headers").iter().any(|(name, value)| {
        name.eq_ignore_ascii_case("content-type")
            && value.to_ascii_lowercase().contains("x-www-form-urlencoded")
    });
    match form.raw("request.body").trim_start() {
        "" => Ok(Value::Null),
        typed if is_form && typed.starts_with('{') => value_of("request.body", typed, "object"),
        typed if edits::shown(form).has(IS_JSON) && typed.parse::<Value>().is_ok() => {
            value_of("request.body", typed, "object")
        }
        _ => Ok(form.raw("request.body").into()),
    }
}
