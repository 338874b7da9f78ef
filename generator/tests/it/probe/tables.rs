//! Tables in a form that can be compared across processes. Both sides compile this file.

use serde_json::{Value, json};

use super::runtime::tables::Cell;

pub(super) fn as_json(cell: &Cell) -> Value {
    match cell {
        Cell::Bool(flag) => json!(flag),
        Cell::Number(number) => json!(number),
        Cell::Text(text) => json!(text),
        // As text again, since the order of members matters and the layout does not.
        Cell::Json(text) => json!(serde_json::from_str::<Value>(text).unwrap().to_string()),
        Cell::Blob(bytes) => json!(bytes.escape_ascii().to_string()),
        Cell::Texts(texts) => json!(texts),
        Cell::List(rows) => rows.iter().map(as_json).collect(),
        Cell::Variant(_, variant) => json!(variant),
        Cell::Row(_, fields) => fields.iter().map(|(name, cell)| (*name, as_json(cell))).collect(),
    }
}
