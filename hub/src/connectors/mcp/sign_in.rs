//! Begins a sign-in to a remote MCP server, at the issuer that the server names.
//!
//! rmcp finds the authorization server and registers the hub there. What is stored between the
//! steps has types of our own, since it must outlive any version of that library.

use std::sync::Arc;

use jiff::Timestamp;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, InMemoryStateStore, OAuthClientConfig,
    OAuthHttpClient, OAuthHttpClientFuture, OAuthHttpRequest, StateStore,
};
use toolsmith_runtime::{Code, Refusal};
use url::Url;

use super::Remote;
use crate::connectors::oauth::{Attempt, Client, Issuer, Started, TIME_TO_SIGN_IN};
use crate::connectors::{Auth, Connectors};
use crate::error::{Error, Result};
use crate::outbound::Outbound;
use crate::secrets::HoldsSecrets;
use crate::store::{Actor, StoredConnector};
use crate::text::cut;

const LARGEST_METADATA: usize = 1 << 20;

/// Finds the issuer, and registers the hub there if need be. Nothing is stored.
pub(super) async fn prepare(
    shared: &Connectors,
    server: &StoredConnector<Remote>,
    actor: Actor,
) -> Result<Started> {
    let prepared = shared.outbound.in_time(authorize_url(shared, server, actor)).await;
    Ok(prepared.map_err(|refusal| server.settings.scrubber().refusal(refusal))?)
}

async fn authorize_url(
    shared: &Connectors,
    server: &StoredConnector<Remote>,
    actor: Actor,
) -> Result<Started, Refusal> {
    let Auth::Oauth { client_id, client_secret, scopes, authorize_params, .. } =
        &server.settings.auth
    else {
        return Err(Refusal::invalid(
            "This server's credential is not OAuth, so there is no sign-in",
        ));
    };
    let (mut manager, metadata) = find_issuer(&shared.outbound, &server.settings.url).await?;
    let issuer = Issuer::new(metadata.issuer.clone(), &metadata.token_endpoint);
    let issuer = issuer.ok_or_else(|| Error::internal("a checked URL is not valid"))?;
    if let Some(bound) = server.settings.issuer.as_ref().filter(|bound| !bound.is(&issuer)) {
        let why = format!(
            "The server now names another authorization server than the one at {} that the client \
             secret is for, so the secret was not sent. If that is right, save the id and the secret \
             of a client of the new one, at {}",
            bound.token_origin, issuer.token_origin
        );
        return Err(Refusal::new(Code::UpstreamError, why));
    }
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
        connector_id: server.id.clone(),
        actor,
        person_id: None,
        is_offline,
        url: Some(server.settings.url.clone()),
        destination: Some(server.settings.auth.destination(&server.settings.url)),
        authorization_origin: None,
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
    Ok(Started { url, state, attempt, issuer, expires_at: Timestamp::now() + TIME_TO_SIGN_IN })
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
    let refused = |why: String| Refusal::new(Code::UpstreamError, why);
    for endpoint in [&metadata.authorization_endpoint, &metadata.token_endpoint] {
        let url =
            outbound.guard.parse_secure_url("An endpoint of the authorization server", endpoint);
        url.map_err(|error| refused(error.to_string()))?;
    }
    // One that does not state it may ignore the challenge, and then a stolen code is enough.
    if !metadata.code_challenge_methods_supported.iter().flatten().any(|method| method == "S256") {
        let why = "The authorization server does not support PKCE: its metadata must list S256 in \
            code_challenge_methods_supported";
        return Err(refused(why.into()));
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
        Box::pin(
            async move { Ok(self.fetch(request.request.map(Into::into), LARGEST_METADATA).await?) },
        )
    }
}
