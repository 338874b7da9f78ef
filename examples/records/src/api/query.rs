//! Pages of documents.
//!
//! A cursor holds the last document's place in the order, not a count of those before it, so a
//! write between two pages makes no other document repeat or go missing.

use std::collections::HashSet;

use axum::Json;
use axum::extract::{Path, Query};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use sqlx::{QueryBuilder, Sqlite};

use super::answer::{self, Answer, Error, Result};
use super::documents::Document;
use super::fields::{Field, Schema};
use super::filters::{Filter, push_value};
use super::guard::Current;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Request {
    fields: Vec<String>,
    filters: Vec<Filter>,
    sorts: Vec<Sort>,
    limit: Option<u32>,
    cursor: Option<String>,
    trashed: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Sort {
    field_id: String,
    #[serde(default)]
    direction: Direction,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    #[default]
    Asc,
    Desc,
}

/// The request's fingerprint, then the last document's sorted values and its `seq`.
#[derive(Deserialize, Serialize)]
struct Cursor(String, Vec<Value>, i64);

/// The same request, from a query string.
pub(super) async fn list(
    session: Current,
    collection: Path<String>,
    Query(pairs): Query<Vec<(String, String)>>,
) -> Answer {
    let (mut members, mut fields) = (Map::new(), Vec::new());
    for (name, text) in pairs {
        let value = match name.as_str() {
            "fields" => {
                fields.push(text);
                continue;
            }
            "filters" | "sorts" | "limit" | "trashed" => serde_json::from_str(&text)
                .map_err(|error| Error::invalid(format!("`{name}` is not JSON: {error}")))?,
            _ => text.into(),
        };
        members.insert(name, value);
    }
    let request = serde_json::from_value(members.into());
    let request = request.map_err(|error| Error::invalid(format!("The query string: {error}")))?;
    query(session, collection, Json(Request { fields, ..request })).await
}

pub(super) async fn query(
    Current(mut session): Current,
    Path(collection): Path<String>,
    Json(request): Json<Request>,
) -> Answer {
    let schema = session.schema(&collection).await?;
    let limit = request.limit.unwrap_or(100);
    if !(1..=500).contains(&limit) || request.sorts.len() > 3 {
        return Err(Error::invalid("`limit` is from 1 to 500, and `sorts` has at most 3"));
    }
    let shown: Vec<&Field> = match &request.fields[..] {
        [] => schema.fields.iter().collect(),
        names => names.iter().map(|name| schema.field(name)).collect::<Result<_>>()?,
    };
    let sorted = request.sorts.iter().map(|sort| schema.field(&sort.field_id));
    let sorted: Vec<&Field> = sorted.collect::<Result<_>>()?;

    // One more than a page tells whether there is a next.
    let mut select = request.select(&schema, &sorted)?;
    select.push(" LIMIT ").push_bind(limit + 1);
    let mut page: Vec<Document> = select.build_query_as().fetch_all(&mut *session.tx).await?;
    let more = page.len() > limit as usize;
    page.truncate(limit as usize);

    let next_cursor = page.last().filter(|_| more).map(|last| {
        let values = sorted.iter().map(|field| last.value(field).clone()).collect();
        let cursor = Cursor(request.fingerprint(&schema), values, last.seq);
        BASE64_URL_SAFE_NO_PAD.encode(json!(cursor).to_string())
    });
    let documents = page.iter().map(|document| document.show(&schema, shown.iter().copied()));
    answer::with_meta(documents.collect::<Result<Vec<_>>>()?, json!({"next_cursor": next_cursor}))
}

impl Request {
    fn select(&self, schema: &Schema, sorted: &[&Field]) -> Result<QueryBuilder<Sqlite>> {
        let mut sql = Document::select();
        for (n, field) in sorted.iter().enumerate() {
            sql.push(format_args!(" LEFT JOIN cells s{n} ON s{n}.document_id = id"));
            sql.push(format_args!(" AND s{n}.field_id = ")).push_bind(&field.id);
        }
        sql.push(" WHERE collection_id = ").push_bind(&schema.collection_id);
        sql.push(" AND (trashed_at IS NOT NULL) = ").push_bind(self.trashed);

        let mut filtered = HashSet::new();
        for filter in &self.filters {
            let field = schema.field(&filter.field_id)?;
            if !filtered.insert(&field.id) {
                let message =
                    format!("{:?} has two filters; for a range use `between`", field.name);
                return Err(Error::invalid(message));
            }
            filter.push(field, &mut sql)?;
        }
        if let Some(cursor) = self.cursor(schema)? {
            self.push_after(&cursor, &mut sql);
        }

        sql.push(" ORDER BY ");
        for (n, sort) in self.sorts.iter().enumerate() {
            let direction = if sort.direction == Direction::Asc { "ASC" } else { "DESC" };
            sql.push(format_args!("s{n}.value COLLATE NOCASE {direction} NULLS LAST, "));
        }
        sql.push("seq");
        Ok(sql)
    }

    /// A document is after the cursor if its first value is, or if that ties and the rest are.
    fn push_after(&self, Cursor(_, values, seq): &Cursor, sql: &mut QueryBuilder<Sqlite>) {
        for (n, (sort, value)) in self.sorts.iter().zip(values).enumerate() {
            sql.push(format_args!(" AND (s{n}.value IS NULL"));
            if !value.is_null() {
                let after = if sort.direction == Direction::Asc { ">" } else { "<" };
                for operator in [after, "="] {
                    sql.push(format_args!(" OR s{n}.value COLLATE NOCASE {operator} "));
                    push_value(sql, value);
                }
            }
        }
        sql.push(" AND seq > ").push_bind(seq).push(")".repeat(self.sorts.len()));
    }

    fn cursor(&self, schema: &Schema) -> Result<Option<Cursor>> {
        let Some(text) = &self.cursor else { return Ok(None) };
        let json = BASE64_URL_SAFE_NO_PAD.decode(text).unwrap_or_default();
        match serde_json::from_slice::<Cursor>(&json) {
            Ok(cursor)
                if cursor.0 == self.fingerprint(schema) && cursor.1.len() == self.sorts.len() =>
            {
                Ok(Some(cursor))
            }
            _ => Err(Error::invalid(
                "`cursor` is not the `meta.next_cursor` of a page with these filters and sorts",
            )),
        }
    }

    /// Ties a cursor to the list that it is a place in.
    fn fingerprint(&self, schema: &Schema) -> String {
        let mut list = json!([schema.collection_id, self.filters, self.sorts, self.trashed]);
        list.sort_all_objects();
        BASE64_URL_SAFE_NO_PAD.encode(&Sha256::digest(list.to_string())[..6])
    }
}
