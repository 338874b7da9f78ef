//! What an agent's endpoint is built from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::grants::IS_HELD;
use super::{Agent, Change, ConnectionStatus, Kind, Naming, Reader, ToolSettings, ToolsetPins};
use crate::error::{Error, Result};

/// An agent's own rows. Agents with equal ones are served the same catalog.
#[derive(Default, Serialize)]
pub(crate) struct Profile {
    /// Each toolset's revision, by its id.
    pub(crate) toolsets: BTreeMap<String, i64>,
    pub(crate) toolset_pins: ToolsetPins,
    /// For each entry that is connected: its connector's revision, and whether it is held.
    pub(crate) connections: BTreeMap<String, (i64, bool)>,
    pub(crate) settings: BTreeMap<String, ToolSettings>,
    pub(crate) naming_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Part {
    Toolset,
    Connection,
    Settings,
    Naming,
}

/// An entry, as all agents that hold it share it.
#[derive(Deserialize)]
pub(crate) struct ServedTool {
    pub(crate) id: String,
    /// As its connector knows it.
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) connector_id: String,
    pub(crate) connector_name: String,
    pub(crate) connector_revision: i64,
    pub(crate) in_catalog: bool,
    pub(crate) held: bool,
}

fn outdated() -> Error {
    Error::conflict("The agent's tools were changed meanwhile")
}

impl Reader {
    /// One statement reads it all, so it never has half of a change.
    pub(crate) async fn profile(&self, agent: &Agent) -> Result<Profile> {
        let select = format!(
            "SELECT 'toolset', s.id, s.revision, FALSE, t.sealed FROM agent_toolsets t
                JOIN toolsets s ON s.id = t.toolset_id WHERE t.agent_id = $1
             UNION ALL SELECT 'connection', e.id, k.revision, {IS_HELD}, NULL FROM connections c
                JOIN entries e ON e.id = c.entry_id JOIN connectors k ON k.id = e.connector_id
                WHERE c.agent_id = $1
             UNION ALL SELECT 'settings', entry_id, 0, status = 'active', sealed FROM tool_settings
                WHERE agent_id = $1
             UNION ALL SELECT 'naming', naming_id, 0, FALSE, NULL FROM agents
                WHERE id = $1 AND naming_id IS NOT NULL"
        );
        let rows: Vec<(Part, String, i64, bool, Option<String>)> =
            self.db.all(&select, &[&agent.id]).await?;
        let mut profile = Profile::default();
        for (part, id, revision, flag, sealed) in rows {
            match part {
                Part::Toolset => {
                    if let Some(sealed) = sealed {
                        let pins = self.open_toolset_pins(&agent.id, &id, &sealed)?;
                        profile.toolset_pins.insert(id.clone(), pins);
                    }
                    profile.toolsets.insert(id, revision);
                }
                Part::Connection => profile.connections.extend([(id, (revision, flag))]),
                Part::Settings => {
                    let pins = self.open_pins(&agent.id, &id, sealed.as_deref())?;
                    let status =
                        if flag { ConnectionStatus::Active } else { ConnectionStatus::Inactive };
                    profile.settings.insert(id, ToolSettings { status, pins });
                }
                Part::Naming => profile.naming_id = Some(id),
            }
        }
        Ok(profile)
    }

    pub(crate) async fn members(&self, toolset_id: &str) -> Result<Vec<ServedTool>> {
        let is_member = "e.id IN (SELECT entry_id FROM toolset_entries WHERE toolset_id = $1)";
        self.db.all(&select_tools(is_member), &[&toolset_id]).await
    }

    /// Fails with a conflict if the toolset is no longer at this revision.
    pub(crate) async fn toolset_tools(&self, id: &str, revision: i64) -> Result<Vec<ServedTool>> {
        let tools = self.members(id).await?;
        let now = self.db.value("SELECT revision FROM toolsets WHERE id = $1", &[&id]).await?;
        if now == Some(revision) { Ok(tools) } else { Err(outdated()) }
    }

    /// Fails with a conflict if a connector has changed since the profile was read.
    pub(crate) async fn connected_tools(&self, profile: &Profile) -> Result<Vec<ServedTool>> {
        let ids = Vec::from_iter(profile.connections.keys().cloned());
        let tools: Vec<ServedTool> =
            self.db.all(&select_tools("e.id IN ($1)"), &[&ids.as_slice()]).await?;
        let is_as_read = |tool: &ServedTool| {
            profile.connections.get(&tool.id) == Some(&(tool.connector_revision, tool.held))
        };
        if tools.iter().all(is_as_read) { Ok(tools) } else { Err(outdated()) }
    }

    pub(crate) async fn served_tool(&self, id: &str) -> Result<Option<ServedTool>> {
        let select = select_tools("e.id = $1 AND e.workspace_id = $2");
        self.db.first(&select, &[&id, &self.workspace_id]).await
    }

    /// Fails with a conflict if no agent has the profile's naming any more.
    pub(crate) async fn naming(&self, profile: &Profile) -> Result<Naming> {
        let Some(id) = &profile.naming_id else { return Ok(Naming::new()) };
        self.namings(std::slice::from_ref(id)).await?.remove(id).ok_or_else(outdated)
    }
}

fn select_tools(test: &str) -> String {
    format!(
        "SELECT e.id, e.name, k.kind, e.connector_id, k.name AS connector_name,
            k.revision AS connector_revision, e.in_catalog, {IS_HELD} AS held
         FROM entries e JOIN connectors k ON k.id = e.connector_id WHERE {test}"
    )
}

/// Each of these has every replica serve the agents that it reaches anew, and no others.
impl Change {
    pub(super) async fn touch_agent(&self, agent: &Agent) -> Result<()> {
        let update = "UPDATE agents SET revision = revision + 1 WHERE id = $1";
        self.db.run(update, &[&agent.id]).await.map(drop)
    }

    pub(super) async fn touch_toolsets(&self, ids: &[String]) -> Result<()> {
        self.db
            .run("UPDATE toolsets SET revision = revision + 1 WHERE id IN ($1)", &[&ids])
            .await?;
        let update = "UPDATE agents SET revision = revision + 1
                      WHERE id IN (SELECT agent_id FROM agent_toolsets WHERE toolset_id IN ($1))";
        self.db.run(update, &[&ids]).await.map(drop)
    }

    /// For a change of its settings, its entries or their holds.
    pub(crate) async fn touch_connector(&self, id: &str) -> Result<()> {
        let select = "SELECT DISTINCT m.toolset_id FROM entries e
                      JOIN toolset_entries m ON m.entry_id = e.id WHERE e.connector_id = $1";
        self.touch_toolsets(&self.db.column(select, &[&id]).await?).await?;
        let update = "UPDATE agents SET revision = revision + 1 WHERE id IN (SELECT c.agent_id
            FROM entries e JOIN connections c ON c.entry_id = e.id WHERE e.connector_id = $1)";
        self.db.run(update, &[&id]).await.map(drop)
    }
}
