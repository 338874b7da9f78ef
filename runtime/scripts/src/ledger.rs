//! The writes that a script declared, and what became of each that it asked for.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::replies::error_summary;
use toolsmith_engine::json::Raw;
use toolsmith_engine::search::suggest;
use toolsmith_engine::{
    Arguments, Code, JobTool, Note, Output, PENDING, Refusal, Tool, View, abridged,
};
use toolsmith_tables::{Effect, WRITES, script_tool_name};

/// An entry shows this much of an argument: all of an id, and the start of a text.
const LONGEST_VALUE: usize = 200;
const MAX_ARGUMENTS: usize = 30;
const LONGEST_ERROR: usize = 300;
/// The entries that a note lists take no more than this.
const LISTED_BYTES: usize = 48 << 10;

#[derive(Default)]
pub(super) struct Ledger {
    /// For each declared tool, the most calls and those made so far.
    allowances: HashMap<String, (u64, u64)>,
    entries: Vec<Entry>,
}

struct Entry {
    /// Its tool and its arguments.
    call: Value,
    state: State,
}

enum State {
    Sent,
    Done,
    /// The API has accepted it, and is yet to carry it out.
    Pending,
    Failed(Option<u16>, String),
    /// The API may have carried it out.
    Unknown(Option<u16>, String),
}

/// The caller's tool of this name, if a script of this effect may call it. `suggests` says whether a
/// wrong name is compared with every tool's.
pub(super) fn find<'a>(
    view: View<'a>,
    name: &str,
    effect: Effect,
    suggests: impl FnOnce() -> bool,
) -> Result<&'a Tool, Refusal> {
    let Some(tool) = view.tool(name) else {
        let name = abridged(name, LONGEST_VALUE);
        let refusal = Refusal::no_such_tool(&name);
        return Err(match suggests() {
            true => refusal.with("similar", suggest::similar_tools(view, &name)),
            false => refusal,
        });
    };
    if tool.effect() > effect {
        let (its_effect, script_tool) = (tool.effect().as_str(), script_tool_name(tool.effect()));
        let message = format!("{name} is a {its_effect} tool: only {script_tool} can call it.");
        return Err(Refusal::invalid(message));
    }
    Ok(tool)
}

impl Ledger {
    /// Refuses a declaration that the script could not keep, before anything is changed.
    pub(super) fn new(view: View<'_>, effect: Effect, given: &Arguments) -> Result<Self, Refusal> {
        let mut allowances = HashMap::new();
        for (name, most) in given.get(WRITES).into_iter().flat_map(Raw::entries) {
            let tool = find(view, &name.name(), effect, || true)?;
            // The schema's integers include `2.0` and `1e3`.
            let most = most.0.parse::<f64>().unwrap_or_default() as u64;
            allowances.insert(tool.name().to_owned(), (most, 0));
        }
        Ok(Self { allowances, entries: Vec::new() })
    }

    /// The ledger of a job that may call these tools.
    pub(super) fn of_job(declared: &[JobTool]) -> Self {
        let allowance = |one: &JobTool| Some((one.name.to_string(), (one.most_calls?, 0)));
        Self { allowances: declared.iter().filter_map(allowance).collect(), entries: Vec::new() }
    }

    /// Enters a write as sent, and gives its place.
    pub(super) fn enter(&mut self, name: &str, arguments: &Arguments) -> usize {
        let shown = arguments.iter().take(MAX_ARGUMENTS);
        let shown: Map<_, _> =
            shown.map(|(name, text)| (abridged(name, LONGEST_VALUE), brief(text))).collect();
        let call = json!({"tool": abridged(name, LONGEST_VALUE), "arguments": shown});
        self.entries.push(Entry { call, state: State::Sent });
        self.entries.len() - 1
    }

    /// Counts one call against what was declared.
    pub(super) fn spend(&mut self, name: &str) -> Result<(), Refusal> {
        match self.allowances.get_mut(name) {
            Some((most, made)) if *made < *most => {
                *made += 1;
                Ok(())
            }
            Some((most, _)) => Err(Refusal::invalid(format!(
                "`writes` allows {most} calls of {name}, and the script has made them all."
            ))),
            None => Err(Refusal::invalid(format!(
                "{name} changes things, so `writes` must name it, with its most calls."
            ))),
        }
    }

