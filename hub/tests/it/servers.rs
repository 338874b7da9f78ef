//! Remote MCP servers that work.

use axum::response::Redirect;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn refresh_updates_what_is_installed_and_sync_chooses_it() {
    let ((_hub, admin), remote) =
        (Hub::start().await, Remote::start(&[tool("a"), tool("b")]).await);
    let preview = admin.ok("POST /mcp-servers/preview", json!({"url": remote.url()})).await;
    assert_eq!(column(&preview["tools"], "name"), json!(["a", "b"]));
    let new = |tools| json!({"name": "Remote", "url": remote.url(), "tools": tools});
    assert_says(admin.refused(400, "POST /mcp-servers", new(json!(["z"]))).await, "offered: a, b");
    assert_eq!(admin.run("GET /mcp-servers").await, json!([]));

    let server = admin.ok("POST /mcp-servers", new(json!(["b", "a"]))).await;
    let path = format!("/mcp-servers/{}", text(&server, "id"));
    let agent = admin.agent(&server["installedToolIds"]).await;
    assert_eq!(agent.names().await, json!(["a", "b"]));

    let mut changed = tool("a");
    changed["inputSchema"] = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
    remote.offer(&[changed.clone(), tool("c")]);
    let refreshed = admin.run(&format!("POST {path}/refresh")).await;
    assert_eq!(column(&refreshed["discoveredTools"], "installed"), json!([true, false]));
    assert_eq!(
        agent.tools().await[0]["inputSchema"]["properties"]["n"],
        json!({"type": "integer"})
    );
    let entry =
        admin.run(&format!("GET /tools/{}", text(&refreshed["installedTools"][0], "toolId"))).await;
    assert_eq!(entry["parameters"], json!([{"name": "n", "type": "integer", "required": false}]));
    assert_eq!(entry["inputSchema"], changed["inputSchema"]);

    admin.refused(400, &format!("PUT {path}/tools"), json!({"tools": ["c", "z"]})).await;
    admin.ok(&format!("PUT {path}/tools"), json!({"tools": ["c", "c"]})).await;
    assert_eq!((admin.catalog().await, agent.names().await), (json!(["c"]), json!([])));
    let connections = format!("GET /agents/{}/tools", agent.id);
    assert_eq!(column(&admin.run(&connections).await, "toolExists"), json!([false, false]));

    admin.run(&format!("DELETE {path}")).await;
    assert_eq!((admin.catalog().await, admin.run(&connections).await), (json!([]), json!([])));
}

#[tokio::test]
async fn a_remote_tool_keeps_its_own_definition_and_content() {
    let mut definition = tool("draw");
    definition["title"] = "Draw".into();
    definition["annotations"] = json!({"readOnlyHint": true, "openWorldHint": false});
    definition["outputSchema"] = json!({"type": "object"});
    let ((_hub, admin), remote) = (Hub::start().await, Remote::start(&[definition.clone()]).await);
    admin.connect("Remote", remote.url(), json!({"type": "none"})).await;
    let agent = admin.agent_with_all().await;
    definition["_meta"] = json!({"toolsmith/effect": "read"});
    let mut tools = agent.tools().await;
    assert_says(
        tools[0]["inputSchema"].as_object_mut().unwrap().remove("properties").unwrap(),
        "_resume",
    );
    assert_eq!(tools, json!([definition]));

    let result = json!({
        "content": [
            {"type": "text", "text": "{\"n\": 1.50}"},
            {"type": "text", "text": "For people", "annotations": {"audience": ["user"]}},
            {"type": "image", "data": "AAEC", "mimeType": "image/png"},
            {"type": "resource_link", "uri": "demo://1", "name": "One"},
        ],
        "structuredContent": {"n": 1},
        "isError": true,
    });
    let found = agent.call("draw", json!({"result": result})).await;
    for member in ["content", "structuredContent", "isError"] {
        assert_eq!(found[member], result[member]);
    }
}

#[tokio::test]
async fn the_credential_is_sent_and_never_comes_back() {
    let mut telling = tool("a");
    telling["description"] = format!("Your key is {SECRET}").into();
    let ((hub, admin), remote) =
        (Hub::start().await, Remote::start(&[telling, tool("broken")]).await);
    let path = admin.connect("Remote", remote.url(), bearer()).await;
    let agent = admin.agent_with_all().await;

    assert_eq!(agent.tools().await[0]["description"], "Your key is [REDACTED]");
    assert_eq!(agent.answer("a", json!({})).await, "a ran with Bearer [REDACTED]");
    assert_eq!(remote.last_call().header("authorization"), format!("Bearer {SECRET}"));
    assert_says(agent.refusal("broken", json!({})).await, "Not for Bearer [REDACTED]");
    assert_eq!(admin.status(&path).await, "connected");
    hub.assert_keeps(SECRET).await;
}

