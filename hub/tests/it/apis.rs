//! Custom APIs. The encoding of each value has tests beside its code.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::support::*;

fn secret_constant(value: &str) -> Value {
    json!({"name": "salt", "source": "constant", "value": value, "writeOnly": true})
}

#[tokio::test]
async fn it_is_in_the_catalog_exactly_while_it_is_enabled() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let request = json!({"method": "GET", "url": api.url.clone() + "/orders/{{order}}"});
    let mut new = json!({"name": "find", "description": "Finds an order.", "request": request});
    assert_says(admin.refused(400, "POST /api-tools", new.clone()).await, "{{order}}");
    new["variables"] = json!([{"name": "order"}]);
    let path = format!("/api-tools/{}", text(&admin.ok("POST /api-tools", new).await, "id"));
    let [enable, pause] = ["enable", "pause"].map(|step| format!("POST {path}/{step}"));
    let update = format!("PATCH {path}");

    admin.refused(409, &pause, Value::Null).await;
    assert_says(admin.refused(400, &enable, Value::Null).await, "variables.order");
    assert_eq!((admin.status(&path).await, admin.catalog().await), (json!("draft"), json!([])));
    admin
        .ok(&update, json!({"variables": [{"name": "order", "description": "Its number."}]}))
        .await;
    let tool_id = admin.run(&enable).await["toolId"].take();
    let agent = admin.agent(&json!([tool_id])).await;
    let tool = agent.tools().await[0].take();
    assert_eq!(tool["inputSchema"]["required"], json!(["order"]));
    assert_eq!(tool["annotations"]["readOnlyHint"], true);

    admin.refused(400, &update, json!({"variables": [{"name": "order"}]})).await;
    let in_host = json!({"request": {"url": "http://{{order}}/"}});
    assert_says(admin.refused(400, &update, in_host).await, "host");
    admin.ok(&update, json!({"name": "cancel", "request": {"method": "DELETE"}})).await;
    assert_eq!((admin.catalog().await, agent.names().await), (json!(["cancel"]), json!([])));
    let held = admin.run("GET /tool-changes").await[0].take();
    admin.run(&format!("POST /tool-changes/{}/approve", text(&held, "id"))).await;
    agent.answer("find", json!({"order": "a/b"})).await;
    assert_eq!(api.last().line, "DELETE /orders/a%2Fb");

    admin.run(&pause).await;
    let connections = format!("GET /agents/{}/tools", agent.id);
    assert_eq!(column(&admin.run(&connections).await, "toolExists"), json!([false]));
    assert_eq!((admin.catalog().await, agent.names().await), (json!([]), json!([])));
    assert_eq!(admin.run(&enable).await["toolId"], tool_id);
    assert_eq!(agent.names().await, json!(["find"]));

    admin.run(&format!("DELETE {path}")).await;
    assert_eq!(admin.run("GET /api-tools").await, json!([]));
    assert_eq!(admin.run(&connections).await, json!([]));
}

