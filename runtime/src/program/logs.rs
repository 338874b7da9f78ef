//! The log: one JSON object a line, on standard error.

use std::io::{self, BufWriter, Stderr, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

/// On a busy server, lines are written this often. A write for each would be a tenth of a call's cost.
const BATCH_TIME: Duration = Duration::from_millis(50);
const BATCH_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(super) enum LogLevel {
    Off,
    /// Faults of the issuer, the lookup and Redis
    Warn,
    /// And a line for each call
    Info,
    /// And why a credential was denied
    Debug,
}

/// Writes what is left when it is dropped.
pub(super) struct Log(Arc<Batch>);

struct Batch(Mutex<BufWriter<Stderr>>);

struct Lines {
    batch: Arc<Batch>,
    flusher: Thread,
}

pub(super) fn install(level: LogLevel) -> io::Result<Log> {
    let batch = Arc::new(Batch(Mutex::new(BufWriter::with_capacity(BATCH_BYTES, io::stderr()))));
    let log = Log(Arc::clone(&batch));
    let level = match level {
        LogLevel::Off => return Ok(log),
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
    };
    let flushed = Arc::clone(&batch);
    let flusher = thread::Builder::new().name("log".into()).spawn(move || {
        loop {
            thread::park();
            let _ = flushed.lock().flush();
            thread::sleep(BATCH_TIME);
        }
    })?;
    let writer = Arc::new(Lines { batch, flusher: flusher.thread().clone() });
    // Only this crate's events: libraries log URLs and arguments.
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_current_span(false)
        .with_span_list(false);
    let lines = lines.with_writer(writer).log_internal_errors(false);
    // A program that has a subscriber of its own keeps it.
    let _ = tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(own).with(lines),
    );
    Ok(log)
}

impl Batch {
    fn lock(&self) -> MutexGuard<'_, BufWriter<Stderr>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for &Lines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.batch.lock().write_all(line)?;
        self.flusher.unpark();
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.batch.lock().flush()
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let _ = self.0.lock().flush();
    }
}
