//! Remote MCP servers.

use std::collections::HashSet;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Shared;
use super::answer::{Answer, BRIEF, merged};
use super::extract::{Body, Path, Query};
use crate::connectors::Auth;
use crate::connectors::mcp::oauth::{self, Callback};
use crate::connectors::mcp::{self, Remote};
use crate::definition::Definition;
use crate::error::Result;
use crate::hub::Hub;
use crate::secrets::HoldsSecrets;
use crate::store::{Connector, Paging, Workspace};
use crate::text::cut;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Preview {
    url: String,
    #[serde(default)]
    auth: Auth,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NewServer {
    name: String,
    url: String,
    #[serde(default)]
    auth: Auth,
    tools: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Changes {
    name: Option<String>,
    auth: Option<Auth>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Selection {
    tools: Vec<String>,
}

pub(super) async fn preview(
    State(hub): Shared,
    _: Workspace,
    Body(Preview { url, auth }): Body<Preview>,
) -> Result<Answer> {
    let offered = mcp::preview(&hub, &Remote::new(&hub, &url, auth, None)?).await?;
    let view = |tool| merged(brief(tool), json!({"parameters": tool.parameters()}));
    Ok(Answer::ok(json!({"tools": offered.iter().map(view).collect::<Value>()})))
}

pub(super) async fn list(
    State(hub): Shared,
    workspace: Workspace,
    Query(paging): Query<Paging>,
) -> Result<Answer> {
    Answer::page(hub.store.connectors(&workspace.id, &paging).await?, |server| Ok(view(server)))
}

pub(super) async fn connect(
    State(hub): Shared,
    workspace: Workspace,
    Body(new): Body<NewServer>,
) -> Result<Answer> {
    let remote = Remote::new(&hub, &new.url, new.auth, new.tools)?;
    let server = mcp::connect(&hub, &workspace.id, &new.name, remote).await?;
    Ok(Answer::created(whole(&hub, &server).await?))
}

pub(super) async fn get(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
) -> Result<Answer> {
    Ok(Answer::ok(whole(&hub, &hub.store.connector(&workspace.id, &id).await?).await?))
}

pub(super) async fn update(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
    Body(Changes { name, auth }): Body<Changes>,
) -> Result<Answer> {
    let server =
        mcp::update(&hub, hub.store.connector(&workspace.id, &id).await?, name, auth).await?;
    Ok(Answer::ok(whole(&hub, &server).await?))
}

pub(super) async fn refresh(hub: Shared, workspace: Workspace, id: Path<String>) -> Result<Answer> {
    mcp::refresh(&hub, &hub.store.connector(&workspace.id, &id.0).await?).await?;
    get(hub, workspace, id).await
}

pub(super) async fn sync(
    hub: Shared,
    workspace: Workspace,
    id: Path<String>,
    Body(Selection { tools }): Body<Selection>,
) -> Result<Answer> {
    mcp::sync(&hub, &workspace.id, &id.0, &tools).await?;
    get(hub, workspace, id).await
}

pub(super) async fn start_oauth(
    State(hub): Shared,
    workspace: Workspace,
    Path(id): Path<String>,
) -> Result<Answer> {
    let (url, expiry) = oauth::start(&hub, &hub.store.connector(&workspace.id, &id).await?).await?;
    Ok(Answer::ok(json!({"authorizeUrl": url.as_str(), "expiresAt": format!("{expiry:.0}")})))
}

/// A person reads this. It is plain text, so that nothing in it can be markup.
pub(super) async fn finish_oauth(
    State(hub): Shared,
    callback: Result<Query<Callback>>,
) -> impl IntoResponse {
    let (status, text) = match async { oauth::finish(&hub, callback?.0).await }.await {
        Ok(name) => (StatusCode::OK, format!("{name} is connected. You can close this page.\n")),
        Err(error) => (error.status(), format!("The server is not connected. {error}.\n")),
    };
    let headers =
        [(header::X_CONTENT_TYPE_OPTIONS, "nosniff"), (header::CACHE_CONTROL, "no-store")];
    (status, headers, text)
}

fn view(server: &Connector<Remote>) -> Value {
    json!({
        "id": server.id,
        "name": server.name,
        "url": server.settings.redacted_url(),
        "auth": server.settings.auth.redacted(),
        "status": server.status,
        "lastError": server.last_error,
        "createdAt": server.created_at,
    })
}

async fn whole(hub: &Hub, server: &Connector<Remote>) -> Result<Value> {
    let installed = hub.store.installed(&server.id).await?;
    let offered = mcp::last_offer(hub, server).await?.unwrap_or_default();
    let names: HashSet<_> = installed.iter().map(|(name, _)| name).collect();
    let discovered = |tool| merged(brief(tool), json!({"installed": names.contains(&tool.name)}));
    let entry = |(name, id): &(String, String)| json!({"name": name, "toolId": id});
    let tools = json!({
        "installedToolIds": installed.iter().map(|(_, id)| id).collect::<Vec<_>>(),
        "installedTools": installed.iter().map(entry).collect::<Value>(),
        "discoveredTools": offered.iter().map(discovered).collect::<Value>(),
    });
    Ok(merged(view(server), tools))
}

fn brief(tool: &Definition) -> Value {
    json!({"name": tool.name, "description": cut(&tool.description, BRIEF)})
}
