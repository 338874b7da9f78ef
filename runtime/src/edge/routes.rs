//! The server's HTTP routes, alone or among an app's own.

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use bytes::Bytes;
use http::request::Parts;
use http::{Method, StatusCode, header};

use super::endpoint::Identity;
use super::post::wants_events;
use super::response::{failure, json_response, with_header};
use super::{Server, ServerParts, hosts};
use toolsmith_engine::media_type;
use toolsmith_tables::{Blob, List};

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
        let site = self.0.endpoint.site();
        let mut paths = vec![site.path.clone()];
        paths.extend(self.has_document().then(|| DOCUMENT_PATH.to_owned()));
        paths.extend_from_slice(self.0.gate.authenticator.paths());
        let answer = any(|State(server): State<Self>, request: Request| async move {
            let (mut request, body) = request.into_parts();
            server.serve(&mut request, body).await
        });
        paths
            .iter()
            .fold(Router::new().without_v07_checks(), |router, path| {
                router.route(path, answer.clone())
            })
            .with_state(self.clone())
    }

    /// Puts the server in front of `app`, which gets every request that is not the server's. The MCP
    /// path may be `/`: then the app still answers a plain GET of it.
    pub fn attach(&self, app: Router) -> Router {
        app.layer(from_fn_with_state(
            self.clone(),
            |State(server): State<Self>, request: Request, next: Next| async move {
                let (mut request, body) = request.into_parts();
                match (hosts::moved(server.0.endpoint.site(), &request), server.route(&request)) {
                    (Some(moved), _) => moved,
                    (None, None | Some(Route::Index)) => {
                        next.run(Request::from_parts(request, body)).await
                    }
                    (None, Some(route)) => server.answer(route, &mut request, body).await,
                }
            },
        ))
    }

    /// Answers any request, as a server that runs alone.
    pub(crate) async fn serve(&self, request: &mut Parts, body: Body) -> Response {
        let site = self.0.endpoint.site();
        match (hosts::moved(site, request), self.route(request)) {
            (Some(moved), _) => moved,
            (None, Some(route)) => self.answer(route, request, body).await,
            (None, None) => failure(
                StatusCode::NOT_FOUND,
                &format!("Nothing is here. The MCP endpoint is {}", site.path),
            ),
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

    async fn answer(&self, route: Route, request: &mut Parts, body: Body) -> Response {
        let ServerParts { catalog, endpoint, gate, document, .. } = &*self.0;
        let passed = match hosts::guard(endpoint.site(), request) {
            Ok(passed) => passed,
            Err(answer) => return answer,
        };
        let response = match route {
            Route::Mcp => endpoint.answer(request, body, catalog, Identity::Presented(gate)).await,
            Route::Auth => Box::pin(self.authenticators_route(request, body)).await,
            Route::Document => json_response(StatusCode::OK, bytes_of(document)),
            Route::Index => Box::pin(self.index(request)).await,
        };
        passed.share(response)
    }

    async fn authenticators_route(&self, request: &Parts, body: Body) -> Response {
        let (body, _permit) = match self.0.endpoint.0.admission.receive(body).await {
            Ok(received) => received,
            Err(rejection) => return rejection.into(),
        };
        let request = http::Request::from_parts(request.clone(), body.into());
        self.0.gate.authenticator.respond(request).await.map(Body::from)
    }

    /// The API's own answer for its root. No one was authenticated, so it gets no credential.
    async fn index(&self, request: &Parts) -> Response {
        let endpoint = &self.0.endpoint;
        let _permit = match endpoint.0.admission.receive(Body::empty()).await {
            Ok((_, permit)) => permit,
            Err(rejection) => return rejection.into(),
        };
        let accept = request.headers.get(header::ACCEPT).and_then(|accept| accept.to_str().ok());
        let timeout = endpoint.engine().limits().timeout();
        let Ok(mut answer) = self.0.rest.get("/", accept.unwrap_or_default(), None, timeout).await
        else {
            return failure(StatusCode::BAD_GATEWAY, "The API did not answer.");
        };
        let response = (answer.status, answer.body).into_response();
        let mut response = with_header(response, header::CONTENT_TYPE, media_type(&answer.headers));
        if let Some(location) = answer.headers.remove(header::LOCATION) {
            response.headers_mut().insert(header::LOCATION, location);
        }
        response
    }
}

fn bytes_of(blob: &Blob) -> Bytes {
    match &blob.0 {
        List::Static(bytes) => Bytes::from_static(bytes),
        List::Shared(bytes) => Bytes::from_owner(bytes.clone()),
    }
}
