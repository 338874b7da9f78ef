//! Limits each credential's reads and writes, apart. A minute's calls may come at once, and the
//! allowance refills evenly.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota};
use moka::future::Cache;
use moka::policy::EvictionPolicy;

use super::Digest;
use crate::refusal::{Code, Refusal};
use crate::settings::{Resolved, StartError};
use crate::tables::Effect;

const MOST_ACCOUNTS: u64 = 100_000;
/// After a minute without calls, an allowance is as full as a new one.
const WINDOW: Duration = Duration::from_secs(60);

pub(crate) struct RateLimits {
    reads: Option<Allowance>,
    writes: Option<Allowance>,
    #[cfg(feature = "redis")]
    shared: Option<super::shared_rate::SharedRate>,
}

struct Allowance {
    noun: &'static str,
    per_minute: NonZeroU32,
    accounts: Cache<Digest, Arc<DefaultDirectRateLimiter>>,
}

impl RateLimits {
    pub(crate) fn new(settings: &Resolved) -> Result<Self, StartError> {
        #[cfg(not(feature = "redis"))]
        if settings.redis_url.is_some() {
            return Err(StartError::new("--redis-url needs the cargo feature `redis`"));
        }
        let allowance = |noun, per_minute| {
            let accounts =
                Cache::builder().max_capacity(MOST_ACCOUNTS).eviction_policy(EvictionPolicy::lru());
            Allowance { noun, per_minute, accounts: accounts.time_to_idle(WINDOW).build() }
        };
        Ok(Self {
            reads: settings.limits.reads_per_minute.map(|count| allowance("reads", count)),
            writes: settings.limits.writes_per_minute.map(|count| allowance("writes", count)),
            #[cfg(feature = "redis")]
            shared: settings
                .redis_url
                .as_ref()
                .map(|url| super::shared_rate::SharedRate::new(url, &settings.server_name))
                .transpose()?,
        })
    }

    /// Counts one call, or refuses it.
    pub(crate) async fn spend(&self, account: &Digest, effect: Effect) -> Result<(), Refusal> {
        let Some(allowance) = (if effect == Effect::Read { &self.reads } else { &self.writes })
        else {
            return Ok(());
        };
        let Some(wait) = Box::pin(self.wait(allowance, account)).await else { return Ok(()) };
        let seconds = wait.as_secs() + 1;
        let message = format!(
            "The limit is {} {} a minute. Try again in {seconds} s.",
            allowance.per_minute, allowance.noun
        );
        Err(Refusal::new(Code::RateLimited, message)
            .retryable(true)
            .with("retry_after_seconds", seconds))
    }

    async fn wait(&self, allowance: &Allowance, account: &Digest) -> Option<Duration> {
        #[cfg(feature = "redis")]
        if let Some(shared) = &self.shared
            && let Ok(wait) = shared.spend(allowance.noun, allowance.per_minute, account).await
        {
            return wait;
        }
        let fresh = async {
            Arc::new(DefaultDirectRateLimiter::direct(Quota::per_minute(allowance.per_minute)))
        };
        let limiter = allowance.accounts.get_with_by_ref(account, fresh).await;
        limiter.check().err().map(|refused| refused.wait_time_from(limiter.clock().now()))
    }
}
