//! Path values that would make a call the request of another operation.

use serde_json::json;
use toolsmith_runtime::{Arguments, Caller, Catalog, Client, Engine, RestApi, Settings};

use crate::support::{LOOKUP, Launch, Mock, assert_has, json_reply};

const DOCUMENT: &str = r#"
openapi: 3.1.0
info: {title: Shop, version: "1"}
paths:
  /users/{id}:
    get: {operationId: users.get}
    delete: {operationId: users.delete}
  /users/me: {get: {operationId: me.get}}
  /users/export: {get: {operationId: dump.get, x-mcp: {scopes: [admin]}}}
  /users/all: {delete: {operationId: everyone.delete, x-mcp: false}}
  /users/logout: {get: {operationId: logout}}
  /users/{id}/keys: {get: {operationId: keys.list, x-mcp: false}}
  /users/{id}:impersonate: {get: {operationId: impersonate, x-mcp: false}}
  /users/{id}/raw/{path*}: {get: {operationId: raw.get, x-mcp: false}}
  /files/{path*}: {get: {operationId: files.get}}
  /files/{folder}/secrets: {get: {operationId: secrets.list, x-mcp: false}}
  /{anything*}: {get: {operationId: fallback, x-mcp: false}}
"#;

#[tokio::test]
async fn a_value_spells_only_what_the_caller_has_and_what_does_no_more() {
    let api = Mock::start().await;
    api.on("/whoami", |seen| json_reply(200, &json!({"name": "n", "scopes": [seen.bearer()]})));
    let server = Launch::new(&api.url, LOOKUP).file("shop.yaml", DOCUMENT).start().await;
    let (reader, admin) = (server.client().key("reader-0123"), server.client().key("admin"));
    let sent = || api.take().iter().filter(|seen| seen.path != "/whoami").count();

    let spellings = ["all", "ALL", "%61ll", "%2561LL", "all/", "all;v=1", "all.json", "all "];
    let refused = spellings.into_iter().map(|id| ("users_delete", json!({"id": id}))).chain([
        ("users_get", json!({"id": "Export"})),
        ("users_get", json!({"id": "7/keys"})),
        ("users_get", json!({"id": "7\\keyſ"})),
        ("users_get", json!({"id": "7:impersonate"})),
        ("users_get", json!({"id": "7/raw/a/b"})),
        ("files_get", json!({"path": "home/secrets"})),
    ]);
    for (tool, arguments) in refused {
        let reply = reader.call(tool, arguments.clone()).await;
        assert_eq!(sent(), 0, "{tool} {arguments}");
        reply.assert_refused("INVALID_INPUT", false);
        assert_has(reply.text(0), "is reserved");
    }
    let stronger = reader.call("users_get", json!({"id": "logout"})).await;
    assert_has(stronger.text(0), "`logout`, a write");
    assert_eq!(sent(), 0);

    for id in ["me", "all", "exports", "a@b.example", "group/7", "7:x"] {
        reader.call("users_get", json!({"id": id})).await.assert_ok();
    }
    reader.call("files_get", json!({"path": "home/docs/secrets"})).await.assert_ok();
    reader.call("users_delete", json!({"id": "allison"})).await.assert_ok();
    admin.call("users_get", json!({"id": "export"})).await.assert_ok();
    assert_eq!(sent(), 9);
}

/// As in the hub, where an agent has some of each app's tools, under other names.
#[tokio::test]
async fn in_a_catalog_of_chosen_tools_only_the_same_apis_own_tool_counts() {
    let (mock, mut settings) = (Mock::start().await, Settings::default());
    settings.base_url = Some(mock.url.clone());
    let api = toolsmith::read_text("shop.yaml", DOCUMENT, "shop").unwrap().api;
    let [shop, twin] = [(); 2].map(|()| RestApi::new(&api, &settings, &Client::default()).unwrap());
    let pick = |api: &RestApi, name: &str| {
        let tool = api.tools().into_iter().find(|tool| tool.name() == name).unwrap();
        tool.named(&format!("app_{name}"))
    };
    for (others, is_refused) in
        [(None, true), (Some(pick(&twin, "me_get")), true), (Some(pick(&shop, "me_get")), false)]
    {
        let catalog = Catalog::builder("hub").tools([pick(&shop, "users_get")]).tools(others);
        let engine = Engine::new(&settings).unwrap();
        let context = engine.context(&catalog.build().unwrap(), Caller::unrestricted());
        let output =
            context.call("app_users_get", Arguments::parse(r#"{"id":"me"}"#).unwrap()).await;
        assert_eq!((output.is_error, mock.take().is_empty()), (is_refused, is_refused));
    }
}
