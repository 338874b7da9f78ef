//! The limits of rate, time and size, with their defaults.

use std::num::NonZeroU32;
use std::time::Duration;

use super::{Settings, StartError};
use crate::tables;

#[derive(Debug)]
pub(crate) struct Limits {
    pub reads_per_minute: Option<NonZeroU32>,
    pub writes_per_minute: Option<NonZeroU32>,
    pub timeout: Duration,
    pub receive: Duration,
    pub request_bytes: usize,
    pub answer_bytes: usize,
    pub result_bytes: Option<usize>,
    pub calls_in_flight: usize,
}

impl Limits {
    pub(super) fn new(config: &tables::Limits, settings: &Settings) -> Result<Self, StartError> {
        macro_rules! limit {
            ($name:ident) => {
                positive(stringify!($name), settings.$name.or(config.$name))?
            };
            ($name:ident, $default:expr) => {
                limit!($name).map_or($default, |limit| u64::from(limit.get()))
            };
        }
        let result_bytes = settings.result_bytes.or(config.result_bytes).unwrap_or(64 << 10);
        Ok(Self {
            reads_per_minute: limit!(reads_per_minute),
            writes_per_minute: limit!(writes_per_minute),
            timeout: Duration::from_secs(limit!(timeout_seconds, 30)),
            receive: Duration::from_secs(limit!(receive_seconds, 30)),
            request_bytes: size(limit!(request_bytes, 16 << 20)),
            answer_bytes: size(limit!(answer_bytes, 32 << 20)),
            result_bytes: (result_bytes > 0).then(|| size(result_bytes)),
            calls_in_flight: size(limit!(calls_in_flight, 1024)),
        })
    }
}

/// Also bounded above, so that no sum or deadline made from one can overflow.
fn positive(name: &str, value: Option<u64>) -> Result<Option<NonZeroU32>, StartError> {
    let check = |value| {
        u32::try_from(value).ok().and_then(NonZeroU32::new).ok_or_else(|| {
            StartError::new(format!("the limit `{name}` must be from 1 to {}", u32::MAX))
        })
    };
    value.map(check).transpose()
}

pub(super) fn size(number: u64) -> usize {
    usize::try_from(number).unwrap_or(usize::MAX)
}
