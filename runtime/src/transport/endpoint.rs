//! One MCP request over HTTP: admit it, learn who sent it, and hand it to the protocol library.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::ConnectInfo;
use axum::response::Response;
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use http_body_util::Full;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::admission::Admission;
use super::mcp::Mcp;
use super::{failure, with_header};
use crate::access::{Credential, Denied};
use crate::server::{Context, Core};

const ONLY_LOOPBACK: &str = "This server holds a credential of its own and does not ask who is calling, so it \
    serves only clients whose `ConnectInfo` is on loopback. Its operator can add `[auth]` or `Authenticate`.";

pub(crate) struct Endpoint {
    pub core: Arc<Core>,
    pub(super) admission: Admission,
    protocol: StreamableHttpService<Mcp, NeverSessionManager>,
}

impl Endpoint {
    pub(crate) fn new(core: Arc<Core>) -> Self {
        // Host, Origin and size are checked before the library sees a request.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .disable_allowed_hosts()
            .disable_allowed_origins()
            .with_max_request_body_bytes(core.settings.limits.request_bytes);
        let handler = Mcp(Arc::clone(&core));
        let protocol =
            StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), config);
        Self { admission: Admission::new(&core.settings), protocol, core }
    }

    pub(super) async fn answer(&self, mut request: Parts, body: Body) -> Response {
        if request.method != Method::POST {
            let refused = failure(
                StatusCode::METHOD_NOT_ALLOWED,
                "This is an MCP endpoint with no sessions: POST a JSON-RPC message to it.",
            );
            return with_header(refused, header::ALLOW, "POST");
        }
        let peer = request.extensions.get::<ConnectInfo<SocketAddr>>().map(|info| info.0);
        // A server that runs alone has refused to start so. In an app it cannot know where it listens.
        if self.core.lends_credential()
            && !peer.is_some_and(|peer| peer.ip().to_canonical().is_loopback())
        {
            return failure(StatusCode::FORBIDDEN, ONLY_LOOPBACK);
        }
        let (body, _seat) = match self.admission.receive(body).await {
            Ok(received) => received,
            Err((status, message)) => return failure(status, &message),
        };
        let known = match self.core.gate.admit(&self.core, Some(&request)).await {
            Ok(known) => known,
            Err(denied) => return self.deny(&request, &denied),
        };

        let context = Context { known, forwarded: self.forwarded(&request.headers), peer };
        request.extensions.insert(context);
        // The library logs whole requests at its finer levels.
        request.headers.remove(header::AUTHORIZATION);
        // Every answer is JSON, so curl's `*/*` will do, though the library asks for both types.
        request.headers.insert(
            header::ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        Box::pin(self.protocol.handle(http::Request::from_parts(request, Full::new(body))))
            .await
            .map(Body::new)
    }

    fn forwarded(&self, headers: &HeaderMap) -> HeaderMap {
        let names = self.core.settings.forwarded.iter();
        names
            .flat_map(|name| {
                headers.get_all(name).iter().map(|value| (name.clone(), value.clone()))
            })
            .collect()
    }

    fn deny(&self, request: &Parts, denied: &Denied) -> Response {
        tracing::debug!(reason = %denied, "denied");
        match denied {
            Denied::Unavailable(message) => failure(StatusCode::SERVICE_UNAVAILABLE, message),
            Denied::Unauthorized(message) => {
                let had_credential =
                    Credential::from_request(&request.headers, &self.core.api.credential).is_some();
                with_header(
                    failure(StatusCode::UNAUTHORIZED, message),
                    header::WWW_AUTHENTICATE,
                    &self.core.gate.challenge(had_credential),
                )
            }
        }
    }
}
