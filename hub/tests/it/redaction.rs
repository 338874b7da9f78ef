//! Settings that were shown without their secrets, and what a viewer may read of them.

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::support::*;

const HIDDEN: &str = "[REDACTED]";
/// It is made of words, so that only its place can hide it.
const WORDS: &str = "correct-horse-battery";
const RANDOM: &str = "q7ZkT2mVx9LbR4nWc8HsYd3F";

fn constant(name: &str, value: &str, is_secret: bool) -> Value {
    json!([{"name": name, "source": "constant", "value": value, "writeOnly": is_secret}])
}

async fn custom(admin: &Admin, api: &Mock, mut request: Value, variables: Value) -> String {
    request["method"] = "POST".into();
    request["url"] = format!("{}{}", api.url, request["url"].as_str().unwrap_or("/")).into();
    admin.enable(request, variables).await
}

async fn sent(admin: &Admin, api: &Mock, path: &str) -> Seen {
    admin.run(&format!("POST {path}/test")).await;
    api.last()
}

async fn viewer(admin: &Admin) -> Admin {
    let made = admin.ok("POST /keys", json!({"name": "Reader", "role": "viewer"})).await;
    Admin { key: text(&made, "key").into(), ..admin.clone() }
}

#[tokio::test]
async fn a_marker_that_stands_for_no_one_secret_is_refused_at_its_field() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let token = |value| json!({"name": "token", "value": value});
    let request = json!({
        "auth": {"type": "basic", "username": WORDS},
        "headers": {"X-Api-Key": WORDS},
        "params": [token("first-token"), token("second-token")],
        "body": {"users": [{"name": "a", "password": "of-a"}, {"name": "b", "password": "of-b"}]},
    });
    let path = custom(&admin, &api, request, constant("z", WORDS, true)).await;
    let before = format!("{:?}", sent(&admin, &api, &path).await);
    let request = |changes: Value| json!({"request": changes});
    for (changes, field) in [
        (
            request(json!({"headers": {"X-Api-Key": format!("Key {HIDDEN}")}})),
            "request.headers.X-Api-Key",
        ),
        (request(json!({"headers": {"X-Code": HIDDEN}})), "request.headers.X-Code"),
        (request(json!({"headers": {"X-Auth": HIDDEN}})), "request.headers.X-Auth"),
        (request(json!({"params": [token(HIDDEN)]})), "request.params.token"),
        (request(json!({"params": {HIDDEN: "1"}})), "request.params"),
        (request(json!({"url": format!("{}/%5BREDACTED%5D", api.url)})), "request.url.segment 1"),
        (
            request(json!({"body": {"users": [{"name": "c", "password": HIDDEN}]}})),
            "request.body.users.password",
        ),
        (
            request(json!({"auth": {"type": "basic", "username": HIDDEN, "password": "p"}})),
            "request.auth.username",
        ),
        (request(json!({"auth": {"type": "bearer", "token": HIDDEN}})), "request.auth.token"),
        (request(json!({"auth": {"type": "bearer", "token": " "}})), "request.auth.token"),
        (
            request(json!({"auth": {"type": "headers", "headers": {"A": ""}}})),
            "request.auth.headers.A",
        ),
        (json!({"variables": constant("z", HIDDEN, false)}), "variables.z.value"),
        (json!({"variables": constant("y", HIDDEN, true)}), "variables.y.value"),
        (json!({"variables": constant("z", "", true)}), "variables.z.value"),
        (json!({"description": HIDDEN}), "description"),
    ] {
        let (status, answer) = admin.send(&format!("PATCH {path}"), changes.clone()).await;
        assert_eq!((status, &answer["field"]), (400, &json!(field)), "{changes}: {answer}");
    }
    assert_eq!(format!("{:?}", sent(&admin, &api, &path).await), before);

    let only_b = json!({"users": [{"name": "b", "password": HIDDEN}]});
    admin.ok(&format!("PATCH {path}"), request(json!({"body": only_b}))).await;
    assert_eq!(
        sent(&admin, &api, &path).await.body,
        r#"{"users":[{"name":"b","password":"of-b"}]}"#
    );
}

