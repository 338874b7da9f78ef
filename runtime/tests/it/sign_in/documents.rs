//! Clients that are known by their metadata documents.

use axum::response::IntoResponse;

use super::*;
use crate::support::{Authority, assert_has, eventually};

/// A host with a good document at `/client.json`, and a server that trusts its certificate.
async fn publish(shop: &Shop) -> (Mock, Launch) {
    let authority = Authority::new();
    let host = Mock::secure(authority.issue("127.0.0.1").serving(None)).await;
    let good = document(&host, "/client.json");
    host.on("/client.json", move |_| json_reply(200, &good));
    (host, shop.by_key("").file("ca.pem", authority.pem()).args(&["--ca-file", "ca.pem"]))
}

fn document(host: &Mock, path: &str) -> Value {
    json!({"client_id": format!("{}{path}", host.url), "client_name": "Notes", "redirect_uris": [BACK]})
}

const ALLOWED: [&str; 2] = ["--sign-in-client-host", "127.0.0.1"];

#[tokio::test]
async fn must_not_fetch_a_document_from_a_private_address() {
    let shop = Shop::start().await;
    let (host, launch) = publish(&shop).await;
    let server = launch.args(&["--sign-in-client-host", "other.example"]).start().await;
    for url in [host.url.clone(), host.url.replace("127.0.0.1", "localhost")] {
        let page = Person::of(&format!("{url}/client.json")).ask(&server).await;
        assert_has(&page.body, "could not be fetched from a public address");
    }
    assert_eq!(
        server.logged("why", "its address").await.unwrap()["why"],
        "its address is not allowed"
    );
    assert_eq!(host.take().len(), 0);
}

#[tokio::test]
async fn a_document_is_fetched_once_and_its_client_signs_in() {
    let shop = Shop::start().await;
    let (host, launch) = publish(&shop).await;
    let server = launch.args(&ALLOWED).start().await;
    let mut person = Person::of(&format!("{}/client.json", host.url));
    assert_has(&person.ask(&server).await.body, "Published by</dt><dd><strong>127.0.0.1</strong>");
    let state = person.consent(&server, &["read"]).await;
    let back = person.give_key(&server, &state, "key-of-alice").await;
    person.redeem(&server, &back).await.at(&server).read("1").await.answer();
    assert_eq!(host.take().len(), 1);
}

#[tokio::test]
async fn must_check_a_documents_redirects_and_neither_follow_a_redirect_nor_cache_an_error() {
    let shop = Shop::start().await;
    let (host, launch) = publish(&shop).await;
    let server = launch.args(&ALLOWED).start().await;
    let ask = async |path: &str| Person::of(&format!("{}{path}", host.url)).ask(&server).await;
    let mut other = document(&host, "/other.json");
    other["redirect_uris"] = json!(["https://notes.example/other"]);
    host.on("/other.json", move |_| json_reply(200, &other));
    host.redirect("/moved.json", 302, "/client.json");
    host.on("/large.json", |_| " ".repeat(20_000).into_response());
    for (path, reason) in [
        ("/other.json", "is not one of the https or loopback addresses"),
        ("/moved.json", "302 Found"),
        ("/large.json", "over the limit of 10 KiB"),
        ("/late.json", "not its own URL"),
    ] {
        let page = ask(path).await;
        assert!(page.status == 400 && page.body.contains(reason), "{path}: {page:?}");
    }
    assert_eq!(host.count("/client.json"), 0);
    let late = document(&host, "/late.json");
    host.on("/late.json", move |_| json_reply(200, &late));
    assert_eq!(ask("/late.json").await.status, 200);
}

#[tokio::test]
async fn a_stranger_cannot_make_the_server_flood_a_host() {
    let shop = Shop::start().await;
    let (host, launch) = publish(&shop).await;
    let (server, started) = (launch.args(&ALLOWED).start().await, std::time::Instant::now());
    for number in 0..60 {
        Person::of(&format!("{}/{number}.json", host.url)).ask(&server).await;
    }
    assert!(host.take().len() as u64 <= 21 + started.elapsed().as_secs());
}

#[tokio::test]
async fn a_document_that_was_good_is_fetched_again_during_a_flood() {
    let shop = Shop::start().await;
    let (host, launch) = publish(&shop).await;
    let good = document(&host, "/client.json").to_string();
    host.on("/client.json", move |_| {
        ([("cache-control", "no-store")], good.clone()).into_response()
    });
    let server = launch.args(&ALLOWED).start().await;
    let ask =
        async |path: &str| Person::of(&format!("{}{path}", host.url)).ask(&server).await.status;
    assert_eq!(ask("/client.json").await, 200);
    eventually("the limit", async || ask("/unknown.json").await == 429).await;
    for _ in 0..30 {
        assert_eq!(ask("/client.json").await, 200);
    }
    assert!((2..10).contains(&host.count("/client.json")));
}
