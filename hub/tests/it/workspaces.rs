//! A workspace's keys, and its limits.

use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_viewer_reads_everything_and_changes_nothing() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &["GET /a a"]).await;
    let custom = admin.enable(json!({"method": "GET", "url": api.url}), json!([])).await;
    let (agent, tool) = (admin.agent_with_all().await, admin.tool_id("a").await);
    let made = admin.ok("POST /keys", json!({"name": "Audit", "role": "viewer"})).await;
    let viewer = Admin::new(&admin.url, text(&made, "key")).await;
    let before = admin.run("GET /activity?kind=change").await;

    // Every route of the document, so that a new one cannot be missed.
    for (path, item) in admin.document["paths"].as_object().unwrap() {
        let mut target = path
            .replace("{agentId}", &agent.id)
            .replace("{toolId}", &tool)
            .replace("{appId}", &app);
        target = target.replace("/api-tools/{integrationId}", &custom).replace(['{', '}'], "");
        for method in
            ["post", "put", "patch", "delete"].into_iter().filter(|method| item[method].is_object())
        {
            let body = match item[method]["operationId"].as_str().unwrap() {
                // These send and store nothing.
                "preview_api_tool" | "preview_toolset_update" => continue,
                "create_agent" | "call_agent_tool" => json!({"name": "a"}),
                "create_key" => json!({"name": "a", "role": "admin"}),
                "connect_agent_tool" => json!({"toolId": tool}),
                "connect_agent_tools" => json!({"toolIds": []}),
                "update_agent_tool_status" => json!({"status": "inactive"}),
                "grant_toolset" => json!({"toolsetId": "a"}),
                "preview_mcp_server" => json!({"url": api.url}),
                "connect_mcp_server" => json!({"name": "a", "url": api.url}),
                "set_sign_in" => json!({"issuer": api.url, "clientId": "a"}),
                "sync_mcp_server_tools" => json!({"tools": []}),
                "create_api_tool" => {
                    json!({"name": "a", "description": "A", "request": {"method": "GET", "url": api.url}})
                }
                _ => Value::Null,
            };
            viewer.refused(403, &format!("{} {target}", method.to_uppercase()), body).await;
        }
    }
    assert!(api.seen().is_empty());
    assert_eq!(viewer.run("GET /activity?kind=change").await, before);
    assert_eq!(viewer.run("GET /activity?kind=refusal").await[0]["actorName"], "Audit");
    for tool in viewer.management().tools().await.as_array().unwrap() {
        assert!(
            tool["annotations"]["readOnlyHint"] == true && tool["name"] != "preview_mcp_server",
            "{tool}"
        );
    }
    let listed = admin.management().names().await;
    assert!(listed.as_array().unwrap().len() > 40 && !listed.to_string().contains("search_tools"));
}

#[tokio::test]
async fn keys_are_revoked_one_by_one_but_not_the_last_admins() {
    let (_hub, admin) = Hub::start().await;
    let made = admin.ok("POST /keys", json!({"name": "Deploy", "role": "admin"})).await;
    let deploy = Admin::new(&admin.url, text(&made, "key")).await;
    let keys = deploy.run("GET /keys").await;
    assert_eq!(
        (column(&keys, "name"), column(&keys, "key")),
        (json!(["Command line", "Deploy"]), json!([null, null]))
    );
    deploy.run(&format!("DELETE /keys/{}", text(&keys[0], "id"))).await;
    admin.refused(401, "GET /keys", Value::Null).await;
    deploy.refused(409, &format!("DELETE /keys/{}", text(&made, "id")), Value::Null).await;
}

#[tokio::test]
async fn a_workspace_at_its_limits_holds_up_no_other() {
    let flags = [
        "--allow-private",
        "--timeout-seconds=600",
        "--workspace-calls=2",
        "--workspace-installs=1",
    ];
    let ((hub, busy), remote, stuck) =
        (Hub::with(&flags).await, Remote::start(&[tool("a")]).await, Remote::start(&[]).await);
    busy.connect("Remote", remote.url(), bearer()).await;
    let agent = busy.agent_with_all().await;
    stuck.fail("slow");
    let (previewer, preview) = (busy.clone(), json!({"url": stuck.url()}));
    tokio::spawn(async move { previewer.send("POST /mcp-servers/preview", preview).await });
    let hang =
        |agent: Agent| tokio::spawn(async move { agent.call("a", json!({"hang": true})).await });
    let hanging = [hang(agent.clone()), hang(agent.clone())];
    eventually(async || remote.count("tools/call") == 2 && !stuck.mock.seen().is_empty()).await;

    assert_eq!(agent.status().await, 429);
    assert_says(
        busy.refused(429, "POST /mcp-servers/preview", json!({"url": remote.url()})).await,
        "1 installs",
    );
    let other = hub.admin("two").await;
    other.connect("Remote", remote.url(), bearer()).await;
    other.agent_with_all().await.answer("a", json!({})).await;

    hanging[0].abort();
    eventually(async || agent.status().await == 200).await;
}

#[tokio::test]
async fn a_workspaces_sessions_make_room_only_among_themselves() {
    let ((hub, crowded), remote) = (
        Hub::with(&["--allow-private", "--workspace-sessions=1"]).await,
        Remote::start(&[tool("a")]).await,
    );
    let quiet = hub.admin("two").await;
    for admin in [&crowded, &quiet] {
        admin.connect("Remote", remote.url(), bearer()).await;
    }
    let (first, second, alone) = (
        crowded.agent_with_all().await,
        crowded.agent_with_all().await,
        quiet.agent_with_all().await,
    );
    let before = remote.count("initialize");
    for agent in [&alone, &first, &second, &first, &alone] {
        agent.answer("a", json!({})).await;
    }
    assert_eq!(remote.count("initialize") - before, 4);
}
