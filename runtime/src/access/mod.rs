//! Who is calling, and what they may do.

mod caller;
mod credential;
mod gate;
mod lookup;
#[cfg(feature = "oauth")]
mod oauth;
mod rate;
mod rule;
#[cfg(feature = "redis")]
mod shared_rate;
mod verdicts;

pub(crate) use caller::{AnyAuthenticate, Known};
pub use caller::{Authenticate, Caller, Denied};
pub(crate) use credential::{Credential, Digest};
pub(crate) use gate::Gate;
pub(crate) use rate::RateLimits;
pub(crate) use rule::may_use;
