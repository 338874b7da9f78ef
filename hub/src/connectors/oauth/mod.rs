//! The hub as an OAuth client, for a connector of any kind: the authorization code flow with PKCE,
//! and the tokens that it gives. Each kind finds its own issuer, and begins an [`Attempt`] there.

pub(super) mod echoes;
pub(crate) mod sign_in;
pub(super) mod tokens;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Connector, Connectors, has_changed, origin_of};
use crate::error::{Error, Result};
use crate::store::{Actor, Change, StoredConnector};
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
    /// Set if the tokens are to be this person's own.
    pub(crate) person_id: Option<String>,
    /// Whether it asked for `offline_access`.
    #[serde(default)]
    pub(crate) is_offline: bool,
    /// The address that the tokens are for.
    pub(super) url: Option<String>,
    pub(super) destination: Option<String>,
    pub(super) client: Client,
    /// Where the browser was sent, if the settings named that and no metadata tells of the issuer.
    pub(super) authorization_origin: Option<String>,
    pub(super) redirect_uri: String,
    pub(super) verifier: String,
    pub(super) issuer: Option<String>,
    /// The issuer has said that it names itself in the callback (RFC 9207).
    pub(super) names_issuer: bool,
}

/// What the authorization server puts in the callback's query.
#[derive(Deserialize)]
pub(crate) struct Callback {
    pub(crate) state: String,
    pub(crate) code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
}

/// A sign-in that a person can now begin.
pub(crate) struct Started {
    pub(crate) url: Url,
    pub(super) state: String,
    pub(super) attempt: Attempt,
    pub(super) issuer: Issuer,
    pub(crate) expires_at: Timestamp,
}

impl Started {
    /// Makes it a person's own, under the `state` of a flow that only their browser can resume.
    pub(crate) fn make_personal(&mut self, person_id: &str, state: &str) {
        let pairs = self.url.query_pairs().into_owned().filter(|(name, _)| name != "state");
        let pairs = Vec::from_iter(pairs);
        self.url.query_pairs_mut().clear().extend_pairs(pairs).append_pair("state", state);
        (self.attempt.person_id, self.state) = (Some(person_id.to_owned()), state.to_owned());
    }

    /// Has it wait for its callback, unless the connector is no longer as it was when `prepared`.
    pub(crate) async fn store<C: Connector>(
        &self,
        change: &Change,
        prepared: &StoredConnector<C>,
    ) -> Result<()> {
        let mut current = change.connector::<C>(&prepared.id).await?;
        let (now, then) = (&current.settings, &prepared.settings);
        if (now.url(), now.auth()) != (then.url(), then.auth()) {
            return Err(has_changed());
        }
        if current.settings.bind_to(&self.issuer)? {
            change.put_connector(&mut current).await?;
        }
        let owner = (current.id.as_str(), self.attempt.person_id.as_deref());
        change.add_attempt(owner, &self.state, &self.attempt, self.expires_at).await
    }
}

impl Attempt {
    /// Where its code will be sent.
    pub(crate) fn token_url(&self) -> &str {
        &self.client.token_endpoint
    }

    /// Tokens must not go to an address that was set while they were being fetched.
    pub(crate) fn check_is_for(&self, connector: &impl Connector) -> Result<()> {
        let (url, auth) = (connector.url(), connector.auth());
        if auth.is_oauth()
            && self.url.as_ref().is_none_or(|begun| begun == url)
            && self.destination.as_ref().is_none_or(|begun| *begun == auth.destination(url))
        {
            return Ok(());
        }
        Err(Error::conflict("The connector was changed during the sign-in. Start it again"))
    }

    /// All connectors share one callback, so an issuer could pass the browser on to another, and be
    /// handed that one's code (RFC 9207).
    fn is_answered_by(&self, named: Option<&str>) -> bool {
        match (named, &self.issuer, &self.authorization_origin) {
            (Some(named), Some(issuer), _) => named == issuer,
            (Some(named), None, Some(origin)) => {
                [origin, &origin_of(&self.client.token_endpoint)].contains(&&origin_of(named))
            }
            (named, ..) => named.is_some() || !self.names_issuer,
        }
    }
}

impl Callback {
    /// Uses up its `state`.
    pub(crate) async fn take_attempt(&self, shared: &Connectors) -> Result<Attempt> {
        shared.store.take_attempt(&self.state).await?.ok_or_else(|| {
            Error::invalid("This sign-in is unknown, already used or out of date. Start it again")
        })
    }
}

fn unknown_actor() -> Actor {
    Actor::hub("A sign-in")
}

/// Trades the callback's code for tokens.
pub(crate) async fn redeem(
    shared: &Connectors,
    attempt: &Attempt,
    callback: Callback,
) -> Result<Grant> {
    if !attempt.is_answered_by(callback.iss.as_deref()) {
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
    let mut granted = tokens::request(&shared.outbound, attempt.client.clone(), &form).await;
    // With no metadata, nothing says how the issuer takes the secret. The grant remembers the way.
    let is_guess = attempt.authorization_origin.is_some() && attempt.client.secret.is_some();
    if is_guess && granted.as_ref().is_err_and(|first| !first.is_spent && !first.is_passing()) {
        let client = Client { posts_secret: true, ..attempt.client.clone() };
        granted = tokens::request(&shared.outbound, client, &form).await.or(granted);
    }
    let mut grant = granted.map_err(|declined| declined.refusal)?;
    grant.destination.clone_from(&attempt.destination);
    Ok(grant)
}