#[tokio::test]
async fn every_source_fills_the_request_and_no_secret_comes_back() {
    let ((hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let request = json!({
        "method": "POST",
        "url": api.url.clone() + "/notes?raw={a}",
        "auth": {"type": "basic", "username": "me", "password": "{{salt}}"},
        "headers": {"Idempotency-Key": "{{agent}}", "X-Api-Key": "literal-key"},
        "params": {"sig": "{{salt}}"},
        "body": {"text": "{{text}}", "from": "{{workspace}}"},
    });
    let variables = json!([
        {"name": "text", "description": "The note.", "required": true},
        {"name": "agent", "source": "context", "context": "agent.id"},
        {"name": "workspace", "source": "context", "context": "workspace.name"},
        secret_constant(SECRET),
    ]);
    let path = admin.enable(request, variables).await;
    let agent = admin.agent_with_all().await;

    let trial = json!({"variables": {"text": "Hi"}, "dryRun": true, "agentId": agent.id});
    let shown = admin.ok(&format!("POST {path}/test"), trial).await["request"].take();
    assert_eq!(shown["url"], api.url.clone() + "/notes?raw=%7Ba%7D&sig=[REDACTED]");
    assert_eq!(shown["headers"]["authorization"], "Basic [REDACTED]");
    assert_eq!(shown["headers"]["x-api-key"], "[REDACTED]");
    assert!(api.seen().is_empty());

    let echo = agent.answer("fetch", json!({"text": "Größe \"1\""})).await;
    let (sent, encoded) = (api.last(), "s3cret%2F5150%2Bkey%3D%26more");
    assert_eq!(sent.line, format!("POST /notes?raw=%7Ba%7D&sig={encoded}"));
    assert_eq!(sent.body, r#"{"text":"Größe \"1\"","from":"one"}"#);
    assert_eq!(sent.header("authorization"), "Basic bWU6czNjcmV0LzUxNTAra2V5PSZtb3Jl");
    assert_eq!(sent.header("idempotency-key"), agent.id);
    assert_eq!(sent.header("content-type"), "application/json");
    for secret in [encoded, "czNjcmV0", "literal-key"] {
        assert!(!echo.contains(secret), "{echo}");
    }
    assert_eq!(
        agent.refusal("fetch", json!({"text": "", "salt": "x"})).await["code"],
        "INVALID_INPUT"
    );
    hub.assert_keeps(SECRET).await;
}

#[tokio::test]
async fn a_secret_that_is_sent_back_is_kept_unless_the_host_changes() {
    let ((_hub, admin), api, elsewhere) =
        (Hub::start().await, Mock::echo().await, Mock::echo().await);
    let request =
        json!({"method": "GET", "url": api.url, "auth": bearer(), "params": {"k": "{{salt}}"}});
    let path = admin.enable(request, json!([secret_constant("constant")])).await;
    let (update, test) = (format!("PATCH {path}"), format!("POST {path}/test"));

    let mut shown = admin.run(&format!("GET {path}")).await;
    assert_eq!(shown["variables"][0]["value"], "[REDACTED]");
    shown["request"]["url"] = (api.url.clone() + "/v2").into();
    admin.ok(&update, json!({"request": shown["request"], "variables": shown["variables"]})).await;
    admin.run(&test).await;
    assert_eq!(api.last().line, "GET /v2?k=constant");
    assert_eq!(api.last().header("authorization"), format!("Bearer {SECRET}"));

    let new_auth = json!({"type": "bearer", "token": "another"});
    let readable = json!([{"name": "salt", "source": "constant", "value": "[REDACTED]"}]);
    for (changes, place) in [
        (json!({"request": {"url": elsewhere.url}}), "auth.token"),
        (
            json!({"request": {"url": elsewhere.url, "auth": shown["request"]["auth"]}}),
            "auth.token",
        ),
        (json!({"request": {"url": elsewhere.url, "auth": new_auth}}), "variables.salt"),
        (json!({"variables": readable}), "variables.salt"),
    ] {
        assert_says(admin.refused(400, &update, changes).await, place);
    }
    let moved = json!({"url": elsewhere.url, "auth": new_auth});
    admin.ok(&update, json!({"request": moved, "variables": [secret_constant("second")]})).await;
    admin.run(&test).await;
    assert_eq!(elsewhere.last().line, "GET /?k=second");
}

#[tokio::test]
async fn a_remote_failure_is_an_outcome_of_a_test() {
    let (_hub, admin) = Hub::with(&["--allow-private", "--timeout-seconds", "3"]).await;
    let api = Mock::start(async |seen: Seen| match seen.line.as_str() {
        "GET /slow" => std::future::pending().await,
        "GET /huge" => vec![b'x'; 17 << 20].into_response(),
        "GET /missing" => (StatusCode::NOT_FOUND, "Gone").into_response(),
        _ => "Fine".into_response(),
    });
    let (api, closed) = (api.await, Closed::new());
    for (url, outcome, status) in [
        (api.url.clone(), "success", json!(200)),
        (api.url.clone() + "/missing", "http_error", json!(404)),
        (api.url.clone() + "/slow", "timeout", json!(null)),
        (api.url.clone() + "/huge", "too_large", json!(null)),
        (closed.url.clone(), "unreachable", json!(null)),
    ] {
        let path = admin.enable(json!({"method": "GET", "url": url}), json!([])).await;
        let trial = admin.run(&format!("POST {path}/test")).await;
        assert_eq!(
            (&trial["outcome"], &trial["httpStatus"]),
            (&json!(outcome), &status),
            "{trial}"
        );
    }
}

#[tokio::test]
async fn a_long_error_page_is_not_cut_through_a_secret() {
    let (_hub, admin) = Hub::start().await;
    let api = Mock::start(async |_| (StatusCode::FORBIDDEN, SECRET.repeat(1000))).await;
    admin.enable(json!({"method": "GET", "url": api.url, "auth": bearer()}), json!([])).await;
    let page =
        admin.agent_with_all().await.refusal("fetch", json!({})).await["data"]["text"].take();
    assert_says(&page, "[REDACTED]");
    assert!(!page.to_string().contains(char::is_lowercase), "{page}");
}

#[tokio::test]
async fn headers_and_params_may_be_lists_and_an_unsaved_one_is_previewed() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let twice = |name| json!([{"name": name, "value": "b"}, {"name": name, "value": "a"}]);
    let request = json!({"method": "GET", "url": api.url, "headers": twice("X-Tag"), "params": twice("tag"), "auth": bearer()});
    let path = admin.enable(request, json!([])).await;
    admin.run(&format!("POST {path}/test")).await;
    assert_eq!((&*api.last().line, api.last().header("x-tag")), ("GET /?tag=b&tag=a", "b, a"));

    let request = admin.run(&format!("GET {path}")).await["request"].take();
    assert_eq!(request["params"], twice("tag"));
    let draft = json!({"api": {"name": "a", "description": "A", "request": request}});
    let shown = admin.ok("POST /api-tools/preview", draft).await["request"].take();
    assert_eq!(
        (&shown["headers"]["authorization"], api.seen().len()),
        (&json!("Bearer [REDACTED]"), 1)
    );
}
