//! Signing in to a remote MCP server: the authorization code flow, with PKCE.
//!
//! rmcp finds the authorization server and registers the hub there. What is stored between the
//! steps has types of our own, since it must outlive any version of that library.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, InMemoryStateStore, OAuthClientConfig,
    OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest, StateStore,
};
use serde::{Deserialize, Serialize};
use toolsmith_runtime::{Code, Refusal};
use url::Url;

use super::Remote;
use super::tokens::{self, Client, Grant};
use crate::connectors::{Auth, Connectors};
use crate::error::{Error, Result};
use crate::outbound::{self, Outbound, Redirects};
use crate::secrets::HoldsSecrets;
use crate::store::{Actor, StoredConnector};
use crate::text::cut;

const TIME_TO_SIGN_IN: SignedDuration = SignedDuration::from_mins(10);

/// A sign-in that waits for its callback.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attempt {
    pub(crate) workspace_id: String,
    pub(crate) server_id: String,
    /// Whoever began it.
    #[serde(default = "unknown_actor")]
    pub(crate) actor: Actor,
    /// Whether it asked for `offline_access`.
    #[serde(default)]
    pub(crate) is_offline: bool,
    url: Option<String>,
    client: Client,
    redirect_uri: String,
    verifier: String,
    issuer: Option<String>,
    /// The issuer has said that it names itself in the callback (RFC 9207).
    names_issuer: bool,
}

/// What the authorization server puts in the callback's query.
#[derive(Deserialize)]
pub(crate) struct Callback {
    state: String,
    code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
}

/// A sign-in that a person can now begin.
pub(crate) struct Started {
    pub(crate) url: Url,
    pub(crate) state: String,
    pub(crate) attempt: Attempt,
    pub(crate) expires_at: Timestamp,
}

impl Attempt {
    /// Tokens must not go to an address that was set while they were being fetched.
    pub(crate) fn check_is_for(&self, remote: &Remote) -> Result<()> {
        if remote.auth.is_oauth() && self.url.as_ref().is_none_or(|url| *url == remote.url) {
            return Ok(());
        }
        Err(Error::conflict("The server was changed during the sign-in. Start it again"))
    }
}

fn unknown_actor() -> Actor {
    Actor::hub("A sign-in")
}

/// Finds the issuer, and registers the hub there if need be. Nothing is stored.
pub(crate) async fn prepare(
    shared: &Connectors,
    server: &StoredConnector<Remote>,
    actor: Actor,
) -> Result<Started> {
    let prepared = shared.outbound.in_time(authorize_url(shared, server, actor)).await;
    Ok(prepared.map_err(|refusal| server.settings.scrubber().refusal(refusal))?)
}

/// Uses up the callback's `state`, and trades its code for tokens.
pub(crate) async fn redeem(shared: &Connectors, callback: Callback) -> Result<(Attempt, Grant)> {
    let attempt: Attempt = shared.store.take_attempt(&callback.state).await?.ok_or_else(|| {
        Error::invalid("This sign-in is unknown, already used or out of date. Start it again")
    })?;
    let is_from_issuer = match (&callback.iss, &attempt.issuer) {
        (Some(named), Some(issuer)) => named == issuer,
        (named, _) => named.is_some() || !attempt.names_issuer,
    };
    if !is_from_issuer {
        return Err(Error::invalid("The answer is not from the server where the sign-in began"));
    }
    let Some(code) = callback.code.filter(|_| callback.error.is_none()) else {
        let reason = cut(callback.error.as_deref().unwrap_or("it sent no code"), 100);
        return Err(Error::invalid(format!("The authorization server refused: {reason}")));
    };
    let form = [
        ("grant_type", "authorization_code"),
        ("code", &code),
        ("code_verifier", &attempt.verifier),
        ("redirect_uri", &attempt.redirect_uri),
    ];
    let grant = tokens::request(&shared.outbound, attempt.client.clone(), &form).await?;
    Ok((attempt, grant))
}

