//! OAuth tokens: fetched with a code, stored, and refreshed when they run out.

use std::time::Duration;

use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolsmith_runtime::outbound::grant;
use toolsmith_runtime::{Code, Refusal};

use super::Issuer;
use crate::connectors::{Auth, Connectors};
use crate::error::Error;
use crate::outbound::{Outbound, Unanswered};
use crate::secrets::Scrubber;
use crate::store::{Actor, Held, Slot, Store};
use crate::text::cut;

pub(in crate::connectors) const NOT_YET: &str = "No account is connected yet";
/// A token is replaced this many seconds before its end, or halfway if it is a short one.
const EARLY_SECONDS: i64 = 30;
/// How much longer than the request to the issuer a lease lasts, to store what that gives.
const LEASE_MARGIN: Duration = Duration::from_secs(10);
/// How often a call looks whether another's refresh has ended.
const POLL: Duration = Duration::from_millis(50);
/// New tokens exist nowhere else, so storing them outlasts a short absence of the database.
const STORE_ATTEMPTS: usize = 300;

/// The hub as a client of one authorization server.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::connectors) struct Client {
    pub(in crate::connectors) id: String,
    pub(in crate::connectors) secret: Option<String>,
    /// The server takes the secret in the form, and not as `Authorization`.
    pub(in crate::connectors) posts_secret: bool,
    pub(in crate::connectors) token_endpoint: String,
    /// What the tokens are for (RFC 8707). Empty if the issuer is not told.
    pub(in crate::connectors) resource: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Grant {
    client: Client,
    access_token: String,
    refresh_token: Option<String>,
    /// Unix seconds.
    refresh_at: Option<i64>,
    /// The connector's, when the sign-in began. Earlier versions stored none.
    pub(super) destination: Option<String>,
}

#[derive(Clone)]
pub(in crate::connectors) struct Token {
    pub(in crate::connectors) access: String,
    /// All of the grant's, for scrubbing.
    pub(in crate::connectors) secrets: Vec<String>,
    destination: Option<String>,
}

impl Token {
    pub(in crate::connectors) fn is_for(&self, destination: &str) -> bool {
        self.destination.as_ref().is_none_or(|own| own == destination)
    }
}

/// Why the token endpoint gave no tokens.
pub(super) struct Declined {
    pub(super) refusal: Refusal,
    /// It said that the code or the refresh token is no longer valid.
    pub(super) is_spent: bool,
}

impl Declined {
    /// An issuer that is down or slow has said nothing of the grant or the client.
    pub(super) fn is_passing(&self) -> bool {
        self.refusal.retryable || self.refusal.code == Code::UpstreamTimeout
    }
}

impl Client {
    /// People stay connected when an admin changes the secret of the client that they signed in with.
    fn with_secret_of(mut self, auth: &Auth) -> Self {
        if let Auth::Oauth { token_url: Some(url), client_id: Some(id), client_secret, .. } = auth
            && (url.trim(), id) == (&self.token_endpoint, &self.id)
        {
            self.secret.clone_from(client_secret);
        }
        self
    }
}

/// Why there is no token to send.
pub(in crate::connectors) enum NoToken {
    /// A person must sign in, for this reason.
    SignedOut(String),
    /// The issuer or the database has failed, and the sign-in stands.
    Failed(Refusal),
}

impl From<Refusal> for NoToken {
    fn from(refusal: Refusal) -> Self {
        Self::Failed(refusal)
    }
}

impl From<Error> for NoToken {
    fn from(error: Error) -> Self {
        Self::Failed(error.into())
    }
}

impl Grant {
    /// The issuer that gave it, as far as a grant tells.
    pub(crate) fn issuer(&self) -> Option<Issuer> {
        Issuer::new(None, &self.client.token_endpoint)
    }

    pub(crate) fn can_be_refreshed(&self) -> bool {
        self.refresh_token.is_some()
    }

    fn token(&self) -> Token {
        let optional = self.refresh_token.iter().chain(&self.client.secret);
        let secrets = optional.chain([&self.access_token]).cloned().collect();
        Token { access: self.access_token.clone(), secrets, destination: self.destination.clone() }
    }

    fn is_usable(&self, refused: Option<&str>) -> bool {
        // With no way to refresh it, a token is used until the server refuses it.
        let is_due = self.refresh_token.is_some()
            && self.refresh_at.is_some_and(|due| due <= Timestamp::now().as_second());
        !is_due && refused != Some(&self.access_token)
    }
}

