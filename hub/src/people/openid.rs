//! The hub as a client of an OpenID provider. Every request passes the address guard.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderValue, StatusCode};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;
use toolsmith_authorization::{Flow, GrantError, Provider, ProviderConfig, Tokens};
use toolsmith_rest::{grant, secure_url};

use super::claims::{self, Expected, Members};
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::outbound::{Outbound, Unanswered};
use crate::secrets::keys;
use crate::store::{Claims, ProviderSettings};
use crate::text::cut;

/// The code of an error that is the provider's, and says nothing of the person.
pub(crate) const PROVIDER_UNAVAILABLE: &str = "PROVIDER_UNAVAILABLE";
/// Beside `invalid_grant`, these say that only a new sign-in can go on, such as under a new policy.
const NEEDS_THE_PERSON: [&str; 4] =
    ["access_denied", "consent_required", "interaction_required", "login_required"];
const DISCOVERY_PATH: &str = "/.well-known/openid-configuration";
const TIMEOUT: Duration = Duration::from_secs(8);
/// A refresh and the userinfo after it end within the lease under which they run.
const LONGEST_RENEWAL: Duration = Duration::from_millis(16_500);
/// It is short, so that a browser gets our page about a provider that is down, and is not sent there.
const METADATA_LIFE: Duration = Duration::from_secs(5);
const MOST_PROVIDERS: u32 = 10_000;

/// What the hub uses of a provider's discovery document.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Metadata {
    pub(crate) issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    userinfo_endpoint: Option<String>,
    #[serde(default)]
    pub(crate) scopes_supported: Vec<String>,
}

impl Metadata {
    /// An error says what is wrong, as a clause.
    pub(super) async fn fetch(outbound: &Outbound, issuer: &str) -> Result<Self, String> {
        let check = |what: &str, url: &str| {
            let url = secure_url(what, url).map_err(|error| error.to_string())?;
            outbound.guard.check_url(&url).map_err(|blocked| format!("{what}: {blocked}"))
        };
        let issuer = issuer.trim_end_matches(DISCOVERY_PATH).trim_end_matches('/');
        check("the issuer", issuer)?;
        let url = format!("{issuer}{DISCOVERY_PATH}");
        let asked = grant::ask(&outbound.client, &url, None, None, TIMEOUT.min(outbound.timeout));
        let (status, body) = asked.await.map_err(|failure| match Unanswered::from(failure) {
            Unanswered::Blocked(blocked) => blocked.to_string(),
            _ => format!("at its discovery document, {failure}"),
        })?;
        if status != StatusCode::OK {
            return Err(format!("its {DISCOVERY_PATH} answered {status}"));
        }
        let metadata = Self::deserialize(body)
            .map_err(|_| format!("its {DISCOVERY_PATH} is not an OpenID provider's document"))?;
        if metadata.issuer.trim_end_matches('/') != issuer {
            return Err(format!("the provider calls itself {}", cut(&metadata.issuer, 200)));
        }
        // Only browsers go to this one, so the guard has no say.
        secure_url("its authorization endpoint", &metadata.authorization_endpoint)
            .map_err(|error| error.to_string())?;
        check("its token endpoint", &metadata.token_endpoint)?;
        if let Some(url) = &metadata.userinfo_endpoint {
            check("its userinfo endpoint", url)?;
        }
        Ok(metadata)
    }

    pub(super) fn config(
        &self,
        settings: &ProviderSettings,
        redirect_uri: String,
        outbound: &Outbound,
    ) -> ProviderConfig {
        ProviderConfig {
            authorization_url: self.authorization_endpoint.clone(),
            token_url: self.token_endpoint.clone(),
            issuer: Some(settings.issuer.clone()),
            client_id: settings.client_id.clone(),
            client_secret: settings.client_secret.clone().map(Into::into),
            redirect_uri,
            scope: settings.scopes.join(" "),
            parameters: settings.authorize_params.clone().into_iter().collect(),
            pkce: true,
            client: outbound.client.clone(),
        }
    }
}

pub(super) struct Providers {
    outbound: Outbound,
    /// By issuer. A failure is not kept.
    metadata: moka::future::Cache<String, Metadata>,
    /// By workspace. Each remembers how its provider takes the client's secret.
    clients: Cache<Provider>,
}

impl Providers {
    pub(super) fn new(outbound: Outbound) -> Self {
        let metadata = moka::future::Cache::builder().max_capacity(MOST_PROVIDERS.into());
        Self {
            outbound,
            metadata: metadata.time_to_live(METADATA_LIFE).build(),
            clients: Cache::new(MOST_PROVIDERS, Duration::from_secs(24 * 3600), |_| 1),
        }
    }

    pub(super) async fn get(
        &self,
        workspace_id: &str,
        settings: ProviderSettings,
        redirect_uri: String,
    ) -> Result<OpenId> {
        let fetch = Box::pin(Metadata::fetch(&self.outbound, &settings.issuer));
        let metadata = self.metadata.try_get_with_by_ref(&settings.issuer, fetch).await;
        let metadata = metadata.map_err(|why| failure(&why))?;
        let version = keys::digest(&json!([settings, metadata]).to_string());
        let build = async {
            let config = metadata.config(&settings, redirect_uri, &self.outbound);
            Provider::new(config).map_err(|error| failure(&error.to_string()))
        };
        let oauth = self.clients.get(workspace_id, version, build).await?;
        Ok(OpenId { settings: Arc::new(settings), oauth, userinfo_url: metadata.userinfo_endpoint })
    }
}

