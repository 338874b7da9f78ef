//! Holds lines for a thread that writes them, so that a reader who stalls stalls nobody else.

use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use super::line::Events;

/// On a busy server, lines are written this often. A write for each would be a tenth of a call's cost.
const BATCH_TIME: Duration = Duration::from_millis(20);
/// Lines are dropped while this many bytes wait: those of about 17,000 calls.
const MOST_BYTES: usize = 4 << 20;
/// How long an ending program waits for its log to be read.
const LAST_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    has_lines: Condvar,
    is_written: Condvar,
}

#[derive(Default)]
struct State {
    lines: Events,
    dropped: u64,
    /// The writer has nothing left, and must be woken for the next line.
    is_idle: bool,
    is_ending: bool,
}

impl Queue {
    pub(super) fn start(output: impl Write + Send + 'static) -> io::Result<Arc<Self>> {
        let queue = Arc::<Self>::default();
        let written = Arc::clone(&queue);
        thread::Builder::new().name("log".into()).spawn(move || written.write_to(output))?;
        Ok(queue)
    }

    pub(super) fn push(&self, line: &Events) {
        let mut state = self.lock();
        if state.lines.size() < MOST_BYTES {
            state.lines.append(line);
        } else {
            state.dropped += 1;
        }
        if std::mem::take(&mut state.is_idle) {
            self.has_lines.notify_one();
        }
    }

    pub(super) fn flush(&self) {
        let mut state = self.lock();
        state.is_ending = true;
        self.has_lines.notify_one();
        drop(self.is_written.wait_timeout_while(state, LAST_WAIT, |state| !state.is_idle));
    }

    fn write_to(&self, mut output: impl Write) {
        let (mut batch, mut text) = (Events::default(), Vec::new());
        let mut state = self.lock();
        loop {
            while state.lines.size() == 0 {
                state.is_idle = true;
                self.is_written.notify_all();
                state = self.has_lines.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
            std::mem::swap(&mut batch, &mut state.lines);
            let dropped = std::mem::take(&mut state.dropped);
            drop(state);
            if dropped > 0 {
                batch.add_dropped(dropped);
            }
            let _ = batch.write_to(&mut text).and_then(|()| output.write_all(&text));
            text.clear();
            let paused = self.has_lines.wait_timeout_while(self.lock(), BATCH_TIME, |state| {
                !state.is_ending && state.lines.size() < MOST_BYTES / 8
            });
            state = paused.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use serde_json::Value;

    use super::super::{LevelFilter, Lines};
    use super::*;

    #[test]
    fn each_line_is_written_or_counted() {
        let (reader, writer) = io::pipe().unwrap();
        let (queue, pushed) = (Queue::start(writer).unwrap(), 3 * MOST_BYTES / 1000);
        let lines = Lines { level: LevelFilter::INFO, crates: vec!["test"], queue };
        tracing::subscriber::with_default(lines, || {
            for _ in 0..pushed {
                tracing::info!(target: "test", text = "x".repeat(1000));
            }
        });
        let (mut lines, mut written, mut dropped) = (BufReader::new(reader).lines(), 0, 0);
        while written + dropped < pushed as u64 {
            let line: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
            match line["dropped"].as_u64() {
                Some(count) => dropped += count,
                None => {
                    assert_eq!(line["text"], "x".repeat(1000));
                    written += 1;
                }
            }
        }
        assert!(dropped > 0 && written + dropped == pushed as u64, "{written} {dropped}");
    }
}
