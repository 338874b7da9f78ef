//! Custom APIs.

use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Shared;
use super::answer::{Answer, merged};
use super::extract::{Body, Path, Query};
use crate::connectors::Arguments;
use crate::connectors::api::{self, Changes, CustomApi};
use crate::error::Result;
use crate::hub::Hub;
use crate::secrets::HoldsSecrets;
use crate::store::{AgentIdentity, Connector, Paging, Status, Workspace};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Trial {
    variables: Arguments,
    dry_run: bool,
    agent_id: Option<String>,
}

pub(super) async fn list(
    State(hub): Shared,
    workspace: Workspace,
    Query(paging): Query<Paging>,
) -> Result<Answer> {
    let page = hub.store.connectors(&workspace.id, &paging).await?;
    let mut data = Vec::new();
    for api in &page.items {
        data.push(view(&hub, api).await?);
    }
    Ok(Answer::list(data, page.next_cursor))
}

pub(super) async fn create(
    State(hub): Shared,
    workspace: Workspace,
    Body(new): Body<CustomApi>,
) -> Result<Answer> {
    Ok(Answer::created(view(&hub, &api::create(&hub, &workspace.id, new).await?).await?))
}

pub(super) async fn get(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
) -> Result<Answer> {
    Ok(Answer::ok(view(&hub, &hub.store.connector(&workspace.id, &id).await?).await?))
}

pub(super) async fn update(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
    Body(changes): Body<Changes>,
) -> Result<Answer> {
    Ok(Answer::ok(view(&hub, &api::update(&hub, &workspace.id, &id, changes).await?).await?))
}

pub(super) async fn enable(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
) -> Result<Answer> {
    let api = api::set_status(&hub, &workspace.id, &id, Status::Enabled).await?;
    Ok(Answer::ok(view(&hub, &api).await?))
}

pub(super) async fn pause(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
) -> Result<Answer> {
    let api = api::set_status(&hub, &workspace.id, &id, Status::Paused).await?;
    Ok(Answer::ok(view(&hub, &api).await?))
}

pub(super) async fn test(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
    Body(trial): Body<Trial>,
) -> Result<Answer> {
    let api = hub.store.connector::<CustomApi>(&workspace.id, &id).await?.settings;
    let (id, name) = match &trial.agent_id {
        Some(id) => hub.store.agent(&workspace.id, id).await.map(|agent| (agent.id, agent.name))?,
        None => ("test".to_owned(), "test".to_owned()),
    };
    let agent =
        AgentIdentity { id, name, workspace_id: workspace.id, workspace_name: workspace.name };
    Ok(Answer::ok(api::test(&hub, &api, &agent, &trial.variables, trial.dry_run).await?))
}

async fn view(hub: &Hub, api: &Connector<CustomApi>) -> Result<Value> {
    let state = json!({
        "id": api.id,
        "status": api.status,
        "toolId": hub.store.only_entry_id(&api.id).await?,
        "createdAt": api.created_at,
    });
    Ok(merged(state, json!(api.settings.redacted())))
}
