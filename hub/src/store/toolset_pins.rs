//! The pins with which an agent was granted a toolset. One row holds them for all its tools.

use std::collections::{BTreeMap, HashMap};

use super::{Agent, Change, Pins, Reader};
use crate::error::Result;

/// By the toolset's id. A toolset with none is left out.
pub(crate) type ToolsetPins = BTreeMap<String, Pins>;

/// What they are sealed for. The text is a stored format.
pub(super) fn binding(agent_id: &str, toolset_id: &str) -> String {
    format!("agent_toolsets/{agent_id}/{toolset_id}")
}

impl Reader {
    pub(super) fn open_toolset_pins(&self, agent: &str, id: &str, sealed: &str) -> Result<Pins> {
        self.vault.open(&binding(agent, id), sealed)
    }

    /// By the agent's id.
    pub(crate) async fn toolset_pins(
        &self,
        agent_ids: &[String],
    ) -> Result<HashMap<String, ToolsetPins>> {
        let select = "SELECT agent_id, toolset_id, sealed FROM agent_toolsets
                      WHERE agent_id IN ($1) AND sealed IS NOT NULL";
        let mut all = HashMap::<_, ToolsetPins>::new();
        for (agent, id, sealed) in
            self.db.all::<(String, String, String)>(select, &[&agent_ids]).await?
        {
            let pins = self.open_toolset_pins(&agent, &id, &sealed)?;
            all.entry(agent).or_default().insert(id, pins);
        }
        Ok(all)
    }

    /// Each entry's id with a name that some agent's pins on one of its toolsets have.
    pub(super) async fn pinned_by_toolsets(&self, ids: &[String]) -> Result<Vec<(String, String)>> {
        let select = "SELECT toolset_id, entry_id FROM toolset_entries WHERE entry_id IN ($1)
            AND toolset_id IN (SELECT toolset_id FROM agent_toolsets WHERE sealed IS NOT NULL)";
        let members: Vec<(String, String)> = self.db.all(select, &[&ids]).await?;
        let mut names: HashMap<_, Pins> =
            members.iter().map(|(id, _)| (id.clone(), Pins::new())).collect();
        let toolset_ids = Vec::from_iter(names.keys().cloned());
        let select = "SELECT agent_id, toolset_id, sealed FROM agent_toolsets
                      WHERE toolset_id IN ($1) AND sealed IS NOT NULL";
        for (agent, id, sealed) in
            self.db.all::<(String, String, String)>(select, &[&toolset_ids.as_slice()]).await?
        {
            let pins = self.open_toolset_pins(&agent, &id, &sealed)?;
            names.entry(id).or_default().extend(pins);
        }
        let mut pinned = Vec::new();
        for (id, entry_id) in &members {
            let names = names.get(id).into_iter().flat_map(Pins::keys);
            pinned.extend(names.map(|name| (entry_id.clone(), name.clone())));
        }
        Ok(pinned)
    }
}

impl Change {
    /// Replaces the pins of a toolset that the agent has.
    pub(crate) async fn put_toolset_pins(
        &self,
        agent: &Agent,
        id: &str,
        pins: &Pins,
    ) -> Result<()> {
        let row = binding(&agent.id, id);
        let sealed = (!pins.is_empty()).then(|| self.vault.seal(&row, pins)).transpose()?;
        let update =
            "UPDATE agent_toolsets SET sealed = $1 WHERE agent_id = $2 AND toolset_id = $3";
        self.db.run(update, &[&sealed, &agent.id, &id]).await?;
        self.touch_agent(agent).await
    }
}
