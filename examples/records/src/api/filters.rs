//! Filters, as SQL. A caller's text is only ever a bound value.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::{QueryBuilder, Sqlite};

use super::answer::{Error, Result};
use super::fields::{Field, FieldType};

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Filter {
    pub(super) field_id: String,
    operator: Operator,
    #[serde(default)]
    value: Value,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Operator {
    Equals,
    Contains,
    GreaterThan,
    LessThan,
    IsEmpty,
    Between,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    start: Value,
    end: Value,
}

impl Filter {
    pub(super) fn equals(field: &Field, value: Value) -> Self {
        Self { field_id: field.id.clone(), operator: Operator::Equals, value }
    }

    /// Adds ` AND` and the filter's condition on `documents`.
    pub(super) fn push(&self, field: &Field, sql: &mut QueryBuilder<Sqlite>) -> Result<()> {
        let refuse =
            |reason: &str| Error::invalid(format!("The filter on {:?}: {reason}", field.name));
        let ordered = matches!(field.field_type, FieldType::Number | FieldType::Date);
        let range: Range;
        let mut membership = "IN";
        // Each test is the SQL before a value, the value, and the SQL after it.
        let tests = match self.operator {
            Operator::Equals => vec![("value = ", &self.value, "")],
            Operator::Contains if field.field_type == FieldType::Text => {
                vec![("instr(lower(value), lower(", &self.value, "))")]
            }
            Operator::Contains => return Err(refuse("`contains` is for text")),
            Operator::IsEmpty => {
                match self.value {
                    Value::Null | Value::Bool(true) => membership = "NOT IN",
                    Value::Bool(false) => {}
                    _ => return Err(refuse("`is_empty` takes no value, or true or false")),
                }
                vec![]
            }
            _ if !ordered => return Err(refuse("this operator is for numbers and dates")),
            Operator::GreaterThan => vec![("value > ", &self.value, "")],
            Operator::LessThan => vec![("value < ", &self.value, "")],
            Operator::Between => {
                range = Range::deserialize(&self.value)
                    .map_err(|_| refuse(r#"`between` takes {"start", "end"}"#))?;
                vec![("value >= ", &range.start, ""), ("value <= ", &range.end, "")]
            }
        };
        sql.push(format_args!(
            " AND id {membership} (SELECT document_id FROM cells WHERE field_id = "
        ));
        sql.push_bind(&field.id);
        for (before, value, after) in tests {
            field.check(value)?;
            push_value(sql.push(" AND ").push(before), value).push(after);
        }
        sql.push(")");
        Ok(())
    }
}

/// Converts a value just as the `cells` table does, so that equal values compare equal.
pub(super) fn push_value<'a>(
    sql: &'a mut QueryBuilder<Sqlite>,
    value: &Value,
) -> &'a mut QueryBuilder<Sqlite> {
    sql.push("(").push_bind(value.to_string()).push(" ->> '$')")
}
