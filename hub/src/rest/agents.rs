//! Agents.

use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Shared;
use super::answer::{Answer, merged};
use super::extract::{Body, Path, Query};
use crate::error::Result;
use crate::hub::Hub;
use crate::store::{Agent, Paging, Workspace};
use crate::text::display_name;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NewAgent {
    name: String,
}

pub(super) async fn list(
    State(hub): Shared,
    workspace: Workspace,
    Query(paging): Query<Paging>,
) -> Result<Answer> {
    Answer::page(hub.store.agents(&workspace.id, &paging).await?, |agent| Ok(view(&hub, agent)))
}

pub(super) async fn create(
    State(hub): Shared,
    workspace: Workspace,
    Body(new): Body<NewAgent>,
) -> Result<Answer> {
    let name = display_name(&new.name)?;
    let mut change = hub.store.change(&workspace.id).await?;
    let (agent, key) = change.add_agent(name).await?;
    change.commit().await?;
    Ok(Answer::created(merged(view(&hub, &agent), json!({"key": key}))))
}

pub(super) async fn delete(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
) -> Result<Answer> {
    let mut change = hub.store.change(&workspace.id).await?;
    change.delete_agent(&id).await?;
    change.commit().await?;
    Ok(Answer::deleted(&id))
}

fn view(hub: &Hub, agent: &Agent) -> Value {
    json!({
        "id": agent.id,
        "name": agent.name,
        "mcpUrl": format!("{}/agents/{}/mcp", hub.public_url, agent.id),
        "createdAt": agent.created_at,
    })
}
