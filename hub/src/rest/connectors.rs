//! MCP servers, custom APIs and apps.

use super::answer::{created, ok, page, tagged};
use super::extract::{Body, Path, Query};
use super::{Id, Route, route};
use crate::connectors::mcp::Remote;
use crate::manage::Admin;
use crate::store::{Kind, Status};

pub(super) fn routes() -> Vec<Route> {
    vec![
        route("GET /gallery", async |admin: Admin| ok(Ok(admin.gallery()))),
        route("GET /connectors", async |admin: Admin, Query(paging)| {
            page(admin.connectors(&paging).await)
        }),
        route("GET /connectors/{connectorId}", async |admin: Admin, Path(id): Id| {
            tagged(ok, admin.connector(&id).await)
        }),
        route("POST /connectors/{connectorId}/oauth", async |admin: Admin, Path(id): Id| {
            ok(admin.start_connector_sign_in(&id).await)
        }),
        route("POST /mcp-servers/preview", async |admin: Admin, Body(address)| {
            ok(admin.preview_server(address).await)
        }),
        route("GET /mcp-servers", async |admin: Admin, Query(paging)| {
            page(admin.servers(&paging).await)
        }),
        route("POST /mcp-servers", async |admin: Admin, Body(new)| {
            tagged(created, admin.connect_server(new).await)
        }),
        route("GET /mcp-servers/{serverId}", async |admin: Admin, Path(id): Id| {
            tagged(ok, admin.server(&id).await)
        }),
        route(
            "PATCH /mcp-servers/{serverId}",
            async |admin: Admin, Path(id): Id, Body(changes)| {
                tagged(ok, admin.update_server(&id, changes).await)
            },
        ),
        route("DELETE /mcp-servers/{serverId}", async |admin: Admin, Path(id): Id| {
            ok(admin.delete_connector(Kind::Mcp, &id).await)
        }),
        route("POST /mcp-servers/{serverId}/refresh", async |admin: Admin, Path(id): Id| {
            tagged(ok, admin.refresh_server(&id).await)
        }),
        route(
            "PUT /mcp-servers/{serverId}/tools",
            async |admin: Admin, Path(id): Id, Body(chosen)| {
                tagged(ok, admin.sync_server_tools(&id, chosen).await)
            },
        ),
        route("POST /mcp-servers/{serverId}/oauth", async |admin: Admin, Path(id): Id| {
            ok(admin.start_sign_in::<Remote>("start_mcp_server_oauth", &id).await)
        }),
        route("POST /api-tools/preview", async |admin: Admin, Body(draft)| {
            ok(admin.preview_api_tool(draft))
        }),
        route("GET /api-tools", async |admin: Admin, Query(paging)| {
            page(admin.api_tools(&paging).await)
        }),
        route("POST /api-tools", async |admin: Admin, Body(new)| {
            tagged(created, admin.create_api_tool(new, Status::Draft).await)
        }),
        route("GET /api-tools/{integrationId}", async |admin: Admin, Path(id): Id| {
            tagged(ok, admin.api_tool(&id).await)
        }),
        route(
            "PATCH /api-tools/{integrationId}",
            async |admin: Admin, Path(id): Id, Body(changes)| {
                tagged(ok, admin.update_api_tool(&id, changes).await)
            },
        ),
        route("DELETE /api-tools/{integrationId}", async |admin: Admin, Path(id): Id| {
            ok(admin.delete_connector(Kind::Api, &id).await)
        }),
        route(
            "POST /api-tools/{integrationId}/test",
            async |admin: Admin, Path(id): Id, Body(trial)| {
                ok(admin.test_api_tool(&id, trial).await)
            },
        ),
        route("POST /api-tools/{integrationId}/enable", async |admin: Admin, Path(id): Id| {
            tagged(ok, admin.enable_api_tool(&id).await)
        }),
        route("POST /api-tools/{integrationId}/pause", async |admin: Admin, Path(id): Id| {
            tagged(ok, admin.pause_api_tool(&id).await)
        }),
        route("GET /apps", async |admin: Admin, Query(paging)| page(admin.apps(&paging).await)),
        route("POST /apps", async |admin: Admin, Body(new)| {
            tagged(created, admin.install_app(new).await)
        }),
        route("GET /apps/{appId}", async |admin: Admin, Path(id): Id| {
            tagged(ok, admin.app(&id).await)
        }),
        route("PATCH /apps/{appId}", async |admin: Admin, Path(id): Id, Body(changes)| {
            tagged(ok, admin.update_app(&id, changes).await)
        }),
        route("DELETE /apps/{appId}", async |admin: Admin, Path(id): Id| {
            ok(admin.delete_connector(Kind::Integration, &id).await)
        }),
    ]
}
