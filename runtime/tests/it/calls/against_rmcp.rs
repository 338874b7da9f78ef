//! The same messages, malformed ones too, go to the server and to a server that is all rmcp.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::stdio::{HELLO, Session};
use super::{BOTH, Ours, json_of, post};
use crate::support::{Launch, Mock};

struct Reference;

impl ServerHandler for Reference {
    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if call.name != "things_get" {
            return Err(ErrorData::invalid_params("no such tool", None));
        }
        let arguments = json!(call.arguments.unwrap_or_default());
        Ok(CallToolResult::success(vec![ContentBlock::text(arguments.to_string())]).into())
    }
}

/// Mostly one of `usual`, and now and then one of `odd`. An empty text is no member.
fn mostly(usual: &'static [&str], odd: &'static [&str]) -> impl Strategy<Value = &'static str> {
    prop_oneof![12 => select(usual), 1 => select(odd)]
}

fn object(members: &[(&str, &str)]) -> String {
    let given = members.iter().filter(|(_, value)| !value.is_empty());
    let written: Vec<_> = given.map(|(name, value)| format!("\"{name}\" : {value}")).collect();
    format!("{{{}}}", written.join(","))
}

const VERSIONS: &[&str] =
    &["", "2024-11-05", "2025-06-18", "2025-11-25", "2026-07-28", "2026-07-28"];
