//! Caches the outcome of checking a credential, and throttles checks of made-up ones.

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use governor::{DefaultDirectRateLimiter, Quota};
use moka::future::Cache;

use toolsmith_engine::{Denied, Digest, Principal};

/// How long an outcome is reused, unless the config says.
pub const CACHE_SECONDS: u64 = 5;
const MAX_CREDENTIALS: u64 = 10_000;
const REFUSAL_LIFE: Duration = Duration::from_secs(1);
/// A credential that was good this recently is checked again even during a flood.
const REMEMBERED_FOR: Duration = Duration::from_secs(3600);
/// Past this many failed checks a second, credentials that were never valid are not checked.
const REFUSALS_A_SECOND: NonZeroU32 = NonZeroU32::new(50).unwrap();
const BACKOFF: Duration = Duration::from_millis(200);

/// An authenticated caller, and how long the outcome may be reused.
pub type Verified = Result<(Principal, Duration), Denied>;

#[derive(Clone, Debug)]
struct Entry {
    outcome: Result<Arc<Principal>, Denied>,
    until: Instant,
    /// The last check that reached an answer accepted the credential.
    was_valid: bool,
}

/// The outcomes of recent checks, by the credential's digest.
#[derive(Debug)]
pub struct AuthCache {
    entries: Cache<Digest, Entry>,
    refusals: DefaultDirectRateLimiter,
    backoff_until: Mutex<Instant>,
}

impl Default for AuthCache {
    fn default() -> Self {
        Self {
            entries: Cache::builder()
                .max_capacity(MAX_CREDENTIALS)
                .time_to_idle(REMEMBERED_FOR)
                .build(),
            refusals: DefaultDirectRateLimiter::direct(Quota::per_second(REFUSALS_A_SECOND)),
            backoff_until: Mutex::new(Instant::now()),
        }
    }
}

impl AuthCache {
    /// The cached outcome, or else that of `find`. Concurrent requests share one run of it.
    pub async fn get_or_verify(
        &self,
        digest: Digest,
        find: impl Future<Output = Verified>,
    ) -> Result<Arc<Principal>, Denied> {
        let asked = Instant::now();
        let was_valid_before = match self.entries.get(&digest).await {
            Some(entry) if entry.until > asked => return entry.outcome,
            stale => stale.is_some_and(|entry| entry.was_valid),
        };
        let verify = Box::pin(async {
            let (outcome, life, was_valid) = match find.await {
                Ok((principal, life)) => (Ok(Arc::new(principal)), life, true),
                Err(denied @ Denied::Unauthorized(_)) => (Err(denied), REFUSAL_LIFE, false),
                Err(denied) => (Err(denied), Duration::ZERO, was_valid_before),
            };
            Entry { outcome, until: Instant::now() + life.min(REMEMBERED_FOR), was_valid }
        });
        let entry = self
            .entries
            .entry(digest)
            .or_insert_with_if(verify, |entry| entry.until <= asked)
            .await;
        entry.into_value().outcome
    }

    /// Drops an outcome that is known to be stale.
    pub async fn forget(&self, digest: &Digest) {
        self.entries.invalidate(digest).await;
    }

    /// Runs a check that asks another server, unless made-up credentials are flooding it.
    pub async fn throttled(
        &self,
        digest: Digest,
        check: impl Future<Output = Verified>,
    ) -> Verified {
        if self.entries.get(&digest).await.is_some_and(|entry| entry.was_valid) {
            return check.await;
        }
        if *self.backoff() > Instant::now() {
            return Err(Denied::Unavailable(
                "Too many unknown credentials are being tried. Try again shortly.".into(),
            ));
        }
        let mut attempt = Attempt { cache: self, was_good: false };
        let verified = check.await;
        attempt.was_good = verified.is_ok();
        verified
    }

    fn backoff(&self) -> MutexGuard<'_, Instant> {
        self.backoff_until.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A check of a credential that was never valid. A failure is counted on drop, so that a client
/// cannot escape the throttle by hanging up.
struct Attempt<'a> {
    cache: &'a AuthCache,
    was_good: bool,
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        if !self.was_good && self.cache.refusals.check().is_err() {
            *self.cache.backoff() = Instant::now() + BACKOFF;
        }
    }
}
