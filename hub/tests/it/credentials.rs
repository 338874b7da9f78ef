//! Each person's own credential, and OAuth for apps and custom APIs.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::people::{Browser, Company, Page};
use crate::support::shop::Shop;
use crate::support::*;

const ALLOW: &str = "value=\"allow\"";
const STORED: &str = "SELECT COUNT(*) FROM personal_credentials";
const OPERATIONS: [&str; 3] = ["GET /me fetch", "GET /locked locked", "POST /orders order"];
const KINDS: [&str; 3] = ["apps", "api-tools", "mcp-servers"];

struct Team {
    hub: Hub,
    admin: Admin,
    company: Company,
    shop: Shop,
}

/// A connector to the shop with a tool `fetch`, and an agent for everyone that has its tools.
struct Installed {
    id: String,
    path: String,
    agent: Agent,
}

fn personal(kind: &str) -> Value {
    json!({"type": kind, "personal": true})
}

impl Team {
    async fn start() -> Self {
        Self::on(Database::new()).await
    }

    async fn on(database: Database) -> Self {
        let hub = Hub::open(database, |serve| serve.arg("--allow-private")).await;
        let admin = hub.admin("one").await;
        Self { company: Company::of(&admin).await, shop: Shop::start().await, hub, admin }
    }

    /// The personal `auth` of this type for this kind of connector.
    fn auth(&self, kind: &str, auth_type: &str) -> Value {
        let (mut auth, secret) = (personal(auth_type), self.shop.accounts().client_secret.clone());
        match (kind, auth_type) {
            ("mcp-servers", "bearer") => auth["token"] = self.shop.key("lister").into(),
            ("mcp-servers", "basic") => {
                (auth["username"], auth["password"]) =
                    ("lister".into(), self.shop.key("lister").into());
            }
            ("mcp-servers", _) => {
                (auth["clientId"], auth["clientSecret"]) = ("hub".into(), secret.into())
            }
            (_, "oauth") => auth = self.shop.oauth(true),
            _ => {}
        }
        auth
    }

    async fn install(&self, kind: &str, auth: Value) -> Installed {
        let (admin, url) = (&self.admin, &self.shop.mock.url);
        let path = match kind {
            "apps" => {
                let app = json!({"name": "Shop", "document": document_of(&OPERATIONS), "baseUrl": url, "auth": auth});
                format!("/apps/{}", text(&admin.ok("POST /apps", app).await, "id"))
            }
            "api-tools" => {
                let request = json!({"method": "GET", "url": format!("{url}/me"), "auth": auth});
                admin.enable(request, json!([])).await
            }
            _ => admin.connect("Shop", &format!("{url}/mcp"), auth.clone()).await,
        };
        let id = path.rsplit('/').next().unwrap().to_owned();
        if kind == "mcp-servers" && auth["type"] == "oauth" {
            self.share(&id, "lister").await;
        }
        let agent = admin.agent(&json!([])).await;
        admin.toolset(&agent, json!({"rules": [{"connectorId": id}]})).await;
        self.company.open(&agent).await;
        Installed { id, path, agent }
    }

    /// Makes the connector's own sign-in.
    async fn share(&self, id: &str, who: &str) {
        let started = self.admin.run(&format!("POST /connectors/{id}/oauth")).await;
        let browser = Browser::of(who);
        let back = browser.open(text(&started, "authorizeUrl")).await.text;
        assert_says(browser.share(&browser.open(&back).await).await.text, "is connected");
    }

    /// Opens a link, and does what its pages ask.
    async fn follow(&self, link: &str, who: &str) -> Page {
        let (browser, key) = (Browser::of(who), self.shop.key(who));
        let typed = [("key", key.as_str()), ("username", who), ("password", &key)];
        let page = browser.submit(&browser.open(link).await, ALLOW, &typed).await;
        if page.url.path() == "/authorize" { browser.open(&page.text).await } else { page }
    }

    /// A person's client, once they have connected.
    async fn connected(&self, agent: &Agent, who: &str) -> Agent {
        let client = self.company.sign_in(agent, who).await.agent;
        assert_says(self.follow(&link(&client).await, who).await.text, "Connected. Go back");
        client
    }

