//! rmcp's Streamable HTTP over the hub's own client, with the ways in which servers say that they
//! have lost a session.
//!
//! The protocol's way is a 404, after which rmcp starts a new session and sends the request again.
//! Many servers answer 400 with a JSON-RPC error instead, often with no id, for which rmcp would
//! wait until the timeout.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderName, HeaderValue, Method, Request, Response};
use futures_util::stream::{BoxStream, Stream, StreamExt, TryStreamExt};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorCode, ErrorData, JsonRpcMessage};
use rmcp::transport::streamable_http_client::{
    AuthRequiredError, HttpStatusError, InsufficientScopeError, SseError, StreamableHttpClient,
    StreamableHttpError, StreamableHttpPostResponse,
};
use sse_stream::{Sse, SseStream};
use toolsmith_runtime::outbound::Failure;

use super::reply;
use crate::outbound::{LARGEST_ANSWER, Outbound, Unanswered};

pub(super) type HttpError = StreamableHttpError<Unanswered>;
type Outcome<T> = Result<T, HttpError>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;

const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");
const EVENT_STREAM: &str = "text/event-stream";

#[derive(Clone)]
pub(super) struct Transport(pub(super) Outbound);

impl Transport {
    /// Fails for the statuses that mean the same whatever was asked.
    async fn send(
        &self,
        (method, uri): (Method, &str),
        session: Option<&str>,
        token: Option<String>,
        mut headers: Headers,
        body: Bytes,
    ) -> Outcome<Response<Body>> {
        let unsendable = || failed(Failure::Unreachable("its URL or its token is not valid"));
        let own = [
            (ACCEPT, Some(format!("{EVENT_STREAM}, application/json"))),
            (CONTENT_TYPE, (!body.is_empty()).then(|| "application/json".to_owned())),
            (AUTHORIZATION, token.map(|token| format!("Bearer {token}"))),
            (SESSION_ID, session.map(str::to_owned)),
        ];
        for (name, value) in own.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            let mut value = HeaderValue::try_from(value).map_err(|_| unsendable())?;
            value.set_sensitive(name == AUTHORIZATION);
            headers.insert(name, value);
        }
        let request = Request::builder().method(method).uri(uri).body(body);
        let mut request = request.map_err(|_| unsendable())?;
        request.headers_mut().extend(headers);

        let response = self.0.open(request).await.map_err(HttpError::Client)?;
        Err(match (response.status().as_u16(), header(&response, WWW_AUTHENTICATE)) {
            (401, Some(challenge)) => HttpError::AuthRequired(AuthRequiredError::new(challenge)),
            (403, Some(challenge)) => {
                HttpError::InsufficientScope(InsufficientScopeError::new(challenge, None))
            }
            (401 | 403, None) => unexpected(format!("HTTP {}", response.status())),
            (404, _) if session.is_some() => HttpError::SessionExpired,
            (429, _) => by_status(&response),
            _ => return Ok(response),
        })
    }
}

/// What the answer to a posted message holds.
async fn read_answer(
    message: &ClientJsonRpcMessage,
    response: Response<Body>,
) -> Outcome<StreamableHttpPostResponse> {
    let request = if let JsonRpcMessage::Request(sent) = message { Some(sent) } else { None };
    let asked = request.map(|sent| &sent.request);
    let is_about_tools = matches!(
        asked,
        Some(ClientRequest::CallToolRequest(_) | ClientRequest::ListToolsRequest(_))
    );
    let (status, session) = (response.status(), header(&response, SESSION_ID));
    if matches!(status.as_u16(), 202 | 204) || status.is_success() && request.is_none() {
        return Ok(StreamableHttpPostResponse::Accepted);
    }
    let (media_type, by_status) = (media_type(&response), by_status(&response));
    if status.is_success() && media_type.starts_with(EVENT_STREAM) {
        let events = SseStream::from_bytes_stream(bounded(response)).boxed();
        let events = if is_about_tools { prepared_events(events) } else { events };
        return Ok(StreamableHttpPostResponse::Sse(events, session));
    }
    let body = bounded(response).map_ok(Vec::from).try_concat().await?;
    let text = String::from_utf8_lossy(&body);
    let prepared = is_about_tools.then(|| reply::prepared(&text)).flatten();
    match serde_json::from_str(prepared.as_deref().unwrap_or(&text)) {
        Ok(reply) if status.is_success() || matches!(reply, JsonRpcMessage::Error(_)) => {
            Ok(StreamableHttpPostResponse::Json(reply, session))
        }
        _ if status.is_server_error() => Err(by_status),
        _ if status.is_success() => Err(HttpError::UnexpectedContentType(Some(media_type))),
        // An older server may refuse this request in any way. After an error rmcp sends `initialize`.
        _ if matches!(asked, Some(ClientRequest::DiscoverRequest(_))) => {
            let error = ErrorData::invalid_request(format!("HTTP {status}"), None);
            Ok(StreamableHttpPostResponse::Json(JsonRpcMessage::error(error, None), None))
        }
        _ => Err(unexpected(format!("HTTP {status}: {text}"))),
    }
}

