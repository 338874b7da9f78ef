//! Apps. The document marks these routes REST only.

use axum::extract::State;
use serde_json::{Value, json};
use toolsmith::{Model, Skipped};

use super::Shared;
use super::answer::{Answer, merged};
use super::extract::{Body, Path, Query};
use crate::connectors::app::{self, App, Changes};
use crate::error::Result;
use crate::hub::Hub;
use crate::secrets::HoldsSecrets;
use crate::store::{Connector, Paging, Workspace};

const MOST_WARNINGS: usize = 100;

pub(super) async fn list(
    State(hub): Shared,
    workspace: Workspace,
    Query(paging): Query<Paging>,
) -> Result<Answer> {
    let page = hub.store.connectors(&workspace.id, &paging).await?;
    let mut data = Vec::new();
    for app in &page.items {
        data.push(view(&hub, app, None).await?);
    }
    Ok(Answer::list(data, page.next_cursor))
}

pub(super) async fn install(
    State(hub): Shared,
    workspace: Workspace,
    Body(new): Body<Changes>,
) -> Result<Answer> {
    let (app, model) = app::install(&hub, &workspace.id, new).await?;
    Ok(Answer::created(view(&hub, &app, model).await?))
}

pub(super) async fn get(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
) -> Result<Answer> {
    Ok(Answer::ok(view(&hub, &hub.store.connector(&workspace.id, &id).await?, None).await?))
}

pub(super) async fn update(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
    Body(changes): Body<Changes>,
) -> Result<Answer> {
    let (app, model) = app::update(&hub, &workspace.id, &id, changes).await?;
    Ok(Answer::ok(view(&hub, &app, model).await?))
}

/// With what the generator made of the document, if one was just read.
async fn view(hub: &Hub, app: &Connector<App>, model: Option<Model>) -> Result<Value> {
    let view = json!({
        "id": app.id,
        "name": app.name,
        "baseUrl": app.settings.base_url,
        "auth": app.settings.auth.redacted(),
        "toolCount": hub.store.installed_count(&app.id).await?,
        "createdAt": app.created_at,
    });
    let Some(model) = model else { return Ok(view) };
    let skipped =
        |one: &Skipped| json!({"method": one.method, "path": one.path, "reason": one.reason});
    let warnings = model.warnings.iter().take(MOST_WARNINGS).map(ToString::to_string);
    let findings = json!({
        "skipped": model.skipped.iter().map(skipped).collect::<Value>(),
        "warnings": warnings.collect::<Value>(),
    });
    Ok(merged(view, findings))
}
