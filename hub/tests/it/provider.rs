//! A workspace's OpenID provider: setting it, what it says, and its failures.

use serde_json::{Value, json};

use crate::people::team;
use crate::support::people::{Browser, Company, Page};
use crate::support::*;

fn ended() -> Result<(), (u16, String)> {
    Err((400, "invalid_grant".to_owned()))
}

async fn refusal(agent: &Agent, who: &str) -> Page {
    Browser::of(who).authorize(agent, &["read"]).await.err().expect("a client got a code")
}

async fn an_hour_passes(hub: &Hub) {
    hub.database.execute("UPDATE person_sessions SET checked_at = '2000'").await;
}

#[tokio::test]
async fn settings_are_checked_before_they_replace_the_stored_ones() {
    let (hub, company, agent, api) = team().await;
    let (admin, closed, other) =
        (&company.admin, Closed::new(), Company::of(&hub.admin("two").await).await);
    let shown = admin.run("GET /sign-in").await;
    assert_eq!(shown["scopes"], json!(["openid", "profile", "email", "offline_access"]));
    assert_eq!([&shown["clientSecret"], &shown["groupsClaim"]], ["[REDACTED]", "groups"]);
    assert_ne!(shown["redirectUri"], other.admin.run("GET /sign-in").await["redirectUri"]);
    for (member, value, words) in [
        ("issuer", json!(closed.url), "issuer: at its discovery document"),
        ("issuer", json!(api.url), "is not an OpenID provider's document"),
        ("issuer", json!(format!("{}/realm", company.provider.url)), "answered 404"),
        ("issuer", json!("http://id.invalid"), "must use https"),
        ("issuer", json!(other.provider.url), "clientSecret: none is stored for this issuer"),
        ("clientId", json!(" "), "clientId: must be one line"),
        ("admins", json!(["it", ""]), "admins[1]: must be one line"),
        ("authorizeParams", json!({"state": "1"}), "sets `state` itself"),
        ("authorizeParams", json!({"nonce": "1"}), "sets `nonce` itself"),
    ] {
        let mut wrong = shown.clone();
        wrong[member] = value;
        assert_says(admin.refused(400, "PUT /sign-in", wrong).await, words);
    }
    let viewer = admin.ok("POST /keys", json!({"name": "Audit", "role": "viewer"})).await;
    let viewer = Admin::new(&hub.url, text(&viewer, "key")).await;
    viewer.refused(403, "PUT /sign-in", company.settings()).await;
    assert_eq!(viewer.run("GET /sign-in").await, shown);

    let mut ada = company.sign_in(&agent, "ada").await;
    let mut again = shown.clone();
    again["issuer"] = format!("{}/", company.provider.url).into();
    assert_eq!(admin.ok("PUT /sign-in", again).await, shown);
    assert_eq!(ada.refresh().await, Ok(()));
}

#[tokio::test]
async fn it_needs_an_address_that_the_guard_allows_and_a_safe_public_url() {
    let provider = Mock::echo().await;
    let settings = json!({"issuer": provider.url, "clientId": "hub"});
    let (_hub, admin) = Hub::with(&[]).await;
    assert_says(admin.refused(400, "PUT /sign-in", settings.clone()).await, "--allow-private-host");
    assert_says(admin.refused(404, "GET /sign-in", Value::Null).await, "/oauth/callback/");
    let (_hub, admin) = Hub::with(&["--allow-private", "--public-url=http://hub.invalid"]).await;
    assert_says(admin.refused(409, "PUT /sign-in", settings).await, "--public-url is https");
    assert!(provider.seen().is_empty());
}