#[tokio::test]
async fn a_constant_that_is_made_a_secret_keeps_its_value() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let no_value = json!([{"name": "z", "source": "constant", "writeOnly": true}]);
    for secret in [constant("z", HIDDEN, true), no_value] {
        let path =
            custom(&admin, &api, json!({"url": "/?z={{z}}"}), constant("z", WORDS, false)).await;
        let saved = admin.ok(&format!("PATCH {path}"), json!({"variables": secret})).await;
        assert_eq!(saved["variables"][0]["value"], HIDDEN);
        assert_eq!(sent(&admin, &api, &path).await.line, format!("POST /?z={WORDS}"));
    }
}

#[tokio::test]
async fn a_body_that_is_saved_as_it_was_shown_keeps_every_byte() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let body = format!("{{\r\n  \"n\": 1.50,\n  \"password\": \"{WORDS}\"\n}}");
    let request = json!({"headers": {"Content-Type": "text/plain"}, "body": body});
    let path = custom(&admin, &api, request, json!([])).await;
    let shown = admin.run(&format!("GET {path}")).await;
    admin.ok(&format!("PATCH {path}"), json!({"request": shown["request"]})).await;
    assert_eq!(sent(&admin, &api, &path).await.body, body);
}

#[tokio::test]
async fn a_viewer_reads_a_custom_apis_names_and_placeholders_and_no_value() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let viewer = viewer(&admin).await;
    let typed = |media_type, body| json!({"headers": {"Content-Type": media_type}, "body": body});
    let (form, url) =
        ("application/x-www-form-urlencoded", format!("/v2/{RANDOM}/{{{{c}}}}?a=W&W"));
    for (request, member, wanted) in [
        (json!({"url": url}), "url", json!(api.url.clone() + "/v2/#/{{c}}?a=#&#")),
        (json!({"headers": {"X-A": "Token W, u={{c}}"}}), "headers", json!({"X-A": "#{{c}}"})),
        (
            json!({"params": {"appid": "W", "b": "{{c}}"}}),
            "params",
            json!({"appid": "#", "b": "{{c}}"}),
        ),
        (
            json!({"body": {"a": [{"b": "W"}, 7, "{{c}}"]}}),
            "body",
            json!({"a": [{"b": "#"}, "#", "{{c}}"]}),
        ),
        (json!({"body": r#"{"a": "W"}"#}), "body", json!(r##"{"a":"#"}"##)),
        (
            typed("text/xml", "<a b='W'><![CDATA[W]]>{{c}}</a>"),
            "body",
            json!("<a b='#'><![CDATA[#]]>{{c}}</a>"),
        ),
        (typed(form, "a=W&b={{c}}"), "body", json!("a=#&b={{c}}")),
        (typed("text/plain", "W=1 {{c}}"), "body", json!("#{{c}}")),
    ] {
        let request =
            request.to_string().replace('W', "\0").replace(&RANDOM.replace('W', "\0"), RANDOM);
        let request: Value = request.replace('\0', WORDS).parse().unwrap();
        let path = custom(&admin, &api, request, constant("c", WORDS, false)).await;
        let shown = viewer.run(&format!("GET {path}")).await;
        assert_eq!(shown["request"][member].to_string().replace(HIDDEN, "#"), wanted.to_string());
    }
    for list in ["api-tools", "connectors", "tools", "activity", "overview"] {
        let shown = viewer.run(&format!("GET /{list}")).await.to_string();
        assert!(!shown.contains(WORDS) && !shown.contains(RANDOM), "{shown}");
    }
}

#[tokio::test]
async fn a_viewer_reads_no_value_of_an_app_or_a_server_even_in_its_error() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let viewer = viewer(&admin).await;
    let auth = json!({
        "type": "client_credentials", "tokenUrl": format!("{}/{RANDOM}?a={WORDS}", api.url),
        "clientId": "hub", "clientSecret": SECRET, "tokenParams": {"client_assertion": WORDS},
    });
    let app = json!({
        "name": "A", "document": document_of(&["GET /a a owner"]), "baseUrl": format!("{}/{RANDOM}", api.url),
        "auth": auth, "headers": {"X-A": format!("{WORDS}{{{{agent.id}}}}")},
        "config": {"pins": {"owner": WORDS}, "headers": {"X-B": WORDS}},
    });
    admin.ok("POST /apps", app).await;

    // A server that has lost its route, and whose error page quotes the request.
    let issuer = Remote::start(&[]).await;
    let metadata = json!({
        "authorization_endpoint": format!("{}/authorize", issuer.url()),
        "token_endpoint": format!("{}/token", issuer.url()), "code_challenge_methods_supported": ["S256"],
    });
    let lost = Mock::start(move |seen: Seen| {
        let mut metadata = metadata.clone();
        metadata["issuer"] = format!("http://{}", seen.header("host")).into();
        std::future::ready(match seen.line.as_str() {
            "GET /.well-known/oauth-authorization-server" => Ok(axum::Json(metadata)),
            line => {
                Err((StatusCode::NOT_FOUND, format!("Cannot {line} as {}", seen.header("x-a"))))
            }
        })
    });
    let url = format!("{}/s/{RANDOM}/mcp?u={WORDS}", lost.await.url);
    let auth = json!({"type": "oauth", "clientId": "hub", "authorizeParams": {"hint": WORDS}});
    let server = json!({"name": "R", "url": url, "auth": auth, "headers": {"X-A": WORDS}});
    let path = format!("/mcp-servers/{}", text(&admin.ok("POST /mcp-servers", server).await, "id"));
    let started = admin.run(&format!("POST {path}/oauth")).await;
    let authorize = url::Url::parse(text(&started, "authorizeUrl")).unwrap();
    let state = authorize.query_pairs().find(|(name, _)| name == "state").unwrap().1;
    admin
        .http()
        .get(format!("{}/oauth/callback?code=1&state={state}", admin.url))
        .send()
        .await
        .unwrap();

    let shown = viewer.run(&format!("GET {path}")).await;
    assert_says(&shown["lastError"], "Cannot POST /s/[REDACTED]/mcp?u=[REDACTED] as [REDACTED]");
    assert_eq!(admin.run(&format!("GET {path}")).await["url"], url);
    for list in ["/apps", "/mcp-servers", "/connectors", "/activity", "/overview", &path] {
        let shown = viewer.run(&format!("GET {list}")).await.to_string();
        assert!(!shown.contains(WORDS) && !shown.contains(RANDOM), "{shown}");
    }
}

#[tokio::test]
async fn an_agent_gets_no_echo_of_a_key_beside_a_placeholder_or_within_credentials() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let other = "Zx81Kq7PmN3vB6tYw2Lc";
    let request = json!({
        "headers": {"Authorization": format!("Token token={RANDOM}, user={{{{c}}}}")},
        "body": {"credentials": {"kind": "partner", "value": other}},
    });
    let user = json!([{"name": "c", "source": "context", "context": "agent.name"}]);
    custom(&admin, &api, request, user).await;
    let echo = admin.agent_with_all().await.answer("fetch", json!({})).await;
    assert!(!echo.contains(RANDOM) && !echo.contains(other) && echo.contains("partner"), "{echo}");
}

#[tokio::test]
async fn a_viewer_reads_a_pins_name_and_placeholders_but_not_its_value() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    admin.install(&api, &["GET /a a code user"]).await;
    let tools = format!("/agents/{}/tools", admin.agent(&json!([])).await.id);
    let pins = json!({"code": WORDS, "user": "bot-{{agent.id}}"});
    let grant = json!({"toolId": admin.tool_id("a").await, "pins": pins});
    admin.ok(&format!("POST {tools}"), grant).await;

    assert_eq!(admin.run(&format!("GET {tools}")).await[0]["pins"], pins);
    assert_eq!(
        viewer(&admin).await.run(&format!("GET {tools}")).await[0]["pins"],
        json!({"code": HIDDEN, "user": "[REDACTED]{{agent.id}}"})
    );
}
