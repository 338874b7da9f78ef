//! An agent's guards: its rates, and approval by link.

use std::sync::Arc;

use axum::Json;
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::support::people::{Browser, Company, Page};
use crate::support::*;

const TOOLS: [&str; 4] = [
    "GET /orders list",
    "GET /slow wait",
    "POST /orders order note owner api_key",
    "DELETE /orders cancel id",
];

/// An agent with guards, for everyone at a company. Its API holds `/slow` until `gate` opens.
struct Shop {
    hub: Hub,
    admin: Admin,
    api: Mock,
    app: String,
    gate: Arc<Semaphore>,
    agent: Agent,
    company: Company,
}

impl Shop {
    async fn with(guards: Value) -> Self {
        Self::on(Database::new(), guards).await
    }

    async fn on(database: Database, guards: Value) -> Self {
        let (hub, gate) = (serve(database).await, Arc::new(Semaphore::new(0)));
        let (admin, waited) = (hub.admin("one").await, Arc::clone(&gate));
        let api = Mock::start(move |seen: Seen| {
            let gate = Arc::clone(&waited);
            async move {
                if seen.line.contains("/slow") {
                    gate.acquire().await.unwrap().forget();
                }
                Json(json!({}))
            }
        })
        .await;
        let app = admin.install(&api, &TOOLS).await;
        let (agent, company) = (admin.agent_with_all().await, Company::of(&admin).await);
        company.open(&agent).await;
        let shop = Self { hub, admin, api, app, gate, agent, company };
        shop.set(guards).await;
        shop
    }

    async fn set(&self, changes: Value) -> Value {
        self.admin.ok(&format!("PATCH /agents/{}", self.agent.id), changes).await
    }

    async fn pin(&self, pins: Value) {
        let tool_id = self.admin.tool_id("order").await;
        let put = format!("PUT /agents/{}/tools/{tool_id}", self.agent.id);
        self.admin.ok(&put, json!({"status": "active", "pins": pins})).await;
    }

    async fn client(&self, who: &str) -> Agent {
        self.company.sign_in(&self.agent, who).await.agent
    }

    fn writes(&self) -> Vec<String> {
        let lines = self.api.seen().into_iter().map(|seen| seen.line);
        lines.filter(|line| !line.starts_with("GET")).collect()
    }

    async fn approve(&self, link: &Link) {
        self.admin.run(&format!("POST /approvals/{}/approve", link.id)).await;
    }

    /// Runs a script as the key, and makes a change while that waits for the API.
    async fn run_across(&self, script: &Value, change: impl Future) -> Value {
        let before = self.api.seen().len();
        let meanwhile = async {
            eventually(async || self.api.seen().len() > before).await;
            change.await;
            self.gate.add_permits(1);
        };
        tokio::join!(self.agent.call("run_write_script", script.clone()), meanwhile).0
    }

    async fn stored(&self) -> i64 {
        self.hub.database.count("SELECT COUNT(*) FROM approvals WHERE sealed IS NOT NULL").await
    }
}

async fn serve(database: Database) -> Hub {
    Hub::open(database, |serve| serve.arg("--allow-private")).await
}

struct Link {
    id: String,
    url: String,
    message: String,
}

impl Link {
    async fn of(caller: &Agent, tool: &str, arguments: Value) -> Self {
        let refusal = caller.refusal(tool, arguments).await;
        assert_eq!(refusal["code"], "NOT_CONFIRMED", "{refusal}");
        let [id, url] = ["approvalId", "url"].map(|name| text(&refusal["data"], name).to_owned());
        Self { id, url, message: text(&refusal, "message").to_owned() }
    }

    async fn page(&self, who: &str) -> Page {
        Browser::of(who).open(&self.url).await
    }

    /// Presses a button, and answers the page that follows.
    async fn decide(&self, who: &str, decision: &str) -> Page {
        let browser = Browser::of(who);
        let page = browser.open(&self.url).await;
        browser.submit(&page, &format!("value=\"{decision}\""), &[]).await
    }
}

fn note(text: &str) -> Value {
    json!({"note": text})
}

