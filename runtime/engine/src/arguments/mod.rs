//! A call's arguments, and their check against the tool's schema.

mod answers;
mod attached;
mod check;
mod compile;
mod convert;
mod decimal;
mod document;
mod explain;
mod schema;
mod uploads;
mod validate;

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Number, Value};

use crate::json::{self, Raw};
use crate::{Refusal, buffer};
pub use answers::answer_faults;
use attached::Attachment;
pub(crate) use check::Checker;
pub use check::Strictness;
use decimal::Decimal;

type IndexMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;

/// The deepest nesting that arguments may have, so that code which walks them can recurse.
pub(crate) const DEEPEST: usize = 120;
/// Up to this many names, a scan is quicker than a hash.
const FEW: usize = 8;

/// A call's arguments: a JSON object whose values keep their text until one is needed. So a number
/// keeps every digit, and a large request takes about its own size in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arguments(IndexMap<Box<str>, Box<str>>, Vec<Attachment>);

impl Arguments {
    /// No arguments.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a JSON object. `null` is no arguments.
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        let compact = json::compact(text).map_err(not_json)?;
        Self::of(Raw(&compact))
    }

    /// The arguments that a struct or a JSON value holds.
    pub fn from_serialize(value: &impl Serialize) -> Result<Self, Refusal> {
        Self::parse(&serde_json::to_string(value).map_err(not_json)?)
    }

    /// The members of an object in compact JSON. `null` is no arguments.
    pub fn of(object: Raw<'_>) -> Result<Self, Refusal> {
        if !object.is_object() && !object.is_null() {
            return Err(Refusal::invalid("The arguments must be an object."));
        }
        if object.0.len() > DEEPEST && object.depth() > DEEPEST {
            return Err(Refusal::invalid(format!("The arguments are nested over {DEEPEST} deep.")));
        }
        let members = object.entries().map(|(key, value)| (key.name().into(), value.0.into()));
        Ok(Self(members.collect(), Vec::new()))
    }

    /// Reads them into a struct. Its numbers have 64 bits, so one that it would round is refused.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        if !self.1.is_empty() {
            return self.inlined()?.deserialize();
        }
        if let Some(name) = self.too_exact().next() {
            return Err(Refusal::invalid(format!(
                "`{name}` has a number with more digits than this tool can take. Nothing was done."
            )));
        }
        serde_json::from_str(&self.to_string()).map_err(|error| {
            Refusal::invalid(format!("The arguments do not fit the tool: {error}"))
        })
    }

    /// The names of those that hold a number which 64 bits would round.
    pub fn too_exact(&self) -> impl Iterator<Item = &str> {
        self.iter().filter(|(_, value)| would_be_rounded(Raw(value))).map(|(name, _)| name)
    }

    /// Their names, each with its value's JSON text.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    /// Whether there is an argument of this name.
    pub fn contains(&self, name: &str) -> bool {
        self.position(name).is_some()
    }

    /// Sets one argument.
    pub fn insert(&mut self, name: &str, value: &Value) {
        self.set(name, Raw(&value.to_string()));
    }

    /// Sets one argument from compact JSON text.
    pub fn set(&mut self, name: &str, value: Raw<'_>) {
        self.0.insert(name.into(), value.0.into());
    }

    /// [`set`](Self::set), with no copy of a large text.
    pub(crate) fn set_owned(&mut self, name: &str, compact: String) {
        self.0.insert(name.into(), compact.into());
    }

    /// One argument's value.
    pub fn get(&self, name: &str) -> Option<Raw<'_>> {
        self.0.get_index(self.position(name)?).map(|(_, value)| Raw(value))
    }

    fn position(&self, name: &str) -> Option<usize> {
        match self.0.len() {
            ..=FEW => self.0.keys().position(|key| **key == *name),
            _ => self.0.get_index_of(name),
        }
    }

    /// Takes one argument out, and gives its JSON text.
    pub fn remove(&mut self, name: &str) -> Option<Box<str>> {
        self.0.shift_remove_index(self.position(name)?).map(|(_, value)| value)
    }

    /// As JSON.
    fn text(&self) -> String {
        let mut text = String::with_capacity(buffer::capacity(self.size() + 4 * self.0.len() + 2));
        let _ = self.write(&mut text);
        text
    }

    fn write(&self, out: &mut impl fmt::Write) -> fmt::Result {
        out.write_char('{')?;
        for (position, (name, value)) in self.iter().enumerate() {
            if position > 0 {
                out.write_char(',')?;
            }
            if name.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
                write!(out, "{}", Value::from(name))?;
            } else {
                out.write_char('"')?;
                out.write_str(name)?;
                out.write_char('"')?;
            }
            out.write_char(':')?;
            out.write_str(value)?;
        }
        out.write_char('}')
    }

    /// About how many bytes they take.
    pub fn size(&self) -> usize {
        self.iter().map(|(name, value)| name.len() + value.len()).sum()
    }
}

fn would_be_rounded(value: Raw<'_>) -> bool {
    match value.0.as_bytes().first() {
        Some(b'[') => value.items().any(would_be_rounded),
        Some(b'{') => value.entries().any(|(_, member)| would_be_rounded(member)),
        Some(b'-' | b'0'..=b'9') => value
            .0
            .parse::<Number>()
            .is_ok_and(|kept| Decimal::parse(&kept.to_string()) != Decimal::parse(value.0)),
        _ => false,
    }
}

fn not_json(error: serde_json::Error) -> Refusal {
    Refusal::invalid(format!("The arguments are not JSON: {error}"))
}

impl From<&Map<String, Value>> for Arguments {
    fn from(members: &Map<String, Value>) -> Self {
        let texts = members.iter().map(|(name, value)| (name.as_str(), value.to_string()));
        Self(texts.map(|(name, text)| (name.into(), text.into())).collect(), Vec::new())
    }
}

/// As JSON.
impl fmt::Display for Arguments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f)
    }
}

#[cfg(test)]
mod tests;
