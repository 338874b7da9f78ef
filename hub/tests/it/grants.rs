//! Toolsets, pins, names, and agents' keys.

use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_rule_follows_its_connector_and_a_connection_outlasts_it() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &["GET /items items_list", "POST /items items_create"]).await;
    let (agent, other) = (admin.agent(&json!([])).await, admin.agent(&json!([])).await);
    let reads =
        admin.toolset(&agent, json!({"rules": [{"connectorId": app, "effects": ["read"]}]})).await;
    let later = ["GET /items items_list", "POST /items items_create", "GET /carts carts_list"];
    let changes = admin.reinstall(&app, &later).await;
    assert_eq!(column(&changes, "name"), json!(["carts_list"]));
    assert_eq!(column(&changes[0]["agents"], "id"), json!([agent.id]));
    assert_eq!(
        (agent.names().await, other.names().await),
        (json!(["carts_list", "items_list"]), json!([]))
    );

    let tool = format!("/agents/{}/tools/{}", agent.id, admin.tool_id("items_list").await);
    assert_says(
        admin.refused(404, &format!("DELETE {tool}"), Value::Null).await,
        "a toolset gives",
    );
    let off = admin.ok(&format!("PUT {tool}"), json!({"status": "inactive"})).await;
    assert_eq!((&off["isConnected"], &off["toolsets"][0]["id"]), (&json!(false), &json!(reads)));
    assert_eq!(agent.names().await, json!(["carts_list"]));
    admin.ok(&format!("PUT {tool}"), json!({"status": "active"})).await;
    let connect = format!("POST /agents/{}/tools", agent.id);
    admin.ok(&connect, json!({"toolId": off["toolId"]})).await;
    assert_eq!(admin.run(&format!("DELETE {tool}")).await["stillGranted"], true);
    assert_eq!(agent.names().await, json!(["carts_list", "items_list"]));

    admin.ok(&connect, json!({"toolId": off["toolId"]})).await;
    let loss = json!([{"id": agent.id, "name": "Support", "toolCount": 1}]);
    assert_eq!(admin.run(&format!("GET /toolsets/{reads}/dependants")).await, loss);
    assert_eq!(admin.run(&format!("DELETE /toolsets/{reads}")).await["agents"], loss);
    assert_eq!(agent.names().await, json!(["items_list"]));
    assert_eq!(admin.run(&format!("GET /connectors/{app}")).await["agents"], loss);
    assert_eq!(admin.run(&format!("DELETE /apps/{app}")).await["agents"], loss);
    assert_eq!(agent.names().await, json!([]));
}

#[tokio::test]
async fn a_toolset_is_changed_and_revoked_for_all_of_its_agents() {
    let ((hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &["GET /items items_list", "GET /carts carts_list"]).await;
    let (items, agent) = (admin.tool_id("items_list").await, admin.agent(&json!([])).await);
    let toolset = admin.toolset(&agent, json!({"toolIds": [items, items]})).await;
    let holders = admin.run(&format!("GET /tools/{items}/holders")).await;
    assert_eq!(
        (column(&holders, "agentId"), agent.names().await),
        (json!([agent.id]), json!(["items_list"]))
    );

    let update = format!("PATCH /toolsets/{toolset}");
    let carts = admin.run("GET /tools?search=carts_list").await[0]["service"].take();
    admin
        .ok(&update, json!({"toolIds": [], "rules": [{"connectorId": app, "services": [carts]}]}))
        .await;
    assert_eq!(agent.names().await, json!(["carts_list"]));
    assert_eq!(
        column(&admin.run(&format!("GET /tools?toolsetId={toolset}")).await, "name"),
        json!(["carts_list"])
    );
    for (status, changes, words) in [
        (
            400,
            json!({"rules": [{"connectorId": app, "services": ["crats"]}]}),
            "It has: carts, items",
        ),
        (400, json!({"rules": [{"connectorId": app, "effects": []}]}), "cannot be empty"),
        (404, json!({"toolIds": ["none"]}), "none"),
    ] {
        assert_says(admin.refused(status, &update, changes).await, words);
    }

    let stranger = hub.admin("two").await;
    stranger.refused(404, "POST /toolsets", json!({"name": "a", "toolIds": [items]})).await;
    stranger
        .refused(404, "POST /toolsets", json!({"name": "a", "rules": [{"connectorId": app}]}))
        .await;
    let grant = format!("POST /agents/{}/toolsets", stranger.agent(&json!([])).await.id);
    stranger.refused(404, &grant, json!({"toolsetId": toolset})).await;
    for line in [format!("GET /tools/{items}/holders"), format!("GET /connectors/{app}"), update] {
        stranger.refused(404, &line, Value::Null).await;
    }
    assert_eq!(stranger.run(&format!("GET /tools?toolsetId={toolset}")).await, json!([]));

    admin.run(&format!("DELETE /agents/{}/toolsets/{toolset}", agent.id)).await;
    assert_eq!(agent.names().await, json!([]));
}

#[tokio::test]
async fn many_tools_are_connected_in_one_request_or_none_is() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    admin
        .ok("POST /apps", json!({"name": "A", "document": document(300), "baseUrl": api.url}))
        .await;
    let (ids, agent) =
        (column(&admin.run("GET /tools?limit=1000").await, "id"), admin.agent(&json!([])).await);
    let line = format!("POST /agents/{}/connections", agent.id);
    admin.refused(404, &line, json!({"toolIds": [ids[0], "none"]})).await;
    assert_eq!(agent.names().await, json!([]));
    assert_eq!(admin.ok(&line, json!({"toolIds": ids})).await["toolCount"], 300);
    assert_says(
        agent.answer("run_read_tool", json!({"name": "get_thing_299"})).await,
        "/things/299",
    );
}

