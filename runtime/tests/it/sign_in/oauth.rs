//! People who sign in at the API's own OAuth server.

use futures_util::future::join_all;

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
    for (status, error) in [(503, "invalid_grant"), (403, "blocked"), (401, "invalid_client")] {
        shop.answer("/token", status, json!({"error": error}));
        tokens.at(&server).read("1").await.assert_refused("UPSTREAM_UNREACHABLE", true);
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