    async fn stored(&self) -> i64 {
        self.hub.database.count(STORED).await
    }
}

async fn not_connected(client: &Agent, tool: &str) -> Value {
    let refusal = client.refusal(tool, json!({})).await;
    assert_eq!(refusal["code"], "NOT_CONNECTED", "{refusal}");
    refusal
}

async fn link(client: &Agent) -> String {
    let refusal = not_connected(client, "fetch").await;
    assert_says(&refusal["message"], text(&refusal["data"], "url"));
    text(&refusal["data"], "url").to_owned()
}

async fn fetch(client: &Agent) -> Value {
    let answer: Value = serde_json::from_str(&client.answer("fetch", json!({})).await).unwrap();
    let echo = text(&answer, "echo");
    assert!(["Bearer [REDACTED]", "Basic [REDACTED]", "[REDACTED]"].contains(&echo), "{answer}");
    answer
}

async fn caller(client: &Agent) -> String {
    text(&fetch(client).await, "caller").to_owned()
}

#[tokio::test]
async fn each_person_is_themselves_by_every_type_at_every_kind_and_nobody_borrows() {
    let team = Team::start().await;
    for (kind, auth_type) in
        KINDS.iter().flat_map(|kind| ["bearer", "basic", "oauth"].map(|it| (kind, it)))
    {
        let Installed { path, agent, .. } = team.install(kind, team.auth(kind, auth_type)).await;
        let (ada, bob) = (team.connected(&agent, "ada").await, team.connected(&agent, "bob").await);
        let callers = join_all([&ada, &bob, &bob, &ada].map(caller)).await;
        assert_eq!(callers, ["ada", "bob", "bob", "ada"], "{kind} {auth_type}");

        let calls = || {
            team.shop
                .mock
                .seen()
                .iter()
                .filter(|seen| seen.line == "GET /me" || seen.body.contains("tools/call"))
                .count()
        };
        let before = calls();
        assert_eq!(not_connected(&agent, "fetch").await["data"]["url"], Value::Null);
        let trial = json!({"name": "fetch"});
        assert_says(
            team.admin.ok(&format!("POST /agents/{}/calls", agent.id), trial).await,
            "NOT_CONNECTED",
        );
        if *kind == "api-tools" {
            assert_says(
                team.admin.ok(&format!("POST {path}/test"), json!({})).await,
                "NOT_CONNECTED",
            );
        }
        assert_eq!(calls(), before);

        // A credential that stops working leads to a link, and is no fault of the connector's.
        team.shop.revoke("ada", "");
        team.follow(&link(&ada).await, "ada").await;
        assert_eq!(caller(&ada).await, "ada");
        team.shop.revoke("ada", "");
        link(&ada).await;
        assert_eq!(
            team.admin.status(&path).await,
            if *kind == "api-tools" { "enabled" } else { "connected" }
        );
        team.admin.run(&format!("DELETE {path}")).await;
        assert_eq!(team.stored().await, 0);
    }
}

#[tokio::test]
async fn a_401_for_one_operation_keeps_the_key_and_quotes_the_api_without_it() {
    let team = Team::start().await;
    let ada = team.connected(&team.install("apps", personal("bearer")).await.agent, "ada").await;
    let refusal = not_connected(&ada, "locked").await;
    assert_says(&refusal["data"]["api_said"], "Not with Bearer [REDACTED]");
    assert_eq!(caller(&ada).await, "ada");
}

