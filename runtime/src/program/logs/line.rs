//! An event as a line of JSON.

use std::cell::Cell;
use std::fmt;
use std::io::Write;
use std::time::{Duration, SystemTime};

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

/// As RFC 3339, to the microsecond. The date and the time of day are worked out once a second.
fn push_time(text: &mut Vec<u8>, since_epoch: Duration) {
    const LENGTH: usize = "2000-01-01T00:00:00".len();
    thread_local! {
        static LAST: Cell<(u64, [u8; LENGTH])> = const { Cell::new((u64::MAX, [0; LENGTH])) };
    }
    let (second, mut written) = LAST.get();
    if second != since_epoch.as_secs() {
        let time = humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + since_epoch);
        // Its last character, the zone, finds no room.
        let _ = write!(&mut written[..], "{time}");
        LAST.set((since_epoch.as_secs(), written));
    }
    let digit = |unit: u32| b'0' + (since_epoch.subsec_micros() / unit % 10) as u8;
    text.extend_from_slice(&written);
    text.push(b'.');
    text.extend_from_slice(&[100_000, 10_000, 1000, 100, 10, 1].map(digit));
    text.push(b'Z');
}

struct Line<'a>(&'a mut Vec<u8>);

impl<'a> Line<'a> {
    fn open(text: &'a mut Vec<u8>, level: Level) -> Self {
        text.extend_from_slice(br#"{"timestamp":""#);
        push_time(text, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
        text.extend_from_slice(br#"","level":""#);
        text.extend_from_slice(level.as_str().as_bytes());
        text.push(b'"');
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_written_as_the_library_writes_it() {
        for micros in [0, 7, 999_999, 1_000_000, 1_798_000_000_012_345, 1_798_000_000_500_000] {
            let (time, mut text) = (Duration::from_micros(micros), Vec::new());
            push_time(&mut text, time);
            let wanted = humantime::format_rfc3339_micros(SystemTime::UNIX_EPOCH + time);
            assert_eq!(String::from_utf8(text).unwrap(), wanted.to_string());
        }
    }
}
