//! The official MCP clients list and call tools, in both eras of the protocol, over HTTP and stdio.

use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::recorder::Recorder;
use crate::support::server::Server;
use crate::support::workspace::{FIRST, WORKSPACE};
use crate::support::{succeed, tests_path};

/// Runs `visit` for each revision and transport, against a compiled server.
///
/// It is given a plan, `{revision, url or command, calls}`, and reports `{revision, tools, results}`.
async fn check(visit: impl AsyncFn(Value) -> Value) {
    let program = || WORKSPACE.program(&format!("{FIRST}-mcp"));
    let api = Recorder::start().await;
    let server = Server::start(program(), &api.url).await;
    let command = json!([program().get_program().to_str(), "--stdio", "--base-url", api.url]);
    let calls = json!([
        {"name": "pets_create", "arguments": {"name": "Größe", "kind": "cat"}},
        {"name": "pets_list", "arguments": {"limit": 0}},
    ]);
    let names: Value = server.tools().await.iter().map(|tool| tool["name"].clone()).collect();

    for revision in ["2026-07-28", "2025-11-25"] {
        for (transport, target) in [("url", &json!(server.url)), ("command", &command)] {
            let report =
                visit(json!({"revision": revision, transport: target, "calls": calls})).await;
            assert_eq!(report["revision"], revision, "{transport}");
            assert_eq!(report["tools"], names);
            let [created, refused] = [0, 1].map(|call| &report["results"][call]);
            assert_eq!(created["content"][0]["text"], r#"{"ok":true}"#, "{report}");
            assert_ne!(created["isError"], true);
            assert_eq!(refused["isError"], true, "{report}");
            let bodies: Vec<Value> =
                api.take().iter().map(|seen| seen.text().parse().unwrap()).collect();
            assert_eq!(bodies, [calls[0]["arguments"].clone()]);
        }
    }
}

#[tokio::test]
#[ignore = "compiles generated crates"]
async fn rust() {
    check(async |plan| {
        let revision: ProtocolVersion = serde_json::from_value(plan["revision"].clone()).unwrap();
        let lifecycle = if revision == ProtocolVersion::V_2025_11_25 {
            ClientLifecycleMode::Initialize
        } else {
            ClientLifecycleMode::Discover { preferred_versions: vec![revision] }
        };
        let client = match plan["url"].as_str() {
            Some(url) => {
                toolsmith_runtime::outbound::install_crypto_provider();
                ().serve_with_lifecycle(StreamableHttpClientTransport::from_uri(url), lifecycle)
                    .await
            }
            None => {
                let words: Vec<String> = serde_json::from_value(plan["command"].clone()).unwrap();
                let mut command = Command::from(crate::support::command(&words[0]));
                command.args(&words[1..]);
                ().serve_with_lifecycle(TokioChildProcess::new(command).unwrap(), lifecycle).await
            }
        };
        let client = client.unwrap();
        let tools: Vec<_> =
            client.list_all_tools().await.unwrap().into_iter().map(|t| t.name).collect();
        let mut results = Vec::new();
        for call in plan["calls"].as_array().unwrap() {
            let call: CallToolRequestParams = serde_json::from_value(call.clone()).unwrap();
            results.push(client.call_tool(call).await.unwrap());
        }
        let revision = client.peer_info().unwrap().protocol_version.clone();
        client.cancel().await.unwrap();
        json!({"revision": revision, "tools": tools, "results": results})
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Node 22, and `npm ci` in e2e"]
async fn typescript() {
    check(async |plan| run_script("node", "client.js", plan).await).await;
}

#[tokio::test]
#[ignore = "needs `pip install -r e2e/clients/requirements.txt`"]
async fn python() {
    check(async |plan| run_script("python3", "client.py", plan).await).await;
}

async fn run_script(interpreter: &str, script: &str, plan: Value) -> Value {
    let mut command = crate::support::command(interpreter);
    command.arg(tests_path("../../e2e/clients").join(script)).arg(plan.to_string());
    let output = tokio::task::spawn_blocking(move || succeed(&mut command)).await.unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}
