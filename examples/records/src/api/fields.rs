//! Fields: a collection's columns.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::answer::{self, Answer, Error, Result};
use super::guard::{Current, Session};
use crate::database::new_id;

/// The field that holds a document's `name`. Every collection has it, and no other has its name.
pub(super) const TITLE: &str = "Name";
const MAX_FIELDS: usize = 100;

#[derive(Clone, Serialize, sqlx::FromRow)]
pub(super) struct Field {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) field_type: FieldType,
    pub(super) primary_key: bool,
    pub(super) reference_id: Option<String>,
    description: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
pub(super) enum FieldType {
    Text,
    Number,
    Date,
    Boolean,
    Relation,
}

/// A collection's or a field's name, which can stand in a URL's path.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Name(pub(super) String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(name: String) -> std::result::Result<Self, Self::Error> {
        if matches!(name.trim(), "" | "." | "..") || name.chars().count() > 100 {
            return Err("a name has 1 to 100 characters, and is not blank, `.` or `..`");
        }
        Ok(Self(name))
    }
}

/// A collection's fields, oldest first.
pub(super) struct Schema {
    pub(super) collection_id: String,
    pub(super) fields: Vec<Field>,
}

impl Schema {
    pub(super) fn field(&self, id_or_name: &str) -> Result<&Field> {
        if let Some(field) = self.fields.iter().find(|field| field.id == id_or_name) {
            return Ok(field);
        }
        let named: Vec<_> = self.fields.iter().filter(|field| field.name == id_or_name).collect();
        match named[..] {
            [field] => Ok(field),
            [] => {
                let names: Vec<_> = self.fields.iter().map(|field| &field.name).collect();
                let message = format!("No field has the id or name {id_or_name:?}");
                Err(Error::new(StatusCode::BAD_REQUEST, "unknown_field", message)
                    .details(json!({"fields": names})))
            }
            _ => {
                let ids: Vec<_> = named.iter().map(|field| &field.id).collect();
                let message = format!("Several fields are named {id_or_name:?}; give an id");
                Err(Error::new(StatusCode::BAD_REQUEST, "ambiguous_field", message)
                    .details(json!({"field_ids": ids})))
            }
        }
    }
}

impl Session {
    pub(super) async fn schema(&mut self, collection: &str) -> Result<Schema> {
        let collection_id = self.collection(collection).await?.id;
        let fields = sqlx::query_as("SELECT * FROM fields WHERE collection_id = ? ORDER BY seq")
            .bind(&collection_id)
            .fetch_all(&mut *self.tx)
            .await?;
        Ok(Schema { collection_id, fields })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NewField {
    name: Name,
    field_type: FieldType,
    reference_id: Option<String>,
    #[serde(default)]
    description: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Change {
    name: Option<Name>,
    description: Option<String>,
}

pub(super) async fn list(Current(mut session): Current, Path(collection): Path<String>) -> Answer {
    answer::ok(session.schema(&collection).await?.fields)
}

pub(super) async fn create(
    Current(mut session): Current,
    Path(collection): Path<String>,
    Json(new): Json<NewField>,
) -> Answer {
    let schema = session.schema(&collection).await?;
    if schema.fields.len() >= MAX_FIELDS {
        return Err(Error::invalid(format!("A collection holds at most {MAX_FIELDS} fields")));
    }
    let reference_id = match (new.field_type == FieldType::Relation, new.reference_id) {
        (true, Some(target)) => Some(session.collection(&target).await?.id),
        (false, None) => None,
        _ => return Err(Error::invalid("A relation needs `reference_id`; no other type takes it")),
    };
    let field = Field {
        id: new_id("fld"),
        name: new.name.0,
        field_type: new.field_type,
        primary_key: false,
        reference_id,
        description: new.description,
    };
    save(&mut session, &schema, &field).await?;
    answer::created(field)
}

pub(super) async fn update(
    Current(mut session): Current,
    Path((collection, field)): Path<(String, String)>,
    Json(change): Json<Change>,
) -> Answer {
    let schema = session.schema(&collection).await?;
    let mut field = schema.field(&field)?.clone();
    field.name = change.name.map_or(field.name, |name| name.0);
    field.description = change.description.unwrap_or(field.description);
    save(&mut session, &schema, &field).await?;
    answer::ok(field)
}

pub(super) async fn delete(
    Current(mut session): Current,
    Path((collection, field)): Path<(String, String)>,
) -> Answer {
    let schema = session.schema(&collection).await?;
    let field = schema.field(&field)?;
    if field.primary_key {
        return Err(Error::invalid("The title field cannot be deleted"));
    }
    sqlx::query("DELETE FROM fields WHERE id = ?")
        .bind(&field.id)
        .execute(&mut *session.tx)
        .await?;
    answer::ok(field)
}

async fn save(session: &mut Session, schema: &Schema, field: &Field) -> Result<()> {
    if field.primary_key != (field.name == TITLE) {
        return Err(Error::invalid(format!("The title field, and no other, is named {TITLE:?}")));
    }
    if field.description.chars().count() > 1000 {
        return Err(Error::invalid("A description has at most 1000 characters"));
    }
    sqlx::query(
        "INSERT INTO fields (id, collection_id, name, field_type, reference_id, description)
         VALUES (?, ?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET name = excluded.name, description = excluded.description",
    )
    .bind(&field.id)
    .bind(&schema.collection_id)
    .bind(&field.name)
    .bind(field.field_type)
    .bind(&field.reference_id)
    .bind(&field.description)
    .execute(&mut *session.tx)
    .await?;
    Ok(())
}
