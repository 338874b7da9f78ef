//! A company's OpenID provider, a person's browser, and an MCP client that signs in.
//!
//! `Company::of(&admin)` sets the provider. After `company.open(&agent)`,
//! `company.sign_in(&agent, "ada").await.agent` calls as Ada, and `Browser::of("ada")` is hers.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::{Url, form_urlencoded};

use super::{Admin, Agent, Hub, Mock, SECRET, Seen, text};

/// The client's own address, which no browser here visits.
const REDIRECT: &str = "https://client.invalid/back";
const VERIFIER: &str = "a-verifier-of-the-forty-three-characters-or-more";

/// It asks nothing, and signs in whoever the browser says it is.
pub(crate) struct Company {
    pub(crate) admin: Admin,
    pub(crate) provider: Mock,
    pub(crate) sign_in_url: String,
    state: Arc<Mutex<Directory>>,
}

/// What the provider knows, which a test may change.
#[derive(Default)]
pub(crate) struct Directory {
    /// A person's claims, over the usual ones. A null leaves one out.
    pub(crate) people: HashMap<String, Value>,
    /// The same, for ID tokens alone and for userinfo alone.
    pub(crate) in_id_token: Value,
    pub(crate) in_userinfo: Value,
    /// Requests whose path starts with this get a 503.
    pub(crate) down: Option<&'static str>,
    pub(crate) gives_no_refresh_token: bool,
    /// Whose each live code and token is, and a code's nonce.
    pub(crate) live: HashMap<String, (String, Option<String>)>,
    pub(crate) refreshes: usize,
    /// Where it sends browsers back to, if not where they ask.
    pub(crate) returns_to: Option<String>,
    /// Its error for a token that is not live, if not `invalid_grant`.
    pub(crate) refusal: Option<&'static str>,
}

impl Directory {
    fn claims(&self, who: &str, more: &[&Value]) -> Value {
        let mut claims = json!({
            "sub": format!("id-{who}"), "name": who[..1].to_uppercase() + &who[1..],
            "email": format!("{who}@example.com"), "email_verified": true, "groups": [],
        });
        let changes = self.people.get(who).into_iter().chain(more.iter().copied());
        for (name, value) in changes.filter_map(Value::as_object).flatten() {
            claims[name] = value.clone();
        }
        claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        claims
    }

    fn issue(&mut self, kind: &str, who: &str, nonce: Option<String>) -> String {
        let token = format!("provider-{kind}-{}", uuid::Uuid::new_v4());
        self.live.insert(token.clone(), (who.to_owned(), nonce));
        token
    }

    fn respond(&mut self, seen: &Seen) -> Response {
        let (issuer, target) =
            (format!("http://{}", seen.header("host")), seen.line.split_once(' ').unwrap().1);
        let (path, query) = target.split_once('?').unwrap_or((target, &seen.body));
        let asked: HashMap<_, _> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let refuse = |status, error: &str| (status, Json(json!({"error": error}))).into_response();
        match path {
            _ if self.down.is_some_and(|start| path.starts_with(start)) => {
                refuse(StatusCode::SERVICE_UNAVAILABLE, "temporarily_unavailable")
            }
            "/.well-known/openid-configuration" => Json(json!({
                "issuer": issuer, "authorization_endpoint": format!("{issuer}/authorize"),
                "token_endpoint": format!("{issuer}/token"), "userinfo_endpoint": format!("{issuer}/userinfo"),
                "scopes_supported": ["openid", "offline_access"],
            }))
            .into_response(),
            "/authorize" => {
                let code = self.issue("code", seen.header("x-person"), asked.get("nonce").cloned());
                let back = [("code", &code), ("state", &asked["state"])];
                Redirect::to(Url::parse_with_params(self.returns_to.as_ref().unwrap_or(&asked["redirect_uri"]), back).unwrap().as_str()).into_response()
            }
            "/userinfo" => match self.live.get(seen.header("authorization").trim_start_matches("Bearer ")) {
                Some((who, _)) => Json(self.claims(who, &[&self.in_userinfo])).into_response(),
                None => refuse(StatusCode::UNAUTHORIZED, "invalid_token"),
            },
            "/token" if asked.get("client_secret").is_none_or(|secret| secret != SECRET) => {
                refuse(StatusCode::UNAUTHORIZED, "invalid_client")
            }
            "/token" => {
                self.refreshes += usize::from(asked.contains_key("refresh_token"));
                let spent = asked.get("code").or(asked.get("refresh_token")).unwrap();
                let Some((who, nonce)) = self.live.remove(spent) else {
                    return refuse(StatusCode::BAD_REQUEST, self.refusal.unwrap_or("invalid_grant"));
                };
                let end = jiff::Timestamp::now().as_second() + 3600;
                let usual = json!({"iss": issuer, "aud": "hub", "exp": end, "nonce": nonce});
                let claims = self.claims(&who, &[&usual, &self.in_id_token]).to_string();
                Json(json!({
                    "access_token": self.issue("access", &who, None),
                    "refresh_token": (!self.gives_no_refresh_token).then(|| self.issue("refresh", &who, None)),
                    "id_token": format!("e30.{}.c2lnbmVk", BASE64_URL_SAFE_NO_PAD.encode(claims)),
                }))
                .into_response()
            }
            _ => StatusCode::NOT_FOUND.into_response(),
        }
    }
}

