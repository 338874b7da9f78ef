//! The calls that a script makes. Each enters the engine as a client's call does.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use http::{HeaderValue, header};
use sha2::{Digest as _, Sha256};
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::files::{self, FileAction, FileRequest, Files};
use super::ledger::{self, Ledger};
use super::process::{Request, digest_of};
use super::replies::Outcome;
use toolsmith_engine::paging::{CHANGED, INCOMPLETE, Rest, Seen, page_of};
use toolsmith_engine::{
    Arguments, Code, Context, Digest, IDEMPOTENCY_KEY, Note, Output, PENDING, Progress, Refusal,
    SAVED, Tool, abridged, blocking,
};
use toolsmith_tables::{Effect, WRITES};

/// One call waits no longer than this in all for a rate limit.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// The members of an inner call's note that say that its answer is not all that the API sent.
const CAVEATS: [&str; 9] =
    [INCOMPLETE, CHANGED, PENDING, SAVED, "calls", "cut", "encoding", "fields", "redacted"];
const MAX_CAVEATS: usize = 10;
const ONE_PAGE: &str = "`call` gave one page, and there are more: `all` gives them all.";
/// Only this many wrong names get suggestions, since each suggestion scans every tool.
const MAX_SUGGESTIONS: usize = 3;

pub(super) struct Calls {
    /// Its deadline is the script's.
    context: Context,
    pub effect: Effect,
    files: Files,
    outcomes: mpsc::Sender<(u64, Outcome)>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    ledger: Ledger,
    has_stopped: bool,
    started: usize,
    finished: u64,
    last_report: Option<Instant>,
    /// How often each write was asked for before, by its digest.
    repeats: HashMap<Digest, u64>,
    wrong_names: usize,
    /// By tool, and by kind.
    caveats: BTreeMap<(String, &'static str), String>,
    /// Next pages that `call` pointed to and the script has not fetched, as a tool and a digest of
    /// its arguments.
    unread: HashSet<(String, Digest)>,
    /// The paths of the files that it has written.
    written: Vec<String>,
}

/// What a script has asked for, once it is counted.
pub(super) enum Admitted<'a> {
    Call(AdmittedCall<'a>),
    File(FileRequest),
}

/// A call that is counted and, if it is a write, in the ledger.
pub(super) struct AdmittedCall<'a> {
    id: u64,
    /// What the script calls the tool.
    name: String,
    every_page: bool,
    call: Result<(&'a Tool, Arguments), Refusal>,
    write: WriteRecord,
}

/// A write's ledger entry and idempotency key. A read has neither.
#[derive(Default)]
struct WriteRecord {
    /// Its place in the ledger.
    entry: Option<usize>,
    key: Option<HeaderValue>,
}

/// The script has made as many calls as it may.
pub(super) struct TooManyCalls;

impl Calls {
    pub(super) fn new(
        context: Context,
        effect: Effect,
        ledger: Ledger,
        outcomes: mpsc::Sender<(u64, Outcome)>,
    ) -> Self {
        let state = State { ledger, ..State::default() };
        let files = Files::new(context.view().folder());
        Self { context: context.whole(), effect, files, outcomes, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn count(&self) -> Result<(), TooManyCalls> {
        let mut state = self.state();
        state.started += 1;
        if state.started > self.context.limits().script_calls { Err(TooManyCalls) } else { Ok(()) }
    }

    /// Decides on a call at once, so that writes are allowed and entered in the script's order.
    pub(super) fn admit(&self, request: Request) -> Result<Admitted<'_>, TooManyCalls> {
        self.count()?;
        let Request { id, name, arguments, every_page, left_out, digest } = request;
        let (tool, is_write) = self.find(&name);
        let write = match is_write {
            true => {
                self.record_write(&name, arguments.as_ref().unwrap_or(&Arguments::new()), digest)
            }
            false => WriteRecord::default(),
        };
        let call = tool.and_then(|tool| {
            if is_write {
                self.state().ledger.spend(&name)?;
                left_out.map_or(Ok(()), |name| Err(undefined(&name)))?;
            }
            let arguments = arguments?;
            if every_page && tool.saves(&arguments) {
                let advice = "Give its records to `writeFile`, or use `call`.";
                return Err(Refusal::invalid(format!("`all` saves no page. {advice}")));
            }
            Ok((tool, arguments))
        });
        Ok(Admitted::Call(AdmittedCall { id, name, every_page, call, write }))
    }

    /// A file's read or write counts as a call, which bounds how many there are.
    pub(super) fn admit_file(&self, request: FileRequest) -> Result<Admitted<'_>, TooManyCalls> {
        self.count().map(|()| Admitted::File(request))
    }

