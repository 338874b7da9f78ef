//! Compact JSON text with the length of each list and object, so that a walk of any depth reads each
//! byte once. The index takes 8 bytes a container, and nothing for a scalar.

use std::borrow::Cow;

use crate::json::{Raw, string_end};

pub(super) struct Document<'a> {
    text: &'a str,
    /// In the order that they open.
    containers: Vec<Container>,
}

#[derive(Clone, Copy)]
struct Container {
    length: u32,
    /// The number of the first container after its end.
    next: u32,
}

/// One value of a document, or a scalar that stands alone.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    pub text: &'a str,
    /// The containers from this value on, itself first if it is one.
    containers: &'a [Container],
    /// The number of the first of those.
    first: u32,
}

/// What a value is, as a bit of a set of types.
pub(super) mod kind {
    pub(crate) const NULL: u8 = 1;
    pub(crate) const BOOLEAN: u8 = 2;
    /// A number that is written as digits alone.
    pub(crate) const INTEGER: u8 = 4;
    /// A number that is written with a point or an exponent.
    pub(crate) const DECIMAL: u8 = 8;
    pub(crate) const STRING: u8 = 16;
    pub(crate) const ARRAY: u8 = 32;
    pub(crate) const OBJECT: u8 = 64;
    pub(crate) const NUMBER: u8 = INTEGER | DECIMAL;
    pub(crate) const ANY: u8 = 127;
}

impl<'a> Document<'a> {
    /// `None` if the text is past 4 GiB.
    pub(super) fn new(compact: &'a str) -> Option<Self> {
        u32::try_from(compact.len()).ok()?;
        let bytes = compact.as_bytes();
        let (mut containers, mut open, mut at) = (Vec::new(), Vec::new(), 0);
        while let Some(byte) = bytes.get(at) {
            match byte {
                b'"' => at = string_end(bytes, at) - 1,
                b'[' | b'{' => {
                    open.push((containers.len(), at));
                    containers.push(Container { length: 0, next: 0 });
                }
                b']' | b'}' => {
                    let (number, start) = open.pop()?;
                    let (length, next) = ((at + 1 - start) as u32, containers.len() as u32);
                    containers[number] = Container { length, next };
                }
                _ => {}
            }
            at += 1;
        }
        Some(Self { text: compact, containers })
    }

    pub(super) fn root(&self) -> Value<'_> {
        Value { text: self.text, containers: &self.containers, first: 0 }
    }

    /// Where one of its values starts.
    pub(super) fn offset(&self, value: Value<'_>) -> usize {
        Raw(self.text).around(value.raw()).0.len()
    }
}

impl<'a> Value<'a> {
    pub(super) fn scalar(text: &'a str) -> Self {
        Self { text, containers: &[], first: 0 }
    }

    pub(super) fn raw(self) -> Raw<'a> {
        Raw(self.text)
    }

    pub(super) fn kind(self) -> u8 {
        match self.text.as_bytes().first() {
            Some(b'"') => kind::STRING,
            Some(b'{') => kind::OBJECT,
            Some(b'[') => kind::ARRAY,
            Some(b't' | b'f') => kind::BOOLEAN,
            Some(b'n') | None => kind::NULL,
            _ if self.text.contains(['.', 'e', 'E']) => kind::DECIMAL,
            _ => kind::INTEGER,
        }
    }

    pub(super) fn is(self, kinds: u8) -> bool {
        self.kind() & kinds != 0
    }

    /// What tells this list or object from the others of its document.
    pub(super) fn container_number(self) -> Option<u32> {
        self.text.starts_with(['[', '{']).then_some(self.first)
    }

    pub(super) fn as_str(self) -> Option<Cow<'a, str>> {
        self.raw().as_str()
    }

    /// A list's items. Anything else has none.
    pub(super) fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.inside('[')
    }

    /// An object's names and values. Anything else has none.
    pub(super) fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> + Clone {
        self.entries().map(|(key, value)| (key.raw().name(), value))
    }

    /// An object's keys, as strings, and values.
    pub(super) fn entries(self) -> impl Iterator<Item = (Self, Self)> + Clone {
        let mut values = self.inside('{');
        std::iter::from_fn(move || values.next().zip(values.next()))
    }

    pub(super) fn get(self, name: &str) -> Option<Self> {
        self.members().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// The values after the opening bracket, each followed by one byte of punctuation.
    fn inside(self, bracket: char) -> impl Iterator<Item = Self> + Clone {
        let mut rest = self.text.strip_prefix(bracket).unwrap_or_default();
        let mut first = self.first + 1;
        std::iter::from_fn(move || {
            let containers = self.containers.get((first - self.first) as usize..)?;
            let mut next = first;
            let length = match rest.as_bytes().first()? {
                b']' | b'}' => return None,
                b'"' => string_end(rest.as_bytes(), 0),
                b'[' | b'{' => {
                    next = containers.first()?.next;
                    containers.first()?.length as usize
                }
                _ => rest.bytes().position(|byte| matches!(byte, b',' | b']' | b'}'))?,
            };
            let value = Self { text: rest.get(..length)?, containers, first };
            (rest, first) = (rest.get(length + 1..)?, next);
            Some(value)
        })
    }

    /// One text for all values that JSON Schema counts as equal.
    pub(super) fn canonical(self) -> Cow<'a, str> {
        match self.kind() {
            kind::STRING if self.text.contains('\\') => {
                serde_json::Value::from(self.raw().name()).to_string().into()
            }
            kind::INTEGER | kind::DECIMAL => super::decimal::canonical(self.text),
            kind::ARRAY | kind::OBJECT => {
                let mut text = String::with_capacity(self.text.len());
                self.write_canonical(&mut text);
                text.into()
            }
            _ => self.text.into(),
        }
    }

    fn write_canonical(self, text: &mut String) {
        match self.kind() {
            kind::ARRAY => {
                text.push('[');
                for item in self.items() {
                    item.write_canonical(text);
                    text.push(',');
                }
                text.push(']');
            }
            kind::OBJECT => {
                let mut members: Vec<_> =
                    self.entries().map(|(key, value)| (key.canonical(), value)).collect();
                members.sort_by(|a, b| a.0.cmp(&b.0));
                text.push('{');
                for (key, value) in members {
                    text.push_str(&key);
                    value.write_canonical(text);
                    text.push(',');
                }
                text.push('}');
            }
            _ => text.push_str(&self.canonical()),
        }
    }
}
