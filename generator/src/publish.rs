//! The answer to `/openapi.json`.

use serde::ser::{Error, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;
use toolsmith_runtime::tables::Blob;

use crate::load::{BOUND_KEYWORDS, Document, VALUE_KEYWORDS, is_long_number};
use crate::lower::ToolNames;

/// The document with `x-mcp-tool` on each operation, laid out so that its diffs can be read.
pub(crate) fn document(document: Document, tool_names: ToolNames) -> Blob {
    let mut root = document.root;
    for (pointer, name) in tool_names {
        if let Some(Value::Object(operation)) = root.pointer_mut(&pointer) {
            operation.insert("x-mcp-tool".into(), name.into());
        }
    }
    let text = serde_json::to_string_pretty(&Exact { value: &root, is_numeric: false });
    (text.unwrap_or_default() + "\n").into_bytes().into()
}

/// Writes as numbers the long ones that were loaded as their digits.
struct Exact<'v> {
    value: &'v Value,
    /// The value is a bound, or is listed by a schema of numbers.
    is_numeric: bool,
}

impl Serialize for Exact<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value {
            Value::String(digits) if self.is_numeric && is_long_number(digits) => {
                RawValue::from_string(digits.clone())
                    .map_err(S::Error::custom)?
                    .serialize(serializer)
            }
            Value::Array(items) => {
                serializer.collect_seq(items.iter().map(|value| Self { value, ..*self }))
            }
            Value::Object(members) => serializer.collect_map(members.iter().map(|(key, value)| {
                let is_of_numbers = || {
                    let types = self.value["type"].to_string();
                    types.contains("number") || types.contains("integer")
                };
                let is_numeric = BOUND_KEYWORDS.contains(&&**key)
                    || VALUE_KEYWORDS.contains(&&**key) && is_of_numbers();
                (key, Self { value, is_numeric })
            })),
            other => other.serialize(serializer),
        }
    }
}
