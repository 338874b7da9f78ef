//! `toolsmith verify`, on APIs that are true to their documents and on ones that are not.

mod arguments;
mod findings;
mod manners;
mod paging;

use serde_json::{Value, json};

use crate::site::{Seen, Site};
use crate::support::{Folder, Printed, finish};

const KEY: &str = "key-0123456789abcdef";
/// It is in every value of an answer that must not be printed.
const PRIVATE: &str = "pr1vate";

/// Each read is its path, its name, its answer's schema and its query's parameters, as `name:type`
/// with a `!` if it is required.
fn document(reads: &[(&str, &str, &Value, &str)]) -> Value {
    let mut document = json!({"openapi": "3.1.0", "info": {"title": "Shop", "version": "1"}});
    for (path, name, schema, query) in reads {
        let in_path = path.split(['{', '}']).skip(1).step_by(2).map(|name| {
            json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}})
        });
        let in_query = query.split_whitespace().map(|parameter| {
            let (name, kind) = parameter.trim_end_matches('!').split_once(':').unwrap();
            json!({"name": name, "in": "query", "required": parameter.ends_with('!'), "schema": {"type": kind}})
        });
        document["paths"][path]["get"] = json!({
            "operationId": name,
            "parameters": Value::from_iter(in_path.chain(in_query)),
            "responses": {"200": {"description": "", "content": {"application/json": {"schema": schema}}}},
        });
    }
    document
}

fn record() -> Value {
    json!({"type": "object", "properties": {"id": {"type": "string"}, "size": {"type": "integer"}}})
}

fn list() -> Value {
    json!({"type": "array", "items": record()})
}

fn envelope() -> Value {
    json!({"type": "object", "properties": {"items": list()}})
}

fn rows(numbers: impl IntoIterator<Item = usize>) -> Value {
    numbers.into_iter().map(|n| json!({"id": format!("{PRIVATE}-{n}"), "size": n})).collect()
}

impl Seen {
    fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    fn query(&self, name: &str) -> Option<&str> {
        let mut pairs =
            self.target.split_once('?')?.1.split('&').filter_map(|pair| pair.split_once('='));
        pairs.find(|(given, _)| *given == name).map(|(_, value)| value)
    }

    fn number(&self, name: &str, default: usize) -> usize {
        self.query(name).and_then(|value| value.parse().ok()).unwrap_or(default)
    }
}

/// `arguments` start with the source.
#[track_caller]
fn run(folder: &Folder, site: &Site, arguments: &str, exit: i32) -> Printed {
    let mut command = folder.command(&format!("verify {arguments} --base-url {}", site.url));
    let printed = finish(command.env("TOOLSMITH_API_KEY", KEY), exit);
    let all = format!("{printed:?}");
    assert!(!all.contains(KEY) && !all.contains(PRIVATE), "{all}");
    printed
}

/// The JSON report, and the targets that were asked for.
#[track_caller]
fn verify(document: &Value, site: &Site, flags: &str, exit: i32) -> (Value, Vec<String>) {
    let arguments = format!("openapi.json --json {flags}");
    let report = run(&Folder::with(document), site, arguments.trim_end(), exit).json();
    let seen = site.take();
    assert_eq!(report["requests"], seen.len(), "{report:#}");
    assert!(seen.iter().all(|seen| seen.method == "GET"), "{seen:?}");
    (report, seen.into_iter().map(|seen| seen.target).collect())
}

/// Each as `rule tool: message`.
fn findings(report: &Value) -> Vec<String> {
    let text = |one: &Value, key: &str| one[key].as_str().unwrap().to_owned();
    let line = |one: &Value| {
        format!("{} {}: {}", text(one, "rule"), text(one, "tool"), text(one, "message"))
    };
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

/// The names of the tools with this outcome.
fn with_outcome<'a>(report: &'a Value, outcome: &str) -> Vec<&'a str> {
    let tools = report["tools"].as_array().unwrap().iter();
    tools
        .filter(|tool| tool["outcome"] == outcome)
        .map(|tool| tool["name"].as_str().unwrap())
        .collect()
}
