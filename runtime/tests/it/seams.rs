//! The traits that an app implements, tried in process and through the public API alone.

use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{Request, Response};
use axum::response::IntoResponse;
use serde_json::{Value, json};
use toolsmith_runtime::{
    Answering, Api, Arguments, Authenticator, Backend, Builder, Caller, Catalog, Client, Code,
    Context, Credential, CredentialSource, Denied, Engine, MetaTool, Output, Pending, Principal,
    REDACTED, Refusal, RestApi, Server, Settings, Tool,
};
use tower::ServiceExt;

use crate::support::{Mock, Seen, assert_has, json_reply};

const DOCUMENT: &str = "
openapi: 3.1.0
info: {title: Rows, version: '1'}
paths:
  /rows:
    get: {operationId: list, parameters: [{name: token, in: query, schema: {type: string}}]}
    delete: {operationId: clear}
";

fn tables(config: &str) -> Api {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("rows.yaml"), DOCUMENT).unwrap();
    let source = folder.path().join("toolsmith.toml");
    std::fs::write(&source, format!("spec = 'rows.yaml'\n{config}")).unwrap();
    toolsmith::read(&source, Some("rows")).unwrap().api
}

fn builder(api: &Mock, config: &str) -> Builder {
    Server::builder(&tables(config)).base_url(&api.url)
}

/// Takes `session-NAME` for the caller NAME, and echoes what is sent to its own paths.
struct Sessions(Vec<String>);

fn sessions() -> Sessions {
    Sessions(vec!["/sign-in".into()])
}

impl Authenticator for Sessions {
    fn authenticate<'a>(
        &'a self,
        presented: Option<Credential>,
        _: Option<&'a Parts>,
    ) -> Pending<'a, Result<Arc<Principal>, Denied>> {
        Box::pin(async move {
            let name = presented.as_ref().and_then(|one| one.secret().strip_prefix("session-"));
            let caller = Caller::new(name.ok_or(Denied::Unauthorized("Sign in.".into()))?);
            Ok(Arc::new(Principal::new(caller.holding(presented))))
        })
    }

    fn challenge(&self) -> Option<&str> {
        Some("realm=\"rows\"")
    }

    fn paths(&self) -> &[String] {
        &self.0
    }

    fn respond(&self, request: Request<Vec<u8>>) -> Pending<'_, Response<Vec<u8>>> {
        let head = format!("{} {} ", request.method(), request.uri());
        Box::pin(async move { Response::new([head.as_bytes(), request.body()].concat()) })
    }
}

/// Has a key for Ann and for Bob, and never answers for `slow`. It keeps each upstream it is told.
#[derive(Clone, Debug, Default)]
struct Vault(Arc<Mutex<Vec<String>>>);

fn key_of(name: &str) -> String {
    format!("{name}-key-0123456789")
}

impl CredentialSource for Vault {
    fn credential<'a>(
        &'a self,
        caller: &'a Caller,
        upstream: &'a str,
    ) -> Pending<'a, Result<Credential, Refusal>> {
        self.0.lock().unwrap().push(upstream.to_owned());
        Box::pin(async {
            match caller.subject() {
                name @ ("ann" | "bob") => Ok(Credential::from_key(&key_of(name)).unwrap()),
                "slow" => std::future::pending().await,
                _ => Err(Refusal::new(Code::NotConnected, "Connect your account.")),
            }
        })
    }
}

async fn send(app: axum::Router, request: Request<String>) -> Response<String> {
    let (head, body) = app.oneshot(request.map(Body::from)).await.unwrap().into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    Response::from_parts(head, String::from_utf8(body.into()).unwrap())
}

fn post(path: &str) -> axum::http::request::Builder {
    Request::post(path).header("host", "localhost").header("content-type", "application/json")
}

/// Calls `list` over HTTP, presenting this credential.
async fn list(server: &Server, presented: Option<&str>, arguments: &Value) -> Response<String> {
    let params = json!({"name": "list", "arguments": arguments});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let request = presented.iter().fold(post("/mcp"), |request, presented| {
        request.header("authorization", format!("Bearer {presented}"))
    });
    send(server.router(), request.body(call.to_string()).unwrap()).await
}

