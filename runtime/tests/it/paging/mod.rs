//! `next`: following it gives each record once, or the note says why it cannot.

mod continuations;
mod notes;
mod parts;
mod properties;
mod random_apis;
mod traps;
mod ways;

use std::collections::HashMap;

use axum::response::Response;
use serde_json::{Value, json};
use toolsmith_runtime::{Caller, Output, Server};

use crate::support::{Mock, Seen, json_reply};

const KEY: &str = "key-0123456789abcdef";

/// A server with one tool, `list`, in front of `/rows`.
struct Rows {
    api: Mock,
    model: toolsmith::Model,
    server: Server,
}

/// A request's query and its body's members.
struct Asked {
    values: HashMap<String, String>,
    url: String,
}

impl Asked {
    fn text(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// The digits of a value such as `c40`.
    fn number(&self, name: &str) -> Option<usize> {
        self.text(name)?.trim_start_matches(char::is_alphabetic).parse().ok()
    }
}

impl Rows {
    /// `operation` is the path item's YAML, in flow style, with `%` for the operation's id.
    async fn start(
        operation: &str,
        config: &str,
        answer: impl Fn(&Asked) -> Response + Send + Sync + 'static,
    ) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let document = format!(
            "openapi: 3.1.0\ninfo: {{title: Rows, version: '1'}}\npaths:\n  /rows: {{{}}}",
            operation.replace('%', "operationId: list").replace('\n', " ")
        );
        std::fs::write(folder.path().join("rows.yaml"), document).unwrap();
        let source = folder.path().join("toolsmith.toml");
        std::fs::write(&source, format!("spec = 'rows.yaml'\n{config}")).unwrap();
        let model = toolsmith::read(&source, Some("rows")).unwrap();
        let api = Mock::start().await;
        let server = Server::builder(&model.api).base_url(&api.url).build().unwrap();
        let rows = Self { api, model, server };
        rows.answer(answer);
        rows
    }

    fn answer(&self, answer: impl Fn(&Asked) -> Response + Send + Sync + 'static) {
        let url = format!("{}/rows", self.api.url);
        self.api.on("/rows", move |seen| answer(&Asked { values: values(seen), url: url.clone() }));
    }

    async fn call(&self, arguments: Value) -> Part {
        let caller = Caller::unrestricted().credential(KEY);
        Part(self.server.call(&caller, "list", arguments).await)
    }

    /// Each result, until one has no `next`.
    async fn follow(&self, mut arguments: Value) -> Vec<Part> {
        let mut parts = Vec::new();
        while !arguments.is_null() {
            let part = self.call(arguments).await;
            assert!(!part.0.is_error && parts.len() < 500, "{part:?}");
            arguments = part.note()["next"].take();
            parts.push(part);
        }
        parts
    }

    /// Asserts that following `next` gives these ids, and no doubt.
    async fn assert_gives(&self, arguments: Value, wanted: impl IntoIterator<Item = usize>) {
        let parts = self.follow(arguments).await;
        let notes: Vec<_> = parts.iter().map(Part::note).collect();
        assert_eq!(ids(&parts), Vec::from_iter(wanted), "{notes:#?}");
        let has_doubt = |note: &Value| note.get("incomplete").or(note.get("changed")).is_some();
        assert!(!notes.iter().any(has_doubt), "{notes:#?}");
    }

    fn queries(&self) -> Vec<String> {
        self.api.take().into_iter().map(|seen| seen.query).collect()
    }
}

fn values(seen: &Seen) -> HashMap<String, String> {
    let mut values: HashMap<_, _> =
        url::form_urlencoded::parse(seen.query.as_bytes()).into_owned().collect();
    let body: serde_json::Map<_, _> = serde_json::from_slice(&seen.body).unwrap_or_default();
    for (name, value) in body {
        values.insert(name, value.as_str().map_or(value.to_string(), str::to_owned));
    }
    values
}

#[derive(Debug)]
struct Part(Output);

impl Part {
    fn text(&self) -> &str {
        self.0.as_text().unwrap()
    }

    fn note(&self) -> Value {
        match self.0.content.get(1) {
            Some(toolsmith_runtime::Content::Text(text)) => serde_json::from_str(text).unwrap(),
            _ => json!({}),
        }
    }

    #[track_caller]
    fn assert_says(&self, member: &str, words: &str) {
        let note = self.note();
        assert!(note[member].as_str().is_some_and(|said| said.contains(words)), "{note:#}");
    }
}

/// The ids in bare lists, and in the lists under `data`.
fn ids(parts: &[Part]) -> Vec<usize> {
    let mut ids = Vec::new();
    for answer in parts.iter().map(|part| part.0.parse::<Value>().unwrap()) {
        let records = answer.get("data").unwrap_or(&answer).as_array().unwrap();
        ids.extend(records.iter().map(|record| record["id"].as_u64().unwrap() as usize));
    }
    ids
}

/// `size` records from `start` on, of `all`.
fn slice(start: usize, size: usize, all: usize) -> Value {
    (start..all).take(size).map(|id| json!({"id": id})).collect()
}

fn ok(answer: Value) -> Response {
    json_reply(200, &answer)
}

fn with_header(mut response: Response, name: &'static str, value: &str) -> Response {
    response.headers_mut().append(name, value.parse().unwrap());
    response
}

/// A GET with these query parameters, each `name` for a string or `name#` for an integer.
fn get(parameters: &str, more: &str) -> String {
    let declare = |name: &str| match name.strip_suffix('#') {
        Some(name) => format!("{{name: '{name}', in: query, schema: {{type: integer}}}}"),
        None => format!("{{name: '{name}', in: query, schema: {{type: string}}}}"),
    };
    let parameters: Vec<_> = parameters.split_whitespace().map(declare).collect();
    format!("get: {{%, parameters: [{}], {more}}}", parameters.join(", "))
}

/// The `responses` of an envelope with `data` and these members.
fn envelope(members: &str) -> String {
    let data = "data: {type: array, items: {properties: {id: {type: integer}}}}";
    let schema = format!("{{type: object, properties: {{{data}, {members}}}}}");
    format!(
        "responses: {{200: {{description: OK, content: {{application/json: {{schema: {schema}}}}}}}}}"
    )
}