    pub(super) fn send_again(&mut self, place: usize) {
        self.entries[place].state = State::Sent;
    }

    pub(super) fn settle(&mut self, place: usize, output: &Output) {
        let why = || abridged(&error_summary(output), LONGEST_ERROR);
        self.entries[place].state = match output.is_error {
            false if output.note.get(PENDING).is_some() => State::Pending,
            false => State::Done,
            true if may_have_happened(output) => State::Unknown(output.status, why()),
            true => State::Failed(output.status, why()),
        };
    }

    pub(super) fn awaits_an_answer(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.state, State::Sent))
    }

    /// Writes the ledger into the note. After a failure it also says how far the script came.
    pub(super) fn write_to(self, note: &mut Note, has_failed: bool) {
        let (mut done, mut pending, mut last_done) = (0, 0, None);
        let (mut failed, mut unknown) = (Vec::new(), Vec::new());
        for Entry { mut call, state } in self.entries {
            let (list, status, why) = match state {
                State::Done | State::Pending => {
                    pending += usize::from(matches!(state, State::Pending));
                    (done, last_done) = (done + 1, Some(call));
                    continue;
                }
                State::Failed(status, why) => (&mut failed, status, why),
                State::Unknown(status, why) => (&mut unknown, status, why),
                State::Sent => (&mut unknown, None, "No answer came in time.".to_owned()),
            };
            if let Some(status) = status {
                call["status"] = status.into();
            }
            // A run of calls that fail alike says why once.
            let last_said = list.iter().rev().find_map(|earlier: &Value| earlier.get("error"));
            if last_said.is_none_or(|said| *said != *why) {
                call["error"] = why.into();
            }
            list.push(call);
        }
        let mut room = LISTED_BYTES;
        let unlisted =
            [("unknown", fit(&mut unknown, &mut room)), ("failed", fit(&mut failed, &mut room))];
        let mut writes = json!({"done": done, "failed": failed, "unknown": unknown});
        if pending > 0 {
            writes[PENDING] = pending.into();
        }
        for (list, count) in unlisted.into_iter().filter(|(_, count)| *count > 0) {
            writes[format!("more_{list}")] = count.into();
        }
        note.set(WRITES, writes);
        if let Some(call) = last_done.filter(|_| has_failed) {
            note.set("last_done", call);
        }
    }
}

/// Keeps the entries for which there is room, and counts the others.
fn fit(entries: &mut Vec<Value>, room: &mut usize) -> usize {
    let count = entries.len();
    entries.retain(|entry| {
        let left = room.checked_sub(entry.to_string().len());
        *room = left.unwrap_or(0);
        left.is_some()
    });
    count - entries.len()
}

/// A value as it is, or as text if it is long or has more digits than a `Value` holds.
fn brief(text: &str) -> Value {
    if text.len() > LONGEST_VALUE {
        return abridged(text.trim_start_matches('"'), LONGEST_VALUE).into();
    }
    let value = serde_json::from_str::<Value>(text).ok();
    let is_exact = |value: &Value| serde_json::to_string(value).is_ok_and(|again| again == text);
    value.filter(is_exact).unwrap_or_else(|| text.into())
}

/// Whether the ledger of a job that a script called has something that the script's cannot show.
pub(super) fn has_loose_ends(ledger: &Value, output: &Output) -> bool {
    let has = |list: &str| ledger[list].get(0).is_some();
    output.is_error || has("failed") || has("unknown") || ledger.get(PENDING).is_some()
}

/// Only an answer that refuses the request shows that nothing was done. A 500 may come after the
/// change, a gateway's error says only that it heard nothing, and a 303 that the API got the write.
fn may_have_happened(output: &Output) -> bool {
    // A job may fail after some of its writes.
    let has_written = |ledger: &Value| ledger["done"] != 0 || ledger["unknown"].get(0).is_some();
    output.is_after_write
        || output.note.get(WRITES).is_some_and(has_written)
        || match (output.status, output.refusal()) {
            (Some(status), _) => !matches!(status, 304..=499 | 501 | 503),
            (None, Some(refusal)) => matches!(
                refusal.code,
                Code::UpstreamTimeout | Code::UpstreamError | Code::ResponseTooLarge
            ),
            // The error of a handler or of another server, which does not say how far it came.
            (None, None) => true,
        }
}
