//! What a script prints with `console.log`.

use std::collections::VecDeque;

use serde_json::Value;

use toolsmith_engine::abridged;

/// The sandbox's own code stops at this many lines, and says so in one more.
pub(super) const MAX_LINES: usize = 10_000;
pub(super) const LONGEST_LINE: usize = 1000;
/// What is kept of the log's start, and again of its end.
const KEPT_BYTES: usize = 2048;
/// A line's quotes and comma, so that empty lines count too.
const LINE_OVERHEAD: usize = 3;

/// The first lines and the last, which say how far a script came.
#[derive(Default)]
pub(super) struct Console {
    first: Vec<String>,
    first_bytes: usize,
    last: VecDeque<String>,
    last_bytes: usize,
    pub lines: usize,
}

impl Console {
    pub(super) fn push(&mut self, line: &str) {
        let line = abridged(line, LONGEST_LINE);
        let bytes = line.len() + LINE_OVERHEAD;
        self.lines += 1;
        if self.last.is_empty() && self.first_bytes + bytes <= KEPT_BYTES {
            self.first_bytes += bytes;
            self.first.push(line);
            return;
        }
        self.last_bytes += bytes;
        self.last.push_back(line);
        while self.last_bytes > KEPT_BYTES
            && let Some(oldest) = self.last.pop_front()
        {
            self.last_bytes -= oldest.len() + LINE_OVERHEAD;
        }
    }

    /// The lines, if there are any.
    pub(super) fn into_value(self) -> Option<Value> {
        let left_out = self.lines - self.first.len() - self.last.len();
        let gap = (left_out > 0).then(|| format!("… {left_out} lines left out …"));
        (self.lines > 0).then(|| self.first.into_iter().chain(gap).chain(self.last).collect())
    }
}
