//! Writes a JSON tree with the digits that were rounded away when it was parsed.

use std::collections::HashMap;

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Raw;

/// A double holds any decimal of so many digits.
const SAFE_DIGITS: usize = 15;

/// Whether a text has a run of digits that a double may not hold.
pub(crate) fn has_many_digits(json: &str) -> bool {
    let is_apart = |byte: &u8| !byte.is_ascii_digit() && *byte != b'.';
    json.as_bytes().split(is_apart).any(|run| run.len() > SAFE_DIGITS)
}

/// Writes `value`, with each number as `source` has it in the same place. The value may have been
/// changed since it was read, and a number that differs is written as it now is.
pub(crate) struct Exact<'a> {
    pub value: &'a Value,
    pub source: Option<Raw<'a>>,
}

impl Serialize for Exact<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.value, self.source) {
            (Value::Number(number), Some(source))
                if number.is_f64()
                    && source.0.parse().is_ok_and(|read: Value| read == *self.value) =>
            {
                let digits = serde_json::from_str::<&RawValue>(source.0);
                digits.map_err(serde::ser::Error::custom)?.serialize(serializer)
            }
            (Value::Array(items), Some(source)) => {
                let mut sources = source.items();
                serializer
                    .collect_seq(items.iter().map(|value| Exact { value, source: sources.next() }))
            }
            (Value::Object(members), Some(source)) => {
                let sources: HashMap<_, _> =
                    source.entries().map(|(key, value)| (key.name(), value)).collect();
                serializer.collect_map(members.iter().map(|(name, value)| {
                    (name, Exact { value, source: sources.get(name.as_str()).copied() })
                }))
            }
            (other, _) => other.serialize(serializer),
        }
    }
}
