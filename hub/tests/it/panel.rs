//! The panel's guards, over plain HTTP and on either database. `e2e/panel/` drives it in a browser.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response};
use serde_json::json;

use crate::support::*;

struct Browser {
    http: Client,
    url: String,
    cookie: String,
}

impl Browser {
    fn new(hub: &Hub) -> Self {
        toolsmith_runtime::outbound::install_crypto_provider();
        let http = Client::builder().no_proxy().redirect(Policy::none()).build().unwrap();
        Self { http, url: hub.url.clone(), cookie: String::new() }
    }

    async fn signed_in(hub: &Hub, key: &str) -> Self {
        let browser = Self::new(hub);
        let answer = browser.post("sign-in", &[("key", key)]).await;
        let cookie = header(&answer, "set-cookie").split(';').next().unwrap().to_owned();
        Self { cookie, ..browser }
    }

    async fn get(&self, address: &str) -> Response {
        let request = self.http.get(format!("{}/panel/{address}", self.url));
        request.header("cookie", &self.cookie).send().await.unwrap()
    }

    fn form(&self, action: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        self.http
            .post(format!("{}/panel/{action}", self.url))
            .header("cookie", &self.cookie)
            .form(fields)
    }

    async fn post(&self, action: &str, fields: &[(&str, &str)]) -> Response {
        self.form(action, fields).header("origin", &self.url).send().await.unwrap()
    }

    /// Every page that links lead to, with its address.
    async fn crawl(&self) -> Vec<(String, String)> {
        let (mut pending, mut found, mut pages) =
            (vec![String::new()], BTreeSet::new(), Vec::new());
        while let Some(address) = pending.pop() {
            let answer = self.get(&address).await;
            assert_eq!(answer.status(), 200, "{address}");
            let page = answer.text().await.unwrap();
            let body = page.split_once("<body>").map_or("", |(_, body)| body);
            let links =
                body.split(" href=\"").skip(1).flat_map(|rest| rest.split(['"', '#']).next());
            let links = links.map(|link| link.trim_start_matches("./").replace("&amp;", "&"));
            pending.extend(links.filter(|link| found.insert(link.clone())));
            pages.push((address, page));
        }
        pages
    }
}

fn header<'a>(answer: &'a Response, name: &str) -> &'a str {
    answer.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

#[tokio::test]
async fn no_page_shows_a_secret_or_anything_of_another_workspace() {
    let ((hub, admin), api, remote) =
        (Hub::start().await, Mock::echo().await, Remote::start(&[tool("find")]).await);
    let app = json!({
        "name": "Shop", "baseUrl": api.url, "document": document_of(&["GET /a orders api_key"]),
        "auth": {"type": "basic", "username": "shop", "password": SECRET},
        "headers": {"X-Api-Key": SECRET}, "config": {"headers": {"X-Auth-Token": SECRET}},
    });
    admin.ok("POST /apps", app).await;
    admin
        .connect("Wiki", remote.url(), json!({"type": "headers", "headers": {"X-Key": SECRET}}))
        .await;
    let request = json!({"method": "POST", "url": format!("{}/{{{{hook}}}}?token=s3cret", api.url), "auth": bearer(), "body": {"password": SECRET}});
    admin
        .enable(
            request,
            json!([{"name": "hook", "source": "constant", "value": SECRET, "writeOnly": true}]),
        )
        .await;
    let (agent, orders) = (admin.agent_with_all().await, admin.tool_id("orders").await);
    let pinned = json!({"status": "active", "pins": {"api_key": SECRET}});
    admin.ok(&format!("PUT /agents/{}/tools/{orders}", agent.id), pinned).await;
    admin.toolset(&agent, json!({"toolIds": [orders]})).await;

    let pages = Browser::signed_in(&hub, &admin.key).await.crawl().await;
    let is_editor = |address: &str| address.contains("connectors/") && address.ends_with("/edit");
    assert_eq!(pages.iter().filter(|(address, _)| is_editor(address)).count(), 3);
    let stranger = Browser::signed_in(&hub, &hub.admin("two").await.key).await;
    for (address, page) in &pages {
        for secret in ["s3cret", &admin.key, &agent.key] {
            assert!(!page.contains(secret), "{address}");
        }
        let theirs = stranger.get(address).await.text().await.unwrap();
        for name in ["Shop", "Wiki", "Support", "Fetches", "/a<"] {
            assert!(!theirs.contains(name), "{address} shows {name}");
        }
    }
    assert_eq!(stranger.post(&format!("agents/{}/delete", agent.id), &[]).await.status(), 404);
    assert_eq!(agent.status().await, 200);
}