impl Company {
    /// Starts a provider and makes it the workspace's. The group `it` are admins, and `audit` viewers.
    pub(crate) async fn of(admin: &Admin) -> Self {
        let state = Arc::<Mutex<Directory>>::default();
        let shared = Arc::clone(&state);
        let provider =
            Mock::start(move |seen| std::future::ready(shared.lock().unwrap().respond(&seen)))
                .await;
        let mut company =
            Self { admin: admin.clone(), provider, sign_in_url: String::new(), state };
        let set = admin.ok("PUT /sign-in", company.settings()).await;
        company.sign_in_url = text(&set, "signInUrl").to_owned();
        company
    }

    pub(crate) fn settings(&self) -> Value {
        json!({
            "issuer": self.provider.url, "clientId": "hub", "clientSecret": SECRET,
            "admins": ["it"], "viewers": ["audit"],
        })
    }

    pub(crate) fn directory(&self) -> MutexGuard<'_, Directory> {
        self.state.lock().unwrap()
    }

    pub(crate) fn describe(&self, who: &str, claims: Value) {
        self.directory().people.insert(who.to_owned(), claims);
    }

    /// Ends all of a person's tokens, as when they leave the company.
    pub(crate) fn dismiss(&self, who: &str) {
        self.directory().live.retain(|_, (holder, _)| holder != who);
    }

    /// Gives the agent to everyone at example.com.
    pub(crate) async fn open(&self, agent: &Agent) {
        self.give(agent, json!({"emails": ["*@example.com"]})).await;
    }

    pub(crate) async fn give(&self, agent: &Agent, people: Value) {
        self.admin.ok(&format!("PATCH /agents/{}", agent.id), json!({"people": people})).await;
    }

    pub(crate) async fn sign_in(&self, agent: &Agent, who: &str) -> SignedIn {
        match Browser::of(who).authorize(agent, &["read", "write", "delete"]).await {
            Ok(signed_in) => signed_in,
            Err(page) => panic!("{} {}", page.status, page.text),
        }
    }

    /// As `GET /people` has them.
    pub(crate) async fn person(&self, who: &str) -> Value {
        self.admin.run(&format!("GET /people?name={who}@")).await[0].take()
    }
}

/// A client that a person has signed in.
#[derive(Clone)]
pub(crate) struct SignedIn {
    /// Its `key` is the access token.
    pub(crate) agent: Agent,
    pub(crate) refresh_token: String,
    pub(crate) token_url: String,
    client_id: String,
}

impl SignedIn {
    /// The same client, at another replica or at a hub that has restarted.
    pub(crate) fn at(&self, hub: &Hub) -> Self {
        let url = format!("{}/agents/{}/mcp", hub.url, self.agent.id);
        let token_url = format!("{}/oauth/token", hub.url);
        Self { agent: Agent { url, ..self.agent.clone() }, token_url, ..self.clone() }
    }

    /// Takes the new tokens, or answers the status and the error.
    pub(crate) async fn refresh(&mut self) -> Result<(), (u16, String)> {
        let token = self.refresh_token.clone();
        self.exchange(&[("grant_type", "refresh_token"), ("refresh_token", &token)]).await
    }

    async fn exchange(&mut self, grant: &[(&str, &str)]) -> Result<(), (u16, String)> {
        let form = [grant, &[("client_id", &self.client_id)]].concat();
        let response = http().post(&self.token_url).form(&form).send().await.unwrap();
        let (status, answer) =
            (response.status().as_u16(), response.json::<Value>().await.unwrap());
        if status != 200 {
            return Err((status, text(&answer, "error").to_owned()));
        }
        self.agent.key = text(&answer, "access_token").to_owned();
        self.refresh_token = text(&answer, "refresh_token").to_owned();
        Ok(())
    }
}

/// Where a browser ended up. The status is 0 at a client's address.
#[derive(Debug)]
pub(crate) struct Page {
    pub(crate) url: Url,
    pub(crate) status: u16,
    /// Its HTML.
    pub(crate) text: String,
}

