//! Why an agent has a tool, what it costs to share one, and the record of each gain and loss.

use serde_json::{Value, json};

use crate::support::*;

const SHOP: [&str; 3] = ["GET /a a owner", "GET /b b owner", "GET /c c owner"];

/// The action and the detail of each change that the filter finds, oldest first.
async fn changes(admin: &Admin, filter: &str) -> Vec<String> {
    let rows = admin.run(&format!("GET /activity?kind=change&{filter}")).await;
    let line =
        |row: &Value| format!("{}: {}", text(row, "action"), row["detail"].as_str().unwrap_or(""));
    rows.as_array().unwrap().iter().rev().map(line).collect()
}

#[tokio::test]
async fn settings_change_no_reason_and_end_with_the_last_one() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &SHOP).await;
    let (a, b) = (admin.tool_id("a").await, admin.tool_id("b").await);
    let agent = admin.agent(&json!([b])).await;
    let toolset = admin.toolset(&agent, json!({"rules": [{"connectorId": app}]})).await;
    let path = format!("/agents/{}", agent.id);
    for (id, changes) in [
        (&a, json!({"status": "active", "pins": {"owner": "acme"}})),
        (&b, json!({"status": "inactive"})),
        (&b, json!({"status": "active"})),
    ] {
        admin.ok(&format!("PUT {path}/tools/{id}"), changes).await;
    }
    admin.ok(&format!("POST {path}/tools"), json!({"toolId": a})).await;
    admin.run(&format!("DELETE {path}/tools/{a}")).await;
    assert_says(agent.answer("a", json!({})).await, "owner=acme");

    admin.run(&format!("DELETE {path}/toolsets/{toolset}")).await;
    assert_eq!(column(&admin.run(&format!("GET {path}/tools")).await, "name"), json!(["b"]));
    admin.ok(&format!("POST {path}/toolsets"), json!({"toolsetId": toolset})).await;
    assert_says(agent.answer("a", json!({"owner": "other"})).await, "owner=other");
}

#[tokio::test]
async fn a_trim_covers_tools_that_are_away_and_outlasts_granting_all() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &SHOP).await;
    let agent = admin.agent(&json!([])).await;
    let toolset = admin.toolset(&agent, json!({"rules": [{"connectorId": app}]})).await;
    let path = format!("/agents/{}", agent.id);
    agent.answer("a", json!({})).await;
    admin.reinstall(&app, &SHOP[..2]).await;
    admin.run(&format!("POST {path}/trim")).await;
    admin.reinstall(&app, &SHOP).await;
    assert_eq!(agent.names().await, json!(["a"]));

    let all = json!({"toolIds": [admin.tool_id("a").await, admin.tool_id("b").await]});
    assert_eq!(admin.ok(&format!("POST {path}/connections"), all).await["toolCount"], 1);
    admin.run(&format!("DELETE {path}/toolsets/{toolset}")).await;
    let rows = admin.run(&format!("GET {path}/tools")).await;
    assert_eq!(column(&rows, "status"), json!(["active", "inactive"]));
}

#[tokio::test]
async fn the_engines_own_arguments_cannot_be_pinned() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let record = json!({"type": "object", "properties": {"id": {}, "line": {}, "body": {}}});
    let answer = json!({"description": "It.", "content": {"application/json": {"schema": record}}});
    let mut document = document_of(&["GET /a a fields"]);
    document["paths"]["/a"]["get"]["responses"]["200"] = answer;
    let app = admin
        .ok("POST /apps", json!({"name": "A", "document": document, "baseUrl": api.url}))
        .await;
    let (id, agent) = (admin.tool_id("a").await, admin.agent(&json!([])).await);
    let put = format!("PUT /agents/{}/tools/{id}", agent.id);
    let pinned = |pins: Value| json!({"status": "active", "pins": pins});
    admin.ok(&put, pinned(json!({"fields": "line"}))).await;
    assert_says(agent.answer("a", json!({})).await, "GET /a?fields=line");

    // Once the API has no `fields` of its own, the name is the engine's.
    document["paths"]["/a"]["get"]["parameters"] = json!([]);
    admin.ok(&format!("PATCH /apps/{}", text(&app, "id")), json!({"document": document})).await;
    for name in ["fields", "_resume"] {
        let (status, error) = admin.send(&put, pinned(json!({name: ["line"]}))).await;
        assert_eq!((status, text(&error, "field")), (400, &*format!("pins.{name}")));
        assert_says(&error["message"], "cannot be pinned");
    }
}

#[tokio::test]
async fn nobody_calls_as_a_paused_agent() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    admin.install(&api, &SHOP).await;
    let path = format!("/agents/{}", admin.agent_with_all().await.id);
    admin.ok(&format!("PATCH {path}"), json!({"status": "paused"})).await;
    assert_says(
        admin.refused(403, &format!("POST {path}/calls"), json!({"name": "a"})).await,
        "paused",
    );
    assert!(api.seen().is_empty());
    assert_eq!(
        column(&admin.run("GET /activity?outcome=failed").await, "outcome"),
        json!(["PAUSED"])
    );
}

