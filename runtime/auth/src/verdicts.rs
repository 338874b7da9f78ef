//! Remembers for a short time what a credential was found to be.

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use governor::{DefaultDirectRateLimiter, Quota};
use moka::future::Cache;

use toolsmith_engine::Denied;
use toolsmith_engine::{Digest, Principal};

const MOST_CREDENTIALS: u64 = 10_000;
const REFUSAL_LIFE: Duration = Duration::from_secs(1);
/// A credential that was good this recently is checked again even during a flood.
const REMEMBERED_FOR: Duration = Duration::from_secs(3600);
/// Past this many failed checks a second, credentials that were never valid are not checked.
const REFUSALS_A_SECOND: NonZeroU32 = NonZeroU32::new(50).unwrap();
const BACKOFF: Duration = Duration::from_millis(200);

/// A caller, and how long that finding may be reused.
pub type Verified = Result<(Principal, Duration), Denied>;

#[derive(Clone, Debug)]
struct Verdict {
    outcome: Result<Arc<Principal>, Denied>,
    until: Instant,
    /// It was good when it could last be checked.
    was_valid: bool,
}

/// What credentials were found to be, and a bound on the checks of unknown ones.
#[derive(Debug)]
pub struct Verdicts {
    cache: Cache<Digest, Verdict>,
    refusals: DefaultDirectRateLimiter,
    backoff_until: Mutex<Instant>,
}

impl Default for Verdicts {
    fn default() -> Self {
        Self {
            cache: Cache::builder()
                .max_capacity(MOST_CREDENTIALS)
                .time_to_idle(REMEMBERED_FOR)
                .build(),
            refusals: DefaultDirectRateLimiter::direct(Quota::per_second(REFUSALS_A_SECOND)),
            backoff_until: Mutex::new(Instant::now()),
        }
    }
}

impl Verdicts {
    /// The fresh verdict, or else the one that `find` reaches. Requests that arrive together share one.
    pub async fn get(
        &self,
        digest: Digest,
        find: impl Future<Output = Verified>,
    ) -> Result<Arc<Principal>, Denied> {
        let asked = Instant::now();
        let was_valid_before = match self.cache.get(&digest).await {
            Some(verdict) if verdict.until > asked => return verdict.outcome,
            stale => stale.is_some_and(|verdict| verdict.was_valid),
        };
        let reach = Box::pin(async {
            let (outcome, life, was_valid) = match find.await {
                Ok((principal, life)) => (Ok(Arc::new(principal)), life, true),
                Err(denied @ Denied::Unauthorized(_)) => (Err(denied), REFUSAL_LIFE, false),
                Err(denied) => (Err(denied), Duration::ZERO, was_valid_before),
            };
            Verdict { outcome, until: Instant::now() + life.min(REMEMBERED_FOR), was_valid }
        });
        let entry = self
            .cache
            .entry(digest)
            .or_insert_with_if(reach, |verdict| verdict.until <= asked)
            .await;
        entry.into_value().outcome
    }

    /// Runs a check that asks another server, unless made-up credentials are flooding it.
    pub async fn ask(&self, digest: Digest, check: impl Future<Output = Verified>) -> Verified {
        if self.cache.get(&digest).await.is_some_and(|verdict| verdict.was_valid) {
            return check.await;
        }
        if *self.backoff() > Instant::now() {
            return Err(Denied::Unavailable(
                "Too many unknown credentials are being tried. Try again shortly.".into(),
            ));
        }
        let mut attempt = Attempt { verdicts: self, was_good: false };
        let finding = check.await;
        attempt.was_good = finding.is_ok();
        finding
    }

    fn backoff(&self) -> MutexGuard<'_, Instant> {
        self.backoff_until.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The check of a credential that was never valid. It counts when dropped, so that hanging up early does not make it free.
struct Attempt<'a> {
    verdicts: &'a Verdicts,
    was_good: bool,
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        if !self.was_good && self.verdicts.refusals.check().is_err() {
            *self.verdicts.backoff() = Instant::now() + BACKOFF;
        }
    }
}
