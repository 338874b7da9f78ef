mod answers;
mod properties;

use std::sync::Arc;

use serde_json::{Value, json};

use super::answer::search_tools;
use super::runner;
use crate::{
    Answering, Arguments, Backend, Caller, Catalog, CatalogBuilder, Context, Output, Principal,
    Refusal, Tool, View,
};
use toolsmith_tables::{Access, Api, Blob, Definition, Effect, index};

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

fn tools() -> Vec<Definition> {
    let tool = |[name, method, path, summary]: [&'static str; 4]| {
        let effect = match method {
            "GET" | "" => Effect::Read,
            "DELETE" => Effect::Delete,
            _ => Effect::Write,
        };
        let endpoint = format!("{method} {path}").trim().into();
        let row = Definition { endpoint, ..Definition::EMPTY.name(name).description(summary) };
        let input = r#"{"type":"object","properties":{"status":{"enum":["open","cancelled"]}}}"#;
        let input = if name == "orders_update" { input } else { r#"{"type":"object"}"# };
        row.effect(effect).service(name.split('_').next().unwrap()).input_schema(input)
    };
    OPERATIONS.map(tool).into()
}

struct Silent;

impl Backend for Silent {
    fn call<'a>(&'a self, _: &'a Context, _: &'a Tool, _: &'a Arguments) -> Answering<'a> {
        Box::pin(async { Ok(Output::default().into()) })
    }
}

/// A catalog, and a caller of it.
struct Seen(Catalog, Principal);

impl Seen {
    fn all_of(tools: Vec<Definition>) -> Self {
        Self::indexed(index::build(&tools), tools)
    }

    fn indexed(index: Blob, tools: Vec<Definition>) -> Self {
        let tools = tools.into_iter().map(|tool| Tool::of(tool, Access::EMPTY, Arc::new(Silent)));
        let catalog =
            CatalogBuilder::of_api(&Api { index, ..Api::EMPTY }).search_above(0).tools(tools);
        Self(catalog.build().unwrap(), Principal::new(Caller::unrestricted()))
    }

    fn view(&self) -> View<'_> {
        self.0.view(&self.1)
    }

    fn ask(&self, arguments: &Value) -> Result<String, Refusal> {
        let output = search_tools(self.view(), arguments.as_object().unwrap(), Some(4096))?;
        Ok(output.as_text().unwrap().to_owned())
    }

    fn run(&self, effect: Effect, name: &str) -> Result<String, Refusal> {
        runner::find(self.view(), name, effect).map(|tool| tool.name().to_owned())
    }
}
