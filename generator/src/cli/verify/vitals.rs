//! Notices that the API as a whole is down, slow or refuses the key, and has `doctor` say why.

use super::known::Trust;
use super::read::Read;
use super::trial::Attempt;
use crate::cli::doctor::{self, Finding, Outcome, Probe, Setup};

/// The run ends after this many reads in a row time out while no other request is answered.
const MOST_TIMEOUTS: usize = 3;
/// It ends after this many get 401, if nothing shows that the key is good. An API may lock out a
/// caller that fails too often.
const MOST_REFUSALS: usize = 4;
/// It ends after this many fail with sure arguments, if none has worked.
const MOST_FAILURES: usize = 16;

#[derive(Default)]
pub(super) struct Vitals<'a> {
    /// The reads that failed through no fault of their arguments.
    failures: Vec<(Probe<'a>, Outcome)>,
    has_success: bool,
    is_key_good: bool,
    timeouts: usize,
    /// Set once the API has stopped answering.
    is_down: bool,
}

impl<'a> Vitals<'a> {
    /// Says whether the run should end. `is_alone` means that no request was answered meanwhile.
    pub(super) fn observe(&mut self, read: &Read<'a>, attempt: &Attempt, is_alone: bool) -> bool {
        let outcome = &attempt.outcome;
        self.timeouts = match outcome {
            Outcome::Slow(_) => self.timeouts + usize::from(is_alone),
            _ => 0,
        };
        if attempt.has_succeeded() {
            self.has_success = true;
            self.is_key_good |= !doctor::is_public(read.row);
            return false;
        }
        let is_unreachable = matches!(outcome, Outcome::Unreachable(_));
        if is_unreachable && !read.row.operation.server.is_empty() {
            // That says nothing of the API's own server.
            return false;
        }
        if attempt.candidate.trust == Trust::Sure
            || attempt.output.status.is_none_or(|status| status == 401)
        {
            let probe = Probe { tool: read.row, arguments: attempt.candidate.arguments.clone() };
            self.failures.push((probe, outcome.without_values(read.row)));
        }
        self.is_down |= is_unreachable || self.timeouts >= MOST_TIMEOUTS;
        self.is_down
            || !self.is_key_good && self.refusals() >= MOST_REFUSALS
            || !self.has_success && self.failures.len() >= MOST_FAILURES
    }

    fn refusals(&self) -> usize {
        self.failures.iter().filter(|(_, outcome)| is_refusal(outcome)).count()
    }

    /// What is wrong with the API as a whole, if anything is, and how many of the `spare` requests it
    /// took to find out.
    pub(super) async fn diagnose(
        mut self,
        setup: &Setup,
        spare: usize,
    ) -> (Option<Finding>, usize) {
        // The answers came in any order, and the diagnosis should not depend on that.
        self.failures
            .sort_by_key(|(probe, _)| (probe.arguments.size(), probe.tool.operation.path.as_str()));
        let is_own_error =
            |(_, outcome): &(_, Outcome)| matches!(outcome, Outcome::Status(500, ..));
        // Reads that work with no key make any key look good, so what a 401 asks for gets one try.
        let is_in_doubt = !self.is_down && self.is_key_good && self.refusals() > 1;
        let spare = if is_in_doubt { spare.min(1) } else { spare };
        setup.spare_requests.set(spare);
        let finding = if self.is_down {
            self.failures.retain(|(_, outcome)| {
                matches!(outcome, Outcome::Unreachable(_) | Outcome::Slow(_))
            });
            setup.diagnose(&self.failures).await
        } else if is_in_doubt {
            let mut refused = self.failures.iter().filter(|(_, outcome)| is_refusal(outcome));
            match refused.find(|(_, outcome)| !outcome.challenges().is_empty()) {
                Some((probe, outcome)) => doctor::misplaced(setup, probe, outcome).await,
                None => None,
            }
        } else if self.is_key_good
            || self.has_success && self.refusals() == 0
            || self.failures.len() < MOST_FAILURES && self.failures.iter().all(is_own_error)
        {
            None
        } else {
            setup.diagnose(&self.failures).await
        };
        (finding, spare - setup.spare_requests.get())
    }
}

fn is_refusal(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Status(401, ..))
}
