//! Keeps `[REDACTED]` from being saved in place of the secret that it stands for.
//!
//! Only a caller who was given a redacted answer is refused. For any other caller, the marker is
//! its own text or the API's.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::scrub::holds_marker;
use crate::{Arguments, Digest, Principal, REDACTED, Refusal};

/// Once this many accounts are remembered, every caller is treated as one of them.
const MOST_CALLERS: usize = 100_000;

/// The accounts of the callers that were given a redacted answer.
#[derive(Default)]
pub(crate) struct Redactions(Mutex<HashSet<Digest>>);

impl Redactions {
    fn accounts(&self) -> MutexGuard<'_, HashSet<Digest>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Remembers that this caller is about to get a redacted answer.
    pub(crate) fn remember(&self, caller: &Principal) {
        let mut accounts = self.accounts();
        if accounts.len() < MOST_CALLERS {
            accounts.insert(*caller.account());
        }
    }

    /// Refuses the arguments of a write if they may hold what was redacted for this caller.
    pub(crate) fn check(&self, caller: &Principal, arguments: &Arguments) -> Result<(), Refusal> {
        if !self.contains(caller) {
            return Ok(());
        }
        let mut all = (arguments.iter().map(|(name, value)| (name, value.as_bytes())))
            .chain(arguments.attachments());
        match all.find(|(name, value)| holds_marker(name.as_bytes()) || holds_marker(value)) {
            Some((name, _)) => Err(Refusal::invalid(format!(
                "`{name}` holds {REDACTED}, which this server has put in place of a credential. \
                 Saved, it would replace the real value, so nothing was sent. Leave that part \
                 out; if the text is your own, word it another way."
            ))),
            None => Ok(()),
        }
    }

    fn contains(&self, caller: &Principal) -> bool {
        let accounts = self.accounts();
        accounts.len() >= MOST_CALLERS
            || !accounts.is_empty() && accounts.contains(caller.account())
    }
}
