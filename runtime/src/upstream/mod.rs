//! Sends a request to the API, over a socket or through the embedding app's router.

mod answer;
mod clients;
mod redirect;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::ConnectInfo;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout_at};
use tower::ServiceExt;
use url::{Position, Url};

use crate::access::Caller;
use crate::encode::ApiRequest;
use crate::media;
pub(crate) use answer::{Repeat, to_output};
pub(crate) use clients::{Clients, failure_of};

pub(crate) struct Upstream {
    pub clients: Arc<Clients>,
    /// The embedding app. Its requests open no socket.
    pub app: Option<Router>,
    pub timeout: Duration,
}

/// Whom an embedding app is told that a request is from.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin<'a> {
    pub caller: Option<&'a Caller>,
    pub peer: Option<SocketAddr>,
}

pub(crate) struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// Set if the answer is a stream that was still going when it met this limit.
    pub cut_by: Option<Failure>,
}

/// Why there is no whole answer. It has no text of the client's, which may quote the URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// Nothing was sent, for this reason.
    Unreachable(&'static str),
    /// The connection broke after the request may have arrived.
    Broken,
    Timeout(Duration),
    /// Past this many bytes.
    TooLarge(usize),
    TooManyRedirects,
}

impl Answer {
    pub(crate) fn media_type(&self) -> &str {
        self.headers
            .get(header::CONTENT_TYPE)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    }
}

impl Upstream {
    /// Sends the request once, follows redirects within its origin, and gathers the answer.
    pub(crate) async fn send(
        &self,
        request: ApiRequest,
        origin: Origin<'_>,
        most_bytes: usize,
    ) -> Result<Answer, Failure> {
        let deadline = Instant::now() + self.timeout;
        let response = timeout_at(deadline, self.follow(request, origin))
            .await
            .map_err(|_| Failure::Timeout(self.timeout))??;
        let (head, body) = response.into_parts();
        let mut answer =
            Answer { status: head.status, headers: head.headers, body: Vec::new(), cut_by: None };
        let gathered = timeout_at(deadline, gather(body, &mut answer.body, most_bytes)).await;
        match gathered.unwrap_or(Err(Failure::Timeout(self.timeout))) {
            Ok(()) => Ok(answer),
            Err(limit @ (Failure::Timeout(_) | Failure::TooLarge(_)))
                if answer.status.is_success()
                    && media::is_stream(answer.media_type())
                    && !answer.body.is_empty() =>
            {
                Ok(Answer { cut_by: Some(limit), ..answer })
            }
            Err(failure) => Err(failure),
        }
    }

    async fn follow(
        &self,
        mut request: ApiRequest,
        origin: Origin<'_>,
    ) -> Result<http::Response<Body>, Failure> {
        for hop in 0..=redirect::MOST_HOPS {
            let response = match self.exchange(&request, origin).await {
                // The first request did arrive.
                Err(Failure::Unreachable(_)) if hop > 0 => Err(Failure::Broken),
                other => other,
            }?;
            if !redirect::follow(&mut request, response.status(), response.headers()) {
                return Ok(response);
            }
        }
        Err(Failure::TooManyRedirects)
    }

    async fn exchange(
        &self,
        request: &ApiRequest,
        origin: Origin<'_>,
    ) -> Result<http::Response<Body>, Failure> {
        let url =
            Url::parse(&request.url).map_err(|_| Failure::Unreachable("its URL is not valid"))?;
        if let Some(app) = &self.app {
            let Ok(response) = app.clone().oneshot(in_process(request, &url, origin)?).await;
            return Ok(response);
        }
        let client = self.clients.for_url(&url)?;
        let mut outgoing = reqwest::Request::new(request.method.clone(), url);
        *outgoing.headers_mut() = request.headers.clone();
        *outgoing.body_mut() = (!request.body.is_empty()).then(|| request.body.clone().into());
        let response = client.execute(outgoing).await.map_err(|error| failure_of(&error))?;
        Ok(http::Response::from(response).map(Body::new))
    }
}

fn in_process(
    request: &ApiRequest,
    url: &Url,
    origin: Origin<'_>,
) -> Result<http::Request<Body>, Failure> {
    let mut inner = http::Request::new(Body::from(request.body.clone()));
    *inner.method_mut() = request.method.clone();
    *inner.uri_mut() = url[Position::BeforePath..Position::AfterQuery]
        .parse()
        .map_err(|_| Failure::Unreachable("the URL is too long"))?;
    *inner.headers_mut() = request.headers.clone();
    if let Ok(host) = HeaderValue::from_str(&url[Position::BeforeHost..Position::AfterPort]) {
        inner.headers_mut().insert(header::HOST, host);
    }
    if !request.body.is_empty() {
        inner.headers_mut().insert(header::CONTENT_LENGTH, request.body.len().into());
    }
    if let Some(caller) = origin.caller {
        inner.extensions_mut().insert(caller.clone());
    }
    if let Some(peer) = origin.peer {
        inner.extensions_mut().insert(ConnectInfo(peer));
    }
    Ok(inner)
}

/// Counts bytes as they come out of the decompressor, so that a small answer cannot swell past the limit.
pub(crate) async fn gather(
    mut body: Body,
    bytes: &mut Vec<u8>,
    most: usize,
) -> Result<(), Failure> {
    if hyper::body::Body::size_hint(&body).lower() > most as u64 {
        return Err(Failure::TooLarge(most));
    }
    while let Some(frame) = body.frame().await {
        if let Ok(data) = frame.map_err(|_| Failure::Broken)?.into_data() {
            if bytes.len() + data.len() > most {
                return Err(Failure::TooLarge(most));
            }
            bytes.extend_from_slice(&data);
        }
    }
    Ok(())
}
