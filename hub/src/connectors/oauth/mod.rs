//! The hub as an OAuth client, for a connector of any kind: the authorization code flow with PKCE,
//! and the tokens that it gives. Each kind finds its own issuer, and begins an [`Attempt`] there.

pub(super) mod tokens;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Auth, Connectors};
use crate::error::{Error, Result};
use crate::store::Actor;
use crate::text::cut;
pub(crate) use tokens::Grant;
pub(super) use tokens::{Client, NoToken};

pub(super) const TIME_TO_SIGN_IN: SignedDuration = SignedDuration::from_mins(10);

/// An authorization server, as a client's secret is bound to one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Issuer {
    /// Its identifier (RFC 8414), if that is known.
    id: Option<String>,
    /// The origin of its token endpoint, which is where the secret goes.
    pub(crate) token_origin: String,
}

impl Issuer {
    pub(super) fn new(id: Option<String>, token_endpoint: &str) -> Option<Self> {
        let token_origin = Url::parse(token_endpoint).ok()?.origin().ascii_serialization();
        Some(Self { id, token_origin })
    }

    /// Whether a secret that is bound to it may go to `other`. Tenants may share an origin.
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.token_origin == other.token_origin && (self.id.is_none() || self.id == other.id)
    }
}

/// A sign-in that waits for its callback.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attempt {
    pub(crate) workspace_id: String,
    #[serde(alias = "serverId")]
    pub(crate) connector_id: String,
    /// Whoever began it.
    #[serde(default = "unknown_actor")]
    pub(crate) actor: Actor,
    /// Whether it asked for `offline_access`.
    #[serde(default)]
    pub(crate) is_offline: bool,
    /// The address that the tokens are for.
    pub(super) url: Option<String>,
    pub(super) client: Client,
    pub(super) redirect_uri: String,
    pub(super) verifier: String,
    pub(super) issuer: Option<String>,
    /// The issuer has said that it names itself in the callback (RFC 9207).
    pub(super) names_issuer: bool,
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
    pub(crate) issuer: Issuer,
    pub(crate) expires_at: Timestamp,
}

impl Attempt {
    /// Tokens must not go to an address that was set while they were being fetched.
    pub(crate) fn check_is_for(&self, url: &str, auth: &Auth) -> Result<()> {
        if auth.is_oauth() && self.url.as_ref().is_none_or(|begun| begun == url) {
            return Ok(());
        }
        Err(Error::conflict("The connector was changed during the sign-in. Start it again"))
    }
}

fn unknown_actor() -> Actor {
    Actor::hub("A sign-in")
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
