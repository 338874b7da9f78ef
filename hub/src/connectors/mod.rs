//! The three kinds of connector. Each puts entries in the catalog, and runs them for an agent.

pub(crate) mod api;
pub(crate) mod app;
mod auth;
pub(crate) mod mcp;

use serde_json::{Map, Value};
use toolsmith_runtime::{Output, Refusal};

use crate::error::Result;
use crate::hub::Hub;
use crate::store::{AgentIdentity, Kind, Settings};
pub(crate) use auth::Auth;

pub(crate) type Arguments = Map<String, Value>;

/// The entry behind one of an agent's tools.
pub(crate) struct Target {
    pub(crate) kind: Kind,
    pub(crate) connector_id: String,
    /// As the connector knows it.
    pub(crate) name: String,
    pub(crate) is_idempotent: bool,
}

/// Runs an entry with its connector's stored credential, which the result never holds.
pub(crate) async fn call(
    hub: &Hub,
    agent: &AgentIdentity,
    target: &Target,
    arguments: Arguments,
) -> Result<Output, Refusal> {
    let (store, workspace, id) = (&hub.store, &agent.workspace_id, &target.connector_id);
    match target.kind {
        Kind::Mcp => {
            mcp::call(hub, &store.connector(workspace, id).await?, agent, target, arguments).await
        }
        Kind::Api => {
            api::call(hub, &store.connector(workspace, id).await?.settings, agent, &arguments).await
        }
        Kind::Integration => {
            app::call(hub, &store.connector(workspace, id).await?, target, arguments).await
        }
    }
}

/// Removes a connector with its secrets, its entries and their connections.
pub(crate) async fn delete<S: Settings>(hub: &Hub, workspace_id: &str, id: &str) -> Result<()> {
    let mut change = hub.store.change(workspace_id).await?;
    change.delete_connector::<S>(id).await?;
    change.commit().await?;
    hub.remotes.forget(id).await;
    hub.apps.forget(id).await;
    Ok(())
}
