//! Puts the marker where secrets were found. The ranges are in order and apart.

use std::ops::Range;

use super::REDACTED;
use crate::json::string_end;

pub(super) fn in_bytes(text: &[u8], found: &[Range<usize>]) -> Vec<u8> {
    let (mut clean, mut copied) = (Vec::with_capacity(text.len()), 0);
    for range in found {
        clean.extend_from_slice(&text[copied..range.start]);
        clean.extend_from_slice(REDACTED.as_bytes());
        copied = range.end;
    }
    clean.extend_from_slice(&text[copied..]);
    clean
}

/// Keeps valid JSON valid: no escape is split, a number becomes a string, and punctuation, `true`,
/// `false` and `null` stay.
pub(super) fn in_json(json: &[u8], mut found: &[Range<usize>]) -> Vec<u8> {
    let mut clean = Vec::with_capacity(json.len());
    let mut at = 0;
    while let Some(&first) = json.get(at) {
        let is_number = matches!(first, b'-' | b'0'..=b'9');
        let end = match first {
            b'"' => string_end(json, at),
            _ if is_number => {
                at + json[at..].iter().take_while(|byte| b"+-.0123456789eE".contains(byte)).count()
            }
            _ => at + 1,
        };
        while found.first().is_some_and(|range| range.end <= at) {
            found = &found[1..];
        }
        if found.first().is_none_or(|range| range.start >= end) {
            clean.extend_from_slice(&json[at..end]);
        } else if first == b'"' {
            in_string(json, at..end, found, &mut clean);
        } else if is_number {
            clean.extend_from_slice(format!("\"{REDACTED}\"").as_bytes());
        } else {
            clean.push(first);
        }
        at = end;
    }
    clean
}

fn in_string(json: &[u8], string: Range<usize>, mut found: &[Range<usize>], clean: &mut Vec<u8>) {
    clean.push(b'"');
    let (mut at, mut was_secret) = (string.start + 1, false);
    while at < string.end - 1 {
        let end = match &json[at..] {
            [b'\\', b'u', ..] => at + 6,
            [b'\\', ..] => at + 2,
            _ => at + 1,
        };
        while found.first().is_some_and(|range| range.end <= at) {
            found = &found[1..];
        }
        let is_secret = found.first().is_some_and(|range| range.start < end);
        match (is_secret, was_secret) {
            (false, _) => clean.extend_from_slice(&json[at..end]),
            (true, false) => clean.extend_from_slice(REDACTED.as_bytes()),
            (true, true) => {}
        }
        (at, was_secret) = (end, is_secret);
    }
    clean.push(b'"');
}
