//! Agents, their connections and their toolsets.

use serde::Deserialize;

use super::answer::{created, ok, page, tagged};
use super::extract::{Body, Path, Query};
use super::{Id, Ids, Route, route};
use crate::manage::Admin;
use crate::store::Pins;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct OfToolset {
    toolset_id: String,
    pins: Option<Pins>,
}

pub(super) fn routes() -> Vec<Route> {
    vec![
        route("GET /agents", async |admin: Admin, Query(filter), Query(paging)| {
            page(admin.agents(&filter, &paging).await)
        }),
        route("POST /agents", async |admin: Admin, Body(new)| {
            tagged(created, admin.create_agent(new).await)
        }),
        route("GET /agents/{agentId}", async |admin: Admin, Path(id): Id| {
            tagged(ok, admin.agent(&id).await)
        }),
        route("PATCH /agents/{agentId}", async |admin: Admin, Path(id): Id, Body(changes)| {
            tagged(ok, admin.update_agent(&id, changes).await)
        }),
        route("DELETE /agents/{agentId}", async |admin: Admin, Path(id): Id| {
            ok(admin.delete_agent(&id).await)
        }),
        route("POST /agents/{agentId}/key", async |admin: Admin, Path(id): Id, Body(rotation)| {
            tagged(ok, admin.rotate_agent_key(&id, rotation).await)
        }),
        route(
            "GET /agents/{agentId}/available-tools",
            async |admin: Admin, Path(id): Id, Query(filter), Query(paging)| {
                page(admin.available_entries(&id, &filter, &paging).await)
            },
        ),
        route(
            "GET /agents/{agentId}/tools",
            async |admin: Admin, Path(id): Id, Query(filter), Query(paging)| {
                page(admin.agent_tools(&id, &filter, &paging).await)
            },
        ),
        route("POST /agents/{agentId}/tools", async |admin: Admin, Path(id): Id, Body(new)| {
            tagged(created, admin.connect_tool(&id, new).await)
        }),
        route(
            "POST /agents/{agentId}/connections",
            async |admin: Admin, Path(id): Id, Body(new)| {
                tagged(ok, admin.connect_tools(&id, new).await)
            },
        ),
        route(
            "GET /agents/{agentId}/tools/{toolId}",
            async |admin: Admin, Path((agent, id)): Ids| {
                tagged(ok, admin.agent_tool(&agent, &id).await)
            },
        ),
        route(
            "PUT /agents/{agentId}/tools/{toolId}",
            async |admin: Admin, Path((agent, id)): Ids, Body(changes)| {
                tagged(ok, admin.update_connection(&agent, &id, changes).await)
            },
        ),
        route(
            "DELETE /agents/{agentId}/tools/{toolId}",
            async |admin: Admin, Path((agent, id)): Ids| {
                ok(admin.disconnect_tool(&agent, &id).await)
            },
        ),
        route(
            "POST /agents/{agentId}/toolsets",
            async |admin: Admin, Path(id): Id, Body(OfToolset { toolset_id, pins })| {
                tagged(ok, admin.grant_toolset(&id, &toolset_id, pins).await)
            },
        ),
        route(
            "DELETE /agents/{agentId}/toolsets/{toolsetId}",
            async |admin: Admin, Path((agent, id)): Ids| {
                ok(admin.revoke_toolset(&agent, &id).await)
            },
        ),
        route("GET /agents/{agentId}/usage", async |admin: Admin, Path(id): Id, Query(period)| {
            ok(admin.usage(&id, period).await)
        }),
        route("POST /agents/{agentId}/trim", async |admin: Admin, Path(id): Id, Body(period)| {
            ok(admin.trim_agent(&id, period).await)
        }),
        route("GET /agents/{agentId}/tool-list", async |admin: Admin, Path(id): Id| {
            ok(admin.agent_tool_list(&id).await)
        }),
        route("POST /agents/{agentId}/calls", async |admin: Admin, Path(id): Id, Body(call)| {
            ok(admin.call_as_agent(&id, call).await)
        }),
        route("GET /toolsets", async |admin: Admin, Query(paging)| {
            page(admin.toolsets(&paging).await)
        }),
        route("POST /toolsets", async |admin: Admin, Body(new)| {
            tagged(created, admin.create_toolset(new).await)
        }),
        route("GET /toolsets/{toolsetId}", async |admin: Admin, Path(id): Id| {
            tagged(ok, admin.toolset(&id).await)
        }),
        route("PATCH /toolsets/{toolsetId}", async |admin: Admin, Path(id): Id, Body(changes)| {
            tagged(ok, admin.update_toolset(&id, changes).await)
        }),
        route("DELETE /toolsets/{toolsetId}", async |admin: Admin, Path(id): Id| {
            ok(admin.delete_toolset(&id).await)
        }),
        route(
            "POST /toolsets/{toolsetId}/preview",
            async |admin: Admin, Path(id): Id, Body(changes)| {
                ok(admin.preview_toolset_update(&id, changes).await)
            },
        ),
        route("GET /toolsets/{toolsetId}/dependants", async |admin: Admin, Path(id): Id| {
            ok(admin.toolset_dependants(&id).await)
        }),
    ]
}
