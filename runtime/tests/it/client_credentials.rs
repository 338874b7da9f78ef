//! Tokens that the server buys for the API, with a client's id and secret.

use std::sync::atomic::{AtomicU32, Ordering};

use futures_util::future::join_all;
use serde_json::{Value, json};
use toolsmith_runtime::{
    Answering, Arguments, Backend, Caller, Catalog, Client, Context, Engine, RestApi, Settings,
    TokenSource, Tool,
};

use crate::support::{Issuer, Launch, Mock, Seen, assert_has, eventually, json_reply};

const SECRET: &str = "client/s3cr3t+0123";
const MACHINE: &str = "[{machine: [read]}]";

/// Grants `token-1`, `token-2` and so on to the requests that `accepts`.
fn issue(mock: &Mock, expires_in: Value, accepts: fn(&Seen) -> Result<(), &'static str>) {
    let count = AtomicU32::new(1);
    mock.on("/token", move |seen| match accepts(seen) {
        Err(error) => json_reply(400, &json!({"error": error})),
        Ok(()) => {
            let token = format!("token-{}", count.fetch_add(1, Ordering::Relaxed));
            json_reply(200, &json!({"access_token": token, "expires_in": expires_in}))
        }
    });
}

async fn api() -> Mock {
    let api = Mock::start().await;
    issue(&api, json!(3600), |_| Ok(()));
    api
}

fn launch(api: &Mock, config: &str, security: &str) -> Launch {
    let launch = Launch::new(&api.url, config).secured(security);
    launch.env("TOOLSMITH_API_CLIENT_ID", "app").env("TOOLSMITH_API_CLIENT_SECRET", SECRET)
}

#[tokio::test]
async fn calls_share_one_token_for_the_scopes_that_the_tools_need() {
    let api = api().await;
    let server = launch(&api, "", MACHINE).start().await;
    let client = server.client();
    join_all([(); 20].map(|()| client.read("1"))).await.iter().for_each(|reply| reply.assert_ok());
    let seen = api.take();
    assert_eq!((seen.len(), &*seen[0].path), (21, "/token"));
    assert_eq!(seen[0].body, "grant_type=client_credentials&scope=read");
    let basic = "Basic YXBwOmNsaWVudCUyRnMzY3IzdCUyQjAxMjM=";
    assert_eq!(seen[0].header("authorization"), Some(basic));
    assert!(seen[1..].iter().all(|call| call.bearer() == "token-1"));

    client.key("my-own").read("1").await.assert_ok();
    assert_eq!(api.last().bearer(), "my-own");
}

#[tokio::test]
async fn the_token_url_the_scope_and_further_parameters_can_be_given() {
    let (api, issuer) = (Mock::start().await, api().await);
    let launch =
        launch(&api, "", "[]").env("TOOLSMITH_API_TOKEN_URL", &format!("{}/token", issuer.url));
    let flags = ["--api-scope=a b", "--api-token-parameter=audience=shop"];
    launch.args(&flags).start().await.client().read("1").await.assert_ok();
    assert_eq!(issuer.last().body, "grant_type=client_credentials&scope=a+b&audience=shop");
    assert_eq!(api.last().bearer(), "token-1");
}

#[tokio::test]
async fn a_token_is_renewed_before_it_ends() {
    let api = Mock::start().await;
    issue(&api, json!("1"), |_| Ok(()));
    let server = launch(&api, "", MACHINE).start().await;
    eventually("a new token", async || {
        server.client().read("1").await.assert_ok();
        api.last().bearer() != "token-1"
    })
    .await;
}

