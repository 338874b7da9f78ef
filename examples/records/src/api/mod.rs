//! The REST API that `specs/records/openapi.yaml` describes.

mod answer;
mod collections;
mod documents;
mod fields;
mod filters;
mod guard;
mod idempotency;
mod query;
mod upsert;
mod values;

use axum::extract::DefaultBodyLimit;
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};
use axum::{Router, middleware};

use self::guard::{Current, Guard};
use crate::Database;
use crate::keys::Scope;

const REQUEST_BYTES: usize = 16 << 20;

/// One operation of the API.
#[derive(Debug)]
pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub scope: Scope,
    handler: MethodRouter,
}

/// Every route. A test holds this list and the document together.
#[rustfmt::skip]
pub fn routes() -> Vec<Route> {
    use Scope::{DataRead, DataWrite, SchemaWrite};
    vec![
        route(Method::GET, "/api/me", DataRead, me),
        route(Method::GET, "/api/collections", DataRead, collections::list),
        route(Method::POST, "/api/collections", SchemaWrite, collections::create),
        route(Method::PATCH, "/api/collections/{collection_id}", SchemaWrite, collections::update),
        route(Method::DELETE, "/api/collections/{collection_id}", SchemaWrite, collections::delete),
        route(Method::GET, "/api/collections/{collection_id}/fields", DataRead, fields::list),
        route(Method::POST, "/api/collections/{collection_id}/fields", SchemaWrite, fields::create),
        route(Method::PATCH, "/api/collections/{collection_id}/fields/{field_id}", SchemaWrite, fields::update),
        route(Method::DELETE, "/api/collections/{collection_id}/fields/{field_id}", SchemaWrite, fields::delete),
        route(Method::GET, "/api/collections/{collection_id}/documents", DataRead, query::list),
        route(Method::POST, "/api/collections/{collection_id}/documents", DataWrite, documents::create),
        route(Method::POST, "/api/collections/{collection_id}/documents/query", DataRead, query::query),
        route(Method::POST, "/api/collections/{collection_id}/documents/upsert", DataWrite, upsert::upsert),
        route(Method::GET, "/api/documents/{document_id}", DataRead, documents::get),
        route(Method::PATCH, "/api/documents/{document_id}", DataWrite, documents::update),
        route(Method::POST, "/api/documents/{document_id}/trash", DataWrite, documents::trash),
        route(Method::POST, "/api/documents/{document_id}/restore", DataWrite, documents::restore),
    ]
}

/// The routes, each behind the guard.
pub fn router(database: &Database) -> Router {
    let guard = Guard::new(database);
    let mut router = Router::new();
    for Route { path, scope, handler, .. } in routes() {
        let guard = middleware::from_fn_with_state((guard.clone(), scope), guard::run);
        router = router.route(path, handler.route_layer(guard));
    }
    router
        .layer(DefaultBodyLimit::max(REQUEST_BYTES))
        .layer(middleware::map_response(answer::envelop_rejection))
}

fn route<T: 'static>(
    method: Method,
    path: &'static str,
    scope: Scope,
    handler: impl Handler<T, ()>,
) -> Route {
    let filter = MethodFilter::try_from(method.clone());
    let handler = filter.map_or_else(|_| MethodRouter::new(), |filter| on(filter, handler));
    Route { method, path, scope, handler }
}

async fn me(Current(session): Current) -> answer::Answer {
    answer::ok(&session.key)
}
