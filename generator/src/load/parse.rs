//! JSON or YAML text to a JSON tree.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{
    self, Deserialize, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor,
};
use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::digits::{Written, has_many_digits, json_number};
use super::{BOUND_KEYWORDS, MAX_DEPTH, VALUE_KEYWORDS, flow_depth, is_long_number};
use crate::diagnostic::Diagnostic;

/// What a value costs beside the bytes of its text.
const VALUE_COST: usize = 4;
/// A tree may cost this much, and [`COST_PER_BYTE`] more for each byte of its text. Only aliases
/// can reach that.
const BASE_COST: usize = 4 << 20;
const COST_PER_BYTE: usize = 8;

/// Parses JSON, or YAML by the rules of 1.2 and with merge keys.
pub(crate) fn tree(
    label: &str,
    text: &str,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Value, Diagnostic> {
    let is_named_json = label.to_ascii_lowercase().ends_with(".json");
    let (value, repeated_keys) = match (text.trim_start().chars().next(), is_named_json) {
        (None, _) => return Err(Diagnostic::new(label, "the file is empty")),
        (Some('{' | '['), true) => json(label, text)?,
        // YAML's flow style starts as JSON does, and a download's name may be wrong.
        (Some('{'), _) | (_, true) => {
            json(label, text).or_else(|error| yaml(label, text).map_err(|_| error))?
        }
        _ => yaml(label, text)?,
    };
    warnings.extend(repeated_keys.iter().map(|key| {
        Diagnostic::new(label, format!("a key is given twice, and the last one counts: `{key}`"))
    }));
    Ok(value)
}

fn json(label: &str, text: &str) -> Result<(Value, Vec<String>), Diagnostic> {
    let mut builder = Builder::new(text, false);
    let mut parser = serde_json::Deserializer::from_str(text);
    match builder.deserialize(&mut parser).and_then(|value| parser.end().map(|()| value)) {
        Ok(value) => Ok((value, builder.repeated_keys)),
        Err(error) => {
            Err(refusal("JSON", label, text, Some((error.line(), error.column())), &error))
        }
    }
}

fn yaml(label: &str, text: &str) -> Result<(Value, Vec<String>), Diagnostic> {
    let parse = |text| {
        let mut builder = Builder::new(text, true);
        let mut value = builder.deserialize(serde_yaml::Deserializer::from_str(text))?;
        // The parser gives a scalar's text only if it is asked before it has read the scalar.
        let is_text = builder.floats.values().any(|is_text| *is_text);
        if is_text || !builder.floats.is_empty() && has_many_digits(text) {
            builder = Builder { floats: builder.floats, ..Builder::new(text, true) };
            value = builder.deserialize(serde_yaml::Deserializer::from_str(text))?;
        }
        Ok::<_, serde_yaml::Error>((value, builder.repeated_keys))
    };
    // The parser reads all the text before it checks the depth, in time quadratic in that depth.
    let too_deep = flow_depth::suspect_prefixes(text)
        .filter_map(|prefix| parse(prefix).err())
        .find(is_too_deep);
    too_deep.map_or_else(|| parse(text), Err).map_err(|error| {
        let position = error.location().map(|location| (location.line(), location.column()));
        refusal("YAML", label, text, position, &error)
    })
}

fn is_too_deep(error: &impl fmt::Display) -> bool {
    error.to_string().contains("recursion limit exceeded")
}

fn refusal(
    format: &str,
    label: &str,
    text: &str,
    position: Option<(usize, usize)>,
    error: &impl fmt::Display,
) -> Diagnostic {
    let mut cause = error.to_string();
    let mut place = label.to_owned();
    if let Some((line, column)) = position {
        place = format!("{label}:{line}:{column}");
        cause = cause.replacen(&format!(" at line {line} column {column}"), "", 1);
    }
    if is_too_deep(error) {
        Diagnostic::new(place, format!("the document is nested over {MAX_DEPTH} deep"))
    } else if cause.contains(ALIASES) || cause.contains("repetition limit exceeded") {
        Diagnostic::new(place, ALIASES).help("use `$ref` for what is shared")
    } else {
        let line = position.map_or(0, |(line, _)| line);
        Diagnostic::new(place, format!("this is not valid {format}: {cause}")).pasted(text, line)
    }
}

const ALIASES: &str = "aliases multiply the document to many times its size";

/// Builds a tree within a budget, from what either parser finds.
struct Builder<'t> {
    budget: usize,
    /// None for YAML, which also merges keys.
    json_numbers: Option<Written<'t>>,
    /// The value is one that may be sent, so a long number in it is not to be rounded.
    keeps_digits: bool,
    /// How many values have been begun, and which of them were YAML floats that keep their digits.
    /// One is true if its schema is a string's, for which `1.10` is not `1.1`.
    position: usize,
    floats: BTreeMap<usize, bool>,
    repeated_keys: Vec<String>,
}

