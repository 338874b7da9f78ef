//! Events as they wait, and as lines of JSON. The log's thread formats many lines at a time, which
//! saves 2% of a plain call's CPU against each call formatting its own.

use std::fmt;
use std::io::{self, Write};
use std::time::SystemTime;

use tracing::field::{Field, Visit};
use tracing::{Event, Level};

use toolsmith_engine::quote::push_quoted;

#[derive(Default)]
pub(super) struct Events {
    parts: Vec<Part>,
    /// The texts of `parts`, one after another.
    texts: String,
}

#[derive(Clone, Copy)]
enum Part {
    Start(SystemTime, Level),
    Member(&'static str, Scalar),
    End,
}

#[derive(Clone, Copy)]
enum Scalar {
    Text { length: usize },
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

impl Events {
    pub(super) fn add(&mut self, event: &Event<'_>) {
        self.parts.push(Part::Start(SystemTime::now(), *event.metadata().level()));
        event.record(self);
        self.parts.push(Part::End);
    }

    pub(super) fn add_dropped(&mut self, count: u64) {
        self.parts.push(Part::Start(SystemTime::now(), Level::WARN));
        self.text("message", "lines were dropped, because standard error was not read");
        self.parts.extend([Part::Member("dropped", Scalar::Unsigned(count)), Part::End]);
    }

    fn text(&mut self, name: &'static str, text: &str) {
        self.texts.push_str(text);
        self.parts.push(Part::Member(name, Scalar::Text { length: text.len() }));
    }

    pub(super) fn append(&mut self, later: &Self) {
        self.parts.extend_from_slice(&later.parts);
        self.texts.push_str(&later.texts);
    }

    pub(super) fn clear(&mut self) {
        self.parts.clear();
        self.texts.clear();
    }

    /// The bytes that they take in memory.
    pub(super) fn size(&self) -> usize {
        size_of_val(&*self.parts) + self.texts.len()
    }

    /// Leaves none of them.
    pub(super) fn write_to(&mut self, output: &mut Vec<u8>) -> io::Result<()> {
        let texts = self.texts.drain(..);
        let mut rest = texts.as_str();
        for part in self.parts.drain(..) {
            let (name, value) = match part {
                Part::Start(time, level) => {
                    // The formatter panics on a clock that is set before 1970.
                    let time = humantime::format_rfc3339_micros(time.max(SystemTime::UNIX_EPOCH));
                    write!(output, r#"{{"timestamp":"{time}","level":"{}""#, level.as_str())?;
                    continue;
                }
                Part::End => {
                    output.extend_from_slice(b"}\n");
                    continue;
                }
                Part::Member(name, value) => (name, value),
            };
            output.push(b',');
            push_quoted(output, name);
            output.push(b':');
            match value {
                Scalar::Text { length } => {
                    let text;
                    (text, rest) = rest.split_at(length);
                    push_quoted(output, text);
                }
                Scalar::Bool(value) => serde_json::to_writer(&mut *output, &value)?,
                Scalar::Signed(value) => serde_json::to_writer(&mut *output, &value)?,
                Scalar::Unsigned(value) => serde_json::to_writer(&mut *output, &value)?,
                Scalar::Float(value) => serde_json::to_writer(&mut *output, &value)?,
            }
        }
        Ok(())
    }
}

impl Visit for Events {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.text(field.name(), &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.text(field.name(), value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.parts.push(Part::Member(field.name(), Scalar::Bool(value)));
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.parts.push(Part::Member(field.name(), Scalar::Signed(value)));
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.parts.push(Part::Member(field.name(), Scalar::Unsigned(value)));
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.parts.push(Part::Member(field.name(), Scalar::Float(value)));
    }
}