#[tokio::test]
async fn each_gain_and_loss_is_found_by_its_agent_and_its_tool_with_its_cause() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &SHOP).await;
    let (a, b) = (admin.tool_id("a").await, admin.tool_id("b").await);
    let (agent, keeper) = (admin.agent(&json!([])).await, admin.agent(&json!([a])).await);
    let toolset = admin.toolset(&agent, json!({})).await;
    admin.ok(&format!("POST /agents/{}/toolsets", keeper.id), json!({"toolsetId": toolset})).await;
    let key = admin.ok("POST /keys", json!({"name": "Ada", "role": "admin"})).await;
    let ada = Admin { key: text(&key, "key").to_owned(), ..admin.clone() };

    let edit = format!("/toolsets/{toolset}");
    ada.ok(&format!("PATCH {edit}"), json!({"toolIds": [a, b]})).await;
    let losses = admin.ok(&format!("POST {edit}/preview"), json!({"toolIds": []})).await;
    assert_eq!(column(&losses, "toolCount"), json!([2, 1]));
    admin.reinstall(&app, &SHOP[1..]).await;
    let held = admin.reinstall(&app, &["DELETE /a a", SHOP[1]]).await;
    let held =
        held.as_array().unwrap().iter().find_map(|one| one["heldChangeId"].as_str()).unwrap();
    admin.run(&format!("POST /tool-changes/{held}/approve")).await;
    admin.run(&format!("DELETE {edit}")).await;
    admin.run(&format!("DELETE /apps/{app}")).await;

    assert_eq!(
        changes(&admin, &format!("agentId={}&toolId={a}", agent.id)).await,
        [
            "gain_tools: Added to the toolset Set: a, b. Agents: Support, Support",
            "lose_tools: Left the catalog. Agents: Support, Support",
            "gain_tools: No longer held. Agents: Support, Support",
            "lose_tools: Deleted with the toolset Set: a, b. Agents: Support, Support",
        ]
    );
    assert_eq!(
        changes(&admin, &format!("agentId={}&toolId={a}", keeper.id)).await,
        [
            "connect_agent_tool: granted directly, active",
            "lose_tools: Left the catalog. Agents: Support, Support",
            "gain_tools: No longer held. Agents: Support, Support",
            "lose_tools: The connector was deleted",
        ]
    );
    let by_ada = format!("actorId={}", text(&key, "id"));
    let rows = admin.run(&format!("GET /activity?{by_ada}&toolId={b}")).await;
    assert_eq!(
        (column(&rows, "actorName"), column(&rows, "toolName")),
        (json!(["Ada"]), json!(["b"]))
    );
    assert_eq!(changes(&admin, &by_ada).await[1], "update_toolset: Set: added 2 tools");
}

#[tokio::test]
async fn agents_that_share_toolsets_share_their_rows_and_a_report_names_twenty() {
    let ((hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let mut toolsets = Vec::new();
    for name in ["One", "Two"] {
        let app = json!({"name": name, "document": document(50), "baseUrl": api.url});
        let app = admin.ok("POST /apps", app).await["id"].take();
        let toolset = json!({"name": name, "rules": [{"connectorId": app}]});
        toolsets.push((app, admin.ok("POST /toolsets", toolset).await["id"].take()));
    }
    let (tools, mut agents) = (column(&admin.run("GET /tools").await, "id"), Vec::new());
    for own in 0..22 {
        let agent = admin.agent(&json!([])).await;
        for (_, id) in &toolsets {
            admin
                .ok(&format!("POST /agents/{}/toolsets", agent.id), json!({"toolsetId": id}))
                .await;
        }
        let off = format!("PUT /agents/{}/tools/{}", agent.id, tools[own].as_str().unwrap());
        admin.ok(&off, json!({"status": "inactive"})).await;
        agents.push(agent);
    }
    // Fifty names have a suffix. The activity lists each toolset's tools, and each agent.
    assert_eq!(hub.database.count("SELECT COUNT(*) FROM tool_names").await, 50);
    assert!(hub.database.count("SELECT COUNT(*) FROM activity_lists").await < 300);

    let found = agents[0].answer("search_tools", json!({"query": "thing 0", "limit": 2})).await;
    let found = column(&found.parse::<Value>().unwrap()["tools"], "name");
    assert!(found[0] == "get_thing_0_Two" && found[1] != "get_thing_0", "{found}");

    let app = format!("/apps/{}", toolsets[0].0.as_str().unwrap());
    let report = admin.ok(&format!("PATCH {app}"), json!({"document": document(49)})).await;
    for report in [&report["changes"][0], &admin.run(&format!("DELETE {app}")).await] {
        assert_eq!(
            (report["agents"].as_array().unwrap().len(), &report["agentCount"]),
            (20, &json!(22))
        );
    }
}

#[tokio::test]
async fn agents_that_share_a_catalog_keep_their_own_names_and_pin_values() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    admin.install(&api, &SHOP).await;
    let pinned = json!({"toolId": admin.tool_id("a").await, "pins": {"owner": "{{agent.name}}"}});
    for name in ["Ada", "Bo"] {
        let agent = admin.agent(&json!([])).await;
        admin.ok(&format!("PATCH /agents/{}", agent.id), json!({"name": name})).await;
        admin.ok(&format!("POST /agents/{}/tools", agent.id), pinned.clone()).await;
        assert_says(agent.answer("a", json!({})).await, &format!("owner={name}"));
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        assert_eq!(agent.post("initialize", hello).await.1["result"]["serverInfo"]["title"], name);
    }
}

#[tokio::test]
async fn a_toolsets_agents_are_still_served_after_its_server_is_signed_in_to_again() {
    let ((_hub, admin), remote) = (Hub::start().await, Remote::start(&[tool("a")]).await);
    let auth = json!({"type": "oauth", "clientId": "hub"});
    let server = admin.connect("Remote", remote.url(), auth).await;
    admin.sign_in(&server, "1").await;
    let (id, agent) = (admin.tool_id("a").await, admin.agent(&json!([])).await);
    admin.toolset(&agent, json!({"toolIds": [id]})).await;
    assert_eq!(agent.names().await, json!(["a"]));

    admin.sign_in(&server, "2").await;
    // This moves the connector's shared tools on to its new revision.
    assert_eq!(admin.agent(&json!([id])).await.names().await, json!(["a"]));
    assert_eq!(agent.names().await, json!(["a"]));
}
