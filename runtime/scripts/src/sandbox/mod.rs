//! The child process: QuickJS, with the pipe as its only way out.

#[cfg_attr(
    not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))),
    path = "unconfined.rs"
)]
mod confine;

use std::cell::Cell;
use std::convert::Infallible;
use std::io::{self, Write};
use std::net::{Ipv4Addr, UdpSocket};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rquickjs::context::EvalOptions;
use rquickjs::{Context, Ctx, Error, Function, Object, Persistent, Runtime, Value};

use super::console::{LONGEST_LINE, MAX_LINES};
use super::pipe::{self, Ending, Launch, Message, Reply};
use toolsmith_engine::json::string_end;

/// The name that a stack trace has for the script.
pub(super) const FILE_NAME: &str = "script";
/// Half of what the system gives a program's first thread.
const STACK_BYTES: usize = if cfg!(windows) { 512 << 10 } else { 4 << 20 };

pub(super) fn main() -> ! {
    let Ok(launch) = pipe::read_line(&mut io::stdin().lock(), usize::MAX) else {
        std::process::exit(2)
    };
    let Err(why) = run(&launch);
    end(Ending::Unavailable(why))
}

fn end(ending: Ending) -> ! {
    let _ = pipe::write_line(&mut io::stdout(), &Message::End(ending));
    std::process::exit(0)
}

/// Returns only if the script cannot be started.
fn run(launch: &Launch) -> Result<Infallible, String> {
    let (sender, replies) = mpsc::sync_channel(0);
    let read_replies = move || {
        let mut input = io::stdin().lock();
        while let Ok(reply) = Reply::read(&mut input) {
            let _ = sender.send(reply);
        }
        // The server is gone.
        std::process::exit(0)
    };
    std::thread::Builder::new().spawn(read_replies).map_err(|error| error.to_string())?;

    let clock = Rc::new(CpuClock::new(Duration::from_secs(launch.cpu_seconds)));
    let (context, host) = prepare(launch, &clock).map_err(|error| error.to_string())?;
    let confined =
        confine::confine(launch).map_err(|error| format!("it cannot be confined: {error}"));
    if launch.must_be_confined {
        confined.and_then(|()| prove_confinement())?;
    }
    context.with(|ctx| {
        let host = host.restore(&ctx).map_err(|error| error.to_string())?;
        let thrown = match drive(&ctx, &host, launch, &replies, &clock) {
            Ok(()) => std::process::exit(0),
            Err(Error::Exception) => ctx.catch(),
            Err(Error::Allocation) => end(Ending::OutOfMemory { stack: String::new() }),
            Err(error) => end(threw(error.to_string())),
        };
        let stack = thrown.as_object().and_then(|error| error.get("stack").ok());
        let stack = stack.unwrap_or_default();
        if clock.is_spent() {
            end(Ending::OutOfCpu { stack });
        }
        // The prelude's `fail` reports what was thrown, and itself fails only when memory has run
        // out.
        match host.get::<_, Function>("fail").and_then(|fail| fail.call::<_, ()>((thrown,))) {
            Ok(()) => std::process::exit(0),
            Err(_) => end(Ending::OutOfMemory { stack }),
        }
    })
}

/// The system must forbid this process a file and a socket. Any other failure proves nothing.
fn prove_confinement() -> Result<(), String> {
    let is_forbidden = |tried: io::Result<()>| {
        tried.is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    };
    if !is_forbidden(std::fs::File::open("/etc/passwd").map(drop)) {
        return Err("the system does not keep it from files".into());
    }
    if !is_forbidden(UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).map(drop)) {
        return Err("the system does not keep it from sockets".into());
    }
    Ok(())
}

fn threw(message: String) -> Ending {
    Ending::Threw { message, stack: String::new(), call: None, unsent: 0 }
}