async fn authorize_url(
    shared: &Connectors,
    server: &StoredConnector<Remote>,
    actor: Actor,
) -> Result<Started, Refusal> {
    let Auth::Oauth { client_id, client_secret, scopes, authorize_params } = &server.settings.auth
    else {
        return Err(Refusal::invalid("This server's auth is not `oauth`: see update_mcp_server"));
    };
    let (mut manager, metadata) = find_issuer(&shared.outbound, &server.settings.url).await?;
    let scopes = match scopes.as_slice() {
        [] => manager.select_initial_scopes(&[]).await,
        chosen => chosen.to_vec(),
    };
    let scopes: Vec<&str> = scopes.iter().map(String::as_str).collect();
    let redirect_uri = shared.redirect_uri.clone();
    let (id, secret) = match client_id {
        Some(id) => (id.clone(), client_secret.clone()),
        None => register(&mut manager, &redirect_uri, &scopes).await?,
    };

    let states = InMemoryStateStore::new();
    manager.set_state_store(states.clone());
    manager.configure_client(OAuthClientConfig::new(&id, &redirect_uri)).map_err(failed)?;
    let url = manager.get_authorization_url(&scopes).await.map_err(failed)?;
    let mut url = Url::parse(&url).map_err(Error::internal)?;
    // By OpenID Connect, an issuer may drop `offline_access` unless it asks for consent. But to force
    // that locks out people whose administrator consents for them. A client that was just
    // registered has no earlier consent, and for any other the issuer must first show the need.
    let is_offline = scopes.contains(&"offline_access");
    let is_openid =
        metadata.additional_fields.contains_key("id_token_signing_alg_values_supported");
    let needs_consent = server.settings.needs_consent || is_openid && client_id.is_none();
    if is_offline && needs_consent && !authorize_params.contains_key("prompt") {
        url.query_pairs_mut().append_pair("prompt", "consent");
    }
    url.query_pairs_mut().extend_pairs(authorize_params);
    let member = |name: &str| {
        let found = url.query_pairs().filter(|(key, _)| key == name).last();
        found.map(|(_, value)| value.into_owned()).unwrap_or_default()
    };
    let (state, resource) = (member("state"), member("resource"));
    let pending = states.load(&state).await.map_err(failed)?;
    let pending = pending.ok_or_else(|| Error::internal("a sign-in has no PKCE verifier"))?;

    let posts_secret =
        takes(&metadata, "client_secret_post") && !takes(&metadata, "client_secret_basic");
    let attempt = Attempt {
        workspace_id: server.workspace_id.clone(),
        server_id: server.id.clone(),
        actor,
        is_offline,
        url: Some(server.settings.url.clone()),
        client: Client {
            id,
            secret,
            posts_secret,
            token_endpoint: metadata.token_endpoint,
            resource,
        },
        redirect_uri,
        verifier: pending.pkce_verifier,
        issuer: pending.expected_issuer,
        names_issuer: pending.require_issuer,
    };
    Ok(Started { url, state, attempt, expires_at: Timestamp::now() + TIME_TO_SIGN_IN })
}

async fn find_issuer(
    outbound: &Outbound,
    url: &str,
) -> Result<(AuthorizationManager, AuthorizationMetadata), Refusal> {
    // The URL may become the `resource` that a person sees, and its query may hold a key.
    let url = url.split_once('?').map_or(url, |(bare, _)| bare);
    let manager = AuthorizationManager::new_with_oauth_http_client(url, Arc::new(outbound.clone()));
    let mut manager = manager.await.map_err(failed)?;
    let metadata = manager.resolve_metadata().await.map_err(failed)?.metadata;
    // The remote server chose these, and a person's browser opens the first.
    for endpoint in [&metadata.authorization_endpoint, &metadata.token_endpoint] {
        let refused = |why: String| Refusal::new(Code::UpstreamError, why);
        let url = outbound.guard.parse_url("An endpoint of the authorization server", endpoint);
        let url = url.map_err(|error| refused(error.to_string()))?;
        if url.scheme() != "https" && !outbound.guard.trusts(&url) {
            return Err(refused("The authorization server must use https".into()));
        }
    }
    manager.set_metadata(metadata.clone());
    Ok((manager, metadata))
}

/// The new client's id and secret (RFC 7591).
async fn register(
    manager: &mut AuthorizationManager,
    redirect_uri: &str,
    scopes: &[&str],
) -> Result<(String, Option<String>), Refusal> {
    // Issuers allow a plain http callback only to a native client, and often https only to a web one.
    let kind = if redirect_uri.starts_with("https:") { "web" } else { "native" };
    let template = OAuthClientConfig::new("", redirect_uri).with_application_type(kind);
    manager.configure_client(template).map_err(failed)?;
    let registered = manager.register_client("toolsmith hub", redirect_uri, scopes).await;
    let registered = registered.map_err(|error| {
        let advice = "If the issuer does not register clients, set auth.clientId";
        Refusal::new(Code::UpstreamError, format!("{}. {advice}", failed(error).message))
    })?;
    Ok((registered.client_id, registered.client_secret))
}

fn takes(metadata: &AuthorizationMetadata, method: &str) -> bool {
    let methods = metadata.additional_fields.get("token_endpoint_auth_methods_supported");
    methods.and_then(|methods| methods.as_array()).is_some_and(|all| all.contains(&method.into()))
}

fn failed(error: AuthError) -> Refusal {
    let cause = match error {
        AuthError::DiscoveryRequestFailed { source, .. } => source.to_string(),
        other => other.to_string(),
    };
    Refusal::new(Code::UpstreamError, format!("The sign-in cannot start: {}", cut(&cause, 500)))
}

/// Every URL that discovery and registration come upon passes the address guard.
impl OAuthHttpClient for Outbound {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move {
            let request = reqwest::Request::try_from(request.request)?;
            let client = self.client(request.url(), Redirects::None)?;
            Ok(outbound::read_small(client.execute(request).await).await?)
        })
    }
}
