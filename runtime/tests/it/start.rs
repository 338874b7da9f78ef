//! A contradictory or unsafe configuration stops the server at start, with the reason.

use crate::support::{LOOKUP, Launch, Mock, assert_has};

const SECRET: &str = "s3cr3tvalue";

/// Each case is a config, flags, and a part of the reason. No request is ever made.
async fn assert_refused(cases: &[(&str, &[&str], &str)]) {
    let api = Mock::start().await;
    for (config, flags, why) in cases {
        println!("{config} {flags:?}");
        let reason = Launch::new(&api.url, config).args(flags).file("empty", "\n").refusal().await;
        assert_has(&reason, why);
        assert!(!reason.contains(SECRET), "{reason}");
    }
}

fn oauth(upstream: &str, more: &str) -> String {
    format!(
        "http.public_url = 'https://shop.example'\n\
         [auth.oauth]\nissuer = 'https://issuer.example'\nupstream = '{upstream}'\n{more}"
    )
}

#[tokio::test]
async fn a_credential_of_its_own_is_not_offered_to_the_network() {
    let (open, why) = ("--listen=0.0.0.0:0", "holds a credential of its own");
    assert_refused(&[
        ("", &[open, "--api-key", SECRET], why),
        ("", &[open, "--header", "Authorization: Bearer s3cr3tvalue"], why),
        ("", &[open, "--header", "Cookie: session=s3cr3tvalue"], why),
        ("credential.header = 'X-Key'", &[open, "--header", "x-key: s3cr3tvalue"], why),
        (LOOKUP, &["--header", "Authorization: Bearer s3cr3tvalue"], "would accept any key"),
    ])
    .await;
}

#[tokio::test]
async fn oauth_needs_all_its_parts() {
    let same = oauth("same-resource", "");
    assert_refused(&[
        ("auth.oauth.issuer = 'https://issuer.example'", &[], "upstream"),
        (same.split_once('\n').unwrap().1, &[], "public_url"),
        (&same, &["--public-url", "http://shop.example"], "https"),
        (&same, &["--oauth-issuer", "http://issuer.example"], "https"),
        ("", &["--oauth-issuer", "https://issuer.example"], "[auth.oauth]"),
        (&oauth("exchange", "client_id = 'a'"), &[], "CLIENT_SECRET"),
        (&oauth("exchange", ""), &["--oauth-client-secret", SECRET], "client_id"),
        (&oauth("same-resource", "introspection = true"), &[], "client_id"),
        (&oauth("service", ""), &["--api-key", SECRET], "needs no scope"),
        (&oauth("service", "allow_unscoped_tools = true"), &[], "TOOLSMITH_API_KEY"),
    ])
    .await;
}

#[tokio::test]
async fn urls_hosts_and_paths_must_make_sense() {
    assert_has(&Launch::bare("").args(&["--listen=127.0.0.1:0"]).refusal().await, "--base-url");
    assert_refused(&[
        ("", &["--base-url", "localhost:3000"], "http://"),
        ("", &["--base-url", "http://user:s3cr3tvalue@localhost"], "password"),
        ("", &["--base-url", "http://localhost?key=s3cr3tvalue"], "query"),
        ("", &["--server-url", "https://a.example=http://localhost"], "no tool uses"),
        ("", &["--public-url", "shop.example"], "public_url"),
        ("", &["--former-host", "old.example"], "public_url"),
        ("http.public_url = 'https://a.example'", &["--former-host", "A.example"], "itself"),
        ("", &["--allow-host", "https://a.example/"], "not a host name"),
        ("", &["--allow-origin", "*"], "origin"),
        ("", &["--path", "mcp"], "must start with `/`"),
        ("", &["--path", "/{id}"], "letters"),
        ("", &["--path", "/healthz"], "something else"),
        ("", &["--listen", "8080"], "a host and a port"),
    ])
    .await;
}

#[tokio::test]
async fn headers_and_pins_must_be_safe_and_whole() {
    assert_refused(&[
        ("", &["--header", "Bearer s3cr3tvalue"], "NAME: VALUE"),
        ("", &["--header", "Basic s3cr3tvalue:x"], "not valid"),
        ("", &["--header", "Idempotency-Key: 1"], "repeat of the first"),
        ("headers.Idempotency-Key = '1'", &[], "Idempotency-Key"),
        ("", &["--header", "Host: other.example"], "HTTP client sets it"),
        ("", &["--header", "X-A: s3cr3tvalue\r1"], "control character"),
        ("", &["--forward-header", "authorization"], "cannot be a forwarded header"),
        ("", &["--forward-header", "content-length"], "HTTP client sets it"),
        ("pins.account = ''", &[], "--pin account=VALUE"),
        ("", &["--pin", "account=s3cr3tvalue"], "pins no argument"),
        ("pins.size = 1", &["--pin", "size=s3cr3tvalue"], "takes JSON"),
    ])
    .await;
}

#[tokio::test]
async fn limits_and_files_must_be_usable() {
    assert_refused(&[
        ("limits.timeout_seconds = 0", &[], "toolsmith.toml:3"),
        ("", &["--calls-in-flight", "0"], "calls_in_flight"),
        ("", &["--timeout-seconds", "18446744073709551615"], "timeout_seconds"),
        ("", &["--api-key-file", "missing"], "missing"),
        ("", &["--api-key-file", "empty"], "not empty"),
        ("", &["--api-key-file", "shop.yaml"], "one line"),
        ("", &["--api-key", SECRET, "--api-key-file", "empty"], "only one"),
        ("", &["--ca-file", "missing"], "missing"),
        ("", &["--ca-file", "shop.yaml"], "no PEM certificate"),
    ])
    .await;
}

#[tokio::test]
async fn a_feature_that_cannot_work_is_not_ignored() {
    assert_refused(&[
        ("", &["--redis-url", SECRET], "--redis-url"),
        ("", &["--metrics-listen", "9090"], "--metrics-listen"),
        ("", &["--otlp-endpoint", "collector"], "--otlp-endpoint"),
    ])
    .await;
}

#[tokio::test]
async fn a_port_in_use_is_named() {
    let api = Mock::start().await;
    let taken = api.url.trim_start_matches("http://");
    let reason = Launch::new(&api.url, "").args(&["--listen", taken]).refusal().await;
    assert_has(&reason, &format!("cannot listen on {taken}"));
}
