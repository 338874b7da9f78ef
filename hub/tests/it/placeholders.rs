//! The agent and the person in pins and in plain headers.

use axum::Json;
use serde_json::{Value, json};

use crate::support::people::{Browser, Company};
use crate::support::*;

const NO_PERSON: &str = "this call has none";

/// An agent with the whole catalog as a toolset, for everyone at a company.
async fn open(admin: &Admin, pins: Value) -> (Agent, Company) {
    let (agent, company) = (admin.agent(&json!([])).await, Company::of(admin).await);
    let id = admin
        .toolset(&agent, json!({"toolIds": column(&admin.run("GET /tools").await, "id")}))
        .await;
    admin
        .ok(&format!("POST /agents/{}/toolsets", agent.id), json!({"toolsetId": id, "pins": pins}))
        .await;
    company.give(&agent, json!({"emails": ["*@example.com"], "groups": ["staff"]})).await;
    (agent, company)
}

/// The client of someone with these claims.
async fn client(company: &Company, agent: &Agent, who: &str, mut claims: Value) -> Agent {
    claims["groups"] = json!(["staff"]);
    company.describe(who, claims);
    company.sign_in(agent, who).await.agent
}

#[tokio::test]
async fn each_kind_of_connector_fills_its_headers_for_each_caller_or_sends_nothing() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let remote = Remote::start(&[tool("remote")]).await;
    let headers = json!({"X-User": "{{person.subject}} by {{ agent.name }}", "Cookie": "me={{person.email}}", "X-Plan": "gold"});
    let document = document_of(&["GET /a a"]);
    admin
        .ok(
            "POST /apps",
            json!({"name": "Shop", "document": document, "baseUrl": api.url, "headers": headers}),
        )
        .await;
    admin
        .ok("POST /mcp-servers", json!({"name": "Far", "url": remote.url(), "headers": headers}))
        .await;
    let listing = remote.mock.last();
    assert_eq!([listing.header("x-user"), listing.header("x-plan")], ["", "gold"]);
    admin.enable(json!({"method": "GET", "url": api.url, "headers": headers}), json!([])).await;

    let (agent, company) = open(&admin, json!({})).await;
    let ada = client(&company, &agent, "ada", json!({})).await;
    let odd = json!({"sub": "{{agent.id}}", "email": "x;me=ada@example.com"});
    let odd = client(&company, &agent, "odd", odd).await;
    let una = client(&company, &agent, "una", json!({"email_verified": false})).await;
    let split =
        client(&company, &agent, "split", json!({"email": "a\r\nX-Plan: b@example.com"})).await;
    for (name, mock) in [("a", &api), ("fetch", &api), ("remote", &remote.mock)] {
        for (caller, user, cookie) in [
            (&ada, "id-ada by Support", "me=ada@example.com"),
            (&odd, "{{agent.id}} by Support", "me=x%3Bme=ada@example.com"),
            (&ada, "id-ada by Support", "me=ada@example.com"),
        ] {
            caller.answer(name, json!({})).await;
            let sent = if name == "remote" { mock.last_call() } else { mock.last() };
            assert_eq!([sent.header("x-user"), sent.header("cookie")], [user, cookie], "{name}");
        }
        let calls = || (api.seen().len(), remote.count("tools/call"));
        let before = calls();
        assert_says(agent.refusal(name, json!({})).await, NO_PERSON);
        assert_says(una.refusal(name, json!({})).await, "verified");
        assert_says(split.refusal(name, json!({})).await, "was not called");
        assert_eq!(calls(), before, "{name}");
    }
    // One for the list, and one for each of the two people.
    assert_eq!(remote.count("initialize"), 3);
}

#[tokio::test]
async fn a_placeholder_that_would_not_be_filled_is_refused_when_saved() {
    let ((_hub, admin), api) = (Hub::start().await, Mock::echo().await);
    let update = format!("PATCH /apps/{}", admin.install(&api, &["GET /a a owner"]).await);
    let (unknown, known) =
        (json!({"X-User": "{{person.name}}"}), json!({"owner": "{{person.email}}"}));
    for (changes, why) in [
        (json!({"headers": unknown}), "must be one of"),
        (json!({"config": {"headers": unknown}}), "must be one of"),
        (json!({"config": {"pins": known}}), "is not filled here"),
        (json!({"auth": {"type": "headers", "headers": known}}), "is not filled here"),
    ] {
        assert_says(admin.refused(400, &update, changes).await, why);
    }
    let server = json!({"name": "Far", "url": api.url, "headers": unknown});
    assert_says(admin.refused(400, "POST /mcp-servers", server).await, "must be one of");
    assert!(api.seen().is_empty());
}

#[tokio::test]
async fn a_pin_names_the_person_in_pages_scripts_jobs_and_approvals() {
    let (_hub, admin) = Hub::start().await;
    let api = Mock::start(async |seen: Seen| {
        let target = seen.line.split_once(' ').unwrap().1;
        let next = (!target.contains("cursor"))
            .then(|| format!("http://{}{target}&cursor=2", seen.header("host")));
        Json(json!({"items": [{"id": target.len()}], "next": next}))
    })
    .await;
    let mut document = document_of(&[
        "GET /orders list owner cursor",
        "POST /orders order owner",
        "GET /homes/{owner} home",
    ]);
    document["paths"]["/homes/{owner}"]["parameters"] =
        json!([{"name": "owner", "in": "path", "required": true, "schema": {"type": "string"}}]);
    let job = json!({"name": "count", "description": "Count", "script": "return (await all('list')).length", "reads": ["list"]});
    admin.ok("POST /apps", json!({"name": "Shop", "document": document, "baseUrl": api.url, "config": {"jobs": [job]}})).await;
    let (agent, company) = open(&admin, json!({"owner": "{{person.subject}}"})).await;
    admin
        .ok(&format!("PATCH /agents/{}", agent.id), json!({"scripts": true, "confirm": ["write"]}))
        .await;
    let lines =
        |from: usize| Vec::from_iter(api.seen().into_iter().skip(from).map(|seen| seen.line));

    let script = json!({"script": "return (await all('list')).length"});
    for who in ["ada", "bob"] {
        let (person, before) = (client(&company, &agent, who, json!({})).await, api.seen().len());
        assert_says(person.answer("run_read_script", script.clone()).await, "2");
        assert_says(person.answer("count", json!({})).await, "2");
        let pages =
            [format!("GET /orders?owner=id-{who}"), format!("GET /orders?owner=id-{who}&cursor=2")];
        assert_eq!(lines(before), [pages.clone(), pages].concat());
        let asked = person.refusal("order", json!({})).await;
        assert_says(
            Browser::of(who).open(text(&asked["data"], "url")).await.text,
            &format!("id-{who}"),
        );
    }

    let before = api.seen().len();
    for name in ["list", "count", "order"] {
        assert_says(agent.call(name, json!({})).await, NO_PERSON);
    }
    client(&company, &agent, "up", json!({"sub": ".."})).await.refusal("home", json!({})).await;
    client(&company, &agent, "in", json!({"sub": "a/b?c"})).await.answer("home", json!({})).await;
    assert_eq!(lines(before)[0], "GET /homes/a%2Fb%3Fc");
}
