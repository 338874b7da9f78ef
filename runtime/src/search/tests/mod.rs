mod answers;
mod properties;

use serde_json::{Value, json};

use super::{answer, build_index};
use crate::refusal::Refusal;
use crate::tables::{Api, Effect, Tool};
use crate::visible::Visible;

/// Name, method, path, summary. The service is the name's first word.
const OPERATIONS: [[&str; 4]; 12] = [
    ["hooks_create", "POST", "/webhooks", "Create a webhook"],
    ["orders_add_note", "POST", "/orders/{id}/notes", "Create an order note"],
    ["orders_create", "POST", "/orders", "Create an order"],
    ["orders_delete", "DELETE", "/orders/{id}", "Delete an order"],
    ["orders_get", "GET", "/orders/{id}", "Get an order"],
    ["orders_list", "GET", "/orders", "List orders"],
    ["orders_list_notes", "GET", "/orders/{id}/notes", "List order notes"],
    ["orders_update", "PATCH", "/orders/{id}", "Update an order"],
    ["payroll_list", "GET", "/salaries", "List salaries"],
    ["payroll_pay", "POST", "/salaries/{id}/payments", "Pay a salary"],
    ["remote_forecast", "", "", "Tomorrow's weather. Takes a city."],
    ["shipping_list", "GET", "/shipments", "List shipments"],
];

fn tools() -> Vec<Tool> {
    let tool = |[name, method, path, summary]: [&'static str; 4]| {
        let effect = match method {
            "GET" | "" => Effect::Read,
            "DELETE" => Effect::Delete,
            _ => Effect::Write,
        };
        let row = Tool::EMPTY.name(name).method(method).path(path).description(summary);
        let input = r#"{"type":"object","properties":{"status":{"enum":["open","cancelled"]}}}"#;
        let input = if name == "orders_update" { input } else { r#"{"type":"object"}"# };
        row.effect(effect).service(name.split('_').next().unwrap()).input_schema(input)
    };
    OPERATIONS.map(tool).into()
}

fn api_of(tools: Vec<Tool>) -> Api {
    Api { index: build_index(&tools), tools: tools.into(), ..Api::EMPTY }
}

fn everything(api: &Api) -> Visible {
    api.tools.iter().map(|_| true).collect()
}

fn ask(api: &Api, visible: &Visible, arguments: &Value) -> Result<String, Refusal> {
    let output = answer(api, visible, arguments.as_object().unwrap(), Some(4096))?;
    Ok(output.as_text().unwrap().to_owned())
}
