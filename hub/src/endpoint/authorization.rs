//! The routes at which a person's client discovers the hub, registers, signs in and refreshes.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{ConnectInfo, Request, State};
use axum::response::Response;
use axum::routing::any;
use toolsmith_authorization::RESOURCE_METADATA_PATH;

use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::request::TIME_FOR_BODY;

/// More than the server takes, so that a large request gets the server's own words.
const LARGEST_BODY: usize = 64 << 10;

pub(super) fn routes(hub: &Hub) -> Router<Arc<Hub>> {
    let Ok(server) = hub.people.server() else { return Router::new() };
    // A path prefix is the operator's text, in which a colon or a star means nothing.
    let router = Router::new().without_v07_checks();
    let paths = server.paths().into_iter().chain([format!("{RESOURCE_METADATA_PATH}/{{*path}}")]);
    paths.fold(router, |router, path| router.route(&path, any(respond)))
}

async fn respond(
    State(hub): State<Arc<Hub>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    // Failed attempts are counted by this address, where no proxy names another.
    parts.extensions.insert(peer);
    let Ok(Ok(body)) = tokio::time::timeout(TIME_FOR_BODY, to_bytes(body, LARGEST_BODY)).await
    else {
        return Err(Error::invalid("The body did not arrive whole, or is over 16 KiB"));
    };
    Ok(hub.people.server()?.respond(&hub.people, &parts, &body).await.map(Body::from))
}
