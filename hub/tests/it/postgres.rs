//! A PostgreSQL URL is obeyed or refused, whatever the server's defaults are.

use std::process::Command;

use serde_json::json;
use tokio::task::JoinSet;
use url::Url;

use crate::support::*;

/// What `key` says when it fails on this URL, or nothing when it works.
fn failure(url: &str, variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_toolsmith-hub"));
    command.env_clear().env(KEY_VARIABLE, ENCRYPTION_KEY).envs(variables.iter().copied());
    let output = command.args(["key", "--workspace=one", "--database-url", url]).output().unwrap();
    assert_eq!(output.status.success(), output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn a_parameter_that_would_be_ignored_stops_the_start() {
    let closed = Closed::new();
    let url = closed.url.replace("http://", "postgres://hub:hunter2@") + "/hub";
    for (query, words) in [
        ("channel_binding=require", "cannot do `channel_binding=require`"),
        ("gssencmode=require", "cannot obey the parameter `gssencmode`"),
        ("sslpassword=hunter2", "cannot obey the parameter `sslpassword`"),
        ("sslmod=verify-full", "cannot obey the parameter `sslmod`"),
        ("sslrootcert=system&sslmode=require", "needs `sslmode=verify-full`"),
        ("connect_timeout=10&channel_binding=prefer", "cannot open the database hub"),
    ] {
        let said = failure(&format!("{url}?{query}"), &[]);
        assert_says(&said, words);
        assert!(!said.contains("hunter2"), "{said}");
    }
    assert_says(failure(&url, &[("PGCHANNELBINDING", "require")]), "channel_binding");
}

#[tokio::test]
#[ignore = "needs PostgreSQL behind TLS"]
async fn the_servers_certificate_is_verified_wherever_roots_are_named() {
    let database = Database::postgres();
    let mut url = Url::parse(&database.url().unwrap()).unwrap();
    let roots = url.query_pairs().find(|(name, _)| name == "sslrootcert");
    let roots = roots.expect("the URL of `postgres.sh pool`").1.into_owned();
    url.set_query(None);

    let system = format!("{url}?sslrootcert=system");
    assert_eq!(failure(&system, &[("SSL_CERT_FILE", &roots)]), "");
    assert_says(failure(&system, &[]), "UnknownIssuer");
    assert_says(failure(url.as_str(), &[("PGSSLROOTCERT", "system")]), "UnknownIssuer");

    let no_roots = database.path().join("none.crt");
    std::fs::write(&no_roots, "").unwrap();
    let required =
        |roots: &str| failure(&format!("{url}?sslmode=require&sslrootcert={roots}"), &[]);
    assert_eq!(required(&roots), "");
    assert_says(required(no_roots.to_str().unwrap()), "UnknownIssuer");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn writes_at_two_replicas_all_succeed_where_the_default_is_repeatable_read() {
    let database = Database::postgres();
    let strict = "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET default_transaction_isolation \
        = ''repeatable read''', current_database()); END $$";
    database.execute(strict).await;
    let start = || Hub::open(database.clone(), |serve| serve);
    let (one, other) = tokio::join!(start(), start());
    let first = one.admin("one").await;
    let mut writes = JoinSet::new();
    for admin in [first.clone(), Admin::new(&other.url, &first.key).await].iter().cycle().take(40) {
        let admin = admin.clone();
        writes.spawn(async move { admin.send("POST /agents", json!({"name": "Any"})).await.0 });
    }
    assert_eq!(writes.join_all().await, [201; 40]);
}
