//! Sends a request through the embedding app's router.

use axum::Router;
use axum::body::Body;
use axum::extract::ConnectInfo;
use http::{HeaderValue, header};
use tower::ServiceExt;

use super::Failure;
use super::outgoing::Outgoing;
use toolsmith_engine::Context;

pub(super) async fn exchange(
    app: &Router,
    request: &mut Outgoing,
    context: Option<&Context>,
) -> Result<http::Response<Body>, Failure> {
    let mut inner = http::Request::new(Body::from(request.body.clone()));
    *inner.method_mut() = request.method.clone();
    *inner.uri_mut() = request.target()?.into();
    *inner.headers_mut() = request.headers.clone();
    let host = request.origin().rsplit(['/', '@']).next().unwrap_or_default();
    if let Ok(host) = HeaderValue::from_str(host) {
        inner.headers_mut().insert(header::HOST, host);
    }
    if !request.body.is_empty() {
        inner.headers_mut().insert(header::CONTENT_LENGTH, request.body.len().into());
    }
    if let Some(context) = context {
        inner.extensions_mut().insert(context.caller().clone());
        if let Some(peer) = context.peer() {
            inner.extensions_mut().insert(ConnectInfo(peer));
        }
    }
    request.is_sent = true;
    let Ok(response) = app.clone().oneshot(inner).await;
    Ok(response)
}
