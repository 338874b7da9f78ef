//! Deserializes the variants of generated untagged enums.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// Reads one variant of a union, but only if it would be written back unchanged.
///
/// Serde takes the first variant that parses, and is lenient about it: it reads `[]` as a struct
/// and `{"a": null}` as the enum value `"a"`.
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

    #[test]
    fn a_variant_that_would_change_the_value_is_passed_over() {
        assert!(Page::deserialize(json!([])).is_ok());
        assert!(exact::<_, Page>(json!([])).is_err());
        assert!(exact::<_, Page>(json!({"sizes": [], "more": 1})).is_err());
        assert!(exact::<_, Page>(json!({"sizes": [3]})).is_ok());
    }
}
