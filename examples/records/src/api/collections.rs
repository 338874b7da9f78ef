//! Collections: a team's tables.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use super::answer::{self, Answer, Error, Result};
use super::fields::{Name, TITLE};
use super::guard::{Current, Session};
use crate::database::{new_id, now};

#[derive(Serialize, sqlx::FromRow)]
pub(super) struct Collection {
    pub(super) id: String,
    name: String,
    created_at: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Naming {
    name: Name,
}

impl Session {
    /// A collection that the key does not reach is the same as one that does not exist.
    pub(super) async fn collection(&mut self, id_or_name: &str) -> Result<Collection> {
        sqlx::query_as::<_, Collection>(
            "SELECT * FROM collections WHERE team = ?1 AND ?2 IN (id, name) ORDER BY id = ?2 DESC",
        )
        .bind(&self.key.team)
        .bind(id_or_name)
        .fetch_optional(&mut *self.tx)
        .await?
        .filter(|collection| self.key.reaches(&collection.id))
        .ok_or_else(|| Error::not_found(format!("No collection has the id or name {id_or_name:?}")))
    }
}

pub(super) async fn list(Current(mut session): Current) -> Answer {
    let mut collections: Vec<Collection> =
        sqlx::query_as("SELECT * FROM collections WHERE team = ? ORDER BY name COLLATE NOCASE")
            .bind(session.key.team.clone())
            .fetch_all(&mut *session.tx)
            .await?;
    collections.retain(|collection| session.key.reaches(&collection.id));
    answer::ok(collections)
}

pub(super) async fn create(Current(mut session): Current, Json(new): Json<Naming>) -> Answer {
    if session.key.collections.is_some() {
        let message = "A key that is limited to some collections cannot create another";
        return Err(Error::new(StatusCode::FORBIDDEN, "forbidden", message));
    }
    let collection = Collection { id: new_id("col"), name: new.name.0, created_at: now() };
    sqlx::query("INSERT INTO collections VALUES (?, ?, ?, ?)")
        .bind(&collection.id)
        .bind(&session.key.team)
        .bind(&collection.name)
        .bind(&collection.created_at)
        .execute(&mut *session.tx)
        .await
        .map_err(name_taken)?;
    sqlx::query(
        "INSERT INTO fields (id, collection_id, name, field_type, primary_key)
         VALUES (?, ?, ?, 'text', TRUE)",
    )
    .bind(new_id("fld"))
    .bind(&collection.id)
    .bind(TITLE)
    .execute(&mut *session.tx)
    .await?;
    answer::created(collection)
}

pub(super) async fn update(
    Current(mut session): Current,
    Path(collection): Path<String>,
    Json(change): Json<Naming>,
) -> Answer {
    let collection = Collection { name: change.name.0, ..session.collection(&collection).await? };
    sqlx::query("UPDATE collections SET name = ? WHERE id = ?")
        .bind(&collection.name)
        .bind(&collection.id)
        .execute(&mut *session.tx)
        .await
        .map_err(name_taken)?;
    answer::ok(collection)
}

pub(super) async fn delete(
    Current(mut session): Current,
    Path(collection): Path<String>,
) -> Answer {
    let collection = session.collection(&collection).await?;
    sqlx::query("DELETE FROM collections WHERE id = ?")
        .bind(&collection.id)
        .execute(&mut *session.tx)
        .await
        .map_err(|error| match error.as_database_error() {
            Some(cause) if cause.is_foreign_key_violation() => Error::conflict(
                "collection_in_use",
                "A relation field of another collection points to this one; delete it first",
            ),
            _ => error.into(),
        })?;
    answer::ok(collection)
}

fn name_taken(error: sqlx::Error) -> Error {
    match error.as_database_error() {
        Some(cause) if cause.is_unique_violation() => {
            Error::conflict("name_taken", "Another collection has this name")
        }
        _ => error.into(),
    }
}
