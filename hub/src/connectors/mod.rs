//! The three kinds of connector: their settings, the entries that they give, and the backends that
//! run those for an agent.

pub(crate) mod api;
pub(crate) mod app;
mod auth;
pub(crate) mod mcp;
mod pairs;

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value};
use toolsmith_runtime::{Backend, Catalog, Tool};
use url::Url;

use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::store::{AgentIdentity, Connector, Kind, Reader, ServedTool, Settings};
pub(crate) use auth::Auth;
pub(crate) use pairs::Pairs;

pub(crate) type Arguments = Map<String, Value>;

/// The connectors of one agent's tools, as they were when its grants were read.
pub(crate) struct Sources {
    hub: Arc<Hub>,
    pub(crate) agent: Arc<AgentIdentity>,
    apps: HashMap<String, Catalog>,
    apis: HashMap<String, Arc<dyn Backend>>,
}

impl Sources {
    /// Fails with a conflict if a connector has changed since: its tool might now be held.
    pub(crate) async fn load(
        hub: &Arc<Hub>,
        agent: Arc<AgentIdentity>,
        grants: &[ServedTool],
    ) -> Result<Self> {
        let (read, mut apps, mut apis) =
            (hub.store.read(&agent.workspace_id), HashMap::new(), HashMap::new());
        for grant in grants.iter().filter(|grant| grant.obstacle().is_none()) {
            let id = &grant.connector_id;
            match grant.kind {
                Kind::Api => {
                    let settings = unchanged(&read, grant).await?.settings;
                    apis.insert(id.clone(), api::backend(hub, &agent, settings)?);
                }
                Kind::Integration if !apps.contains_key(id) => {
                    apps.insert(
                        id.clone(),
                        app::tools(hub, &unchanged(&read, grant).await?).await?,
                    );
                }
                Kind::Integration | Kind::Mcp => {}
            }
        }
        Ok(Self { hub: Arc::clone(hub), agent, apps, apis })
    }

    /// The grant as a tool that runs with its connector's credential, if it can be called.
    pub(crate) fn tool(&self, grant: &ServedTool) -> Result<Option<Tool>> {
        let ServedTool { connector_id: id, name, .. } = grant;
        let stored = |backend| {
            let mut definition: Value = serde_json::from_str(&grant.definition)?;
            if let Some(schema) = definition.get_mut("outputSchema") {
                *schema = toolsmith::valid_schema(schema);
            }
            Ok::<_, Error>(Tool::new(&definition, backend).in_service(&grant.service))
        };
        let tool = match grant.kind {
            _ if grant.obstacle().is_some() => None,
            Kind::Mcp => Some(stored(mcp::backend(&self.hub, &self.agent, grant))?),
            Kind::Api => self.apis.get(id).cloned().map(stored).transpose()?,
            Kind::Integration => self.apps.get(id).and_then(|app| app.tool(name)).cloned(),
        };
        Ok(tool.map(|tool| tool.found_by(&grant.connector_name)))
    }
}

async fn unchanged<S: Settings>(read: &Reader, grant: &ServedTool) -> Result<Connector<S>> {
    let connector = read.connector::<S>(&grant.connector_id).await?;
    if connector.revision == grant.connector_revision { Ok(connector) } else { Err(has_changed()) }
}

fn has_changed() -> Error {
    Error::conflict("The connector was changed meanwhile. Try again")
}

/// A stored secret may be kept only while it goes to the same scheme, host and port.
fn is_same_origin(one: &str, other: &str) -> bool {
    matches!((Url::parse(one), Url::parse(other)), (Ok(one), Ok(other)) if one.origin() == other.origin())
}
