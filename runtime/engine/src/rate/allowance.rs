//! An allowance that refills evenly (GCRA). Only the time at which it will be full again is stored.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use crate::Digest;

const MOST_ACCOUNTS: usize = 100_000;
/// After a minute without calls, an allowance is as full as a new one.
const WINDOW: Duration = Duration::from_secs(60);

/// An account with its limit. One whose limit is changed begins a new allowance.
type Key = (Digest, NonZeroU32);

/// Each account's allowance, of so many calls a minute.
pub(super) struct Accounts {
    /// Accounts used since the last rotation, and those used only before it. Rotating forgets idle
    /// accounts without a scan.
    recent: HashMap<Key, Instant>,
    earlier: HashMap<Key, Instant>,
    rotated: Instant,
}

impl Accounts {
    pub(super) fn new(now: Instant) -> Self {
        let (recent, earlier) = Default::default();
        Self { recent, earlier, rotated: now }
    }

    /// Counts one call, or says how long to wait.
    pub(super) fn spend(
        &mut self,
        account: &Digest,
        per_minute: NonZeroU32,
        now: Instant,
    ) -> Option<Duration> {
        if now >= self.rotated + WINDOW || self.recent.len() >= MOST_ACCOUNTS {
            self.earlier = std::mem::take(&mut self.recent);
            self.rotated = now;
        }
        let key = (*account, per_minute);
        let kept = || self.earlier.remove(&key).unwrap_or(now);
        let full_at = self.recent.entry(key).or_insert_with(kept);
        let later = now.max(*full_at) + WINDOW / per_minute.get();
        if later > now + WINDOW {
            return Some(later - (now + WINDOW));
        }
        *full_at = later;
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minutes_calls_may_come_at_once_and_are_remembered_across_a_turn() {
        let start = Instant::now();
        let (mut accounts, limit) = (Accounts::new(start), NonZeroU32::new(3).unwrap());
        let mut spend = |account, second| {
            let wait = accounts.spend(&[account; 32], limit, start + Duration::from_secs(second));
            wait.map_or(0, |wait| wait.as_secs())
        };
        assert_eq!([59, 59, 59, 59, 61, 79, 79].map(|at| spend(1, at)), [0, 0, 0, 20, 18, 0, 20]);
        assert_eq!(spend(2, 79), 0);
        assert_eq!([500; 4].map(|at| spend(1, at)), [0, 0, 0, 20]);
    }
}
