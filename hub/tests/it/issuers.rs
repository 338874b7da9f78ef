//! Which issuers a sign-in may go to.

use std::sync::{Arc, Mutex};

use axum::Json;
use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::support::*;

/// A server that is its own issuer, with whatever metadata the test then sets.
async fn server() -> (Mock, Arc<Mutex<Value>>) {
    let metadata = Arc::new(Mutex::new(Value::Null));
    let shared = Arc::clone(&metadata);
    let mock = Mock::start(move |seen: Seen| {
        let mut metadata = shared.lock().unwrap().clone();
        let own = format!("http://{}", seen.header("host"));
        metadata["authorization_endpoint"] = format!("{own}/authorize").into();
        metadata["issuer"] = own.into();
        let is_asked = seen.line == "GET /.well-known/oauth-authorization-server";
        std::future::ready(is_asked.then_some(Json(metadata)).ok_or(StatusCode::NOT_FOUND))
    });
    (mock.await, metadata)
}

fn client(secret: &str) -> Value {
    json!({"type": "oauth", "clientId": "hub", "clientSecret": secret})
}

#[tokio::test]
async fn a_clients_secret_stays_with_its_first_issuer_through_every_save() {
    let ((_hub, admin), (server, metadata), (moved, moved_metadata)) =
        (Hub::start().await, server().await, server().await);
    let tokens_at = |at: &Mock| json!({"token_endpoint": format!("{}/token", at.url), "code_challenge_methods_supported": ["S256"]});
    let path = admin.connect("Locked", &server.url, client(SECRET)).await;
    let (start, update) = (format!("POST {path}/oauth"), format!("PATCH {path}"));
    *metadata.lock().unwrap() = tokens_at(&server);
    admin.run(&start).await;
    admin.run(&start).await;

    *metadata.lock().unwrap() = tokens_at(&moved);
    *moved_metadata.lock().unwrap() = tokens_at(&moved);
    let mut scoped = client("[REDACTED]");
    scoped["scopes"] = json!(["read"]);
    for changes in [
        json!({"name": "Renamed"}),
        json!({"auth": scoped}),
        json!({"url": format!("{}/v2", server.url)}),
        json!({"auth": client(SECRET)}),
        json!({"url": moved.url, "auth": client(SECRET)}),
    ] {
        admin.ok(&update, changes).await;
        assert_says(admin.refused(502, &start, Value::Null).await, "the secret was not sent");
    }
    admin.ok(&update, json!({"auth": client("of-the-new-issuer")})).await;
    admin.run(&start).await;
}

#[tokio::test]
async fn an_issuer_that_does_not_state_pkce_is_refused() {
    let ((_hub, admin), (server, metadata)) = (Hub::start().await, server().await);
    let path = admin.connect("Locked", &server.url, client(SECRET)).await;
    for methods in [Value::Null, json!([]), json!(["plain"])] {
        let token_endpoint = format!("{}/token", server.url);
        *metadata.lock().unwrap() =
            json!({"token_endpoint": token_endpoint, "code_challenge_methods_supported": methods});
        assert_says(admin.refused(502, &format!("POST {path}/oauth"), Value::Null).await, "PKCE");
    }
}
