//! One MCP request over HTTP: check its host, admit it, learn who sent it, and answer it.

use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use axum::extract::{ConnectInfo, Request};
use axum::response::Response;
use http::request::Parts;
use http::{HeaderMap, HeaderName, Method, StatusCode, header};

use super::admission::{Admission, RequestBody};
use super::auth::Gate;
use super::response::{error_response, with_header};
use super::server::Reloads;
use super::{Site, hosts, post};
use crate::sandbox::Sandbox;
use toolsmith_engine::{Caller, Catalog, Context, Engine, Principal, StartError};

/// What an [`Endpoint`] is made from. `&Settings` converts into it.
#[derive(Debug)]
pub struct EndpointConfig {
    pub(crate) site: Site,
    pub(crate) forwarded: Vec<HeaderName>,
}

/// MCP over Streamable HTTP, for any number of catalogs. They share its checks of Host and Origin,
/// and its bounds on the requests in flight. Clones share it.
#[derive(Clone)]
pub struct Endpoint(pub(crate) Arc<EndpointParts>);

pub(crate) struct EndpointParts {
    pub engine: Engine,
    pub site: Site,
    pub(super) admission: Admission,
    /// The headers that go on to the API.
    forwarded: Vec<HeaderName>,
    /// Set if its server is reloaded.
    pub reloads: OnceLock<Reloads>,
    /// It is made once, so that scripts from before and after a reload share one bound.
    pub sandbox: OnceLock<Sandbox>,
    /// It is opened once, since a reloaded server could not lock the database again.
    #[cfg(feature = "sign-in")]
    pub sign_ins: OnceLock<toolsmith_sign_in::Storage>,
}

/// How a request's caller is known.
pub(super) enum Identity<'a> {
    Given(Arc<Principal>),
    /// The gate authenticates the request, after its body is admitted.
    Presented(&'a Gate),
}

impl Endpoint {
    /// An endpoint for `engine`, with the hosts, origins and forwarded headers of `config`.
    pub fn new(
        engine: &Engine,
        config: impl TryInto<EndpointConfig, Error: Into<StartError>>,
    ) -> Result<Self, StartError> {
        let EndpointConfig { site, forwarded } = config.try_into().map_err(Into::into)?;
        let (engine, admission) = (engine.clone(), Admission::new(engine.limits()));
        let (reloads, sandbox) = Default::default();
        Ok(Self(Arc::new(EndpointParts {
            engine,
            site,
            admission,
            forwarded,
            reloads,
            sandbox,
            #[cfg(feature = "sign-in")]
            sign_ins: OnceLock::new(),
        })))
    }

    /// The engine that its calls go to.
    pub fn engine(&self) -> &Engine {
        &self.0.engine
    }

    pub(crate) fn site(&self) -> &Site {
        &self.0.site
    }

    /// Answers one MCP request, whatever its path, from a caller whom the app has authenticated.
    /// The request's own credential goes nowhere.
    pub async fn respond(&self, request: Request, catalog: &Catalog, caller: Caller) -> Response {
        let (mut request, body) = request.into_parts();
        let identity = Identity::Given(Arc::new(Principal::new(caller)));
        let cors = match hosts::check(&self.0.site, &request) {
            Ok(cors) => cors,
            Err(response) => return response,
        };
        cors.add_headers(self.handle(&mut request, body, catalog, identity).await)
    }

    /// Handles a request that has passed the host checks. It may leave `request` without its
    /// headers.
    pub(super) async fn handle(
        &self,
        request: &mut Parts,
        body: impl RequestBody,
        catalog: &Catalog,
        identity: Identity<'_>,
    ) -> Response {
        if request.method != Method::POST {
            let refused = error_response(
                StatusCode::METHOD_NOT_ALLOWED,
                "This is an MCP endpoint with no sessions: POST a JSON-RPC message to it.",
            );
            return with_header(refused, header::ALLOW, "POST");
        }
        let (body, permit) = match self.0.admission.receive(body).await {
            Ok(received) => received,
            Err(response) => return response,
        };
        let principal = match identity {
            Identity::Given(principal) => principal,
            Identity::Presented(gate) => match gate.admit_request(request).await {
                Ok(principal) => principal,
                Err(denial) => return denial,
            },
        };
        let context = Context::new(self.0.engine.clone(), catalog.clone(), principal)
            .over_http(peer_of(request), self.forwarded(&request.headers));
        post::handle(context, request, body, permit, self.0.reloads.get()).await
    }

    fn forwarded(&self, headers: &HeaderMap) -> HeaderMap {
        let mut forwarded = HeaderMap::new();
        for (name, value) in headers.iter().filter(|(name, _)| self.0.forwarded.contains(name)) {
            forwarded.append(name, value.clone());
        }
        forwarded
    }
}

pub(super) fn peer_of(request: &Parts) -> Option<SocketAddr> {
    request.extensions.get::<ConnectInfo<SocketAddr>>().map(|info| info.0)
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").finish_non_exhaustive()
    }
}
