//! The sample OpenID provider. It has two accounts and asks for no password, so it is for loopback only.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Form, Query, State};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use maud::{DOCTYPE, html};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use tokio::sync::Mutex;
use url::Url;
use uuid::Uuid;

pub(crate) struct Account {
    pub(crate) email: &'static str,
    name: &'static str,
    groups: &'static [&'static str],
}

pub(crate) static ACCOUNTS: [Account; 2] = [
    Account { email: "admin@example.com", name: "Sample admin", groups: &["staff", "it"] },
    Account { email: "colleague@example.com", name: "Sample colleague", groups: &["staff"] },
];
const TOKEN_SECONDS: i64 = 3600;
const STYLE: &str =
    "font: 1rem/1.5 system-ui; max-width: 24rem; margin: 4rem auto; padding: 0 1rem";

pub(crate) struct Provider {
    pub(crate) url: String,
    /// Every client's.
    pub(crate) client_secret: String,
    /// Browsers are sent back only there.
    hub_url: String,
    /// By `code`, `refresh_token` or `access_token`, and its value.
    issued: Mutex<HashMap<(&'static str, String), Grant>>,
}

#[derive(Clone)]
struct Grant {
    account: &'static Account,
    request: Request,
}

#[derive(Clone, Deserialize)]
struct Request {
    client_id: String,
    redirect_uri: String,
    state: String,
    code_challenge: String,
    nonce: Option<String>,
    /// The button that was pressed.
    account: Option<String>,
}

type Fields = HashMap<String, String>;

pub(crate) async fn serve(hub_url: &str) -> anyhow::Result<Arc<Provider>> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let metadata = json!({
        "issuer": url, "authorization_endpoint": format!("{url}/authorize"),
        "token_endpoint": format!("{url}/token"),
        "token_endpoint_auth_methods_supported": ["client_secret_post"],
        "scopes_supported": ["openid", "profile", "email", "groups", "offline_access"],
    });
    let (client_secret, hub_url) = (Uuid::new_v4().to_string(), format!("{hub_url}/"));
    let provider = Arc::new(Provider { url, client_secret, hub_url, issued: Mutex::default() });
    let router = Router::new()
        .route("/.well-known/openid-configuration", get(Json(metadata)))
        .route("/authorize", get(authorize))
        .route("/token", post(token))
        .with_state(Arc::clone(&provider));
    tokio::spawn(async { axum::serve(listener, router).await });
    Ok(provider)
}

impl Provider {
    /// Whose access token this is, if it was issued to this client.
    pub(crate) async fn holder(&self, client_id: &str, token: &str) -> Option<&'static Account> {
        let issued = self.issued.lock().await;
        let grant = issued.get(&("access_token", token.to_owned()))?;
        (grant.request.client_id == client_id).then_some(grant.account)
    }

    async fn issue(&self, kind: &'static str, grant: &Grant) -> String {
        let value = Uuid::new_v4().to_string();
        self.issued.lock().await.insert((kind, value.clone()), grant.clone());
        value
    }

    fn id_token(&self, Grant { account, request }: &Grant) -> Option<String> {
        let claims = json!({
            "iss": self.url, "aud": request.client_id, "nonce": request.nonce,
            "exp": jiff::Timestamp::now().as_second() + TOKEN_SECONDS,
            "sub": account.email.split('@').next(), "name": account.name, "groups": account.groups,
            "email": account.email, "email_verified": true,
        });
        let encode = |part: Value| BASE64_URL_SAFE_NO_PAD.encode(part.to_string());
        let signed = format!("{}.{}", encode(json!({"alg": "HS256"})), encode(claims));
        let mac = Hmac::<Sha256>::new_from_slice(self.client_secret.as_bytes()).ok()?;
        let signature = mac.chain_update(&signed).finalize().into_bytes();
        Some(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}

async fn authorize(
    provider: State<Arc<Provider>>,
    Query(fields): Query<Fields>,
    Query(request): Query<Request>,
) -> Result<Response, StatusCode> {
    let back = Url::parse(&request.redirect_uri).ok();
    let back = back.filter(|url| url.as_str().starts_with(&provider.hub_url));
    let mut back = back.ok_or(StatusCode::BAD_REQUEST)?;
    let chosen = ACCOUNTS.iter().find(|account| request.account.as_deref() == Some(account.email));
    let Some(account) = chosen else { return Ok(choice(&request, &fields).into_response()) };
    let grant = Grant { account, request };
    let code = provider.issue("code", &grant).await;
    back.query_pairs_mut().append_pair("code", &code).append_pair("state", &grant.request.state);
    Ok(Redirect::to(back.as_str()).into_response())
}

fn choice(request: &Request, fields: &Fields) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Sample provider" }
            }
            body style=(STYLE) { main {
                h1 { "Sign in to " (request.client_id) }
                p { "This is the demo's own provider. Choose an account." }
                form {
                    @for (name, value) in fields { input type="hidden" name=(name) value=(value); }
                    @for Account { email, groups, .. } in &ACCOUNTS {
                        p { button name="account" value=(email) { (email) } " in " (groups.join(" and ")) }
                    }
                }
            } }
        }
    };
    Html(page.into_string())
}

async fn token(
    provider: State<Arc<Provider>>,
    Form(fields): Form<Fields>,
) -> Result<Json<Value>, (StatusCode, Json<Value>)> {
    let field = |name| fields.get(name).cloned().unwrap_or_default();
    if field("client_secret") != provider.client_secret {
        return Err((StatusCode::UNAUTHORIZED, Json(json!({"error": "invalid_client"}))));
    }
    let kind = if field("grant_type") == "refresh_token" { "refresh_token" } else { "code" };
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(field("code_verifier")));
    let is_its_own = |Grant { request, .. }: &Grant| {
        request.client_id == field("client_id")
            && (kind != "code" || request.code_challenge == challenge)
    };
    let Some(grant) = provider.issued.lock().await.remove(&(kind, field(kind))).filter(is_its_own)
    else {
        return Err((StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"}))));
    };
    Ok(Json(json!({
        "token_type": "Bearer", "expires_in": TOKEN_SECONDS, "id_token": provider.id_token(&grant),
        "access_token": provider.issue("access_token", &grant).await,
        "refresh_token": provider.issue("refresh_token", &grant).await,
    })))
}