#[tokio::test]
async fn another_issuer_or_none_ends_every_sign_in_and_no_key() {
    let (hub, first, agent, _api) = team().await;
    let (mut ada, browser) = (first.sign_in(&agent, "ada").await, Browser::of("ada"));
    browser.open(&first.sign_in_url).await;
    let second = Company::of(&first.admin).await;
    assert_eq!((ada.agent.status().await, ada.refresh().await), (401, ended()));
    assert_eq!(hub.database.count("SELECT COUNT(*) FROM person_sessions").await, 0);

    let namesake = second.sign_in(&agent, "ada").await;
    assert_eq!(
        column(&first.admin.run("GET /people").await, "subject"),
        json!(["id-ada", "id-ada"])
    );
    first.admin.run("DELETE /sign-in").await;
    assert_says(browser.open(&first.sign_in_url).await.text, "People cannot sign in here");
    first.admin.ok("PUT /sign-in", second.settings()).await;
    assert_eq!([namesake.agent.status().await, agent.status().await], [401, 200]);
}

#[tokio::test]
async fn an_id_token_is_checked_whole() {
    let (_hub, company, agent, _api) = team().await;
    for (claims, words) in [
        (json!({"iss": "https://other.invalid"}), "names another issuer"),
        (json!({"aud": "other"}), "is for another client"),
        (json!({"aud": ["hub", "other"]}), "is for another client"),
        (json!({"aud": "other", "azp": "hub"}), "is for another client"),
        (json!({"azp": "other"}), "is for another client"),
        (json!({"exp": 1000}), "has expired"),
        (json!({"exp": null}), "has expired"),
        (json!({"nbf": 1_u64 << 40}), "is not valid yet"),
        (json!({"nonce": "other"}), "is of another sign-in"),
        (json!({"nonce": null}), "is of another sign-in"),
        (json!({"sub": ""}), "names nobody"),
        (json!({"sub": "other", "groups": null}), "its userinfo is of someone else"),
    ] {
        company.directory().in_id_token = claims;
        assert_says(refusal(&agent, "ada").await.text, words);
    }
    assert_eq!(company.admin.run("GET /people").await, json!([]));
    company.directory().in_id_token = json!({"aud": ["hub", "other"], "azp": "hub"});
    let mut ada = company.sign_in(&agent, "ada").await;
    company.directory().in_id_token = json!({"sub": "id-bob"});
    assert_eq!(ada.refresh().await.unwrap_err().0, 503);
}

#[tokio::test]
async fn userinfo_fills_a_thin_id_token_and_vouches_only_for_its_own_email() {
    let (_hub, company, agent, _api) = team().await;
    let mut settings = company.settings();
    settings["groupsClaim"] = "realm.roles".into();
    settings["authorizeParams"] = json!({"access_type": "offline"});
    company.admin.ok("PUT /sign-in", settings).await;
    company.describe("ada", json!({"realm": {"roles": ["sales"]}}));
    company.directory().in_id_token = json!({"realm": null, "email_verified": null, "name": null});
    let mut ada = company.sign_in(&agent, "ada").await;
    let person = company.person("ada").await;
    assert_eq!(
        json!([person["name"], person["groups"], person["emailVerified"]]),
        json!(["Ada", ["sales"], true])
    );
    assert!(company.provider.seen().iter().any(|seen| seen.line.contains("&access_type=offline")));

    company.directory().in_userinfo = json!({"email": "ada@home.example"});
    assert_eq!(ada.refresh().await, ended());
}

#[tokio::test]
async fn a_leaver_is_out_at_the_next_refresh_and_within_the_hour_in_a_browser() {
    let (hub, company, agent, _api) = team().await;
    company.give(&agent, json!({"groups": ["it"]})).await;
    let mut all = Vec::new();
    for who in ["stays", "moved", "left"] {
        company.describe(who, json!({"groups": ["it"]}));
        let browser = Browser::of(who);
        browser.open(&company.sign_in_url).await;
        all.push((browser, company.sign_in(&agent, who).await));
    }
    company.describe("moved", json!({}));
    company.dismiss("left");
    an_hour_passes(&hub).await;
    for ((browser, client), stays) in all.iter_mut().zip([true, false, false]) {
        let page = browser.open(&format!("{}/panel/agents", hub.url)).await;
        assert_eq!(page.url.path(), if stays { "/panel/agents" } else { "/panel/sign-in" });
        assert_eq!(client.refresh().await, if stays { Ok(()) } else { ended() });
        assert_eq!(client.agent.status().await, if stays { 200 } else { 401 });
    }
    assert_eq!(company.directory().refreshes, 6);

    company.dismiss("stays");
    for (refusal, status) in [("unauthorized_client", 503), ("interaction_required", 400)] {
        company.directory().refusal = Some(refusal);
        assert_eq!(all[0].1.refresh().await.unwrap_err().0, status);
    }
}

