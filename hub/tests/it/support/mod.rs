//! What the tests share. Every address that they use is one that they listen on themselves.

mod client;
mod contract;
mod mock;
mod process;
mod remote;

use serde_json::{Value, json};

pub(crate) use client::{Admin, Agent, text_of};
pub(crate) use mock::{Closed, Mock, Seen};
pub(crate) use process::{Folder, Hub, Process, e2e_path};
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
