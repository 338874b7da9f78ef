//! `/agents/{agentId}/mcp`: each agent's own MCP server, which the runtime serves from a table of
//! the agent's active tools. A request reads one row and finds that server in a cache, so its cost
//! does not depend on the size of the catalog.

mod names;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::any;
use serde_json::json;
use toolsmith_runtime::tables::{Column, Json, Tool};
use toolsmith_runtime::{Api, Authenticate, Call, Caller, Denied, Server, search};

use crate::cache::Cache;
use crate::connectors::{self, Target};
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::rest::Path;
use crate::secrets::keys;
use crate::store::{ActiveTool, AgentIdentity, Kind};

const CACHE_BYTES: u32 = 128 << 20;
const CACHE_IDLE: Duration = Duration::from_secs(600);
/// About what a server with no tools takes.
const EMPTY_SERVER_BYTES: usize = 16 << 10;

#[derive(Clone)]
struct Endpoint {
    server: Server,
    bytes: usize,
}

/// Names the agent for the runtime's log. [`respond`] has checked its key.
struct Admitted(Caller);

impl Authenticate for Admitted {
    async fn authenticate(&self, _: &Parts) -> Result<Caller, Denied> {
        Ok(self.0.clone())
    }
}

pub(crate) fn router(hub: Arc<Hub>) -> Router {
    let endpoints = Cache::new(CACHE_BYTES, CACHE_IDLE, |endpoint: &Endpoint| endpoint.bytes);
    Router::new().route("/agents/{agentId}/mcp", any(respond)).with_state((hub, endpoints))
}

async fn respond(
    State((hub, endpoints)): State<(Arc<Hub>, Cache<Endpoint>)>,
    Path(id): Path<String>,
    request: Request,
) -> Result<Response> {
    let found = hub.store.agent_with_key(&id, keys::presented(request.headers())).await?;
    let (agent, revision) = found.ok_or_else(|| {
        Error::unauthorized("Send this agent's key as `Authorization: Bearer KEY`")
    })?;
    let load = async {
        let tools = hub.store.active_tools(&id).await?;
        let built = tokio::task::spawn_blocking(move || build(hub, agent, tools));
        built.await.map_err(Error::internal)?
    };
    Ok(endpoints.get(&id, revision, load).await?.server.respond(request).await)
}

fn build(hub: Arc<Hub>, agent: AgentIdentity, active: Vec<ActiveTool>) -> Result<Endpoint> {
    let bytes = EMPTY_SERVER_BYTES + active.iter().map(|tool| tool.definition.len()).sum::<usize>();
    let mut tools = Vec::new();
    let mut targets = HashMap::new();
    for (name, tool) in names::assign(&active).into_iter().zip(active) {
        let definition: Definition = serde_json::from_str(&tool.definition)?;
        tools.push(row(&name, &tool, &definition));
        let ActiveTool { kind, connector_id, name: entry_name, .. } = tool;
        let is_idempotent = definition.is_idempotent();
        targets.insert(name, Target { kind, connector_id, name: entry_name, is_idempotent });
    }
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    let api = Api {
        name: "hub".into(),
        title: agent.name.as_str().into(),
        version: env!("CARGO_PKG_VERSION").into(),
        index: search::build_index(&tools),
        tools: tools.into(),
        ..Api::EMPTY
    };

    let admitted = Admitted(Caller::new(format!("agent:{}", agent.id)));
    let builder = Server::builder(&api).settings(hub.server_settings()).authenticate(admitted);
    let shared = Arc::new((hub, agent, targets));
    let builder = builder.handle_all(move |arguments, call: Call| {
        let shared = Arc::clone(&shared);
        async move {
            let (hub, agent, targets) = &*shared;
            let target = targets.get(call.tool_name()).ok_or_else(|| Error::not_found("tool"))?;
            connectors::call(hub, agent, target, arguments).await
        }
    });
    Ok(Endpoint { server: builder.build().map_err(Error::internal)?, bytes })
}

fn row(name: &str, tool: &ActiveTool, definition: &Definition) -> Tool {
    let service = match tool.kind {
        Kind::Mcp => &tool.connector_name,
        Kind::Api => "custom",
        Kind::Integration => &tool.service,
    };
    Tool {
        name: name.into(),
        title: definition.title.as_str().into(),
        description: definition.description.as_str().into(),
        operation_id: tool.name.as_str().into(),
        service: service.into(),
        keywords: [&tool.connector_name].into_iter().collect(),
        effect: definition.effect(),
        idempotent: definition.is_idempotent(),
        method: tool.method.as_str().into(),
        path: tool.path.as_str().into(),
        input_schema: (&definition.input_schema).into(),
        output_schema: definition.output_schema.as_ref().map_or(Json::EMPTY, Json::from),
        // Left empty, the runtime would state hints that the tool's own server never gave.
        annotations: definition.annotations.as_ref().unwrap_or(&json!({})).into(),
        ..Tool::EMPTY
    }
}