#[tokio::test]
async fn an_outage_is_said_and_ends_nothing_even_halfway_through_a_refresh() {
    let (hub, company, agent, _api) = team().await;
    company.directory().in_id_token = json!({"groups": null});
    let (mut ada, browser) = (company.sign_in(&agent, "ada").await, Browser::of("ada"));
    browser.open(&company.sign_in_url).await;
    an_hour_passes(&hub).await;
    for down in ["/token", "/userinfo"] {
        company.directory().down = Some(down);
        assert_eq!(ada.refresh().await, Err((503, "temporarily_unavailable".to_owned())));
        for page in [browser.open(&company.sign_in_url).await, refusal(&agent, "bob").await] {
            assert_eq!(page.status, 503);
            assert_says(page.text, "down, slow or wrongly set");
        }
        assert_eq!([ada.agent.status().await, agent.status().await], [200, 200]);
    }
    let admin = browser.clone();
    assert_says(admin.open(&format!("{}/panel", hub.url)).await.text, "Sign in with a key");
    let entrance = admin.open(&format!("{}/panel/sign-in", hub.url)).await;
    let home = admin.submit(&entrance, "name=\"key\"", &[("key", &company.admin.key)]).await;
    assert_eq!((home.status, home.url.path()), (200, "/panel/"));

    company.directory().down = None;
    let visits =
        || company.provider.seen().iter().filter(|seen| seen.line.contains("/authorize")).count();
    let before = visits();
    assert_eq!(
        (ada.refresh().await, browser.open(&company.sign_in_url).await.status),
        (Ok(()), 200)
    );
    assert_eq!(visits(), before);
}

#[tokio::test]
async fn a_provider_that_does_not_answer_or_refuses_the_secret_gets_a_page() {
    let (hub, company, agent, _api) = team().await;
    company.directory().down = Some("/");
    for page in [Browser::of("ada").open(&company.sign_in_url).await, refusal(&agent, "ada").await]
    {
        assert!(page.url.as_str().starts_with(&hub.url));
        assert_says(page.text, "openid-configuration answered 503");
    }
    company.directory().down = None;
    let mut settings = company.settings();
    settings["clientSecret"] = "mistyped".into();
    company.admin.ok("PUT /sign-in", settings).await;
    assert_says(refusal(&agent, "ada").await.text, "invalid_client");
}

#[tokio::test]
async fn without_a_refresh_token_a_sign_in_lasts_a_day() {
    let (hub, company, agent, _api) = team().await;
    company.directory().gives_no_refresh_token = true;
    let mut ada = company.sign_in(&agent, "ada").await;
    assert_eq!(ada.refresh().await, Ok(()));
    let end = hub
        .database
        .count("SELECT expires_at FROM authorization_records WHERE person_id IS NOT NULL");
    let hours = (end.await - jiff::Timestamp::now().as_second() + 1800) / 3600;
    assert_eq!((hours, company.directory().refreshes), (24, 0));
}

#[tokio::test]
async fn a_code_counts_only_at_the_redirect_of_the_workspace_where_its_flow_began() {
    let (hub, company, agent, _api) = team().await;
    let other = Company::of(&hub.admin("two").await).await;
    let elsewhere = text(&other.admin.run("GET /sign-in").await, "redirectUri").to_owned();
    company.directory().returns_to = Some(elsewhere);
    for page in [Browser::of("ada").open(&company.sign_in_url).await, refusal(&agent, "ada").await]
    {
        assert_says(page.text, "came from another provider");
    }
    let seen = [company.provider.seen(), other.provider.seen()].concat();
    assert!(seen.iter().all(|seen| !seen.line.contains("/token")));
}