impl Page {
    /// The action and the hidden fields of the first form that holds `marker`.
    fn form(&self, marker: &str) -> (Url, Vec<(String, String)>) {
        let attribute = |tag: &str, name: &str| {
            let rest = tag.split_once(&format!(" {name}=\""))?.1;
            Some(rest.split('"').next()?.replace("&quot;", "\"").replace("&amp;", "&"))
        };
        let mut forms =
            self.text.split("<form").skip(1).map(|rest| rest.split("</form>").next().unwrap());
        let form = forms.find(|form| form.contains(marker));
        let form = form.unwrap_or_else(|| panic!("no form has {marker}: {}", self.text));
        let base = self.text.split_once("<base").and_then(|(_, tag)| attribute(tag, "href"));
        let base = self.url.join(&base.unwrap_or_default()).unwrap();
        let tags = form.split('<').map(|tag| tag.split('>').next().unwrap());
        let sent = tags.filter(|tag| {
            tag.contains("type=\"hidden\"") || tag.starts_with("button") && tag.contains(marker)
        });
        let fields = sent.filter_map(|tag| attribute(tag, "name").zip(attribute(tag, "value")));
        (base.join(&attribute(form, "action").unwrap()).unwrap(), fields.collect())
    }
}

/// One person's browser. It keeps cookies, and follows redirects on loopback.
#[derive(Clone)]
pub(crate) struct Browser {
    who: String,
    pub(crate) cookies: Arc<Mutex<BTreeMap<String, String>>>,
}

fn http() -> Client {
    toolsmith_runtime::outbound::install_crypto_provider();
    let builder = Client::builder().no_proxy().redirect(Policy::none());
    builder.tls_certs_only([]).build().unwrap()
}

impl Browser {
    pub(crate) fn of(who: &str) -> Self {
        Self { who: who.to_owned(), cookies: Arc::default() }
    }

    pub(crate) async fn open(&self, url: &str) -> Page {
        self.follow(http().get(url)).await
    }

    /// Sends the first form whose HTML holds `marker`, such as `name="end"`, with its hidden
    /// fields, the button that holds the marker, and what is `typed`.
    pub(crate) async fn submit(&self, page: &Page, marker: &str, typed: &[(&str, &str)]) -> Page {
        let (action, mut fields) = page.form(marker);
        fields.extend(typed.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        self.follow(http().post(action).header("sec-fetch-site", "same-origin").form(&fields)).await
    }

    /// Says yes on the page that asks before a connector takes the account.
    pub(crate) async fn share(&self, page: &Page) -> Page {
        let (action, fields) = page.form("value=\"allow\"");
        self.open(Url::parse_with_params(action.as_str(), fields).unwrap().as_str()).await
    }

    /// Registers a client, and signs it in with these effects. An error is the page that it ended on.
    pub(crate) async fn authorize(
        &self,
        agent: &Agent,
        effects: &[&str],
    ) -> Result<SignedIn, Page> {
        let hub = agent.url.split("/agents/").next().unwrap();
        let client = json!({"client_name": "Notebook", "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "none"});
        let client =
            http().post(format!("{hub}/oauth/register")).json(&client).send().await.unwrap();
        let client_id = text(&client.json().await.unwrap(), "client_id").to_owned();
        let query = [
            ("response_type", "code"),
            ("client_id", &client_id),
            ("resource", &agent.url),
            ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(VERIFIER))),
            ("code_challenge_method", "S256"),
        ];
        let url = Url::parse_with_params(&format!("{hub}/oauth/authorize"), query).unwrap();
        let mut page = self.open(url.as_str()).await;
        if page.status == 200 {
            let ticked: Vec<_> = effects.iter().map(|&effect| ("effect", effect)).collect();
            page = self.submit(&page, "value=\"allow\"", &ticked).await;
        }
        let code = page.url.query_pairs().find(|(name, _)| name == "code" && page.status == 0);
        let Some(code) = code.map(|(_, code)| code.into_owned()) else { return Err(page) };
        let token_url = format!("{hub}/oauth/token");
        let mut signed_in =
            SignedIn { agent: agent.clone(), refresh_token: String::new(), token_url, client_id };
        let grant =
            [("grant_type", "authorization_code"), ("code", &code), ("code_verifier", VERIFIER)];
        signed_in.exchange(&grant).await.unwrap();
        Ok(signed_in)
    }

    async fn follow(&self, mut request: RequestBuilder) -> Page {
        for _ in 0..10 {
            let cookies: Vec<_> = self
                .cookies
                .lock()
                .unwrap()
                .iter()
                .map(|(name, value)| format!("{name}={value}"))
                .collect();
            let sent = request.header("cookie", cookies.join("; ")).header("x-person", &self.who);
            let response = sent.header("accept", "text/html").send().await.unwrap();
            for line in response.headers().get_all("set-cookie") {
                let (name, value) =
                    line.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
                let mut cookies = self.cookies.lock().unwrap();
                cookies.insert(name.to_owned(), value.to_owned());
                cookies.retain(|_, value| !value.is_empty());
            }
            let (url, status) = (response.url().clone(), response.status().as_u16());
            let Some(location) = response.headers().get("location") else {
                return Page { url, status, text: response.text().await.unwrap() };
            };
            let url = url.join(location.to_str().unwrap()).unwrap();
            if url.host_str() != Some("127.0.0.1") {
                return Page { url, status: 0, text: String::new() };
            }
            request = http().get(url);
        }
        panic!("the redirects do not end");
    }
}
