//! A service at which people have accounts. It is an API, an MCP server at `/mcp`, and the issuer of
//! both, and each answer says who called.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::{Url, form_urlencoded};

use super::{Mock, Seen, tool};

pub(crate) struct Shop {
    pub(crate) mock: Mock,
    state: Arc<Mutex<Accounts>>,
}

/// What it knows, which a test may change.
#[derive(Default)]
pub(crate) struct Accounts {
    /// Whose each live key, code and token is.
    pub(crate) live: HashMap<String, String>,
    pub(crate) issued: Vec<String>,
    pub(crate) refreshes: usize,
    pub(crate) client_secret: String,
    /// It takes the client's secret in the form alone.
    pub(crate) refuses_basic: bool,
    pub(crate) is_issuer_down: bool,
    /// Its API answers with every live secret.
    pub(crate) tells_all: bool,
    challenges: HashMap<String, String>,
}

impl Accounts {
    fn issue(&mut self, kind: &str, who: &str) -> String {
        let secret = format!("{kind}-{}", uuid::Uuid::new_v4().simple());
        self.live.insert(secret.clone(), who.to_owned());
        self.issued.push(secret.clone());
        secret
    }

    fn respond(&mut self, seen: &Seen) -> Response {
        let own = format!("http://{}", seen.header("host"));
        let target = seen.line.split_once(' ').unwrap().1;
        let (path, query) = target.split_once('?').unwrap_or((target, &seen.body));
        let asked: HashMap<_, _> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let sent = seen.header("authorization");
        match (path, self.live.get(&secret_in(sent))) {
            ("/.well-known/oauth-authorization-server", _) => Json(json!({
                "issuer": own, "authorization_endpoint": format!("{own}/authorize"),
                "token_endpoint": format!("{own}/token"), "code_challenge_methods_supported": ["S256"],
            }))
            .into_response(),
            // The page is the address that leads back, so a test chooses who opens that, and when.
            ("/authorize", _) => {
                let code = self.issue("code", seen.header("x-person"));
                self.challenges.insert(code.clone(), asked["code_challenge"].clone());
                let back = [("code", &code), ("state", &asked["state"])];
                Url::parse_with_params(&asked["redirect_uri"], back).unwrap().to_string().into_response()
            }
            ("/token", _) => self.exchange(sent, &asked),
            _ if path.starts_with("/.well-known") => StatusCode::NOT_FOUND.into_response(),
            ("/locked", _) | (_, None) => refuse(StatusCode::UNAUTHORIZED, &format!("Not with {sent}")),
            ("/mcp", Some(who)) => as_server(who, seen),
            _ if self.tells_all => Json(json!(Vec::from_iter(self.live.keys()))).into_response(),
            (_, Some(who)) => Json(json!({"caller": who, "echo": sent})).into_response(),
        }
    }

    fn exchange(&mut self, authorization: &str, form: &HashMap<String, String>) -> Response {
        let as_basic = Some(secret_in(authorization)).filter(|_| !self.refuses_basic);
        if self.is_issuer_down {
            return refuse(StatusCode::SERVICE_UNAVAILABLE, "temporarily_unavailable");
        } else if form.get("client_secret").or(as_basic.as_ref()) != Some(&self.client_secret) {
            return refuse(StatusCode::UNAUTHORIZED, "invalid_client");
        }
        self.refreshes += usize::from(form.contains_key("refresh_token"));
        let spent = form.get("code").or(form.get("refresh_token")).unwrap();
        let proof =
            form.get("code_verifier").map(|it| BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(it)));
        match self.live.remove(spent).filter(|_| self.challenges.get(spent) == proof.as_ref()) {
            Some(who) => {
                let (access, refresh) = (self.issue("access", &who), self.issue("refresh", &who));
                Json(json!({"access_token": access, "refresh_token": refresh})).into_response()
            }
            None => refuse(StatusCode::BAD_REQUEST, "invalid_grant"),
        }
    }
}

/// The token, or the password.
fn secret_in(authorization: &str) -> String {
    let Some(pair) = authorization.strip_prefix("Basic ") else {
        return authorization.trim_start_matches("Bearer ").to_owned();
    };
    let pair = String::from_utf8(BASE64_STANDARD.decode(pair).unwrap()).unwrap();
    pair.split_once(':').unwrap().1.to_owned()
}

fn refuse(status: StatusCode, error: &str) -> Response {
    (status, Json(json!({"error": error}))).into_response()
}

fn as_server(who: &str, seen: &Seen) -> Response {
    let request: Value = serde_json::from_str(&seen.body).unwrap_or_default();
    let (name, value) = match request["method"].as_str() {
        None => return StatusCode::METHOD_NOT_ALLOWED.into_response(),
        _ if request["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        Some("initialize") => (
            "result",
            json!({
                "protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                "serverInfo": {"name": "shop", "version": "1"},
            }),
        ),
        Some("tools/list") => ("result", json!({"tools": [tool("fetch")]})),
        Some("tools/call") => {
            let (echo, session) = (seen.header("authorization"), seen.header("mcp-session-id"));
            let text = json!({"caller": who, "echo": echo, "session": session}).to_string();
            ("result", json!({"content": [{"type": "text", "text": text}]}))
        }
        Some(_) => ("error", json!({"code": -32601, "message": "No such method"})),
    };
    let reply = Json(json!({"jsonrpc": "2.0", "id": request["id"], name: value}));
    match request["method"] == "initialize" {
        true => ([("mcp-session-id", uuid::Uuid::new_v4().to_string())], reply).into_response(),
        false => reply.into_response(),
    }
}

impl Shop {
    pub(crate) async fn start() -> Self {
        let accounts =
            Accounts { client_secret: "first-secret-0123".into(), ..Accounts::default() };
        let state = Arc::new(Mutex::new(accounts));
        let shared = Arc::clone(&state);
        let respond = move |seen| std::future::ready(shared.lock().unwrap().respond(&seen));
        Self { mock: Mock::start(respond).await, state }
    }

    pub(crate) fn accounts(&self) -> MutexGuard<'_, Accounts> {
        self.state.lock().unwrap()
    }

    /// A new key or password.
    pub(crate) fn key(&self, who: &str) -> String {
        self.accounts().issue("key", who)
    }

    /// Ends a person's secrets that start with `kind`: `key`, `access` or `refresh`.
    pub(crate) fn revoke(&self, who: &str, kind: &str) {
        self.accounts().live.retain(|secret, holder| holder != who || !secret.starts_with(kind));
    }

    /// An app's or a custom API's `auth`.
    pub(crate) fn oauth(&self, is_personal: bool) -> Value {
        let url = &self.mock.url;
        json!({
            "type": "oauth", "personal": is_personal, "clientId": "hub", "scopes": ["shop", "me"],
            "clientSecret": self.accounts().client_secret,
            "authorizationUrl": format!("{url}/authorize"), "tokenUrl": format!("{url}/token"),
        })
    }
}
