//! Documents, one at a time.

use axum::Json;
use axum::extract::Path;
use serde_json::{Map, Value, json};
use sqlx::{QueryBuilder, Sqlite};

use super::answer::{self, Answer, Error, Result};
use super::fields::{Field, Schema, TITLE};
use super::guard::{Current, Session};
use super::values::{Mode, Row, Values};
use crate::database::now;

#[derive(sqlx::FromRow)]
pub(super) struct Document {
    pub(super) seq: i64,
    id: String,
    collection_id: String,
    created_at: String,
    updated_at: String,
    trashed_at: Option<String>,
    #[sqlx(try_from = "String")]
    cells: Cells,
}

struct Cells(Values);

impl TryFrom<String> for Cells {
    type Error = serde_json::Error;

    fn try_from(json: String) -> serde_json::Result<Self> {
        serde_json::from_str(&json).map(Self)
    }
}

impl Document {
    /// The start of a statement whose rows are documents.
    pub(super) fn select() -> QueryBuilder<Sqlite> {
        QueryBuilder::new(
            "SELECT documents.*, (SELECT json_group_object(field_id, json(json)) FROM cells
             WHERE document_id = documents.id) AS cells FROM documents",
        )
    }

    pub(super) fn value(&self, field: &Field) -> &Value {
        self.cells.0.get(&field.id).unwrap_or(&Value::Null)
    }

    pub(super) fn show<'a>(
        &self,
        schema: &Schema,
        fields: impl IntoIterator<Item = &'a Field>,
    ) -> Result<Value> {
        let cell = |field: &Field| {
            let (value, name) = (self.value(field), &field.name);
            let cell = json!({"value": value, "field_name": name, "field_type": field.field_type});
            (field.id.clone(), cell)
        };
        Ok(json!({
            "id": self.id,
            "name": self.value(schema.field(TITLE)?),
            "collection_id": self.collection_id,
            "created_at": self.created_at,
            "updated_at": self.updated_at,
            "trashed_at": self.trashed_at,
            "fields": fields.into_iter().map(cell).collect::<Map<_, _>>(),
        }))
    }
}

impl Session {
    /// A document that the key does not reach is the same as one that does not exist.
    async fn document(&mut self, id: &str) -> Result<(Document, Schema)> {
        let mut select = Document::select();
        select.push(" WHERE id = ").push_bind(id);
        select.push(" AND collection_id IN (SELECT id FROM collections WHERE team = ");
        select.push_bind(&self.key.team).push(")");
        let found = select.build_query_as::<Document>().fetch_optional(&mut *self.tx).await?;
        let document = found
            .filter(|document| self.key.reaches(&document.collection_id))
            .ok_or_else(|| Error::not_found(format!("No document has the id {id:?}")))?;
        let schema = self.schema(&document.collection_id).await?;
        Ok((document, schema))
    }

    async fn whole_document(&mut self, id: &str) -> Result<Value> {
        let (document, schema) = self.document(id).await?;
        document.show(&schema, &schema.fields)
    }
}

pub(super) async fn get(Current(mut session): Current, Path(id): Path<String>) -> Answer {
    answer::ok(session.whole_document(&id).await?)
}

pub(super) async fn create(
    Current(mut session): Current,
    Path(collection): Path<String>,
    Json(row): Json<Row>,
) -> Answer {
    let schema = session.schema(&collection).await?;
    let values = session.check_row(&schema, row).await?;
    let id = session.insert(&schema, &values).await?;
    answer::created(session.whole_document(&id).await?)
}

pub(super) async fn update(
    Current(mut session): Current,
    Path(id): Path<String>,
    Json(row): Json<Row>,
) -> Answer {
    let (document, schema) = session.document(&id).await?;
    if document.trashed_at.is_some() {
        return Err(Error::conflict("trashed", "The document is in the trash; restore it first"));
    }
    let values = session.check_row(&schema, row).await?;
    session.update(&id, &values, Mode::Overwrite).await?;
    answer::ok(session.whole_document(&id).await?)
}

pub(super) async fn trash(Current(mut session): Current, Path(id): Path<String>) -> Answer {
    set_trashed(&mut session, &id, true).await
}

pub(super) async fn restore(Current(mut session): Current, Path(id): Path<String>) -> Answer {
    set_trashed(&mut session, &id, false).await
}

async fn set_trashed(session: &mut Session, id: &str, trashed: bool) -> Answer {
    let (mut document, schema) = session.document(id).await?;
    document.trashed_at = trashed.then(|| document.trashed_at.take().unwrap_or_else(now));
    sqlx::query("UPDATE documents SET trashed_at = ? WHERE id = ?")
        .bind(&document.trashed_at)
        .bind(id)
        .execute(&mut *session.tx)
        .await?;
    answer::ok(document.show(&schema, &schema.fields)?)
}
