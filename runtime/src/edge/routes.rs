//! The server's HTTP routes, alone or among an app's own.

use std::collections::HashSet;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use bytes::Bytes;
use http::request::Parts;
use http::{Method, StatusCode, header};

use super::admission::RequestBody;
use super::endpoint::{Identity, peer_of};
use super::post::wants_events;
use super::response::{error_response, json_response, with_header};
use super::{Server, ServerParts, hosts};
use toolsmith_engine::{StartError, media_type};
use toolsmith_rest::is_page;

const DOCUMENT_PATH: &str = "/openapi.json";

#[derive(Clone, Copy)]
enum Route {
    Mcp,
    /// One of the authenticator's own.
    Auth,
    Document,
    /// A plain GET of the API's own URL, when that is the MCP path too.
    Index,
}

impl Server {
    /// The server's routes, to merge into an app: the MCP path, the OAuth metadata and
    /// `/openapi.json`. If the app has any of these paths itself, use [`attach`](Self::attach).
    pub fn router(&self) -> Router {
        let handler = any(|State(server): State<Self>, request: Request| async move {
            let (mut request, body) = request.into_parts();
            server.serve(&mut request, body).await
        });
        let router = Router::new().without_v07_checks();
        self.paths()
            .fold(router, |router, path| router.route(path, handler.clone()))
            .with_state(self.clone())
    }

    /// Puts the server in front of `app`, which gets every request that is not the server's. The MCP
    /// path may be `/`: then the app still answers a plain GET of it.
    pub fn attach(&self, app: Router) -> Router {
        app.layer(from_fn_with_state(
            self.clone(),
            |State(server): State<Self>, request: Request, next: Next| async move {
                let (mut request, body) = request.into_parts();
                match (hosts::redirect(server.0.endpoint.site(), &request), server.route(&request))
                {
                    (Some(moved), _) => moved,
                    (None, None | Some(Route::Index)) => {
                        next.run(Request::from_parts(request, body)).await
                    }
                    (None, Some(route)) => server.dispatch(route, &mut request, body).await,
                }
            },
        ))
    }

    /// Answers any request, as a server that runs alone.
    pub(crate) async fn serve(&self, request: &mut Parts, body: impl RequestBody) -> Response {
        let site = self.0.endpoint.site();
        match (hosts::redirect(site, request), self.route(request)) {
            (Some(moved), _) => moved,
            (None, Some(route)) => self.dispatch(route, request, body).await,
            (None, None) => error_response(
                StatusCode::NOT_FOUND,
                &format!("Nothing is here. The MCP endpoint is {}", site.path),
            ),
        }
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        let own = [self.0.endpoint.site().path.as_str()].into_iter();
        let own = own.chain(self.has_document().then_some(DOCUMENT_PATH));
        own.chain(self.0.gate.authenticator.paths().iter().map(String::as_str))
    }

    /// Refuses an authenticator's path that would never be reached, or that axum would panic on.
    pub(crate) fn check_paths(&self) -> Result<(), StartError> {
        let mut taken = HashSet::from(["/healthz"]);
        let is_literal = |path: &str| path.starts_with('/') && !path.contains(['{', '}', '?', '#']);
        match self.paths().find(|path| !is_literal(path) || !taken.insert(path)) {
            Some(path) => Err(StartError::new(format!(
                "the authenticator's path {path:?} must start with `/`, hold none of `{{}}?#`, and differ \
                 from the server's other paths"
            ))),
            None => Ok(()),
        }
    }

    fn has_document(&self) -> bool {
        !self.0.document.is_empty()
    }

    fn route(&self, request: &Parts) -> Option<Route> {
        let site = self.0.endpoint.site();
        let path = request.uri.path();
        let reads = matches!(request.method, Method::GET | Method::HEAD | Method::OPTIONS);
        if path == site.path || path.strip_suffix('/') == Some(&site.path) {
            let is_index = path == "/"
                && matches!(request.method, Method::GET | Method::HEAD)
                && !wants_events(&request.headers);
            Some(if is_index { Route::Index } else { Route::Mcp })
        } else if reads && path == DOCUMENT_PATH && self.has_document() {
            Some(Route::Document)
        } else if self.0.gate.authenticator.paths().iter().any(|own| own == path) {
            Some(Route::Auth)
        } else {
            None
        }
    }

    async fn dispatch(
        &self,
        route: Route,
        request: &mut Parts,
        body: impl RequestBody,
    ) -> Response {
        let ServerParts { catalog, endpoint, gate, document, .. } = &*self.0;
        let cors = match hosts::check(endpoint.site(), request) {
            Ok(cors) => cors,
            Err(response) => return response,
        };
        let response = match route {
            Route::Mcp => endpoint.handle(request, body, catalog, Identity::Presented(gate)).await,
            Route::Auth => Box::pin(self.authenticators_route(request, body)).await,
            Route::Document => json_response(StatusCode::OK, Bytes::from_owner(document.clone())),
            Route::Index => Box::pin(self.index(request)).await,
        };
        // OAuth forbids CORS at the pages on which people sign in.
        if matches!(route, Route::Auth) && is_page(&response) {
            response
        } else {
            cors.add_headers(response)
        }
    }

    async fn authenticators_route(&self, request: &Parts, body: impl RequestBody) -> Response {
        let (body, _permit) = match self.0.endpoint.0.admission.receive(body).await {
            Ok(received) => received,
            Err(response) => return response,
        };
        let peer = peer_of(request);
        let mut request = http::Request::from_parts(request.clone(), body.into());
        // An authenticator need not know axum, so it gets the address as a plain `SocketAddr`.
        if let Some(peer) = peer {
            request.extensions_mut().insert(peer);
        }
        self.0.gate.authenticator.respond(request).await.map(Body::from)
    }

    /// The API's own answer for its root. No one was authenticated, so it gets no credential.
    async fn index(&self, request: &Parts) -> Response {
        let endpoint = &self.0.endpoint;
        let _permit = match endpoint.0.admission.receive(Body::empty()).await {
            Ok((_, permit)) => permit,
            Err(response) => return response,
        };
        let accept = request.headers.get(header::ACCEPT).and_then(|accept| accept.to_str().ok());
        let timeout = endpoint.engine().limits().timeout();
        let Ok(mut answer) = self.0.rest.get("/", accept.unwrap_or_default(), None, timeout).await
        else {
            return error_response(StatusCode::BAD_GATEWAY, "The API did not answer.");
        };
        let response = (answer.status, answer.body).into_response();
        let mut response = with_header(response, header::CONTENT_TYPE, media_type(&answer.headers));
        if let Some(location) = answer.headers.remove(header::LOCATION) {
            response.headers_mut().insert(header::LOCATION, location);
        }
        response
    }
}
