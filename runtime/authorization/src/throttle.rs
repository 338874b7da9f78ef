//! Bounds the requests that strangers can make the server send to others.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use http::StatusCode;
use http::request::Parts;

use crate::pages::Problem;

/// Sources share this many allowances, by a hash that they cannot predict, so memory is fixed.
const SOURCES: u64 = 4096;
/// The allowance of all sources together comes after theirs.
const ALL: usize = SOURCES as usize;
const BURST_OF_ONE: u32 = 20;
const BURST_OF_ALL: u32 = 100;
const INTERVAL_OF_ALL: Duration = Duration::from_millis(50);

/// Limits failed attempts, on one replica: 20 at once from one source and then one in each interval,
/// and 100 at once from all sources and then 20 a second.
#[derive(Debug)]
pub struct Throttle {
    interval: Duration,
    hasher: RandomState,
    /// When each allowance is whole again.
    whole_at: Mutex<Vec<Instant>>,
}

/// An attempt, which counts as failed unless it is said to have succeeded.
#[derive(Debug)]
pub struct Attempt<'a> {
    throttle: &'a Throttle,
    source: usize,
}

impl Throttle {
    /// One source may fail once in each `interval`.
    pub fn new(interval: Duration) -> Self {
        let whole_at = Mutex::new(vec![Instant::now(); ALL + 1]);
        Self { interval, hasher: RandomState::new(), whole_at }
    }

    /// Counts an attempt under the browser's address, as the proxy in front gives it. A sender who
    /// forges that address still meets the limit of all sources.
    pub fn attempt(&self, request: &Parts) -> Result<Attempt<'_>, Problem> {
        let last = request.headers.get_all("x-forwarded-for").iter().next_back();
        let address = last.and_then(|list| list.to_str().ok()?.rsplit(',').next());
        self.attempt_by(address.unwrap_or_default().trim())
    }

    /// Counts an attempt under any source, such as the user whose password is tried.
    pub fn attempt_by(&self, source: &str) -> Result<Attempt<'_>, Problem> {
        let source = (self.hasher.hash_one(source) % SOURCES) as usize;
        let (now, mut whole_at) = (Instant::now(), self.lock());
        let of_one = whole_at[source].max(now) + self.interval;
        let of_all = whole_at[ALL].max(now) + INTERVAL_OF_ALL;
        if of_one > now + self.interval * BURST_OF_ONE
            || of_all > now + INTERVAL_OF_ALL * BURST_OF_ALL
        {
            let advice = "There have been too many attempts. Wait a moment, and try again.";
            return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "Try again shortly", advice));
        }
        (whole_at[source], whole_at[ALL]) = (of_one, of_all);
        Ok(Attempt { throttle: self, source })
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Instant>> {
        self.whole_at.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Attempt<'_> {
    /// Gives the attempt back.
    pub fn succeeded(self) {
        let mut whole_at = self.throttle.lock();
        for (at, cost) in [(self.source, self.throttle.interval), (ALL, INTERVAL_OF_ALL)] {
            whole_at[at] = whole_at[at].checked_sub(cost).unwrap_or(whole_at[at]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_failures_count_and_one_source_leaves_room_for_others() {
        let throttle = Throttle::new(Duration::from_secs(3600));
        (0..500).for_each(|_| throttle.attempt_by("a").unwrap().succeeded());
        assert_eq!((0..500).filter(|_| throttle.attempt_by("a").is_ok()).count(), 20);
        assert!(["b", "c", "d"].iter().any(|other| throttle.attempt_by(other).is_ok()));
    }

    #[test]
    fn many_sources_meet_one_limit() {
        let (throttle, started) = (Throttle::new(Duration::from_secs(3600)), Instant::now());
        let taken = (0..2000).filter(|one| throttle.attempt_by(&one.to_string()).is_ok()).count();
        let refilled = started.elapsed().div_duration_f64(INTERVAL_OF_ALL) as usize;
        assert!((100..=101 + refilled).contains(&taken), "{taken}");
    }
}
