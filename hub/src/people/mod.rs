//! People: who they are, as their workspace's OpenID provider says.
//!
//! A person is signed in either in an MCP client (`clients`), for which the hub is an authorization
//! server, or in a browser (`browsers`). Each sign-in has a refresh token of its own from the
//! provider, so that it ends when the provider ends that one.

mod browsers;
mod claims;
mod clients;
pub(crate) mod connections;
mod openid;

use std::sync::Arc;

use axum::http::StatusCode;
use axum::http::request::Parts;
use jiff::SignedDuration;
use toolsmith_authorization::{AuthorizationServer, CALLBACK_PATH, Config, Flow, Key, Params};
use toolsmith_authorization::{Problem, Response};

use crate::error::{Error, Result};
use crate::outbound::Outbound;
use crate::secrets::keys;
use crate::store::{Person, ProviderSettings, Store};
pub(crate) use browsers::{BROWSER, Visitor};
pub(crate) use clients::Bearer;
pub(crate) use openid::{Metadata, PROVIDER_UNAVAILABLE};
use openid::{OpenId, Providers};

/// How long a sign-in lasts when the provider gives no refresh token to ask about the person again.
const UNCHECKED_LENGTH: SignedDuration = SignedDuration::from_hours(24);

pub(crate) struct People {
    store: Store,
    outbound: Outbound,
    /// With no trailing slash.
    public_url: String,
    /// There is none unless the public URL is https, or on loopback.
    server: Option<AuthorizationServer>,
    /// A digest of the key that the server was made with.
    key_digest: String,
    providers: Providers,
}

impl People {
    pub(crate) async fn new(
        store: Store,
        outbound: Outbound,
        public_url: &str,
    ) -> anyhow::Result<Self> {
        let secret = store.ensure_signing_key().await?;
        let (key, key_digest) = (Key::new(secret.as_bytes())?, keys::digest(&secret));
        let public_url = public_url.trim_end_matches('/').to_owned();
        let server = AuthorizationServer::new(Config {
            public_url: public_url.clone(),
            store: Arc::new(store.clone()),
            signing_key: key.clone(),
            storage_key: key,
        });
        let providers = Providers::new(outbound.clone());
        Ok(Self { store, outbound, public_url, server: server.ok(), key_digest, providers })
    }

    /// Fails if `move` has brought another hub's signing key since this replica started.
    pub(crate) async fn check_key(&self) -> Result<()> {
        match keys::digest(&self.store.signing_key().await?) == self.key_digest {
            true => Ok(()),
            false => Err(Error::unavailable("Another hub's data was moved here: restart the hub")),
        }
    }

    /// It also carries any other OAuth flow of a browser's.
    pub(crate) fn server(&self) -> Result<&AuthorizationServer> {
        self.server.as_ref().ok_or_else(|| {
            Error::conflict(
                "People can sign in only if the hub's --public-url is https, or on loopback",
            )
        })
    }

    /// Each workspace has its own. At a shared one, a rogue provider could send the browser on to
    /// another workspace's provider, and then be handed that one's code.
    pub(crate) fn redirect_uri(&self, workspace_id: &str) -> String {
        format!("{}{CALLBACK_PATH}/{workspace_id}", self.public_url)
    }

    /// The address of a person's own page. Their other pages are below it.
    pub(crate) fn sign_in_url(&self, workspace_id: &str) -> String {
        format!("{}/panel/me/{workspace_id}", self.public_url)
    }

    pub(crate) fn mcp_url(&self, agent_id: &str) -> String {
        format!("{}/agents/{agent_id}/mcp", self.public_url)
    }

    /// Asks an issuer what it is now, for an admin who is setting it.
    pub(crate) async fn discover(&self, issuer: &str) -> Result<Metadata> {
        self.server()?;
        let found = Metadata::fetch(&self.outbound, issuer).await;
        found.map_err(|why| Error::invalid_field("issuer", why))
    }

    /// Fails if these settings could sign nobody in.
    pub(crate) fn check(
        &self,
        workspace_id: &str,
        settings: &ProviderSettings,
        metadata: &Metadata,
    ) -> Result<()> {
        let config = metadata.config(settings, self.redirect_uri(workspace_id), &self.outbound);
        let checked = toolsmith_authorization::Provider::new(config).map(drop);
        checked.map_err(|why| Error::invalid_field("authorizeParams", why.to_string()))
    }

    async fn provider(&self, workspace_id: &str) -> Result<OpenId> {
        let settings = self.store.read(workspace_id).provider().await?.ok_or_else(|| {
            let message = "People cannot sign in here. An admin can turn that on in Settings";
            Error::new(StatusCode::NOT_FOUND, "NOT_FOUND", message)
        })?;
        self.providers.get(workspace_id, settings, self.redirect_uri(workspace_id)).await
    }

    /// Sends the flow's browser to the provider.
    async fn send<T>(&self, workspace_id: &str, flow: &Flow<T>) -> Result<Response> {
        Ok(flow.redirect(&self.provider(workspace_id).await?.authorization_url(flow)))
    }

    /// The person whom the provider sent back, with its refresh token. `None` if it refused them.
    async fn receive<T>(
        &self,
        workspace_id: &str,
        flow: &Flow<T>,
        request: &Parts,
    ) -> Result<Option<(Person, Option<String>)>, Problem> {
        let (provider, query) = (self.provider(workspace_id).await?, Params::of_query(request)?);
        let Some(code) = provider.oauth.code(&query)? else { return Ok(None) };
        let attempt = self.server()?.throttle().attempt(request)?;
        let (claims, refresh_token) = provider.redeem(code, flow).await?;
        attempt.succeeded();
        let person =
            self.store.note_person(workspace_id, &provider.settings.issuer, &claims).await?;
        Ok(Some((person, refresh_token)))
    }
}

/// For a browser that returns from one workspace's provider with another's flow.
fn mixed_up() -> Problem {
    let why = "The answer came from another provider than the one at which the sign-in began.";
    Problem::new(StatusCode::BAD_REQUEST, "This sign-in cannot go on", why)
}
