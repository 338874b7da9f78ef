//! Tries one read, and decides whether a failure is the API's fault.

use toolsmith_engine::paging::{Seen, page_of};
use toolsmith_runtime::{Code, Output};

use super::arguments::Candidate;
use super::known::Trust;
use super::meter::Caller;
use super::read::Read;
use super::report::{Finding, Rule};
use crate::cli::doctor::Outcome;

/// One call that was made.
pub(super) struct Attempt {
    pub candidate: Candidate,
    pub output: Output,
    pub outcome: Outcome,
    /// The answer's records as a JSON list, if it succeeded and holds a list.
    pub records: Option<String>,
}

impl Attempt {
    pub(super) fn has_succeeded(&self) -> bool {
        !self.output.is_error && self.outcome != Outcome::Page
    }

    /// What went wrong, with nothing of the answer in it.
    pub(super) fn failure(&self) -> String {
        match (&self.outcome, self.output.status, self.output.refusal()) {
            (Outcome::Page, ..) => "it gets a web page".to_owned(),
            (_, Some(status), _) => format!("it gets {status}"),
            (_, None, Some(refusal)) => {
                refusal.message.trim_end_matches('.').replacen("The ", "the ", 1)
            }
            (_, None, None) => "it fails".to_owned(),
        }
    }

    /// Whether the call should have worked, as far as that can be known.
    fn is_fault(&self, read: &Read<'_>) -> bool {
        let trust = self.candidate.trust;
        match self.output.status {
            _ if self.has_succeeded() || trust == Trust::Guess => false,
            None => !matches!(self.outcome, Outcome::Unreachable(_)),
            Some(..=399) => self.output.is_error,
            Some(500..) => true,
            Some(401 | 402 | 403 | 407 | 429) => false,
            _ if trust != Trust::Sure => false,
            Some(404 | 410) if read.gets_one() => self.candidate.location.is_listed,
            // The document foresees it, as for a feature that is turned off.
            Some(status) if read.documented.statuses.contains(&status.to_string()) => false,
            // A thing that is not there, such as a user's avatar, is no fault. A missing list is.
            Some(404) => read.parts.is_empty() || read.is_documented_as_a_list(),
            // The tool's schema took these arguments, and the API does not.
            Some(status) => matches!(status, 400 | 405 | 406 | 415 | 422),
        }
    }
}

pub(super) enum Trial {
    /// Nothing was sent, for this reason.
    NotMade(String),
    /// The attempt that says the most, and a finding if the API failed where it should not have.
    Made(Box<Attempt>, Option<Finding>),
}

/// Calls `read` with one candidate after another, until one works. With `wants_records`, an empty list
/// is not good enough. `may_retry` says whether the run has requests to spare.
pub(super) async fn trial(
    read: &Read<'_>,
    caller: &Caller,
    candidates: Vec<Candidate>,
    wants_records: bool,
    may_retry: impl Fn() -> bool,
) -> Trial {
    let (mut attempts, mut why_not) = (Vec::<Attempt>::new(), String::new());
    for candidate in candidates {
        let output = caller.call(candidate.arguments.clone()).await;
        match output.refusal() {
            Some(refusal) if refusal.code == Code::RateLimited => {
                why_not.clone_from(&refusal.message);
                break;
            }
            // The message would quote the value.
            Some(refusal) if refusal.code == Code::InvalidInput => {
                why_not = "no request can be made of the values that were found".to_owned();
                continue;
            }
            _ => {}
        }
        let page = (!output.is_error).then(|| page_of(caller.tool(), &output, &mut Seen::new()));
        let records = page.and_then(Result::ok).map(|(records, _)| records);
        let attempt =
            Attempt { candidate, outcome: Outcome::of(&output, read.row), output, records };
        let is_final = match attempt.output.status {
            _ if attempt.has_succeeded() => {
                !wants_records || attempt.records.as_deref() != Some("[]")
            }
            Some(500..) => attempt.candidate.trust == Trust::Sure,
            Some(status) => status == 401,
            None => true,
        };
        attempts.push(attempt);
        if is_final || !may_retry() {
            break;
        }
    }

    let success = attempts.iter().rposition(Attempt::has_succeeded);
    // Once other values have worked, only a server's error on a sure value still counts.
    let counts = |attempt: &Attempt| {
        success.is_none()
            || attempt.candidate.trust == Trust::Sure && attempt.output.status >= Some(500)
    };
    let fault = attempts.iter().position(|attempt| counts(attempt) && attempt.is_fault(read));
    let finding = fault.and_then(|at| attempts.get(at)).map(|attempt| finding(read, attempt));
    match attempts.into_iter().nth(success.or(fault).unwrap_or(0)) {
        Some(attempt) => Trial::Made(Box::new(attempt), finding),
        None => Trial::NotMade(why_not),
    }
}

fn finding(read: &Read<'_>, attempt: &Attempt) -> Finding {
    let names: Vec<_> =
        attempt.candidate.arguments.iter().map(|(name, _)| format!("`{name}`")).collect();
    let called = match names.is_empty() {
        true => "with no arguments".to_owned(),
        false => format!("with {} from the API or from --with", names.join(", ")),
    };
    let is_too_large = attempt.output.refusal().is_some_and(|it| it.code == Code::ResponseTooLarge);
    let rule = if is_too_large { Rule::TooLarge } else { Rule::CallFailed };
    Finding::new(rule, read, format!("{called}, {}", attempt.failure()))
}
