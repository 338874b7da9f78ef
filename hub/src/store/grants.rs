//! What each agent holds, by a connection or a toolset, and the name that it knows each tool by.
//! The rows follow from those two, and `manage::grants` keeps them in step.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use toolsmith_runtime::Effect;

use super::cell::serialized;
use super::sql::{Conditions, cells};
use super::{Agent, Change, ConnectionStatus, Entry, Kind, Named, Page, Paging, Pins, Reader};
use super::{Subject, Toolset};
use crate::error::Result;

const JOINS: &str = "FROM grants g JOIN entries e ON e.id = g.entry_id
    JOIN connectors k ON k.id = e.connector_id
    LEFT JOIN connections c ON c.agent_id = g.agent_id AND c.entry_id = g.entry_id";
const STATUS: &str = "COALESCE(c.status, 'active')";
pub(super) const IS_HELD: &str =
    "EXISTS (SELECT 1 FROM tool_changes h WHERE h.entry_id = e.id AND h.status = 'held')";
const LAST_USE: &str =
    "(SELECT u.at FROM last_uses u WHERE u.agent_id = g.agent_id AND u.entry_id = g.entry_id)";

/// One of an agent's tools.
#[derive(Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct Grant {
    pub(crate) tool_id: String,
    /// In the catalog.
    pub(crate) name: String,
    pub(crate) known_as: String,
    pub(crate) kind: Kind,
    pub(crate) effect: Effect,
    pub(crate) connector_id: String,
    pub(crate) connector_name: String,
    pub(crate) status: ConnectionStatus,
    pub(crate) tool_exists: bool,
    pub(crate) held: bool,
    /// Whether it has a connection of its own, which wins over its toolsets.
    pub(crate) is_connected: bool,
    pub(crate) last_used_at: Option<String>,
    #[serde(skip_deserializing)]
    pub(crate) toolsets: Vec<Named>,
    #[serde(skip_deserializing)]
    pub(crate) pins: Pins,
    #[serde(skip_serializing)]
    sealed: Option<String>,
}

impl Grant {
    /// How an entry that the agent does not hold is shown.
    pub(crate) fn absent(entry: Entry) -> Self {
        Self {
            tool_id: entry.id,
            known_as: entry.name.clone(),
            name: entry.name,
            kind: entry.kind,
            effect: entry.effect,
            connector_id: entry.origin.id,
            connector_name: entry.origin.name,
            status: ConnectionStatus::Inactive,
            tool_exists: true,
            held: entry.held,
            is_connected: false,
            last_used_at: None,
            toolsets: Vec::new(),
            pins: Pins::new(),
            sealed: None,
        }
    }

    pub(crate) fn subject(&self, agent: &Agent) -> Subject {
        agent
            .subject()
            .connector(&self.connector_id, &self.connector_name)
            .tool(&self.tool_id, &self.known_as)
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct GrantFilter {
    /// A part of the name that the agent knows.
    pub(crate) name: Option<String>,
    pub(crate) status: Option<ConnectionStatus>,
    pub(crate) tool_exists: Option<bool>,
}

/// A grant with all that an endpoint is built from.
#[derive(Deserialize)]
pub(crate) struct ServedTool {
    pub(crate) id: String,
    /// As its connector knows it.
    pub(crate) name: String,
    pub(crate) known_as: String,
    pub(crate) kind: Kind,
    pub(crate) connector_id: String,
    pub(crate) connector_name: String,
    pub(crate) connector_revision: i64,
    pub(crate) status: ConnectionStatus,
    pub(crate) in_catalog: bool,
    pub(crate) held: bool,
    #[serde(skip)]
    pub(crate) pins: Pins,
    sealed: Option<String>,
}

impl ServedTool {
    /// Why the agent cannot call it, as the activity says it.
    pub(crate) fn obstacle(&self) -> Option<&'static str> {
        match self {
            Self { status: ConnectionStatus::Inactive, .. } => Some("INACTIVE"),
            Self { in_catalog: false, .. } => Some("NOT_IN_CATALOG"),
            Self { held: true, .. } => Some("HELD"),
            _ => None,
        }
    }
}

/// An agent that holds one tool.
#[derive(Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct Holder {
    pub(crate) agent_id: String,
    pub(crate) name: String,
    pub(crate) known_as: String,
    pub(crate) status: ConnectionStatus,
    pub(crate) is_connected: bool,
    pub(crate) last_used_at: Option<String>,
}

/// An agent, and how many of its tools something is about.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct AgentLoss {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) tool_count: i64,
}

/// An entry that an agent has just come to hold.
#[derive(Deserialize)]
pub(crate) struct Unnamed {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) connector_name: String,
    pub(crate) is_active: bool,
}

