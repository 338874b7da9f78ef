//! Checks pins before they are stored.

use std::collections::HashMap;

use serde_json::Value;
use toolsmith_runtime::{Tool, tables};

use super::Admin;
use crate::catalogs::pins::filled;
use crate::definition::Parameter;
use crate::error::{Error, Result};
use crate::placeholders::{self, Values};
use crate::secrets::HoldsSecrets;
use crate::store::{AgentIdentity, Pins, ServedTool, disputed};
use crate::text::cut;

impl Admin {
    /// The entry's arguments, without the one that only shapes its answer.
    pub(crate) async fn pinnable_parameters(&self, id: &str) -> Result<Vec<Parameter>> {
        let mut parameters = self.entry(id).await?.entry.parameters;
        if self.tool_to_pin(id).await?.definition().shaping.is_some() {
            parameters.retain(|parameter| parameter.name != tables::FIELDS);
        }
        Ok(parameters)
    }

    /// The entry as the engine runs it, which alone knows the arguments that are the engine's own.
    /// This may read an app's document, so it comes before a change begins.
    pub(super) async fn tool_to_pin(&self, id: &str) -> Result<Tool> {
        let read = self.read();
        let definition = read.stored_entry(id).await?.definition;
        let mut found = None;
        if let Some(entry) = read.served_tool(id).await?.filter(|entry| entry.in_catalog) {
            found = self.running(&entry).await?;
        }
        Ok(found.unwrap_or_else(|| definition.inert_tool()))
    }

    async fn running(&self, entry: &ServedTool) -> Result<Option<Tool>> {
        let (connectors, revision) = (&self.hub.connectors, entry.connector_revision);
        let tools = connectors.tools(&self.workspace.id, entry.kind, &entry.connector_id, revision);
        Ok(tools.await?.own(&entry.name).cloned())
    }

    /// A toolset's pins as they are to be stored. This too comes before a change begins: what slips
    /// in between, like a tool that joins later, is refused when it is called.
    pub(super) async fn checked_toolset_pins(
        &self,
        agent_id: &str,
        toolset_id: &str,
        mut pins: Pins,
    ) -> Result<Pins> {
        let read = self.read();
        let (agent, toolset) = (read.agent(agent_id).await?, read.toolset(toolset_id).await?);
        let mut profile = read.profile(&agent).await?;
        let stored = profile.toolset_pins.remove(&toolset.id).unwrap_or_default();
        pins.restore(Some(&stored))?;

        let mut others = HashMap::<_, Vec<Pins>>::new();
        for (id, settings) in profile.settings {
            others.entry(id).or_default().push(settings.pins);
        }
        for (id, pins) in &profile.toolset_pins {
            for member in read.members(id).await? {
                others.entry(member.id).or_default().push(pins.clone());
            }
        }
        let mut tools = Vec::new();
        for member in read.members(&toolset.id).await?.iter().filter(|member| member.in_catalog) {
            let others = others.remove(&member.id).unwrap_or_default();
            tools.extend(self.running(member).await?.map(|tool| (tool, others)));
        }
        let agent = agent.identity(&self.workspace);
        let checked = tokio::task::spawn_blocking(move || {
            // One that is stored already may be waiting for its tool to return.
            let mut unused = pins.clone();
            unused.retain(|name, value| stored.get(name) != Some(value));
            for (tool, others) in &tools {
                let own = tool.pins_among(&pins);
                for (name, value) in &own {
                    let at_tool = |problem| wrong(name, &format!("for {}: {problem}", tool.name()));
                    check(name, value, tool, &agent).map_err(at_tool)?;
                    unused.remove(name);
                }
                check_agreement(tool.name(), &own, others)?;
            }
            match unused.keys().next() {
                Some(name) => Err(wrong(name, "no tool of the toolset has this argument")),
                None => Ok(pins),
            }
        });
        checked.await.map_err(Error::internal)?
    }
}

/// The pins as they are to be stored. `stored` gives the secrets that were sent back redacted.
pub(super) fn checked(
    mut pins: Pins,
    stored: &Pins,
    tool: &Tool,
    agent: &AgentIdentity,
) -> Result<Pins> {
    pins.restore(Some(stored))?;
    for (name, value) in &pins {
        check(name, value, tool, agent).map_err(|problem| wrong(name, &problem))?;
    }
    Ok(pins)
}

fn check(name: &str, value: &Value, tool: &Tool, agent: &AgentIdentity) -> Result<(), String> {
    let (pin, text) = (Pins::from_iter([(name.to_owned(), value.clone())]), value.to_string());
    if value.is_null() {
        return Err("cannot be null".to_owned());
    }
    placeholders::check(&text)?;
    // No example stands for every person, so their values are checked at each call.
    if placeholders::names_a_person(&text) && !tool.pins_among(&pin).is_empty() {
        return Ok(());
    }
    let checked = filled(&pin, Values::example(agent)).and_then(|pin| tool.check_pins(&pin));
    checked.map_err(|refusal| pin.scrubber().refusal(refusal).message)
}

fn wrong(name: &str, problem: &str) -> Error {
    Error::invalid_field(format!("pins.{}", cut(name, 100)), problem)
}

/// Fails if these pins give an argument of the tool another value than its `others` do.
pub(super) fn check_agreement<'a>(
    tool_name: &str,
    pins: &Pins,
    others: impl IntoIterator<Item = &'a Pins>,
) -> Result<()> {
    match others.into_iter().find_map(|other| disputed([pins, other]).pop()) {
        None => Ok(()),
        Some(name) => Err(wrong(
            &name,
            &format!(
                "the agent's {tool_name} has another value pinned for it, directly or by a toolset. \
                 Change or remove that pin first"
            ),
        )),
    }
}
