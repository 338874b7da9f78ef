//! An agent's connections to the catalog.

use axum::extract::State;
use serde::Deserialize;
use serde_json::json;

use super::Shared;
use super::answer::Answer;
use super::extract::{Body, Path, Query};
use crate::error::{Error, Result};
use crate::store::{Connection, ConnectionStatus, Entry, Paging, Workspace};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct NewConnection {
    tool_id: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NewStatus {
    status: ConnectionStatus,
}

pub(super) async fn list(
    State(hub): Shared,
    workspace: Workspace,
    Path(agent_id): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Answer> {
    let agent = hub.store.agent(&workspace.id, &agent_id).await?;
    Answer::page(hub.store.connections(&agent, &paging).await?, |connection| Ok(json!(connection)))
}

pub(super) async fn connect(
    State(hub): Shared,
    workspace: Workspace,
    Path(agent_id): Path<String>,
    Body(new): Body<NewConnection>,
) -> Result<Answer> {
    let mut change = hub.store.change(&workspace.id).await?;
    let agent = hub.store.agent(&workspace.id, &agent_id).await?;
    if hub.store.connection(&agent, &new.tool_id).await?.is_some() {
        let message = "The agent is already connected to it: see update_agent_tool_status";
        return Err(Error::conflict(message));
    }
    let entry = hub.store.entry(&workspace.id, &new.tool_id).await?;
    let connection = connection_to(entry, ConnectionStatus::Active);
    change.put_connection(&agent, &connection).await?;
    change.commit().await?;
    Ok(Answer::created(json!(connection)))
}

pub(super) async fn set_status(
    State(hub): Shared,
    workspace: Workspace,
    Path((agent_id, tool_id)): Path<(String, String)>,
    Body(NewStatus { status }): Body<NewStatus>,
) -> Result<Answer> {
    let mut change = hub.store.change(&workspace.id).await?;
    let agent = hub.store.agent(&workspace.id, &agent_id).await?;
    let existing = hub.store.connection(&agent, &tool_id).await?;
    let is_stored = existing.is_some() || status == ConnectionStatus::Active;
    let connection = match existing {
        Some(connection) => Connection { status, ..connection },
        None => connection_to(hub.store.entry(&workspace.id, &tool_id).await?, status),
    };
    if is_stored {
        change.put_connection(&agent, &connection).await?;
        change.commit().await?;
    }
    Ok(Answer::ok(json!(connection)))
}

pub(super) async fn disconnect(
    State(hub): Shared,
    workspace: Workspace,
    Path((agent_id, tool_id)): Path<(String, String)>,
) -> Result<Answer> {
    let mut change = hub.store.change(&workspace.id).await?;
    change.delete_connection(&hub.store.agent(&workspace.id, &agent_id).await?, &tool_id).await?;
    change.commit().await?;
    Ok(Answer::deleted(&tool_id))
}

fn connection_to(entry: Entry, status: ConnectionStatus) -> Connection {
    Connection { tool_id: entry.id, name: entry.name, kind: entry.kind, status, tool_exists: true }
}
