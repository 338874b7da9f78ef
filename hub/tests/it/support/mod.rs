//! What the tests share. Every address that they use is one that they listen on themselves.

mod client;
mod contract;
mod database;
mod mock;
pub(crate) mod people;
mod process;
mod remote;
pub(crate) mod shop;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub(crate) use client::{Admin, Agent, text_of};
pub(crate) use database::{Database, ENCRYPTION_KEY, KEY_VARIABLE};
pub(crate) use mock::{Closed, Mock, Seen};
pub(crate) use process::{Hub, Process, e2e_path};
pub(crate) use remote::{Remote, tool};

/// With characters that URLs, JSON and HTML each escape.
pub(crate) const SECRET: &str = "s3cret/5150+key=&more";

pub(crate) fn bearer() -> Value {
    json!({"type": "bearer", "token": SECRET})
}

/// A string member.
pub(crate) fn text<'a>(object: &'a Value, name: &str) -> &'a str {
    object[name].as_str().unwrap_or_else(|| panic!("no {name} in {object}"))
}

/// One member of each item.
pub(crate) fn column(items: &Value, name: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}

#[track_caller]
pub(crate) fn assert_says(found: impl ToString, words: &str) {
    let found = found.to_string();
    assert!(found.contains(words), "`{words}` is not in: {found}");
}

/// Waits until `is_so`, for longer than even a busy machine needs.
pub(crate) async fn eventually(mut is_so: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !is_so().await {
        assert!(Instant::now() < deadline, "it never came to be");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// An OpenAPI document of operations such as `GET /items items_list owner`: a method, a path, a
/// name, and any query parameters.
pub(crate) fn document_of(operations: &[&str]) -> Value {
    let mut document = document(0);
    for operation in operations {
        let words: Vec<_> = operation.split(' ').collect();
        let parameter = |name| json!({"name": name, "in": "query", "schema": {"type": "string"}});
        document["paths"][words[1]][words[0].to_lowercase()] = json!({
            "operationId": words[2],
            "parameters": words[3..].iter().map(parameter).collect::<Value>(),
            "responses": {"200": {"description": "Done."}},
        });
    }
    document
}

/// An OpenAPI document with `count` reads, `get_thing_N` at `/things/N`.
pub(crate) fn document(count: usize) -> Value {
    let path = |n| {
        let read = json!({
            "operationId": format!("get_thing_{n}"),
            "summary": format!("Read thing {n}"),
            "responses": {"200": {"description": "The thing."}},
        });
        (format!("/things/{n}"), json!({"get": read}))
    };
    let paths: Value = (0..count).map(path).collect();
    json!({"openapi": "3.0.3", "info": {"title": "Things", "version": "1"}, "paths": paths})
}
