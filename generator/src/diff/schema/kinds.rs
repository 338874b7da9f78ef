//! The kinds of JSON value. No two overlap, so a number is an integer or a fraction.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Object,
    Array,
    String,
    Integer,
    Fraction,
    Boolean,
    Null,
}

impl Kind {
    pub(super) const ALL: [Self; 7] = [
        Self::Object,
        Self::Array,
        Self::String,
        Self::Integer,
        Self::Fraction,
        Self::Boolean,
        Self::Null,
    ];

    pub(super) fn of(value: &Value) -> Self {
        match value {
            Value::Object(_) => Self::Object,
            Value::Array(_) => Self::Array,
            Value::String(_) => Self::String,
            Value::Number(_) if value.as_f64().is_some_and(|n| n.fract() == 0.0) => Self::Integer,
            Value::Number(_) => Self::Fraction,
            Value::Bool(_) => Self::Boolean,
            Value::Null => Self::Null,
        }
    }

    /// Whether a `type` keyword with this value admits the kind.
    pub(super) fn is_named_by(self, keyword: &Value) -> bool {
        let names: &[&str] = match self {
            Self::Object => &["object"],
            Self::Array => &["array"],
            Self::String => &["string"],
            Self::Integer => &["integer", "number"],
            Self::Fraction => &["number"],
            Self::Boolean => &["boolean"],
            Self::Null => &["null"],
        };
        let is_name = |name: &Value| name.as_str().is_some_and(|name| names.contains(&name));
        keyword.as_array().map_or_else(|| is_name(keyword), |list| list.iter().any(is_name))
    }
}

/// Such as `a string, a number or null`.
pub(super) fn describe(kinds: &[Kind]) -> String {
    let is_number = kinds.contains(&Kind::Integer) && kinds.contains(&Kind::Fraction);
    let words = kinds.iter().filter_map(|kind| match kind {
        Kind::Object => Some("an object"),
        Kind::Array => Some("an array"),
        Kind::String => Some("a string"),
        Kind::Integer if is_number => Some("a number"),
        Kind::Integer => Some("an integer"),
        Kind::Fraction if is_number => None,
        Kind::Fraction => Some("a fraction"),
        Kind::Boolean => Some("a boolean"),
        Kind::Null => Some("null"),
    });
    match words.collect::<Vec<_>>().split_last() {
        _ if kinds.len() == Kind::ALL.len() => "anything".to_owned(),
        None => "nothing".to_owned(),
        Some((only, [])) => (*only).to_owned(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
    }
}

/// Equality as JSON Schema has it, in which 1 is 1.0.
pub(super) fn same_value(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_value(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(name, a)| b.get(name).is_some_and(|b| same_value(a, b)))
        }
        _ => one == other,
    }
}