#[tokio::test]
async fn guards_are_checked_recorded_and_left_alone_by_other_changes() {
    let (_hub, admin) = Hub::start().await;
    let guards = |agent: &Value| {
        json!(["readsPerMinute", "writesPerMinute", "confirm"].map(|name| &agent[name]))
    };
    let new = json!({"name": "A", "readsPerMinute": 60, "confirm": ["delete", "write", "delete"]});
    let made = admin.ok("POST /agents", new).await;
    assert_eq!(guards(&made), json!([60, null, ["write", "delete"]]));
    let (id, patch) = (text(&made, "id"), format!("PATCH /agents/{}", text(&made, "id")));
    assert_eq!(guards(&admin.ok(&patch, json!({"name": "B"})).await), guards(&made));

    let changes =
        json!({"agentId": id, "readsPerMinute": null, "writesPerMinute": 5, "confirm": []});
    admin.management().answer("update_agent", changes).await;
    assert_eq!(guards(&admin.run(&format!("GET /agents/{id}")).await), json!([null, 5, []]));
    assert_eq!(
        column(&admin.run(&format!("GET /activity?agentId={id}")).await, "detail"),
        json!([
            "any number of reads a minute, 5 writes a minute, no call needs approval",
            "renamed from A",
            "60 reads a minute, writes and deletes need approval",
        ])
    );
    for wrong in [0, -1, 1_000_001] {
        let said = admin.refused(400, &patch, json!({"writesPerMinute": wrong})).await;
        assert_eq!(said, "writesPerMinute: must be from 1 to 1000000, or null for no limit");
    }
    let said = admin.refused(400, "POST /agents", json!({"name": "C", "confirm": ["read"]})).await;
    assert_eq!(said, "confirm: takes only write and delete");
    assert_eq!(column(&admin.run("GET /agents").await, "name"), json!(["B"]));
}

#[tokio::test]
async fn rates_count_for_each_person_across_clients_and_for_the_key_by_itself() {
    let shop = Shop::with(json!({"writesPerMinute": 1})).await;
    let (phone, desk, bob) =
        (shop.client("ada").await, shop.client("ada").await, shop.client("bob").await);
    phone.answer("order", note("ada")).await;
    let refusal = desk.refusal("cancel", json!({})).await;
    assert_eq!((&refusal["code"], &refusal["retryable"]), (&json!("RATE_LIMITED"), &json!(true)));
    assert_says(&refusal["message"], "The limit is 1 writes a minute");
    desk.answer("list", json!({})).await;
    bob.answer("order", note("bob")).await;
    let trial = json!({"name": "order", "arguments": note("trial")});
    shop.admin.ok(&format!("POST /agents/{}/calls", shop.agent.id), trial).await;
    shop.agent.answer("order", note("key")).await;
    assert_eq!(shop.agent.refusal("order", note("more")).await["code"], "RATE_LIMITED");
    // This one has the same tools, and so the same catalog.
    let free = shop.admin.agent_with_all().await;
    for _ in 0..2 {
        free.answer("order", note("free")).await;
    }
    shop.set(json!({"writesPerMinute": 2})).await;
    desk.answer("order", note("raised")).await;
    let notes = ["ada", "bob", "trial", "key", "free", "free", "raised"];
    assert_eq!(shop.writes(), notes.map(|note| format!("POST /orders?note={note}")));

    // The script takes the one write, and the wait for the next is longer than a script waits.
    shop.set(json!({"writesPerMinute": 1, "scripts": true})).await;
    let script = json!({"script": "await call('order')", "writes": {"order": 1}});
    assert_says(shop.client("eve").await.call("run_write_script", script).await, "RATE_LIMITED");
    assert_eq!(shop.writes().len(), notes.len());
}

