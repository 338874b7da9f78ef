//! Bounds the requests that strangers can make the server send to others.

use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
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
    burst: u32,
    /// What an attempt takes from the allowance of all sources.
    interval_of_all: Duration,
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
        let (burst, interval_of_all) = (BURST_OF_ONE, INTERVAL_OF_ALL);
        Self { interval, burst, interval_of_all, hasher: RandomState::new(), whole_at }
    }

    /// Lets one source make this many attempts at once, in place of 20.
    #[must_use]
    pub fn with_burst(self, burst: u32) -> Self {
        Self { burst, ..self }
    }

    /// Lifts the limit of all sources together, where something else bounds that.
    #[must_use]
    pub fn for_each_alone(self) -> Self {
        Self { interval_of_all: Duration::ZERO, ..self }
    }

    /// Counts an attempt under the browser's address: the last in `X-Forwarded-For`, or else the
    /// `SocketAddr` among the request's extensions. A sender who forges the header still meets the
    /// limit of all sources.
    pub fn attempt(&self, request: &Parts) -> Result<Attempt<'_>, Problem> {
        self.attempt_by(&network_of(request).map(|one| one.to_string()).unwrap_or_default())
    }

    /// Counts an attempt under any source, such as the user whose password is tried.
    pub fn attempt_by(&self, source: &str) -> Result<Attempt<'_>, Problem> {
        let source = (self.hasher.hash_one(source) % SOURCES) as usize;
        let (now, mut whole_at) = (Instant::now(), self.lock());
        let of_one = whole_at[source].max(now) + self.interval;
        let of_all = whole_at[ALL].max(now) + self.interval_of_all;
        if of_one > now + self.interval * self.burst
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

/// The sender's address. One IPv6 subscriber has a whole /64, so that counts as one address.
fn network_of(request: &Parts) -> Option<IpAddr> {
    let line = request.headers.get_all("x-forwarded-for").iter().next_back();
    // What comes before the proxy's own entry is the sender's, and may be any bytes.
    let last = line.and_then(|line| line.as_bytes().rsplit(|&byte| byte == b',').next());
    let forwarded = last.and_then(|last| str::from_utf8(last.trim_ascii()).ok()).and_then(|text| {
        let with_port = text.parse().map(|address: SocketAddr| address.ip());
        with_port.or_else(|_| text.trim_matches(['[', ']']).parse()).ok()
    });
    let address = forwarded.or_else(|| request.extensions.get().map(SocketAddr::ip))?;
    Some(match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    })
}

impl Attempt<'_> {
    /// Gives the attempt back.
    pub fn succeeded(self) {
        let (throttle, mut whole_at) = (self.throttle, self.throttle.lock());
        for (at, cost) in [(self.source, throttle.interval), (ALL, throttle.interval_of_all)] {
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
    fn a_source_is_the_proxys_entry_or_the_peer_with_no_port_and_ipv6_by_its_network() {
        for (forwarded, expected) in [
            (&b""[..], "192.0.2.9"),
            (b"unknown", "192.0.2.9"),
            (b"192.0.2.1, 192.0.2.2:4711", "192.0.2.2"),
            (b"\xff, 192.0.2.2", "192.0.2.2"),
            (b"::ffff:192.0.2.3", "192.0.2.3"),
            (b"2001:db8:0:1:a:b:c:d", "2001:db8:0:1::"),
            (b"[2001:db8:0:1::2]", "2001:db8:0:1::"),
            (b"[2001:db8:0:2::2]:4711", "2001:db8:0:2::"),
        ] {
            let request = http::Request::builder().header("x-forwarded-for", forwarded);
            let request = request.extension(SocketAddr::from(([192, 0, 2, 9], 80))).body(());
            assert_eq!(network_of(&request.unwrap().into_parts().0), expected.parse().ok());
        }
    }

    #[test]
    fn many_sources_meet_one_limit() {
        let (throttle, started) = (Throttle::new(Duration::from_secs(3600)), Instant::now());
        let taken = (0..2000).filter(|one| throttle.attempt_by(&one.to_string()).is_ok()).count();
        let refilled = started.elapsed().div_duration_f64(INTERVAL_OF_ALL) as usize;
        assert!((100..=101 + refilled).contains(&taken), "{taken}");
    }
}
