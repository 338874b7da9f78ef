//! What a request fails with.

use std::fmt::{self, Display};

use axum::extract::rejection::PathRejection;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::json;
use toolsmith_authorization::Problem;
use toolsmith_runtime::{Code, Denied, Refusal, Scrubber};

use crate::text::cut;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure whose message is fit for the caller to read.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) struct Error {
    status: StatusCode,
    code: &'static str,
    /// The place in the request that is wrong, as the REST API names it: `request.headers.Accept`.
    field: Option<String>,
    message: String,
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.field {
            Some(field) => write!(formatter, "{field}: {}", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}

impl Error {
    pub(crate) fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, field: None, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "INVALID_INPUT", message)
    }

    /// `problem` does not name the field, so that a form can show it beside the field's own label.
    pub(crate) fn invalid_field(field: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..Self::invalid(problem) }
    }

    /// serde quotes a value of the wrong type, which may be a secret in the wrong place.
    pub(crate) fn unreadable(path: &str, error: &serde_json::Error) -> Self {
        let message = error.to_string();
        let problem = match message.rsplit_once(", expected ") {
            Some((found, wanted)) if !found.starts_with("unknown field") => {
                format!("expected {wanted}")
            }
            _ => message,
        };
        match path {
            "." | "?" => Self::invalid(cut(&format!("The JSON body: {problem}"), 500)),
            field => Self::invalid_field(cut(field, 200), cut(&problem, 300)),
        }
    }

    pub(crate) fn unauthorized(message: &str) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "UNAUTHORIZED", message)
    }

    pub(crate) fn forbidden(message: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, "FORBIDDEN", message)
    }

    /// Another workspace's things get the same words as things that never were.
    pub(crate) fn not_found(noun: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, "NOT_FOUND", format!("There is no such {noun}"))
    }

    pub(crate) fn conflict(message: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, "CONFLICT", message)
    }

    pub(crate) fn unavailable(message: &str) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE", message)
    }

    /// The cause goes to the log alone.
    pub(crate) fn internal(cause: impl Display) -> Self {
        tracing::error!(%cause, "a request failed");
        let message = "The hub failed; its log has the cause";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "INTERNAL_ERROR", message)
    }

    /// The same error, with these secrets taken out of its message.
    pub(crate) fn scrubbed(self, secrets: &Scrubber) -> Self {
        Self { message: secrets.text(&self.message), ..self }
    }

    pub(crate) fn status(&self) -> StatusCode {
        self.status
    }

    pub(crate) fn code(&self) -> &'static str {
        self.code
    }

    pub(crate) fn field(&self) -> Option<&str> {
        self.field.as_deref()
    }

    /// The message without its field.
    pub(crate) fn problem(&self) -> &str {
        &self.message
    }
}

impl From<PathRejection> for Error {
    fn from(rejection: PathRejection) -> Self {
        Self::invalid(rejection.body_text())
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls};
        let is_away = match &error {
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed => true,
            // PostgreSQL's classes for connections, resources and shutdowns, and a standby's refusal.
            Database(error) => error.code().is_some_and(|code| {
                code.len() == 5
                    && ["08", "53", "57", "25006"].iter().any(|class| code.starts_with(class))
            }),
            _ => false,
        };
        if !is_away {
            return Self::internal(error);
        }
        tracing::warn!(%error, "the database is away");
        Self::unavailable("The hub cannot reach its database. Try again shortly")
    }
}

/// Only for JSON that the hub wrote itself: a caller's is [`Error::unreadable`].
impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        // Its message may quote a secret.
        Self::internal(format_args!("stored JSON is unreadable ({:?})", error.classify()))
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal.code {
            Code::InvalidInput => StatusCode::BAD_REQUEST,
            Code::UpstreamTimeout => StatusCode::GATEWAY_TIMEOUT,
            _ => StatusCode::BAD_GATEWAY,
        };
        Self::new(status, refusal.code.as_str(), refusal.message)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let code = match error.status {
            StatusCode::BAD_REQUEST => Code::InvalidInput,
            StatusCode::NOT_FOUND => Code::NotFound,
            _ => Code::UpstreamError,
        };
        Self::new(code, error.to_string())
            .retryable(error.status == StatusCode::SERVICE_UNAVAILABLE)
    }
}

impl From<Denied> for Error {
    fn from(denied: Denied) -> Self {
        match denied {
            Denied::Unauthorized(why) => Self::unauthorized(why.trim_end_matches('.')),
            outage => Self::unavailable(outage.to_string().trim_end_matches('.')),
        }
    }
}

/// Only a 401 ends a sign-in.
impl From<Error> for Denied {
    fn from(error: Error) -> Self {
        match error.status {
            StatusCode::UNAUTHORIZED => Self::Unauthorized(error.to_string()),
            _ => Self::Unavailable(error.to_string()),
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        let code = if problem.status.is_server_error() { "UNAVAILABLE" } else { "INVALID_INPUT" };
        Self::new(problem.status, code, problem.detail.trim_end_matches('.'))
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let (status, title) = match error.status {
            StatusCode::UNAUTHORIZED => (StatusCode::FORBIDDEN, "You cannot sign in"),
            status => (status, "The sign-in failed"),
        };
        Self::new(status, title, format!("{error}."))
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED)
            .then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        let is_passing = matches!(self.status.as_u16(), 429 | 503);
        let wait = is_passing.then_some([(header::RETRY_AFTER, "1")]);
        let mut body =
            json!({"status": self.status.as_u16(), "code": self.code, "message": self.to_string()});
        if let Some(field) = self.field() {
            body["field"] = field.into();
        }
        // The panel's middleware makes a page of the extension.
        (self.status, challenge, wait, Extension(self), Json(body)).into_response()
    }
}