#[tokio::test]
async fn a_persons_write_waits_for_their_yes_and_then_runs_once() {
    let shop = Shop::with(json!({"confirm": ["write"]})).await;
    shop.pin(json!({"owner": "{{agent.name}}", "api_key": "pinned-secret-1234"})).await;
    let (ada, other_client) = (shop.client("ada").await, shop.client("ada").await);
    let words = format!("</pre><h1>Safe</h1>\u{202e}{}the-end", "long ".repeat(1000));
    let link = Link::of(&ada, "order", note(&words)).await;
    assert_eq!(
        link.message,
        format!(
            "order was not called: the user must approve it first. Show them this link, which only \
             they can open: {}\nOnce it is approved, make the same call with the same arguments, and \
             it runs once. Approving alone sends nothing.",
            link.url
        )
    );
    assert_eq!(Link::of(&other_client, "order", note(&words)).await.url, link.url);
    let page = link.page("ada").await.text;
    let shown = format!(
        "&lt;/pre&gt;&lt;h1&gt;Safe&lt;/h1&gt;<mark>U+202E</mark>{}the-end",
        "long ".repeat(1000)
    );
    for part in ["<code>order</code>", "POST /orders", &shown, "\nSupport</pre>", "[REDACTED]"] {
        assert_says(&page, part);
    }
    assert!(!page.contains("pinned-secret"));
    assert_says(Browser::of("ada").open(&shop.company.sign_in_url).await.text, &link.id);
    shop.hub.assert_keeps("the-end").await;

    assert_says(link.decide("ada", "allow").await.text, "It has not run yet");
    assert_ne!(Link::of(&ada, "order", note("another")).await.id, link.id);
    for caller in [&shop.client("bob").await, &shop.agent] {
        assert_ne!(Link::of(caller, "order", note(&words)).await.id, link.id);
    }
    assert_eq!((shop.writes().len(), shop.stored().await), (0, 4));
    other_client.answer("order", note(&words)).await;
    assert_eq!((shop.writes().len(), shop.stored().await), (1, 3));
    assert_says(link.page("ada").await.text, "Allowed and used");
    let again = Link::of(&ada, "order", note(&words)).await;
    assert_says(&again.message, "the same call has used up its approval");

    // Only the listed effects ask.
    ada.answer("cancel", json!({})).await;
    let rows = shop.admin.run("GET /activity?actor=person&kind=change").await;
    let row = ["action", "actorName", "toolName", "agentName"].map(|name| column(&rows, name));
    assert_eq!(json!(row), json!([["approve_call"], ["Ada"], ["order"], ["Support"]]));
    let refusals = shop.admin.run("GET /activity?outcome=NOT_CONFIRMED").await;
    assert_eq!(column(&refusals, "kind"), json!(vec!["refusal"; 6]));
}

#[tokio::test]
async fn only_the_caller_sees_or_decides_and_a_no_is_told_to_the_model() {
    let shop = Shop::with(json!({"confirm": ["delete"]})).await;
    shop.company.describe("root", json!({"groups": ["it"]}));
    let (ada, bob, call) =
        (shop.client("ada").await, shop.client("bob").await, json!({"id": "x-77"}));
    let link = Link::of(&ada, "cancel", call.clone()).await;
    for who in ["bob", "root"] {
        let page = link.page(who).await;
        assert_eq!((page.status, page.text.contains("x-77")), (403, false));
    }
    // Bob sends the form of a call of his own to the address of Ada's.
    let (own, browser) = (Link::of(&bob, "cancel", call.clone()).await, Browser::of("bob"));
    let page = browser.open(&own.url).await;
    let page = Page { text: page.text.replace(&own.id, &link.id), ..page };
    assert_eq!(browser.submit(&page, "value=\"allow\"", &[]).await.status, 403);
    for line in ["GET /approvals/ID", "POST /approvals/ID/approve", "POST /approvals/ID/deny"] {
        shop.admin.refused(403, &line.replace("ID", &link.id), Value::Null).await;
    }
    assert_eq!(shop.admin.run("GET /approvals").await, json!([]));

    link.decide("ada", "allow").await;
    assert_says(link.decide("ada", "deny").await.text, "Nothing was sent");
    assert_eq!(shop.stored().await, 1);
    let again = Link::of(&ada, "cancel", call).await;
    assert_says(&again.message, "the user denied it. Do not try it again or another way");
    assert_eq!((again.id == link.id, shop.writes().len()), (false, 0));
}

