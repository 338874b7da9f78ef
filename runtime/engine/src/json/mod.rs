//! JSON that is walked as text, one level at a time, so that numbers keep their digits and a large
//! value takes no more memory than its text.

mod exact;
mod node;
mod outline;
pub mod quote;
mod scan;
mod walk;

use std::borrow::Cow;

pub(crate) use exact::{Exact, has_many_digits};
pub(crate) use node::Node;
pub(crate) use outline::Outline;
pub use scan::string_end;

/// The text with no white space between its tokens, or why it is not JSON.
pub fn compact(text: &str) -> serde_json::Result<Cow<'_, str>> {
    Ok(walk::walk(text, &mut ())?.map_or(Cow::Borrowed(text.trim_ascii()), Cow::Owned))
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
        node::measure(self.0.as_bytes()).1
    }

    /// A list's items. Anything else has none.
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        Node::from(self).items().map(|item| item.raw)
    }

    /// An object's keys and values. Anything else has none.
    pub fn entries(self) -> impl Iterator<Item = (Self, Self)> + Clone {
        Node::from(self).entries().map(|(key, value)| (key, value.raw))
    }

    /// An object's member of this name.
    pub fn get(self, name: &str) -> Option<Self> {
        Node::from(self).get(name).map(|value| value.raw)
    }

    /// The value at a dotted name, unless it is null.
    pub fn field(self, dotted: &str) -> Option<Self> {
        Node::from(self).field(dotted).map(|value| value.raw)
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

#[cfg(test)]
mod tests;
