//! A document's values: checked against their fields, then written.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::answer::{Error, Result};
use super::fields::{Field, FieldType, Schema, TITLE};
use super::guard::Session;
use crate::database::{new_id, now};

const TEXT_CHARS: usize = 10_000;

/// Values as a caller writes them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Row {
    name: Option<String>,
    #[serde(default)]
    fields: Map<String, Value>,
}

/// Checked values by field id. Null empties a field.
pub(super) type Values = BTreeMap<String, Value>;

impl Field {
    /// Refuses a value that is not of the field's type.
    pub(super) fn check(&self, value: &Value) -> Result<()> {
        let is_text = |text: &str| text.chars().count() <= TEXT_CHARS;
        let is_date = |text: &str| {
            let date = text.parse::<jiff::civil::Date>();
            date.is_ok_and(|date| date.year() >= 0 && date.to_string() == text)
        };
        let (fits, wanted) = match self.field_type {
            FieldType::Text => {
                (value.as_str().is_some_and(is_text), "text, up to 10000 characters")
            }
            FieldType::Number => (value.is_number(), "a number"),
            FieldType::Date => (value.as_str().is_some_and(is_date), "a date, as YYYY-MM-DD"),
            FieldType::Boolean => (value.is_boolean(), "true or false"),
            FieldType::Relation => (value.is_string(), "a document's id"),
        };
        if fits { Ok(()) } else { Err(Error::invalid(format!("{:?} takes {wanted}", self.name))) }
    }
}

impl Session {
    pub(super) async fn check_row(&mut self, schema: &Schema, row: Row) -> Result<Values> {
        let title = row.name.map(|name| (TITLE.to_owned(), name.into()));
        let mut values = Values::new();
        for (name, value) in title.into_iter().chain(row.fields) {
            let field = schema.field(&name)?;
            let value = if value == "" { Value::Null } else { value };
            if !value.is_null() {
                field.check(&value)?;
                self.check_relation(field, &value).await?;
            } else if field.primary_key {
                return Err(Error::invalid("A document's `name` cannot be empty"));
            }
            if *values.entry(field.id.clone()).or_insert_with(|| value.clone()) != value {
                return Err(Error::invalid(format!("{:?} is given two values", field.name)));
            }
        }
        Ok(values)
    }

    async fn check_relation(&mut self, field: &Field, value: &Value) -> Result<()> {
        let Some(collection_id) = &field.reference_id else { return Ok(()) };
        let found = sqlx::query("SELECT 1 FROM documents WHERE id = ? AND collection_id = ?")
            .bind(value.as_str())
            .bind(collection_id)
            .fetch_optional(&mut *self.tx)
            .await?;
        if found.is_some() && self.key.reaches(collection_id) {
            return Ok(());
        }
        let name = &field.name;
        Err(Error::invalid(format!("{name:?} takes the id of a document in {collection_id}")))
    }

    /// Returns the new document's id.
    pub(super) async fn insert(&mut self, schema: &Schema, values: &Values) -> Result<String> {
        if !values.contains_key(&schema.field(TITLE)?.id) {
            return Err(Error::invalid("A new document needs a `name`"));
        }
        let id = new_id("doc");
        sqlx::query(
            "INSERT INTO documents (id, collection_id, created_at, updated_at) VALUES (?1, ?2, ?3, ?3)",
        )
        .bind(&id)
        .bind(&schema.collection_id)
        .bind(now())
        .execute(&mut *self.tx)
        .await?;
        self.write_cells(&id, values, Mode::Overwrite).await?;
        Ok(id)
    }

    pub(super) async fn update(&mut self, id: &str, values: &Values, mode: Mode) -> Result<()> {
        if self.write_cells(id, values, mode).await? {
            sqlx::query("UPDATE documents SET updated_at = ? WHERE id = ?")
                .bind(now())
                .bind(id)
                .execute(&mut *self.tx)
                .await?;
        }
        Ok(())
    }

    /// Returns whether anything changed.
    async fn write_cells(&mut self, id: &str, values: &Values, mode: Mode) -> Result<bool> {
        let mut changed = false;
        for (field_id, value) in values {
            let statement = match (value, mode) {
                (Value::Null, Mode::FillEmpty) => continue,
                (Value::Null, Mode::Overwrite) => {
                    sqlx::query("DELETE FROM cells WHERE document_id = ?1 AND field_id = ?2")
                }
                (_, Mode::FillEmpty) => {
                    sqlx::query("INSERT INTO cells VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING")
                }
                (_, Mode::Overwrite) => sqlx::query(
                    "INSERT INTO cells VALUES (?1, ?2, ?3)
                     ON CONFLICT DO UPDATE SET json = ?3 WHERE json != ?3",
                ),
            };
            let statement = statement.bind(id).bind(field_id).bind(value.to_string());
            changed |= statement.execute(&mut *self.tx).await?.rows_affected() > 0;
        }
        Ok(changed)
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    #[default]
    Overwrite,
    FillEmpty,
}
