//! What a start does after the migrations, for rows that an earlier version wrote. Each step is one
//! transaction and safe to repeat, so a start may be killed, and replicas may start together.

use axum::http::StatusCode;

use super::install::{Compared, install};
use super::{grants, servers};
use crate::connectors::api::CustomApi;
use crate::connectors::app::{self, App};
use crate::connectors::mcp::Remote;
use crate::connectors::oauth::Grant;
use crate::connectors::with_kind;
use crate::error::Result;
use crate::hub::Hub;
use crate::secrets::HoldsSecrets;
use crate::store::{Actor, Change, Settings, Slot, Status, StoredConnector, StoredEntry, route};

pub(crate) async fn run(hub: &Hub) -> Result<()> {
    // First, while the entries are still those that the names were made from.
    for (workspace_id, id) in hub.store.agents_without_names().await? {
        unless_deleted(name_tools(begin(hub, &workspace_id).await?, id).await)?;
    }
    for (workspace_id, id, kind) in hub.store.outdated_connectors().await? {
        unless_deleted(with_kind!(kind, C => C::upgrade(hub, &workspace_id, &id).await))?;
    }
    Ok(())
}

/// Makes a connector's entries what this version makes of its settings.
trait Upgrade {
    async fn upgrade(hub: &Hub, workspace_id: &str, id: &str) -> Result<()>;
}

/// A replica that already serves may have deleted what was to be upgraded.
fn unless_deleted(outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(error) if error.status() == StatusCode::NOT_FOUND => Ok(()),
        other => other,
    }
}

async fn name_tools(change: Change, agent_id: String) -> Result<()> {
    let agent = change.agent(&agent_id).await?;
    if agent.revision > 0 {
        return Ok(());
    }
    let agent_ids = [agent_id];
    let all = change.holdings(&agent_ids, &[]).await?.tools;
    let active = change.active_tools(&agent).await?;
    let active = active.iter().filter(|tool| tool.in_catalog).filter_map(|tool| all.get(&tool.id));
    change.set_naming(&agent_ids, &grants::of_first_version(&Vec::from_iter(active), &all)).await?;
    change.commit_unrecorded().await
}

async fn begin(hub: &Hub, workspace_id: &str) -> Result<Change> {
    hub.store.change(workspace_id, Actor::hub("An upgrade"), "upgrade").await
}

/// Version 0.1.0 stored no effect and no route. Answers whether that version made the entries.
async fn complete_entries<S: Settings>(
    change: &Change,
    connector: &StoredConnector<S>,
    route_of: impl Fn(&StoredEntry) -> String,
) -> Result<bool> {
    let is_first_version = change.installed_by(&connector.id).await?.is_empty();
    if is_first_version {
        for entry in change.stored_entries(&connector.id).await? {
            change
                .set_effect_and_route(&entry.id, entry.definition.effect(), &route_of(&entry))
                .await?;
        }
    }
    Ok(is_first_version)
}

impl Upgrade for Remote {
    async fn upgrade(hub: &Hub, workspace_id: &str, id: &str) -> Result<()> {
        let change = begin(hub, workspace_id).await?;
        let mut server = change.connector::<Self>(id).await?;
        let is_first_version = complete_entries(&change, &server, |_| String::new()).await?;
        let held = hub.store.held::<Grant>(&Slot::shared(id)).await?;
        if let Some(issuer) = held.and_then(|held| held.secret.issuer()) {
            server.settings.bind_secret(issuer);
        }
        // An earlier version took only the secrets out of it.
        server.last_error = server.last_error.map(|text| server.settings.literals().text(&text));
        if let Some(offered) = servers::last_offer(&change, id).await? {
            // Once a server had been reached, that version kept its choice in the entries alone.
            if is_first_version {
                let installed = change.installed(id).await?.into_iter();
                server.settings.chosen = Some(installed.map(|entry| entry.name).collect());
            }
            servers::install_chosen(&change, &mut server, offered, Compared::Upgrade).await?;
        }
        change.put_connector(&mut server).await?;
        change.commit_unrecorded().await
    }
}

impl Upgrade for CustomApi {
    async fn upgrade(hub: &Hub, workspace_id: &str, id: &str) -> Result<()> {
        let change = begin(hub, workspace_id).await?;
        let mut api = change.connector::<Self>(id).await?;
        complete_entries(&change, &api, |_| api.settings.route()).await?;
        let entry = (api.status == Status::Enabled).then(|| api.settings.entry()).transpose()?;
        install(&change, &api, entry.as_slice(), Compared::Upgrade).await?;
        change.put_connector(&mut api).await?;
        change.commit_unrecorded().await
    }
}

impl Upgrade for App {
    async fn upgrade(hub: &Hub, workspace_id: &str, id: &str) -> Result<()> {
        let read = hub.store.read(workspace_id);
        let mut app = read.connector::<Self>(id).await?;
        // Another replica may have come first.
        let Some(document) = read.document_at(id, app.revision).await? else { return Ok(()) };
        // An earlier version kept a copy of the operator's config, as if it were the workspace's own.
        if hub.gallery.config_of(&document) == Some(&app.settings.config) {
            let copy = std::mem::take(&mut app.settings.config);
            app.settings.gallery_config.get_or_insert(copy);
        }
        let model = hub.connectors.lowering.lower(&app, document.into()).await;
        let entries = model.and_then(|model| Ok(app::build(&hub.connectors, &app, &model)?.0));

        let change = begin(hub, workspace_id).await?;
        if change.connector::<Self>(id).await?.revision != app.revision {
            return Ok(());
        }
        let is_first_version =
            complete_entries(&change, &app, |entry| route(&entry.method, &entry.path)).await?;
        (app.status, app.last_error) = match &entries {
            // The first version noted no calls, and an app with no tools has had none since it lost them.
            Ok(_) if is_first_version || change.installed(id).await?.is_empty() => {
                (Status::Untried, None)
            }
            Ok(_) => (app.status, app.last_error),
            Err(error) => {
                tracing::warn!(app = id, %error, "this version cannot read an app");
                (Status::Error, Some(app.settings.literals().text(&error.to_string())))
            }
        };
        install(&change, &app, &entries.unwrap_or_default(), Compared::Upgrade).await?;
        change.put_connector(&mut app).await?;
        change.commit_unrecorded().await
    }
}
