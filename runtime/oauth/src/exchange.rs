//! Swaps a caller's token for one that is meant for the API (RFC 8693).

use std::sync::Arc;
use std::time::{Duration, Instant};

use moka::future::Cache;
use sha2::{Digest as _, Sha256};

use super::issuer::{self, Issuer};
use toolsmith_engine::{Credential, Denied, Digest};
use toolsmith_rest::grant;
use toolsmith_tables::OAuth;

const ACCESS_TOKEN: &str = "urn:ietf:params:oauth:token-type:access_token";
const MAX_TOKENS: u64 = 10_000;
const LONGEST_KEPT: Duration = Duration::from_secs(3600);
/// For an issuer that does not say when its token expires.
const ASSUMED_LIFE: Duration = Duration::from_secs(60);

pub(super) struct Exchange {
    /// `resource`, `audience` and `scope`, where they are set.
    target: Vec<(&'static str, String)>,
    tokens: Cache<Digest, (Credential, Instant)>,
}

impl Exchange {
    pub(super) fn new(config: &OAuth) -> Self {
        let named = [
            ("resource", &config.exchange_resource),
            ("audience", &config.exchange_audience),
            ("scope", &config.exchange_scope),
        ];
        Self {
            target: named
                .into_iter()
                .filter_map(|(name, value)| Some((name, value.get()?.to_owned())))
                .collect(),
            tokens: Cache::builder().max_capacity(MAX_TOKENS).time_to_live(LONGEST_KEPT).build(),
        }
    }

    /// The API's token, and how long it may still be used.
    pub(super) async fn swap(
        &self,
        token: &str,
        issuer: &Arc<Issuer>,
    ) -> Result<(Credential, Duration), Denied> {
        let digest = Sha256::digest(token).into();
        let (credential, until) =
            match self.tokens.get(&digest).await.filter(|(_, until)| *until > Instant::now()) {
                Some(kept) => kept,
                None => {
                    let fresh = self.ask(token, issuer).await?;
                    self.tokens.insert(digest, fresh.clone()).await;
                    fresh
                }
            };
        Ok((credential, until.saturating_duration_since(Instant::now())))
    }

    async fn ask(
        &self,
        token: &str,
        issuer: &Arc<Issuer>,
    ) -> Result<(Credential, Instant), Denied> {
        let mut form = vec![
            ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
            ("subject_token", token),
            ("subject_token_type", ACCESS_TOKEN),
            ("requested_token_type", ACCESS_TOKEN),
        ];
        form.extend(self.target.iter().map(|(name, value)| (*name, value.as_str())));
        let granted =
            issuer.post("token_endpoint", &form).await?.map_err(|error| match error.as_str() {
                "invalid_grant" | "invalid_request" | "access_denied" => {
                    Denied::Unauthorized("The issuer would not exchange the token.".into())
                }
                _ => issuer::unavailable(&error),
            })?;
        let (credential, life) = grant::granted(&granted)
            .ok_or_else(|| issuer::unavailable("its exchange gave no token"))?;
        // Renewed early, so that it does not expire during a call.
        Ok((credential, Instant::now() + life.unwrap_or(ASSUMED_LIFE).min(LONGEST_KEPT) * 4 / 5))
    }
}
