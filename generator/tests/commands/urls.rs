//! A document's URL as the source of a command, and `update`.

use std::sync::{Arc, Mutex};

use axum::response::{IntoResponse, Redirect};
use serde_json::{Value, json};

use crate::site::{Site, ok, page, status};
use crate::support::{Folder, finish, pets, pets_with};

fn with_servers(servers: Value) -> Value {
    let mut document = pets();
    document["servers"] = servers;
    document
}

#[test]
fn a_relative_or_missing_server_is_resolved_against_the_url() {
    let folder = Folder::with(&pets());
    for (servers, path) in [
        (json!([]), "/pets"),
        (json!([{"url": "/api/v1"}]), "/api/v1/pets"),
        (json!([{"url": "../v2"}]), "/a/v2/pets"),
        (json!([{"url": "."}]), "/a/docs/pets"),
    ] {
        let site = Site::start(move |_| ok(&with_servers(servers.clone())));
        let call = format!("call {}/a/docs/openapi.json pets_list --dry-run", site.url);
        folder.run(&call, 0).prints(&format!("GET {}{path}\n", site.url));
    }
}

#[test]
fn references_reach_the_same_origin_and_no_other_nor_a_file() {
    let (folder, elsewhere) = (Folder::with(&pets()), Site::start(|_| ok(&json!({}))));
    folder.write("local.json", json!({"name": "leaked", "in": "query"}));
    let local = folder.path("local.json").display().to_string();
    let outside = [format!("{}/p.json", elsewhere.url), format!("file://{local}")];
    let mut document =
        pets_with(|pets| pets["get"]["parameters"] = json!([{"$ref": "parts/p.json#/p"}]));
    for (number, reference) in outside.iter().enumerate() {
        document["paths"][format!("/{number}")] =
            json!({"get": {"parameters": [{"$ref": reference}]}});
    }
    let site = Site::start(move |seen| match seen.target.as_str() {
        "/latest" => Redirect::to("/v1/openapi.json").into_response(),
        "/v1/openapi.json" => ok(&document),
        "/v1/parts/p.json" => {
            ok(&json!({"p": {"name": "limit", "in": "query", "schema": {"$ref": "n.json"}}}))
        }
        "/v1/parts/n.json" => ok(&json!({"type": "integer", "maximum": 77})),
        _ => status(404),
    });
    let printed = folder.run(&format!("inspect {}/latest --json", site.url), 0);
    printed.prints(r#""maximum": 77"#).prints("only to its own origin");
    assert!(!printed.stdout.contains("leaked") && elsewhere.take().is_empty());

    folder.run(&format!("init {}/latest --dir mcp", site.url), 0);
    drop(site);
    folder.run("inspect mcp/toolsmith.toml --json", 0).prints(r#""maximum": 77"#);
}

#[test]
fn the_key_goes_only_to_the_apis_origin_or_where_a_flag_asks() {
    let site = Site::start(|seen| match (seen.header("authorization"), seen.header("x-docs")) {
        ("Token k3y", _) | (_, "open") => ok(&pets()),
        _ => status(401),
    });
    let folder = Folder::with(&pets());
    let inspect = |flags: &str, exit| {
        let mut command = folder.command(&format!("inspect {}/spec {flags}", site.url));
        let printed = finish(command.env("TOOLSMITH_API_KEY", "k3y"), exit);
        (printed, format!("{:?}", site.take()).contains("k3y"))
    };
    let (printed, is_sent) = inspect("--base-url http://127.0.0.1:1", 2);
    printed.reports("401").reports("--send-key");
    assert!(!is_sent);
    assert!(!inspect("--document-header X-Docs:open", 0).1);
    assert!(inspect(&format!("--base-url {}/api", site.url), 0).1);
    assert!(inspect("--send-key", 0).1);
}

#[test]
fn a_secret_in_the_url_is_sent_and_never_shown_or_kept() {
    let site = Site::start(|seen| match seen.target.split('?').next() {
        Some("/spec") => ok(&pets()),
        Some("/docs") => page(),
        _ => status(404),
    });
    let folder = Folder::with(&pets());
    let url =
        |path: &str| format!("{}{path}?key=secret&v=2", site.url.replace("//", "//me:secret@"));
    let init = |path: &str, exit| {
        let printed = folder.run(&format!("init {} --dir mcp", url(path)), exit);
        assert!(!format!("{printed:?}").contains("secret"), "{printed:?}");
        printed
    };
    init("/gone", 2).reports("404").reports("/gone");
    init("/docs", 2).reports("a web page");
    assert!(!folder.path("mcp").exists());

    init("/spec", 0);
    let seen = site.take().pop().unwrap();
    assert_eq!(
        [seen.target.as_str(), seen.header("authorization")],
        ["/spec?key=secret&v=2", "Basic bWU6c2VjcmV0"]
    );
    assert_eq!(folder.read("mcp/openapi.json"), pets().to_string());
    assert!(!folder.read("mcp/toolsmith.toml").contains("=secret"));
    folder.run("update mcp/toolsmith.toml", 2).reports("--from");
    folder
        .run(&format!("update mcp/toolsmith.toml --from {}", url("/spec")), 0)
        .reports("up to date");
}

#[test]
fn update_replaces_the_copy_only_with_a_document_that_the_config_fits() {
    let served = Arc::new(Mutex::new(pets()));
    let shared = Arc::clone(&served);
    let site = Site::start(move |_| ok(&shared.lock().unwrap()));
    let (folder, serve) = (Folder::with(&pets()), |document| *served.lock().unwrap() = document);
    folder.run(&format!("init {}/openapi.json --dir mcp", site.url), 0);
    let config = folder.read("mcp/toolsmith.toml") + "[tools.'pets.list']\ntitle = 'All'\n";
    folder.write("mcp/toolsmith.toml", config);
    let update = |flags: &str, exit| folder.run(&format!("update mcp/toolsmith.toml{flags}"), exit);

    serve(pets_with(|pets| pets["get"]["operationId"] = json!("pets.index")));
    update("", 2).reports("pets.list");
    serve(pets_with(|pets| pets["put"] = json!({"operationId": "pets.replace"})));
    update(" --check", 1).prints("pets_replace");
    assert_eq!(folder.read("mcp/openapi.json"), pets().to_string());
    update("", 0).prints("pets_replace");
    update(" --check", 0).prints("Nothing changed");
}

#[test]
fn update_sends_no_credential_to_a_new_server_unless_it_is_allowed() {
    let with_token_url = |url: &str| {
        let mut document = pets();
        document["components"]["securitySchemes"]["token"] =
            json!({"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": url}}});
        document
    };
    let first = with_token_url("/token");
    let served = Arc::new(Mutex::new(first.clone()));
    let shared = Arc::clone(&served);
    let site = Site::start(move |_| ok(&shared.lock().unwrap()));
    let folder = Folder::with(&pets());
    folder.run(&format!("init {}/openapi.json --dir mcp", site.url), 0);
    let moved = |pointer: &str, url: &str| {
        let mut document = first.clone();
        document.pointer_mut(pointer).unwrap()["servers"] = json!([{"url": url}]);
        document
    };
    for (document, origin) in [
        (moved("", "http://127.0.0.1:2/v1"), "http://127.0.0.1:2"),
        (moved("", "https://127.0.0.1:1/v1"), "https://127.0.0.1:1"),
        (moved("/paths/~1pets/post", "http://127.0.0.2:1"), "http://127.0.0.2:1"),
        (with_token_url("//127.0.0.3:1/token"), "http://127.0.0.3:1"),
    ] {
        folder.write("mcp/openapi.json", &first);
        *served.lock().unwrap() = document.clone();
        let flag = format!("--allow-server {origin}");
        folder.run("update mcp/toolsmith.toml", 2).reports(&flag);
        folder.run("update mcp/toolsmith.toml --allow-server http://127.0.0.9", 2);
        assert_eq!(folder.read("mcp/openapi.json"), first.to_string());
        folder.run(&format!("update mcp/toolsmith.toml {flag}"), 0);
        assert_eq!(folder.read("mcp/openapi.json"), document.to_string());
    }

    folder.write("mcp/openapi.json", &first);
    *served.lock().unwrap() = moved("", "http://127.0.0.1:1/v2");
    folder.run("update mcp/toolsmith.toml", 0);
    folder.write("mcp/openapi.json", "spoilt");
    folder.run("update mcp/toolsmith.toml", 2).reports("--allow-server http://127.0.0.1:1");
}