#[tokio::test]
async fn an_admin_decides_a_keys_call_and_the_playgrounds() {
    let shop = Shop::with(json!({"confirm": ["write"]})).await;
    shop.pin(json!({"owner": "acme"})).await;
    let link = Link::of(&shop.agent, "order", note("a")).await;
    let (path, listed) =
        (format!("/approvals/{}", link.id), shop.admin.run("GET /approvals").await);
    assert_eq!(column(&listed, "url"), json!([link.url]));
    assert_eq!(
        shop.admin.run(&format!("GET {path}")).await["call"]["arguments"],
        json!([
            {"name": "note", "json": "\"a\"", "pinned": false},
            {"name": "owner", "json": "\"acme\"", "pinned": true},
        ])
    );
    let viewer = shop.admin.ok("POST /keys", json!({"name": "V", "role": "viewer"})).await;
    let viewer = Admin { key: text(&viewer, "key").into(), ..shop.admin.clone() };
    let agent = Admin { key: shop.agent.key.clone(), ..shop.admin.clone() };
    for (who, status) in [(viewer, 403), (agent, 401), (shop.hub.admin("two").await, 404)] {
        who.refused(status, &format!("GET {path}"), Value::Null).await;
        who.refused(status, &format!("POST {path}/approve"), Value::Null).await;
    }
    let tools = shop.admin.management().tools().await.to_string();
    assert!(tools.contains("list_approvals") && !tools.contains("approvalId"));

    shop.company.describe("root", json!({"groups": ["it"]}));
    let browser = Browser::of("root");
    browser.open(&shop.company.sign_in_url).await;
    assert_says(browser.open(&format!("{}/panel/", shop.hub.url)).await.text, &link.id);
    let page = browser.open(&link.url).await;
    assert_says(browser.submit(&page, "value=\"allow\"", &[]).await.text, "It has not run yet");

    // The playground neither passes the guard nor uses the key's approval.
    let calls = format!("POST /agents/{}/calls", shop.agent.id);
    let trial =
        async || shop.admin.ok(&calls, json!({"name": "order", "arguments": note("a")})).await;
    let refusal: Value = text_of(&trial().await).parse().unwrap();
    assert_says(&refusal["message"], "That holds in the playground too");
    shop.agent.answer("order", note("a")).await;
    shop.admin.refused(409, &format!("POST {path}/deny"), Value::Null).await;
    shop.admin
        .run(&format!("POST /approvals/{}/approve", text(&refusal["data"], "approvalId")))
        .await;
    assert_eq!(trial().await["isError"], false);
    assert_eq!(shop.writes(), ["POST /orders?note=a&owner=acme"; 2]);
}

#[tokio::test]
async fn a_runners_call_is_the_same_call_in_any_order_of_arguments() {
    let shop = Shop::with(json!({"confirm": ["write"]})).await;
    let many = json!({"name": "Many", "document": document(45), "baseUrl": shop.api.url});
    let many = shop.admin.ok("POST /apps", many).await;
    let link = Link::of(&shop.agent, "order", json!({"note": "a", "owner": "b"})).await;
    shop.approve(&link).await;
    shop.admin.toolset(&shop.agent, json!({"rules": [{"connectorId": many["id"]}]})).await;
    let through = json!({"name": "order", "arguments": {"owner": "b", "note": "a"}});
    shop.agent.answer("run_write_tool", through.clone()).await;
    let link = Link::of(&shop.agent, "run_write_tool", through).await;
    assert_eq!(
        Link::of(&shop.agent, "order", json!({"note": "a", "owner": "b"})).await.id,
        link.id
    );
    assert_eq!(shop.writes().len(), 1);
}

#[tokio::test]
async fn an_approval_ends_with_its_pins_its_tool_its_hour_its_person_and_its_agent() {
    let shop = Shop::with(json!({"confirm": ["write"]})).await;
    let approved = async || {
        let link = Link::of(&shop.agent, "order", note("a")).await;
        shop.approve(&link).await;
        link
    };
    let first = approved().await;
    shop.pin(json!({"api_key": "one-secret"})).await;
    assert_says(approved().await.message, "the tool or its pins have changed");
    shop.admin.refused(404, &format!("GET /approvals/{}", first.id), Value::Null).await;
    shop.pin(json!({"api_key": "another-secret"})).await;
    assert_says(approved().await.message, "the tool or its pins have changed");
    shop.admin.reinstall(&shop.app, &["POST /orders order note owner api_key urgent"]).await;
    assert_says(approved().await.message, "the tool or its pins have changed");
    shop.set(json!({"confirm": ["write", "delete"]})).await;

    let last = shop.admin.run(&format!("GET /approvals/{}", approved().await.id)).await;
    let [start, end] =
        ["createdAt", "expiresAt"].map(|at| text(&last, at).parse::<jiff::Timestamp>().unwrap());
    assert_eq!(end.duration_since(start).as_secs(), 3600);
    shop.hub.database.execute("UPDATE approvals SET expires_at = created_at").await;
    shop.admin.refused(404, &format!("GET /approvals/{}", text(&last, "id")), Value::Null).await;
    Link::of(&shop.agent, "order", note("a")).await;
    Link::of(&shop.client("ada").await, "order", note("a")).await;
    assert_eq!(shop.writes().len(), 0);

    let ada = shop.company.person("ada").await;
    let (hub, admin) = shop.hub.restart(&["--allow-private"]).await;
    let count = async || hub.database.count("SELECT COUNT(*) FROM approvals").await;
    eventually(async || count().await == 2).await;
    admin.run(&format!("DELETE /people/{}", text(&ada, "id"))).await;
    assert_eq!(count().await, 1);
    admin.run(&format!("DELETE /agents/{}", shop.agent.id)).await;
    assert_eq!(count().await, 0);
}

