//! People who use an agent as themselves. `provider.rs` has what their provider may do to them.

use serde_json::{Value, json};

use crate::support::people::{Browser, Company};
use crate::support::*;

/// An agent with a read and a write, which is for everyone at example.com.
pub(crate) async fn team() -> (Hub, Company, Agent, Mock) {
    let ((hub, admin), api) = (Hub::start().await, Mock::echo().await);
    admin.install(&api, &["GET /a a", "POST /b b"]).await;
    let (agent, company) = (admin.agent_with_all().await, Company::of(&admin).await);
    company.open(&agent).await;
    (hub, company, agent, api)
}

async fn challenge(admin: &Admin, agent: &Agent) -> String {
    let response = admin.http().post(&agent.url).send().await.unwrap();
    assert_eq!(response.status(), 401);
    response.headers()["www-authenticate"].to_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_person_signs_in_calls_and_signs_their_own_client_out() {
    let (hub, company, agent, api) = team().await;
    let mut ada = company.sign_in(&agent, "ada").await;
    ada.refresh().await.unwrap();
    ada.agent.answer("a", json!({})).await;
    assert_eq!(api.last().header("authorization"), "");

    let (hers, his) = (Browser::of("ada"), Browser::of("bob"));
    let bob = company.sign_in(&agent, "bob").await;
    let page = hers.open(&company.sign_in_url).await;
    assert_says(&page.text, &agent.url);
    his.open(&company.sign_in_url).await;
    assert_eq!(his.submit(&page, "name=\"end\"", &[]).await.status, 403);
    let mut unnamed = hers.open(&company.sign_in_url).await;
    unnamed.text = unnamed.text.replace("_person", "nobody");
    assert_says(his.submit(&unnamed, "name=\"end\"", &[]).await.text, "signed out already");
    assert_eq!(ada.agent.status().await, 200);
    assert_says(hers.submit(&page, "name=\"end\"", &[]).await.text, "Notebook is signed out.");
    assert_eq!([ada.agent.status().await, bob.agent.status().await], [401, 200]);

    let theirs: Vec<_> = company.directory().live.keys().cloned().collect();
    let cookies: Vec<_> = hers.cookies.lock().unwrap().values().cloned().collect();
    for secret in
        [SECRET.to_owned(), bob.agent.key, bob.refresh_token].iter().chain(&theirs).chain(&cookies)
    {
        hub.assert_keeps(secret.rsplit('.').next().unwrap()).await;
    }
}

#[tokio::test]
async fn an_agent_admits_its_groups_and_its_verified_emails_and_nobody_else() {
    let (_hub, company, agent, _api) = team().await;
    company
        .give(&agent, json!({"groups": ["sales"], "emails": ["Ada@Example.com", "*@kin.example"]}))
        .await;
    for (who, claims, is_admitted) in [
        ("ada", json!({}), true),
        ("sam", json!({"groups": ["staff", "sales"], "email": null}), true),
        ("sol", json!({"groups": "sales"}), true),
        ("pat", json!({"email": "pat@KIN.example", "email_verified": "true"}), true),
        (
            "eve",
            json!({"email": "eve@kin.example", "email_verified": null, "xms_edov": true}),
            true,
        ),
        ("bob", json!({"groups": ["Sales", "sales team"]}), false),
        ("una", json!({"email": "ada@example.com", "email_verified": false}), false),
        ("nil", json!({"email": "ada@example.com", "email_verified": null}), false),
        ("sub", json!({"email": "sub@mail.kin.example"}), false),
        ("two", json!({"email": "two@other.example@kin.example"}), false),
        ("kel", json!({"email": "kel@\u{212a}in.example"}), false),
    ] {
        company.describe(who, claims);
        let outcome = Browser::of(who).authorize(&agent, &["read"]).await;
        assert_eq!(outcome.err().map(|page| page.status), (!is_admitted).then_some(403), "{who}");
    }
}

#[tokio::test]
async fn a_token_works_at_its_own_agent_for_the_effects_that_were_allowed() {
    let (hub, company, agent, api) = team().await;
    let Ok(ada) = Browser::of("ada").authorize(&agent, &["read"]).await else { panic!() };
    assert_eq!(ada.agent.names().await, json!(["a"]));
    assert_says(ada.agent.post("tools/call", json!({"name": "b"})).await.1, "not found");
    assert!(api.seen().is_empty());

    let (sibling, abroad) = (company.admin.agent_with_all().await, hub.admin("two").await);
    company.open(&sibling).await;
    abroad.ok("PUT /sign-in", company.settings()).await;
    for other in [sibling, abroad.agent(&json!([])).await, company.admin.management()] {
        assert_eq!(Agent { key: ada.agent.key.clone(), ..other }.status().await, 401);
    }
    Admin::new(&hub.url, &ada.agent.key).await.refused(401, "GET /agents", Value::Null).await;
    assert_eq!(abroad.run("GET /people").await, json!([]));
    let delete = format!("DELETE /people/{}", text(&company.person("ada").await, "id"));
    abroad.refused(404, &delete, Value::Null).await;
}

#[tokio::test]
async fn a_change_of_people_holds_from_the_next_request() {
    let (_hub, company, agent, _api) = team().await;
    let (ada, mut bob) =
        (company.sign_in(&agent, "ada").await, company.sign_in(&agent, "bob").await);
    company.give(&agent, json!({"emails": [" ada@example.com", "ada@example.com"]})).await;
    assert_eq!(
        [ada.agent.status().await, bob.agent.status().await, agent.status().await],
        [200, 403, 200]
    );
    assert_eq!(bob.refresh().await, Err((400, "invalid_grant".to_owned())));
    let (admin, path) = (&company.admin, format!("/agents/{}", agent.id));
    assert_eq!(
        admin.run(&format!("GET {path}")).await["people"],
        json!({"groups": [], "emails": ["ada@example.com"]})
    );
    let change = &admin.run("GET /activity?kind=change").await[0];
    assert_eq!(change["detail"], "now for ada@example.com, no longer for *@example.com");

    for wrong in
        ["ada", "*", "*@*", "a*@example.com", "@example.com", "a@b, c@d", "*@*.example.com"]
    {
        let changes = json!({"people": {"emails": ["a@b.c", wrong]}});
        assert_says(
            admin.refused(400, &format!("PATCH {path}"), changes).await,
            "people.emails[1]: must be",
        );
    }
    assert_says(challenge(admin, &agent).await, "resource_metadata=");
    company.give(&agent, json!({})).await;
    assert_eq!((ada.agent.status().await, &*challenge(admin, &agent).await), (403, "Bearer"));
}

#[tokio::test]
async fn the_activity_names_the_person_and_outlives_their_delete() {
    let (_hub, company, agent, _api) = team().await;
    let (mut ada, bob) =
        (company.sign_in(&agent, "ada").await, company.sign_in(&agent, "bob").await);
    let (admin, browser) = (&company.admin, Browser::of("ada"));
    browser.open(&company.sign_in_url).await;
    for caller in [&ada.agent, &bob.agent] {
        caller.answer("a", json!({})).await;
    }
    assert_eq!(admin.run(&format!("GET /agents/{}/usage", agent.id)).await["used"], 1);
    let listed = admin.management().answer("list_people", json!({})).await;
    assert_eq!(column(&listed.parse::<Value>().unwrap()["data"], "name"), json!(["Ada", "Bob"]));

    let id = text(&company.person("ada").await, "id").to_owned();
    admin.run(&format!("DELETE /people/{id}")).await;
    assert_eq!([ada.agent.status().await, bob.agent.status().await], [401, 200]);
    assert_eq!(ada.refresh().await, Err((400, "invalid_grant".to_owned())));
    browser.open(&company.sign_in_url).await;
    assert_ne!(company.person("ada").await["id"], id);
    let rows = admin.run(&format!("GET /activity?personId={id}")).await;
    let shown = ["actor", "actorId", "actorName", "toolName"].map(|name| column(&rows, name));
    assert_eq!(json!(shown), json!([["person"], [id], ["Ada"], ["a"]]));
}

#[tokio::test]
async fn only_admins_and_viewers_get_the_panel() {
    let (hub, company, agent, _api) = team().await;
    company.admin.ok("POST /agents", json!({"name": "Payroll"})).await;
    company.describe("ida", json!({"groups": ["audit", "it"]}));
    company.describe("vic", json!({"groups": ["audit"]}));
    let [ida, vic, bob] = ["ida", "vic", "bob"].map(Browser::of);
    let (agents, own) =
        (format!("{}/panel/agents", hub.url), format!("{}/panel/agents/{}", hub.url, agent.id));
    for (browser, has_role) in [(&ida, true), (&vic, true), (&bob, false)] {
        assert!(!browser.open(&company.sign_in_url).await.text.contains("Payroll"));
        assert_eq!(browser.open(&agents).await.text.contains("Payroll"), has_role);
    }
    let page = ida.open(&own).await;
    let pause =
        async |browser: &Browser| browser.submit(&page, "value=\"paused\"", &[]).await.status;
    assert_eq!([pause(&bob).await, pause(&vic).await, pause(&ida).await], [401, 403, 200]);
    let change = &company.admin.run("GET /activity?kind=change").await[0];
    assert_eq!([&change["actor"], &change["actorName"]], ["person", "Ida"]);

    let mut settings = company.settings();
    settings["admins"] = json!([]);
    settings["viewers"] = json!([]);
    company.admin.ok("PUT /sign-in", settings).await;
    assert_eq!(ida.open(&agents).await.url.path(), "/panel/sign-in");
}

#[tokio::test]
async fn behind_a_prefix_the_metadata_is_at_the_root_and_names_the_prefix() {
    let (hub, admin) =
        Hub::with(&["--allow-private", "--public-url=https://tools.example/hub"]).await;
    let (agent, company) = (admin.agent(&json!([])).await, Company::of(&admin).await);
    company.open(&agent).await;
    let path = format!("/.well-known/oauth-protected-resource/hub/agents/{}/mcp", agent.id);
    let wanted = format!("resource_metadata=\"https://tools.example{path}\"");
    assert_says(challenge(&admin, &agent.clone().at(&admin)).await, &wanted);
    let get = async |path: &str| {
        let response = admin.http().get(format!("{}{path}", hub.url)).send().await.unwrap();
        response.json::<Value>().await.unwrap()
    };
    let (resource, server) =
        (get(&path).await, get("/.well-known/oauth-authorization-server/hub").await);
    assert_eq!(
        [&resource["resource"], &server["issuer"]],
        [&agent.url, "https://tools.example/hub"]
    );
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn replicas_share_sign_ins_and_ask_the_provider_once_among_racing_requests() {
    let one = Hub::open(Database::postgres(), |serve| serve.arg("--allow-private")).await;
    let flags = ["--allow-private", "--public-url", &one.url];
    let other = Hub::open(one.database.clone(), |serve| serve.args(flags)).await;
    let (admin, browser) = (one.admin("one").await, Browser::of("ada"));
    let (agent, company) = (admin.agent(&json!([])).await, Company::of(&admin).await);
    company.open(&agent).await;
    let here = company.sign_in(&agent, "ada").await;
    let there = here.at(&other);
    let refreshes =
        [&here, &there].repeat(3).into_iter().map(async |client| client.clone().refresh().await);
    assert_eq!(futures_util::future::join_all(refreshes).await, vec![Ok(()); 6]);

    browser.open(&company.sign_in_url).await;
    one.database.execute("UPDATE person_sessions SET checked_at = '2000'").await;
    company.directory().refreshes = 0;
    let urls = [company.sign_in_url.clone(), company.sign_in_url.replace(&one.url, &other.url)];
    let visits = urls.iter().cycle().take(6).map(async |url| browser.open(url).await.status);
    assert_eq!(futures_util::future::join_all(visits).await, [200; 6]);
    assert_eq!(company.directory().refreshes, 1);

    let both = async || [there.agent.status().await, here.agent.status().await];
    assert_eq!(both().await, [200, 200]);
    company.give(&agent, json!({"groups": ["sales"]})).await;
    assert_eq!(both().await, [403, 403]);
    admin.run("DELETE /sign-in").await;
    assert_eq!(both().await, [401, 401]);
}
