//! `[auth.sign_in]`, with a browser, a client and an API that knows people.
//!
//! A test whose name starts with `must` stands for a MUST of MCP's authorization pages. Most are in
//! `toolsmith-authorization`.

mod documents;
mod keys;
mod oauth;
mod replicas;
mod start;
mod trial;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};

use reqwest::{Method, RequestBuilder, Url};
use serde_json::{Value, json};

use crate::support::{Client, Launch, Mock, Reply, Served, json_reply};

const BY_KEY: &str = "[auth.sign_in]\nwith = 'key'\n";
const BACK: &str = "https://notes.example/back";
/// RFC 7636's example.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

type Pairs<'a> = [(&'a str, &'a str)];

/// An API whose `/status` is open to any key. Its token URL gives `NAME-1` for the code `NAME`, and
/// the next number at each refresh.
struct Shop {
    mock: Mock,
    live: Arc<Mutex<HashSet<String>>>,
}

impl Shop {
    async fn start() -> Self {
        let live =
            Arc::new(Mutex::new(HashSet::from(["key-of-alice".into(), "key-of-bob".into()])));
        let shop = Self { mock: Mock::start().await, live };
        for path in ["/profile", "/things/1", "/whoami"] {
            let live = Arc::clone(&shop.live);
            shop.mock.on(path, move |seen| match live.lock().unwrap().contains(seen.bearer()) {
                true => json_reply(200, &json!({"name": "someone", "scopes": ["read"]})),
                false => json_reply(401, &json!({"error": "unknown"})),
            });
        }
        shop.grant_tokens(3600);
        shop
    }

    /// A code's token lasts `first_seconds`, and a refreshed one an hour.
    fn grant_tokens(&self, first_seconds: u64) {
        let live = Arc::clone(&self.live);
        self.mock.on("/token", move |seen| {
            let (form, mut live) = (seen.form(), live.lock().unwrap());
            if form.get("client_secret").is_none_or(|secret| secret != "client-secret") {
                return json_reply(401, &json!({"error": "invalid_client"}));
            }
            let (token, seconds) = match form.get("refresh_token") {
                None => (format!("{}-1", form["code"]), first_seconds),
                Some(old) if live.remove(old) => {
                    let (name, number) = old["refresh-".len()..].rsplit_once('-').unwrap();
                    (format!("{name}-{}", number.parse::<u32>().unwrap() + 1), 3600)
                }
                Some(_) => return json_reply(400, &json!({"error": "invalid_grant"})),
            };
            let refresh = format!("refresh-{token}");
            live.extend([token.clone(), refresh.clone()]);
            json_reply(
                200,
                &json!({"access_token": token, "refresh_token": refresh, "expires_in": seconds}),
            )
        });
    }

    fn withdraw(&self, secret: &str) {
        assert!(self.live.lock().unwrap().remove(secret), "{secret} is not live");
    }

    fn answer(&self, path: &str, status: u16, body: Value) {
        self.mock.on(path, move |_| json_reply(status, &body));
    }

    fn by_key(&self, more: &str) -> Launch {
        Launch::new(&self.mock.url, &format!("{BY_KEY}{more}")).args(&["--data", "data"])
    }

    /// It has no store yet.
    fn by_oauth(&self, more: &str) -> Launch {
        let url = &self.mock.url;
        let config = format!(
            "[auth.sign_in]\nwith = 'oauth'\nclient_id = 'shop'\n\
             authorization_url = '{url}/authorize'\ntoken_url = '{url}/token'\n{more}"
        );
        Launch::new(url, &config).env("TOOLSMITH_SIGN_IN_CLIENT_SECRET", "client-secret")
    }
}