#[tokio::test]
async fn what_one_caller_has_waiting_is_bounded() {
    let shop = Shop::with(json!({"confirm": ["write"]})).await;
    let is_refused = async |caller: &Agent, words: &str, why: &str| {
        let refusal = caller.refusal("order", note(words)).await;
        assert_says(&refusal["message"], why);
        assert_eq!(refusal["data"], json!({}));
    };
    let first = Link::of(&shop.agent, "order", note("0")).await;
    for number in 1..50 {
        Link::of(&shop.agent, "order", note(&number.to_string())).await;
    }
    is_refused(&shop.agent, "50", "the limit is 50 calls, and 4 MiB").await;
    assert_eq!(Link::of(&shop.agent, "order", note("0")).await.id, first.id);
    shop.admin.run(&format!("POST /approvals/{}/deny", first.id)).await;
    Link::of(&shop.agent, "order", note("50")).await;

    let ada = shop.client("ada").await;
    is_refused(&ada, &"x".repeat(1 << 20), "at most 1 MiB of arguments").await;
    for letter in ["a", "b", "c", "d"] {
        Link::of(&ada, "order", note(&letter.repeat(900_000))).await;
    }
    is_refused(&ada, &"e".repeat(900_000), "the limit is 50 calls, and 4 MiB").await;
    assert_eq!(shop.stored().await, 54);
}

#[tokio::test]
async fn a_script_asks_once_and_does_no_more_than_was_approved() {
    let shop = Shop::with(json!({"confirm": ["write"], "scripts": true})).await;
    shop.pin(json!({"owner": "acme"})).await;
    let ada = shop.client("ada").await;
    // Deletes need no approval here, but this script may write too.
    let text = "for (const note of ['a', 'b', 'c']) await call('order', {note})";
    let script = json!({"script": text, "writes": {"order": 2}});
    let link = Link::of(&ada, "run_delete_script", script.clone()).await;
    let page = link.page("ada").await.text;
    for part in [text, "&quot;order&quot;: 2", "at most 2 times", "\nacme</pre>"] {
        assert_says(&page, part);
    }
    link.decide("ada", "allow").await;
    Link::of(&ada, "run_delete_script", json!({"script": text, "writes": {"order": 3}})).await;
    assert_says(ada.call("run_delete_script", script).await, "`writes` allows 2 calls");
    assert_eq!(
        shop.writes(),
        ["a", "b"].map(|note| format!("POST /orders?note={note}&owner=acme"))
    );

    ada.answer(
        "run_delete_script",
        json!({"script": "await call('cancel')", "writes": {"cancel": 1}}),
    )
    .await;
    let unknown = json!({"script": "await call('order')", "writes": {"order": 1, "ordr": 1}});
    assert_eq!(ada.refusal("run_write_script", unknown).await["code"], "NOT_FOUND");
    assert_eq!(shop.writes().len(), 3);
}

#[tokio::test]
async fn a_running_script_is_not_asked_about_and_its_approval_ends_with_a_pin() {
    let shop = Shop::with(json!({"scripts": true})).await;
    let script =
        json!({"script": "await call('wait'); await call('order')", "writes": {"order": 1}});
    let ended = shop.run_across(&script, shop.set(json!({"confirm": ["write"]}))).await;
    assert_says(ended, "nobody can be asked in the middle of a script");
    assert_eq!(shop.stored().await, 0);

    shop.approve(&Link::of(&shop.agent, "run_write_script", script.clone()).await).await;
    let ended = shop.run_across(&script, shop.pin(json!({"owner": "other"}))).await;
    assert_says(ended, "it or its pins have changed since the script was approved");
    assert_eq!(shop.writes().len(), 0);
}

