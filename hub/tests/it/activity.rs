//! Who did what, and what follows from it.

use serde_json::{Value, json};

use crate::support::*;

/// These members of each row, oldest first.
async fn rows(admin: &Admin, query: &str, members: &[&str]) -> Value {
    let rows = admin.run(&format!("GET /activity?{query}")).await;
    let row = |row: &Value| members.iter().map(|name| row[name].clone()).collect::<Value>();
    rows.as_array().unwrap().iter().rev().map(row).collect()
}

#[tokio::test]
async fn calls_refusals_and_changes_are_listed_at_once_and_outlive_their_agent() {
    let ((hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &["GET /items list owner", "DELETE /items clear"]).await;
    let id = admin.tool_id("list").await;
    let agent = admin.agent(&json!([id])).await;
    agent.answer("list", json!({"owner": "a-private-value"})).await;
    agent.refusal("list", json!({"owner": ["a-private-value"]})).await;
    for name in ["clear", "a-private-value is no name"] {
        agent.post("tools/call", json!({"name": name})).await;
    }
    admin.run(&format!("DELETE /agents/{}", agent.id)).await;

    let members = ["kind", "actorName", "action", "toolName", "outcome"];
    assert_eq!(
        rows(&admin, &format!("agentId={}", agent.id), &members).await,
        json!([
            ["change", "Command line", "create_agent", null, "ok"],
            ["change", "Command line", "connect_agent_tool", "list", "ok"],
            ["call", "Support", "call_tool", "list", "ok"],
            ["refusal", "Support", "call_tool", "list", "INVALID_INPUT"],
            ["refusal", "Support", "call_tool", "clear", "NOT_FOUND"],
            ["refusal", "Support", "call_tool", null, "NOT_FOUND"],
            ["change", "Command line", "lose_tools", "list", "ok"],
            ["change", "Command line", "delete_agent", null, "ok"],
        ])
    );
    let call = format!("kind=call&toolId={id}&connectorId={app}");
    assert_eq!(rows(&admin, &call, &["agentName", "httpStatus"]).await, json!([["Support", 200]]));
    for (query, outcomes) in [
        ("outcome=NOT_FOUND".to_owned(), json!([["NOT_FOUND"], ["NOT_FOUND"]])),
        ("outcome=failed".to_owned(), json!([["INVALID_INPUT"], ["NOT_FOUND"], ["NOT_FOUND"]])),
        ("outcome=ok&actor=agent".to_owned(), json!([["ok"]])),
        (format!("outcome=INVALID_INPUT&actorId={}", agent.id), json!([["INVALID_INPUT"]])),
    ] {
        assert_eq!(rows(&admin, &query, &["outcome"]).await, outcomes, "{query}");
    }
    hub.assert_keeps("a-private-value").await;
    assert_eq!(
        rows(&hub.admin("two").await, &format!("agentId={}", agent.id), &[]).await,
        json!([])
    );
    let today = admin.run("GET /overview?days=2").await["days"].take();
    let sum =
        |name| column(&today, name).as_array().unwrap().iter().flat_map(Value::as_u64).sum::<u64>();
    assert_eq!((sum("calls"), sum("errors")), (4, 3));
}

#[tokio::test]
async fn a_change_that_fails_leaves_no_row_and_rows_are_paged_and_bounded_by_time() {
    let (_hub, admin) = Hub::start().await;
    admin.refused(400, "POST /agents", json!({"name": ""})).await;
    admin.agent(&json!([])).await;
    tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    let between = jiff::Timestamp::now();
    tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    admin.ok("POST /toolsets", json!({"name": "Later"})).await;

    assert_eq!(
        rows(&admin, &format!("until={between}"), &["action"]).await,
        json!([["create_key"], ["create_agent"]])
    );
    assert_eq!(rows(&admin, &format!("since={between}"), &["detail"]).await, json!([["Later"]]));
    let cursor =
        admin.send("GET /activity?limit=2", Value::Null).await.1["meta"]["nextCursor"].take();
    assert_eq!(
        rows(&admin, &format!("cursor={}", cursor.as_str().unwrap()), &["action"]).await,
        json!([["create_key"]])
    );
}

#[tokio::test]
async fn rows_are_kept_for_the_set_time() {
    let (hub, admin) = Hub::start().await;
    admin.agent(&json!([])).await;
    // An id holds its time, and this one is from 2022.
    let age = "UPDATE activity SET id = '01800000-0000-7000-8000-000000000000' WHERE action = 'create_agent'";
    hub.database.execute(age).await;
    assert_says(rows(&admin, "", &["action"]).await, "create_agent");
    let (_hub, admin) = hub.restart(&["--activity-days", "30"]).await;
    eventually(async || {
        rows(&admin, "", &["action"]).await == json!([["create_key"], ["create_key"]])
    })
    .await;
}

#[tokio::test]
async fn an_agent_is_trimmed_to_what_it_used_and_a_persons_call_is_no_use() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &["GET /a a", "GET /b b owner", "GET /c c"]).await;
    let agent = admin.agent(&json!([admin.tool_id("c").await])).await;
    admin.toolset(&agent, json!({"rules": [{"connectorId": app}]})).await;
    let path = format!("/agents/{}", agent.id);
    agent.answer("a", json!({})).await;
    let tried = admin
        .ok(&format!("POST {path}/calls"), json!({"name": "b", "arguments": {"owner": "me"}}))
        .await;
    assert_says(&tried["content"][0]["text"], "GET /b?owner=me");
    assert_eq!(
        rows(&admin, "kind=call", &["actor", "toolName"]).await,
        json!([["agent", "a"], ["key", "b"]])
    );

    let usage = json!({"days": 30, "used": 1, "total": 3});
    assert_eq!(admin.run(&format!("GET {path}/usage")).await, usage);
    let tools = admin.run(&format!("GET {path}/tools")).await;
    assert!(tools[0]["lastUsedAt"].is_string() && tools[1]["lastUsedAt"].is_null(), "{tools}");
    assert_eq!(admin.run(&format!("POST {path}/trim")).await, usage);
    assert_eq!(agent.names().await, json!(["a"]));
    assert_eq!(admin.run(&format!("GET {path}/tool-list")).await["tools"], agent.tools().await);
}
