//! `/agents/{agentId}/mcp`: one endpoint that serves each agent a catalog of its active tools. A
//! request reads one row and finds that catalog in a cache, so its cost does not depend on the size
//! of the workspace, and a change on any replica holds for the very next request.

mod admission;
mod authorization;
mod observer;
mod recheck;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;

use crate::error::Result;
use crate::hub::Hub;
use crate::request::Path;
use crate::secrets::keys;
use crate::store::{Activity, ActivityKind, Admitted};
use admission::Credential;
pub(crate) use observer::{Who, caller};
use recheck::Recheck;

/// What the activity calls a call of a tool.
const CALL: &str = "call_tool";

pub(crate) fn router(hub: Arc<Hub>) -> Router {
    authorization::routes(&hub).route("/agents/{agentId}/mcp", any(respond)).with_state(hub)
}

async fn respond(
    State(hub): State<Arc<Hub>>,
    Path(id): Path<String>,
    request: Request,
) -> Result<Response> {
    let credential = Credential::read(&hub, keys::presented(request.headers()));
    let admit = async {
        let credential = credential?;
        credential.admit(&hub, &id).await.map(|admitted| (admitted, credential))
    };
    let ((Admitted { agent, workspace }, who), credential) = match admit.await {
        Err(error) if error.status() == StatusCode::UNAUTHORIZED => {
            let challenge = hub.people.challenge(&id).await?;
            return Ok(
                (challenge.map(|text| [(header::WWW_AUTHENTICATE, text)]), error).into_response()
            );
        }
        other => other?,
    };
    let permit = admission::check(&agent, &who).and_then(|()| hub.calls.take(&workspace.id));
    let permit = permit.inspect_err(|refusal| {
        let actor = who.actor(&agent.id, &agent.name);
        let row =
            Activity::new(&workspace.id, ActivityKind::Refusal, &actor, CALL, agent.subject());
        hub.recorder.add(row.ended(refusal.code()));
    })?;
    let served = hub.served(&agent, &workspace).await?;
    let runtime = hub.runtimes.of(&workspace.id)?;
    let caller = caller(&hub, &served, who, Some(permit));
    let recheck = Recheck { hub, agent_id: id, credential, had_scripts: agent.scripts };
    let caller = caller.reauthenticated_by(Arc::new(recheck));
    Ok(runtime.endpoint.respond(request, &served.catalog, caller).await)
}
