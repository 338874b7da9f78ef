//! The log: one JSON object a line, on standard error.

mod line;
mod queue;

use std::cell::Cell;
use std::sync::Arc;
use std::{fmt, io};

use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use line::Events;
use queue::Queue;

/// How much is logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum LogLevel {
    /// Nothing
    Off,
    /// Faults of the issuer, the lookup and Redis
    Warn,
    /// And a line for each call
    Info,
    /// And why a credential was denied
    Debug,
}

/// A program's log of `tracing` events: one JSON object a line, on standard error. No call waits for
/// it. While nobody reads standard error, lines are dropped, and a later line says how many.
#[must_use = "what is left is written when this is dropped"]
pub struct Log(Option<Arc<Queue>>);

impl Log {
    /// Logs the runtime's events, and those of these crates, such as `my_app`. Other libraries' stay
    /// off, since they quote URLs and answers. A program that has a subscriber already keeps it.
    pub fn start(level: LogLevel, crates: &[&'static str]) -> io::Result<Self> {
        let level = match level {
            LogLevel::Off => return Ok(Self(None)),
            LogLevel::Warn => LevelFilter::WARN,
            LogLevel::Info => LevelFilter::INFO,
            LogLevel::Debug => LevelFilter::DEBUG,
        };
        let queue = Queue::start(io::stderr())?;
        let crates = [&[env!("CARGO_CRATE_NAME")], crates].concat();
        let lines = Lines { level, crates, queue: Arc::clone(&queue) };
        let _ = tracing::subscriber::set_global_default(lines);
        Ok(Self(Some(queue)))
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        if let Some(queue) = &self.0 {
            queue.flush();
        }
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log").finish_non_exhaustive()
    }
}

/// A subscriber that takes events and no spans. Against tracing-subscriber's JSON layer and
/// tracing-appender's writer, it saves 8% of a plain call's instructions.
struct Lines {
    level: LevelFilter,
    crates: Vec<&'static str>,
    queue: Arc<Queue>,
}

impl Subscriber for Lines {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        let source = metadata.target().split("::").next().unwrap_or_default();
        metadata.is_event() && *metadata.level() <= self.level && self.crates.contains(&source)
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(self.level)
    }

    fn event(&self, event: &Event<'_>) {
        thread_local! {
            static SPARE: Cell<Events> = Cell::default();
        }
        // Not under the queue's lock, since a value's `Debug` may take long, or log.
        let mut line = SPARE.try_with(Cell::take).unwrap_or_default();
        line.add(event);
        self.queue.push(&line);
        line.clear();
        let _ = SPARE.try_with(|spare| spare.set(line));
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
