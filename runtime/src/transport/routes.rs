//! The server's HTTP routes, alone or among an app's own.

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use bytes::Bytes;
use http::request::Parts;
use http::{HeaderMap, Method, StatusCode, header};

use super::{failure, hosts, json_response, with_header};
use crate::encode::{ApiRequest, USER_AGENT};
use crate::server::Server;
use crate::settings::METADATA_PATH;
use crate::tables::{Blob, List, Tool};
use crate::upstream::Origin;

const DOCUMENT_PATH: &str = "/openapi.json";
const MOST_INDEX_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
enum Route {
    Mcp,
    Metadata,
    Document,
    /// A plain GET of the API's own URL, when that is the MCP path too.
    Index,
}

impl Server {
    /// The server's routes, to merge into an app: the MCP path, the OAuth metadata and
    /// `/openapi.json`. If the app has any of these paths itself, use [`attach`](Self::attach).
    pub fn router(&self) -> Router {
        let http = &self.core().settings.http;
        let mut paths = vec![http.path.clone()];
        paths.extend(self.has_document().then(|| DOCUMENT_PATH.to_owned()));
        if self.core().gate.metadata().is_some() {
            paths.extend([METADATA_PATH.to_owned(), http.metadata_path()]);
            paths.dedup();
        }
        let answer = any(|State(server): State<Self>, request: Request| async move {
            server.serve(request).await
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
                let (request, body) = request.into_parts();
                match (hosts::moved(&server.core().settings.http, &request), server.route(&request))
                {
                    (Some(moved), _) => moved,
                    (None, None | Some(Route::Index)) => {
                        next.run(Request::from_parts(request, body)).await
                    }
                    (None, Some(route)) => server.answer(route, request, body).await,
                }
            },
        ))
    }

    /// Answers one MCP request, whatever its path.
    #[doc(hidden)]
    pub async fn respond(&self, request: Request) -> Response {
        let (request, body) = request.into_parts();
        self.answer(Route::Mcp, request, body).await
    }

    /// Answers any request, as a server that runs alone.
    pub(crate) async fn serve(&self, request: Request) -> Response {
        let (request, body) = request.into_parts();
        let http = &self.core().settings.http;
        match (hosts::moved(http, &request), self.route(&request)) {
            (Some(moved), _) => moved,
            (None, Some(route)) => self.answer(route, request, body).await,
            (None, None) => failure(
                StatusCode::NOT_FOUND,
                &format!("Nothing is here. The MCP endpoint is {}", http.path),
            ),
        }
    }

    fn has_document(&self) -> bool {
        self.core().settings.http.serves_document && !self.core().api.document.is_empty()
    }

    fn route(&self, request: &Parts) -> Option<Route> {
        let http = &self.core().settings.http;
        let path = request.uri.path();
        let reads = matches!(request.method, Method::GET | Method::HEAD | Method::OPTIONS);
        if path == http.path || path.strip_suffix('/') == Some(&http.path) {
            let is_index = path == "/"
                && matches!(request.method, Method::GET | Method::HEAD)
                && !wants_events(&request.headers);
            Some(if is_index { Route::Index } else { Route::Mcp })
        } else if reads && path == DOCUMENT_PATH && self.has_document() {
            Some(Route::Document)
        } else if reads
            && self.core().gate.metadata().is_some()
            && (path == METADATA_PATH || path == http.metadata_path())
        {
            Some(Route::Metadata)
        } else {
            None
        }
    }

    async fn answer(&self, route: Route, request: Parts, body: Body) -> Response {
        let core = self.core();
        if let Err(why) = hosts::check(&core.settings.http, &request) {
            return failure(StatusCode::FORBIDDEN, why);
        }
        let shared_with = hosts::named_origin(&core.settings.http, &request);
        let mut response = match route {
            _ if request.method == Method::OPTIONS && shared_with.is_some() => {
                hosts::preflight(&request)
            }
            Route::Mcp => self.endpoint.answer(request, body).await,
            Route::Metadata => json_response(
                StatusCode::OK,
                core.gate.metadata().map(ToString::to_string).unwrap_or_default(),
            ),
            Route::Document => json_response(StatusCode::OK, bytes_of(&core.api.document)),
            Route::Index => Box::pin(self.index(&request)).await,
        };
        if let Some(origin) = shared_with {
            hosts::share_with(origin, &mut response);
        }
        response
    }

    /// The API's own answer for its root. No one was authenticated, so it gets no credential.
    async fn index(&self, request: &Parts) -> Response {
        let core = self.core();
        let _seat = match self.endpoint.admission.receive(Body::empty()).await {
            Ok((_, seat)) => seat,
            Err((status, message)) => return failure(status, &message),
        };
        let mut headers = HeaderMap::from_iter([(header::USER_AGENT, USER_AGENT)]);
        headers.extend(
            request.headers.get(header::ACCEPT).map(|accept| (header::ACCEPT, accept.clone())),
        );
        let url = format!("{}/", core.settings.servers.of(&Tool::EMPTY));
        let request = ApiRequest { method: Method::GET, url, headers, body: Bytes::new() };
        match core.upstream.send(request, Origin::default(), MOST_INDEX_BYTES).await {
            Ok(mut answer) => {
                let response = (answer.status, std::mem::take(&mut answer.body)).into_response();
                let mut response = with_header(response, header::CONTENT_TYPE, answer.media_type());
                response.headers_mut().extend(
                    answer
                        .headers
                        .remove(header::LOCATION)
                        .map(|location| (header::LOCATION, location)),
                );
                response
            }
            Err(_) => failure(StatusCode::BAD_GATEWAY, "The API did not answer."),
        }
    }
}

/// An MCP client that asks for a stream of events, which a server with no sessions does not have.
fn wants_events(headers: &HeaderMap) -> bool {
    headers
        .get(header::ACCEPT)
        .and_then(|accept| accept.to_str().ok())
        .is_some_and(|accept| accept.contains("text/event-stream"))
}

fn bytes_of(blob: &Blob) -> Bytes {
    match &blob.0 {
        List::Static(bytes) => Bytes::from_static(bytes),
        List::Shared(bytes) => Bytes::from_owner(bytes.clone()),
    }
}
