//! Handles the JSON-RPC message in the body of a POST.

use std::convert::Infallible;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use rmcp::model::ProgressToken;

use super::admission::Permit;
use super::call::{self, Message, Outgoing, Rejected, ToolCall};
use super::mcp;
use super::response::{json_response, json_response_in};
use super::server::Reloads;
use toolsmith_engine::{Context, batch, blocking, media_type};
use toolsmith_tables::media;

pub(super) async fn handle(
    context: Context,
    request: &mut Parts,
    body: Bytes,
    permit: Permit,
    reloads: Option<&Reloads>,
) -> Response {
    let headers = &request.headers;
    let message = if !is_json(headers) {
        Ok(Message::Other(Vec::new()))
    } else if body.len() < blocking::LARGE {
        read(body, headers)
    } else {
        let headers = headers.clone();
        Box::pin(blocking::run(move || read(body, &headers))).await
    };
    let message = message.and_then(|message| match &message {
        Message::Call(call) => call.check_mirrored(&context, headers).map(|()| message),
        Message::Other(_) => Ok(message),
    });
    match message {
        Ok(Message::Call(mut call)) => match call.meta.progress_token.take() {
            Some(token) if wants_events(headers) => {
                Box::pin(with_progress(call, context, token, permit)).await
            }
            _ => {
                // The URI and the headers point into the connection's read buffer. Dropping them
                // lets hyper reuse it, and the response reuses the map.
                request.uri = Uri::default();
                request.headers.clear();
                let answer = call.execute(context).await;
                if !permit.is_alone() {
                    batch::join().await;
                }
                json_response_in(std::mem::take(&mut request.headers), StatusCode::OK, answer)
            }
        },
        Ok(Message::Other(body)) => {
            Box::pin(mcp::handle_http(context, request, body.into(), reloads)).await
        }
        Err(Rejected(id, error)) => {
            json_response(StatusCode::BAD_REQUEST, call::error(id.as_ref(), &error))
        }
    }
}

#[expect(clippy::needless_pass_by_value, reason = "the body is freed before the call is made")]
fn read(body: Bytes, headers: &HeaderMap) -> Result<Message, Rejected> {
    call::read(&body, |tool, meta| meta.fits_headers(tool, headers))
}

fn is_json(headers: &HeaderMap) -> bool {
    media::essence(media_type(headers)).eq_ignore_ascii_case("application/json")
}

/// Whether `Accept` names `text/event-stream` itself. `*/*` does not count.
pub(super) fn wants_events(headers: &HeaderMap) -> bool {
    let accepted = headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
    accepted.flat_map(|list| list.split(',')).any(|range| {
        let mut parts = range.split(';').map(str::trim);
        parts.next().is_some_and(|essence| essence.eq_ignore_ascii_case("text/event-stream"))
            && !parts.any(|part| part.strip_prefix("q=").is_some_and(|q| q.parse() == Ok(0.0)))
    })
}

/// Responds with server-sent events if the call reports progress, and otherwise with plain JSON.
async fn with_progress(
    call: Box<ToolCall>,
    context: Context,
    token: ProgressToken,
    permit: Permit,
) -> Response {
    let mut messages = call.execute_with_progress(context, token);
    let first = match messages.next().await {
        Some(Outgoing::Response(response)) => return json_response(StatusCode::OK, response),
        first => first,
    };
    let events = stream::iter(first).chain(messages).flat_map(move |message| {
        // The call is in flight for as long as its stream is.
        let _held = &permit;
        let (Outgoing::Progress(data) | Outgoing::Response(data)) = message;
        let pieces = [Bytes::from_static(b"data: "), data.into(), Bytes::from_static(b"\n\n")];
        stream::iter(pieces.map(Ok::<_, Infallible>))
    });
    let mut response = Response::new(Body::from_stream(events));
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    // Without this, nginx buffers the events until the stream ends.
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}