/// The slot's access token, refreshed first if it is due or is the one that was `refused`.
///
/// An issuer revokes the whole grant if a refresh token is used twice. So whoever refreshes first
/// takes a lease in the database, and all others, on any replica, wait for the tokens that it stores.
pub(in crate::connectors) async fn current(
    shared: &Connectors,
    workspace_id: &str,
    slot: &Slot,
    auth: &Auth,
    refused: Option<&str>,
) -> Result<Token, NoToken> {
    let is_personal = matches!(slot, Slot::Personal { .. });
    let wait = async {
        loop {
            let held = shared.store.held::<Grant>(slot).await?;
            let why = if is_personal { NOT_YET } else { "Nobody has signed in yet" };
            let mut held = held.ok_or_else(|| NoToken::SignedOut(why.into()))?;
            if held.secret.is_usable(refused) {
                return Ok(held.secret.token());
            }
            if !held.is_leased {
                held.secret.client = held.secret.client.with_secret_of(auth);
                // A task of its own: once the old token is spent, the new one must be stored.
                let (store, outbound) = (shared.store.clone(), shared.outbound.clone());
                let task =
                    refresh_once(store, outbound, workspace_id.to_owned(), held, is_personal);
                if let Some(token) = tokio::spawn(task).await.map_err(Error::internal)?? {
                    return Ok(token);
                }
            }
            tokio::time::sleep(POLL).await;
        }
    };
    shared.outbound.in_time(wait).await
}

/// `None` if another has taken the lease first.
async fn refresh_once(
    store: Store,
    outbound: Outbound,
    workspace_id: String,
    held: Held<Grant>,
    is_personal: bool,
) -> Result<Option<Token>, NoToken> {
    let Some(spent) = held.secret.refresh_token.clone() else {
        return Err(NoToken::SignedOut("The token has run out".into()));
    };
    let begin = || store.change(&workspace_id, Actor::hub("A token's refresh"), "refresh_token");
    let change = begin().await?;
    if !change.lease(&held, Timestamp::now() + outbound.timeout + LEASE_MARGIN).await? {
        return Ok(None);
    }
    change.commit_unrecorded().await?;

    let form = [("grant_type", "refresh_token"), ("refresh_token", &spent)];
    let outcome = request(&outbound, held.secret.client.clone(), &form).await.map(|fresh| Grant {
        refresh_token: fresh.refresh_token.clone().or(Some(spent)),
        destination: held.secret.destination.clone(),
        ..fresh
    });
    let keep = async || {
        let change = begin().await?;
        match &outcome {
            Ok(fresh) => change.renew(&held, fresh).await?,
            // The person's page must not go on listing it.
            Err(declined) if declined.is_spent && is_personal => change.discard(&held).await?,
            // The old grant stays, so a passing fault mends itself at the next call.
            Err(_) => change.renew(&held, &held.secret).await?,
        }
        change.commit_unrecorded().await
    };
    for _ in 0..STORE_ATTEMPTS {
        if keep().await.is_ok() {
            break;
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    outcome.map(|fresh| Some(fresh.token())).map_err(|declined| {
        let why = format!("The token could not be refreshed. {}", declined.refusal.message);
        match declined.is_passing() {
            true => Refusal::new(Code::UpstreamError, why).retryable(true).into(),
            false => NoToken::SignedOut(why),
        }
    })
}

/// Asks the token endpoint. `form` is the grant type, then its secret members.
pub(super) async fn request(
    outbound: &Outbound,
    client: Client,
    form: &[(&str, &str)],
) -> Result<Grant, Declined> {
    let unanswered = |why: Unanswered| Declined { refusal: why.into(), is_spent: false };
    let (status, answer) = post(outbound, &client, form).await.map_err(unanswered)?;
    let text = |name: &str| answer[name].as_str().filter(|text| !text.is_empty());
    let Some((token, life)) = grant::granted(&answer).filter(|_| status.is_success()) else {
        let secrets = form.iter().skip(1).map(|(_, value)| *value).chain(client.secret.as_deref());
        let reason = text("error").unwrap_or("no token");
        let reason = cut(&secrets.collect::<Scrubber>().text(reason), 100);
        let message =
            format!("The authorization server answered HTTP {}: {reason}", status.as_u16());
        let is_passing = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        let refusal = Refusal::new(Code::UpstreamError, message).retryable(is_passing);
        return Err(Declined { refusal, is_spent: !is_passing && reason == "invalid_grant" });
    };
    let seconds = life.and_then(|life| i64::try_from(life.as_secs()).ok());
    let good_for = |seconds: i64| seconds - EARLY_SECONDS.min(seconds / 2);
    Ok(Grant {
        access_token: token.secret().to_owned(),
        refresh_token: text("refresh_token").map(str::to_owned),
        refresh_at: seconds
            .filter(|&seconds| seconds > 0)
            .map(|seconds| Timestamp::now().as_second().saturating_add(good_for(seconds))),
        client,
        destination: None,
    })
}

async fn post(
    outbound: &Outbound,
    client: &Client,
    form: &[(&str, &str)],
) -> Result<(StatusCode, Value), Unanswered> {
    let (mut form, mut basic) = (form.to_vec(), None);
    if !client.resource.is_empty() {
        form.push(("resource", &client.resource));
    }
    match client.secret.as_deref() {
        None => form.push(("client_id", &client.id)),
        Some(secret) if client.posts_secret => {
            form.extend([("client_id", client.id.as_str()), ("client_secret", secret)]);
        }
        Some(secret) => basic = grant::basic(&client.id, &secret.into()),
    }
    let (url, timeout) = (&client.token_endpoint, outbound.timeout);
    Ok(grant::ask(&outbound.client, url, Some(&form), basic.as_ref(), timeout).await?)
}
