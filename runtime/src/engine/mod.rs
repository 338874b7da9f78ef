//! Takes a call from a tool's name to its result, whichever [`Backend`] answers it. `call.rs` has
//! the phases in order.

mod abridge;
mod answer;
pub(crate) mod arguments;
mod backend;
pub(crate) mod batch;
pub(crate) mod blocking;
mod call;
mod caller;
mod catalog;
pub(crate) mod consent;
mod context;
mod credential;
mod exact;
pub(crate) mod files;
pub(crate) mod json;
mod limits;
pub(crate) mod no_proxy;
mod note;
mod observer;
mod output;
pub(crate) mod paging;
mod partial;
mod pins;
mod principal;
pub(crate) mod quote;
mod rate;
mod refusal;
mod renamed;
mod scrub;
mod secret;
mod shape;
pub(crate) mod short;
pub(crate) mod shutdown;
#[cfg_attr(not(feature = "scripts"), allow(dead_code))]
pub(crate) mod slots;
pub(crate) mod telemetry;
mod tool;
mod visibility;
mod word;

use std::fmt;
use std::sync::Arc;

use hmac::digest::Key;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest as _, Sha256, Sha512};

pub(crate) use abridge::abridged;
pub use answer::Answer;
pub(crate) use answer::{HttpAnswer, caution, media_type};
pub use arguments::Arguments;
pub use backend::{Answering, Backend};
pub use caller::Caller;
pub use catalog::Catalog;
pub(crate) use catalog::{Contents, MetaTool, View};
pub(crate) use context::IDEMPOTENCY_KEY;
pub use context::{Context, Progress};
pub(crate) use credential::{Credential, Digest, PLACEHOLDER};
pub(crate) use limits::Limits;
pub use note::Note;
pub use observer::{CallReport, Observer};
pub use output::{Content, Output};
pub(crate) use partial::Delivery;
pub(crate) use principal::Principal;
pub(crate) use rate::RateLimits;
pub use refusal::{Code, Refusal};
pub use scrub::{REDACTED, Scrubber};
pub use secret::Secret;
use slots::Slots;
pub(crate) use tool::Strictness;
pub use tool::Tool;
pub(crate) use visibility::Visible;

/// Why a server will not start: its configuration is incomplete, contradictory or unsafe.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StartError(String);

impl StartError {
    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }
}

/// What all calls share, whichever catalog they are for: the limits, each caller's rates, and
/// the slots in which scripts run. Clones share it.
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

struct Shared {
    limits: Limits,
    rates: RateLimits,
    script_slots: Arc<Slots>,
    confirm_key: Secret,
    redactions: scrub::Redactions,
}

impl Engine {
    pub(crate) fn with(limits: Limits, rates: RateLimits, confirm_key: Secret) -> Self {
        let script_slots = Slots::new(limits.scripts_running);
        let redactions = scrub::Redactions::default();
        Self(Arc::new(Shared { limits, rates, script_slots, confirm_key, redactions }))
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// An HMAC over these parts, with the key that replicas share.
    pub(crate) fn mac<'a>(&self, parts: impl IntoIterator<Item = &'a [u8]>) -> Hmac<Sha256> {
        // A hash gives a key of just the length that cannot be refused.
        let key: Key<Hmac<Sha256>> = Sha512::digest(self.0.confirm_key.expose());
        parts.into_iter().fold(Hmac::new(&key), |mac, part| {
            mac.chain_update((part.len() as u64).to_be_bytes()).chain_update(part)
        })
    }

    /// The context in which `caller` calls the tools of `catalog`. Its deadline runs from now.
    pub fn context(&self, catalog: &Catalog, caller: Caller) -> Context {
        Context::new(self.clone(), catalog.clone(), Arc::new(Principal::new(caller)))
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("limits", self.limits()).finish_non_exhaustive()
    }
}
