//! Keeps secrets out of the database, out of answers and out of what remote servers echo.

mod guess;
pub(crate) mod keys;
mod redact;
mod vault;
mod visit;

pub(crate) use redact::HoldsSecrets;
pub(crate) use toolsmith_runtime::{REDACTED, Scrubber};
pub(crate) use vault::{KEY_VARIABLE, KeyFile, NEW_KEY_VARIABLE, Vault};
pub(crate) use visit::{Place, Visitor, visit_json, visit_members, visit_query};
pub(crate) use visit::{visit_text, visit_url, visit_xml};
