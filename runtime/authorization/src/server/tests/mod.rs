//! The server in process, behind a path prefix and with two resources, as the hub has it.
//!
//! A test whose name starts with `must` stands for a MUST of MCP's authorization pages, or of the
//! OAuth 2.1 that they require. The program's tests under `sign_in` have those that need a socket.

mod authorization;
mod tokens;

use std::collections::HashMap;
use std::sync::Mutex;

use toolsmith_engine::Pending;

use super::*;
use crate::key::{hash, now};
use crate::store::{Entry, StoreError};
use crate::web::Params;

const ISSUER: &str = "https://tools.example/team";
const SALES: &str = "https://tools.example/team/sales/mcp";
const PAYROLL: &str = "https://tools.example/team/payroll/mcp";
const BACK: &str = "https://app.example/back?tenant=1";
const VERIFIER: &str = "a-verifier-of-forty-three-characters-012345";

type Pairs<'a> = [(&'a str, &'a str)];

#[derive(Debug, Default)]
struct Memory(Mutex<HashMap<String, (Vec<u8>, u64)>>);

impl Store for Memory {
    fn get<'a>(&'a self, name: &'a str) -> Pending<'a, Result<Option<Vec<u8>>, StoreError>> {
        Box::pin(async move {
            let found = self.0.lock().unwrap().get(name).map(|(value, _)| value.clone());
            // Racing requests all read before any of them writes.
            tokio::task::yield_now().await;
            Ok(found)
        })
    }

    fn swap<'a>(
        &'a self,
        old: Option<&'a [u8]>,
        new: Entry<'a>,
    ) -> Pending<'a, Result<bool, StoreError>> {
        let mut records = self.0.lock().unwrap();
        let is_same = records.get(new.name).map(|(value, _)| &value[..]) == old;
        if is_same && new.expires_at <= now() {
            records.remove(new.name);
        } else if is_same {
            records.insert(new.name.into(), (new.value.into(), new.expires_at));
        }
        Box::pin(async move { Ok(is_same) })
    }

    fn remove<'a>(&'a self, name: &'a str) -> Pending<'a, Result<(), StoreError>> {
        self.0.lock().unwrap().remove(name);
        Box::pin(async { Ok(()) })
    }
}

struct Site {
    server: AuthorizationServer,
    store: Arc<Memory>,
    client: Client,
    review: Mutex<Result<(), Denied>>,
    holder: Option<&'static str>,
}

impl Host for Site {
    async fn resource(&self, url: Option<&str>) -> Result<Option<Resource>, Denied> {
        Ok(url.filter(|url| [SALES, PAYROLL].contains(url)).map(|url| Resource {
            url: url.into(),
            name: "Sales".into(),
            provider_host: Some("id.example".into()),
            provider_scopes: vec!["orders:all".into()],
        }))
    }

    fn document_client(&self, _: &str) -> &Client {
        &self.client
    }

    async fn identify(&self, flow: Flow<Consent>, _: &Parts) -> Result<Response, Problem> {
        Ok(flow.redirect(&format!("https://id.example/?state={}", flow.state)))
    }

    async fn review(&self, _: &SignIn) -> Result<(), Denied> {
        self.review.lock().unwrap().clone()
    }
}

fn key(byte: u8) -> Key {
    Key::new(&[byte; 32]).unwrap()
}

fn parts(method: &str, target: &str, headers: &Pairs<'_>) -> Parts {
    let request = http::Request::builder().method(method).uri(target);
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    request.body(()).unwrap().into_parts().0
}

/// `usual`, where each of `changes` takes the place of the pair with its name.
fn form(usual: &Pairs<'_>, changes: &Pairs<'_>) -> String {
    let kept = usual.iter().filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(kept.chain(changes)).finish()
}

fn text(response: &Response) -> &str {
    str::from_utf8(response.body()).unwrap()
}

fn json_of(response: &Response) -> Value {
    serde_json::from_slice(response.body()).unwrap()
}

fn line<'r>(response: &'r Response, name: &str) -> &'r str {
    response.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

/// The `Cookie` header that follows from the response's last cookie.
fn cookie(response: &Response) -> &str {
    let last = response.headers().get_all("set-cookie").iter().next_back().unwrap();
    last.to_str().unwrap().split(';').next().unwrap()
}

/// A parameter of the address to which the response redirects.
fn sent(response: &Response, name: &str) -> Option<String> {
    let url = Url::parse(line(response, "location")).ok()?;
    url.query_pairs().find(|(given, _)| given == name).map(|(_, value)| value.into_owned())
}

