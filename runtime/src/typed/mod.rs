//! What generated tool structs are made of.

mod file;
mod maybe;
mod number;

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};

pub use file::File;
pub use maybe::Maybe;
pub use number::Number;
pub use serde_json::Value;

/// A JSON object whose members may be anything.
pub type Object = serde_json::Map<String, Value>;

/// A JSON object whose members are all of one type.
pub type Map<T> = BTreeMap<String, T>;

/// A tool's arguments as a struct. The generator implements it for every tool.
pub trait ToolArguments: Serialize + DeserializeOwned + Send + 'static {
    /// The tool's name.
    const NAME: &'static str;
}

/// Reads a call's arguments into their struct.
///
/// JSON Schema counts `2.0` as an integer and serde does not, so such numbers lose their fraction
/// if the arguments do not fit as they are.
#[doc(hidden)]
pub fn from_arguments<T: DeserializeOwned>(arguments: Object) -> Result<T, serde_json::Error> {
    let mut arguments = Value::Object(arguments);
    T::deserialize(&arguments).or_else(|_| {
        drop_zero_fractions(&mut arguments);
        T::deserialize(arguments)
    })
}

fn drop_zero_fractions(root: &mut Value) {
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values_mut()),
            Value::Number(number) if number.is_f64() => {
                let whole = number.as_f64().filter(|float| float.fract() == 0.0);
                if let Some(whole) = whole.and_then(|f| serde_json::Number::from_i128(f as i128)) {
                    *number = whole;
                }
            }
            _ => {}
        }
    }
}

/// Reads one variant of a union, but only if it would be written back unchanged.
///
/// Serde takes the first variant that parses, and is lenient about it: it reads `[]` as a struct
/// and `{"a": null}` as the enum value `"a"`.
#[doc(hidden)]
pub fn exact<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Serialize + DeserializeOwned,
{
    let given = Value::deserialize(deserializer)?;
    let read = T::deserialize(&given).map_err(D::Error::custom)?;
    match serde_json::to_value(&read) {
        Ok(written) if written == given => Ok(read),
        _ => Err(D::Error::custom("the value is another variant's")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
    #[serde(default)]
    struct Page {
        sizes: Vec<u64>,
    }

    fn read(arguments: Value) -> Option<Page> {
        from_arguments(serde_json::from_value(arguments).unwrap()).ok()
    }

    #[test]
    fn a_whole_float_is_an_integer() {
        assert_eq!(read(json!({"sizes": [1, 2.0]})), Some(Page { sizes: vec![1, 2] }));
        assert_eq!(read(json!({"sizes": [2.5]})), None);
        assert_eq!(read(json!({"sizes": [1e30]})), None);
    }

    #[test]
    fn a_variant_that_would_change_the_value_is_passed_over() {
        assert!(Page::deserialize(json!([])).is_ok());
        assert!(exact::<_, Page>(json!([])).is_err());
        assert!(exact::<_, Page>(json!({"sizes": [], "more": 1})).is_err());
        assert!(exact::<_, Page>(json!({"sizes": [3]})).is_ok());
    }
}
