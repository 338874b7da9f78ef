//! A sandbox's process, from the server's side. Two threads of its own read and write the pipe, so
//! that neither a slow sandbox nor a large message holds up a worker.

use std::io::{self, BufReader};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use sha2::{Digest as _, Sha256};
use tokio::sync::mpsc;

use super::files::{FileAction, FileRequest};
use super::pipe::{self, Break, Ending, Launch, Message};
use super::replies::Outcome;
use crate::slots::Slot;
use toolsmith_engine::{Arguments, Digest, Refusal};

/// The one argument with which the program is started as a sandbox.
pub(super) const SANDBOX_FLAG: &str = "--toolsmith-script-sandbox";

/// Dropping it kills the process.
pub(super) struct Process {
    child: Arc<Mutex<Child>>,
    pub events: mpsc::Receiver<Event>,
    /// It holds one outcome, so a sandbox that does not read makes its calls wait.
    pub outcomes: mpsc::Sender<(u64, Outcome)>,
}

pub(super) enum Event {
    Call(Request),
    File(FileRequest),
    Log(String),
    End(Ending),
    /// The process is gone, and sent no `End`.
    Broke(Break, Option<ExitStatus>),
}

/// A call that a script asks for.
pub(super) struct Request {
    pub id: u64,
    pub name: String,
    pub arguments: Result<Arguments, Refusal>,
    pub every_page: bool,
    /// The name of a member that was `undefined`. Empty for the arguments whole.
    pub left_out: Option<String>,
    /// The digest of its name and its arguments.
    pub digest: Digest,
}

/// The digest of a call's name and its arguments' text.
pub(super) fn digest_of(name: &str, arguments: &str) -> Digest {
    Sha256::new().chain_update(name).chain_update(arguments).finalize().into()
}

/// The most that the server takes from a sandbox.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub message_bytes: usize,
    /// For all the files that it writes.
    pub file_bytes: usize,
}

impl Process {
    /// Blocks until the program is started. The slot is held until the process is gone.
    pub(super) fn start(launch: Launch, bounds: Bounds, slot: Slot) -> io::Result<Self> {
        let mut child = command(launch.must_be_confined)?.spawn()?;
        let pipe = child.stdin.take().zip(child.stdout.take());
        let (event_sender, events) = mpsc::channel(1);
        let (outcomes, outcome_receiver) = mpsc::channel(1);
        let process = Self { child: Arc::new(Mutex::new(child)), events, outcomes };
        let (input, output) = pipe.ok_or(io::ErrorKind::BrokenPipe)?;

        let child = Arc::clone(&process.child);
        thread::Builder::new().name("script-reader".into()).spawn(move || {
            let broke = read_events(output, bounds, &event_sender);
            let status = child.lock().ok().and_then(|mut child| {
                let _ = child.kill();
                child.wait().ok()
            });
            drop(slot);
            if let Some(broke) = broke {
                let _ = event_sender.blocking_send(Event::Broke(broke, status));
            }
        })?;
        thread::Builder::new()
            .name("script-writer".into())
            .spawn(move || write_replies(input, &launch, outcome_receiver))?;
        Ok(process)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The reader takes the lock only to kill the process itself.
        if let Ok(mut child) = self.child.try_lock() {
            let _ = child.kill();
        }
    }
}

/// Runs a script that makes no call, and gives its ending or why it has none. It blocks.
pub(super) fn run_alone(
    script: String,
    must_be_confined: bool,
) -> io::Result<Result<Ending, String>> {
    let launch = Launch {
        script,
        input: None,
        cpu_seconds: 5,
        memory_bytes: 64 << 20,
        calls_at_once: 1,
        must_be_confined,
    };
    let mut child = command(must_be_confined)?.spawn()?;
    let said = child.stdin.as_mut().zip(child.stdout.as_mut()).and_then(|(input, output)| {
        pipe::write_line(input, &launch).ok()?;
        pipe::read_line(&mut BufReader::new(output), 64 << 10).ok()
    });
    let _ = child.kill();
    let status = child.wait()?;
    Ok(match said {
        Some(Message::End(Ending::Unavailable(why))) => Err(why),
        Some(Message::End(ending)) => Ok(ending),
        _ => Err(format!("its process ended with {status}")),
    })
}

fn command(is_confined: bool) -> io::Result<Command> {
    let mut command = if cfg!(target_os = "linux") {
        // This is the running program even after an upgrade has replaced its file.
        Command::new("/proc/self/exe")
    } else if cfg!(target_os = "macos") && is_confined {
        // A profile knows a file by its real path.
        let program = std::env::current_exe()?.canonicalize()?;
        let mut parameter = std::ffi::OsString::from("PROGRAM=");
        parameter.push(&program);
        let mut command = Command::new("/usr/bin/sandbox-exec");
        command.arg("-D").arg(parameter).args(["-p", include_str!("sandbox/macos.sb")]);
        command.arg(program);
        command
    } else {
        Command::new(std::env::current_exe()?)
    };
    command.arg(SANDBOX_FLAG).env_clear();
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    // A terminal's Ctrl-C is for the server, which lets its calls finish.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    Ok(command)
}

/// Passes on the sandbox's messages up to its `End`. If there is no `End`, returns why.
fn read_events(
    output: ChildStdout,
    mut bounds: Bounds,
    events: &mpsc::Sender<Event>,
) -> Option<Break> {
    let mut output = BufReader::new(output);
    loop {
        let event = match pipe::read_line(&mut output, bounds.message_bytes) {
            Ok(Message::Call { id, name, arguments, every_page, left_out }) => {
                let digest = digest_of(&name, arguments.get());
                let arguments = Arguments::parse(arguments.get());
                Event::Call(Request { id, name, arguments, every_page, left_out, digest })
            }
            Ok(Message::ReadFile { id, path, form }) => {
                Event::File(FileRequest { id, path, action: FileAction::Read(form) })
            }
            Ok(Message::WriteFile { id, path, is_base64 }) => {
                match pipe::read_text(&mut output, &mut bounds.file_bytes) {
                    Ok(text) => Event::File(FileRequest {
                        id,
                        path,
                        action: FileAction::Write { text, is_base64 },
                    }),
                    Err(broke) => return Some(broke),
                }
            }
            Ok(Message::Log(line)) => Event::Log(line),
            Ok(Message::End(ending)) => Event::End(ending),
            Err(broke) => return Some(broke),
        };
        let is_last = matches!(event, Event::End(_));
        if events.blocking_send(event).is_err() || is_last {
            return None;
        }
    }
}

fn write_replies(
    mut input: ChildStdin,
    launch: &Launch,
    mut outcomes: mpsc::Receiver<(u64, Outcome)>,
) -> io::Result<()> {
    pipe::write_line(&mut input, launch)?;
    while let Some((id, outcome)) = outcomes.blocking_recv() {
        outcome.into_reply(id).write(&mut input)?;
    }
    Ok(())
}