/// An interpreter with the script's functions, and the object through which it is driven.
fn prepare(
    launch: &Launch,
    clock: &Rc<CpuClock>,
) -> rquickjs::Result<(Context, Persistent<Object<'static>>)> {
    let runtime = Runtime::new()?;
    runtime.set_max_stack_size(STACK_BYTES);
    let context = Context::full(&runtime)?;
    let (host, on_rejection) = context.with(|ctx| {
        let send = Function::new(ctx.clone(), |line: String| {
            let _ = io::stdout().write_all((line + "\n").as_bytes());
        })?;
        let send_text = Function::new(ctx.clone(), |text: String| {
            let _ = pipe::write_text(&mut io::stdout(), &text);
        })?;
        let install: Function = ctx.eval(include_str!("prelude.js"))?;
        let host: Object =
            install.call((send, send_text, launch.calls_at_once, MAX_LINES, LONGEST_LINE))?;
        let on_rejection: Function = host.get("onRejection")?;
        Ok::<_, Error>((Persistent::save(&ctx, host), Persistent::save(&ctx, on_rejection)))
    })?;
    runtime.set_host_promise_rejection_tracker(Some(Box::new(
        move |ctx, promise, reason, is_handled| {
            if let Ok(on_rejection) = on_rejection.clone().restore(&ctx) {
                let _ = on_rejection.call::<_, ()>((promise, reason, is_handled));
            }
        },
    )));
    let clock = Rc::clone(clock);
    runtime.set_interrupt_handler(Some(Box::new(move || clock.is_spent())));
    runtime.set_memory_limit(launch.memory_bytes);
    Ok((context, host))
}

/// The event loop. It returns once the script's `End` is sent.
fn drive<'js>(
    ctx: &Ctx<'js>,
    host: &Object<'js>,
    launch: &Launch,
    replies: &Receiver<Reply>,
    clock: &CpuClock,
) -> rquickjs::Result<()> {
    let mut options = EvalOptions::default();
    options.filename = Some(FILE_NAME.to_owned());
    // The script starts on the first line, so that its lines keep their numbers.
    let source = format!("(async function () {{ {}\n}})", launch.script);
    let script: Value = ctx.eval_with_options(source, options)?;
    host.get::<_, Function>("start")?.call::<_, ()>((script, launch.input.as_deref()))?;

    let (turn, deliver): (Function, Function) = (host.get("turn")?, host.get("deliver")?);
    loop {
        if let Err(failed) = ctx.drain_jobs() {
            return Err(ctx.throw(failed.into_value(ctx)?));
        }
        if clock.is_spent() {
            end(Ending::OutOfCpu { stack: String::new() });
        }
        let Some(milliseconds) = turn.call::<_, Option<f64>>(())? else { return Ok(()) };
        let wait = Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or(Duration::MAX);
        match clock.paused(|| replies.recv_timeout(wait)) {
            Ok(Reply { id, kind, text }) => {
                let needs_exact_numbers = has_long_number(text.as_bytes());
                deliver.call::<_, ()>((id, format!("{kind:?}"), text, needs_exact_numbers))?;
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

/// Whether JSON may have a number that a double does not hold. Only such JSON is parsed the slow way.
fn has_long_number(json: &[u8]) -> bool {
    let (mut at, mut length) = (0, 0);
    while let Some(byte) = json.get(at) {
        match byte {
            b'"' => at = string_end(json, at) - 1,
            b'e' | b'E' if length > 0 => return true,
            b'0'..=b'9' | b'.' if length == 15 => return true,
            b'0'..=b'9' | b'.' => length += 1,
            _ => length = 0,
        }
        at += 1;
    }
    false
}

/// The CPU time that the script has used. Where the system does not tell, it is the time that was
/// not spent in waiting.
struct CpuClock {
    limit: Duration,
    started: Instant,
    waited: Cell<Duration>,
}

impl CpuClock {
    fn new(limit: Duration) -> Self {
        Self { limit, started: Instant::now(), waited: Cell::default() }
    }

    fn is_spent(&self) -> bool {
        self.started.elapsed().saturating_sub(self.waited.get()) > self.limit
            && confine::cpu_time().is_none_or(|used| used > self.limit)
    }

    fn paused<T>(&self, wait: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let outcome = wait();
        self.waited.set(self.waited.get() + began.elapsed());
        outcome
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_process_that_is_not_confined_cannot_prove_that_it_is() {
        let why = "the system does not keep it from files";
        assert_eq!(super::prove_confinement(), Err(why.to_owned()));
    }
}
