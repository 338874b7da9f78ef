//! People who sign in at the API's own OAuth server.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures_util::future::join_all;
use sha2::{Digest, Sha256};

use super::*;
use crate::support::{LOOKUP, assert_has, eventually};

async fn serve(shop: &Shop, more: &str) -> Served {
    shop.by_oauth(more).args(&["--data", "data"]).start().await
}

#[tokio::test]
async fn the_documents_flow_moves_with_the_api_and_asks_for_what_the_tools_need() {
    let shop = Shop::start().await;
    let flow =
        "{authorizationUrl: 'https://shop.example/login?tenant=1', tokenUrl: /token, scopes: {}}";
    let document = include_str!("../support/shop.yaml").replace(
        "{type: http, scheme: bearer}",
        &format!("{{type: oauth2, flows: {{authorizationCode: {flow}}}}}"),
    ) + "servers: [{url: 'https://shop.example'}]";
    let flags = ["--sign-in", "oauth", "--sign-in-client-id", "shop", "--data", "data"];
    let launch = Launch::new(&shop.mock.url, "").file("shop.yaml", document).args(&flags);
    let server = launch.env("TOOLSMITH_SIGN_IN_CLIENT_SECRET", "client-secret").start().await;
    let mut person = Person::new(&server).await;
    let page = person.ask(&server).await;
    assert_has(&page.body, "read, write, notes");
    let onward = person.allow(&server, &page, &["read"]).await;
    assert!(
        onward
            .header("location")
            .unwrap()
            .starts_with(&format!("{}/login?tenant=1&", shop.mock.url))
    );
    assert_eq!(
        [sent(&onward, "scope"), sent(&onward, "code_challenge_method")],
        ["read write notes", "S256"]
    );
    let back =
        person.come_back(&server, &[("state", &sent(&onward, "state")), ("code", "alice")]).await;
    person.redeem(&server, &back).await.at(&server).read("1").await.answer();
    assert_eq!(shop.mock.last().bearer(), "alice-1");
}

#[tokio::test]
async fn a_refusal_returns_to_the_client_and_a_failure_gets_a_page_with_no_secret() {
    let shop = Shop::start().await;
    let server = serve(&shop, "").await;
    let mut person = Person::new(&server).await;
    let state = person.consent(&server, &["read"]).await;
    let page = person.come_back(&server, &[("state", &state), ("error", "invalid_scope")]).await;
    assert!(page.status == 502 && page.body.contains("<code>invalid_scope</code>"), "{page:?}");
    let state = person.consent(&server, &["read"]).await;
    let back = person.come_back(&server, &[("state", &state), ("error", "access_denied")]).await;
    assert_eq!(sent(&back, "error"), "access_denied");

    shop.answer(
        "/token",
        401,
        json!({"error": "invalid_client", "error_description": "client-secret"}),
    );
    let state = person.consent(&server, &["read"]).await;
    let page = person.come_back(&server, &[("state", &state), ("code", "alice")]).await;
    assert!(page.status == 502 && page.body.contains("<code>invalid_client</code>"), "{page:?}");
    assert!(!page.body.contains("client-secret") && !server.stop().await.contains("client-secret"));
}

#[tokio::test]
async fn a_token_url_that_wants_basic_gets_it_from_then_on() {
    let shop = Shop::start().await;
    shop.mock.on("/token", |seen| match seen.header("authorization") {
        Some("Basic c2hvcDpjbGllbnQtc2VjcmV0") if !seen.form().contains_key("code_verifier") => {
            json_reply(200, &json!({"access_token": "key-of-bob"}))
        }
        _ => json_reply(401, &json!({"error": "invalid_client"})),
    });
    let server = serve(&shop, "pkce = false").await;
    for requests in [2, 3] {
        Tokens::by_oauth(&server, "bob").await.at(&server).read("1").await.answer();
        assert_eq!(shop.mock.count("/token"), requests);
    }
}

#[tokio::test]
async fn a_token_that_the_api_drops_early_is_refreshed_once_and_the_calls_go_through() {
    for more in ["", LOOKUP] {
        let shop = Shop::start().await;
        let server = serve(&shop, more).await;
        let client = Tokens::by_oauth(&server, "alice").await.at(&server);
        shop.withdraw("alice-1");
        for reply in join_all((0..6).map(|_| client.read("1"))).await {
            assert_eq!(reply.answer()["name"], "someone");
        }
        assert_eq!((shop.mock.count("/token"), shop.mock.last().bearer()), (2, "alice-2"));
    }
}

#[tokio::test]
async fn a_refresh_is_kept_though_the_client_hangs_up() {
    let shop = Shop::start().await;
    let server = serve(&shop, "").await;
    let client = Tokens::by_oauth(&server, "alice").await.at(&server);
    shop.withdraw("alice-1");
    shop.mock.hold("/token");
    tokio::select! {
        reply = client.read("1") => panic!("{reply:?}"),
        () = shop.mock.until_holding(1) => {}
    }
    server.logged("status", "cancelled").await.unwrap();
    shop.mock.release();
    client.read("1").await.answer();
    assert_eq!(shop.mock.count("/token"), 2);
}

#[tokio::test]
async fn only_a_dead_grant_ends_a_sign_in_and_never_an_outage_or_our_own_wrong_secret() {
    let shop = Shop::start().await;
    let server = serve(&shop, "").await;
    let tokens = Tokens::by_oauth(&server, "alice").await;
    shop.withdraw("alice-1");
    for (status, error) in [
        (503, "invalid_grant"),
        (403, "blocked"),
        (401, "invalid_client"),
        (200, "incorrect_client_credentials"),
        (404, "Not Found"),
        (400, "unauthorized_client"),
    ] {
        shop.answer("/token", status, json!({"error": error}));
        let reply = tokens.at(&server).read("1").await;
        reply.assert_refused("UPSTREAM_UNREACHABLE", true);
        assert_has(reply.text(0), "If it goes on, sign in again");
    }
    shop.answer("/token", 200, json!({"error": "bad_refresh_token"}));
    assert_eq!(tokens.at(&server).read("1").await.refusal()["error"], "unknown");
    tokens.assert_ended(&server).await;
}

