//! What a save of a connector changes, and what it leaves alone.

use axum::http::StatusCode;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::*;

/// The status and the ETag of the answer.
async fn send(admin: &Admin, line: &str, if_match: &str, body: Value) -> (u16, String) {
    let (method, path) = line.split_once(' ').unwrap();
    let request = admin.http().request(method.parse().unwrap(), format!("{}{path}", admin.url));
    let request = request.bearer_auth(&admin.key).header("if-match", if_match);
    let response = request.json(&body).send().await.unwrap();
    let tag = response.headers().get("etag").map_or("", |tag| tag.to_str().unwrap());
    (response.status().as_u16(), tag.to_owned())
}

async fn tag(admin: &Admin, path: &str) -> String {
    send(admin, &format!("GET {path}"), "*", Value::Null).await.1
}

#[tokio::test]
async fn every_save_moves_the_tag_and_one_of_many_with_the_same_tag_wins() {
    let ((_hub, admin), api, remote) =
        (Hub::start().await, Mock::echo().await, Remote::start(&[tool("a")]).await);
    let app = format!("/apps/{}", admin.install(&api, &["GET /b b"]).await);
    let custom = admin.enable(json!({"method": "GET", "url": api.url}), json!([])).await;
    let server = admin.connect("Remote", remote.url(), bearer()).await;
    for path in [&app, &custom, &server] {
        let (read, update) = (tag(&admin, path).await, format!("PATCH {path}"));
        let saves = (0..6).map(|n| send(&admin, &update, &read, json!({"name": format!("n{n}")})));
        let mut answers = join_all(saves).await;
        answers.sort();
        assert_eq!(answers[0], (200, tag(&admin, path).await));
        assert!(answers[1..].iter().all(|answer| answer.0 == 412), "{answers:?}");
        assert_eq!(send(&admin, &format!("DELETE {path}"), &read, Value::Null).await.0, 412);
    }
    remote.offer(&[tool("a"), tool("c")]);
    for (method, path, step, body) in [
        ("POST", &custom, "pause", json!({})),
        ("POST", &custom, "enable", json!({})),
        ("POST", &server, "refresh", json!({})),
        ("PUT", &server, "tools", json!({"tools": ["c"]})),
    ] {
        let (read, line) = (tag(&admin, path).await, format!("{method} {path}/{step}"));
        assert_eq!(send(&admin, &line, &read, body.clone()).await, (200, tag(&admin, path).await));
        assert_eq!(send(&admin, &line, &read, body).await.0, 412, "{line}");
    }
}

#[tokio::test]
async fn an_apps_status_is_of_its_calls_with_this_credential_and_is_no_save() {
    let api = Mock::start(async |seen: Seen| match seen.header("authorization") {
        "Bearer right" => StatusCode::OK,
        _ => StatusCode::UNAUTHORIZED,
    });
    let ((_hub, admin), api) = (Hub::start().await, api.await);
    let app = admin.install(&api, &["GET /a a"]).await;
    let (path, agent) = (format!("/apps/{app}"), admin.agent_with_all().await);
    let (update, read) = (format!("PATCH {path}"), tag(&admin, &path).await);
    assert_eq!(admin.status(&path).await, "untried");

    agent.call("a", json!({})).await;
    assert_eq!((admin.status(&path).await, tag(&admin, &path).await), (json!("error"), read));
    admin.reinstall(&app, &["GET /a a", "GET /b b"]).await;
    let renamed = admin.ok(&update, json!({"name": "Renamed", "auth": {"type": "none"}})).await;
    assert_eq!([&renamed["status"], &renamed["lastError"]], ["error", "The API answered HTTP 401"]);

    let mended = admin.ok(&update, json!({"auth": {"type": "bearer", "token": "right"}})).await;
    assert_eq!((&mended["status"], &mended["lastError"]), (&json!("untried"), &Value::Null));
    agent.call("a", json!({})).await;
    assert_eq!(admin.status(&path).await, "connected");
}

#[tokio::test]
async fn a_choice_keeps_a_tool_that_is_away_until_it_is_forgotten() {
    let all = ["a", "b", "c", "d"].map(tool);
    let ((_hub, admin), remote) = (Hub::start().await, Remote::start(&all).await);
    let path = admin.connect("Remote", remote.url(), bearer()).await;
    let (refresh, choose) = (format!("POST {path}/refresh"), format!("PUT {path}/tools"));
    remote.offer(&all[..2]);
    assert_eq!(admin.run(&refresh).await["awayTools"], json!(["c", "d"]));
    admin.ok(&choose, json!({"tools": ["a", "d"]})).await;
    let chosen = admin.ok(&choose, json!({"tools": ["a"], "forget": ["d"]})).await;
    assert_eq!(chosen["awayTools"], json!(["c"]));
    remote.offer(&all);
    admin.run(&refresh).await;
    assert_eq!(admin.catalog().await, json!(["a", "c"]));
}

#[tokio::test]
async fn one_servers_list_is_not_shown_or_chosen_from_for_another() {
    let ((_hub, admin), remote, other) =
        (Hub::start().await, Remote::start(&[tool("a")]).await, Closed::new());
    let path = admin.connect("Remote", remote.url(), bearer()).await;
    let moved = json!({"url": other.url, "auth": {"type": "oauth"}});
    assert_eq!(admin.ok(&format!("PATCH {path}"), moved).await["discoveredTools"], json!([]));
    admin.refused(409, &format!("PUT {path}/tools"), json!({"tools": ["a"]})).await;
}

#[tokio::test]
async fn agents_share_a_custom_api_and_each_call_names_its_own_agent() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let me = json!([{"name": "me", "source": "context", "context": "agent.id"}]);
    admin.enable(json!({"method": "GET", "url": api.url.clone() + "/{{me}}"}), me).await;
    let agents = [admin.agent_with_all().await, admin.agent_with_all().await];
    for agent in agents.iter().cycle().take(4) {
        agent.answer("fetch", json!({})).await;
        assert_eq!(api.last().line, format!("GET /{}", agent.id));
    }
}