impl Site {
    fn new() -> Self {
        Self::with(Arc::default(), key(2))
    }

    fn with(store: Arc<Memory>, storage_key: Key) -> Self {
        let config = Config {
            public_url: format!("{ISSUER}/"),
            store: store.clone(),
            signing_key: key(1),
            storage_key,
        };
        let (client, review) = (Client::restricted(|_| false), Mutex::new(Ok(())));
        Self {
            server: AuthorizationServer::new(config).unwrap(),
            store,
            client,
            review,
            holder: None,
        }
    }

    async fn get(&self, target: &str) -> Response {
        self.server.respond(self, &parts("GET", target, &[]), b"").await
    }

    async fn post(&self, path: &str, headers: &Pairs<'_>, body: &str) -> Response {
        self.server.respond(self, &parts("POST", path, headers), body.as_bytes()).await
    }

    async fn register(&self, metadata: Value) -> Value {
        json_of(&self.post(REGISTER_PATH, &[], &metadata.to_string()).await)
    }

    async fn client(&self) -> String {
        let registered =
            self.register(json!({"client_name": "Notes <b>", "redirect_uris": [BACK]})).await;
        registered["client_id"].as_str().unwrap().into()
    }

    async fn ask(&self, client: &str, changes: &Pairs<'_>) -> Response {
        let usual = [
            ("response_type", "code"),
            ("client_id", client),
            ("redirect_uri", BACK),
            ("state", "s +&=1"),
            ("resource", SALES),
            ("code_challenge", &hash(VERIFIER)),
            ("code_challenge_method", "S256"),
        ];
        self.get(&format!("{AUTHORIZE_PATH}?{}", form(&usual, changes))).await
    }

    async fn decide(&self, page: &Response, headers: &Pairs<'_>, changes: &Pairs<'_>) -> Response {
        let sealed = text(page).split("name=\"question\" value=\"").nth(1).unwrap();
        let usual = [
            ("question", sealed.split('"').next().unwrap()),
            ("decision", "allow"),
            ("effect", "read"),
            ("effect", "write"),
        ];
        self.post(CONSENT_PATH, headers, &form(&usual, changes)).await
    }

    /// The redirect to the provider.
    async fn allow(&self, client: &str) -> Response {
        let page = self.ask(client, &[]).await;
        self.decide(&page, &[("cookie", cookie(&page))], &[]).await
    }

    async fn callback(&self, state: &str, cookie: &str) -> Result<Response, Problem> {
        let request = parts("GET", &format!("/?state={state}"), &[("cookie", cookie)]);
        let flow =
            self.server.flows().resume(CONSENT, &request, &Params::of_query(&request)?).await?;
        let identity =
            Identity { person: "ada".into(), data: "her-api-secret".into(), ends_at: None };
        self.server.grant_to(self.holder, &flow, identity).await
    }

    async fn code(&self, client: &str) -> String {
        let onward = self.allow(client).await;
        let back = self.callback(&sent(&onward, "state").unwrap(), cookie(&onward)).await.unwrap();
        sent(&back, "code").unwrap()
    }

    async fn redeem(&self, client: &str, code: &str, changes: &Pairs<'_>) -> Value {
        let usual = [
            ("grant_type", "authorization_code"),
            ("client_id", client),
            ("code", code),
            ("code_verifier", VERIFIER),
            ("redirect_uri", BACK),
        ];
        let response = self.post(TOKEN_PATH, &[], &form(&usual, changes)).await;
        assert_eq!(line(&response, "cache-control"), "no-store");
        json_of(&response)
    }

    async fn sign_in(&self, client: &str) -> Value {
        self.redeem(client, &self.code(client).await, &[]).await
    }

    async fn refresh(&self, tokens: &Value, changes: &Pairs<'_>) -> Value {
        let token = tokens["refresh_token"].as_str().unwrap();
        let usual = [("grant_type", "refresh_token"), ("refresh_token", token)];
        json_of(&self.post(TOKEN_PATH, &[], &form(&usual, changes)).await)
    }

    async fn verify(&self, tokens: &Value) -> Result<crate::Access, Denied> {
        self.server.sign_ins().verify(tokens["access_token"].as_str().unwrap(), SALES).await
    }

    fn records(&self) -> usize {
        self.store.0.lock().unwrap().len()
    }
}
