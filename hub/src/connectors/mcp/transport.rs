//! rmcp's HTTP client, taught the ways in which servers say that they have lost a session.
//!
//! The protocol's way is a 404, after which rmcp starts a new session and sends the request again.
//! Many servers answer 400 with a JSON-RPC error instead, often with no id, for which rmcp would
//! wait until the timeout.
//!
//! Requests about tools are posted here, since rmcp's own client gives no reply's text.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::http::header::ACCEPT;
use axum::http::{HeaderName, HeaderValue};
use futures_util::stream::{BoxStream, Stream, StreamExt, TryStreamExt};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorCode, JsonRpcMessage};
use rmcp::transport::streamable_http_client::{
    HttpStatusError, SseError, StreamableHttpClient, StreamableHttpError,
    StreamableHttpPostResponse, StreamableHttpResponseLimits,
};
use sse_stream::{Sse, SseStream};

use super::reply;
use crate::outbound::LARGEST_ANSWER;

type Outcome<T> = Result<T, StreamableHttpError<reqwest::Error>>;
type Headers = HashMap<HeaderName, HeaderValue>;
type Events = BoxStream<'static, Result<Sse, SseError>>;

const SESSION_ID: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";

#[derive(Clone)]
pub(super) struct Transport(pub(super) reqwest::Client);

impl Transport {
    async fn post_about_tools(
        &self,
        uri: &str,
        message: &ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        token: Option<String>,
        headers: Headers,
    ) -> Outcome<StreamableHttpPostResponse> {
        let mut request = self.0.post(uri).json(message);
        request = request.header(ACCEPT, format!("{EVENT_STREAM}, application/json"));
        request = request.headers(headers.into_iter().collect());
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        if let Some(session) = &session {
            request = request.header(SESSION_ID, &**session);
        }
        let response = request.send().await?;
        let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        let (status, echoed_session) = (response.status(), header(SESSION_ID));
        let media_type = header("content-type").unwrap_or_default().to_ascii_lowercase();
        let by_status = HttpStatusError::new(status.as_u16(), header("retry-after"));
        let unexpected = |what: &str| {
            StreamableHttpError::UnexpectedServerResponse(format!("HTTP {status}{what}").into())
        };
        match status.as_u16() {
            202 | 204 => return Ok(StreamableHttpPostResponse::Accepted),
            401 | 403 => return Err(unexpected("")),
            404 if session.is_some() => return Err(StreamableHttpError::SessionExpired),
            429 => return Err(by_status.into()),
            200..300 if media_type.starts_with(EVENT_STREAM) => {
                let events = SseStream::from_bytes_stream(bounded(response)).boxed();
                return Ok(StreamableHttpPostResponse::Sse(
                    prepared_events(events),
                    echoed_session,
                ));
            }
            _ => {}
        }
        let body = bounded(response).map_ok(Vec::from).try_concat().await?;
        let text = String::from_utf8_lossy(&body);
        match serde_json::from_str(reply::prepared(&text).as_deref().unwrap_or(&text)) {
            Ok(reply) if status.is_success() || matches!(reply, JsonRpcMessage::Error(_)) => {
                Ok(StreamableHttpPostResponse::Json(reply, echoed_session))
            }
            _ if status.is_server_error() => Err(by_status.into()),
            _ if status.is_success() => {
                Err(StreamableHttpError::UnexpectedContentType(Some(media_type)))
            }
            _ => Err(unexpected(&format!(": {text}"))),
        }
    }
}

/// The body's bytes, up to the limit of one answer.
fn bounded(response: reqwest::Response) -> impl Stream<Item = Outcome<Bytes>> {
    let mut size = 0;
    response.bytes_stream().map(move |chunk| {
        let chunk = chunk?;
        size += chunk.len();
        match size > LARGEST_ANSWER {
            true => Err(StreamableHttpError::ResponseBodyTooLarge { max_size: LARGEST_ANSWER }),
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
    type Error = reqwest::Error;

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
        let mut limits = StreamableHttpResponseLimits::default();
        (limits.max_json_response_size, limits.max_sse_event_size) =
            (LARGEST_ANSWER, LARGEST_ANSWER);
        let is_about_tools = matches!(&message, JsonRpcMessage::Request(sent) if matches!(
            sent.request,
            ClientRequest::CallToolRequest(_) | ClientRequest::ListToolsRequest(_)
        ));
        let mut response = if is_about_tools {
            self.post_about_tools(&uri, &message, session, token, headers).await?
        } else {
            self.0
                .post_message_with_response_limits(uri, message, session, token, headers, limits)
                .await?
        };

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
        self.0.delete_session(uri, session, token, headers).await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        token: Option<String>,
        headers: Headers,
    ) -> Outcome<Events> {
        self.0
            .get_stream_with_max_sse_event_size(
                uri,
                session,
                last_event,
                token,
                headers,
                LARGEST_ANSWER,
            )
            .await
            .map(prepared_events)
    }
}
