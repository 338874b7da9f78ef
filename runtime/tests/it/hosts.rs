//! The names and paths that the server answers to, and the pages that may call it.

use reqwest::Method;
use serde_json::json;

use crate::support::{Launch, Mock, Reply, typed};

#[tokio::test]
async fn only_loopback_and_named_hosts_are_answered() {
    let api = Mock::start().await;
    let config = "[http]\npublic_url = 'https://shop.example'\nhosts = ['inner', 'edge:8443']";
    let server = Launch::new(&api.url, config).args(&["--serve-document=true"]).start().await;
    for (host, status) in [
        ("localhost:1", 200),
        ("[::1]", 200),
        ("SHOP.example:443", 200),
        ("inner:9", 200),
        ("edge:8443", 200),
        ("edge:8444", 403),
        ("shop.example.other.example", 403),
        ("localhost.other.example", 403),
        ("127.0.0.1.other.example", 403),
        ("not a host", 403),
        ("other.example@localhost", 403),
        ("localhost:80@other.example", 403),
        ("localhost:other.example", 403),
        ("[::1]:8080", 200),
        ("edge", 403),
    ] {
        assert_eq!(server.client().header("host", host).admission().await, status, "{host}");
    }
    let foreign = server.client().header("host", "other.example");
    assert_eq!(foreign.get("/openapi.json").await.status, 403);
    assert_eq!(foreign.get("/healthz").await.status, 200, "probes come by address");
}

#[tokio::test]
async fn any_host_can_be_allowed_and_origins_are_still_checked() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "").args(&["--allow-host", "*"]).start().await;
    let client = server.client().header("host", "other.example");
    assert_eq!(client.admission().await, 200);
    assert_eq!(client.header("origin", "http://other.example").admission().await, 403);
}

#[tokio::test]
async fn a_foreign_origin_is_403() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "http.public_url = 'https://shop.example'").start().await;
    for (host, origin, status) in [
        ("shop.example", "https://shop.example", 200),
        ("localhost", "http://localhost:6274", 200),
        ("shop.example", "http://localhost:6274", 403),
        ("shop.example", "http://shop.example", 403),
        ("shop.example", "https://shop.example:8443", 403),
        ("localhost", "https://other.example", 403),
        ("localhost", "null", 403),
    ] {
        let reply = server.client().header("host", host).header("origin", origin).read("1").await;
        assert_eq!(reply.status, status, "{origin} at {host}");
        assert_eq!(reply.header("access-control-allow-origin"), None);
    }
    assert_eq!(api.count("/things/1"), 2);
}

#[tokio::test]
async fn a_named_origin_gets_cors() {
    const APP: &str = "https://app.example";
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "http.origins = ['https://app.example/']").start().await;
    let preflight = async |origin| {
        let client = server.client().header("access-control-request-headers", "authorization");
        Reply::to(client.header("origin", origin).request(Method::OPTIONS, "")).await
    };
    let allowed = preflight(APP).await;
    assert_eq!(allowed.status, 204);
    assert_eq!(allowed.header("access-control-allow-origin"), Some(APP));
    assert_eq!(allowed.header("access-control-allow-headers"), Some("authorization"));
    assert_eq!(preflight("https://other.example").await.status, 403);

    let reply = server.client().header("origin", APP).read("1").await;
    reply.assert_ok();
    assert_eq!(reply.header("access-control-allow-origin"), Some(APP));
    assert_eq!(reply.header("vary"), Some("origin"));
}

#[tokio::test]
async fn a_former_host_is_sent_to_the_public_url() {
    let api = Mock::start().await;
    let config = "[http]\npublic_url = 'https://shop.example'\nformer_hosts = ['old.example']";
    let server = Launch::new(&api.url, config).start().await;
    let client = server.client().header("host", "old.example:443");
    for (path, location) in [
        ("/mcp?a=1", "https://shop.example/mcp?a=1"),
        ("/", "https://shop.example/mcp"),
        ("/openapi.json", "https://shop.example/openapi.json"),
    ] {
        let reply = Reply::to(client.request(Method::POST, path)).await;
        assert_eq!((reply.status, reply.header("location")), (308, Some(location)));
    }
}

#[tokio::test]
async fn at_the_root_a_get_is_the_apis_index_and_a_post_is_mcp() {
    let api = Mock::start().await;
    api.on("/", |_| typed(200, "text/html", "<h1>Shop</h1>"));
    let launch = Launch::new(&api.url, "http.path = '/'").env("TOOLSMITH_API_KEY", "own");
    let server = launch.start().await;
    let index = server.client().key("k").get("/").await;
    assert_eq!((&*index.body, index.header("content-type")), ("<h1>Shop</h1>", Some("text/html")));
    assert_eq!(api.last().header("authorization"), None);

    server.client().read("1").await.assert_ok();
    assert_eq!(server.client().header("accept", "text/event-stream").get("/").await.status, 405);
    assert_eq!(server.client().get("/things/1").await.status, 404, "it is no proxy");
}

#[tokio::test]
async fn the_endpoint_takes_only_posts_and_keeps_no_session() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "").start().await;
    for method in [Method::GET, Method::DELETE, Method::PUT] {
        let reply = Reply::to(server.client().request(method, "")).await;
        assert_eq!((reply.status, reply.header("allow")), (405, Some("POST")));
    }
    let hello = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    });
    let reply = server.client().rpc("initialize", hello).await;
    assert_eq!(reply.result()["serverInfo"]["name"], "shop-mcp");
    assert_eq!(reply.result()["capabilities"], json!({"tools": {}}));
    assert_eq!(reply.header("mcp-session-id"), None);
}

#[tokio::test]
async fn without_oauth_the_discovery_routes_are_404() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "").start().await;
    for name in
        ["oauth-protected-resource", "oauth-protected-resource/mcp", "oauth-authorization-server"]
    {
        assert_eq!(server.client().get(&format!("/.well-known/{name}")).await.status, 404);
    }
}

#[tokio::test]
async fn the_document_is_served_only_if_asked_and_names_each_operations_tool() {
    let api = Mock::start().await;
    let config = "tools.'mail.send'.enabled = false";
    for launch in [
        Launch::new(&api.url, &format!("{config}\nhttp.openapi_json = true")),
        Launch::new(&api.url, config).args(&["--serve-document", "true"]),
    ] {
        let paths = launch.start().await.client().get("/openapi.json").await.json["paths"].take();
        assert_eq!(paths["/status"]["get"]["x-mcp-tool"], "status_get");
        assert_eq!(paths["/mail"]["post"].get("x-mcp-tool"), Some(&json!(null)));
    }
    for launch in [
        Launch::new(&api.url, ""),
        Launch::new(&api.url, "http.openapi_json = true").args(&["--serve-document", "false"]),
    ] {
        assert_eq!(launch.start().await.client().get("/openapi.json").await.status, 404);
    }
}

#[test]
fn tables_without_the_document_refuse_to_serve_it() {
    let text = include_str!("support/shop.yaml");
    let api = toolsmith::read_text("shop.yaml", text, "shop").unwrap().api;
    let mut settings = toolsmith_runtime::Settings::default();
    (settings.serve_document, settings.base_url) = (Some(true), Some("http://localhost".into()));
    let refusal = toolsmith_runtime::Server::builder(&api).settings(settings).build().unwrap_err();
    assert!(refusal.to_string().contains("openapi_json = true"), "{refusal}");
}
