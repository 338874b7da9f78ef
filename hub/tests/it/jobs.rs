//! An app's saved jobs.

use serde_json::{Value, json};

use crate::support::*;

const OPERATIONS: [&str; 2] = ["GET /orders list owner", "POST /orders order owner"];

fn config(most: u64) -> Value {
    let script = "await call('list', input.list); await call('order', input.order); return 1";
    json!({"jobs": [{"name": "restock", "description": "Restock", "script": script,
        "input": {"properties": {"list": {"default": {}}, "order": {"default": {}}}},
        "reads": ["list"], "writes": {"order": most}}]})
}

/// Installs the app, and answers the line that changes it and an agent that has only its job.
async fn install(admin: &Admin, api: &Mock) -> (String, Agent) {
    let document = document_of(&OPERATIONS);
    let app =
        json!({"name": "Shop", "document": document, "baseUrl": api.url, "config": config(1)});
    let update = format!("PATCH /apps/{}", text(&admin.ok("POST /apps", app).await, "id"));
    (update, admin.agent(&json!([admin.tool_id("restock").await])).await)
}

async fn pin(admin: &Admin, agent: &Agent, tool: &str, owner: &str) {
    let line = format!("PUT /agents/{}/tools/{}", agent.id, admin.tool_id(tool).await);
    admin.ok(&line, json!({"status": "active", "pins": {"owner": owner}})).await;
}

/// The requests of one run, which may fail.
async fn run(agent: &Agent, api: &Mock, arguments: Value) -> Vec<String> {
    let before = api.seen().len();
    agent.call("restock", arguments).await;
    api.seen().into_iter().skip(before).map(|seen| seen.line).collect()
}

#[tokio::test]
async fn its_own_grant_is_enough_and_gives_no_other_tool() {
    let ((hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let (update, agent) = install(&admin, &api).await;
    let mut with_file = config(1);
    with_file["jobs"][0]["file"] = "restock.js".into();
    assert_says(admin.refused(400, &update, json!({"config": with_file})).await, "`script`");

    let (_hub, admin) = hub.restart(&["--allow-private"]).await;
    let agent = agent.at(&admin);
    assert_eq!(agent.names().await, json!(["restock"]));
    assert_eq!(run(&agent, &api, json!({})).await, ["GET /orders", "POST /orders"]);
    let (_, reply) = agent.post("tools/call", json!({"name": "order", "arguments": {}})).await;
    assert_eq!(reply["error"]["message"], "Tool order not found");
    eventually(async || admin.run("GET /activity").await.to_string().contains("restock/order"))
        .await;
}

#[tokio::test]
async fn the_grants_pins_and_the_agents_bind_every_call() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let (_, agent) = install(&admin, &api).await;
    let order = json!({"toolId": admin.tool_id("order").await, "pins": {"owner": "acme"}});
    admin.ok(&format!("POST /agents/{}/tools", agent.id), order).await;
    assert_eq!(run(&agent, &api, json!({})).await, ["GET /orders", "POST /orders?owner=acme"]);
    assert_eq!(run(&agent, &api, json!({"order": {"owner": "rival"}})).await, ["GET /orders"]);

    pin(&admin, &agent, "restock", "acme").await;
    let both = ["GET /orders?owner=acme", "POST /orders?owner=acme"];
    assert_eq!(run(&agent, &api, json!({"list": {"owner": "acme"}})).await, both);
    assert_eq!(run(&agent, &api, json!({"list": {"owner": "rival"}})).await, [""; 0]);

    // No order could obey both pins.
    pin(&admin, &agent, "restock", "{{workspace.id}}").await;
    let sent = run(&agent, &api, json!({})).await;
    assert!(
        sent.len() == 1
            && sent[0].starts_with("GET /orders?owner=")
            && !sent[0].contains("workspace"),
        "{sent:?}"
    );
}

#[tokio::test]
async fn a_held_tool_holds_its_job_though_no_agent_has_the_tool() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let (update, agent) = install(&admin, &api).await;
    pin(&admin, &agent, "restock", "acme").await;
    for (changes, name, reason) in [
        (
            json!({"document": document_of(&[OPERATIONS[0], "POST /refunds order owner"])}),
            "order",
            "Its method or its path has changed",
        ),
        (
            json!({"document": document_of(&[OPERATIONS[0], "POST /refunds order holder"])}),
            "order",
            "It has lost the pinned argument `owner`",
        ),
        (json!({"config": config(9)}), "restock", "It may now call order 9 times instead of 1"),
    ] {
        admin.ok(&update, changes).await;
        let held = admin.run("GET /tool-changes").await;
        assert_eq!((column(&held, "name"), &held[0]["reasons"]), (json!([name]), &json!([reason])));
        assert_eq!(agent.names().await, json!([]));
        let job = admin.run(&format!("GET /tools/{}", admin.tool_id("restock").await)).await;
        assert_eq!(job["held"], true);
        admin.ok(&format!("POST /tool-changes/{}/approve", text(&held[0], "id")), json!({})).await;
        assert_eq!(agent.names().await, json!(["restock"]));
    }
    admin.ok(&update, json!({"config": config(2)})).await;
    assert_eq!(agent.names().await, json!(["restock"]));
}

#[tokio::test]
async fn a_job_of_the_gallery_goes_with_a_tool_that_a_workspace_takes_away() {
    let (apps, api) = (tempfile::tempdir().unwrap(), Mock::echo().await);
    let folder = apps.path().join("shop");
    std::fs::create_dir(&folder).unwrap();
    let job = "[[jobs]]\nname = 'once'\ndescription = 'Order'\nfile = 'once.js'\nwrites.order = 1";
    for (name, content) in [
        ("openapi.json", document_of(&OPERATIONS).to_string()),
        ("toolsmith.toml", format!("spec = 'openapi.json'\n{job}")),
        ("once.js", "await call('order')".to_owned()),
    ] {
        std::fs::write(folder.join(name), content).unwrap();
    }
    let (_hub, admin) =
        Hub::with(&["--allow-private", "--apps", apps.path().to_str().unwrap()]).await;
    let app = json!({"gallery": "shop", "baseUrl": api.url, "config": config(1)});
    let update = format!("PATCH /apps/{}", text(&admin.ok("POST /apps", app).await, "id"));
    assert_eq!(admin.catalog().await, json!(["list", "order", "once", "restock"]));
    admin.ok(&update, json!({"config": "exclude.effects = ['write']"})).await;
    assert_eq!(admin.catalog().await, json!(["list"]));
}
