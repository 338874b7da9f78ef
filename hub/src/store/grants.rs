//! One agent's tools: those of its connections and its toolsets, each with its settings and the name
//! that the agent knows. No table lists them, so agents that share a toolset share its rows.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use toolsmith_runtime::Effect;

use super::cell::serialized;
use super::sql::Conditions;
use super::{
    Agent, ConnectionStatus, Entry, Kind, Named, Page, Paging, Pins, Reader, Subject, ToolsetPins,
    Version, disputed, job_calls,
};
use crate::definition::Parameter;
use crate::error::Result;

/// The tools of the agent `$1`, and those that it will have when they return to the catalog.
const TOOLS: &str = "FROM (SELECT entry_id FROM connections WHERE agent_id = $1
        UNION SELECT m.entry_id FROM agent_toolsets t
            JOIN toolset_entries m ON m.toolset_id = t.toolset_id WHERE t.agent_id = $1) g
    CROSS JOIN agents a JOIN entries e ON e.id = g.entry_id
    JOIN connectors k ON k.id = e.connector_id
    LEFT JOIN tool_names n ON n.naming_id = a.naming_id AND n.entry_id = e.id
    LEFT JOIN tool_settings s ON s.agent_id = a.id AND s.entry_id = e.id";

// These speak of the agent `a` and the entry `e`, with their name `n` and their settings `s`.
pub(super) const IS_NAMED: &str = "(n.entry_id IS NULL OR n.name IS NOT NULL)";
pub(super) const KNOWN_AS: &str = "COALESCE(n.name, e.name)";
pub(super) const STATUS: &str = "COALESCE(s.status, 'active')";
pub(super) const IS_CONNECTED: &str =
    "EXISTS (SELECT 1 FROM connections c WHERE c.agent_id = a.id AND c.entry_id = e.id)";
pub(super) const IS_HELD: &str = concat!(
    "(EXISTS (SELECT 1 FROM tool_changes h WHERE h.entry_id = e.id AND h.status = 'held') OR ",
    super::jobs::calls_a_held_tool!(),
    ")"
);
pub(super) const LAST_USE: &str =
    "(SELECT u.at FROM last_uses u WHERE u.agent_id = a.id AND u.entry_id = e.id)";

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
    /// Whether it is granted directly, and so outlasts the agent's toolsets.
    pub(crate) is_connected: bool,
    pub(crate) last_used_at: Option<String>,
    #[serde(skip_deserializing)]
    pub(crate) toolsets: Vec<Named>,
    #[serde(skip_deserializing)]
    pub(crate) pins: Pins,
    /// Those of its toolsets' pins whose arguments it has. A job has them all, for the calls it makes.
    #[serde(skip_deserializing)]
    pub(crate) toolset_pins: ToolsetPins,
    /// The arguments that are pinned to two values, for which its calls are refused.
    #[serde(skip_deserializing)]
    pub(crate) disputed_pins: Vec<String>,
    #[serde(skip)]
    pub(crate) agent_version: Version,
    #[serde(skip_serializing)]
    sealed: Option<String>,
}