const ODD_VERSIONS: &[&str] = &["", "1999-01-01", "2025-03-26", "2026-07-28", "2099-01-01"];
const ODD_VALUES: &[&str] = &["", "null", "1", "[]", "{}", "true", r#""x""#, r#"["x"]"#];

fn params(version: &'static str) -> impl Strategy<Value = String> {
    let name = mostly(&[r#""things_get""#, r#""things\u005fget""#], ODD_VALUES);
    let arguments = mostly(
        &[
            "",
            "{}",
            r#"{"a": [1, {"b": "\"\\ud800 é\ud83d\ude00"}], "a ": -2.5}"#,
            r#"{"a":1,"a":2}"#,
        ],
        // Not null, which only rmcp refuses.
        &["[]", "1", r#""{}""#, r#"{"a":"\ud800"}"#, r#"{"a":01}"#, r#"{"a":1,}"#],
    );
    let capabilities = mostly(
        &["{}", r#"{"elicitation":{"form":{}}}"#],
        &["", "null", "1", r#"{"roots":1}"#, r#"{"other":1}"#],
    );
    let others = (0..3).map(|_| mostly(&[""], ODD_VALUES)).collect::<Vec<_>>();
    let (has_version, meta) = (prop::bool::weighted(0.8), mostly(&["given"], ODD_VALUES));
    (name, arguments, capabilities, others, has_version, meta).prop_map(
        move |(name, arguments, capabilities, others, has_version, meta)| {
            let said = has_version && !version.is_empty();
            let version = if said { format!("{version:?}") } else { String::new() };
            let given = object(&[
                ("io.modelcontextprotocol/protocolVersion", &version),
                ("io.modelcontextprotocol/clientCapabilities", capabilities),
                ("progressToken", others[0]),
            ]);
            object(&[
                ("arguments", arguments),
                ("name", name),
                ("_meta", if meta == "given" { &given } else { meta }),
                ("inputResponses", others[1]),
                ("requestState", others[2]),
            ])
        },
    )
}

/// A message whose usual id is written `ID`.
fn message(version: &'static str) -> impl Strategy<Value = String> {
    let jsonrpc = mostly(&[r#""2.0""#], &["", "2.0", r#""1.0""#, "null"]);
    let id = mostly(&["ID", r#""ID""#], &["", "null", "ID.0", "ID.5", "-ID", "[ID]", "1e30"]);
    let method = mostly(&[r#""tools/call""#, r#""tools\/call""#], &["", "1", r#""tools/cal""#]);
    let extra = mostly(&["other"], &["result", "error"]);
    let odd_params = mostly(&["given"], ODD_VALUES);
    let frame = mostly(&["@", " @\t"], &["[@]", "@@", "@,", "{@"]);
    (jsonrpc, id, method, params(version), odd_params, extra, frame).prop_map(
        |(jsonrpc, id, method, params, odd, extra, frame)| {
            let params = if odd == "given" { &params } else { odd };
            let members =
                [("method", method), ("params", params), ("jsonrpc", jsonrpc), ("id", id)];
            frame.replace('@', &object(&[&members[..], &[(extra, "{}")]].concat()))
        },
    )
}

/// Each header's values are parted by `|`.
fn request() -> impl Strategy<Value = (Vec<(&'static str, &'static str)>, String)> {
    mostly(VERSIONS, ODD_VERSIONS).prop_flat_map(|version| {
        let stated = prop_oneof![8 => Just(version), 1 => select(ODD_VERSIONS), 1 => Just("2025-11-25|2025-11-25")];
        let media = mostly(&["application/json", "Application/JSON; charset=utf-8"], &["", "text/plain"]);
        let method = mostly(&["tools/call"], &["", "tools/list", "tools/call|tools/call"]);
        let name = mostly(&["things_get", "=?base64?dGhpbmdzX2dldA==?="], &["", "x", "=?base64?!?="]);
        let session = mostly(&[""], &["a", "a|a"]);
        let names = ["mcp-protocol-version", "content-type", "mcp-method", "mcp-name", "mcp-session-id"];
        let headers = (stated, media, method, name, session).prop_map(move |values| {
            let mut headers = vec![("accept", BOTH)];
            for (name, values) in names.into_iter().zip(<[&str; 5]>::from(values)) {
                headers.extend(values.split_terminator('|').map(|value| (name, value)));
            }
            headers
        });
        (headers, message(version))
    })
}

/// A reply but for its wording, and for how the arguments were spelled.
fn outcome(mut reply: Value) -> Value {
    if let Some(text) = reply.pointer_mut("/result/content/0/text") {
        *text = serde_json::from_str(text.as_str().unwrap()).unwrap();
    }
    json!([reply["id"], reply["result"], reply["error"]["code"], reply["error"]["data"]])
}

async fn http_outcome(response: Response) -> (u16, Value) {
    (response.status().as_u16(), outcome(json_of(response).await))
}

#[tokio::test]
async fn over_http_the_outcomes_are_equal() {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let sessions = Arc::new(NeverSessionManager::default());
    let reference = StreamableHttpService::new(|| Ok(Reference), sessions, config);
    let (ours, mut runner, mut results) = (Ours::new(), TestRunner::deterministic(), 0);
    for _ in 0..3000 {
        let (headers, body) = request().new_tree(&mut runner).unwrap().current();
        let body = body.replace("ID", "7");
        let expected = reference.handle(post(&headers, body.clone())).await.map(Body::new);
        let expected = http_outcome(expected).await;
        let found = http_outcome(ours.respond(post(&headers, body.clone())).await).await;
        assert_eq!(found, expected, "{headers:?}\n{body}");
        results += usize::from(found.1[1].is_object());
    }
    assert!((500..2500).contains(&results), "{results} results");
}

/// For each id, its error's code, or else its result's type.
fn by_id(replies: impl IntoIterator<Item = Value>) -> BTreeMap<String, Value> {
    let addressed = replies.into_iter().filter(|reply| !reply["id"].is_null());
    let kind = |reply: &Value| json!([reply["error"]["code"], reply["result"]["resultType"]]);
    addressed.map(|reply| (reply["id"].to_string(), kind(&reply))).collect()
}

#[tokio::test]
async fn on_stdio_the_outcomes_are_equal_but_for_lines_that_rmcp_leaves_unanswered() {
    let (api, mut runner) = (Mock::start().await, TestRunner::deterministic());
    let stateless = r#"{"jsonrpc":"2.0","id":0,"method":"tools/list","params":{"_meta":{
        "io.modelcontextprotocol/protocolVersion":"2026-07-28",
        "io.modelcontextprotocol/clientCapabilities":{}}}}"#;
    for opening in [HELLO, stateless] {
        let mut lines = opening.replace('\n', "") + "\n";
        for id in 1..400 {
            let message = mostly(VERSIONS, ODD_VERSIONS).prop_flat_map(message);
            let message = message.new_tree(&mut runner).unwrap().current();
            lines += &(message.replace("ID", &id.to_string()) + "\n");
        }
        let (mut near, far) = tokio::io::duplex(1 << 20);
        near.write_all(lines.as_bytes()).await.unwrap();
        near.shutdown().await.unwrap();
        Reference.serve(far).await.unwrap().waiting().await.unwrap();
        let mut text = String::new();
        near.read_to_string(&mut text).await.unwrap();
        let expected = by_id(text.lines().map(|line| serde_json::from_str(line).unwrap()));

        let mut found = by_id(Session::all(Launch::new(&api.url, ""), &lines).await);
        found.retain(|id, kind| expected.contains_key(id) || kind[0] != -32600);
        found.remove("0");
        for (id, kind) in expected.iter().filter(|(id, _)| *id != "0") {
            let line = lines.lines().nth(id.trim_matches(['"', '-']).parse().unwrap());
            assert_eq!(found.remove(id).as_ref(), Some(kind), "{line:?}");
        }
        assert!(found.is_empty() && expected.len() > 200, "{found:?} {}", expected.len());
    }
}