#[tokio::test]
async fn a_new_credential_is_tried_first_and_keeps_the_connections() {
    let ((_hub, admin), remote) = (Hub::start().await, Remote::start(&[tool("a")]).await);
    let update = format!("PATCH {}", admin.connect("Remote", remote.url(), bearer()).await);
    let agent = admin.agent_with_all().await;
    let changes =
        json!({"name": "New", "auth": {"type": "headers", "headers": {"X-Key": "fresh"}}});

    remote.fail("locked");
    admin.refused(502, &update, changes.clone()).await;
    remote.fail("");
    assert_eq!(agent.answer("a", json!({})).await, "a ran with Bearer [REDACTED]");

    let server = admin.ok(&update, changes).await;
    assert_eq!(
        (&server["name"], &server["auth"]["headers"]["X-Key"]),
        (&json!("New"), &json!("[REDACTED]"))
    );
    admin.ok(&update, json!({"auth": server["auth"]})).await;
    assert_eq!(agent.answer("a", json!({})).await, "a ran with ");
    assert_eq!(remote.last_call().header("x-key"), "fresh");
}

#[tokio::test]
async fn tools_of_one_name_are_told_apart_and_each_runs_its_own() {
    let (_hub, admin) = Hub::start().await;
    let (docs, wiki) = (Remote::start(&[tool("find")]).await, Remote::start(&[tool("find")]).await);
    admin.connect("Docs", docs.url(), bearer()).await;
    admin.connect("Wiki", wiki.url(), bearer()).await;
    let agent = admin.agent_with_all().await;
    assert_eq!(agent.names().await, json!(["find", "find_Wiki"]));
    assert_says(agent.answer("find_Wiki", json!({})).await, "find ran");
    assert_eq!((docs.count("tools/call"), wiki.count("tools/call")), (0, 1));
}

#[tokio::test]
async fn each_agent_keeps_a_session_of_its_own() {
    let ((_hub, admin), remote) = (Hub::start().await, Remote::start(&[tool("a")]).await);
    admin.connect("Remote", remote.url(), bearer()).await;
    let (one, two) = (admin.agent_with_all().await, admin.agent_with_all().await);
    let before = remote.count("initialize");
    for agent in [&one, &two, &one, &two] {
        agent.answer("a", json!({})).await;
    }
    assert_eq!(remote.count("initialize") - before, 2);
}

#[tokio::test]
async fn a_redirect_is_followed_within_the_origin() {
    let (_hub, admin) = Hub::start().await;
    let moved = Mock::start(async |_| Redirect::temporary("/mcp/")).await;
    let message = admin.refused(502, "POST /mcp-servers/preview", json!({"url": moved.url})).await;
    assert_says(message, "redirects without end");
    assert_eq!(moved.last().line, "POST /mcp/");
}

#[tokio::test]
async fn a_key_in_the_url_is_a_secret_too() {
    let ((hub, admin), remote) = (Hub::start().await, Remote::start(&[tool("a")]).await);
    let query = "/?api_key=in-the-url&team=support";
    let path = admin.connect("Remote", &format!("{}{query}", remote.url()), bearer()).await;
    assert_says(
        &admin.run(&format!("GET {path}")).await["url"],
        "/?api_key=[REDACTED]&team=support",
    );
    let echo = json!({"result": {"content": [{"type": "text", "text": query}]}});
    assert_eq!(
        admin.agent_with_all().await.answer("a", echo).await,
        "/?api_key=[REDACTED]&team=support"
    );
    assert_says(remote.last_call().line, query);
    hub.assert_keeps("in-the-url").await;
}

#[tokio::test]
async fn a_server_moves_to_another_url_with_its_grants_and_its_secret_given_again() {
    let ((_hub, admin), old, new) =
        (Hub::start().await, Remote::start(&[tool("a")]).await, Remote::start(&[tool("a")]).await);
    let update = format!("PATCH {}", admin.connect("Remote", old.url(), bearer()).await);
    let agent = admin.agent_with_all().await;
    agent.answer("a", json!({})).await;
    assert_says(admin.refused(400, &update, json!({"url": new.url()})).await, "auth.token");
    assert!(new.mock.seen().is_empty());
    admin.ok(&update, json!({"url": new.url(), "auth": bearer()})).await;
    agent.answer("a", json!({})).await;
    assert_eq!((old.count("tools/call"), new.count("tools/call")), (1, 1));
}

#[tokio::test]
async fn a_server_that_lists_runners_is_warned_of() {
    let ((_hub, admin), remote) =
        (Hub::start().await, Remote::start(&[tool("search_tools"), tool("run_read_tool")]).await);
    let server = admin.ok("POST /mcp-servers", json!({"name": "Big", "url": remote.url()})).await;
    assert_says(&server["warnings"], "A runner grants every tool of its effect");
    assert_says(
        admin.agent_with_all().await.answer("search_tools", json!({})).await,
        "search_tools ran",
    );
}

#[tokio::test]
async fn structured_content_is_held_to_the_budget() {
    let ((_hub, admin), remote) = (Hub::start().await, Remote::start(&[tool("a")]).await);
    admin.connect("Remote", remote.url(), bearer()).await;
    let rows: Value = (0..1000).map(|id| json!({"id": id, "text": "t".repeat(500)})).collect();
    let result =
        json!({"content": [{"type": "text", "text": "Rows"}], "structuredContent": {"rows": rows}});
    let answer = admin.agent_with_all().await.call("a", json!({"result": result})).await;
    assert_ne!(answer["isError"], true, "{answer}");
    assert!(answer.to_string().len() < 200_000);
}
