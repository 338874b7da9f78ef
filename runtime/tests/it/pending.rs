//! A 202, and the call that tells how its work stands.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::support::{Launch, Mock, Served, assert_has};

const DOCUMENT: &str = "
openapi: 3.1.0
info: {title: Exports, version: '1'}
paths:
  /exports:
    post: {operationId: start}
    get: {operationId: list}
  /exports/{id}:
    get:
      operationId: get
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {name: api-version, in: query, schema: {type: string}}
        - {name: with, in: query, schema: {type: array, items: {type: integer}}}
  /exports/all:
    get: {operationId: all, x-mcp: false}
  /exports/{id}/stop:
    get:
      operationId: stop
      x-mcp: {effect: write}
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
  /teams/{team}/tasks/{number}.json:
    get:
      operationId: task
      parameters:
        - {name: team, in: path, required: true, schema: {type: string}}
        - {name: number, in: path, required: true, schema: {type: integer}}
";

async fn serve() -> (Mock, Served) {
    let api = Mock::start().await;
    let launch = Launch::new(&format!("{}/v1", api.url), "scripts = true\npins.team = 'ours'");
    let server = launch.file("shop.yaml", DOCUMENT).start().await;
    (api, server)
}

fn accept(api: &Mock, headers: &[(&'static str, &str)]) {
    let headers = headers.iter().map(|(name, value)| (*name, (*value).to_owned()));
    let headers = axum::response::AppendHeaders(headers.collect::<Vec<_>>());
    api.on("/v1/exports", move |_| (StatusCode::ACCEPTED, headers.clone()).into_response());
}

#[tokio::test]
async fn the_note_has_the_read_that_a_header_names() {
    let (api, server) = serve().await;
    let get = |arguments: Value| (json!("get"), arguments);
    let none = (Value::Null, Value::Null);
    for (location, expected) in [
        ("/v1/exports/e%207", get(json!({"id": "e 7"}))),
        ("exports/7/", get(json!({"id": "7"}))),
        ("/exports/7", get(json!({"id": "7"}))),
        (
            &format!("{}/v1/exports/7?api-version=2&with=1&with=2&other=x", api.url),
            get(json!({"id": "7", "api-version": "2", "with": [1, 2]})),
        ),
        ("/v1/teams/ours/tasks/5.json", (json!("task"), json!({"number": 5}))),
        (
            "/v1/teams/ours/tasks/18446744073709551617.json",
            (json!("task"), json!({"number": "18446744073709551617"})),
        ),
        ("/v1/teams/theirs/tasks/5.json", none.clone()),
        ("/v1/exports/7/stop", none.clone()),
        ("/v1/exports/all", none.clone()),
        ("http://127.0.0.1:1/v1/exports/7", none.clone()),
    ] {
        accept(&api, &[("location", location)]);
        let pending = server.client().call("start", json!({})).await.note()["pending"].take();
        assert_has(pending["message"].as_str().unwrap(), "it is not done");
        assert_eq!((pending["name"].clone(), pending["arguments"].clone()), expected, "{location}");
        assert_eq!(api.take().len(), 1);
    }
    accept(
        &api,
        &[("location", "/v1/exports/result"), ("operation-location", "/v1/exports/state")],
    );
    let note = server.client().call("start", json!({})).await.note();
    assert_eq!(note["pending"]["arguments"], json!({"id": "state"}));
}

#[tokio::test]
async fn a_ledger_counts_pending_writes_and_all_takes_a_receipt_for_no_list() {
    let (api, server) = serve().await;
    accept(&api, &[]);
    let script = json!({"script": "await call('start'); await call('stop', {id: 'a'})", "writes": {"start": 1, "stop": 1}});
    let note = server.client().call("run_write_script", script).await.note();
    assert_eq!(note["writes"], json!({"done": 2, "failed": [], "unknown": [], "pending": 1}));

    let script = json!({"script": "return await all('list')"});
    let all = server.client().call("run_read_script", script).await;
    assert_has(all.refusal()["message"].as_str().unwrap(), "has no records yet");
}

#[tokio::test]
async fn a_201_is_pending_only_if_the_api_says_that_it_works_asynchronously() {
    let (api, server) = serve().await;
    for (applied, read) in
        [("return=minimal, respond-async", json!("get")), ("return=minimal", Value::Null)]
    {
        let headers = [("location", "/v1/exports/7"), ("preference-applied", applied)];
        api.on("/v1/exports", move |_| (StatusCode::CREATED, headers).into_response());
        let note = server.client().call("start", json!({})).await.note();
        assert_eq!(
            (&note["pending"]["name"], note.get("pending").is_some()),
            (&read, !read.is_null())
        );
    }
}