/// One workspace's provider, ready to be asked.
#[derive(Clone)]
pub(super) struct OpenId {
    pub(super) settings: Arc<ProviderSettings>,
    pub(super) oauth: Provider,
    userinfo_url: Option<String>,
}

/// What came of asking about a person again.
pub(super) struct Renewal {
    /// The one to keep, whatever else went wrong: the one before it may be spent.
    pub(super) refresh_token: String,
    /// A 401 means that the sign-in is over. Any other error says nothing of the person.
    pub(super) claims: Result<Claims>,
}

impl OpenId {
    pub(super) fn authorization_url<T>(&self, flow: &Flow<T>) -> String {
        self.oauth.authorization_url(flow, &[("nonce", &flow.nonce)])
    }

    /// The person who signed in, and the refresh token if there is one.
    pub(super) async fn redeem<T>(
        &self,
        code: &str,
        flow: &Flow<T>,
    ) -> Result<(Claims, Option<String>)> {
        let tokens = self.oauth.exchange(code, flow).await;
        let tokens = tokens.map_err(|error| failure(&error.to_string()))?;
        let claims = self.claims(&tokens, Expected::Nonce(&flow.nonce), TIMEOUT).await?;
        Ok((claims, tokens.refresh_token))
    }

    /// Run it under a lease, since a refresh token may work only once.
    pub(super) async fn renew(&self, subject: &str, refresh_token: String) -> Renewal {
        let deadline = Instant::now() + LONGEST_RENEWAL;
        match self.oauth.refresh(&refresh_token).await {
            Ok(tokens) => {
                let left = deadline.saturating_duration_since(Instant::now()).min(TIMEOUT);
                let claims = self.claims(&tokens, Expected::Subject(subject), left).await;
                Renewal { refresh_token: tokens.refresh_token.unwrap_or(refresh_token), claims }
            }
            Err(GrantError::InvalidGrant) => Renewal { refresh_token, claims: Err(ended()) },
            Err(GrantError::Refused(code)) if NEEDS_THE_PERSON.contains(&&*code) => {
                Renewal { refresh_token, claims: Err(ended()) }
            }
            Err(other) => Renewal { refresh_token, claims: Err(failure(&other.to_string())) },
        }
    }

    async fn claims(
        &self,
        tokens: &Tokens,
        expected: Expected<'_>,
        timeout: Duration,
    ) -> Result<Claims> {
        let now = Timestamp::now().as_duration().as_secs_f64();
        let read = |token| claims::of_id_token(token, &self.settings, expected, now);
        let in_token = tokens.id_token.as_deref().map(read).transpose().map_err(failure)?;
        let subject = match (&in_token, expected) {
            (Some(claims), _) => claims::text(claims, "sub").unwrap_or_default().to_owned(),
            (None, Expected::Subject(subject)) => subject.to_owned(),
            (None, Expected::Nonce(_)) => return Err(failure("it sent no ID token")),
        };
        let (mut sources, groups_claim) = (Vec::from_iter(in_token), &self.settings.groups_claim);
        if !sources.iter().any(|claims| claims::are_whole(claims, groups_claim)) {
            sources.extend(self.userinfo(&tokens.access_token, &subject, timeout).await?);
        }
        if sources.is_empty() {
            // The person's groups cannot be read again, so the old ones must not go on counting.
            return Err(ended());
        }
        Ok(claims::merge(&subject, &sources, groups_claim))
    }

    /// `None` if there is no such endpoint, or if it does not take this token.
    async fn userinfo(
        &self,
        access_token: &str,
        subject: &str,
        timeout: Duration,
    ) -> Result<Option<Members>> {
        let Some(url) = &self.userinfo_url else { return Ok(None) };
        let bearer = HeaderValue::try_from(format!("Bearer {access_token}"));
        let mut bearer = bearer.map_err(|_| failure("its access token is not valid"))?;
        bearer.set_sensitive(true);
        let asked =
            grant::ask(&self.oauth.config().client, url, None, Some(&bearer), timeout).await;
        match asked.map_err(|why| failure(&format!("at its userinfo endpoint, {why}")))? {
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => Ok(None),
            (StatusCode::OK, Value::Object(claims)) => match claims::text(&claims, "sub") {
                Some(named) if named == subject => Ok(Some(claims)),
                _ => Err(failure("its userinfo is of someone else")),
            },
            (StatusCode::OK, _) => Err(failure("its userinfo is not JSON")),
            (status, _) => Err(failure(&format!("its userinfo endpoint answered {status}"))),
        }
    }
}

fn ended() -> Error {
    Error::unauthorized("Your company's provider has ended this sign-in. Sign in again")
}

/// The provider is down, slow or wrongly set. `why` holds no secret.
fn failure(why: &str) -> Error {
    tracing::warn!(why, "a workspace's OpenID provider failed");
    let message = format!(
        "Your company's sign-in provider is down, slow or wrongly set: {why}. Try again shortly, \
         and tell an admin if it goes on. The workspace's keys still work"
    );
    Error::new(StatusCode::SERVICE_UNAVAILABLE, PROVIDER_UNAVAILABLE, message)
}
