//! The catalog, changes, activity, keys and people.

use std::sync::Arc;

use axum::extract::State;
use serde::Deserialize;

use super::answer::{created, ok, page};
use super::extract::{Body, Path, Query};
use super::{Id, Route, route};
use crate::hub::Hub;
use crate::manage::Admin;
use crate::store::ChangeStatus;

#[derive(Deserialize)]
struct OfStatus {
    #[serde(default)]
    status: ChangeStatus,
}

pub(super) fn routes() -> Vec<Route> {
    vec![
        route("GET /healthz", async |State(hub): State<Arc<Hub>>| {
            hub.store.check().await?;
            hub.people.check_key().await.map(|()| "ok\n")
        }),
        route("GET /overview", async |admin: Admin, Query(period)| {
            ok(admin.overview(period).await)
        }),
        route("GET /tools", async |admin: Admin, Query(filter), Query(paging)| {
            page(admin.entries(&filter, &paging).await)
        }),
        route("GET /tools/{toolId}", async |admin: Admin, Path(id): Id| ok(admin.entry(&id).await)),
        route("GET /tools/{toolId}/holders", async |admin: Admin, Path(id): Id, Query(paging)| {
            page(admin.holders(&id, &paging).await)
        }),
        route(
            "GET /tool-changes",
            async |admin: Admin, Query(OfStatus { status }), Query(paging)| {
                page(admin.tool_changes(status, &paging).await)
            },
        ),
        route("GET /tool-changes/{changeId}", async |admin: Admin, Path(id): Id| {
            ok(admin.tool_change(&id).await)
        }),
        route("POST /tool-changes/{changeId}/approve", async |admin: Admin, Path(id): Id| {
            ok(admin.approve_tool_change(&id).await)
        }),
        route("GET /activity", async |admin: Admin, Query(filter), Query(paging)| {
            page(admin.activity(&filter, &paging).await)
        }),
        route("GET /sign-in", async |admin: Admin| ok(admin.provider().await)),
        route("PUT /sign-in", async |admin: Admin, Body(new)| ok(admin.set_provider(new).await)),
        route("DELETE /sign-in", async |admin: Admin| ok(admin.delete_provider().await)),
        route("GET /people", async |admin: Admin, Query(filter), Query(paging)| {
            page(admin.people(&filter, &paging).await)
        }),
        route("GET /people/{personId}", async |admin: Admin, Path(id): Id| {
            ok(admin.person(&id).await)
        }),
        route("DELETE /people/{personId}", async |admin: Admin, Path(id): Id| {
            ok(admin.delete_person(&id).await)
        }),
        route("GET /keys", async |admin: Admin| ok(admin.keys().await)),
        route("POST /keys", async |admin: Admin, Body(new)| created(admin.create_key(new).await)),
        route("DELETE /keys/{keyId}", async |admin: Admin, Path(id): Id| {
            ok(admin.revoke_key(&id).await)
        }),
    ]
}