impl Reader {
    pub(crate) async fn grants(
        &self,
        agent: &Agent,
        filter: &GrantFilter,
        paging: &Paging,
    ) -> Result<Page<Grant>> {
        let mut only = Conditions::default();
        only.and("g.entry_id > ?", &paging.after)
            .and(&format!("{STATUS} = ?"), serialized(&filter.status))
            .holding("g.name", filter.name.as_deref());
        if let Some(exists) = filter.tool_exists {
            only.and("e.in_catalog = ?", exists);
        }
        let grants = self.grants_where(agent, only, paging.rows()).await?;
        Ok(paging.page(grants, |grant| &grant.tool_id))
    }

    pub(crate) async fn grant(&self, agent: &Agent, entry_id: &str) -> Result<Option<Grant>> {
        let mut only = Conditions::default();
        only.and("g.entry_id = ?", entry_id);
        Ok(self.grants_where(agent, only, 1).await?.pop())
    }

    async fn grants_where(
        &self,
        agent: &Agent,
        mut only: Conditions,
        rows: i64,
    ) -> Result<Vec<Grant>> {
        only.and("g.agent_id = ?", &agent.id);
        let select = format!(
            "SELECT e.id AS tool_id, e.name, g.name AS known_as, k.kind, e.effect, e.connector_id,
                k.name AS connector_name, {STATUS} AS status, e.in_catalog AS tool_exists,
                {IS_HELD} AS held, c.status IS NOT NULL AS is_connected, {LAST_USE} AS last_used_at,
                c.sealed
             {JOINS} {} ORDER BY g.entry_id LIMIT {rows}",
            only.clause()
        );
        let mut grants: Vec<Grant> = self.db.all(&select, &only.values()).await?;
        let ids: Vec<_> = grants.iter().map(|grant| grant.tool_id.clone()).collect();
        let select = "SELECT m.entry_id, s.id, s.name FROM agent_toolsets a
            JOIN toolsets s ON s.id = a.toolset_id JOIN toolset_entries m ON m.toolset_id = s.id
            WHERE a.agent_id = $1 AND m.entry_id IN ($2) ORDER BY s.id";
        let rows = self.db.all(select, &[&agent.id, &ids.as_slice()]).await?;
        let mut toolsets = super::toolsets::grouped(rows);
        for grant in &mut grants {
            grant.pins = self.open_pins(&agent.id, &grant.tool_id, grant.sealed.as_deref())?;
            grant.toolsets = toolsets.remove(&grant.tool_id).unwrap_or_default();
        }
        Ok(grants)
    }

    pub(crate) async fn served_tools(&self, agent: &Agent) -> Result<Vec<ServedTool>> {
        let select = format!(
            "SELECT e.id, e.name, g.name AS known_as, k.kind, e.connector_id,
                k.revision AS connector_revision,
                k.name AS connector_name, {STATUS} AS status, e.in_catalog, {IS_HELD} AS held, c.sealed
             {JOINS} WHERE g.agent_id = $1"
        );
        let mut tools: Vec<ServedTool> = self.db.all(&select, &[&agent.id]).await?;
        for tool in &mut tools {
            tool.pins = self.open_pins(&agent.id, &tool.id, tool.sealed.as_deref())?;
        }
        Ok(tools)
    }

    /// How many tools each of these agents can call now.
    pub(crate) async fn tool_counts(&self, agent_ids: &[String]) -> Result<Vec<(String, i64)>> {
        let select = format!(
            "SELECT g.agent_id, COUNT(*) {JOINS} WHERE g.agent_id IN ($1)
             AND {STATUS} = 'active' AND e.in_catalog AND NOT {IS_HELD} GROUP BY g.agent_id"
        );
        self.db.all(&select, &[&agent_ids]).await
    }

    /// The id and the last use of each active tool of the agent that is in the catalog.
    pub(crate) async fn last_uses(&self, agent: &Agent) -> Result<Vec<(String, Option<String>)>> {
        let select = format!(
            "SELECT e.id, {LAST_USE} {JOINS}
             WHERE g.agent_id = $1 AND {STATUS} = 'active' AND e.in_catalog ORDER BY e.id"
        );
        self.db.all(&select, &[&agent.id]).await
    }

    pub(crate) async fn holders(&self, entry_id: &str, paging: &Paging) -> Result<Page<Holder>> {
        let select = format!(
            "SELECT g.agent_id, a.name, g.name AS known_as, {STATUS} AS status,
                c.status IS NOT NULL AS is_connected, {LAST_USE} AS last_used_at
             {JOINS} JOIN agents a ON a.id = g.agent_id
             WHERE g.entry_id = $1 AND g.agent_id > $2 ORDER BY g.agent_id LIMIT $3"
        );
        let holders = self.db.all(&select, &[&entry_id, &paging.after, &paging.rows()]).await?;
        Ok(paging.page(holders, |holder: &Holder| &holder.agent_id))
    }