    /// The tool of this name if the script may call it, and whether the name is a write's.
    fn find(&self, name: &str) -> (Result<&Tool, Refusal>, bool) {
        let is_write = |tool: &Tool| tool.effect() != Effect::Read;
        if let Some(declared) = self.context.job_tools() {
            let tool = declared.iter().find(|one| *one.name == *name).map(|one| &one.tool);
            let undeclared = || {
                let name = abridged(name, 200);
                Refusal::invalid(format!("The job has no {name} among its `reads` and `writes`."))
            };
            return (tool.ok_or_else(undeclared), tool.is_some_and(is_write));
        }
        let view = self.context.view();
        let tool = ledger::find(view, name, self.effect, || {
            let mut state = self.state();
            state.wrong_names += 1;
            state.wrong_names <= MAX_SUGGESTIONS
        });
        (tool, view.tool(name).is_some_and(is_write))
    }

    /// Enters a write in the ledger, and gives it its key.
    fn record_write(&self, name: &str, arguments: &Arguments, digest: Digest) -> WriteRecord {
        let mut state = self.state();
        let repeat = *state.repeats.entry(digest).and_modify(|count| *count += 1).or_default();
        let given = self.context.forwarded().get(IDEMPOTENCY_KEY);
        WriteRecord {
            entry: Some(state.ledger.enter(name, arguments)),
            key: given.and_then(|given| derived_key(given, &digest, repeat)),
        }
    }

    /// Does what was asked for, and hands the script its outcome.
    pub(super) async fn make(&self, admitted: Admitted<'_>) -> Result<(), TooManyCalls> {
        let reply = match admitted {
            Admitted::Call(call) => (call.id, self.outcome_of_call(call).await?),
            Admitted::File(request) => (request.id, self.outcome_of_file(request).await),
        };
        // It fails only once the script has ended.
        let _ = self.outcomes.send(reply).await;
        Ok(())
    }

    async fn outcome_of_call(&self, admitted: AdmittedCall<'_>) -> Result<Outcome, TooManyCalls> {
        let AdmittedCall { id, name, every_page, call, write } = admitted;
        Ok(match call {
            Ok((tool, arguments)) if every_page => {
                self.every_page(id, &name, tool, arguments, write).await?
            }
            Ok((tool, arguments)) => {
                let output = self.call(tool, arguments, write).await;
                self.state().unread.extend(output.note.next().map(|next| page_key(tool, next)));
                output.into()
            }
            Err(refusal) => self.refuse(refusal, write.entry),
        })
    }

    async fn outcome_of_file(&self, request: FileRequest) -> Outcome {
        let FileRequest { path, action, .. } = request;
        let written = matches!(action, FileAction::Write { .. }).then(|| abridged(&path, 200));
        match self.files.serve(path, action).await {
            Ok(content) => {
                self.state().written.extend(written);
                Output::from(content).into()
            }
            Err(refusal) => self.refuse(refusal, None),
        }
    }

    fn refuse(&self, refusal: Refusal, entry: Option<usize>) -> Outcome {
        let output = self.context.refuse(refusal);
        self.state().settle(entry, &output);
        output.into()
    }

