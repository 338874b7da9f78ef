//! Requests signed with AWS Signature V4, checked as AWS would check them.

use ring::{digest, hmac};
use serde_json::json;

use crate::support::{Launch, Mock, Seen, assert_has, json_reply};

const SECRET: &str = "aws/s3cr3t+0123456789";
const SESSION: &str = "session-s3cr3t-0123456789";
const CONFIG: &str = "credential.aws = {service = 'execute-api', region = 'eu-west-1'}";

fn with_keys(launch: Launch) -> Launch {
    let launch = launch.env("AWS_ACCESS_KEY_ID", "KEYID").env("AWS_SECRET_ACCESS_KEY", SECRET);
    launch.env("AWS_SESSION_TOKEN", SESSION)
}

fn hex(bytes: impl AsRef<[u8]>) -> String {
    bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Works the signature out anew from what arrived.
#[track_caller]
fn assert_signed(seen: &Seen, region: &str, service: &str) {
    let sha256 = |bytes: &[u8]| hex(digest::digest(&digest::SHA256, bytes));
    let authorization = seen.header("authorization").unwrap();
    let names = authorization.split("SignedHeaders=").nth(1).unwrap().split(',').next().unwrap();
    let headers: String =
        names.split(';').map(|name| format!("{name}:{}\n", seen.header(name).unwrap())).collect();
    let mut query: Vec<_> = seen.query.split('&').collect();
    query.sort_unstable();
    let path = if service == "s3" { seen.path.clone() } else { seen.path.replace('%', "%25") };
    let request = [&seen.method, &path, &query.join("&"), &headers, names, &sha256(&seen.body)];
    let time = seen.header("x-amz-date").unwrap();
    let scope = format!("{}/{region}/{service}/aws4_request", &time[..8]);
    let text =
        format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", sha256(request.join("\n").as_bytes()));
    let mut key = format!("AWS4{SECRET}").into_bytes();
    for part in scope.split('/').chain([&*text]) {
        key =
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes()).as_ref().to_vec();
    }
    let parts = format!("Credential=KEYID/{scope}, SignedHeaders={names}, Signature={}", hex(key));
    assert_eq!(authorization, format!("AWS4-HMAC-SHA256 {parts}"));
    assert_has(names, "host;");
    assert_eq!(seen.header("x-amz-security-token"), Some(SESSION));
}

#[tokio::test]
async fn the_path_the_query_and_the_body_are_signed_as_they_are_sent() {
    let api = Mock::start().await;
    for service in ["execute-api", "s3"] {
        let launch = with_keys(Launch::new(&api.url, CONFIG).secured("[]"));
        let server = launch.args(&["--aws-service", service]).start().await;
        let arguments = json!({"id": "a b:é", "project_key": "x y+z", "filter": {"a": "~*"}});
        server.client().call("things_get", arguments).await.assert_ok();
        assert_signed(&api.last(), "eu-west-1", service);
        server.client().write("1").await.assert_ok();
        let seen = api.last();
        assert_signed(&seen, "eu-west-1", service);
        assert_eq!(seen.header("x-amz-content-sha256").is_some(), service == "s3");
    }
}

#[tokio::test]
async fn a_gateways_document_asks_for_it_and_its_key_goes_beside_it() {
    let api = Mock::start().await;
    let scheme =
        "{type: apiKey, in: header, name: Authorization, x-amazon-apigateway-authtype: awsSigv4}";
    let document = include_str!("support/secured.yaml")
        .replace("{type: http, scheme: bearer}", scheme)
        + "security: [{bearer: [], header: []}]\n"
        + "servers: [{url: 'https://a1.execute-api.ap-south-1.amazonaws.com'}]";
    let launch = with_keys(Launch::new(&api.url, "").file("shop.yaml", document));
    launch.args(&["--api-key=plan"]).start().await.client().read("1").await.assert_ok();
    let seen = api.last();
    assert_signed(&seen, "ap-south-1", "execute-api");
    assert_eq!(seen.header("x-app"), Some("plan"));
}

/// With a document that names this host, and a scheme that asks for signatures.
fn documented_at(host: &str, scheme: &str, api: &Mock) -> Launch {
    let document = include_str!("support/secured.yaml")
        .replace("{type: http, scheme: bearer}", scheme)
        + &format!("servers: [{{url: 'https://{host}'}}]");
    with_keys(Launch::new(&api.url, "").file("shop.yaml", document))
}

#[tokio::test]
async fn what_is_given_outranks_the_host_and_an_unknown_host_names_no_service() {
    const PLAIN: &str = "{type: http, scheme: AWS4-HMAC-SHA256}";
    const GATEWAY: &str = "{type: http, scheme: x, x-amazon-apigateway-authtype: awsSigv4}";
    let api = Mock::start().await;
    let at = |host, scheme| documented_at(host, scheme, &api).env("AWS_REGION", "eu-north-1");
    for (host, scheme, service) in [
        ("sqs.us-east-2.amazonaws.com", PLAIN, "sqs"),
        ("api.shop.invalid", GATEWAY, "execute-api"),
    ] {
        at(host, scheme).start().await.client().read("1").await.assert_ok();
        assert_signed(&api.last(), "eu-north-1", service);
    }
    for (host, scheme) in [("api.shop.invalid", PLAIN), ("new.us-east-2.amazonaws.com", GATEWAY)] {
        assert_has(&at(host, scheme).refusal().await, "give --aws-service");
    }
}

#[tokio::test]
async fn an_s3_key_keeps_its_slashes() {
    let api = Mock::start().await;
    let launch = with_keys(Launch::new(&api.url, CONFIG).secured("[]"));
    let server = launch.args(&["--aws-service=s3"]).start().await;
    server.client().read("a b//c/").await.assert_ok();
    let seen = api.last();
    assert_eq!(seen.path, "/things/a%20b//c/");
    assert_signed(&seen, "eu-west-1", "s3");
    server.client().read("a/../b").await.assert_refused("INVALID_INPUT", false);
}

#[tokio::test]
async fn keys_in_the_environment_are_not_used_unasked() {
    let api = Mock::start().await;
    let server = with_keys(Launch::new(&api.url, "")).start().await;
    server.client().header("x-forwarded-for", "192.0.2.1").read("1").await.assert_ok();
    assert!(!format!("{:?}", api.last().headers).to_lowercase().contains("amz"));
}

#[tokio::test]
async fn the_keys_are_lent_and_never_echoed() {
    let api = Mock::start().await;
    let launch = || with_keys(Launch::new(&api.url, CONFIG));
    assert_has(&launch().args(&["--listen=0.0.0.0:0"]).refusal().await, "the AWS access key");
    assert_has(&Launch::new(&api.url, CONFIG).refusal().await, "AWS_ACCESS_KEY_ID");

    api.on("/things/1", |seen| json_reply(403, &json!([seen.header("x-amz-security-token")])));
    assert_eq!(launch().start().await.client().read("1").await.refusal(), json!(["[REDACTED]"]));
}