#[tokio::test]
async fn a_token_that_is_due_is_refreshed_before_the_call() {
    let shop = Shop::start().await;
    shop.grant_tokens(1);
    let server = serve(&shop, "").await;
    let client = Tokens::by_oauth(&server, "alice").await.at(&server);
    eventually("the refreshed token", async || {
        client.read("1").await.answer();
        shop.mock.last().bearer() == "alice-2"
    })
    .await;
}

#[tokio::test]
async fn with_no_refresh_token_a_sign_in_lasts_as_long_as_the_apis_token() {
    let shop = Shop::start().await;
    shop.answer("/token", 200, json!({"access_token": "key-of-bob", "expires_in": 600}));
    let server = serve(&shop, "").await;
    let tokens = Tokens::by_oauth(&server, "bob").await;
    assert!((1..=600).contains(&tokens.0["expires_in"].as_u64().unwrap()));
    shop.withdraw("key-of-bob");
    tokens.at(&server).read("1").await.refusal();
    tokens.assert_ended(&server).await;
}

#[tokio::test]
async fn an_error_that_may_be_about_our_client_ends_a_sign_in_if_the_secret_is_seen_to_be_right() {
    let shop = Shop::start().await;
    let server = serve(&shop, "").await;
    let tokens = Tokens::by_oauth(&server, "alice").await;
    shop.withdraw("alice-1");
    shop.mock.on("/token", |seen| {
        let is_ours = seen.form().get("client_secret").is_some_and(|one| one == "client-secret");
        json_reply(
            400,
            &json!({"error": if is_ours { "unauthorized_client" } else { "invalid_client" }}),
        )
    });
    tokens.at(&server).read("1").await.refusal();
    tokens.assert_ended(&server).await;
}

#[tokio::test]
async fn a_token_url_that_hangs_or_fails_holds_no_call_and_is_not_asked_again_at_once() {
    let shop = Shop::start().await;
    shop.grant_tokens(1);
    let server = serve(&shop, "").await;
    let tokens = Tokens::by_oauth(&server, "alice").await;
    shop.answer("/token", 503, json!({}));
    shop.mock.hold("/token");
    eventually("the refresh", async || {
        tokens.at(&server).read("1").await.answer();
        shop.mock.count("/token") == 2
    })
    .await;
    // The call was answered, and the refresh is still waiting.
    shop.mock.until_holding(1).await;
    shop.mock.release();
    server.logged("why", "the token URL answered 503").await.unwrap();
    // A token of another scope is another token, so it has no cached check.
    let form = [
        ("grant_type", "refresh_token"),
        ("refresh_token", tokens.get("refresh_token")),
        ("scope", "read"),
    ];
    let narrow = Tokens(Reply::to(post(&server, "/oauth/token", &form)).await.json);
    narrow.at(&server).read("1").await.answer();
    assert_eq!(shop.mock.count("/token"), 2);
}

#[tokio::test]
async fn must_take_a_state_once_even_if_its_sign_in_is_denied_or_fails() {
    let shop = Shop::start().await;
    let server = serve(&shop, "").await;
    shop.answer("/token", 400, json!({"error": "invalid_grant"}));
    for answer in [("error", "access_denied"), ("error", "server_error"), ("code", "wrong")] {
        let mut person = Person::new(&server).await;
        let state = person.consent(&server, &["read"]).await;
        let first = person.copy().come_back(&server, &[("state", &state), answer]).await;
        assert_has(first.header("set-cookie").unwrap(), "=; Max-Age=0;");
        let again = person.come_back(&server, &[("state", &state), ("code", "alice")]).await;
        assert_has(&again.body, "This sign-in cannot go on");
    }
    assert_eq!(shop.mock.count("/token"), 1);
}

#[tokio::test]
async fn must_use_s256_towards_the_api_and_require_its_issuer_where_that_is_known() {
    let shop = Shop::start().await;
    let flags = ["--data", "data", "--sign-in-issuer", "https://id.example"];
    let server = shop.by_oauth("").args(&flags).start().await;
    let mut challenge = String::new();
    for (issuer, status) in [("", 502), ("https://other.example", 502), ("https://id.example", 303)]
    {
        let mut person = Person::new(&server).await;
        let page = person.ask(&server).await;
        let onward = person.allow(&server, &page, &["read"]).await;
        assert_eq!(sent(&onward, "code_challenge_method"), "S256");
        challenge = sent(&onward, "code_challenge");
        let query = [("state", &*sent(&onward, "state")), ("code", "alice"), ("iss", issuer)];
        assert_eq!(person.come_back(&server, &query).await.status, status, "{issuer}");
    }
    assert_eq!(shop.mock.count("/token"), 1);
    let verifier = &shop.mock.last().form()["code_verifier"];
    assert_eq!((verifier.len(), URL_SAFE_NO_PAD.encode(Sha256::digest(verifier))), (43, challenge));
}

#[tokio::test]
async fn must_send_people_only_to_an_https_authorization_url() {
    let shop = Shop::start().await;
    for (url, reason) in [
        ("javascript:alert(1)", "the authorization URL must start with http"),
        ("http://id.example/authorize", "the authorization URL must use https"),
    ] {
        let launch =
            shop.by_oauth("").args(&["--data", "data", "--sign-in-authorization-url", url]);
        assert_has(&launch.refusal().await, reason);
    }
}
