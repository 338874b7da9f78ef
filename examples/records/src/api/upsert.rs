//! Many rows at once: each updates the document that it matches, or adds one.

use axum::Json;
use axum::extract::Path;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::QueryBuilder;

use super::answer::{self, Answer, Error, Result};
use super::fields::{Field, Schema};
use super::filters::Filter;
use super::guard::{Current, Session};
use super::values::{Mode, Row, Values};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Request {
    match_fields: Vec<String>,
    rows: Vec<Row>,
    #[serde(default)]
    update_mode: Mode,
    #[serde(default)]
    dry_run: bool,
}

#[derive(Default, Serialize)]
struct Report {
    created: usize,
    updated: usize,
    errors: Vec<RowError>,
}

#[derive(Serialize)]
struct RowError {
    row: usize,
    #[serde(flatten)]
    error: Error,
}

enum Outcome {
    Created,
    Updated,
}

pub(super) async fn upsert(
    Current(mut session): Current,
    Path(collection): Path<String>,
    Json(request): Json<Request>,
) -> Answer {
    if !(1..=3).contains(&request.match_fields.len()) || !(1..=500).contains(&request.rows.len()) {
        return Err(Error::invalid("Give 1 to 3 `match_fields` and 1 to 500 `rows`"));
    }
    let schema = session.schema(&collection).await?;
    let matched = request.match_fields.iter().map(|name| schema.field(name));
    let matched: Vec<&Field> = matched.collect::<Result<_>>()?;

    // A dry run does the work and takes it back, so that it reports what a real one would.
    sqlx::query("SAVEPOINT upsert").execute(&mut *session.tx).await?;
    let mut report = Report::default();
    for (position, row) in request.rows.into_iter().enumerate() {
        match session.upsert(&schema, &matched, row, request.update_mode).await {
            Ok(Outcome::Created) => report.created += 1,
            Ok(Outcome::Updated) => report.updated += 1,
            Err(error) if error.status.is_server_error() => return Err(error),
            Err(error) => report.errors.push(RowError { row: position, error }),
        }
    }
    if request.dry_run {
        sqlx::query("ROLLBACK TO upsert").execute(&mut *session.tx).await?;
    }
    answer::ok(report)
}

impl Session {
    /// Refuses a row before it writes any of it.
    async fn upsert(
        &mut self,
        schema: &Schema,
        matched: &[&Field],
        row: Row,
        mode: Mode,
    ) -> Result<Outcome> {
        let values = self.check_row(schema, row).await?;
        match &self.matches(matched, &values).await?[..] {
            [] => self.insert(schema, &values).await.map(|_| Outcome::Created),
            [id] => self.update(id, &values, mode).await.map(|()| Outcome::Updated),
            ids => Err(Error::conflict("ambiguous_match", "Several documents match this row")
                .details(json!({"document_ids": ids}))),
        }
    }

    /// The ids of the first few documents that have these values.
    async fn matches(&mut self, matched: &[&Field], values: &Values) -> Result<Vec<String>> {
        let mut sql = QueryBuilder::new("SELECT id FROM documents WHERE trashed_at IS NULL");
        for field in matched {
            let value =
                values.get(&field.id).filter(|value| !value.is_null()).ok_or_else(|| {
                    Error::invalid(format!(
                        "The row has no value for the match field {:?}",
                        field.name
                    ))
                })?;
            Filter::equals(field, value.clone()).push(field, &mut sql)?;
        }
        Ok(sql.push(" LIMIT 10").build_query_scalar().fetch_all(&mut *self.tx).await?)
    }
}
