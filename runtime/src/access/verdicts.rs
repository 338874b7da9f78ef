//! Remembers for a short time what a credential was found to be.

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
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
    /// It was good when it could last be checked.
    is_acquaintance: bool,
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
        let was_acquaintance = match self.cache.get(&digest).await {
            Some(verdict) if verdict.until > asked => return verdict.outcome,
            stale => stale.is_some_and(|verdict| verdict.is_acquaintance),
        };
        let reach = Box::pin(async {
            let (outcome, life, is_acquaintance) = match find.await {
                Ok((known, life)) => (Ok(Arc::new(known)), life, true),
                Err(denied @ Denied::Unauthorized(_)) => (Err(denied), REFUSAL_LIFE, false),
                Err(denied) => (Err(denied), Duration::ZERO, was_acquaintance),
            };
            Verdict { outcome, until: Instant::now() + life.min(ACQUAINTANCE), is_acquaintance }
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
        if self.cache.get(&digest).await.is_some_and(|verdict| verdict.is_acquaintance) {
            return check.await;
        }
        if *self.strangers_wait() > Instant::now() {
            return Err(Denied::Unavailable(
                "Too many unknown credentials are being tried. Try again shortly.".into(),
            ));
        }
        let mut attempt = Attempt { verdicts: self, was_good: false };
        let finding = check.await;
        attempt.was_good = finding.is_ok();
        finding
    }

    fn strangers_wait(&self) -> MutexGuard<'_, Instant> {
        self.strangers_wait_until.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A stranger's check. It counts when dropped, so that hanging up early does not make it free.
struct Attempt<'a> {
    verdicts: &'a Verdicts,
    was_good: bool,
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        if !self.was_good && self.verdicts.refusals.check().is_err() {
            *self.verdicts.strangers_wait() = Instant::now() + STRANGERS_WAIT;
        }
    }
}
