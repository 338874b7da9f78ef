//! Signing in to a remote server, with `oidc-provider` as the authorization server.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use toolsmith_runtime::tables::{Http, OAuth};
use toolsmith_runtime::{Api, Server};

use crate::support::*;

struct Scene {
    hub: Hub,
    admin: Admin,
    issuer_url: String,
    _issuer: Process,
    /// Behind the protected MCP server, and so sees each token that the hub uses.
    api: Mock,
    path: String,
}

impl Scene {
    async fn start(token_seconds: &str) -> Self {
        let mut node = Command::new("node");
        node.arg(e2e_path("oauth/issuer.js")).args(["--token-seconds", token_seconds]);
        let mut issuer = Process::start(&mut node);
        let issuer_url = issuer.wait_for("http://127.0.0.1").await;

        let (api, listener) = (Mock::echo().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
        let url = format!("http://{}", listener.local_addr().unwrap());
        let mut things = document(2);
        things["paths"]["/things/0"]["get"]["x-mcp"] = json!({"scopes": ["data:read"]});
        let protected = Api {
            http: Http { public_url: url.as_str().into(), ..Http::EMPTY },
            oauth: Some(OAuth { issuer: issuer_url.as_str().into(), ..OAuth::EMPTY }),
            ..toolsmith::read_text("things", &things.to_string(), "things").unwrap().api
        };
        let router = Server::builder(&protected).base_url(&api.url).build().unwrap().router();
        tokio::spawn(async { axum::serve(listener, router).await });

        let (hub, admin) = Hub::start().await;
        let auth = json!({"type": "oauth"});
        let new =
            json!({"name": "Things", "url": url + "/mcp", "auth": auth, "tools": ["get_thing_0"]});
        let path =
            format!("/mcp-servers/{}", text(&admin.ok("POST /mcp-servers", new).await, "id"));
        Self { hub, admin, issuer_url, _issuer: issuer, api, path }
    }

    /// Where the person's browser is sent once they have approved.
    async fn approve(&self) -> String {
        let started = self.admin.run(&format!("POST {}/oauth", self.path)).await;
        assert_says(&started["authorizeUrl"], "code_challenge_method=S256");
        let mut browser = Command::new("node");
        let output = browser.arg(e2e_path("oauth/browser.js")).arg(text(&started, "authorizeUrl"));
        let callback = String::from_utf8(output.output().unwrap().stdout).unwrap();
        assert!(callback.starts_with(&self.hub.url), "{callback}");
        callback.trim().to_owned()
    }

    async fn visit(&self, url: &str) -> String {
        self.admin.http().get(url).send().await.unwrap().text().await.unwrap()
    }

    async fn sign_in(&self) {
        assert_says(self.visit(&self.approve().await).await, "Things is connected");
        assert_eq!(self.admin.status(&self.path).await, "connected");
    }

    fn last_token(&self) -> String {
        self.api.last().header("authorization").replace("Bearer ", "")
    }
}

fn member(url: &str, name: &str) -> String {
    let url = url::Url::parse(url).unwrap();
    url.query_pairs().find(|(key, _)| key == name).unwrap().1.into_owned()
}

#[tokio::test]
#[ignore = "needs node, and npm ci in e2e/"]
async fn a_callback_counts_only_with_its_own_state_code_and_issuer() {
    let scene = Scene::start("3600").await;
    let Scene { admin, path, .. } = &scene;
    admin.refused(409, &format!("PUT {path}/tools"), json!({"tools": []})).await;
    assert_says(admin.refused(502, &format!("POST {path}/refresh"), Value::Null).await, "sign in");

    let (first, second, third) =
        (scene.approve().await, scene.approve().await, scene.approve().await);
    let forged = first.replace(&member(&first, "state"), "forged");
    assert_says(scene.visit(&forged).await, "unknown");
    let swapped = first.replace(&member(&first, "code"), &member(&second, "code"));
    assert_says(scene.visit(&swapped).await, "invalid_grant");
    assert_says(scene.visit(&second.replace("iss=http", "iss=other")).await, "not from the server");
    assert_eq!(
        (admin.status(path).await, admin.catalog().await),
        (json!("pending_auth"), json!([]))
    );

    assert_says(scene.visit(&third).await, "Things is connected");
    assert_says(scene.visit(&third).await, "already used");
    assert_eq!(admin.catalog().await, json!(["get_thing_0"]));
    let echo = admin.agent_with_all().await.answer("get_thing_0", json!({})).await;
    assert!(scene.last_token().len() > 100 && !echo.contains(&scene.last_token()));
    scene.hub.assert_keeps(&scene.last_token()).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs node, and npm ci in e2e/"]
async fn tokens_are_refreshed_once_and_a_failed_refresh_needs_a_new_sign_in() {
    // The hub replaces so short a token halfway through its life.
    let (mut scene, until_due) = (Scene::start("8").await, Duration::from_secs(5));
    scene.sign_in().await;
    let agent = scene.admin.agent_with_all().await;
    agent.answer("get_thing_0", json!({})).await;
    let first = scene.last_token();

    // The issuer rotates refresh tokens, and would revoke the grant if one were used twice.
    tokio::time::sleep(until_due).await;
    let mut calls = JoinSet::new();
    for _ in 0..5 {
        let agent = agent.clone();
        calls.spawn(async move { agent.answer("get_thing_0", json!({})).await });
    }
    calls.join_all().await;
    let second = scene.last_token();
    assert_ne!(second, first);

    (scene.hub, scene.admin) = scene.hub.restart(&["--allow-private"]).await;
    let agent = agent.at(&scene.admin);
    tokio::time::sleep(until_due).await;
    agent.answer("get_thing_0", json!({})).await;
    assert_ne!(scene.last_token(), second);

    scene.admin.http().post(format!("{}/test/revoke-all", scene.issuer_url)).send().await.unwrap();
    tokio::time::sleep(until_due).await;
    assert_says(agent.refusal("get_thing_0", json!({})).await, "must sign in");
    assert_eq!(scene.admin.status(&scene.path).await, "needs_reauth");
    scene.sign_in().await;
    agent.answer("get_thing_0", json!({})).await;
}

#[tokio::test]
async fn a_client_with_a_secret_refreshes_a_token_that_the_server_refuses() {
    let ((hub, admin), remote) = (Hub::start().await, Remote::start(&[tool("a")]).await);
    let auth =
        json!({"type": "oauth", "clientId": "hub", "clientSecret": "a b", "scopes": ["read"]});
    let path = admin.connect("Remote", remote.url(), auth).await;
    let started = admin.run(&format!("POST {path}/oauth")).await;
    let sent = |name| member(text(&started, "authorizeUrl"), name);
    assert_eq!((sent("client_id"), sent("scope")), ("hub".into(), "read".into()));
    let callback = format!("{}?code=1&state={}", sent("redirect_uri"), sent("state"));
    assert_eq!(admin.http().get(callback).send().await.unwrap().status(), 200);

    let answer = admin.agent_with_all().await.answer("a", json!({})).await;
    assert_eq!(answer, "a ran with Bearer [REDACTED]");
    assert_eq!(remote.last_call().header("authorization"), "Bearer fresh-token");
    let asked = remote.mock.seen().into_iter().filter(|seen| seen.line == "POST /token");
    let clients: Vec<_> = asked.map(|seen| seen.header("authorization").to_owned()).collect();
    assert_eq!(clients, ["Basic aHViOmElMjBi"; 2]);
    hub.assert_keeps("fresh-token").await;
}

#[tokio::test]
async fn a_sign_in_takes_more_parameters_and_asks_for_consent_only_once_it_is_needed() {
    let ((_hub, admin), remote) = (Hub::start().await, Remote::start(&[tool("a")]).await);
    let auth = |more| json!({"type": "oauth", "clientId": "hub", "scopes": ["offline_access"], "authorizeParams": more});
    let own = json!({"name": "R", "url": remote.url(), "auth": auth(json!({"redirect_uri": "x"}))});
    assert_says(admin.refused(400, "POST /mcp-servers", own).await, "sets `redirect_uri` itself");
    let path = admin.connect("Remote", remote.url(), auth(json!({"access_type": "offline"}))).await;

    let (url, page) = admin.sign_in(&path, "brief").await;
    assert!(member(&url, "access_type") == "offline" && !url.contains("prompt="), "{url}");
    assert_says(page, "only until its token ends");
    assert_eq!(member(&admin.sign_in(&path, "1").await.0, "prompt"), "consent");
}
