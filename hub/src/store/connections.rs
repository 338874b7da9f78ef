//! An agent's direct grants of single entries, and its settings for any of its tools.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::cell::serialized;
use super::sql::cells;
use super::{Agent, Change, Reader};
use crate::error::Result;

/// Arguments that are fixed for one agent. They are sealed, since one may be a credential.
pub(crate) type Pins = Map<String, Value>;

/// The arguments to which these give more than one value.
pub(crate) fn disputed<'a>(all: impl IntoIterator<Item = &'a Pins>) -> Vec<String> {
    let (mut values, mut names) = (HashMap::new(), BTreeSet::new());
    for (name, value) in all.into_iter().flatten() {
        if *values.entry(name).or_insert(value) != value {
            names.insert(name.clone());
        }
    }
    names.into_iter().collect()
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ConnectionStatus {
    #[default]
    Active,
    Inactive,
}

/// How one agent has one tool, whichever connection or toolsets give it.
#[derive(Default, PartialEq, Serialize)]
pub(crate) struct ToolSettings {
    pub(crate) status: ConnectionStatus,
    pub(crate) pins: Pins,
}

/// What sealed pins are bound to. The text is a stored format.
pub(super) fn binding(agent_id: &str, entry_id: &str) -> String {
    format!("connections/{agent_id}/{entry_id}")
}

/// A condition: the agent has a connection to the entry, or a toolset with it.
pub(super) fn has_reason(agent: &str, entry: &str) -> String {
    format!(
        "(EXISTS (SELECT 1 FROM connections r WHERE r.agent_id = {agent} AND r.entry_id = {entry})
          OR {})",
        has_by_toolset(agent, entry)
    )
}

pub(super) fn has_by_toolset(agent: &str, entry: &str) -> String {
    format!(
        "EXISTS (SELECT 1 FROM agent_toolsets rt JOIN toolset_entries rm
            ON rm.toolset_id = rt.toolset_id WHERE rt.agent_id = {agent} AND rm.entry_id = {entry})"
    )
}

impl Reader {
    pub(super) fn open_pins(&self, agent: &str, entry: &str, sealed: Option<&str>) -> Result<Pins> {
        sealed.map_or(Ok(Pins::new()), |sealed| self.vault.open(&binding(agent, entry), sealed))
    }

    /// Each entry's id with the name of an argument that is pinned for some agent.
    pub(crate) async fn pinned_arguments(&self, ids: &[String]) -> Result<Vec<(String, String)>> {
        let select = "SELECT agent_id, entry_id, sealed FROM tool_settings
                      WHERE entry_id IN ($1) AND sealed IS NOT NULL";
        let mut pinned = self.pinned_by_toolsets(ids).await?;
        for (agent, entry, sealed) in
            self.db.all::<(String, String, String)>(select, &[&ids]).await?
        {
            let pins = self.open_pins(&agent, &entry, Some(&sealed))?;
            pinned.extend(pins.into_iter().map(|(name, _)| (entry.clone(), name)));
        }
        Ok(pinned)
    }
}

impl Change {
    /// Connects those that are not connected, and leaves all settings as they are.
    pub(crate) async fn connect(&self, agent: &Agent, entry_ids: &[String]) -> Result<()> {
        let rows = entry_ids.iter().map(|id| cells(&[&agent.id, id])).collect();
        self.db.insert("connections (agent_id, entry_id)", rows, "ON CONFLICT DO NOTHING").await?;
        self.touch_agent(agent).await
    }

    pub(crate) async fn disconnect(&self, agent: &Agent, entry_id: &str) -> Result<()> {
        let delete = "DELETE FROM connections WHERE agent_id = $1 AND entry_id = $2";
        self.db.run(delete, &[&agent.id, &entry_id]).await?;
        self.touch_agent(agent).await
    }

    pub(crate) async fn put_tool_settings(
        &self,
        agent: &Agent,
        entry_id: &str,
        settings: &ToolSettings,
    ) -> Result<()> {
        let delete = "DELETE FROM tool_settings WHERE agent_id = $1 AND entry_id = $2";
        self.db.run(delete, &[&agent.id, &entry_id]).await?;
        if *settings != ToolSettings::default() {
            let (ToolSettings { status, pins }, row) = (settings, binding(&agent.id, entry_id));
            let sealed = (!pins.is_empty()).then(|| self.vault.seal(&row, pins)).transpose()?;
            let insert = "INSERT INTO tool_settings (agent_id, entry_id, status, sealed)
                          VALUES ($1, $2, $3, $4)";
            self.db.run(insert, &[&agent.id, &entry_id, &serialized(status), &sealed]).await?;
        }
        self.touch_agent(agent).await
    }

    /// They keep their pins.
    pub(crate) async fn turn_off(&self, agent: &Agent, entry_ids: &[String]) -> Result<()> {
        let status = serialized(&ConnectionStatus::Inactive);
        let rows = entry_ids.iter().map(|id| cells(&[&agent.id, id, &status])).collect();
        let update = "ON CONFLICT (agent_id, entry_id) DO UPDATE SET status = excluded.status";
        self.db.insert("tool_settings (agent_id, entry_id, status)", rows, update).await?;
        self.touch_agent(agent).await
    }

    /// Ends these agents' settings for those of these entries that nothing gives them any more.
    pub(crate) async fn end_settings(&self, agent_ids: &[String], ids: &[String]) -> Result<()> {
        // The agents' rows are found by the index. Trying each pair would take agents times entries.
        let delete = format!(
            "DELETE FROM tool_settings WHERE agent_id IN ($1) AND entry_id || '' IN ($2) AND NOT {}",
            has_reason("tool_settings.agent_id", "tool_settings.entry_id")
        );
        self.db.run(&delete, &[&agent_ids, &ids]).await.map(drop)
    }
}
