//! Limits each credential's reads and writes, apart. A minute's calls may come at once, and the
//! allowance refills evenly.

mod allowance;

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::{Code, Digest, Limits, Pending, Principal, Refusal};
use allowance::Accounts;
use toolsmith_tables::Effect;

/// Counts calls for several replicas.
pub trait RateStore: std::fmt::Debug + Send + Sync + 'static {
    /// Counts one of an account's `reads` or `writes`, and gives how long it must wait: zero if the
    /// call may go. `None` if the store is away, and then this replica counts alone.
    fn spend<'a>(
        &'a self,
        noun: &'a str,
        per_minute: NonZeroU32,
        account: &'a Digest,
    ) -> Pending<'a, Option<Duration>>;
}

pub(crate) struct RateLimits {
    /// Of reads, and of writes.
    allowances: [Allowance; 2],
    store: Option<Arc<dyn RateStore>>,
}

struct Allowance {
    noun: &'static str,
    /// For a caller who has no limit of its own.
    per_minute: Option<NonZeroU32>,
    accounts: Mutex<Accounts>,
}

impl RateLimits {
    pub(crate) fn new(limits: &Limits, store: Option<Arc<dyn RateStore>>) -> Self {
        let allowance = |noun, per_minute: usize| Allowance {
            noun,
            per_minute: u32::try_from(per_minute).ok().and_then(NonZeroU32::new),
            accounts: Mutex::new(Accounts::new(Instant::now())),
        };
        let reads = allowance("reads", limits.reads_per_minute);
        Self { allowances: [reads, allowance("writes", limits.writes_per_minute)], store }
    }

    /// Counts one call, or refuses it.
    pub(crate) async fn spend(&self, who: &Principal, effect: Effect) -> Result<(), Refusal> {
        let kind = usize::from(effect != Effect::Read);
        let allowance = &self.allowances[kind];
        let Some(per_minute) = who.caller.rates[kind].or(allowance.per_minute) else {
            return Ok(());
        };
        let Some(wait) = Box::pin(self.wait(allowance, per_minute, who.account())).await else {
            return Ok(());
        };
        let (seconds, noun) = (wait.as_secs() + 1, allowance.noun);
        let message =
            format!("The limit is {per_minute} {noun} a minute. Try again in {seconds} s.");
        let refusal = Refusal::new(Code::RateLimited, message).retryable(true);
        Err(refusal.with("retry_after_seconds", seconds))
    }

    async fn wait(
        &self,
        allowance: &Allowance,
        per_minute: NonZeroU32,
        account: &Digest,
    ) -> Option<Duration> {
        if let Some(store) = &self.store
            && let Some(wait) = store.spend(allowance.noun, per_minute, account).await
        {
            return Some(wait).filter(|wait| !wait.is_zero());
        }
        let mut accounts = allowance.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        accounts.spend(account, per_minute, Instant::now())
    }
}
