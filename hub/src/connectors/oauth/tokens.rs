//! OAuth tokens: fetched with a code, stored, and refreshed when they run out.

use std::time::Duration;

use axum::http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolsmith_runtime::outbound::grant;
use toolsmith_runtime::{Code, Refusal};

use super::Issuer;
use crate::connectors::Connectors;
use crate::error::Error;
use crate::outbound::{Outbound, Unanswered};
use crate::secrets::Scrubber;
use crate::store::{Actor, Store, StoredConnector, Tokens};
use crate::text::cut;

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
}

#[derive(Clone)]
pub(in crate::connectors) struct Token {
    pub(in crate::connectors) access: String,
    /// All of the grant's, for scrubbing.
    pub(in crate::connectors) secrets: Vec<String>,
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
        Token { access: self.access_token.clone(), secrets }
    }

    fn is_usable(&self, refused: Option<&Token>) -> bool {
        // With no way to refresh it, a token is used until the server refuses it.
        let is_due = self.refresh_token.is_some()
            && self.refresh_at.is_some_and(|due| due <= Timestamp::now().as_second());
        !is_due && refused.is_none_or(|refused| refused.access != self.access_token)
    }
}

/// The connector's access token, refreshed first if it is due or is the one that was `refused`.
///
/// An issuer revokes the whole grant if a refresh token is used twice. So whoever refreshes first
/// takes a lease in the database, and all others, on any replica, wait for the tokens that it stores.
pub(in crate::connectors) async fn current<C>(
    shared: &Connectors,
    connector: &StoredConnector<C>,
    refused: Option<&Token>,
) -> Result<Token, NoToken> {
    let wait = async {
        loop {
            let stored =
                shared.store.read(&connector.workspace_id).tokens::<Grant>(&connector.id).await?;
            let stored =
                stored.ok_or_else(|| NoToken::SignedOut("Nobody has signed in yet".into()))?;
            if stored.grant.is_usable(refused) {
                return Ok(stored.grant.token());
            }
            if !stored.is_leased {
                // A task of its own: once the old token is spent, the new one must be stored.
                let (store, outbound) = (shared.store.clone(), shared.outbound.clone());
                let task = tokio::spawn(refresh_once(
                    store,
                    outbound,
                    connector.workspace_id.clone(),
                    stored,
                ));
                if let Some(token) = task.await.map_err(Error::internal)?? {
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
    stored: Tokens<Grant>,
) -> Result<Option<Token>, NoToken> {
    let begin = || store.change(&workspace_id, Actor::hub("A token's refresh"), "refresh_token");
    let change = begin().await?;
    if !change.lease_tokens(&stored, Timestamp::now() + outbound.timeout + LEASE_MARGIN).await? {
        return Ok(None);
    }
    change.commit_unrecorded().await?;

    let outcome = refresh(&outbound, stored.grant.clone()).await;
    // The old grant stays stored after a failure, so a passing fault mends itself at the next call.
    let grant = outcome.as_ref().unwrap_or(&stored.grant);
    let keep = async || {
        let change = begin().await?;
        change.renew_tokens(&stored, grant).await?;
        change.commit_unrecorded().await
    };
    for _ in 0..STORE_ATTEMPTS {
        if keep().await.is_ok() {
            break;
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    outcome.map(|fresh| Some(fresh.token()))
}

async fn refresh(outbound: &Outbound, grant: Grant) -> Result<Grant, NoToken> {
    let Some(spent) = grant.refresh_token else {
        return Err(NoToken::SignedOut("The token has run out".into()));
    };
    let form = [("grant_type", "refresh_token"), ("refresh_token", &spent)];
    let fresh = request(outbound, grant.client, &form).await.map_err(|refusal| {
        let why = format!("The token could not be refreshed. {}", refusal.message);
        // An issuer that is down or slow has not ended the sign-in.
        if refusal.retryable || refusal.code == Code::UpstreamTimeout {
            Refusal::new(Code::UpstreamError, why).retryable(true).into()
        } else {
            NoToken::SignedOut(why)
        }
    })?;
    Ok(Grant { refresh_token: fresh.refresh_token.clone().or(Some(spent)), ..fresh })
}

/// Asks the token endpoint. `form` is the grant type, then its secret members.
pub(super) async fn request(
    outbound: &Outbound,
    client: Client,
    form: &[(&str, &str)],
) -> Result<Grant, Refusal> {
    let (status, answer) = post(outbound, &client, form).await?;
    let text = |name: &str| answer[name].as_str().filter(|text| !text.is_empty());
    let Some((token, life)) = grant::granted(&answer).filter(|_| status.is_success()) else {
        let secrets = form.iter().skip(1).map(|(_, value)| *value).chain(client.secret.as_deref());
        let reason = text("error").unwrap_or("no token");
        let reason = cut(&secrets.collect::<Scrubber>().text(reason), 100);
        let message =
            format!("The authorization server answered HTTP {}: {reason}", status.as_u16());
        let is_passing = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        return Err(Refusal::new(Code::UpstreamError, message).retryable(is_passing));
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
