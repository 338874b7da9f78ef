//! The `type` keyword, as a set.

use serde_json::Value;

use crate::load::{Site, scalar_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Types(u8);

impl Default for Types {
    fn default() -> Self {
        Self::ANY
    }
}

impl Types {
    pub(crate) const STRING: Self = Self(1);
    pub(super) const INTEGER: Self = Self(2);
    /// Holds the integers too.
    const NUMBER: Self = Self(2 | 4);
    const BOOLEAN: Self = Self(8);
    pub(crate) const OBJECT: Self = Self(16);
    pub(crate) const ARRAY: Self = Self(32);
    pub(super) const NULL: Self = Self(64);
    pub(crate) const ANY: Self = Self(127);

    /// Knows the names that programming languages lend to documents too.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Some(match name.trim().to_ascii_lowercase().as_str() {
            "string" | "str" | "text" | "file" | "date" | "datetime" | "date-time" | "uuid" => {
                Self::STRING
            }
            "integer" | "int" | "long" | "int32" | "int64" => Self::INTEGER,
            "number" | "float" | "double" | "decimal" => Self::NUMBER,
            "boolean" | "bool" => Self::BOOLEAN,
            "object" | "dict" | "map" => Self::OBJECT,
            "array" | "list" => Self::ARRAY,
            "null" => Self::NULL,
            "any" => Self::ANY,
            _ => return None,
        })
    }

    /// What a schema's `type` allows, or the name in it that means nothing.
    pub(super) fn stated(schema: &Site<'_>) -> Result<Self, String> {
        let names = match schema.value.get("type") {
            None | Some(Value::Null) => return Ok(Self::ANY),
            Some(Value::Array(names)) if names.is_empty() => return Ok(Self::ANY),
            Some(Value::Array(names)) => names.as_slice(),
            Some(name) => std::slice::from_ref(name),
        };
        names.iter().try_fold(Self(0), |all, name| {
            // YAML reads an unquoted `null` as no string.
            let name = name.as_str().map_or_else(|| name.to_string(), Into::into);
            Self::named(&name).map(|one| all.or(one)).ok_or(name)
        })
    }

    fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_f64().is_some_and(|n| n.fract() == 0.0) => {
                Self::INTEGER
            }
            Value::Number(_) => Self::NUMBER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// What both allow, unless that is nothing.
    pub(super) fn and(self, other: Self) -> Option<Self> {
        Some(Self(self.0 & other.0)).filter(|both| both.0 != 0)
    }

    pub(crate) fn allows(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Leaves alone a set that says nothing, or nothing but null.
    pub(crate) fn without_null(self) -> Self {
        if self == Self::ANY { self } else { self.and(Self(!Self::NULL.0)).unwrap_or(self) }
    }

    /// A value as one of these types, if it is one or is plainly meant as one: `"5"` for 5.
    pub(super) fn admit(self, value: &Value) -> Option<Value> {
        let fits = |value: &Value| self.allows(Self::of(value));
        let parsed = || serde_json::from_str(&value.as_str()?.to_ascii_lowercase()).ok();
        let scalar = |value: &Value| value.is_number() || value.is_boolean();
        (Some(value.clone()).filter(fits))
            .or_else(|| parsed().filter(scalar).filter(fits))
            .or_else(|| scalar_text(value).map(Value::from).filter(fits))
    }

    /// The keyword's value. None if any value will do.
    pub(crate) fn keyword(self) -> Option<Value> {
        let number = if self.allows(Self::NUMBER) { "number" } else { "integer" };
        let all = [
            (Self::STRING, "string"),
            (Self::INTEGER, number),
            (Self::BOOLEAN, "boolean"),
            (Self::OBJECT, "object"),
            (Self::ARRAY, "array"),
            (Self::NULL, "null"),
        ];
        let names: Vec<_> =
            all.iter().filter(|(one, _)| self.allows(*one)).map(|one| one.1).collect();
        match names.as_slice() {
            _ if self == Self::ANY => None,
            [name] => Some((*name).into()),
            _ => Some(names.into()),
        }
    }
}
