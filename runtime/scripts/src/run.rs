//! One run of a script, from its slot to its result.

use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::Value;
use tokio::time::{Instant, sleep, sleep_until};

use super::calls::{Calls, TooManyCalls};
use super::console::{Console, MAX_LINES};
use super::ledger::Ledger;
use super::pipe::{Break, Ending, Launch};
use super::process::{Bounds, Event, Process};
use super::sandbox::FILE_NAME;
use super::slots::{Slot, Slots};
use toolsmith_engine::{Code, Content, Context, Limits, Output, Refusal, Tool, abridged, shutdown};
use toolsmith_tables::Effect;

const LONGEST_MESSAGE: usize = 2000;
const LONGEST_DETAILS: usize = 8000;
/// How long a shutdown waits for a script that only reads, and for the writes that are on their way.
/// A host gives its server only a few seconds.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

/// Why a script is no longer running.
enum Stop {
    Ended(Ending),
    Broke(Break, Option<ExitStatus>),
    Late,
    TooManyCalls,
    Shutdown,
}

/// A script, with what it is given and what it may change.
pub(super) struct Program<'a> {
    pub script: &'a str,
    /// A job's arguments, as JSON.
    pub input: Option<String>,
    pub ledger: Ledger,
}

pub(super) async fn run(
    context: &Context,
    tool: &Tool,
    program: Program<'_>,
    slots: &Arc<Slots>,
    must_be_confined: bool,
) -> Result<Output, Refusal> {
    let (limits, Program { script, input, ledger }) = (context.limits(), program);
    let is_job = input.is_some();
    let slot = slots.take(context.account()).await?;
    let launch = Launch {
        script: script.to_owned(),
        input,
        cpu_seconds: limits.script_cpu_seconds as u64,
        memory_bytes: limits.script_memory_bytes,
        calls_at_once: limits.script_calls_at_once,
        must_be_confined,
    };
    let process = start(context, launch, slot).await?;

    let deadline = Instant::now() + Duration::from_secs(limits.script_seconds as u64);
    let context = context.clone().until(deadline.into_std());
    let calls = Calls::new(context, tool.effect(), ledger, process.outcomes.clone());
    let mut console = Console::default();
    let stop = supervise(process, &calls, &mut console, limits, deadline).await;

    let result = result_of(stop, script, tool.effect(), limits);
    let mut output = result.unwrap_or_else(|refusal| tool.refuse(refusal));
    let has_a_purpose = is_job || console.lines > 0 || calls.has_acted();
    if !has_a_purpose && output.as_text() == Some("null") {
        let advice = "`script` is only the body of a function, and a result needs `return`.";
        output.note.say("script", format!("It returned nothing, or null. {advice}"));
    }
    calls.write_to(&mut output.note, output.is_error);
    if let Some(lines) = console.into_value() {
        output.note.set("log", lines);
    }
    Ok(output)
}

async fn start(context: &Context, launch: Launch, slot: Slot) -> Result<Process, Refusal> {
    let bounds = Bounds {
        message_bytes: context.limits().request_bytes,
        file_bytes: context.view().folder().map_or(0, |folder| folder.bytes_a_call),
    };
    let started = tokio::task::spawn_blocking(move || Process::start(launch, bounds, slot));
    let started = started.await.unwrap_or_else(|error| Err(error.into()));
    started.map_err(|error| unavailable(&error.to_string()))
}

/// Serves the script until it stops, and then waits for the writes that are on their way.
async fn supervise(
    mut process: Process,
    calls: &Calls,
    console: &mut Console,
    limits: &Limits,
    deadline: Instant,
) -> Stop {
    let mut running = FuturesUnordered::new();
    let mut late = std::pin::pin!(sleep_until(deadline));
    let mut shutting_down = std::pin::pin!(async {
        if calls.effect == Effect::Read { grace_ends().await } else { shutdown::begun().await }
    });
    let stop = loop {
        let event = tokio::select! {
            biased;
            () = &mut late => break Stop::Late,
            () = &mut shutting_down => break Stop::Shutdown,
            Some(made) = running.next() => match made {
                Ok(()) => continue,
                Err(TooManyCalls) => break Stop::TooManyCalls,
            },
            event = process.events.recv() => event,
        };
        let has_room = running.len() < limits.script_calls_at_once;
        let admitted = match event {
            Some(Event::Call(request)) if has_room => calls.admit(request),
            Some(Event::File(request)) if has_room => calls.admit_file(request),
            Some(Event::Log(line)) if console.lines <= MAX_LINES => {
                console.push(&line);
                continue;
            }
            Some(Event::End(ending)) => break Stop::Ended(ending),
            Some(Event::Broke(why, status)) => break Stop::Broke(why, status),
            // The sandbox's own code keeps within both bounds.
            Some(Event::Call(_) | Event::File(_) | Event::Log(_)) | None => {
                break Stop::Broke(Break::Garbled, None);
            }
        };
        match admitted {
            Ok(admitted) => running.push(calls.make(admitted)),
            Err(TooManyCalls) => break Stop::TooManyCalls,
        }
    };
    drop(process);
    calls.stop();
    let settled = async { while calls.awaits_a_write() && running.next().await.is_some() {} };
    tokio::select! {
        () = settled => {}
        () = sleep_until(deadline) => {}
        () = grace_ends() => {}
    }
    stop
}

