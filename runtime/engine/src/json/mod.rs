//! JSON that is walked as text, one level at a time, so that numbers keep their digits and a large
//! value takes no more memory than its text.

mod exact;
pub mod quote;

use std::borrow::Cow;

use serde::de::IgnoredAny;

pub(crate) use exact::{Exact, has_many_digits};
use toolsmith_tables::records::{Structure, ValueKind};

/// An object with more members is a map, so its first ones are enough to show its structure.
const MOST_MEMBERS_SAMPLED: usize = 500;

/// The text with no white space between its tokens, or why it is not JSON.
pub fn compact(text: &str) -> serde_json::Result<Cow<'_, str>> {
    serde_json::from_str::<IgnoredAny>(text)?;
    let text = text.trim_ascii();
    let bytes = text.as_bytes();
    let mut compact = String::new();
    let (mut copied, mut at) = (0, 0);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at),
            b' ' | b'\t' | b'\n' | b'\r' => {
                if copied == 0 {
                    compact.reserve(text.len());
                }
                compact.push_str(&text[copied..at]);
                at += 1;
                copied = at;
            }
            _ => at += 1,
        }
    }
    Ok(if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(compact + &text[copied..]) })
}

/// The position after the string that opens at `start`.
pub fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    bytes.len()
}

/// The length of the value that compact JSON starts with, and how deep it is nested.
fn measure(bytes: &[u8]) -> (usize, usize) {
    let (mut at, mut depth, mut deepest) = (0, 0, 0);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b',' | b':' | b']' | b'}' if depth == 0 => break,
            b'"' => at = string_end(bytes, at) - 1,
            b'[' | b'{' => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    (at, deepest)
}

/// One value within text that [`compact`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Raw<'a>(pub &'a str);

impl<'a> Raw<'a> {
    /// Whether it is an array.
    pub fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    /// Whether it is an object.
    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// Whether it is `null`.
    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    /// Its unescaped text, if it is a string.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        self.0.starts_with('"').then(|| self.name())
    }

    /// How many lists and objects lie around its innermost value.
    pub(crate) fn depth(self) -> usize {
        measure(self.0.as_bytes()).1
    }

    /// A list's items. Anything else has none.
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        values(self.0.strip_prefix('[').unwrap_or_default())
    }

    /// An object's keys and values. Anything else has none.
    pub fn entries(self) -> impl Iterator<Item = (Self, Self)> + Clone {
        let mut values = values(self.0.strip_prefix('{').unwrap_or_default());
        std::iter::from_fn(move || values.next().zip(values.next()))
    }

    /// An object's member of this name.
    pub fn get(self, name: &str) -> Option<Self> {
        self.entries().find(|(key, _)| key.name() == name).map(|(_, value)| value)
    }

    /// The value under these members, outermost first.
    pub(crate) fn at(self, path: &[String]) -> Option<Self> {
        path.iter().try_fold(self, |outer, name| outer.get(name))
    }

    /// The value at a dotted name, unless it is null.
    pub fn field(self, dotted: &str) -> Option<Self> {
        dotted.split('.').try_fold(self, Self::get).filter(|value| !value.is_null())
    }

    /// The unescaped text of an object's key.
    pub fn name(self) -> Cow<'a, str> {
        let written = self.0.get(1..self.0.len().saturating_sub(1)).unwrap_or_default();
        let unescaped =
            written.bytes().any(|byte| byte == b'\\').then(|| serde_json::from_str(self.0).ok());
        unescaped.flatten().map_or(Cow::Borrowed(written), Cow::Owned)
    }

    /// The text before and after a value that lies within this one.
    pub fn around(self, part: Self) -> (&'a str, &'a str) {
        let start = part.0.as_ptr().addr().saturating_sub(self.0.as_ptr().addr());
        let after = self.0.get(start + part.0.len()..);
        (self.0.get(..start).unwrap_or_default(), after.unwrap_or_default())
    }
}

/// The values up to a closing bracket, each followed by one byte of punctuation.
fn values(mut rest: &str) -> impl Iterator<Item = Raw<'_>> + Clone {
    std::iter::from_fn(move || {
        let value = rest.get(..measure(rest.as_bytes()).0).filter(|value| !value.is_empty())?;
        rest = rest.get(value.len() + 1..).unwrap_or_default();
        Some(Raw(value))
    })
}

/// Starts the next item or member of the list or object that `text` has open.
pub(crate) fn separate(text: &mut String) {
    if !text.ends_with(['[', '{']) {
        text.push(',');
    }
}

/// Starts a member of the object that `text` has open.
pub fn push_key(text: &mut String, key: Raw<'_>) {
    separate(text);
    text.push_str(key.0);
    text.push(':');
}

/// Adds a member to the object that `text` has open.
pub(crate) fn push_member(text: &mut String, key: Raw<'_>, value: &str) {
    push_key(text, key);
    text.push_str(value);
}

/// Adds a list to `text`, in which `write` puts each item.
pub(crate) fn push_list<T>(
    text: &mut String,
    items: impl Iterator<Item = T>,
    write: impl Fn(T, &mut String),
) {
    text.push('[');
    for item in items {
        separate(text);
        write(item, text);
    }
    text.push(']');
}

impl Structure for Raw<'_> {
    fn kind(&self) -> ValueKind {
        match self.0.as_bytes() {
            [b'{', ..] => ValueKind::Object,
            [b'[', b'{', ..] => ValueKind::Records,
            [b'[', b']' | b'n', ..] => ValueKind::UnknownList,
            [b'[', ..] => ValueKind::Values,
            _ => ValueKind::Other,
        }
    }

    fn members(&self) -> Vec<(String, Self)> {
        let entries = self.entries().take(MOST_MEMBERS_SAMPLED);
        entries.map(|(key, value)| (key.name().into_owned(), value)).collect()
    }
}