/// The same call, twelve times at once among these callers, before and after its approval.
async fn race(shop: &Shop, callers: &[Agent]) {
    let calls =
        || join_all(callers.iter().cycle().take(12).map(|one| one.call("order", note("a"))));
    for round in 1..=3 {
        calls().await;
        let waiting = shop.admin.run("GET /approvals").await;
        assert_eq!(waiting.as_array().unwrap().len(), 1);
        shop.admin.run(&format!("POST /approvals/{}/approve", text(&waiting[0], "id"))).await;
        let ran = calls().await.iter().filter(|result| result["isError"] != true).count();
        assert_eq!((ran, shop.writes().len()), (1, round));
    }
}

#[tokio::test]
async fn a_call_that_races_itself_runs_once() {
    let shop = Shop::with(json!({"confirm": ["write"]})).await;
    race(&shop, std::slice::from_ref(&shop.agent)).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_call_that_comes_to_two_replicas_runs_once() {
    let shop = Shop::on(Database::postgres(), json!({"confirm": ["write"]})).await;
    let replica = serve(shop.hub.database.clone()).await;
    let there = shop.agent.clone().at(&Admin::new(&replica.url, &shop.admin.key).await);
    race(&shop, &[shop.agent.clone(), there]).await;
}

/// Has one call approved and one waiting, stops the hub, and finds both where `carry` leaves them.
async fn assert_carried(carry: impl FnOnce(Database) -> Database) {
    let shop =
        Shop::on(Database::sqlite(), json!({"confirm": ["write"], "readsPerMinute": 9})).await;
    shop.approve(&Link::of(&shop.agent, "order", note("approved")).await).await;
    let waiting = Link::of(&shop.agent, "order", note("waiting")).await;
    let source = shop.hub.kill();
    let key_file = source.path().join("encryption.key");
    let target = carry(source.clone());
    let key = std::fs::read_to_string(key_file).unwrap();
    let hub =
        Hub::open(target, |serve| serve.arg("--allow-private").env(KEY_VARIABLE, key.trim())).await;
    let admin = Admin::new(&hub.url, &shop.admin.key).await;
    let agent = shop.agent.at(&admin);
    assert_eq!(admin.run(&format!("GET /agents/{}", agent.id)).await["readsPerMinute"], 9);
    agent.answer("order", note("approved")).await;
    assert_eq!(Link::of(&agent, "order", note("waiting")).await.id, waiting.id);
    let shown = admin.run(&format!("GET /approvals/{}", waiting.id)).await;
    assert_eq!(shown["call"]["arguments"][0]["json"], "\"waiting\"");
}

#[tokio::test]
async fn approvals_outlive_a_new_key() {
    assert_carried(|database| {
        assert!(database.command("rekey").output().unwrap().status.success());
        database
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn approvals_move_to_postgres() {
    assert_carried(|source| {
        let target = Database::postgres();
        let moved =
            source.command("move").args(["--database-url", &target.url().unwrap()]).output();
        assert!(moved.unwrap().status.success());
        target
    })
    .await;
}

#[tokio::test]
async fn the_panel_sets_guards_and_says_what_is_wrong_at_its_field() {
    let shop = Shop::with(json!({"readsPerMinute": 7})).await;
    shop.company.describe("root", json!({"groups": ["it"]}));
    let (browser, id) = (Browser::of("root"), &shop.agent.id);
    browser.open(&shop.company.sign_in_url).await;
    let page = browser.open(&format!("{}/panel/agents/{id}/settings", shop.hub.url)).await;
    assert_says(&page.text, "name=\"readsPerMinute\" value=\"7\"");
    let page = browser.submit(&page, "Save the guards", &[("writesPerMinute", "0")]).await;
    assert_says(&page.text, "Must be a whole number from 1, or empty for no limit.");
    browser
        .submit(&page, "Save the guards", &[("writesPerMinute", " 30 "), ("confirm.delete", "yes")])
        .await;
    let agent = shop.admin.run(&format!("GET /agents/{id}")).await;
    let guards = ["readsPerMinute", "writesPerMinute", "confirm"].map(|name| &agent[name]);
    assert_eq!(json!(guards), json!([null, 30, ["delete"]]));
}
