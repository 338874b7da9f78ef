//! The server under test, a client for it, and the servers that it calls.

mod client;
mod desk;
mod issuer;
pub(crate) mod large_shop;
mod mock;
mod secure;
mod server;
mod socket;

use std::time::Duration;

pub(crate) use client::{Client, Reply};
pub(crate) use desk::Desk;
pub(crate) use issuer::{Issuer, Key, RESOURCE, jwt, now};
pub(crate) use mock::{Mock, Seen, endless, json_reply, typed};
pub(crate) use secure::{Authority, Identity, TlsListener};
pub(crate) use server::{Launch, Served};
pub(crate) use socket::{Socket, closed_port, free_port};

/// Long enough that only a hang reaches it. No test asserts that anything is quick.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub(crate) const LOOKUP: &str = r#"
[auth.lookup]
path = "/whoami"
subject = "/name"
scopes = "/scopes"
kind = "/kind"
integrations = "/integrations"
operations = "/operations"
"#;

pub(crate) async fn within_time<T>(what: &str, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(LONGEST_WAIT, work)
        .await
        .unwrap_or_else(|_| panic!("never happened: {what}"))
}

pub(crate) async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    within_time(what, async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}

#[track_caller]
pub(crate) fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
