//! An event as a line of JSON.

use std::fmt;
use std::io::Write;
use std::time::SystemTime;

use serde::Serialize;
use tracing::field::{Field, Visit};
use tracing::{Event, Level};

use toolsmith_engine::quote::push_quoted;

pub(super) fn write(text: &mut Vec<u8>, event: &Event<'_>) {
    let mut line = Line::open(text, *event.metadata().level());
    event.record(&mut line);
    line.close();
}

pub(super) fn write_dropped(text: &mut Vec<u8>, count: u64) {
    let mut line = Line::open(text, Level::WARN);
    line.member("message", &"lines were dropped, because standard error was not read");
    line.member("dropped", &count);
    line.close();
}

struct Line<'a>(&'a mut Vec<u8>);

impl<'a> Line<'a> {
    fn open(text: &'a mut Vec<u8>, level: Level) -> Self {
        // The formatter panics on a clock that is set before 1970.
        let time = humantime::format_rfc3339_micros(SystemTime::now().max(SystemTime::UNIX_EPOCH));
        let _ = write!(text, r#"{{"timestamp":"{time}","level":"{}""#, level.as_str());
        Self(text)
    }

    /// Starts a member, and gives the place for its value.
    fn name(&mut self, name: &str) -> &mut Vec<u8> {
        self.0.push(b',');
        push_quoted(self.0, name);
        self.0.push(b':');
        self.0
    }

    fn member(&mut self, name: &str, value: &impl Serialize) {
        let _ = serde_json::to_writer(self.name(name), value);
    }

    fn close(self) {
        self.0.extend_from_slice(b"}\n");
    }
}

impl Visit for Line<'_> {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.member(field.name(), &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        push_quoted(self.name(field.name()), value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.member(field.name(), &value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.member(field.name(), &value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.member(field.name(), &value);
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.member(field.name(), &value);
    }
}
