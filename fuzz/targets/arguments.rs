//! No arguments can send a request elsewhere, add a header, or stand in for the credential.
//!
//! An input is a tool of `arguments.yaml`, a space, and its arguments as JSON.

#![no_main]

use std::sync::LazyLock;

use serde::de::IgnoredAny;
use toolsmith_runtime::tables::{Carrier, Location, Operation};
use toolsmith_runtime::{Api, Arguments, Code, Server, Settings};
use url::Url;

const ORIGIN: &str = "http://127.0.0.1:9";
const PREFIX: &str = "/v1";
const OWN_HEADERS: [&str; 5] = ["accept", "content-length", "content-type", "cookie", "user-agent"];

static API: LazyLock<Api> = LazyLock::new(|| {
    toolsmith::read_text("arguments.yaml", include_str!("arguments.yaml"), "fuzz").unwrap().api
});

static SERVER: LazyLock<Server> = LazyLock::new(|| {
    let mut settings = Settings::default();
    settings.api_key = Some("the-key".into());
    Server::builder(&API).settings(settings).base_url(format!("{ORIGIN}{PREFIX}")).build().unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((name, arguments)) = text.split_once(' ') else { return };
    let (Some(position), Ok(arguments)) = (API.position(name), Arguments::parse(arguments)) else {
        return;
    };
    let operation = &API.tools[position].operation;
    let request = match SERVER.preview(name, arguments) {
        Ok(request) => request,
        Err(refusal) => return assert_eq!(refusal.code, Code::InvalidInput),
    };
    let url = Url::parse(&request.uri().to_string()).unwrap();
    let header = |name| request.headers().get(name).map(|value| value.as_bytes());

    assert_eq!(request.method().as_str(), operation.method.as_str());
    assert_eq!(url.path(), request.uri().path(), "a URL parser reads another path");
    check_target(operation, &url);
    for name in request.headers().keys().map(|name| name.as_str()) {
        let mut declared =
            operation.parameters.iter().filter(|one| one.location == Location::Header);
        let is_declared = declared.any(|one| one.name.eq_ignore_ascii_case(name));
        assert!(is_declared || OWN_HEADERS.contains(&name), "the header {name} was added");
    }
    check_credential(
        operation,
        &url,
        &String::from_utf8_lossy(header("cookie").unwrap_or_default()),
    );
    // A number keeps its digits, so it may be one that no float holds.
    if header("content-type") == Some(b"application/json") {
        serde_json::from_slice::<IgnoredAny>(request.body()).unwrap();
    }
});

fn check_target(operation: &Operation, url: &Url) {
    assert_eq!(url.origin().ascii_serialization(), ORIGIN);
    assert_eq!(url.fragment(), None);
    let template: Vec<&str> = operation.path.split('/').collect();
    let segments: Vec<&str> = url.path().strip_prefix(PREFIX).unwrap().split('/').collect();
    assert!(segments[1..].iter().all(|segment| !segment.is_empty()), "{url}");
    let takes_slashes =
        operation.parameters.iter().any(|one| one.location == Location::Path && one.allow_reserved);
    assert!(segments.len() == template.len() || takes_slashes && segments.len() > template.len());
    for (segment, wanted) in segments.iter().zip(template) {
        assert!(wanted.contains('{') || *segment == wanted, "{url}");
    }
}

/// An API that finds two of the credential's name may take the wrong one.
fn check_credential(operation: &Operation, url: &Url, cookies: &str) {
    let place = operation.credential.as_ref().unwrap_or(&API.credential);
    let pairs: Vec<(String, String)> = if place.carrier == Carrier::Query {
        url.query_pairs().into_owned().collect()
    } else {
        let cookies = cookies.split(';').filter_map(|cookie| cookie.split_once('='));
        cookies.map(|(name, value)| (name.trim_matches([' ', '\t']).into(), value.into())).collect()
    };
    let found = pairs.iter().filter(|(name, _)| *name == *place.name).map(|(_, value)| value);
    assert_eq!(found.collect::<Vec<_>>(), ["REDACTED"], "{url} {cookies}");
}
