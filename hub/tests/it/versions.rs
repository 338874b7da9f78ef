//! Entity tags, by which a save notices that another came first.

use reqwest::Method;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::support::*;

/// The answer's status, its `ETag` and its body.
async fn send(admin: &Admin, line: &str, tags: &[&str], body: Value) -> (u16, String, Value) {
    let (method, path) = line.split_once(' ').unwrap();
    let request = admin.http().request(method.parse::<Method>().unwrap(), admin.url.clone() + path);
    let request = tags.iter().fold(request, |request, tag| request.header("if-match", *tag));
    let request = if body.is_null() { request } else { request.json(&body) };
    let response = request.bearer_auth(&admin.key).send().await.unwrap();
    let tag = response.headers().get("etag").map_or("", |tag| tag.to_str().unwrap()).to_owned();
    (response.status().as_u16(), tag, response.json().await.unwrap())
}

async fn tag_of(admin: &Admin, path: &str) -> String {
    send(admin, &format!("GET {path}"), &[], Value::Null).await.1
}

#[tokio::test]
async fn of_racing_saves_one_wins_and_the_others_are_told_who() {
    let (_hub, admin) = Hub::start().await;
    let agent = admin.agent(&json!([])).await;
    let toolset = admin.toolset(&agent, json!({})).await;
    for path in [format!("/agents/{}", agent.id), format!("/toolsets/{toolset}")] {
        let (tag, mut saves) = (tag_of(&admin, &path).await, JoinSet::new());
        for name in ["a", "b", "c", "d"] {
            let (admin, line, tag) = (admin.clone(), format!("PATCH {path}"), tag.clone());
            saves.spawn(async move { send(&admin, &line, &[&tag], json!({"name": name})).await });
        }
        let mut saves = saves.join_all().await;
        saves.sort_by_key(|(status, ..)| *status);
        assert_eq!(Vec::from_iter(saves.iter().map(|save| save.0)), [200, 412, 412, 412]);
        assert_says(&saves[1].2["message"], "Command line saved it last");
        assert_says(&saves[1].2["message"], "renamed from");

        let (now, delete) = (tag_of(&admin, &path).await, format!("DELETE {path}"));
        assert_eq!(now, saves[0].1);
        assert_eq!(send(&admin, &delete, &[&format!("W/{now}")], Value::Null).await.0, 412);
        assert_eq!(send(&admin, &delete, &[&tag, &now], Value::Null).await.0, 200);
        assert_eq!(send(&admin, &delete, &["*"], Value::Null).await.0, 404);
    }
}

#[tokio::test]
async fn an_agents_tag_guards_its_tools_pins_and_toolsets() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    admin.install(&api, &["GET /a a owner"]).await;
    let (id, agent) = (admin.tool_id("a").await, admin.agent(&json!([])).await);
    let toolset = admin.ok("POST /toolsets", json!({"name": "Set"})).await["id"].take();
    let path = format!("/agents/{}", agent.id);
    for (line, body) in [
        (format!("POST {path}/tools"), json!({"toolId": id})),
        (format!("PUT {path}/tools/{id}"), json!({"status": "active", "pins": {"owner": "a"}})),
        (format!("POST {path}/toolsets"), json!({"toolsetId": toolset})),
        (format!("POST {path}/trim"), Value::Null),
        (format!("DELETE {path}/tools/{id}"), Value::Null),
    ] {
        let tag = tag_of(&admin, &path).await;
        let (status, new, _) = send(&admin, &line, &[&tag], body.clone()).await;
        assert!(status < 300, "{line}");
        assert_eq!(send(&admin, &line, &[&tag], body).await.0, 412, "{line}");
        if line.starts_with("PUT") {
            assert_eq!(
                [&new; 2],
                [
                    &tag_of(&admin, &path).await,
                    &tag_of(&admin, &format!("{path}/tools/{id}")).await
                ]
            );
        }
    }
}