#[tokio::test]
async fn a_form_counts_only_from_the_panel_and_from_an_admin() {
    let (hub, admin) = Hub::start().await;
    let browser = Browser::signed_in(&hub, &admin.key).await;
    let foreign: [&[(&str, &str)]; 4] = [
        &[],
        &[("origin", "null")],
        &[("origin", "http://127.0.0.1:1")],
        &[("origin", &hub.url), ("sec-fetch-site", "same-site")],
    ];
    for headers in foreign {
        let form = browser.form("agents/new", &[("name", "A")]);
        let form = headers.iter().fold(form, |form, (name, value)| form.header(*name, *value));
        assert_eq!(form.send().await.unwrap().status(), 403, "{headers:?}");
    }
    let made = admin.ok("POST /keys", json!({"name": "Audit", "role": "viewer"})).await;
    let viewer = Browser::signed_in(&hub, text(&made, "key")).await;
    assert_eq!(viewer.post("agents/new", &[("name", "A")]).await.status(), 403);
    assert_eq!(browser.post("agents/new", &[("name", &"A".repeat(2 << 20))]).await.status(), 413);
    assert_eq!(admin.run("GET /agents").await, json!([]));
}

#[tokio::test]
async fn a_form_that_is_sent_many_times_at_once_is_carried_out_once() {
    let (hub, admin) = Hub::start().await;
    let browser = Browser::signed_in(&hub, &admin.key).await;
    let send = async |name, showing| {
        browser.post("agents/new", &[("name", name), ("_once", showing)]).await.status().as_u16()
    };
    let mut statuses = join_all(["A"; 5].map(|name| send(name, "a"))).await;
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 303, 303, 303, 303]);
    // An edit does not make it another form, but one that was refused is judged again.
    assert_eq!(send("B", "a").await, 409);
    assert_eq!([send(" ", "b").await, send(" ", "b").await, send("B", "b").await], [400, 400, 200]);
    assert_eq!(column(&admin.run("GET /agents").await, "name"), json!(["A", "B"]));
}

#[tokio::test]
async fn a_session_outlasts_a_restart_and_ends_by_signing_out_or_with_time() {
    let (hub, admin) = Hub::start().await;
    let (one, other) =
        (Browser::signed_in(&hub, &admin.key).await, Browser::signed_in(&hub, &admin.key).await);
    hub.assert_keeps(one.cookie.split_once('=').unwrap().1).await;
    let (hub, _) = hub.restart(&[]).await;
    let [one, other] = [one, other].map(|browser| Browser { url: hub.url.clone(), ..browser });

    one.post("sign-out", &[]).await;
    assert_eq!(
        header(&one.get("agents?name=a").await, "location"),
        "/panel/sign-in?next=agents%3Fname%3Da"
    );
    let page = other.get("").await;
    assert_says(header(&page, "content-security-policy"), "default-src 'none'; script-src 'self';");
    assert_eq!((page.status().as_u16(), header(&page, "cache-control")), (200, "no-store"));
    hub.database.execute("UPDATE panel_sessions SET expires_at = '2020-01-01T00:00:00.000Z'").await;
    assert_eq!(other.post("agents/new", &[("name", "A")]).await.status(), 401);
}

#[tokio::test]
async fn behind_https_the_cookie_is_secure_and_addresses_keep_the_prefix() {
    let (hub, admin) = Hub::with(&["--public-url", "https://hub.test/team/"]).await;
    let browser = Browser::new(&hub);
    let answer =
        browser.post("sign-in", &[("key", &admin.key), ("next", "//elsewhere.test")]).await;
    assert_says(header(&answer, "set-cookie"), "HttpOnly; SameSite=Lax; Secure");
    assert_eq!(header(&answer, "location"), "/team/panel/elsewhere.test");
    assert_says(
        browser.get("sign-in").await.text().await.unwrap(),
        r#"<base href="/team/panel/">"#,
    );
    let root =
        async |accept| browser.http.get(&hub.url).header("accept", accept).send().await.unwrap();
    assert_eq!(header(&root("text/html").await, "location"), "/team/panel");
    assert_eq!(root("*/*").await.status(), 404);
}
