//! Goes through the items and members of compact JSON.

use std::ops::Deref;

use super::Raw;
use super::outline::Marks;
use super::scan::string_end;
use toolsmith_tables::records::{Structure, ValueKind};

/// An object with more members is a map, so its first ones are enough to show its structure.
const MOST_MEMBERS_SAMPLED: usize = 500;

/// A [`Raw`] that finds its parts by an [`Outline`](super::Outline), where it has one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node<'a> {
    pub raw: Raw<'a>,
    /// Where it starts in the text that `marks` are of.
    start: usize,
    marks: Option<&'a Marks>,
}

/// One member of an object. Most are passed over, so its parts are made only when asked for.
pub(crate) struct Member<'a> {
    object: Node<'a>,
    /// Where its key starts, where its value starts, and where the next member does.
    starts: [usize; 3],
    /// Set if its key is known to have no escape.
    is_plain: bool,
}

impl<'a> Member<'a> {
    #[inline]
    pub(crate) fn key(&self) -> Raw<'a> {
        self.object.part(self.starts[0], self.starts[1]).raw
    }

    #[inline]
    pub(crate) fn value(&self) -> Node<'a> {
        self.object.part(self.starts[1], self.starts[2])
    }

    /// Whether `text` may start with the member's name. This looks only at the name's last byte,
    /// which saves 25% of the instructions of a call with `fields`.
    #[inline(always)]
    pub(crate) fn may_start(&self, text: &str) -> bool {
        let [key, value, _] = self.starts;
        let Some(last) = (value - key).checked_sub(r#""k":"#.len()) else { return true };
        !self.is_plain || text.as_bytes().get(last) == self.object.0.as_bytes().get(key + 1 + last)
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(text: &'a str, marks: &'a Marks) -> Self {
        Self { raw: Raw(text), start: 0, marks: Some(marks) }
    }

    /// A list's items. Anything else has none.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> + Clone {
        let mut parts = self.parts_if(self.is_list());
        std::iter::from_fn(move || Some(self.part(parts.at, parts.advance()?)))
    }

    /// An object's members. Anything else has none.
    #[inline]
    pub(crate) fn each_member(self) -> impl Iterator<Item = Member<'a>> + Clone {
        let mut parts = self.parts_if(self.is_object());
        let is_plain = !parts.marks.is_empty() && self.marks.is_some_and(|it| !it.has_escaped_key);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let starts = [parts.at, parts.advance()?, parts.advance()?];
                Some(Member { object: self, starts, is_plain })
            },
        )
    }

    /// The same, as keys and values.
    pub(crate) fn entries(self) -> impl Iterator<Item = (Raw<'a>, Self)> + Clone {
        self.each_member().map(|member| (member.key(), member.value()))
    }

    /// An object's member of this name.
    pub(crate) fn get(self, name: &str) -> Option<Self> {
        let is_named = |member: &Member<'_>| member.may_start(name) && member.key().name() == name;
        self.each_member().find(is_named).map(|member| member.value())
    }

    /// The value under these members, outermost first.
    pub(crate) fn at(self, path: &[String]) -> Option<Self> {
        path.iter().try_fold(self, |outer, name| outer.get(name))
    }

    /// The value at a dotted name, unless it is null.
    pub(crate) fn field(self, dotted: &str) -> Option<Self> {
        dotted.split('.').try_fold(self, Self::get).filter(|value| !value.is_null())
    }

    #[inline]
    fn parts_if(self, has_parts: bool) -> Parts<'a> {
        let text = if has_parts { self.raw.0.as_bytes() } else { &[] };
        let marks = self.marks.map(|marks| marks.within(self.start..self.start + text.len()));
        Parts { text, at: 1, marks: marks.unwrap_or_default(), offset: self.start }
    }

    /// The part at `start`, up to the one byte of punctuation before `next`.
    #[inline]
    fn part(self, start: usize, next: usize) -> Self {
        let raw = Raw(self.raw.0.get(start..next - 1).unwrap_or_default());
        Self { raw, start: self.start + start, ..self }
    }
}

/// Steps through the items of a list, or the keys and values of an object.
#[derive(Clone)]
struct Parts<'a> {
    text: &'a [u8],
    at: usize,
    /// Where the later parts start, counted from `offset` before the text. Without them it is read.
    marks: &'a [u32],
    offset: usize,
}

impl Parts<'_> {
    /// Where the part after the one at `at` starts.
    #[inline(always)]
    fn advance(&mut self) -> Option<usize> {
        self.at = match self.marks.split_off_first() {
            Some(&mark) => mark as usize - self.offset,
            None => self.at + length_of_part(self.text.get(self.at..)?)? + 1,
        };
        Some(self.at)
    }
}

fn length_of_part(text: &[u8]) -> Option<usize> {
    let length = if text.starts_with(b"\"") { string_end(text, 0) } else { measure(text).0 };
    Some(length).filter(|&length| length > 0)
}

/// The length of the value that compact JSON starts with, and how deep it is nested.
pub(super) fn measure(bytes: &[u8]) -> (usize, usize) {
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

/// With no outline, each list and object is read to find its end.
impl<'a> From<Raw<'a>> for Node<'a> {
    fn from(raw: Raw<'a>) -> Self {
        Self { raw, start: 0, marks: None }
    }
}

impl<'a> Deref for Node<'a> {
    type Target = Raw<'a>;

    fn deref(&self) -> &Raw<'a> {
        &self.raw
    }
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
        let members = Node::from(*self).members().into_iter();
        members.map(|(name, value)| (name, value.raw)).collect()
    }
}

impl Structure for Node<'_> {
    fn kind(&self) -> ValueKind {
        self.raw.kind()
    }

    fn members(&self) -> Vec<(String, Self)> {
        let entries = self.entries().take(MOST_MEMBERS_SAMPLED);
        entries.map(|(key, value)| (key.name().into_owned(), value)).collect()
    }
}
