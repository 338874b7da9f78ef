//! Checks pins before they are stored.

use toolsmith_runtime::{Tool, tables, template};

use super::Admin;
use crate::catalogs::pins::filled;
use crate::definition::Parameter;
use crate::error::{Error, Result};
use crate::secrets::HoldsSecrets;
use crate::store::{AgentIdentity, Pins};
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
            let (connectors, revision) = (&self.hub.connectors, entry.connector_revision);
            let tools =
                connectors.tools(&self.workspace.id, entry.kind, &entry.connector_id, revision);
            found = tools.await?.own(&entry.name).cloned();
        }
        Ok(found.unwrap_or_else(|| definition.inert_tool()))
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
    let secrets = pins.scrubber();
    for (name, value) in &pins {
        let wrong =
            |problem: &str| Error::invalid_field(format!("pins.{}", cut(name, 100)), problem);
        if value.is_null() {
            return Err(wrong("cannot be null"));
        }
        if template::names(&value.to_string()).any(|key| agent.context(key).is_none()) {
            let known = "agent.id, agent.name, workspace.id or workspace.name";
            return Err(wrong(&format!("a placeholder must be {known}")));
        }
        let pin = filled(&Pins::from_iter([(name.clone(), value.clone())]), agent);
        tool.check_pins(&pin).map_err(|refusal| wrong(&secrets.refusal(refusal).message))?;
    }
    Ok(pins)
}
