//! The limits in force.

use std::num::NonZeroU64;
use std::time::Duration;

use crate::StartError;
use toolsmith_tables::{self as tables, each_limit};

macro_rules! limits_in_force {
    ({} $($(#[$help:meta])* $name:ident: $kind:ident = $default:expr, $variable:literal, $unit:literal;)*) => {
        /// The limits in force. Zero means no limit.
        #[derive(Clone, Debug)]
        #[allow(rustdoc::broken_intra_doc_links, reason = "a help text gives its default in brackets")]
        pub struct Limits {
            $($(#[$help])* pub $name: usize,)*
        }

        impl Limits {
            /// Each limit that is not set has its default.
            pub(crate) fn new(set: &tables::Limits) -> Result<Self, StartError> {
                Ok(Self {
                    $($name: match set.$name {
                        Some(value) => checked(stringify!($name), value, $kind::MIN.into())?,
                        None => $default,
                    },)*
                })
            }
        }
    };
}

each_limit!(limits_in_force! {});

/// Bounded above, so that no sum or deadline made from a limit can overflow.
fn checked(name: &str, value: u64, least: u64) -> Result<usize, StartError> {
    match u32::try_from(value) {
        Ok(limit) if value >= least => Ok(limit as usize),
        Err(_) if least == 0 => Ok(u32::MAX as usize),
        _ => Err(StartError::new(format!("the limit `{name}` must be from 1 to {}", u32::MAX))),
    }
}

impl Limits {
    /// The most bytes that a result may have. A whole answer, which a program reads, has no limit.
    pub(crate) fn budget(&self, is_whole: bool) -> Option<usize> {
        Some(self.result_bytes).filter(|&bytes| bytes > 0 && !is_whole)
    }

    /// The time that the API has for a call.
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds as u64)
    }

    /// The time that a client has for a request's head, and again for its body.
    pub fn receive_timeout(&self) -> Duration {
        Duration::from_secs(self.receive_seconds as u64)
    }
}
