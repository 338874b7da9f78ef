//! A docs page's URL as the source of a command.

use axum::response::{Html, IntoResponse, Redirect};
use serde_json::json;

use crate::site::{Site, ok, status};
use crate::support::{Folder, pets};

/// Has the document at `/v1/pets-api.json`, this page at `/docs/`, and this script beside it.
fn docs(page: &str, script: &str) -> Site {
    let (page, script) = (format!("<!DOCTYPE html><html>{page}</html>"), script.to_owned());
    let mut document = pets();
    document["servers"] = json!([{"url": "."}]);
    Site::start(move |seen| match seen.target.as_str() {
        "/docs/" | "/docs/?url=/v1/pets-api.json" => Html(page.clone()).into_response(),
        "/docs/start.js" => script.clone().into_response(),
        "/v1/pets-api.json" => ok(&document),
        "/v1/config" => {
            ok(&json!({"urls": [{"url": "/v1/pets-api.json"}, {"url": "/v2/toys.json"}]}))
        }
        target => match target.strip_prefix("/away?") {
            Some(url) => Redirect::to(url).into_response(),
            None => status(404),
        },
    })
}

const SCRIPTS: &str =
    r#"<script src="swagger-ui-bundle.js"></script><script src="./start.js"></script>"#;

#[test]
fn each_way_to_name_a_document_leads_to_it() {
    let folder = Folder::with(&pets());
    for (page, script) in [
        (
            "<script>SwaggerUIBundle({oauth2RedirectUrl: '/back', url: '/v1/pets-api.json'})</script>",
            "",
        ),
        (r#"<script>SwaggerUIBundle({"url": "\/v1\/pets\u002Dapi.json"})</script>"#, ""),
        (r#"<redoc spec-url="../v1/pets&#45;api.json"></redoc>"#, ""),
        (r#"<base href="/v1/"><script>Redoc.init('pets-api.json', {})</script>"#, ""),
        (r#"<div id="swagger-ui" data-source="/v1/pets-api.json"></div>"#, ""),
        (SCRIPTS, "SwaggerUIBundle({url: window.location.origin + '/v1/pets-api.json'})"),
        (SCRIPTS, "SwaggerUIBundle({url: `${location.origin}/v1/pets-api.json`})"),
    ] {
        let site = docs(page, script);
        let printed = folder.run(&format!("call {}/docs/ pets_list --dry-run", site.url), 0);
        printed.prints(&format!("GET {}/v1/pets\n", site.url));
        let mut asked: Vec<_> = site.take().into_iter().map(|seen| seen.target).collect();
        asked.retain(|target| target != "/docs/start.js");
        assert_eq!(asked, ["/docs/", "/v1/pets-api.json"], "{page} {script}");
    }
    let site = docs(SCRIPTS, "");
    folder.run(&format!("init {}/docs/?url=/v1/pets-api.json --dir mcp", site.url), 0);
    let recorded = format!("spec_url = \"{}/v1/pets-api.json\"", site.url);
    assert!(folder.read("mcp/toolsmith.toml").contains(&recorded));
}

#[test]
fn a_viewers_config_wins_and_its_other_documents_are_named() {
    let site =
        docs(SCRIPTS, r#"SwaggerUIBundle({url: "/sample.json", "configUrl": "/v1/config"})"#);
    let printed = Folder::with(&pets()).run(&format!("inspect {}/docs/", site.url), 0);
    printed.prints("pets_list").prints(&format!("not read: {}/v2/toys.json", site.url));
}

#[test]
fn a_document_within_a_script_is_read_and_updated() {
    let site =
        docs(SCRIPTS, &format!("var options = {{\"swaggerDoc\": {}, \"more\": 1}};", pets()));
    let folder = Folder::with(&json!({}));
    folder.run(&format!("init {}/docs/ --dir mcp", site.url), 0);
    assert_eq!(folder.read("mcp/openapi.json"), pets().to_string());
    folder.run("update mcp/toolsmith.toml --check", 0);
}

#[test]
fn nothing_is_fetched_from_another_origin_or_for_a_page_that_is_no_viewer() {
    let (folder, elsewhere) = (Folder::with(&pets()), Site::start(|_| ok(&pets())));
    let away = &elsewhere.url;
    for (page, error) in [
        (
            format!("<redoc spec-url='{away}/pets.json'>"),
            format!("another origin: {away}/pets.json"),
        ),
        (format!("<redoc spec-url='/away?{away}/pets.json'>"), "its own origin".to_owned()),
        (format!("<base href='{away}/'><redoc spec-url='pets.json'>"), "another origin".to_owned()),
        (format!("<script src='{away}/swagger.js'></script>"), "names no OpenAPI".to_owned()),
        (
            "<script>signIn({url: '/v1/pets-api.json'})</script>".to_owned(),
            "names no OpenAPI".to_owned(),
        ),
    ] {
        let site = docs(&page, "");
        folder.run(&format!("inspect {}/docs/", site.url), 2).reports(&error);
    }
    assert!(elsewhere.take().is_empty());
}
