//! Keeps the marker from being saved in place of the secret that it stands for.
//!
//! Only a caller from whom a secret was withheld is refused. For any other the marker is its own
//! text, or one that the API gave and knows.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use super::{Needles, REDACTED, Scrubber, find, needle};
use crate::{Arguments, Context, Digest, Output, Refusal, Tool};
use toolsmith_tables::{Effect, script_tool_name};

/// Past so many, every caller counts as one of them.
const MOST_CALLERS: usize = 100_000;

/// Finds the marker however a caller has encoded it since.
static MARKER: LazyLock<Scrubber> =
    LazyLock::new(|| Scrubber(Needles::new(needle::anywhere(REDACTED)).map(Arc::new)));

/// The accounts of the callers that were given a redacted answer.
#[derive(Default)]
pub(crate) struct Redactions(Mutex<HashSet<Digest>>);

impl Context {
    fn redactions(&self) -> MutexGuard<'_, HashSet<Digest>> {
        self.engine.0.redactions.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Remembers it if this output, which the caller is about to get, was redacted.
    pub fn remember_redaction(&self, output: &Output) {
        if output.note.get("redacted").is_some() {
            let mut accounts = self.redactions();
            if accounts.len() < MOST_CALLERS {
                accounts.insert(*self.principal.account());
            }
        }
    }

    /// Refuses a write that may hold what this server redacted.
    pub fn refuse_redacted(&self, tool: &Tool, arguments: &Arguments) -> Result<(), Refusal> {
        // A runner and a script send nothing themselves, and each of their calls comes here.
        let is_indirect = tool.parts.forwards || tool.name() == script_tool_name(tool.effect());
        if tool.effect() == Effect::Read || is_indirect || !self.was_given_a_redaction() {
            return Ok(());
        }
        let holds = |text: &str| !find(text.as_bytes(), std::slice::from_ref(&MARKER)).is_empty();
        match arguments.iter().find(|(name, value)| holds(name) || holds(value)) {
            Some((name, _)) => Err(Refusal::invalid(format!(
                "`{name}` holds {REDACTED}, which this server has put in place of a credential. \
                 Saved, it would replace the real value, so nothing was sent. Leave that part \
                 out; if the text is your own, word it another way."
            ))),
            None => Ok(()),
        }
    }

    fn was_given_a_redaction(&self) -> bool {
        let accounts = self.redactions();
        accounts.len() >= MOST_CALLERS
            || !accounts.is_empty() && accounts.contains(self.principal.account())
    }
}