    /// Hands over each page's records as they come, and returns the last. Each page of a write is
    /// one of the script's writes.
    async fn every_page(
        &self,
        id: u64,
        name: &str,
        tool: &Tool,
        mut arguments: Arguments,
        mut write: WriteRecord,
    ) -> Result<Outcome, TooManyCalls> {
        let is_write = tool.effect() != Effect::Read;
        let incomplete = |why: &str| {
            let message = format!("`all` cannot get every record. {why}");
            Ok(self.refuse(Refusal::new(Code::UpstreamError, message), None))
        };
        let (mut asked, mut seen) = (HashSet::new(), Seen::default());
        loop {
            let output = self.call(tool, arguments, write).await;
            if output.is_error {
                return Ok(output.into());
            }
            let page;
            (page, seen) = read_page(tool, output, seen).await;
            let (list, next) = match page {
                Ok((list, Rest::Next(next))) => (list, next),
                Ok((list, Rest::Nothing)) => return Ok(Outcome::Records { list, is_last: true }),
                Ok((_, Rest::Unknown(why))) => return incomplete(&why),
                Err(why) => {
                    let advice = match is_write {
                        true => "The write was made all the same: do not send it again.",
                        false => "Use `call`.",
                    };
                    return Ok(self.refuse(Refusal::invalid(format!("{why} {advice}")), None));
                }
            };
            let digest = digest_of(name, &next.to_string());
            // `_resume` may count the pages, and so differ on each round of a cycle.
            let (_, place) = page_key(tool, &next);
            let step = Sha256::new().chain_update(place).chain_update(&list).finalize().into();
            if !asked.insert(digest) || list != "[]" && !asked.insert(step) {
                return incomplete("The API leads back to a page that it gave before.");
            }
            let _ = self.outcomes.send((id, Outcome::Records { list, is_last: false })).await;
            if self.state().has_stopped {
                return incomplete("The script has ended.");
            }
            self.count()?;
            write = WriteRecord::default();
            if is_write {
                write = self.record_write(name, &next, digest);
                let spent = self.state().ledger.spend(name);
                if let Err(refusal) = spent {
                    return Ok(self.refuse(refusal, write.entry));
                }
            }
            arguments = next;
        }
    }

    /// One call, sent again after a rate limit that says how long to wait.
    async fn call(&self, tool: &Tool, arguments: Arguments, write: WriteRecord) -> Output {
        let WriteRecord { entry, key } = write;
        let mut context = self.context.for_another_request().reporting_to(None);
        context.forwarded_mut().extend(key.map(|key| (IDEMPOTENCY_KEY, key)));
        let mut waited = Duration::ZERO;
        let output = loop {
            let deadline = self
                .context
                .deadline()
                .min((Instant::now() + context.limits().timeout()).into_std());
            let output =
                context.clone().until(deadline).call_tool_later(tool, arguments.clone()).await;
            self.state().settle(entry, &output);
            let Some(wait) = wait_asked(&output) else { break output };
            waited = waited.saturating_add(wait);
            if waited > LONGEST_WAIT || Instant::now() + wait >= self.context.deadline().into() {
                break output;
            }
            tokio::time::sleep(wait).await;
            if self.state().has_stopped {
                break output;
            }
            if let Some(entry) = entry {
                self.state().ledger.send_again(entry);
            }
        };
        self.record(tool, &arguments, &output);
        output
    }

    /// Keeps what the model must be told of an answer that it will not see, and reports progress.
    fn record(&self, tool: &Tool, arguments: &Arguments, output: &Output) {
        let mut state = self.state();
        if !output.is_error && state.unread.iter().any(|(name, _)| name == tool.name()) {
            state.unread.remove(&page_key(tool, arguments));
        }
        for kind in CAVEATS {
            if let Some(said) = output.note.get(kind) {
                let said = said.as_str().map_or_else(|| format!("{kind}: {said}"), str::to_owned);
                state.caveats.insert((tool.name().to_owned(), kind), said);
            }
        }
        if let Some(ledger) =
            output.note.get(WRITES).filter(|it| ledger::has_loose_ends(it, output))
        {
            let said = format!("The job's own writes: {}", abridged(&ledger.to_string(), 2000));
            state.caveats.insert((tool.name().to_owned(), WRITES), said);
        }
        state.finished += 1;
        if state.last_report.is_none_or(|last| last.elapsed() >= PROGRESS_INTERVAL) {
            state.last_report = Some(Instant::now());
            let message = format!("Call {}: {}", state.finished, tool.name());
            self.context.report(Progress { done: state.finished, total: None, message });
        }
    }

