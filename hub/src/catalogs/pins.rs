//! Arguments that are fixed for an agent. A catalog holds them with their placeholders, which each
//! call fills from its own caller.

use std::sync::Arc;

use serde_json::Value;
use toolsmith_runtime::{Caller, Refusal, Tool};

use crate::placeholders::{Values, unsent};
use crate::secrets::{HoldsSecrets, Visitor, visit_members};
use crate::store::{Pins, disputed};

impl HoldsSecrets for Pins {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        visit_members("pins", self, visitor);
    }

    /// A pin with an unknown placeholder is never stored.
    fn fills(&self, _name: &str) -> bool {
        true
    }
}

/// All that an agent has pinned for one entry.
#[derive(Clone, Default)]
pub(super) struct ToolPins {
    pub(super) own: Pins,
    /// Of each toolset that has the entry. They count where the tool has the argument.
    pub(super) of_toolsets: Vec<Arc<Pins>>,
}

/// What binds one tool.
pub(super) struct Binding {
    pins: Pins,
    /// The pins that have another value too. Either would undo a limit that an admin set, so every
    /// call is refused.
    disputed: Pins,
}

impl ToolPins {
    /// `None` if none of them bears on the tool.
    pub(super) fn binding(&self, tool: &Tool) -> Option<Binding> {
        let mut all = Vec::from_iter(self.of_toolsets.iter().map(|pins| tool.pins_among(pins)));
        all.push(self.own.clone());
        let names = disputed(&all);
        let (disputed, pins): (Vec<_>, Vec<_>) =
            all.into_iter().flatten().partition(|(name, _)| names.contains(name));
        (!pins.is_empty() || !disputed.is_empty())
            .then(|| Binding { pins: Pins::from_iter(pins), disputed: Pins::from_iter(disputed) })
    }
}

impl Binding {
    /// A pin whose argument the tool has lost is kept but not sent: a person has approved that loss.
    pub(super) fn apply(&self, tool: Tool) -> Tool {
        let (mut values, secrets) = (self.pins.clone(), self.pins.scrubber());
        // A job's pin may be on an argument that only the tools that it calls have.
        if tool.job_tools().is_none() {
            let shown = tool.to_json();
            values.retain(|name, _| shown["inputSchema"]["properties"].get(name).is_some());
        }
        tool.pinned(values, fill_for_call, &secrets).pinned(self.disputed.clone(), refuse, &secrets)
    }

    /// Applies the agent's pins on a tool to the calls that one of its jobs makes of it.
    pub(super) fn apply_within_job(&self, tool: Tool) -> Tool {
        let secrets = self.pins.scrubber();
        let tool = tool.pinned_within_job(&self.pins, fill_for_call, &secrets);
        tool.pinned_within_job(&self.disputed, refuse, &secrets)
    }
}

fn refuse(disputed: &Pins, _: &Caller) -> Result<Pins, Refusal> {
    let names = Vec::from_iter(disputed.keys().map(String::as_str)).join("`, `");
    Err(unsent(&format!(
        "the agent's grants pin `{names}` to different values. An admin must mend that"
    )))
}

fn fill_for_call(pins: &Pins, caller: &Caller) -> Result<Pins, Refusal> {
    filled(pins, Values::of(caller)?)
}

pub(crate) fn filled(pins: &Pins, values: Values<'_>) -> Result<Pins, Refusal> {
    let mut pins = pins.clone();
    let mut pending: Vec<&mut Value> = pins.values_mut().collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) => *text = values.fill(text)?,
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => pending.extend(members.values_mut()),
            _ => {}
        }
    }
    Ok(pins)
}
