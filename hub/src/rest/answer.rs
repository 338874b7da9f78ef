//! The envelope of every answer.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::error::Result;
use crate::store::Page;

pub(super) struct Answer(StatusCode, Value);

impl Answer {
    pub(super) fn ok(data: Value) -> Self {
        Self(StatusCode::OK, json!({"data": data}))
    }

    pub(super) fn created(data: Value) -> Self {
        Self(StatusCode::CREATED, json!({"data": data}))
    }

    pub(super) fn deleted(id: &str) -> Self {
        Self::ok(json!({"id": id, "deleted": true}))
    }

    pub(super) fn list(data: Vec<Value>, next_cursor: Option<String>) -> Self {
        Self(StatusCode::OK, json!({"data": data, "meta": {"nextCursor": next_cursor}}))
    }

    pub(super) fn page<T>(page: Page<T>, view: impl Fn(&T) -> Result<Value>) -> Result<Self> {
        Ok(Self::list(page.items.iter().map(view).collect::<Result<_>>()?, page.next_cursor))
    }
}

impl IntoResponse for Answer {
    fn into_response(self) -> Response {
        (self.0, [(header::CACHE_CONTROL, "no-store")], Json(self.1)).into_response()
    }
}

/// An object with the members of both.
pub(super) fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(members), Value::Object(more)) = (object.as_object_mut(), more) {
        members.extend(more);
    }
    object
}

/// A description in a list is cut to this many characters.
pub(super) const BRIEF: usize = 200;