#[tokio::test]
async fn a_pin_is_sent_and_can_be_neither_seen_nor_set() {
    let ((hub, admin), api) = (Hub::start().await, Mock::echo().await);
    admin.install(&api, &["GET /items list owner api_key limit"]).await;
    let (id, agent) = (admin.tool_id("list").await, admin.agent(&json!([])).await);
    let connect = format!("POST /agents/{}/tools", agent.id);
    for (pins, words) in [
        (json!({"ower": "a"}), "no argument `ower`"),
        (json!({"owner": {"a": 1}}), "owner"),
        (json!({"owner": "{{agent.key}}"}), "placeholder"),
    ] {
        assert_says(admin.refused(400, &connect, json!({"toolId": id, "pins": pins})).await, words);
    }
    let pins = json!({"owner": "of-{{agent.name}}", "api_key": SECRET});
    let shown = admin.ok(&connect, json!({"toolId": id, "pins": pins})).await["pins"].take();
    assert_eq!(shown, json!({"owner": "of-{{agent.name}}", "api_key": "[REDACTED]"}));
    let tool = format!("/agents/{}/tools/{id}", agent.id);
    admin.ok(&format!("PUT {tool}"), json!({"status": "active", "pins": shown})).await;
    admin.ok(&format!("PATCH /agents/{}", agent.id), json!({"name": "Ada"})).await;

    assert!(!agent.tools().await.to_string().contains("owner"));
    assert_eq!(agent.refusal("list", json!({"owner": "other"})).await["code"], "INVALID_INPUT");
    assert_says(agent.answer("list", json!({"limit": "2"})).await, "api_key=[REDACTED]");
    assert_eq!(
        api.last().line,
        "GET /items?owner=of-Ada&api_key=s3cret%2F5150%2Bkey%3D%26more&limit=2"
    );
    hub.assert_keeps(SECRET).await;

    admin.ok(&format!("PUT {tool}"), json!({"status": "active", "pins": {}})).await;
    assert_says(agent.answer("list", json!({"owner": "other"})).await, "owner=other");
}

#[tokio::test]
async fn a_pin_holds_where_the_schema_admits_any_argument() {
    let mut open = tool("find");
    open["inputSchema"] =
        json!({"type": "object", "properties": {"owner": {}}, "required": ["owner"]});
    let ((_hub, admin), remote) = (Hub::start().await, Remote::start(&[open]).await);
    admin.connect("Remote", remote.url(), bearer()).await;
    let agent = admin.agent(&json!([])).await;
    let pinned = json!({"toolId": admin.tool_id("find").await, "pins": {"owner": "{{agent.id}}"}});
    admin.ok(&format!("POST /agents/{}/tools", agent.id), pinned).await;
    for name in ["owner", "Owner"] {
        assert_says(agent.refusal("find", json!({name: "other"})).await, "cannot be set");
    }
    agent.answer("find", json!({})).await;
    assert_says(remote.last_call().body, &format!(r#""owner":"{}""#, agent.id));
    assert_eq!(remote.count("tools/call"), 1);
}

#[tokio::test]
async fn a_name_outlives_namesakes_and_renames() {
    let (_hub, admin) = Hub::start().await;
    let (docs, wiki) =
        (Remote::start(&[tool("find")]).await, Remote::start(&[tool("find"), tool("a.b")]).await);
    let docs_path = admin.connect("Docs", docs.url(), bearer()).await;
    let agent = admin.agent_with_all().await;
    let wiki_path = admin.connect("Wiki", wiki.url(), bearer()).await;
    admin.toolset(&agent, json!({"rules": [{"connectorId": wiki_path.rsplit('/').next()}]})).await;
    assert_eq!(agent.names().await, json!(["a_b", "find", "find_Wiki"]));
    assert_says(agent.answer("a_b", json!({})).await, "a.b ran");
    agent.answer("find", json!({})).await;
    assert_eq!(docs.count("tools/call"), 1);

    admin.ok(&format!("PATCH {wiki_path}"), json!({"name": "Handbook"})).await;
    admin.run(&format!("DELETE {docs_path}")).await;
    assert_eq!(agent.names().await, json!(["a_b", "find_Wiki"]));
}

#[tokio::test]
async fn an_operation_that_is_renamed_keeps_its_grants_and_its_name() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &["GET /items items_list"]).await;
    let agent = admin.agent_with_all().await;
    assert_eq!(
        admin.reinstall(&app, &["GET /items list_items"]).await[0]["heldChangeId"],
        Value::Null
    );
    assert_eq!(
        (admin.catalog().await, agent.names().await),
        (json!(["list_items"]), json!(["items_list"]))
    );
    assert_says(agent.answer("items_list", json!({})).await, "GET /items");
}

