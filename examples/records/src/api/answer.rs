//! The two envelopes: `{"data", "meta"}` and `{"error", "request_id"}`.

use axum::Json;
use axum::body::to_bytes;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::{Value, json};

use crate::database::new_id;

pub(super) type Result<T> = std::result::Result<T, Error>;
pub(super) type Answer = Result<Response>;

pub(super) fn ok(data: impl Serialize) -> Answer {
    with_meta(data, json!({}))
}

pub(super) fn created(data: impl Serialize) -> Answer {
    Ok((StatusCode::CREATED, ok(data)?).into_response())
}

pub(super) fn with_meta(data: impl Serialize, meta: Value) -> Answer {
    Ok(Json(json!({"data": data, "meta": meta})).into_response())
}

#[derive(Debug, Serialize)]
pub(super) struct Error {
    #[serde(skip)]
    pub(super) status: StatusCode,
    code: &'static str,
    message: String,
    details: Box<Value>,
}

impl Error {
    pub(super) fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), details: Box::new(json!({})) }
    }

    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_input", message)
    }

    pub(super) fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub(super) fn conflict(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, code, message)
    }

    /// The cause goes to the log, and not to the caller.
    pub(super) fn internal(cause: impl ToString) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal_error", cause.to_string())
    }

    pub(super) fn details(self, details: Value) -> Self {
        Self { details: Box::new(details), ..self }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::internal(error)
    }
}

impl IntoResponse for Error {
    fn into_response(mut self) -> Response {
        let request_id = new_id("req");
        if self.status.is_server_error() {
            tracing::error!(request_id, cause = self.message, "a request failed");
            self.message = "The server failed, and wrote nothing".into();
        }
        let challenge = (self.status == StatusCode::UNAUTHORIZED)
            .then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        let wait = self.details.get("retry_after_seconds");
        let wait = wait.map(|seconds| [(header::RETRY_AFTER, seconds.to_string())]);
        let body = Json(json!({"error": self, "request_id": request_id}));
        (self.status, challenge, wait, body).into_response()
    }
}

/// axum's own refusals (no such route, a malformed body) are plain text.
pub(super) async fn envelop_rejection(response: Response) -> Response {
    let media_type = response.headers().get(header::CONTENT_TYPE);
    if media_type.is_some_and(|media_type| media_type == "application/json") {
        return response;
    }
    let status = response.status();
    let text = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    match status {
        StatusCode::NOT_FOUND => Error::not_found("No such route; /openapi.json lists them"),
        StatusCode::METHOD_NOT_ALLOWED => Error { status, ..Error::invalid("No such method here") },
        StatusCode::UNPROCESSABLE_ENTITY => Error::invalid(text),
        _ => Error { status, ..Error::invalid(text) },
    }
    .into_response()
}
