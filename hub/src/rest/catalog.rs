//! The catalog.

use axum::extract::State;
use serde_json::{Value, json};

use super::Shared;
use super::answer::{Answer, BRIEF, merged};
use super::extract::{Path, Query};
use crate::error::Result;
use crate::store::{Entry, EntryFilter, Paging, Workspace};
use crate::text::cut;

pub(super) async fn list(
    State(hub): Shared,
    workspace: Workspace,
    Query(filter): Query<EntryFilter>,
    Query(paging): Query<Paging>,
) -> Result<Answer> {
    Answer::page(hub.store.entries(&workspace.id, None, &filter, &paging).await?, view)
}

pub(super) async fn list_for_agent(
    State(hub): Shared,
    workspace: Workspace,
    Path(agent_id): Path<String>,
    Query(filter): Query<EntryFilter>,
    Query(paging): Query<Paging>,
) -> Result<Answer> {
    let agent = hub.store.agent(&workspace.id, &agent_id).await?;
    let entries = hub.store.entries(&workspace.id, Some(&agent), &filter, &paging).await?;
    Answer::page(entries, |entry| {
        let status = entry.connection;
        Ok(merged(
            view(entry)?,
            json!({"isConnected": status.is_some(), "connectionStatus": status}),
        ))
    })
}

pub(super) async fn get(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
) -> Result<Answer> {
    let entry = hub.store.entry(&workspace.id, &id).await?;
    Ok(Answer::ok(merged(view(&entry)?, serde_json::from_str(&entry.definition)?)))
}

fn view(entry: &Entry) -> Result<Value> {
    Ok(json!({
        "id": entry.id,
        "name": entry.name,
        "description": cut(&entry.description, BRIEF),
        "kind": entry.kind,
        "parameters": serde_json::from_str::<Value>(&entry.parameters)?,
        "origin": {"id": entry.connector_id, "name": entry.connector_name},
    }))
}