impl Grant {
    /// How an entry that the agent does not hold is shown.
    pub(crate) fn absent(agent: &Agent, entry: Entry) -> Self {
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
            toolset_pins: ToolsetPins::new(),
            disputed_pins: Vec::new(),
            agent_version: agent.version,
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

/// A tool that is on for an agent, in the catalog or out of it.
#[derive(Deserialize)]
pub(crate) struct ActiveTool {
    pub(crate) id: String,
    pub(crate) known_as: String,
    pub(crate) in_catalog: bool,
    pub(crate) last_used_at: Option<String>,
}

/// The conditions of a statement over [`TOOLS`].
fn of_agent(agent: &Agent) -> Conditions {
    let mut only = Conditions::default();
    only.and(&format!("a.id = ? AND {IS_NAMED}"), &agent.id);
    only
}

impl Reader {
    pub(crate) async fn grants(
        &self,
        agent: &Agent,
        filter: &GrantFilter,
        paging: &Paging,
    ) -> Result<Page<Grant>> {
        let mut only = of_agent(agent);
        only.and("g.entry_id > ?", &paging.after)
            .and(&format!("{STATUS} = ?"), serialized(&filter.status))
            .holding(KNOWN_AS, filter.name.as_deref());
        if let Some(exists) = filter.tool_exists {
            only.and("e.in_catalog = ?", exists);
        }
        let grants = self.grants_where(agent, only, paging.rows()).await?;
        Ok(paging.page(grants, |grant| &grant.tool_id))
    }

    pub(crate) async fn grant(&self, agent: &Agent, entry_id: &str) -> Result<Option<Grant>> {
        let mut only = of_agent(agent);
        only.and("g.entry_id = ?", entry_id);
        Ok(self.grants_where(agent, only, 1).await?.pop())
    }

    /// Those of these entries that the agent has.
    pub(crate) async fn grants_with_ids(
        &self,
        agent: &Agent,
        ids: &[String],
    ) -> Result<Vec<Grant>> {
        let mut only = of_agent(agent);
        only.and("g.entry_id IN (?)", ids);
        self.grants_where(agent, only, i64::MAX).await
    }

    async fn grants_where(&self, agent: &Agent, only: Conditions, rows: i64) -> Result<Vec<Grant>> {
        let select = format!(
            "SELECT e.id AS tool_id, e.name, {KNOWN_AS} AS known_as, k.kind, e.effect, e.connector_id,
                k.name AS connector_name, {STATUS} AS status, e.in_catalog AS tool_exists,
                e.in_catalog AND {IS_HELD} AS held,
                {IS_CONNECTED} AS is_connected, {LAST_USE} AS last_used_at, s.sealed
             {TOOLS} {} ORDER BY g.entry_id LIMIT {rows}",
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
            grant.agent_version = agent.version;
            grant.toolsets = toolsets.remove(&grant.tool_id).unwrap_or_default();
        }
        self.add_toolset_pins(agent, &mut grants, &ids).await?;
        Ok(grants)
    }

    async fn add_toolset_pins(
        &self,
        agent: &Agent,
        grants: &mut [Grant],
        ids: &[String],
    ) -> Result<()> {
        let all = self.toolset_pins(std::slice::from_ref(&agent.id)).await?.remove(&agent.id);
        let Some(all) = all else { return Ok(()) };
        let select = "SELECT id, route, parameters FROM entries WHERE id IN ($1)";
        let rows: Vec<(String, String, Vec<Parameter>)> = self.db.all(select, &[&ids]).await?;
        let entries: HashMap<_, _> =
            rows.iter().map(|(id, route, all)| (id, (route, all))).collect();
        for grant in grants {
            let Some((route, parameters)) = entries.get(&grant.tool_id) else { continue };
            let takes = |name: &String| {
                job_calls(route).is_some() || parameters.iter().any(|one| one.name == *name)
            };
            for Named { id, .. } in &grant.toolsets {
                let mut pins = all.get(id).cloned().unwrap_or_default();
                pins.retain(|name, _| takes(name));
                grant.toolset_pins.extend((!pins.is_empty()).then(|| (id.clone(), pins)));
            }
            grant.disputed_pins = disputed(grant.toolset_pins.values().chain([&grant.pins]));
        }
        Ok(())
    }

    /// All that the agent can call, now or once they are back in the catalog or approved.
    pub(crate) async fn active_tools(&self, agent: &Agent) -> Result<Vec<ActiveTool>> {
        let select = format!(
            "SELECT e.id, {KNOWN_AS} AS known_as, e.in_catalog, {LAST_USE} AS last_used_at
             {TOOLS} WHERE a.id = $1 AND {STATUS} = 'active' ORDER BY e.id"
        );
        self.db.all(&select, &[&agent.id]).await
    }
}
