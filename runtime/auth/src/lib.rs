//! Authenticates a caller by asking the API whose key it holds: `[auth.lookup]`.
//!
//! [`AuthCache`] keeps each outcome for a short time. Any authenticator that asks another server can
//! use it, as OAuth's does.

mod cache;
mod lookup;

pub use cache::{AuthCache, CACHE_SECONDS, Verified};
pub use lookup::{KeyAuthenticator, KeyLookup, Rejection, name_list, require_credential};

toolsmith_tables::package_source!();
