//! The calls that wait for an admin's approval.

use super::answer::{ok, page};
use super::extract::{Path, Query};
use super::{Id, Route, route};
use crate::approvals::Decision;
use crate::manage::Admin;

pub(super) fn routes() -> Vec<Route> {
    vec![
        route("GET /approvals", async |admin: Admin, Query(paging)| {
            page(admin.approvals(&paging).await)
        }),
        route("GET /approvals/{approvalId}", async |admin: Admin, Path(id): Id| {
            ok(admin.approval(&id).await)
        }),
        route("POST /approvals/{approvalId}/approve", async |admin: Admin, Path(id): Id| {
            ok(admin.decide_call(&id, Decision::Approve).await)
        }),
        route("POST /approvals/{approvalId}/deny", async |admin: Admin, Path(id): Id| {
            ok(admin.decide_call(&id, Decision::Deny).await)
        }),
    ]
}
