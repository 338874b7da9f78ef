//! Holds back the calls that a person must confirm. The MCP layer asks the person.

use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::json::Raw;
use crate::{Arguments, Code, Context, Refusal, Tool};
use toolsmith_tables::{Effect, SCRIPT};

/// A question shows this much of each argument, and says if there is more.
const LONGEST_VALUE: usize = 500;
const LONGEST_SCRIPT: usize = 20_000;
const MOST_ARGUMENTS: usize = 50;

/// What the person allowed for one request. Its inner calls share it.
#[derive(Debug, Default)]
pub struct Consent {
    /// Calls of this effect, and of lesser ones, may be made.
    given: Option<Effect>,
    /// Set once a call has got past this check. After that nobody can be asked, because the request
    /// would be sent again with the answer, and would repeat its work.
    has_begun: AtomicBool,
    question: OnceLock<String>,
}

impl Consent {
    /// `given` is the strongest effect that the person has allowed, if they have answered.
    pub fn new(given: Option<Effect>) -> Arc<Self> {
        Arc::new(Self { given, ..Self::default() })
    }

    /// What to ask the person, if the request was held back before it had done anything.
    pub fn question(&self) -> Option<&str> {
        self.question.get().map(String::as_str)
    }
}

/// Refuses a call that a person must confirm and has not. Every call passes here, whoever makes it.
pub(super) fn require(
    context: &Context,
    tool: &Tool,
    arguments: &Arguments,
) -> Result<(), Refusal> {
    let confirm = &context.catalog.0.confirm;
    if confirm.is_empty() || tool.forwards() {
        return Ok(());
    }
    let (name, effect) = (tool.name(), tool.effect());
    let consent = context.consent.as_deref();
    let first = consent.filter(|consent| !consent.has_begun.swap(true, Ordering::Relaxed));
    // A script or a job is confirmed once, for every kind of call that it can make.
    let covers = |&listed: &Effect| match tool.job_tools() {
        Some(declared) => declared.iter().any(|declared| declared.tool.effect() == listed),
        None => listed == effect || tool.is_script_tool() && listed < effect,
    };
    if !confirm.iter().any(covers) || consent.is_some_and(|consent| consent.given >= Some(effect)) {
        return Ok(());
    }
    let why = match (first, consent) {
        (Some(consent), _) => {
            consent.question.get_or_init(|| question(tool, arguments));
            "has not been asked"
        }
        (None, Some(_)) => "cannot be asked in the middle of another tool's call",
        (None, None) => "cannot be asked without a client",
    };
    let message = format!("{name} was not called: a person must confirm it, and {why}.");
    Err(Refusal::new(Code::NotConfirmed, message))
}

/// Values are shown as JSON, and a script comes last, so that neither can pose as the server's
/// text.
fn question(tool: &Tool, arguments: &Arguments) -> String {
    let is_script = tool.is_script_tool();
    let does = if tool.effect() == Effect::Delete { "delete" } else { "change" };
    let mut text = format!("Allow {}? It can {does} things.\n", tool.name());
    if let Some((method, path)) = tool.method_and_path() {
        let _ = writeln!(text, "{method} {path}");
    }
    for declared in tool.job_tools().unwrap_or_default() {
        if let Some(most) = declared.most_calls {
            let _ = writeln!(text, "Calls of {}: at most {most}", declared.name);
        }
    }
    let script = arguments.get(SCRIPT).and_then(Raw::as_str).filter(|_| is_script);
    let mut others = arguments.iter().filter(|(name, _)| script.is_none() || *name != SCRIPT);
    for (name, value) in others.by_ref().take(MOST_ARGUMENTS) {
        let name = shown(name, LONGEST_VALUE);
        let most = if is_script { LONGEST_SCRIPT } else { LONGEST_VALUE };
        let _ = write!(text, "\n{}: {}", name.escape_debug(), shown(value, most));
    }
    if let more @ 1.. = others.count() {
        let _ = write!(text, "\n… and {more} more arguments");
    }
    if let Some(script) = script {
        let _ = write!(text, "\n{SCRIPT}:\n{}", shown(&script, LONGEST_SCRIPT));
    }
    text
}

fn shown(text: &str, most_bytes: usize) -> String {
    match text.split_at(text.floor_char_boundary(most_bytes)) {
        (whole, "") => whole.to_owned(),
        (start, rest) => format!("{start}… and {} more bytes", rest.len()),
    }
}
