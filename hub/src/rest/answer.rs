//! The envelope of every answer.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::manage::Versioned;
use crate::store::Page;

pub(super) fn ok(outcome: Result<impl Serialize>) -> Response {
    respond(StatusCode::OK, outcome.map(|data| json!({"data": data})))
}

pub(super) fn created(outcome: Result<impl Serialize>) -> Response {
    respond(StatusCode::CREATED, outcome.map(|data| json!({"data": data})))
}

/// Answers as `answer` does, which is [`ok`] or [`created`], with an `ETag`.
pub(super) fn tagged<T: Versioned>(
    answer: fn(Result<T>) -> Response,
    outcome: Result<T>,
) -> Response {
    let tag = outcome.as_ref().ok().map(|found| [(header::ETAG, found.version().to_string())]);
    (tag, answer(outcome)).into_response()
}

pub(super) fn page<T: Serialize>(outcome: Result<Page<T>>) -> Response {
    let body =
        |page: Page<T>| json!({"data": page.items, "meta": {"nextCursor": page.next_cursor}});
    respond(StatusCode::OK, outcome.map(body))
}

fn respond(status: StatusCode, body: Result<Value>) -> Response {
    body.map(|body| (status, [(header::CACHE_CONTROL, "no-store")], Json(body))).into_response()
}
