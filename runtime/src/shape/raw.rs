//! JSON that is walked as text, one level at a time.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::locate::{Kind, Outline};

/// An object with more members is a map, and its first ones say all that its outline can.
const OUTLINED_MEMBERS: usize = 500;

/// The text with no white space between its tokens, or why it is not JSON.
pub(super) fn compact(text: &str) -> serde_json::Result<Cow<'_, str>> {
    let text = serde_json::from_str::<&RawValue>(text)?.get();
    let mut compact = String::new();
    let (mut copied, mut in_string, mut escaped) = (0, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b' ' | b'\t' | b'\n' | b'\r' if !in_string => {
                compact.push_str(&text[copied..at]);
                copied = at + 1;
            }
            _ => {}
        }
    }
    Ok(if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(compact + &text[copied..]) })
}

/// One value within text that [`compact`] returned.
#[derive(Clone, Copy, Debug)]
pub(super) struct Raw<'a>(pub(super) &'a str);

impl<'a> Raw<'a> {
    pub(super) fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    pub(super) fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// A list's items. Anything else has none.
    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        values(self.0.strip_prefix('[').unwrap_or_default())
    }

    /// An object's keys and values. Anything else has none.
    pub(super) fn entries(self) -> impl Iterator<Item = (Self, Self)> {
        let mut values = values(self.0.strip_prefix('{').unwrap_or_default());
        std::iter::from_fn(move || values.next().zip(values.next()))
    }

    pub(super) fn get(self, name: &str) -> Option<Self> {
        self.entries().find(|(key, _)| key.name() == name).map(|(_, value)| value)
    }

    /// What a key says.
    pub(super) fn name(self) -> Cow<'a, str> {
        let written = self.0.get(1..self.0.len().saturating_sub(1)).unwrap_or_default();
        let unescaped = written.contains('\\').then(|| serde_json::from_str(self.0).ok());
        unescaped.flatten().map_or(Cow::Borrowed(written), Cow::Owned)
    }

    /// The text before and after a value that lies within this one.
    pub(super) fn around(self, part: Self) -> (&'a str, &'a str) {
        let start = part.0.as_ptr().addr().saturating_sub(self.0.as_ptr().addr());
        let after = self.0.get(start + part.0.len()..);
        (self.0.get(..start).unwrap_or_default(), after.unwrap_or_default())
    }
}

/// The values up to a closing bracket, each followed by one byte of punctuation.
fn values(mut rest: &str) -> impl Iterator<Item = Raw<'_>> {
    std::iter::from_fn(move || {
        if rest.is_empty() || rest.starts_with([']', '}']) {
            return None;
        }
        let value =
            <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()?.get();
        rest = rest.get(value.len() + 1..).unwrap_or_default();
        Some(Raw(value))
    })
}

/// Starts the next item or member of the list or object that `text` has open.
pub(super) fn separate(text: &mut String) {
    if !text.ends_with(['[', '{']) {
        text.push(',');
    }
}

/// Starts a member of the object that `text` has open.
pub(super) fn push_key(text: &mut String, key: Raw<'_>) {
    separate(text);
    text.push_str(key.0);
    text.push(':');
}

impl Outline for Raw<'_> {
    fn kind(&self) -> Kind {
        match self.0.as_bytes() {
            [b'{', ..] => Kind::Object,
            [b'[', b'{', ..] => Kind::Records,
            [b'[', b']' | b'n', ..] => Kind::UnknownList,
            [b'[', ..] => Kind::Values,
            _ => Kind::Other,
        }
    }

    fn members(&self) -> Vec<(String, Self)> {
        let entries = self.entries().take(OUTLINED_MEMBERS);
        entries.map(|(key, value)| (key.name().into_owned(), value)).collect()
    }
}
