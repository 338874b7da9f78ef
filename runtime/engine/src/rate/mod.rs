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
    reads: Option<Allowance>,
    writes: Option<Allowance>,
    store: Option<Arc<dyn RateStore>>,
}

struct Allowance {
    noun: &'static str,
    per_minute: NonZeroU32,
    accounts: Mutex<Accounts>,
}

impl RateLimits {
    pub(crate) fn new(limits: &Limits, store: Option<Arc<dyn RateStore>>) -> Self {
        let allowance = |noun, per_minute: usize| {
            let per_minute = NonZeroU32::new(u32::try_from(per_minute).ok()?)?;
            let accounts = Mutex::new(Accounts::new(per_minute, Instant::now()));
            Some(Allowance { noun, per_minute, accounts })
        };
        Self {
            reads: allowance("reads", limits.reads_per_minute),
            writes: allowance("writes", limits.writes_per_minute),
            store,
        }
    }

    /// Counts one call, or refuses it.
    pub(crate) async fn spend(&self, who: &Principal, effect: Effect) -> Result<(), Refusal> {
        let allowance = if effect == Effect::Read { &self.reads } else { &self.writes };
        let Some(allowance) = allowance else { return Ok(()) };
        let Some(wait) = Box::pin(self.wait(allowance, who.account())).await else { return Ok(()) };
        let seconds = wait.as_secs() + 1;
        let Allowance { per_minute, noun, .. } = allowance;
        let message =
            format!("The limit is {per_minute} {noun} a minute. Try again in {seconds} s.");
        let refusal = Refusal::new(Code::RateLimited, message).retryable(true);
        Err(refusal.with("retry_after_seconds", seconds))
    }

    async fn wait(&self, allowance: &Allowance, account: &Digest) -> Option<Duration> {
        if let Some(store) = &self.store
            && let Some(wait) = store.spend(allowance.noun, allowance.per_minute, account).await
        {
            return Some(wait).filter(|wait| !wait.is_zero());
        }
        let mut accounts = allowance.accounts.lock().unwrap_or_else(PoisonError::into_inner);
        accounts.spend(account, Instant::now())
    }
}
