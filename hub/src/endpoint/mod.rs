//! `/agents/{agentId}/mcp`: one endpoint that serves each agent a catalog of its active tools. A
//! request reads one row and finds that catalog in a cache, so its cost does not depend on the size
//! of the workspace, and a change on any replica holds for the very next request.

mod observer;
mod recheck;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::any;

use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::request::Path;
use crate::secrets::keys;
use crate::store::{Activity, ActivityKind, Actor, ActorKind, Admitted, AgentStatus, Subject};
pub(crate) use observer::caller;
use recheck::Recheck;

/// What the activity calls a call of a tool.
const CALL: &str = "call_tool";

pub(crate) fn router(hub: Arc<Hub>) -> Router {
    Router::new().route("/agents/{agentId}/mcp", any(respond)).with_state(hub)
}

async fn respond(
    State(hub): State<Arc<Hub>>,
    Path(id): Path<String>,
    request: Request,
) -> Result<Response> {
    let key = keys::presented(request.headers()).to_owned();
    let found = hub.store.agent_with_key(&id, &key).await?;
    let Admitted { agent, workspace } = found.ok_or_else(|| {
        Error::unauthorized("Send this agent's key as `Authorization: Bearer KEY`")
    })?;
    let actor = Actor::new(ActorKind::Agent, &agent.id, &agent.name);
    let permit = match agent.status {
        AgentStatus::Active => hub.calls.take(&workspace.id),
        AgentStatus::Paused => {
            Err(Error::new(StatusCode::FORBIDDEN, "PAUSED", "The agent is paused"))
        }
    };
    let permit = permit.inspect_err(|refusal| {
        let subject = Subject::default().agent(&agent.id, &agent.name);
        let row = Activity::new(&workspace.id, ActivityKind::Refusal, &actor, CALL, subject);
        hub.recorder.add(row.ended(refusal.code()));
    })?;
    let served = hub.served(&agent, &workspace).await?;
    let runtime = hub.runtimes.of(&workspace.id)?;
    let caller = caller(&hub, &served, actor.clone(), Some(permit));
    let recheck = Recheck { hub, agent_id: id, key, actor, had_scripts: agent.scripts };
    let caller = caller.reauthenticated_by(Arc::new(recheck));
    Ok(runtime.endpoint.respond(request, &served.catalog, caller).await)
}
