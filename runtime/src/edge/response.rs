//! The HTTP responses that the server makes itself.

use axum::body::Body;
use axum::response::Response;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use serde_json::json;

pub(super) fn json_response(status: StatusCode, body: impl Into<Body>) -> Response {
    json_response_in(HeaderMap::new(), status, body)
}

/// [`json_response`], reusing the allocation of an empty header map.
pub(super) fn json_response_in(
    mut headers: HeaderMap,
    status: StatusCode,
    body: impl Into<Body>,
) -> Response {
    headers.append(header::CONTENT_TYPE, const { HeaderValue::from_static("application/json") });
    let mut response = Response::new(body.into());
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    response
}

/// Fails a whole HTTP request with a JSON-RPC error. Its id is null, as the message was not parsed.
#[cold]
pub(super) fn error_response(status: StatusCode, message: &str) -> Response {
    toolsmith_engine::telemetry::rejected(status);
    let code = if status.is_server_error() { -32603 } else { -32600 };
    let mut response = json_response(
        status,
        json!({"jsonrpc": "2.0", "id": null, "error": {"code": code, "message": message}})
            .to_string(),
    );
    if status == StatusCode::SERVICE_UNAVAILABLE {
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    }
    response
}

pub(super) fn with_header(
    mut response: Response,
    name: header::HeaderName,
    value: &str,
) -> Response {
    if let Ok(value) = HeaderValue::from_str(value) {
        response.headers_mut().insert(name, value);
    }
    response
}