impl<'t> Builder<'t> {
    fn new(text: &'t str, is_yaml: bool) -> Self {
        let budget = text.len().saturating_mul(COST_PER_BYTE).saturating_add(BASE_COST);
        let json_numbers = (!is_yaml).then(|| Written::new(text));
        Self {
            budget,
            json_numbers,
            keeps_digits: false,
            position: 0,
            floats: BTreeMap::new(),
            repeated_keys: Vec::new(),
        }
    }

    fn number(&mut self, number: Value) -> Value {
        let Some(written) = &mut self.json_numbers else { return number };
        written.pass();
        if self.keeps_digits
            && number.is_f64()
            && let Some(digits) = written.last().filter(|digits| is_long_number(digits))
        {
            return digits.into();
        }
        number
    }

    fn wide_integer(&self, digits: String, rounded: f64) -> Value {
        if self.keeps_digits { digits.into() } else { rounded.into() }
    }

    fn spend<E: de::Error>(&mut self, cost: usize) -> Result<(), E> {
        self.budget = self.budget.checked_sub(cost).ok_or_else(|| E::custom(ALIASES))?;
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = Value;

    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        self.spend(VALUE_COST)?;
        self.position += 1;
        let Some(&is_text) = self.floats.get(&self.position) else {
            return parser.deserialize_any(self);
        };
        let written = String::deserialize(parser)?;
        Ok(match json_number(&written) {
            _ if is_text => written.into(),
            digits if is_long_number(&digits) => digits.into(),
            _ => written.parse::<f64>().ok().into(),
        })
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(self.number(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(self.number(value.into()))
    }

    fn visit_i128<E>(self, value: i128) -> Result<Value, E> {
        Ok(self.wide_integer(value.to_string(), value as f64))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Value, E> {
        Ok(self.wide_integer(value.to_string(), value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        if self.keeps_digits && self.json_numbers.is_none() && value.is_finite() {
            self.floats.insert(self.position, false);
        }
        Ok(self.number(value.into()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.spend(text.len())?;
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = source.next_element_seed(&mut *self)? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        let mut merged = Vec::new();
        let (is_within_value, start) = (self.keeps_digits, self.position);
        // Asking for a string gives a key such as `404` or `1.10` as it is written.
        while let Some(key) = source.next_key::<String>()? {
            self.spend(key.len())?;
            let is_merge = self.json_numbers.is_none() && key == "<<";
            // An overlay's `update` may be any part of a schema.
            self.keeps_digits = is_within_value
                || key == "update"
                || VALUE_KEYWORDS.iter().chain(&BOUND_KEYWORDS).any(|keyword| *keyword == key);
            match (source.next_value_seed(&mut *self)?, is_merge) {
                (Value::Array(maps), true) => merged.extend(maps),
                (map @ Value::Object(_), true) => merged.push(map),
                (value, _) => match members.entry(key) {
                    Entry::Vacant(entry) => drop(entry.insert(value)),
                    Entry::Occupied(mut entry) => {
                        self.repeated_keys.push(entry.key().clone());
                        entry.insert(value);
                    }
                },
            }
        }
        self.keeps_digits = is_within_value;
        if members.get("type").is_some_and(|name| name == "string") {
            self.floats.range_mut(start..=self.position).for_each(|(_, is_text)| *is_text = true);
        }
        for map in merged {
            let Value::Object(map) = map else {
                return Err(de::Error::custom("`<<` takes a mapping or a list of mappings"));
            };
            for (key, value) in map {
                members.entry(key).or_insert(value);
            }
        }
        Ok(members.into())
    }

    /// A value with a `!tag`, which is dropped.
    fn visit_enum<A: EnumAccess<'de>>(self, source: A) -> Result<Value, A::Error> {
        source.variant::<String>()?.1.newtype_variant_seed(self)
    }
}
