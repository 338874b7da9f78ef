//! How a pasted key is told from a wrong one.

use super::*;
use crate::support::{LOOKUP, assert_has};

/// Makes a path answer with the status for each request's bearer token, which may be empty.
fn judge(shop: &Shop, path: &str, status: fn(&str) -> u16) {
    shop.mock.on(path, move |seen| json_reply(status(seen.bearer()), &json!({"name": "someone"})));
}

#[tokio::test]
async fn a_key_goes_out_under_the_apis_scheme_alone() {
    for (config, sent) in
        [("", "key-of-alice"), ("[credential]\nprefix = 'Key '", "Key key-of-alice")]
    {
        let shop = Shop::start().await;
        judge(&shop, "/profile", |key| if key.ends_with("key-of-alice") { 200 } else { 401 });
        let server = shop.by_key(config).start().await;
        for key in ["not my key", "Basic key-of-alice", "Bearer Basic x", "a\u{a0}b"] {
            assert_has(&Person::try_key(&server, key).await.body, "It has no space in it");
        }
        assert_eq!(shop.mock.take().len(), 0);
        for key in ["bearer  key-of-alice", "Token key-of-alice", sent] {
            Tokens::by_key(&server, key, &["read"]).await.at(&server).read("1").await;
            assert_eq!(shop.mock.last().bearer(), sent);
        }
    }
}

#[tokio::test]
async fn what_refuses_a_made_up_key_but_passes_a_request_with_none_proves_nothing() {
    for more in ["", LOOKUP] {
        let shop = Shop::start().await;
        for path in ["/profile", "/whoami"] {
            judge(&shop, path, |key| if matches!(key, "" | "unreadable") { 200 } else { 401 });
        }
        let server = shop.by_key(more).start().await;
        assert_has(&Person::try_key(&server, "unreadable").await.body, "no way to try a key");
    }
}

#[tokio::test]
async fn a_401_outweighs_a_later_200_and_a_read_that_is_down_is_passed_over() {
    let shop = Shop::start().await;
    judge(&shop, "/status", |key| if matches!(key, "odd" | "key-of-bob") { 200 } else { 401 });
    let server = shop.by_key("").start().await;
    assert_has(&Person::try_key(&server, "odd").await.body, "does not accept this key");

    // The answer breaks off, as one that times out does.
    let broken = || futures_util::stream::iter([Err::<String, _>(std::io::Error::other("cut"))]);
    shop.mock.on("/profile", move |_| {
        axum::response::Response::new(axum::body::Body::from_stream(broken()))
    });
    assert_eq!(Person::try_key(&server, "key-of-bob").await.status, 303);
    let restarted = shop.by_key("").start().await;
    assert_eq!(Person::try_key(&restarted, "key-of-bob").await.status, 303);
}

#[tokio::test]
async fn an_api_that_begins_to_answer_everybody_alike_lets_nobody_in() {
    for more in ["", LOOKUP] {
        let shop = Shop::start().await;
        let server = shop.by_key(more).start().await;
        assert_eq!(Person::try_key(&server, "key-of-bob").await.status, 303);
        for (status, expected) in [(403, 400), (200, 502)] {
            for path in ["/profile", "/whoami"] {
                shop.answer(path, status, json!({"name": "someone"}));
            }
            assert_eq!(Person::try_key(&server, "wrong").await.status, expected, "{status}");
        }
    }
}

#[tokio::test]
async fn an_open_read_that_was_forbidden_for_a_while_is_not_taken_for_guarded() {
    let shop = Shop::start().await;
    let server = shop.by_key("").start().await;
    for path in ["/profile", "/status"] {
        shop.answer(path, 403, json!({}));
    }
    assert_eq!(Person::try_key(&server, "wrong").await.status, 400);
    shop.answer("/profile", 200, json!({}));
    judge(&shop, "/status", |key| if key == "key-of-bob" { 200 } else { 401 });
    assert_has(&Person::try_key(&server, "wrong").await.body, "does not accept this key");
    assert_eq!(Person::try_key(&server, "key-of-bob").await.status, 303);
}

#[tokio::test]
async fn a_search_that_finds_no_read_is_not_made_again_at_once() {
    let shop = Shop::start().await;
    shop.answer("/profile", 200, json!({}));
    let server = shop.by_key("").start().await;
    for _ in 0..3 {
        assert_has(&Person::try_key(&server, "anything").await.body, "no way to try a key");
    }
    let seen: Vec<_> =
        shop.mock.take().iter().map(|seen| format!("{}{}", seen.path, seen.bearer())).collect();
    assert_eq!(seen, ["/profile", "/status"]);
}
