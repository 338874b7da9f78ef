//! `tools/call` as the server reads and answers it, over HTTP and stdio.

mod against_rmcp;
mod stdio;

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::http::Request;
use axum::response::Response;
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use toolsmith_runtime::{
    Answering, Arguments, Backend, Caller, Catalog, Context, Endpoint, Engine, Output, Progress,
    Settings, Tool,
};

use crate::support::{assert_has, within_time};

/// Answers with its arguments. Given `steps`, it reports each, and then waits for the gate.
struct Echo(Arc<Semaphore>);

impl Backend for Echo {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        _: &'a Tool,
        given: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async move {
            if given.contains("steps") {
                for done in 1..=2 {
                    context.report(Progress { done, total: Some(2), message: "page".into() });
                }
                self.0.acquire().await.unwrap().forget();
            }
            Ok(Output::text(given.to_string()).into())
        })
    }
}

struct Ours {
    endpoint: Endpoint,
    catalog: Catalog,
    gate: Arc<Semaphore>,
}

impl Ours {
    fn new() -> Self {
        let (settings, gate) = (Settings::default(), Arc::new(Semaphore::new(0)));
        let definition = json!({"name": "things_get", "inputSchema": {"type": "object"}});
        let tool = Tool::new(&definition, Arc::new(Echo(Arc::clone(&gate))));
        Self {
            endpoint: Endpoint::new(&Engine::new(&settings).unwrap(), &settings).unwrap(),
            catalog: Catalog::builder("test").tools([tool]).build().unwrap(),
            gate,
        }
    }

    async fn respond(&self, request: Request<Body>) -> Response {
        self.endpoint.respond(request, &self.catalog, Caller::unrestricted()).await
    }

    async fn call(&self, accept: &str, params: &str) -> Response {
        let body = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#);
        self.respond(post(&[("content-type", "application/json"), ("accept", accept)], body)).await
    }
}

fn post(headers: &[(&str, &str)], body: impl Into<Body>) -> Request<Body> {
    let mut request = Request::post("/mcp").header("host", "localhost");
    for (name, value) in headers {
        request = request.header(*name, value.as_bytes());
    }
    request.body(body.into()).unwrap()
}

async fn json_of(response: Response) -> Value {
    let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
    serde_json::from_slice(&body).unwrap_or_default()
}

const BOTH: &str = "application/json, text/event-stream";
const STEPS: &str =
    r#"{"name":"things_get","arguments":{"steps":2},"_meta":{"progressToken":"t"}}"#;

#[tokio::test]
async fn numbers_keep_every_digit() {
    let arguments = r#"{"a":123456789012345678901234567890,"b":[0.10000000000000000001]}"#;
    let params = format!(r#"{{"name": "things_get", "arguments": {arguments}}}"#);
    let reply = json_of(Ours::new().call(BOTH, &params).await).await;
    assert_eq!(reply["result"]["content"][0]["text"], arguments);
}

#[tokio::test]
async fn null_arguments_are_none() {
    let reply = Ours::new().call(BOTH, r#"{"name":"things_get","arguments":null}"#).await;
    assert_eq!(json_of(reply).await["result"]["content"][0]["text"], "{}");
}

#[tokio::test]
async fn a_mirrored_argument_must_match_its_header() {
    let mut ours = Ours::new();
    let properties = json!({
        "region": {"type": "string", "x-mcp-header": "Region"},
        "shard": {"properties": {"n": {"type": "integer", "x-mcp-header": "N"}}},
    });
    let definition =
        json!({"name": "a", "inputSchema": {"type": "object", "properties": properties}});
    let tool = Tool::new(&definition, Arc::new(Echo(Arc::clone(&ours.gate))));
    ours.catalog = Catalog::builder("test").tools([tool]).build().unwrap();
    for (arguments, mirrored, is_taken) in [
        (json!({}), &[][..], true),
        (json!({"region": "eu"}), &[("mcp-param-region", "eu")], true),
        (json!({"region": "é"}), &[("mcp-param-region", "=?base64?w6k=?=")], true),
        (json!({"shard": {"n": 42}}), &[("mcp-param-n", "42.0"), ("mcp-param-other", "1")], true),
        (json!({"region": "eu"}), &[], false),
        (json!({"region": "eu"}), &[("mcp-param-region", "us")], false),
        (json!({"region": "eu"}), &[("mcp-param-region", "eu"), ("mcp-param-region", "us")], false),
        (json!({"region": "é"}), &[("mcp-param-region", "é")], false),
        (json!({"shard": {"n": 42}}), &[("mcp-param-n", "43")], false),
        (json!({}), &[("mcp-param-n", "42")], false),
    ] {
        let standard = [
            ("content-type", "application/json"),
            ("mcp-protocol-version", "2026-07-28"),
            ("mcp-method", "tools/call"),
            ("mcp-name", "a"),
        ];
        let params = json!({"name": "a", "arguments": arguments, "_meta": {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let response = ours.respond(post(&[&standard, mirrored].concat(), body.to_string())).await;
        let outcome = (response.status().as_u16(), json_of(response).await["error"]["code"].take());
        let wanted = if is_taken { (200, Value::Null) } else { (400, json!(-32020)) };
        assert_eq!(outcome, wanted, "{arguments} {mirrored:?}");
    }
}

#[tokio::test]
async fn only_arguments_may_be_large() {
    let (ours, list) = (Ours::new(), format!("[{}1]", "1,".repeat(600_000)));
    let params = format!(r#"{{"name":"things_get","arguments":{{"a":{list}}}}}"#);
    assert_eq!(json_of(ours.call(BOTH, &params).await).await["result"]["isError"], false);

    let reply = json_of(ours.call(BOTH, &format!(r#"{{"name":{list}}}"#)).await).await;
    assert_eq!(reply["id"], 1);
    assert_has(reply["error"]["message"].as_str().unwrap(), "Only a tool's arguments");
}

#[tokio::test]
async fn progress_comes_as_events_while_the_call_runs() {
    let ours = Ours::new();
    let response = within_time("the first report", ours.call(BOTH, STEPS)).await;
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let (mut body, mut text) = (response.into_body().into_data_stream(), String::new());
    while let Some(piece) = within_time("an event", body.next()).await {
        text += str::from_utf8(&piece.unwrap()).unwrap();
        if text.ends_with("\n\n") && text.matches("\n\n").count() == 2 {
            ours.gate.add_permits(1);
        }
    }
    let events = text.split_terminator("\n\n").map(|event| event.strip_prefix("data: ").unwrap());
    let events: Vec<Value> = events.map(|data| serde_json::from_str(data).unwrap()).collect();
    let params = json!({"progressToken": "t", "progress": 2, "total": 2, "message": "page"});
    assert_eq!(
        events[1],
        json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})
    );
    assert_eq!((events.len(), &events[2]["result"]["isError"]), (3, &json!(false)));
}

#[tokio::test]
async fn with_no_token_no_stream_or_no_report_the_answer_is_one_body() {
    for (accept, params) in [
        ("*/*", STEPS),
        ("application/json, text/event-stream;q=0", STEPS),
        (BOTH, &STEPS.replace("progressToken", "other")),
        (BOTH, &STEPS.replace("steps", "other")),
    ] {
        let ours = Ours::new();
        ours.gate.add_permits(1);
        let reply = json_of(ours.call(accept, params).await).await;
        assert_eq!(reply["result"]["isError"], false, "{accept} {params}");
    }
}
