//! Keys, agents, connections and the agents' endpoints.

use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::support::*;

/// A hub whose catalog holds `count` reads of an echoing API.
async fn with_things(count: usize) -> (Hub, Admin, Value) {
    let ((hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let app = json!({"name": "Things", "document": document(count), "baseUrl": api.url});
    admin.ok("POST /apps", app).await;
    let ids = column(&admin.run("GET /tools").await, "id");
    (hub, admin, ids)
}

#[tokio::test]
async fn an_agent_sees_exactly_its_active_tools_after_every_change() {
    let (_hub, admin, ids) = with_things(2).await;
    let (agent, other) = (admin.agent(&json!([])).await, admin.agent(&ids).await);
    let tools = format!("/agents/{}/tools", agent.id);
    let first = format!("{tools}/{}", ids[0].as_str().unwrap());
    let set = async |status| admin.ok(&format!("PUT {first}"), json!({"status": status})).await;

    set("inactive").await;
    assert_eq!(
        (admin.run(&format!("GET {tools}")).await, agent.names().await),
        (json!([]), json!([]))
    );
    assert_eq!(set("active").await, set("active").await);
    assert_eq!(agent.names().await, json!(["get_thing_0"]));
    assert_says(agent.answer("get_thing_0", json!({})).await, "GET /things/0");
    admin.refused(409, &format!("POST {tools}"), json!({"toolId": ids[0]})).await;

    set("inactive").await;
    let (_, reply) = agent.post("tools/call", json!({"name": "get_thing_0"})).await;
    assert_eq!(reply["error"]["message"], "Tool get_thing_0 not found");
    let available = admin.run(&format!("GET /agents/{}/available-tools", agent.id)).await;
    assert_eq!(column(&available, "isConnected"), json!([true, false]));
    assert_eq!(column(&available, "connectionStatus"), json!(["inactive", null]));

    admin.run(&format!("DELETE {first}")).await;
    admin.refused(404, &format!("DELETE {first}"), Value::Null).await;
    assert_eq!(other.names().await, admin.catalog().await);
    admin.run(&format!("DELETE /agents/{}", other.id)).await;
    assert_eq!(other.post("tools/list", json!({})).await.0, 401);
    assert_eq!(admin.catalog().await, json!(["get_thing_0", "get_thing_1"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn of_many_connects_at_once_one_succeeds() {
    let (_hub, admin, ids) = with_things(1).await;
    let line = format!("POST /agents/{}/tools", admin.agent(&json!([])).await.id);
    let mut connects = JoinSet::new();
    for _ in 0..8 {
        let (admin, line, body) = (admin.clone(), line.clone(), json!({"toolId": ids[0]}));
        connects.spawn(async move { admin.send(&line, body).await.0 });
    }
    let mut statuses = connects.join_all().await;
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 409, 409, 409, 409, 409, 409, 409]);
}

#[tokio::test]
async fn lists_are_paged_and_filtered() {
    let (_hub, admin, ids) = with_things(12).await;
    let (mut found, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(at) = cursor {
        let (_, page) = admin.send(&format!("GET /tools?limit=4&cursor={at}"), Value::Null).await;
        found.push(column(&page["data"], "id"));
        cursor = page["meta"]["nextCursor"].as_str().map(str::to_owned);
    }
    assert_eq!(json!(found), json!(ids.as_array().unwrap().chunks(4).collect::<Vec<_>>()));

    let names = async |query| column(&admin.run(&format!("GET /tools?{query}")).await, "name");
    assert_eq!(names("search=reading+things+11&kind=integration").await[0], "get_thing_11");
    assert_eq!(names("search=t_thing_10").await[0], "get_thing_10");
    let (_, page) = admin.send("GET /tools?search=things&limit=7", Value::Null).await;
    let rest = admin
        .run(&format!("GET /tools?search=things&cursor={}", text(&page["meta"], "nextCursor")))
        .await;
    let both = [&page["data"], &rest].into_iter().flat_map(|page| page.as_array().unwrap().clone());
    assert_eq!(both.collect::<Value>(), admin.run("GET /tools?search=things").await);
    for query in
        ["kind=mcp", "search=%25", "search=thing&effect=write", "connectorId=%00", "service=x"]
    {
        assert_eq!(names(query).await, json!([]), "{query}");
    }
    for query in ["limit=0", "limit=1001", "limit=x", "cursor=x", "kind=x"] {
        let message = admin.refused(400, &format!("GET /tools?{query}"), Value::Null).await;
        assert_says(message, query.split('=').next().unwrap());
    }
}

#[tokio::test]
async fn above_forty_tools_an_agent_searches_its_own() {
    let (_hub, admin, ids) = with_things(42).await;
    let agent = admin.agent(&json!(ids.as_array().unwrap()[1..])).await;
    assert_says(agent.names().await, "search_tools");
    assert_eq!(agent.names().await.as_array().unwrap().len(), 2);
    let found = agent.answer("search_tools", json!({"query": "read thing", "limit": 50})).await;
    assert!(found.contains("get_thing_17") && !found.contains("get_thing_0"), "{found}");
    assert_says(agent.answer("run_read_tool", json!({"name": "get_thing_17"})).await, "/things/17");
    assert_eq!(
        agent.refusal("run_read_tool", json!({"name": "get_thing_0"})).await["code"],
        "NOT_FOUND"
    );
}

#[tokio::test]
async fn another_workspace_sees_and_touches_nothing() {
    let (hub, admin, ids) = with_things(1).await;
    let (agent, remote) = (admin.agent(&ids).await, Remote::start(&[tool("a")]).await);
    let server = admin.connect("Remote", remote.url(), bearer()).await;
    let api = admin.enable(json!({"method": "GET", "url": remote.url()}), json!([])).await;
    let app = format!("/apps/{}", text(&admin.run("GET /apps").await[0], "id"));
    let (tool, agent) = (ids[0].as_str().unwrap(), format!("/agents/{}", agent.id));

    let stranger = hub.admin("two").await;
    for list in ["tools", "agents", "mcp-servers", "api-tools", "apps"] {
        assert_eq!(stranger.run(&format!("GET /{list}")).await, json!([]));
    }
    let own = format!("/agents/{}", stranger.agent(&json!([])).await.id);
    let mut attempts = vec![
        (format!("POST {own}/tools"), json!({"toolId": tool})),
        (format!("PUT {own}/tools/{tool}"), json!({"status": "active"})),
        (format!("POST {agent}/tools"), json!({"toolId": tool})),
        (format!("PUT {agent}/tools/{tool}"), json!({"status": "inactive"})),
        (format!("PUT {server}/tools"), json!({"tools": []})),
    ];
    let bare = format!(
        "GET /tools/{tool}, GET {agent}/tools, GET {agent}/available-tools, DELETE {agent}, \
         DELETE {agent}/tools/{tool}, POST {server}/refresh, POST {server}/oauth, POST {api}/test, \
         POST {api}/enable, POST {api}/pause"
    );
    attempts.extend(bare.split(", ").map(|line| (line.to_owned(), Value::Null)));
    for path in [server, api, app] {
        attempts
            .extend(["GET", "PATCH", "DELETE"].map(|verb| (format!("{verb} {path}"), Value::Null)));
    }
    for (line, body) in attempts {
        stranger.refused(404, &line, body).await;
    }
    assert_eq!(admin.catalog().await, json!(["get_thing_0", "a", "fetch"]));
}

#[tokio::test]
async fn each_key_opens_only_its_own_door() {
    let (hub, admin) = Hub::start().await;
    let (agent, other) = (admin.agent(&json!([])).await, admin.agent(&json!([])).await);
    for (door, key) in
        [(&agent, &other.key), (&agent, &admin.key), (&admin.management(), &agent.key)]
    {
        let wrong = Agent { key: key.clone(), ..door.clone() };
        assert_eq!(wrong.post("tools/list", json!({})).await.0, 401);
    }
    Admin::new(&hub.url, &agent.key).await.refused(401, "GET /agents", Value::Null).await;
    assert!(!admin.run("GET /agents").await.to_string().contains(&agent.key));
    hub.assert_keeps(&agent.key).await;
    hub.assert_keeps(&admin.key).await;

    let successor = Admin::new(&hub.url, &hub.database.key(&["one", "--revoke-others"])).await;
    admin.refused(401, "GET /agents", Value::Null).await;
    assert_eq!(column(&successor.run("GET /agents").await, "id"), json!([agent.id, other.id]));
}

#[tokio::test]
async fn an_agent_can_administer_the_hub_but_not_install_an_app() {
    let (_hub, admin) = Hub::start().await;
    let management = admin.management();
    let names = management.names().await;
    let names = names.to_string().replace("approval", "");
    assert!(names.contains("create_api_tool") && !names.contains("app"), "{names}");
    assert_says(management.answer("create_agent", json!({"name": "Made"})).await, "tsa_");
    assert_eq!(column(&admin.run("GET /agents").await, "name"), json!(["Made"]));
    assert_eq!(management.refusal("delete_agent", json!({"agentId": "x"})).await["status"], 404);
    assert_eq!(management.refusal("create_agent", json!({})).await["status"], 400);
}

#[tokio::test]
async fn a_bad_body_is_refused_with_its_place_and_without_its_secret() {
    let (_hub, admin) = Hub::start().await;
    for (line, body, words) in [
        ("POST /agents", json!({}), "missing field `name`"),
        ("POST /agents", json!({"name": " "}), "name: must be"),
        ("POST /agents", json!({"name": "a", "nmae": 1}), "unknown field `nmae`"),
        ("POST /mcp-servers/preview", json!({"url": "x"}), "url: not a URL"),
        ("POST /mcp-servers/preview", json!({"url": "x", "auth": SECRET}), "auth: expected"),
        ("POST /mcp-servers/preview", json!({"url": "x", "auth": {"type": SECRET}}), "`bearer`"),
    ] {
        assert_says(admin.refused(400, line, body).await, words);
    }
    let long = json!({"name": "x".repeat(2 << 20)});
    assert_says(admin.refused(413, "POST /agents", long).await, "2 MiB");
}

#[tokio::test]
async fn a_call_is_logged_once_under_its_agent() {
    let (hub, admin, ids) = with_things(1).await;
    let agent = admin.agent(&ids).await;
    agent.answer("get_thing_0", json!({})).await;

    // No call waits for the log.
    eventually(async || hub.process.log().contains("get_thing_0")).await;
    let log = hub.process.log();
    let calls: Vec<&str> = log.lines().filter(|line| line.contains("get_thing_0")).collect();
    assert_eq!(calls.len(), 1, "{log}");
    assert_says(calls[0], &format!("agent:{}", agent.id));
}

#[tokio::test]
async fn an_agent_is_told_the_call_for_the_next_page_without_its_pins() {
    let link = [("link", "</items?owner=acme&page=2>; rel=\"next\"")];
    let ((_hub, admin), api) = (
        Hub::start().await,
        Mock::start(move |_| async move { (link, axum::Json(json!([{"id": 1}]))) }).await,
    );
    admin.install(&api, &["GET /items list owner page"]).await;
    let agent = admin.agent(&json!([])).await;
    let pinned = json!({"toolId": admin.tool_id("list").await, "pins": {"owner": "acme"}});
    admin.ok(&format!("POST /agents/{}/tools", agent.id), pinned).await;
    let note: Value =
        text(&agent.call("list", json!({})).await["content"][1], "text").parse().unwrap();
    assert!(note["next"]["owner"].is_null(), "{note}");
    agent.call("list", note["next"].clone()).await;
    assert_eq!(api.seen()[1].line, "GET /items?owner=acme&page=2");
}

#[tokio::test]
async fn a_match_names_its_connector_and_service_takes_that_name() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let agent = admin.agent(&json!([])).await;
    let mut apps = Vec::new();
    for name in ["North", "South \"Shop\"", "Hidden"] {
        let app = json!({"name": name, "document": document(25), "baseUrl": api.url});
        apps.push(text(&admin.ok("POST /apps", app).await, "id").to_owned());
    }
    admin
        .toolset(&agent, json!({"rules": [{"connectorId": apps[0]}, {"connectorId": apps[1]}]}))
        .await;
    let connectors = async |arguments: Value| {
        let answer: Value = agent.answer("search_tools", arguments).await.parse().unwrap();
        column(&answer["tools"], "connector")
    };
    let south = json!({"query": "read thing", "service": "south \"shop\"", "limit": 5});
    assert_eq!(connectors(south).await, json!(vec!["South \"Shop\""; 5]));
    admin.ok(&format!("PATCH /apps/{}", apps[0]), json!({"name": "East"})).await;
    assert_eq!(connectors(json!({"service": "East", "limit": 50})).await, json!(vec!["East"; 25]));
    assert_eq!(connectors(json!({"names": ["get_thing_1"]})).await, json!(["East"]));
    let refusal = agent.refusal("search_tools", json!({"service": "Hidden"})).await;
    assert!(text(&refusal, "message").ends_with("also takes: East, South \"Shop\"."), "{refusal}");
}