    /// From now on, no call is sent again.
    pub(super) fn stop(&self) {
        self.state().has_stopped = true;
    }

    /// Whether the script may have changed something.
    pub(super) fn has_acted(&self) -> bool {
        let state = self.state();
        self.effect != Effect::Read && state.started > 0 || !state.written.is_empty()
    }

    pub(super) fn awaits_a_write(&self) -> bool {
        self.state().ledger.awaits_an_answer()
    }

    /// Writes the ledger, and what the script's answers lacked.
    pub(super) fn write_to(self, note: &mut Note, has_failed: bool) {
        let mut state = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        if self.effect != Effect::Read {
            state.ledger.write_to(note, has_failed);
        }
        if has_failed && !state.written.is_empty() {
            files::note_written(note, state.written);
        }
        let unread =
            state.unread.into_iter().map(|(tool, _)| ((tool, "next"), ONE_PAGE.to_owned()));
        state.caveats.extend(unread);
        let mut caveats = state.caveats.into_iter();
        for ((tool, _), said) in caveats.by_ref().take(MAX_CAVEATS) {
            note.say("calls", format!("{tool}: {said}"));
        }
        let others: Vec<_> = caveats.map(|((tool, kind), _)| format!("{tool} ({kind})")).collect();
        if !others.is_empty() {
            note.say("calls", format!("Nor were these answers whole: {}.", others.join(", ")));
        }
    }
}

impl State {
    fn settle(&mut self, entry: Option<usize>, output: &Output) {
        if let Some(entry) = entry {
            self.ledger.settle(entry, output);
        }
    }
}

/// Refuses an `undefined` in a write. If it were dropped, a filter would select everything.
fn undefined(name: &str) -> Refusal {
    let what = match name {
        "" => "The arguments are undefined or null".to_owned(),
        name => format!("`{}` is undefined", abridged(name, 200)),
    };
    Refusal::invalid(format!("{what}, so nothing was sent. Give a value, or leave it out."))
}

/// Identifies a page by its arguments. `_resume` is ignored, since a script that counts pages
/// itself sends none.
fn page_key(tool: &Tool, arguments: &Arguments) -> (String, Digest) {
    let resume = tool.definition().resume.get();
    let given: BTreeMap<_, _> =
        arguments.iter().filter(|(name, _)| Some(*name) != resume).collect();
    (tool.name().to_owned(), digest_of(tool.name(), &format!("{given:?}")))
}

async fn read_page(
    tool: &Tool,
    output: Output,
    mut seen: Seen,
) -> (Result<(String, Rest), String>, Seen) {
    let (tool, size) = (tool.clone(), output.as_text().map_or(0, str::len));
    let read = move || (page_of(&tool, &output, &mut seen), seen);
    blocking::if_large(size, read).await
}

/// A write's idempotency key. It depends on what is written and not on the order of calls, because
/// a script that is run again may skip writes that are already done.
fn derived_key(given: &HeaderValue, call: &Digest, repeat: u64) -> Option<HeaderValue> {
    let hash = Sha256::new().chain_update(call).chain_update(repeat.to_be_bytes());
    let hash: Digest = hash.chain_update(given.as_bytes()).finalize().into();
    // Some APIs take only a UUID.
    let key = uuid::Builder::from_random_bytes(*hash.first_chunk()?).into_uuid();
    HeaderValue::from_str(&key.to_string()).ok()
}

/// How long the API, or this server's own rate limit, says to wait.
fn wait_asked(output: &Output) -> Option<Duration> {
    let wait = if output.status == Some(429) && !output.is_after_write {
        let asked = output.headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
        match asked.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
            Err(_) => {
                let until = httpdate::parse_http_date(asked).ok()?;
                until.duration_since(SystemTime::now()).unwrap_or_default()
            }
        }
    } else {
        let refusal = output.refusal().filter(|refusal| refusal.code == Code::RateLimited)?;
        Duration::from_secs(refusal.data.get("retry_after_seconds")?.as_u64()?)
    };
    Some(wait.max(SHORTEST_WAIT))
}
