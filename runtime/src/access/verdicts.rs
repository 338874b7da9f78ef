//! Remembers for a short time what a credential was found to be.

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use governor::{DefaultDirectRateLimiter, Quota};
use moka::future::Cache;

use super::{Denied, Digest, Known};

const MOST_CREDENTIALS: u64 = 10_000;
const REFUSAL_LIFE: Duration = Duration::from_secs(1);
/// A credential that was good this recently is checked again even during a flood.
const ACQUAINTANCE: Duration = Duration::from_secs(3600);
/// Past this many refusals a second, strangers wait.
const REFUSALS_A_SECOND: NonZeroU32 = NonZeroU32::new(50).unwrap();
const STRANGERS_WAIT: Duration = Duration::from_millis(200);

/// A caller, and how long that finding may be reused.
pub(super) type Finding = Result<(Known, Duration), Denied>;

#[derive(Clone)]
struct Verdict {
    outcome: Result<Arc<Known>, Denied>,
    until: Instant,
}

pub(super) struct Verdicts {
    cache: Cache<Digest, Verdict>,
    refusals: DefaultDirectRateLimiter,
    strangers_wait_until: Mutex<Instant>,
}

impl Verdicts {
    pub(super) fn new() -> Self {
        Self {
            cache: Cache::builder()
                .max_capacity(MOST_CREDENTIALS)
                .time_to_idle(ACQUAINTANCE)
                .build(),
            refusals: DefaultDirectRateLimiter::direct(Quota::per_second(REFUSALS_A_SECOND)),
            strangers_wait_until: Mutex::new(Instant::now()),
        }
    }

    /// The fresh verdict, or else the one that `find` reaches. Requests that arrive together share one.
    pub(super) async fn get(
        &self,
        digest: Digest,
        find: impl Future<Output = Finding>,
    ) -> Result<Arc<Known>, Denied> {
        let asked = Instant::now();
        if let Some(verdict) = self.cache.get(&digest).await.filter(|verdict| verdict.until > asked)
        {
            return verdict.outcome;
        }
        let reach = Box::pin(async {
            let (outcome, life) = match find.await {
                Ok((known, life)) => (Ok(Arc::new(known)), life),
                Err(denied @ Denied::Unauthorized(_)) => (Err(denied), REFUSAL_LIFE),
                Err(denied) => (Err(denied), Duration::ZERO),
            };
            Verdict { outcome, until: Instant::now() + life.min(ACQUAINTANCE) }
        });
        let entry = self
            .cache
            .entry(digest)
            .or_insert_with_if(reach, |verdict| verdict.until <= asked)
            .await;
        entry.into_value().outcome
    }

    /// Runs a check that asks another server, unless made-up credentials are flooding it.
    pub(super) async fn ask(
        &self,
        digest: Digest,
        check: impl Future<Output = Finding>,
    ) -> Finding {
        let wait_until =
            || self.strangers_wait_until.lock().unwrap_or_else(PoisonError::into_inner);
        let is_flood = *wait_until() > Instant::now();
        if is_flood && self.cache.get(&digest).await.is_none_or(|verdict| verdict.outcome.is_err())
        {
            return Err(Denied::Unavailable(
                "Too many unknown credentials are being tried. Try again shortly.".into(),
            ));
        }
        let finding = check.await;
        if matches!(finding, Err(Denied::Unauthorized(_))) && self.refusals.check().is_err() {
            *wait_until() = Instant::now() + STRANGERS_WAIT;
        }
        finding
    }
}
