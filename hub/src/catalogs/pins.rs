//! Arguments that are fixed for an agent. A catalog holds them with their placeholders, which each
//! call fills from its own caller.

use std::sync::Arc;

use serde_json::Value;
use toolsmith_runtime::{Caller, Refusal, Tool, template};

use crate::error::Error;
use crate::secrets::{HoldsSecrets, Visitor, visit_members};
use crate::store::{AgentIdentity, Pins};

impl HoldsSecrets for Pins {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        visit_members("pins", self, visitor);
    }

    /// A pin with an unknown placeholder is never stored.
    fn fills(&self, _name: &str) -> bool {
        true
    }
}

/// A pin whose argument the tool has lost is kept but not sent: a person has approved that loss.
pub(super) fn apply(tool: Tool, pins: &Pins) -> Tool {
    // A job's pin may be on an argument that only the tools that it calls have.
    if tool.job_tools().is_some() {
        return tool.pinned(pins.clone(), fill_for_call, &pins.scrubber());
    }
    let (mut values, shown) = (pins.clone(), tool.to_json());
    values.retain(|name, _| shown["inputSchema"]["properties"].get(name).is_some());
    tool.pinned(values, fill_for_call, &pins.scrubber())
}

/// Applies the agent's pins on a tool to the calls that one of its jobs makes of it.
pub(super) fn apply_within_job(tool: Tool, pins: &Pins) -> Tool {
    tool.pinned_within_job(pins, fill_for_call, &pins.scrubber())
}

fn fill_for_call(pins: &Pins, caller: &Caller) -> Result<Pins, Refusal> {
    let agent = caller.extension::<Arc<AgentIdentity>>();
    Ok(filled(pins, agent.ok_or_else(|| Error::internal("a call has no agent"))?))
}

pub(crate) fn filled(pins: &Pins, agent: &AgentIdentity) -> Pins {
    let mut pins = pins.clone();
    let mut pending: Vec<&mut Value> = pins.values_mut().collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => *text = template::fill(text, |key| agent.context(key)),
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values_mut()),
            _ => {}
        }
    }
    pins
}