async fn grace_ends() {
    shutdown::begun().await;
    sleep(SHUTDOWN_GRACE).await;
}

fn result_of(stop: Stop, script: &str, effect: Effect, limits: &Limits) -> Result<Output, Refusal> {
    let past = |limit: &str, what: String| {
        Refusal::new(Code::ScriptStopped, format!("The script was stopped: {what}"))
            .with("limit", limit)
    };
    let out_of_cpu = || {
        let seconds = limits.script_cpu_seconds;
        past("script_cpu_seconds", format!("it used its {seconds} s of CPU."))
    };
    let out_of_memory = || {
        let bytes = limits.script_memory_bytes;
        let advice = "Keep less, or ask for fewer `fields`.";
        past("script_memory_bytes", format!("it needed over {bytes} bytes of memory. {advice}"))
    };
    Err(match stop {
        Stop::Ended(Ending::Returned { value, sleeping }) => {
            let mut output = Output::from(Content::Json(Box::<str>::from(value).into()));
            if sleeping > 0 {
                let said = "A `sleep` was not awaited, so what was to follow it did not run.";
                output.note.say("script", said);
            }
            return Ok(output);
        }
        Stop::Ended(Ending::Threw { message, stack, call, unsent }) => {
            let mut refusal = Refusal::new(Code::ScriptFailed, abridged(&message, LONGEST_MESSAGE));
            let call = call.filter(|call| call.get().len() <= LONGEST_DETAILS);
            if let Some(call) = call.and_then(|call| serde_json::from_str::<Value>(call.get()).ok())
            {
                refusal = refusal.with("call", call);
            }
            if unsent > 0 {
                refusal = refusal.with("calls_not_sent", unsent);
            }
            at_line(refusal, &stack, script)
        }
        Stop::Ended(Ending::OutOfCpu { stack }) => at_line(out_of_cpu(), &stack, script),
        Stop::Ended(Ending::OutOfMemory { stack }) => at_line(out_of_memory(), &stack, script),
        Stop::Ended(Ending::Unavailable(why)) => unavailable(&abridged(&why, LONGEST_MESSAGE)),
        Stop::Late => {
            past("script_seconds", format!("it ran for its {} s.", limits.script_seconds))
        }
        Stop::Shutdown => {
            let message = "The script was stopped: the server is shutting down.";
            Refusal::new(Code::ScriptStopped, message).retryable(effect == Effect::Read)
        }
        Stop::TooManyCalls => {
            let (calls, advice) = (limits.script_calls, "Ask for larger pages, or split the job.");
            past("script_calls", format!("it made its {calls} calls. {advice}"))
        }
        Stop::Broke(Break::TooLong, _) => {
            let bytes = limits.request_bytes;
            past(
                "request_bytes",
                format!("its result, or a call's arguments, is over {bytes} bytes."),
            )
        }
        // The kernel sends these signals when a limit is hit that QuickJS did not notice.
        Stop::Broke(Break::Closed, Some(status)) if signal(status) == Some(KILL) => out_of_cpu(),
        Stop::Broke(Break::Closed, Some(status)) if signal(status) == Some(ABORT) => {
            out_of_memory()
        }
        Stop::Broke(why, status) => {
            tracing::warn!(target: toolsmith_engine::LOG_TARGET, ?why, ?status, "a script's sandbox broke");
            Refusal::new(Code::ScriptFailed, "The script's sandbox ended with no result.")
        }
    })
}

const ABORT: i32 = 6;
const KILL: i32 = 9;

#[cfg(unix)]
fn signal(status: ExitStatus) -> Option<i32> {
    std::os::unix::process::ExitStatusExt::signal(&status)
}

#[cfg(not(unix))]
fn signal(_: ExitStatus) -> Option<i32> {
    None
}

fn unavailable(why: &str) -> Refusal {
    tracing::error!(target: toolsmith_engine::LOG_TARGET, why, "a script's sandbox cannot start");
    Refusal::new(
        Code::ScriptFailed,
        format!("The script did not run: no sandbox could start: {why}"),
    )
}

/// The innermost line of the script that a stack trace has.
pub(super) fn line_in(stack: &str, script: &str) -> Option<usize> {
    let line = stack.lines().find_map(|frame| {
        let place = frame.trim_end_matches(')').rsplit(['(', ' ']).next()?;
        place.strip_prefix(FILE_NAME)?.split(':').nth(1)?.parse::<usize>().ok()
    });
    // A bracket that is never closed is missed only after the script's last line.
    line.map(|line| line.min(script.lines().count()))
}

fn at_line(mut refusal: Refusal, stack: &str, script: &str) -> Refusal {
    let Some(line) = line_in(stack, script) else { return refusal };
    refusal.message.insert_str(0, &format!("Line {line}: "));
    refusal.with("line", line)
}