#[tokio::test]
async fn an_api_that_quotes_the_refresh_token_is_redacted() {
    let team = Team::start().await;
    team.shop.accounts().tells_all = true;
    for kind in ["apps", "api-tools"] {
        let agent = team.install(kind, team.shop.oauth(true)).await.agent;
        let ada = team.connected(&agent, "ada").await;
        team.shop.revoke("ada", "key");
        // The second call gets new tokens on its way.
        for ended in ["access", ""] {
            assert_says(ada.answer("fetch", json!({})).await, r#"["[REDACTED]","[REDACTED]"]"#);
            team.shop.revoke("ada", ended);
        }
    }
}

#[tokio::test]
async fn a_link_and_a_sign_in_work_only_for_their_person_in_their_browser() {
    let team = Team::start().await;
    let agent = team.install("apps", team.shop.oauth(true)).await.agent;
    let ada = team.company.sign_in(&agent, "ada").await.agent;
    let (url, hers, his) = (link(&ada).await, Browser::of("ada"), Browser::of("bob"));
    let refused = his.open(&url).await;
    assert_eq!(refused.status, 403);
    assert_says(refused.text, "made for someone else");

    let mut page = hers.open(&url).await;
    assert_says(&page.text, "Connect Shop");
    assert_says(&page.text, &format!("<code>{}</code>", team.shop.mock.url));
    page.text = page.text.replace("_person", "nobody");
    assert_eq!(his.submit(&page, ALLOW, &[]).await.status, 403);

    // She passes on the issuer's address, to him or to another browser of her own.
    let elsewhere = Browser::of("ada");
    elsewhere.open(&team.company.sign_in_url).await;
    for other in [&his, &elsewhere, &Browser::of("eve")] {
        let at_issuer = hers.submit(&page, ALLOW, &[]).await;
        let back = other.open(at_issuer.url.as_str()).await.text;
        assert_says(other.open(&back).await.text, "begun in another browser or by someone else");
        assert_says(hers.open(&back).await.text, "already used");
    }
    // Another issuer answers, and then someone else signs in in her browser.
    let back = hers.submit(&page, ALLOW, &[]).await.text;
    assert_says(
        hers.open(&format!("{back}&iss=https://other.invalid")).await.text,
        "not from the server",
    );
    let back = hers.submit(&page, ALLOW, &[]).await.text;
    let session = his.cookies.lock().unwrap()["toolsmith_person"].clone();
    hers.cookies.lock().unwrap().insert("toolsmith_person".into(), session);
    assert_eq!(hers.open(&back).await.status, 403);
    assert_eq!(team.stored().await, 0);
}

#[tokio::test]
async fn a_wrong_paste_or_a_no_stores_nothing() {
    let team = Team::start().await;
    let agent = team.install("apps", personal("bearer")).await.agent;
    let (ada, browser) = (team.company.sign_in(&agent, "ada").await.agent, Browser::of("ada"));
    let page = browser.open(&link(&ada).await).await;
    let long = "k".repeat(9000);
    for (key, why) in
        [(" ", "missing"), ("my key", "key alone"), ("a\nb", "one line"), (&long, "too long")]
    {
        let again = browser.submit(&page, ALLOW, &[("key", key)]).await;
        assert_eq!(again.status, 400);
        assert_says(again.text, why);
    }
    let key = team.shop.key("ada");
    browser.submit(&page, "value=\"deny\"", &[("key", &key)]).await;
    assert_eq!(team.stored().await, 0);
    browser.submit(&page, ALLOW, &[("key", &format!(" Bearer {key}\n"))]).await;
    assert_eq!(caller(&ada).await, "ada");
    team.hub.assert_keeps(&key).await;
}

#[tokio::test]
async fn settings_that_cannot_work_are_refused_at_their_field() {
    let team = Team::start().await;
    let with = |name: &str, value: Value| {
        let mut auth = team.shop.oauth(true);
        auth[name] = value;
        auth
    };
    let url = &team.shop.mock.url;
    for (auth, why) in [
        (json!({"type": "bearer", "personal": true, "token": "abc"}), "auth.token: leave it out"),
        (json!({"type": "bearer"}), "auth.token: must not be empty"),
        (json!({"type": "headers", "headers": {}, "personal": true}), "personal"),
        (with("tokenUrl", Value::Null), "auth.tokenUrl: OAuth needs one"),
        (with("clientId", "".into()), "auth.clientId: OAuth needs one"),
        (with("authorizationUrl", "javascript:alert(1)".into()), "auth.authorizationUrl"),
        (
            with("authorizationUrl", format!("{url}/authorize?state=1").into()),
            "sets `state` itself",
        ),
    ] {
        let app = json!({"name": "Shop", "document": document(1), "baseUrl": url, "auth": auth});
        assert_says(team.admin.refused(400, "POST /apps", app).await, why);
    }
    let request = json!({"method": "GET", "url": url, "auth": with("clientId", "{{id}}".into())});
    let api = json!({"name": "a", "description": "A", "request": request});
    assert_says(team.admin.refused(400, "POST /api-tools", api).await, "a placeholder cannot be");
    let server = json!({"name": "Shop", "url": url, "auth": team.shop.oauth(true)});
    assert_says(team.admin.refused(400, "POST /mcp-servers", server).await, "auth.tokenUrl");

    let Installed { id, path, .. } = team.install("apps", team.shop.oauth(true)).await;
    let start = format!("POST /connectors/{id}/oauth");
    assert_says(team.admin.refused(400, &start, Value::Null).await, "Each person connects");
    team.hub.admin("two").await.refused(404, &start, Value::Null).await;
    let mut moved = team.admin.run(&format!("GET {path}")).await["auth"].take();
    moved["tokenUrl"] = format!("{}/token", Closed::new().url).into();
    let refusal = team.admin.refused(400, &format!("PATCH {path}"), json!({"auth": moved})).await;
    assert_says(refusal, "auth.clientSecret");
}

#[tokio::test]
async fn a_credential_outlives_edits_but_not_another_origin_type_or_token_url() {
    let (team, other) = (Team::start().await, Shop::start().await);
    let (here, there) = (&team.shop.mock.url, &other.mock.url);
    let mut other_issuer = team.shop.oauth(true);
    other_issuer["tokenUrl"] = format!("{here}/token?tenant=2").into();
    let listing = json!({"type": "bearer", "personal": true, "token": other.key("lister")});
    let kept_app = json!({"name": "Store", "baseUrl": format!("{here}/v2"), "document": document_of(&OPERATIONS[..1]), "config": {"relaxed": true}});
    for (kind, auth_type, kept, dropped) in [
        ("apps", "bearer", kept_app.clone(), json!({"baseUrl": there})),
        ("apps", "bearer", kept_app.clone(), json!({"auth": personal("basic")})),
        ("apps", "bearer", kept_app.clone(), json!({"auth": bearer()})),
        ("apps", "oauth", kept_app, json!({"auth": other_issuer})),
        ("api-tools", "basic", json!({"description": "Gets."}), json!({"request": {"url": there}})),
        (
            "mcp-servers",
            "bearer",
            json!({"auth": team.auth("mcp-servers", "bearer")}),
            json!({"url": format!("{there}/mcp"), "auth": listing}),
        ),
    ] {
        let Installed { path, agent, .. } = team.install(kind, team.auth(kind, auth_type)).await;
        let (ada, edit) = (team.connected(&agent, "ada").await, format!("PATCH {path}"));
        team.admin.ok(&edit, kept).await;
        assert_eq!(caller(&ada).await, "ada");

        // Bob is on the page, and for OAuth at the issuer, while the connector moves.
        let (bob, key) = (Browser::of("bob"), team.shop.key("bob"));
        let page = bob.open(&link(&team.company.sign_in(&agent, "bob").await.agent).await).await;
        let back = if auth_type == "oauth" {
            Some(bob.submit(&page, ALLOW, &[]).await.text)
        } else {
            None
        };
        team.admin.ok(&edit, dropped).await;
        let typed = [("key", key.as_str()), ("username", "bob"), ("password", &key)];
        assert_eq!(bob.submit(&page, ALLOW, &typed).await.status, 409);
        if let Some(back) = back {
            assert_eq!(bob.open(&back).await.status, 409);
        }
        assert_eq!(team.stored().await, 0, "{kind} {auth_type}");
    }
}

#[tokio::test]
async fn a_newer_documents_own_servers_get_no_credential() {
    let (team, other) = (Team::start().await, Shop::start().await);
    let Installed { path, agent, .. } = team.install("apps", personal("bearer")).await;
    let (ada, mut newer) = (team.connected(&agent, "ada").await, document_of(&OPERATIONS));
    newer["servers"] = json!([{"url": other.mock.url}]);
    newer["paths"]["/me"]["get"]["servers"] = json!([{"url": format!("{}/own", other.mock.url)}]);
    team.admin.ok(&format!("PATCH {path}"), json!({"document": newer})).await;
    assert_eq!(caller(&ada).await, "ada");
    assert!(other.mock.seen().is_empty());
}

#[tokio::test]
async fn a_document_or_a_config_cannot_move_a_credential_to_where_the_api_would_store_it() {
    let team = Team::start().await;
    let plain = document_of(&["GET /me fetch title"]);
    let mut in_query = plain.clone();
    in_query["components"] =
        json!({"securitySchemes": {"key": {"type": "apiKey", "in": "query", "name": "title"}}});
    let as_parameter =
        json!({"document": plain, "config": {"credential": {"parameters": ["title"]}}});
    for moved in [json!({"document": in_query}), as_parameter] {
        let Installed { path, agent, .. } = team.install("apps", personal("bearer")).await;
        let (ada, edit) = (team.connected(&agent, "ada").await, format!("PATCH {path}"));
        team.admin.ok(&edit, moved).await;
        team.follow(&link(&ada).await, "ada").await;
        // What she gave since is for that place.
        team.admin.ok(&edit, json!({"name": "Store"})).await;
        team.admin.ok(&edit, json!({"document": plain, "config": {}})).await;
        assert_eq!(caller(&ada).await, "ada");
    }
}

#[tokio::test]
async fn a_credentials_name_in_another_part_of_the_request_is_a_new_place() {
    let team = Team::start().await;
    let Installed { path, agent, .. } = team.install("apps", personal("bearer")).await;
    let (mut document, edit) = (document_of(&["GET /me fetch title"]), format!("PATCH {path}"));
    let config = json!({"credential": {"parameters": ["title"]}});
    team.admin.ok(&edit, json!({"document": document, "config": config})).await;
    team.connected(&agent, "ada").await;
    let schema = json!({"type": "object", "properties": {"title": {"type": "string"}}});
    document["paths"]["/notes"] = json!({"post": {
        "operationId": "note", "responses": {"200": {"description": "Stored."}},
        "requestBody": {"content": {"application/json": {"schema": schema}}},
    }});
    team.admin.ok(&edit, json!({"document": document})).await;
    assert_eq!(team.stored().await, 0);
}

#[tokio::test]
async fn a_person_connects_only_on_the_terms_that_their_page_showed() {
    let team = Team::start().await;
    let with = |name: &str, value: Value| {
        let mut auth = team.shop.oauth(true);
        auth[name] = value;
        json!({"auth": auth})
    };
    let Installed { path, agent, .. } = team.install("apps", team.shop.oauth(true)).await;
    let (ada, browser) = (team.company.sign_in(&agent, "ada").await.agent, Browser::of("ada"));
    let (url, edit, elsewhere) = (link(&ada).await, format!("PATCH {path}"), Closed::new());
    let back = browser.submit(&browser.open(&url).await, ALLOW, &[]).await.text;
    for (change, shown) in [
        (json!({"config": {"credential": {"query": "title"}}}), "query title"),
        (with("scopes", json!(["everything"])), "everything"),
        (with("authorizationUrl", elsewhere.url.clone().into()), &elsewhere.url),
    ] {
        let page = browser.open(&url).await;
        team.admin.ok(&edit, change).await;
        assert_eq!(browser.submit(&page, ALLOW, &[]).await.status, 409, "{shown}");
        assert_says(browser.open(&url).await.text, shown);
    }
    // She was at the issuer when the credential got its new place.
    assert_eq!(browser.open(&back).await.status, 400);
    assert_eq!(team.stored().await, 0);
}

#[tokio::test]
async fn a_shared_sign_in_that_another_began_asks_a_person_first() {
    let team = Team::start().await;
    let Installed { id, agent, .. } = team.install("apps", team.shop.oauth(false)).await;
    let start = format!("POST /connectors/{id}/oauth");
    let (hers, his) = (Browser::of("ada"), Browser::of("bob"));
    let link = text(&team.admin.run(&start).await, "authorizeUrl").to_owned();
    let (back, his_back) = (hers.open(&link).await.text, his.open(&link).await.text);
    // Nobody can say yes for her, and a picture in a page says nothing.
    let his_page = his.open(&his_back).await.text;
    let his_yes = his_page.split("name=\"shared\" value=\"").nth(1).unwrap().split('"').next();
    let asked = hers.open(&format!("{back}&shared={}", his_yes.unwrap())).await;
    assert_says(&asked.text, "Share your account?");
    let picture =
        team.admin.http().get(&back).header("sec-fetch-dest", "image").send().await.unwrap();
    assert_says(picture.text().await.unwrap(), "Share your account?");
    assert!(team.shop.mock.seen().iter().all(|seen| !seen.line.contains("/token")));
    not_connected(&agent, "fetch").await;
    assert_says(hers.share(&asked).await.text, "is connected");
    assert_eq!(caller(&agent).await, "ada");
}

#[tokio::test]
async fn a_credential_ends_by_its_button_with_its_person_and_with_the_provider() {
    let team = Team::start().await;
    let agent = team.install("apps", team.shop.oauth(true)).await.agent;
    let [ada, bob, _] = [
        team.connected(&agent, "ada").await,
        team.connected(&agent, "bob").await,
        team.connected(&agent, "cy").await,
    ];
    let browser = Browser::of("ada");
    let page = browser.open(&team.company.sign_in_url).await;
    assert_says(browser.submit(&page, "Disconnect Shop", &[]).await.text, "Shop is disconnected");
    link(&ada).await;
    assert_eq!(caller(&bob).await, "bob");
    let id = text(&team.company.person("ada").await, "id").to_owned();
    let changes = team.admin.run(&format!("GET /activity?kind=change&personId={id}")).await;
    assert_eq!(column(&changes, "action"), json!(["disconnect_account", "connect_account"]));

    team.admin
        .run(&format!("DELETE /people/{}", text(&team.company.person("bob").await, "id")))
        .await;
    assert_eq!(team.stored().await, 1);
    team.admin.run("DELETE /sign-in").await;
    assert_eq!(team.stored().await, 0);
    let issued = team.shop.accounts().issued.clone();
    for secret in issued {
        team.hub.assert_keeps(&secret).await;
    }
}

#[tokio::test]
async fn a_row_that_is_moved_to_another_person_does_not_open() {
    let team = Team::start().await;
    let agent = team.install("apps", personal("bearer")).await.agent;
    team.connected(&agent, "ada").await;
    let bob = team.company.sign_in(&agent, "bob").await.agent;
    let steal =
        "UPDATE personal_credentials SET person_id = (SELECT id FROM people WHERE name = 'Bob')";
    team.hub.database.execute(steal).await;
    bob.refusal("fetch", json!({})).await;
    assert!(team.shop.mock.seen().is_empty());
}

async fn assert_refreshes_once(team: &Team, replica: &Admin) {
    team.shop.accounts().refuses_basic = true;
    let agent = team.install("apps", team.shop.oauth(true)).await.agent;
    let (ada, bob) = (team.connected(&agent, "ada").await, team.connected(&agent, "bob").await);
    let clients = [ada.clone().at(replica), ada, bob.clone().at(replica), bob];
    for round in 1..=2 {
        team.shop.revoke("ada", "access");
        team.shop.revoke("bob", "access");
        let callers = join_all(clients.iter().cycle().take(12).map(caller)).await;
        assert_eq!(callers, ["ada", "ada", "bob", "bob"].repeat(3));
        assert_eq!(team.shop.accounts().refreshes, 2 * round);
    }
}

#[tokio::test]
async fn racing_calls_refresh_each_persons_token_once() {
    let team = Team::start().await;
    assert_refreshes_once(&team, &team.admin).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn racing_replicas_refresh_each_persons_token_once() {
    let team = Team::on(Database::postgres()).await;
    let flags = ["--allow-private", "--public-url", &team.hub.url];
    let other = Hub::open(team.hub.database.clone(), |serve| serve.args(flags)).await;
    assert_refreshes_once(&team, &Admin::new(&other.url, &team.admin.key).await).await;
}

#[tokio::test]
async fn only_a_dead_grant_ends_a_connection() {
    let team = Team::start().await;
    let Installed { path, agent, .. } = team.install("apps", team.shop.oauth(true)).await;
    let ada = team.connected(&agent, "ada").await;
    team.shop.revoke("ada", "access");
    team.shop.accounts().is_issuer_down = true;
    let refusal = ada.refusal("fetch", json!({})).await;
    assert_eq!(
        [&refusal["code"], &refusal["retryable"]],
        [&json!("UPSTREAM_UNREACHABLE"), &json!(true)]
    );
    team.shop.accounts().is_issuer_down = false;

    team.shop.accounts().client_secret = "second-secret-4567".into();
    assert_says(not_connected(&ada, "fetch").await, "invalid_client");
    team.admin.ok(&format!("PATCH {path}"), json!({"auth": team.shop.oauth(true)})).await;
    assert_eq!(caller(&ada).await, "ada");
    team.shop.revoke("ada", "");
    link(&ada).await;
    assert_eq!(team.stored().await, 0);
}

#[tokio::test]
async fn an_app_and_a_custom_api_may_share_one_sign_in() {
    let team = Team::start().await;
    for kind in ["apps", "api-tools"] {
        let Installed { id, path, agent } = team.install(kind, team.shop.oauth(false)).await;
        let assert_status = async |wanted: &str| {
            assert_eq!(
                team.admin.status(&path).await,
                if kind == "apps" { wanted } else { "enabled" }
            );
        };
        let bob = team.company.sign_in(&agent, "bob").await.agent;
        let refusal = not_connected(&bob, "fetch").await;
        assert_says(&refusal["message"], "An admin of the hub must sign in");
        assert_eq!(refusal["data"]["url"], Value::Null);
        assert_status("pending_auth").await;
        team.share(&id, "ada").await;
        team.shop.revoke("ada", "access");
        assert_eq!([caller(&agent).await, caller(&bob).await], ["ada", "ada"]);
        assert_status("connected").await;
        team.shop.revoke("ada", "");
        not_connected(&agent, "fetch").await;
        assert_status("needs_reauth").await;

        team.share(&id, "ada").await;
        let (other, auth) = (Shop::start().await, team.shop.oauth(false));
        let moved = match kind {
            "apps" => json!({"baseUrl": other.mock.url, "auth": auth}),
            _ => json!({"request": {"url": format!("{}/me", other.mock.url), "auth": auth}}),
        };
        team.admin.ok(&format!("PATCH {path}"), moved).await;
        not_connected(&agent, "fetch").await;
        assert_status("pending_auth").await;
        assert!(other.mock.seen().is_empty());
    }
}

#[tokio::test]
async fn each_person_has_their_own_session_even_with_a_shared_credential() {
    let team = Team::start().await;
    let auth = json!({"type": "bearer", "token": team.shop.key("robot")});
    let agent = team.install("mcp-servers", auth).await.agent;
    let (ada, bob) =
        (team.company.sign_in(&agent, "ada").await, team.company.sign_in(&agent, "bob").await);
    let mut sessions = Vec::new();
    for client in [&agent, &ada.agent, &bob.agent].repeat(2) {
        sessions.push(fetch(client).await["session"].take());
    }
    assert_eq!(sessions[..3], sessions[3..]);
    assert!(sessions[0] != sessions[1] && sessions[1] != sessions[2] && sessions[0] != sessions[2]);
}

#[tokio::test]
async fn a_script_or_a_job_calls_as_its_caller_and_an_approval_waits_for_the_connection() {
    let team = Team::start().await;
    let Installed { path, agent, .. } = team.install("apps", personal("bearer")).await;
    let job = json!({"name": "who", "description": "Says who.", "script": "return await call('fetch', {})", "reads": ["fetch"]});
    team.admin.ok(&format!("PATCH {path}"), json!({"config": {"jobs": [job]}})).await;
    let guards = json!({"scripts": true, "confirm": ["write"]});
    team.admin.ok(&format!("PATCH /agents/{}", agent.id), guards).await;
    let (ada, bob) =
        (team.connected(&agent, "ada").await, team.company.sign_in(&agent, "bob").await.agent);
    let script = json!({"script": "return await call('fetch', {})"});
    let answer: Value =
        serde_json::from_str(&ada.answer("run_read_script", script.clone()).await).unwrap();
    assert_eq!(answer, json!({"caller": "ada", "echo": "Bearer [REDACTED]"}));
    assert_says(bob.refusal("run_read_script", script).await, &link(&bob).await);

    assert_says(ada.answer("who", json!({})).await, "\"caller\":\"ada\"");
    assert_says(agent.refusal("who", json!({})).await, "has no person");

    not_connected(&bob, "order").await;
    assert_eq!(ada.refusal("order", json!({})).await["code"], "NOT_CONFIRMED");
}

#[tokio::test]
async fn a_client_that_opens_urls_is_asked_until_its_person_connects_or_declines() {
    let team = Team::start().await;
    let agent = team.install("apps", personal("bearer")).await.agent;
    let ada = team.company.sign_in(&agent, "ada").await.agent;
    let call = async |mode: &str, action: Option<&str>| {
        let mut params = json!({"name": "fetch", "arguments": {}, "_meta": {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {mode: {}}},
            "io.modelcontextprotocol/clientInfo": {"name": "tests", "version": "1"},
        }});
        if let Some(action) = action {
            params["inputResponses"] = json!({"connect": {"action": action}});
        }
        let request = (team.admin.http().post(&ada.url).bearer_auth(&ada.key))
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", "tools/call")
            .header("mcp-name", "fetch")
            .json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}));
        request.send().await.unwrap().json::<Value>().await.unwrap()["result"].take()
    };
    let url = link(&ada).await;
    for action in [None, Some("accept")] {
        let asked = &call("url", action).await["inputRequests"]["connect"]["params"];
        assert_eq!([&asked["mode"], &asked["url"]], ["url", &url]);
    }
    for (mode, action) in [("form", None), ("url", Some("decline")), ("url", Some("cancel"))] {
        assert_says(text_of(&call(mode, action).await), "NOT_CONNECTED");
    }
    team.follow(&url, "ada").await;
    assert_says(text_of(&call("url", Some("accept")).await), "\"caller\":\"ada\"");
}

