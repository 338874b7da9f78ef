//! The one rule for what a caller may use.

use crate::Caller;
use toolsmith_tables::{Access, Implication};

/// Whether the caller meets what the tool of this name asks of it.
pub(crate) fn may_use(
    caller: &Caller,
    tool: &str,
    access: &Access,
    implied: &[Implication],
) -> bool {
    let Some(rights) = &caller.rights else { return true };
    let holds = |scope: &str| {
        rights.scopes.contains(scope)
            || (implied.iter())
                .any(|rule| rights.scopes.contains(&*rule.scope) && rule.implies.contains(scope))
    };
    let has_scopes = access.security.is_empty()
        || access.security.iter().any(|alternative| alternative.all.iter().all(holds));
    let operation = access.operation_id.get().unwrap_or(tool);
    has_scopes
        && access.callers.is_none_or(|kind| kind == rights.kind)
        && access.integration.get().is_none_or(|name| rights.integrations.contains(name))
        && rights.operations.as_ref().is_none_or(|allowed| allowed.contains(operation))
}

/// A set of positions among a catalog's tools.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Visible {
    words: Vec<u64>,
}

impl Visible {
    pub(crate) fn contains(&self, position: usize) -> bool {
        self.words.get(position / 64).is_some_and(|word| word >> (position % 64) & 1 == 1)
    }

    pub(crate) fn count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// In ascending order.
    pub(crate) fn positions(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.words.len() * 64).filter(|&position| self.contains(position))
    }
}

/// From one answer for each tool, in the catalog's order.
impl FromIterator<bool> for Visible {
    fn from_iter<I: IntoIterator<Item = bool>>(answers: I) -> Self {
        let mut words = Vec::new();
        for (position, visible) in answers.into_iter().enumerate() {
            if position % 64 == 0 {
                words.push(0);
            }
            words[position / 64] |= u64::from(visible) << (position % 64);
        }
        Self { words }
    }
}
