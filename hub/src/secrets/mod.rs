//! Keeps secrets out of the database, out of answers and out of what remote servers echo.

pub(crate) mod keys;
mod redact;
mod scrub;
mod vault;

pub(crate) use redact::{HoldsSecrets, Slot, names_credential};
pub(crate) use scrub::Scrubber;
pub(crate) use vault::{KEY_VARIABLE, Vault};

/// What stands in for a secret.
pub(crate) const REDACTED: &str = "[REDACTED]";