    /// The agents that hold each of these entries, by the entry's id.
    pub(crate) async fn holders_by_entry(
        &self,
        entry_ids: &[String],
    ) -> Result<HashMap<String, Vec<Named>>> {
        let select =
            "SELECT g.entry_id, a.id, a.name FROM grants g JOIN agents a ON a.id = g.agent_id
                      WHERE g.entry_id IN ($1) ORDER BY a.id";
        Ok(super::toolsets::grouped(self.db.all(select, &[&entry_ids]).await?))
    }

    /// The agents that hold any of a connector's entries.
    pub(crate) async fn connector_holders(&self, connector_id: &str) -> Result<Vec<AgentLoss>> {
        self.agents_holding(
            "JOIN entries e ON e.id = g.entry_id WHERE e.connector_id = $1",
            connector_id,
        )
        .await
    }

    /// The agents that hold entries which have left the catalog, and are not set inactive.
    pub(crate) async fn orphan_holders(&self) -> Result<Vec<AgentLoss>> {
        let orphans = "JOIN entries e ON e.id = g.entry_id
            WHERE e.workspace_id = $1 AND e.in_catalog = FALSE AND NOT EXISTS (SELECT 1 FROM connections c
                WHERE c.agent_id = g.agent_id AND c.entry_id = g.entry_id AND c.status = 'inactive')";
        self.agents_holding(orphans, &self.workspace_id).await
    }

    /// The agents that hold entries by this toolset and by nothing else.
    pub(crate) async fn toolset_dependants(&self, toolset: &Toolset) -> Result<Vec<AgentLoss>> {
        let only_by_it = "JOIN agent_toolsets t ON t.agent_id = g.agent_id
            WHERE t.toolset_id = $1
            AND NOT EXISTS (SELECT 1 FROM connections c
                WHERE c.agent_id = g.agent_id AND c.entry_id = g.entry_id)
            AND NOT EXISTS (SELECT 1 FROM agent_toolsets o
                JOIN toolset_entries m ON m.toolset_id = o.toolset_id AND m.entry_id = g.entry_id
                WHERE o.agent_id = g.agent_id AND o.toolset_id <> $1)";
        self.agents_holding(only_by_it, &toolset.id).await
    }

    async fn agents_holding(&self, which: &str, id: &str) -> Result<Vec<AgentLoss>> {
        let select = format!(
            "SELECT a.id, a.name, COUNT(*) AS tool_count FROM grants g
             JOIN agents a ON a.id = g.agent_id {which} GROUP BY a.id, a.name ORDER BY a.id"
        );
        self.db.all(&select, &[&id]).await
    }

    pub(crate) async fn tool_names(&self, agent_id: &str) -> Result<Vec<String>> {
        self.db.column("SELECT name FROM grants WHERE agent_id = $1", &[&agent_id]).await
    }

    /// What the agent's connections and toolsets give it that has no grant yet, oldest first.
    pub(crate) async fn unnamed_tools(&self, agent_id: &str) -> Result<Vec<Unnamed>> {
        let select = format!(
            "SELECT e.id, e.name, k.name AS connector_name,
                (e.in_catalog AND {STATUS} = 'active') AS is_active
             FROM (SELECT entry_id FROM connections WHERE agent_id = $1
                   UNION SELECT m.entry_id FROM agent_toolsets t
                       JOIN toolset_entries m ON m.toolset_id = t.toolset_id WHERE t.agent_id = $1
                   EXCEPT SELECT entry_id FROM grants WHERE agent_id = $1) new_ones
             JOIN entries e ON e.id = new_ones.entry_id JOIN connectors k ON k.id = e.connector_id
             LEFT JOIN connections c ON c.agent_id = $1 AND c.entry_id = e.id
             WHERE e.in_catalog OR c.status IS NOT NULL ORDER BY e.id"
        );
        self.db.all(&select, &[&agent_id]).await
    }
}

impl Change {
    /// Deletes the grants that no connection and no toolset gives any more.
    pub(crate) async fn drop_unfounded_grants(&self, agent_id: &str) -> Result<()> {
        let delete = "DELETE FROM grants WHERE agent_id = $1 AND entry_id IN (
            SELECT entry_id FROM grants WHERE agent_id = $1
            EXCEPT SELECT entry_id FROM connections WHERE agent_id = $1
            EXCEPT SELECT m.entry_id FROM agent_toolsets t
                JOIN toolset_entries m ON m.toolset_id = t.toolset_id WHERE t.agent_id = $1)";
        self.db.run(delete, &[&agent_id]).await.map(drop)
    }

    /// Takes each entry's id with its name for the agent.
    pub(crate) async fn add_grants(
        &self,
        agent_id: &str,
        named: &[(String, String)],
    ) -> Result<()> {
        let rows = named.iter().map(|(id, name)| cells(&[&agent_id, id, name])).collect();
        self.db.insert("grants (agent_id, entry_id, name)", rows, "").await.map(drop)
    }
}