#[tokio::test]
async fn a_key_is_replaced_at_once_or_after_a_grace_and_a_pause_keeps_it() {
    let (_hub, admin) = Hub::start().await;
    let first = admin.agent(&json!([])).await;
    let path = format!("/agents/{}", first.id);
    let rotate = async |grace: u32| {
        let rotated = admin.ok(&format!("POST {path}/key"), json!({"graceSeconds": grace})).await;
        Agent { key: text(&rotated, "key").to_owned(), ..first.clone() }
    };
    let second = rotate(3600).await;
    assert_eq!((first.status().await, second.status().await), (200, 200));
    let until = admin.run(&format!("GET {path}")).await["oldKeyUntil"].take();
    let rotated = admin.run(&format!("POST {path}/key")).await;
    assert!(until.is_string() && rotated["oldKeyUntil"].is_null(), "{rotated}");
    assert_eq!(rotated["endedGraceUntil"], until);
    let third = Agent { key: text(&rotated, "key").to_owned(), ..first.clone() };
    assert_eq!(
        (first.status().await, second.status().await, third.status().await),
        (401, 401, 200)
    );
    let fourth = rotate(1).await;
    tokio::time::sleep(std::time::Duration::from_millis(1100)).await;
    assert_eq!((third.status().await, fourth.status().await), (401, 200));
    assert_eq!(admin.run(&format!("GET {path}")).await["oldKeyUntil"], Value::Null);

    for (status, answer) in [("paused", 403), ("active", 200)] {
        admin.ok(&format!("PATCH {path}"), json!({"status": status})).await;
        assert_eq!(fourth.status().await, answer);
    }
}

#[tokio::test]
async fn a_script_runs_across_connectors_once_it_is_switched_on_and_each_call_is_recorded() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    admin.install(&api, &["GET /items list"]).await;
    admin.enable(json!({"method": "GET", "url": api.url.clone() + "/custom"}), json!([])).await;
    let agent = admin.agent_with_all().await;
    assert_eq!(agent.names().await, json!(["fetch", "list"]));

    admin.ok(&format!("PATCH /agents/{}", agent.id), json!({"scripts": true})).await;
    let code = "return [(await call(`list`)).line, (await call(`fetch`)).line]";
    assert_says(
        agent.answer("run_read_script", json!({"script": code})).await,
        r#"["GET /items","GET /custom"]"#,
    );
    let calls = admin.run("GET /activity?kind=call").await;
    assert_eq!(column(&calls, "toolName"), json!(["run_read_script", "fetch", "list"]));
}

#[tokio::test]
async fn agents_and_their_tools_are_found_by_a_part_of_their_names() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = admin.install(&api, &["GET /a get_a", "GET /b getXa", "GET /c other"]).await;
    let tools = format!("/agents/{}/tools", admin.agent_with_all().await.id);
    admin.ok("POST /agents", json!({"name": "100% Sales!"})).await;
    admin
        .ok(&format!("PUT {tools}/{}", admin.tool_id("getXa").await), json!({"status": "inactive"}))
        .await;
    admin.reinstall(&app, &["GET /a get_a", "GET /b getXa"]).await;
    let names = async |path: &str| column(&admin.run(&format!("GET {path}")).await, "name");

    for part in ["%25", "sALES!"] {
        assert_eq!(names(&format!("/agents?name={part}")).await, json!(["100% Sales!"]));
    }
    for (query, name) in
        [("name=T_A", "get_a"), ("status=inactive", "getXa"), ("toolExists=false", "other")]
    {
        assert_eq!(names(&format!("{tools}?{query}")).await, json!([name]));
    }
}

#[tokio::test]
async fn agents_and_keys_of_one_name_have_labels_that_differ() {
    let (_hub, admin) = Hub::start().await;
    for (list, mut new) in [("/agents", json!({})), ("/keys", json!({"role": "viewer"}))] {
        let mut labels = Vec::new();
        for name in ["Twin", "Twin", "Single"] {
            new["name"] = name.into();
            let made = admin.ok(&format!("POST {list}"), new.clone()).await;
            labels.push(format!("{name} ({})", &text(&made, "id")[30..]));
        }
        labels[2] = "Single".into();
        let found = column(&admin.run(&format!("GET {list}")).await, "label");
        assert!(found.as_array().unwrap().ends_with(json!(labels).as_array().unwrap()), "{found}");
    }
}