fn header(response: &Response<Body>, name: HeaderName) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.to_owned())
}

fn media_type(response: &Response<Body>) -> String {
    header(response, CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase()
}

fn by_status(response: &Response<Body>) -> HttpError {
    HttpStatusError::new(response.status().as_u16(), header(response, RETRY_AFTER)).into()
}

fn unexpected(what: String) -> HttpError {
    HttpError::UnexpectedServerResponse(what.into())
}

fn failed(failure: Failure) -> HttpError {
    HttpError::Client(failure.into())
}

/// The body's bytes, up to the limit of one answer.
fn bounded(response: Response<Body>) -> impl Stream<Item = Outcome<Bytes>> {
    let mut size = 0;
    response.into_body().into_data_stream().map(move |chunk| {
        let chunk = chunk.map_err(|_| failed(Failure::Broken))?;
        size += chunk.len();
        match size > LARGEST_ANSWER {
            true => Err(HttpError::ResponseBodyTooLarge { max_size: LARGEST_ANSWER }),
            false => Ok(chunk),
        }
    })
}

fn prepared_events(events: Events) -> Events {
    let prepare = |event: Sse| {
        let data = event.data.map(|data| reply::prepared(&data).unwrap_or(data));
        Sse { data, ..event }
    };
    events.map_ok(prepare).boxed()
}

impl StreamableHttpClient for Transport {
    type Error = Unanswered;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Outcome<StreamableHttpPostResponse> {
        let request_id = if let JsonRpcMessage::Request(request) = &message {
            Some(request.id.clone())
        } else {
            None
        };
        let has_session = session.is_some();
        let body = serde_json::to_vec(&message)?.into();
        let sent = self.send((Method::POST, &uri), session.as_deref(), token, headers, body);
        let mut response = read_answer(&message, sent.await?).await?;

        if let StreamableHttpPostResponse::Json(JsonRpcMessage::Error(answer), echoed_session) =
            &mut response
        {
            let is_about_session = echoed_session.is_none()
                && answer.error.code != ErrorCode::INTERNAL_ERROR
                && answer.error.code != ErrorCode::INVALID_PARAMS
                && answer.error.message.to_lowercase().contains("session");
            let is_ours = answer.id.is_some() && answer.id == request_id;
            match (is_about_session, is_ours) {
                // It did not read as far as the request's id, so it did nothing.
                (true, false) if has_session => return Err(StreamableHttpError::SessionExpired),
                (true, true) if has_session => {
                    let said = answer.error.message.clone();
                    return Err(StreamableHttpError::UnexpectedServerResponse(said));
                }
                _ => answer.id = request_id.or(answer.id.take()),
            }
        }
        Ok(response)
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        token: Option<String>,
        headers: Headers,
    ) -> Outcome<()> {
        self.send((Method::DELETE, &uri), Some(&session), token, headers, Bytes::new())
            .await
            .map(drop)
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        mut headers: Headers,
    ) -> Outcome<Events> {
        headers.extend(last_event.and_then(|id| Some((LAST_EVENT_ID, id.try_into().ok()?))));
        let sent = self.send((Method::GET, &uri), session.as_deref(), token, headers, Bytes::new());
        let response = sent.await?;
        match (response.status().as_u16(), media_type(&response)) {
            (200..300, media_type) if media_type.starts_with(EVENT_STREAM) => {
                Ok(prepared_events(SseStream::from_bytes_stream(bounded(response)).boxed()))
            }
            (200..300 | 405, _) => Err(HttpError::ServerDoesNotSupportSse),
            _ => Err(by_status(&response)),
        }
    }
}