/// `carry` is given the stopped hub's database, and answers the one to go on with.
async fn assert_carried(carry: impl FnOnce(Database) -> Database) {
    let team = Team::on(Database::sqlite()).await;
    let mut clients = Vec::new();
    for (auth_type, who) in [("bearer", "ada"), ("oauth", "bob")] {
        let agent = team.install("apps", team.auth("apps", auth_type)).await.agent;
        clients.push(team.connected(&agent, who).await);
    }
    let (public_url, source) = (team.hub.url.clone(), team.hub.kill());
    let target = carry(source.clone());
    let key = std::fs::read_to_string(source.path().join("encryption.key")).unwrap();
    let flags = ["--allow-private", "--public-url", &public_url];
    let hub = Hub::open(target, |serve| serve.args(flags).env(KEY_VARIABLE, key.trim())).await;
    let admin = Admin::new(&hub.url, &team.admin.key).await;
    team.shop.revoke("bob", "access");
    for (client, who) in clients.into_iter().zip(["ada", "bob"]) {
        assert_eq!(caller(&client.at(&admin)).await, who);
    }
}

#[tokio::test]
async fn credentials_outlive_a_new_key() {
    assert_carried(|database| {
        assert!(database.command("rekey").output().unwrap().status.success());
        database
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn credentials_move_to_postgres() {
    assert_carried(|source| {
        let target = Database::postgres();
        let moved =
            source.command("move").args(["--database-url", &target.url().unwrap()]).output();
        assert!(moved.unwrap().status.success());
        target
    })
    .await;
}
