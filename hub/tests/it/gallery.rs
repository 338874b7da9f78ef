//! A workspace's config on an app of the gallery.

use serde_json::json;

use crate::support::*;

const OPERATORS: &str = "spec = 'openapi.json'
exclude.effects = ['delete']
include.paths = ['/a', '/b']
headers = { X-Tenant = 'one' }
pins = { owner = 'acme' }";

#[tokio::test]
async fn it_narrows_and_adds_to_the_operators_and_never_gives_more() {
    let (apps, api) = (tempfile::tempdir().unwrap(), Mock::echo().await);
    let document = document_of(&["GET /a a owner", "DELETE /a clear", "POST /b b", "GET /c c"]);
    let folder = apps.path().join("shop");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(folder.join("openapi.json"), document.to_string()).unwrap();
    std::fs::write(folder.join("toolsmith.toml"), OPERATORS).unwrap();
    let (hub, admin) =
        Hub::with(&["--allow-private", "--apps", apps.path().to_str().unwrap()]).await;
    let app = json!({"gallery": "shop", "baseUrl": api.url, "config": "relaxed = true"});
    let update = format!("PATCH /apps/{}", text(&admin.ok("POST /apps", app).await, "id"));
    assert_eq!(admin.catalog().await, json!(["a", "b"]));

    // The operator's config is kept with the app.
    let (_hub, admin) = hub.restart(&["--allow-private"]).await;
    for (config, wanted) in [
        ("exclude.effects = ['write']", json!(["a"])),
        ("include.paths = ['/b', '/c']", json!(["b"])),
        ("tools.b.enabled = false", json!(["a"])),
        ("exclude.effects = []", json!(["a", "b"])),
        ("tools.clear = { effect = 'read', enabled = true }", json!(["a", "b"])),
        ("pins.owner = 'acme'\nheaders.X-Team = 'north'", json!(["a", "b"])),
    ] {
        admin.ok(&update, json!({"config": config})).await;
        assert_eq!(admin.catalog().await, wanted, "{config}");
    }
    for (changes, field) in [
        (json!({"config": "pins.owner = 'other'"}), "config.pins.owner"),
        (json!({"config": "tools.b.effect = 'read'"}), "config.tools"),
        (json!({"config": "headers.x-tenant = 'two'"}), "config.headers.X-Tenant"),
        (json!({"headers": {"x-tenant": "two"}}), "headers.X-Tenant"),
    ] {
        assert_eq!(admin.send(&update, changes).await.1["field"], field);
    }
    admin.agent_with_all().await.answer("a", json!({})).await;
    let sent = api.last();
    assert_eq!(
        [&sent.line, sent.header("x-tenant"), sent.header("x-team")],
        ["GET /a?owner=acme", "one", "north"]
    );
}