/// The JSON in one text block of a call's result.
fn block(response: &Response<String>, position: usize) -> Value {
    let message: Value = serde_json::from_str(response.body()).unwrap();
    let text = message["result"]["content"][position]["text"].as_str();
    serde_json::from_str(text.unwrap_or_else(|| panic!("no block in {message}"))).unwrap()
}

#[tokio::test]
async fn an_authenticator_brings_its_challenge() {
    let api = Mock::start().await;
    let server = builder(&api, "").authenticator(sessions()).build().unwrap();
    for (presented, challenge) in [
        (None, r#"Bearer realm="rows""#),
        (Some("made-up"), r#"Bearer realm="rows", error="invalid_token""#),
    ] {
        let response = list(&server, presented, &json!({})).await;
        assert_eq!(response.status(), 401);
        assert_eq!(response.headers()["www-authenticate"], challenge);
        assert_has(response.body(), "Sign in.");
    }
    assert!(api.take().is_empty());
    assert_eq!(
        block(&list(&server, Some("session-ann"), &json!({})).await, 0),
        json!({"ok": true})
    );
}

#[tokio::test]
async fn an_authenticators_route_needs_no_credential_but_keeps_the_servers_bounds() {
    let api = Mock::start().await;
    let server = builder(&api, "limits.request_bytes = 4096").authenticator(sessions());
    let server = server.build().unwrap();
    for app in [server.router(), server.attach(axum::Router::new())] {
        let request = post("/sign-in?to=a").body("name=ann".into()).unwrap();
        assert_eq!(send(app.clone(), request).await.body(), "POST /sign-in?to=a name=ann");

        let foreign = post("/sign-in").header("origin", "https://elsewhere.test");
        assert_eq!(send(app.clone(), foreign.body("".into()).unwrap()).await.status(), 403);
        assert_eq!(send(app, post("/sign-in").body("x".repeat(4097)).unwrap()).await.status(), 413);
    }
}

#[tokio::test]
async fn a_path_that_cannot_be_routed_stops_the_start() {
    let api = Mock::start().await;
    for path in ["sign-in", "/{", "/a?b", "/mcp", "/healthz", "/twice"] {
        let paths = vec!["/twice".to_owned(), path.to_owned()];
        let error = builder(&api, "").authenticator(Sessions(paths)).build().unwrap_err();
        assert_has(&error.to_string(), &format!("the authenticator's path {path:?} must"));
    }
}

#[tokio::test]
async fn each_caller_sends_its_own_credential_on_every_page_and_never_the_presented_one() {
    let in_query = |name: &'static str| {
        move |seen: &Seen| {
            let mut pairs = url::form_urlencoded::parse(seen.query.as_bytes());
            pairs.find(|(given, _)| given == name).unwrap().1.into_owned()
        }
    };
    type KeyIn<'a> = &'a dyn Fn(&Seen) -> String;
    let places: [(&str, KeyIn<'_>); 4] = [
        ("", &|seen| seen.bearer().to_owned()),
        ("credential.header = 'X-Key'", &|seen| seen.header("x-key").unwrap().to_owned()),
        ("credential.query = 'key'", &in_query("key")),
        ("credential.parameters = ['token']", &in_query("token")),
    ];
    for (config, key_in) in places {
        let api = Mock::start().await;
        // The link repeats the request's query, and with it any key.
        api.on("/rows", |seen| match seen.query.contains("after=") {
            true => json_reply(200, &json!([{"id": 2}])),
            false => {
                let query = format!("after=c1&{}", seen.query);
                let link = format!("</rows?{}>; rel=\"next\"", query.trim_end_matches('&'));
                ([("link", link)], json_reply(200, &json!([{"id": 1}]))).into_response()
            }
        });
        let server = builder(&api, config).authenticator(sessions()).credentials(Vault::default());
        let server = server.build().unwrap();
        for name in ["ann", "bob"] {
            let presented = format!("session-{name}");
            let first = list(&server, Some(&presented), &json!({})).await;
            assert!(!first.body().contains(&key_of(name)), "{config}: {first:?}");
            let second = list(&server, Some(&presented), &block(&first, 1)["next"]).await;
            assert_eq!(block(&second, 0), json!([{"id": 2}]), "{config}");

            let seen = api.take();
            assert_eq!(Vec::from_iter(seen.iter().map(key_in)), [key_of(name), key_of(name)]);
            assert!(!format!("{seen:?}").contains("session-"), "{config}: {seen:?}");
        }
    }
}

#[tokio::test]
async fn a_source_is_told_the_upstream_and_its_credential_is_scrubbed() {
    let (api, vault) = (Mock::start().await, Vault::default());
    let upstream = format!("{}/v2", api.url);
    let server = builder(&api, "").base_url(&upstream).credentials(vault.clone()).build().unwrap();
    for status in [200, 403] {
        api.on("/v2/rows", move |seen| json_reply(status, &json!({"echo": seen.bearer()})));
        let output = server.call(&Caller::new("ann"), "list", json!({})).await;
        assert_eq!(output.parse::<Value>(), Some(json!({"echo": REDACTED})));
    }
    assert_eq!(*vault.0.lock().unwrap(), [upstream.as_str(); 2]);
}

#[tokio::test]
async fn nothing_is_sent_for_a_caller_whom_the_source_has_no_credential_for() {
    let api = Mock::start().await;
    let mut settings = Settings::default();
    (settings.api_key, settings.timeout_seconds) = (Some("the-servers-own-key".into()), Some(1));
    let server = builder(&api, "").settings(settings).credentials(Vault::default());
    let server = server.build().unwrap();
    for (name, code) in [("cy", "NOT_CONNECTED"), ("slow", "UPSTREAM_UNREACHABLE")] {
        let caller = Caller::new(name).credential("presented-0123456789");
        let output = server.call(&caller, "list", json!({})).await;
        assert_eq!(output.refusal().map(|refusal| refusal.code.as_str()), Some(code));
    }
    assert!(api.take().is_empty());
}

#[tokio::test]
async fn a_source_with_no_authenticator_serves_only_loopback() {
    let api = Mock::start().await;
    let server = builder(&api, "").credentials(Vault::default()).build().unwrap();
    // The request has no `ConnectInfo`, so nothing shows that it is local.
    assert_eq!(list(&server, Some("anything"), &json!({})).await.status(), 403);
}

/// Calls `list` and `clear`, and says for each how it ended.
struct Both;

impl Backend for Both {
    fn call<'a>(&'a self, context: &'a Context, _: &'a Tool, _: &'a Arguments) -> Answering<'a> {
        Box::pin(async {
            let mut ends = Vec::new();
            for name in ["list", "clear"] {
                let output = context.call(name, Arguments::new()).await;
                ends.push(output.refusal().map_or("ok", |refusal| refusal.code.as_str()));
            }
            Ok(Output::text(ends.join(" ")).into())
        })
    }
}

#[tokio::test]
async fn a_meta_tool_calls_the_tools_that_its_caller_has() {
    let api = Mock::start().await;
    let mut settings = Settings::default();
    settings.base_url = Some(api.url.clone());
    let rest = RestApi::new(&tables(""), &settings, &Client::default()).unwrap();
    let definition = json!({"name": "both", "inputSchema": {"type": "object"}});
    let both = MetaTool {
        tool: Tool::new(&definition, Arc::new(Both)),
        is_offered: |view, _| view.tool("list").is_some(),
        describe: None,
    };
    let catalog = Catalog::builder("rows").tools(rest.tools()).meta_tools([both]).build().unwrap();
    let engine = Engine::new(&settings).unwrap();
    let call = async |operations: &[&str]| {
        let caller = Caller::new("ann").operations(operations.iter().copied());
        let output = engine.context(&catalog, caller).call("both", Arguments::new()).await;
        (output, Vec::from_iter(api.take().into_iter().map(|seen| seen.method)).join(" "))
    };

    let (output, sent) = call(&["list", "clear"]).await;
    assert_eq!((output.as_text(), &*sent), (Some("ok ok"), "GET DELETE"));
    let (output, sent) = call(&["list"]).await;
    assert_eq!((output.as_text(), &*sent), (Some("ok NOT_FOUND"), "GET"));
    let (output, sent) = call(&["clear"]).await;
    assert_eq!((output.refusal().map(|refusal| refusal.code), &*sent), (Some(Code::NotFound), ""));
}
