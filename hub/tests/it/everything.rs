//! A server that we did not write: `@modelcontextprotocol/server-everything`.

use std::process::Command;

use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::json;

use crate::support::*;

#[tokio::test]
#[ignore = "needs node, and npm ci in e2e/"]
async fn an_agent_uses_the_reference_server_through_the_hub() {
    let mut everything = Process::start(Command::new("node").arg(e2e_path("hub/everything.js")));
    let url = everything.wait_for("http://127.0.0.1").await;
    let (_hub, admin) = Hub::start().await;
    let path = admin.connect("Everything", &url, json!({"type": "none"})).await;
    let agent = admin.agent_with_all().await;

    assert_eq!(agent.answer("echo", json!({"message": "東京"})).await, "Echo: 東京");
    assert_eq!(agent.refusal("get-sum", json!({"a": "1"})).await["code"], "INVALID_INPUT");
    let image = agent.call("get-tiny-image", json!({})).await;
    assert_eq!(column(&image["content"], "type"), json!(["text", "image", "text"]));
    let weather = agent.call("get-structured-content", json!({"location": "Chicago"})).await;
    assert!(weather["structuredContent"]["temperature"].is_number(), "{weather}");
    let steps = json!({"duration": 1, "steps": 2});
    assert_says(agent.answer("trigger-long-running-operation", steps).await, "completed");

    let config = StreamableHttpClientTransportConfig::with_uri(agent.url).auth_header(agent.key);
    let transport = StreamableHttpClientTransport::with_client(admin.http().clone(), config);
    let client = ().serve(transport).await.unwrap();
    let listed = client.list_all_tools().await.unwrap();
    assert_eq!(listed.len(), admin.catalog().await.as_array().unwrap().len());
    let arguments = json!({"a": 2, "b": 3}).as_object().unwrap().clone();
    let sum =
        client.call_tool(CallToolRequestParams::new("get-sum").with_arguments(arguments)).await;
    assert_says(text_of(&json!(sum.unwrap())), "is 5");
    assert_eq!(admin.run(&format!("POST {path}/refresh")).await["status"], "connected");
}
