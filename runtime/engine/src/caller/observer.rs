//! Tells a program of each call that one caller makes.

use std::fmt;
use std::time::Duration;

/// Hears of each of a caller's calls as it ends. That includes the calls that a runner or a script
/// makes, and those that name an unknown tool. [`Caller::observed_by`](crate::Caller::observed_by)
/// sets one.
pub trait Observer: fmt::Debug + Send + Sync + 'static {
    /// Runs on the call's own task, so it must not wait.
    fn observe(&self, call: &CallReport<'_>);
}

/// How one call ended. It holds no argument, answer or credential.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CallReport<'a> {
    /// The name that was called. Unless the caller has such a tool, it is any text.
    pub tool: &'a str,
    /// `ok`, `error` (the API's own), `cancelled`, or a refusal's [code](crate::Code::as_str).
    pub status: &'static str,
    /// The status of the API's answer, if it answered.
    pub http_status: Option<u16>,
    /// How long the call took.
    pub time: Duration,
}
