//! OAuth tokens: fetched with a code, stored, and refreshed when they run out.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{StatusCode, header};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Mutex;
use toolsmith_runtime::{Code, Refusal};
use url::Url;
use url::form_urlencoded::byte_serialize;

use super::Remote;
use super::failure::Failure;
use crate::error::Error;
use crate::hub::Hub;
use crate::outbound::{self, Outbound, Redirects};
use crate::secrets::Scrubber;
use crate::store::Connector;
use crate::text::cut;

/// A token is replaced this many seconds before its end, or halfway if it is a short one.
const EARLY_SECONDS: i64 = 30;
/// Longer than any timeout, so that a lock is never dropped while it is held.
const LOCK_IDLE: Duration = Duration::from_secs(2 * 3600);

/// The hub as a client of one authorization server.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Client {
    pub(super) id: String,
    pub(super) secret: Option<String>,
    /// The server takes the secret in the form, and not as `Authorization`.
    pub(super) posts_secret: bool,
    pub(super) token_endpoint: String,
    /// What the tokens are for (RFC 8707).
    pub(super) resource: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Grant {
    client: Client,
    access_token: String,
    refresh_token: Option<String>,
    /// Unix seconds.
    refresh_at: Option<i64>,
}

#[derive(Clone)]
pub(super) struct Token {
    pub(super) access: String,
    /// All of the grant's, for scrubbing.
    pub(super) secrets: Vec<String>,
}

/// One lock for each server: an issuer revokes the whole grant if a refresh token is used twice.
pub(super) struct RefreshLocks(moka::future::Cache<String, Arc<Mutex<()>>>);

impl Default for RefreshLocks {
    fn default() -> Self {
        Self(moka::future::Cache::builder().time_to_idle(LOCK_IDLE).build())
    }
}

impl Grant {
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

/// The server's access token, refreshed first if it is due or is the one that was `refused`.
pub(super) async fn current(
    hub: &Hub,
    server: &Connector<Remote>,
    refused: Option<&Token>,
) -> Result<Token, Failure> {
    let stored = async || {
        let grant = hub.store.grant::<Grant>(&server.id).await?;
        grant.ok_or_else(|| Failure::signed_out("Nobody has signed in yet"))
    };
    let grant = stored().await?;
    if grant.is_usable(refused) {
        return Ok(grant.token());
    }
    let lock = hub.remotes.refreshing.0.get_with_by_ref(&server.id, async { Arc::default() }).await;
    let turn = hub.outbound.in_time(async { Ok::<_, Failure>(lock.lock_owned().await) }).await?;
    let grant = stored().await?;
    if grant.is_usable(refused) {
        return Ok(grant.token());
    }

    // A task of its own: once the old token is spent, the new one must be stored, caller or none.
    let (store, outbound, id) = (hub.store.clone(), hub.outbound.clone(), server.id.clone());
    let refreshed = tokio::spawn(async move {
        let _turn = turn;
        let fresh = refresh(&outbound, grant).await?;
        store.renew_grant(&id, &fresh).await?;
        Ok(fresh.token())
    });
    refreshed.await.map_err(Error::internal)?
}

/// The old grant stays stored after a failure, so a passing fault mends itself at the next call.
async fn refresh(outbound: &Outbound, grant: Grant) -> Result<Grant, Failure> {
    let Some(spent) = grant.refresh_token else {
        return Err(Failure::signed_out("The token has run out"));
    };
    let form = [("grant_type", "refresh_token"), ("refresh_token", &spent)];
    let fresh = request(outbound, grant.client, &form).await.map_err(|refusal| {
        Failure::signed_out(&format!("The token could not be refreshed. {}", refusal.message))
    })?;
    Ok(Grant { refresh_token: fresh.refresh_token.clone().or(Some(spent)), ..fresh })
}

/// Asks the token endpoint. `grant` is the grant type, then its secret members.
pub(super) async fn request(
    outbound: &Outbound,
    client: Client,
    grant: &[(&str, &str)],
) -> Result<Grant, Refusal> {
    let (status, answer) = outbound.in_time(post(outbound, &client, grant)).await?;
    let text = |name: &str| answer[name].as_str().filter(|text| !text.is_empty());
    let Some(access_token) = text("access_token").filter(|_| status.is_success()) else {
        let secrets = grant.iter().skip(1).map(|(_, value)| *value).chain(client.secret.as_deref());
        let reason = text("error").unwrap_or("no token");
        let reason = cut(&secrets.collect::<Scrubber>().text(reason), 100);
        let message =
            format!("The authorization server answered HTTP {}: {reason}", status.as_u16());
        return Err(Refusal::new(Code::UpstreamError, message));
    };
    // Some issuers send the number as a string.
    let lifetime = answer["expires_in"].as_i64().or_else(|| text("expires_in")?.parse().ok());
    let good_for = |seconds: i64| seconds - EARLY_SECONDS.min(seconds / 2);
    Ok(Grant {
        access_token: access_token.to_owned(),
        refresh_token: text("refresh_token").map(str::to_owned),
        refresh_at: lifetime
            .filter(|&seconds| seconds > 0)
            .map(|seconds| Timestamp::now().as_second().saturating_add(good_for(seconds))),
        client,
    })
}

async fn post(
    outbound: &Outbound,
    client: &Client,
    grant: &[(&str, &str)],
) -> Result<(StatusCode, Value), Refusal> {
    let url = Url::parse(&client.token_endpoint).map_err(Error::internal)?;
    let mut request = outbound
        .client(&url, Redirects::None)?
        .post(url)
        .header(header::ACCEPT, "application/json");
    let mut form = [grant, &[("resource", &client.resource)]].concat();
    match client.secret.as_deref() {
        None => form.push(("client_id", &client.id)),
        Some(secret) if client.posts_secret => {
            form.extend([("client_id", client.id.as_str()), ("client_secret", secret)]);
        }
        Some(secret) => {
            // RFC 6749, 2.3.1.
            let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
            request = request.basic_auth(encoded(&client.id), Some(encoded(secret)));
        }
    }
    let response = outbound::read_small(request.form(&form).send().await).await?;
    Ok((response.status(), serde_json::from_slice(response.body()).unwrap_or_default()))
}
