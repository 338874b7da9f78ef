//! The REST API of `specs/hub/openapi.yaml`. The management tools are calls of these routes. A
//! handler only carries its request to a method of [`Admin`], where every rule is.

mod answer;
mod approvals;
mod connectors;
mod extract;
mod grants;
mod workspace;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::handler::Handler;
use axum::http::{Method, StatusCode};
use axum::routing::{MethodFilter, MethodRouter, on};

use crate::error::Error;
use crate::hub::Hub;
#[cfg(doc)]
use crate::manage::Admin;
use crate::request::{LARGEST_BODY, Path};

const LARGEST_APP: usize = crate::outbound::LARGEST_DOCUMENT;

type Id = Path<String>;
type Ids = Path<(String, String)>;
type Route = (Method, &'static str, MethodRouter<Arc<Hub>>);

/// `line` is the method and the path.
fn route<H: Handler<T, Arc<Hub>>, T: 'static>(line: &'static str, handler: H) -> Route {
    let (method, path) = line.split_once(' ').unwrap_or_default();
    let method: Method = method.parse().unwrap_or_default();
    let limit = if path.starts_with("/apps") { LARGEST_APP } else { LARGEST_BODY };
    let filter = MethodFilter::try_from(method.clone()).unwrap_or(MethodFilter::GET);
    (method, path, on(filter, handler).layer(DefaultBodyLimit::max(limit)))
}

fn routes() -> impl Iterator<Item = Route> {
    [workspace::routes(), grants::routes(), connectors::routes(), approvals::routes()]
        .into_iter()
        .flatten()
}

pub(crate) fn router(hub: Arc<Hub>) -> Router {
    let add = |router: Router<_>, (_, path, handler): Route| router.route(path, handler);
    (routes().fold(Router::new(), add))
        .fallback(async || Error::not_found("route: /openapi.json lists them"))
        .method_not_allowed_fallback(async || {
            let message = "The route does not take this method";
            Error::new(StatusCode::METHOD_NOT_ALLOWED, "METHOD_NOT_ALLOWED", message)
        })
        .with_state(hub)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn the_routes_are_the_documents_operations() {
        let document = include_str!("../../../specs/hub/openapi.yaml");
        let model = toolsmith::read_text("openapi.yaml", document, "hub").unwrap();
        assert_eq!(model.warnings, []);
        assert!(model.skipped.iter().all(|skipped| skipped.intended));

        let tools = model.api.tools.iter().map(|tool| tool.definition.endpoint.to_string());
        let rest_only = model.skipped.iter().map(|one| format!("{} {}", one.method, one.path));
        let routed = super::routes().map(|(method, path, _)| format!("{method} {path}"));
        // Browsers come to this one, so the panel serves it.
        let routed = routed.chain(["GET /oauth/callback".to_owned()]);
        assert_eq!(routed.collect::<BTreeSet<_>>(), tools.chain(rest_only).collect());
    }
}