#[tokio::test]
async fn after_a_401_one_new_token_is_tried_once() {
    let api = api().await;
    api.on("/things/1", |seen| match seen.bearer() {
        "token-1" => json_reply(401, &json!({})),
        _ => json_reply(200, &json!({"ok": true})),
    });
    api.on("/things/never", |seen| json_reply(401, &json!({"got": [seen.bearer(), SECRET]})));
    let server = launch(&api, "", MACHINE).args(&["--log=debug"]).start().await;
    let client = server.client();
    join_all([(); 10].map(|()| client.write("1"))).await.iter().for_each(|reply| reply.assert_ok());
    assert_eq!(api.count("/token"), 2);
    assert_eq!(api.last().body, r#"{"note":"n"}"#);

    assert_eq!(client.read("never").await.refusal(), json!({"got": ["[REDACTED]", "[REDACTED]"]}));
    assert_eq!((api.count("/things/never"), api.count("/token")), (2, 1));
    let log = server.stop().await;
    assert!(!log.contains("s3cr3t") && !log.contains("token-"), "{log}");
}

#[tokio::test]
async fn a_write_is_not_sent_again_when_the_get_of_its_outcome_is_refused() {
    let api = api().await;
    api.redirect("/things/1", 303, "/receipt");
    api.on("/receipt", |_| json_reply(401, &json!({})));
    let server = launch(&api, "", MACHINE).start().await;
    let reply = server.client().write("1").await;
    assert!(reply.is_error());
    assert_has(reply.text(1), "It may have carried out the call");
    assert_eq!((api.count("/things/1"), api.count("/receipt")), (1, 1));
}

#[tokio::test]
async fn a_token_url_at_the_documents_server_moves_with_the_api() {
    let (old, issuer, new) = (api().await, api().await, api().await);
    for (token_url, wanted) in [
        (format!("{}/v1/token", old.url), (0, 1)),
        (format!("{}/token", old.url), (0, 1)),
        (format!("{}/token", issuer.url), (1, 0)),
    ] {
        let document = include_str!("support/secured.yaml")
            .replace("/token", &format!("'{token_url}'"))
            + &format!("servers: [{{url: '{}/v1'}}]", old.url);
        let server = launch(&new, "", MACHINE).file("shop.yaml", document).start().await;
        server.client().read("1").await.assert_ok();
        assert_eq!((issuer.count("/token"), new.count("/token")), wanted, "{token_url}");
        assert!(old.take().is_empty());
        new.take();
    }
}

#[tokio::test]
async fn an_issuer_that_wants_the_secret_in_the_form_and_no_scope_gets_that() {
    let api = Mock::start().await;
    issue(&api, Value::Null, |seen| {
        match (seen.form().get("client_secret"), seen.form().get("scope")) {
            (Some(secret), None) if secret == SECRET && seen.bearer().is_empty() => Ok(()),
            (Some(_), Some(_)) => Err("invalid_scope"),
            _ => Err("invalid_client"),
        }
    });
    api.on("/things/never", |_| json_reply(401, &json!({})));
    let server = launch(&api, "", MACHINE).start().await;
    server.client().read("1").await.assert_ok();
    api.take();
    assert!(server.client().read("never").await.is_error());
    assert_eq!(api.count("/token"), 1, "the way that worked is remembered");
}

#[tokio::test]
async fn with_no_token_nothing_is_sent_and_the_reason_holds_no_secret() {
    let api = Mock::start().await;
    for (status, code, retryable) in
        [(401, "UPSTREAM_ERROR", false), (503, "UPSTREAM_UNREACHABLE", true)]
    {
        let said = json!({"error": "invalid_client", "error_description": format!("not {SECRET}")});
        api.on("/token", move |_| json_reply(status, &said));
        let server = launch(&api, "", MACHINE).start().await;
        let reply = server.client().write("1").await;
        reply.assert_refused(code, retryable);
        assert_has(&reply.body, "invalid_client: not [REDACTED]");
        assert!(!server.stop().await.contains("s3cr3t"));
    }
    assert_eq!(api.count("/things/1"), 0);
}

#[tokio::test]
async fn the_token_goes_beside_a_key_and_in_place_of_the_servers_own() {
    let api = api().await;
    for (security, key) in [("[{machine: [], header: []}]", Some("own")), (MACHINE, None)] {
        let server = launch(&api, "", security).args(&["--api-key=own"]).start().await;
        server.client().read("1").await.assert_ok();
        let seen = api.last();
        assert!(seen.bearer().starts_with("token-") && seen.header("x-app") == key, "{seen:?}");
    }
}

#[tokio::test]
async fn as_a_service_the_server_sends_its_token_for_the_caller() {
    let (api, issuer) = (api().await, Issuer::start().await);
    let server = launch(&api, &issuer.config("service"), MACHINE).start().await;
    server.client().key(&issuer.token(json!({}))).read("1").await.assert_ok();
    let seen = api.last();
    assert_eq!((seen.bearer(), seen.header("x-caller-subject")), ("token-1", Some("person-1")));
}

#[tokio::test]
async fn a_client_that_cannot_work_is_refused_at_start() {
    let api = Mock::start().await;
    let client = ["--api-client-id=app", "--api-client-secret=s"];
    let in_the_clear = include_str!("support/secured.yaml").replace("/token", "http://a.invalid/t");
    for (launch, why) in [
        (Launch::new(&api.url, "").args(&client[..1]), "need both"),
        (Launch::new(&api.url, "").args(&["--api-scope=a"]), "need both"),
        (Launch::new(&api.url, "").args(&client), "has no token URL"),
        (Launch::new(&api.url, "").args(&client).file("shop.yaml", in_the_clear), "https"),
    ] {
        assert_has(&launch.refusal().await, why);
    }
}

/// Sends one request of its own with a source's token.
struct Custom(TokenSource, String);

impl Backend for Custom {
    fn call<'a>(&'a self, context: &'a Context, _: &'a Tool, _: &'a Arguments) -> Answering<'a> {
        Box::pin(self.0.send(context, axum::http::Request::get(&self.1).body(Vec::new()).unwrap()))
    }
}

#[tokio::test]
async fn a_program_gets_tokens_through_the_public_api() {
    let api = api().await;
    api.on("/things/1", |seen| json_reply(200, &json!({"got": seen.bearer()})));
    let client = Client::restricted(|address| address.is_loopback());
    let mut settings = Settings::default();
    settings.base_url = Some(api.url.clone());
    settings.credentials.api_client_id = Some("app".into());
    settings.credentials.api_client_secret = Some(SECRET.into());
    let model = toolsmith::read_text("api", include_str!("support/secured.yaml"), "api").unwrap();
    let mut tools = RestApi::new(&model.api, &settings, &client).unwrap().tools();

    let source = TokenSource::new(&client, &format!("{}/token", api.url), "app", SECRET).unwrap();
    let custom = Custom(source.clone(), format!("{}/things/1", api.url));
    let definition = json!({"name": "custom", "inputSchema": {"type": "object"}});
    tools.push(Tool::new(&definition, std::sync::Arc::new(custom)));
    let catalog = Catalog::builder("api").tools(tools).build().unwrap();
    let context = Engine::new(&settings).unwrap().context(&catalog, Caller::unrestricted());
    for (name, token) in [("things_get", "token-1"), ("custom", "token-2")] {
        let output = context.call(name, Arguments::parse(r#"{"id": "1"}"#).unwrap()).await;
        assert_eq!(output.parse(), Some(json!({"got": "[REDACTED]"})));
        assert_eq!(api.last().bearer(), token);
    }
    assert_eq!(source.token().await.unwrap(), "token-2");
}
