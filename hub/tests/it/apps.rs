//! Apps, from OpenAPI documents.

use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn an_app_goes_to_its_base_url_with_its_credential_where_its_document_says() {
    let ((hub, admin), api, named) = (Hub::start().await, Mock::echo().await, Mock::echo().await);
    let yaml = format!(
        "openapi: 3.0.3
info: {{title: Notes, version: '1'}}
servers: [{{url: '{0}'}}]
security: [{{key: [notes]}}]
components: {{securitySchemes: {{key: {{type: apiKey, in: query, name: key}}}}}}
paths:
  /notes/{{id}}:
    get:
      operationId: get_note
      servers: [{{url: '{0}/other'}}]
      parameters: [{{name: id, in: path, required: true, schema: {{type: string}}}}]
      responses: {{'200': {{description: A note.}}}}
",
        named.url
    );
    let base_url = api.url.clone() + "/v1";
    let app = json!({"name": "Notes", "document": yaml, "baseUrl": base_url, "auth": bearer()});
    assert_eq!(admin.ok("POST /apps", app).await["toolCount"], 1);
    assert_eq!(admin.run("GET /tools").await[0]["kind"], "integration");
    let agent = admin.agent_with_all().await;

    // After a restart the tables come from the stored document.
    let (hub, admin) = hub.restart(&["--allow-private"]).await;
    let answer =
        agent.at(&admin).answer("get_note", json!({"id": "a b", "fields": ["line"]})).await;
    assert_eq!(answer, r#"{"line":"GET /v1/notes/a%20b?key=[REDACTED]"}"#);
    assert_eq!(api.last().line, "GET /v1/notes/a%20b?key=s3cret%2F5150%2Bkey%3D%26more");
    assert!(named.seen().is_empty());
    hub.assert_keeps(SECRET).await;
}

#[tokio::test]
async fn a_new_document_keeps_the_connections_and_a_new_host_needs_the_credential() {
    let ((_hub, admin), api, moved) = (Hub::start().await, Mock::echo().await, Mock::echo().await);
    let auth = json!({"type": "headers", "headers": {"X-Key": SECRET}});
    let app = json!({"name": "Things", "document": document(2), "baseUrl": api.url, "auth": auth});
    let path = format!("/apps/{}", text(&admin.ok("POST /apps", app).await, "id"));
    let (agent, update) = (admin.agent_with_all().await, format!("PATCH {path}"));

    let mut next = document(3);
    next["paths"].as_object_mut().unwrap().remove("/things/0");
    admin.ok(&update, json!({"document": next})).await;
    assert_eq!(admin.catalog().await, json!(["get_thing_1", "get_thing_2"]));
    assert_eq!(agent.names().await, json!(["get_thing_1"]));
    agent.answer("get_thing_1", json!({})).await;
    assert_eq!(api.last().header("x-key"), SECRET);

    let message = admin.refused(400, &update, json!({"baseUrl": moved.url})).await;
    assert_says(message, "auth.headers.X-Key");
    admin.ok(&update, json!({"baseUrl": moved.url, "auth": {"type": "none"}})).await;
    agent.answer("get_thing_1", json!({})).await;
    assert_eq!(moved.last().header("x-key"), "");

    admin.run(&format!("DELETE {path}")).await;
    assert_eq!(admin.run(&format!("GET /agents/{}/tools", agent.id)).await, json!([]));
}

#[tokio::test]
async fn references_reach_neither_the_disk_nor_the_network() {
    let ((hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let file = hub.database.path().join("schema.json");
    std::fs::write(&file, r#"{"type": "string", "description": "from the disk"}"#).unwrap();
    let references =
        [file.display().to_string(), format!("file://{}", file.display()), api.url.clone() + "/s"];
    let mut with_references = document(1);
    let parameter =
        |(n, to)| json!({"name": format!("p{n}"), "in": "query", "schema": {"$ref": to}});
    with_references["paths"]["/things/0"]["get"]["parameters"] =
        references.iter().enumerate().map(parameter).collect();

    let app = json!({"name": "Things", "document": with_references, "baseUrl": api.url});
    assert_ne!(admin.ok("POST /apps", app).await["warnings"], json!([]));
    assert!(!admin.agent_with_all().await.tools().await.to_string().contains("from the disk"));
    assert!(api.seen().is_empty());
}

#[tokio::test]
async fn a_bad_app_is_refused_and_nothing_is_stored() {
    let ((_hub, admin), closed) = (Hub::start().await, Closed::new());
    for (member, value, words) in [
        ("document", json!("a: ["), "document: "),
        ("document", json!({"name": "not OpenAPI"}), "OpenAPI"),
        ("document", document(0), "document: "),
        ("document", Value::Null, "document: an app needs one"),
        ("baseUrl", Value::Null, "baseUrl: an app needs one"),
        ("baseUrl", json!(closed.url.clone() + "/?a=1"), "baseUrl: cannot have a query"),
        ("auth", json!({"type": "oauth"}), "OAuth needs one"),
        ("auth", json!({"type": "bearer", "token": "a\nb"}), "line break"),
    ] {
        let mut app = json!({"name": "Things", "document": document(1), "baseUrl": closed.url});
        app[member] = value;
        assert_says(admin.refused(400, "POST /apps", app).await, words);
    }
    assert_eq!(admin.run("GET /apps").await, json!([]));
}

#[tokio::test]
async fn an_app_takes_the_generators_config() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let document = document_of(&["GET /a a token", "DELETE /a clear token"]);
    let app = |config: Value| json!({"name": "A", "document": document, "baseUrl": api.url, "auth": bearer(), "config": config});
    for (config, words) in [
        (json!({"servers": {}}), "config.servers: an app takes only"),
        (json!({"credential": {"paramters": []}}), "parameters"),
        (json!("credential = ["), "config"),
    ] {
        assert_says(admin.refused(400, "POST /apps", app(config)).await, words);
    }
    admin
        .ok(
            "POST /apps",
            app(json!("credential.parameters = ['token']\ninclude.effects = ['read']")),
        )
        .await;
    let agent = admin.agent_with_all().await;
    assert_eq!(agent.names().await, json!(["a"]));
    assert_says(agent.answer("a", json!({})).await, "GET /a?token=[REDACTED]");
}

#[tokio::test]
async fn an_app_comes_from_the_gallery_or_from_a_url() {
    let (apps, api) = (tempfile::tempdir().unwrap(), Mock::echo().await);
    let mut split = document_of(&["GET /a a", "GET /b b"]);
    split["paths"]["/a"]["get"]["parameters"] = json!([{"$ref": "owner.json"}]);
    std::fs::create_dir(apps.path().join("shop")).unwrap();
    for (name, content) in [
        ("openapi.json", split.to_string()),
        (
            "owner.json",
            json!({"name": "owner", "in": "query", "schema": {"type": "string"}}).to_string(),
        ),
        (
            "toolsmith.toml",
            format!("spec = 'openapi.json'\nbase_url = '{}'\nexclude.paths = ['/b']", api.url),
        ),
    ] {
        std::fs::write(apps.path().join("shop").join(name), content).unwrap();
    }
    let (hub, admin) =
        Hub::with(&["--allow-private", "--apps", apps.path().to_str().unwrap()]).await;
    assert_eq!(column(&admin.run("GET /gallery").await, "toolCount"), json!([1]));
    assert_eq!(admin.ok("POST /apps", json!({"gallery": "shop"})).await["name"], "Things");
    let published = Mock::start(async |_| document(1).to_string()).await;
    let to = published.url.clone();
    let moved =
        Mock::start(move |_| std::future::ready(axum::response::Redirect::temporary(&to))).await;
    admin
        .ok("POST /apps", json!({"name": "B", "documentUrl": moved.url, "baseUrl": api.url}))
        .await;
    let agent = admin.agent_with_all().await;

    // What was installed does not need the folder.
    let (_hub, admin) = hub.restart(&["--allow-private"]).await;
    let agent = agent.at(&admin);
    assert_eq!(agent.names().await, json!(["a", "get_thing_0"]));
    assert_says(agent.answer("a", json!({"owner": "me"})).await, "GET /a?owner=me");
}

#[tokio::test]
async fn an_apps_status_follows_its_calls() {
    let api = Mock::start(async |seen: Seen| {
        axum::http::StatusCode::from_bytes(&seen.line.as_bytes()[5..8]).unwrap()
    });
    let ((_hub, admin), api) = (Hub::start().await, api.await);
    let path =
        format!("/apps/{}", admin.install(&api, &["GET /401 locked", "GET /404 missing"]).await);
    let agent = admin.agent_with_all().await;
    agent.call("locked", json!({})).await;
    assert_eq!(admin.run(&format!("GET {path}")).await["lastError"], "The API answered HTTP 401");
    assert_eq!(column(&admin.run("GET /overview").await["connectors"], "status"), json!(["error"]));
    agent.call("missing", json!({})).await;
    assert_eq!(admin.status(&path).await, "connected");
}
