//! The pins with which a toolset is granted. `model.rs` mixes them with every other change.

use serde_json::{Value, json};

use crate::support::*;

const TOOLS: [&str; 2] = ["GET /a a owner api_key", "GET /b b"];

/// An agent with all of an app as a toolset.
struct Shop {
    hub: Hub,
    admin: Admin,
    api: Mock,
    app: String,
    agent: Agent,
    toolset: String,
}

impl Shop {
    async fn new() -> Self {
        let ((hub, admin), api) = (Hub::start().await, Mock::echo().await);
        let (app, agent) = (admin.install(&api, &TOOLS).await, admin.agent(&json!([])).await);
        let toolset = admin.toolset(&agent, json!({"rules": [{"connectorId": app}]})).await;
        Self { hub, admin, api, app, agent, toolset }
    }

    async fn grant(&self, toolset: &str, pins: Value) -> (u16, Value) {
        let line = format!("POST /agents/{}/toolsets", self.agent.id);
        self.admin.send(&line, json!({"toolsetId": toolset, "pins": pins})).await
    }

    async fn pin(&self, pins: Value) -> Value {
        let (status, mut answer) = self.grant(&self.toolset, pins).await;
        assert_eq!(status, 200, "{answer}");
        answer["data"]["toolsetPins"][&self.toolset].take()
    }

    async fn sent(&self, name: &str) -> String {
        self.agent.answer(name, json!({})).await;
        self.api.last().line
    }
}

#[tokio::test]
async fn they_bind_each_tool_that_has_the_argument_now_or_later() {
    let shop = Shop::new().await;
    shop.pin(json!({"owner": "acme"})).await;
    shop.admin
        .reinstall(&shop.app, &["GET /a a owner", "GET /b b owner", "GET /c c owner", "GET /d d"])
        .await;
    // A grant that names no pins takes none away.
    assert_eq!(shop.pin(Value::Null).await, json!({"owner": "acme"}));
    for name in ["a", "b", "c"] {
        assert_eq!(shop.sent(name).await, format!("GET /{name}?owner=acme"));
        shop.agent.refusal(name, json!({"owner": "rival"})).await;
    }
    assert_eq!(shop.sent("d").await, "GET /d");

    // Another agent with the same toolset has pins of its own.
    let other = shop.admin.agent(&json!([])).await;
    shop.admin
        .ok(&format!("POST /agents/{}/toolsets", other.id), json!({"toolsetId": shop.toolset}))
        .await;
    other.answer("a", json!({"owner": "rival"})).await;

    shop.admin.reinstall(&shop.app, &["GET /a a user", "GET /b b owner"]).await;
    assert_eq!(shop.agent.names().await, json!(["b"]));
    assert_says(shop.admin.run("GET /tool-changes").await, "lost the pinned argument `owner`");
    shop.pin(json!({})).await;
    assert_eq!(shop.sent("b").await, "GET /b");
}

#[tokio::test]
async fn a_slip_is_refused_and_a_secret_is_kept() {
    let shop = Shop::new().await;
    for (pins, why) in [
        (json!({"onwer": "acme"}), "no tool of the toolset has this argument"),
        (json!({"fields": ["id"]}), "no tool of the toolset has this argument"),
        (json!({"owner": {"a": 1}}), "for a: "),
        (json!({"owner": "{{person.mail}}"}), "must be one of"),
    ] {
        let (status, answer) = shop.grant(&shop.toolset, pins).await;
        assert_eq!(status, 400);
        assert_says(answer, why);
    }
    let shown = shop.pin(json!({"api_key": SECRET})).await;
    assert_eq!(shop.pin(shown).await, json!({"api_key": "[REDACTED]"}));
    assert_says(shop.sent("a").await, "api_key=s3cret");
    shop.admin.run(&format!("GET /agents/{}/tools", shop.agent.id)).await;
    shop.hub.assert_keeps(SECRET).await;
}

#[tokio::test]
async fn pins_that_disagree_are_not_saved_and_stop_a_tool_that_comes_under_both() {
    let shop = Shop::new().await;
    let (admin, a) = (&shop.admin, shop.admin.tool_id("a").await);
    let own = format!("/agents/{}/tools/{a}", shop.agent.id);
    let direct = |owner| json!({"status": "active", "pins": {"owner": owner}});
    admin.ok(&format!("PUT {own}"), direct("acme")).await;
    assert_says(shop.grant(&shop.toolset, json!({"owner": "rival"})).await.1, "another value");
    shop.pin(json!({"owner": "acme"})).await;
    assert_says(admin.refused(400, &format!("PUT {own}"), direct("rival")).await, "another value");

    admin.install(&shop.api, &["GET /z z owner"]).await;
    let second = admin.toolset(&shop.agent, json!({"toolIds": [admin.tool_id("z").await]})).await;
    assert_eq!(shop.grant(&second, json!({"owner": "rival"})).await.0, 200);
    admin.ok(&format!("PATCH /toolsets/{second}"), json!({"toolIds": [a]})).await;
    assert_says(shop.agent.refusal("a", json!({})).await, "pin `owner` to different values");
    assert!(shop.api.seen().is_empty());
    assert_eq!(admin.run(&format!("GET {own}")).await["disputedPins"], json!(["owner"]));

    admin.run(&format!("DELETE /agents/{}/toolsets/{second}", shop.agent.id)).await;
    assert_eq!(shop.sent("a").await, "GET /a?owner=acme");
}