fn encoded(pairs: &Pairs<'_>) -> String {
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

fn post(server: &Served, path: &str, pairs: &Pairs<'_>) -> RequestBuilder {
    let request = server.client().request(Method::POST, path);
    request.header("content-type", "application/x-www-form-urlencoded").body(encoded(pairs))
}

/// A parameter of the address to which a reply redirects.
#[track_caller]
fn sent(reply: &Reply, name: &str) -> String {
    let url = Url::parse(reply.header("location").unwrap_or_else(|| panic!("{reply:?}"))).unwrap();
    let found = url.query_pairs().find(|(given, _)| given == name);
    found.unwrap_or_else(|| panic!("no {name} in {url}")).1.into_owned()
}

/// One person's browser, and the client that they sign in. Each step names the replica that gets it.
struct Person {
    client_id: String,
    cookies: BTreeMap<String, String>,
}

impl Person {
    async fn new(server: &Served) -> Self {
        let request = server.client().request(Method::POST, "/oauth/register");
        let registered = Reply::to(request.json(&json!({"redirect_uris": [BACK]}))).await;
        Self::of(registered.json["client_id"].as_str().unwrap())
    }

    fn of(client_id: &str) -> Self {
        Self { client_id: client_id.to_owned(), cookies: BTreeMap::new() }
    }

    async fn visit(&mut self, request: RequestBuilder) -> Reply {
        let cookies: Vec<_> =
            self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let reply = Reply::to(request.header("cookie", cookies.join("; "))).await;
        for line in reply.headers.get_all("set-cookie") {
            let (name, rest) = line.to_str().unwrap().split_once('=').unwrap();
            self.cookies.insert(name.into(), rest.split(';').next().unwrap().into());
        }
        reply
    }

    fn authorization_path(&self) -> String {
        let query = [
            ("response_type", "code"),
            ("client_id", &self.client_id),
            ("redirect_uri", BACK),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
        ];
        format!("/oauth/authorize?{}", encoded(&query))
    }

    async fn ask(&mut self, server: &Served) -> Reply {
        self.visit(server.client().request(Method::GET, &self.authorization_path())).await
    }

    /// The redirect to the key page or to the API.
    async fn allow(&mut self, server: &Served, page: &Reply, effects: &[&str]) -> Reply {
        let sealed = page.body.split("name=\"question\" value=\"").nth(1).expect(&page.body);
        let mut form = vec![("question", sealed.split('"').next().unwrap()), ("decision", "allow")];
        form.extend(effects.iter().map(|effect| ("effect", *effect)));
        self.visit(post(server, "/oauth/consent", &form)).await
    }

    /// The state of a new flow.
    async fn consent(&mut self, server: &Served, effects: &[&str]) -> String {
        let page = self.ask(server).await;
        sent(&self.allow(server, &page, effects).await, "state")
    }

    async fn give_key(&mut self, server: &Served, state: &str, key: &str) -> Reply {
        self.visit(post(server, "/oauth/key", &[("state", state), ("key", key)])).await
    }

    /// Gives a key in a new flow.
    async fn try_key(server: &Served, key: &str) -> Reply {
        let mut person = Self::new(server).await;
        let state = person.consent(server, &["read"]).await;
        person.give_key(server, &state, key).await
    }

    /// The same browser, for one who keeps its cookies whatever the server says.
    fn copy(&self) -> Self {
        Self { client_id: self.client_id.clone(), cookies: self.cookies.clone() }
    }

    async fn come_back(&mut self, server: &Served, query: &Pairs<'_>) -> Reply {
        self.visit(
            server.client().request(Method::GET, &format!("/oauth/callback?{}", encoded(query))),
        )
        .await
    }

    async fn redeem(&self, server: &Served, back: &Reply) -> Tokens {
        let form = [
            ("grant_type", "authorization_code"),
            ("client_id", &self.client_id),
            ("code", &sent(back, "code")),
            ("code_verifier", VERIFIER),
        ];
        Tokens(Reply::to(post(server, "/oauth/token", &form)).await.json)
    }
}

/// An answer of the token endpoint.
#[derive(Debug)]
struct Tokens(Value);

impl Tokens {
    async fn by_key(server: &Served, key: &str, effects: &[&str]) -> Self {
        let mut person = Person::new(server).await;
        let state = person.consent(server, effects).await;
        let back = person.give_key(server, &state, key).await;
        person.redeem(server, &back).await
    }

    async fn by_oauth(server: &Served, name: &str) -> Self {
        let mut person = Person::new(server).await;
        let state = person.consent(server, &["read", "write"]).await;
        let back = person.come_back(server, &[("state", &state), ("code", name)]).await;
        person.redeem(server, &back).await
    }

    #[track_caller]
    fn get(&self, name: &str) -> &str {
        self.0[name].as_str().unwrap_or_else(|| panic!("no {name}: {self:?}"))
    }

    fn at(&self, server: &Served) -> Client {
        server.client().key(self.get("access_token"))
    }

    async fn refresh(&self, server: &Served) -> Self {
        let form = [("grant_type", "refresh_token"), ("refresh_token", self.get("refresh_token"))];
        Self(Reply::to(post(server, "/oauth/token", &form)).await.json)
    }

    async fn revoke(&self, server: &Served) {
        let revoked =
            Reply::to(post(server, "/oauth/revoke", &[("token", self.get("refresh_token"))])).await;
        assert_eq!(revoked.status, 200);
    }

    async fn assert_ended(&self, server: &Served) {
        assert_eq!(self.at(server).admission().await, 401);
        assert_eq!(self.refresh(server).await.get("error"), "invalid_grant");
    }
}
