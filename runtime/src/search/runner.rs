//! From a runner's call to the call of the tool that it names.

use serde_json::{Map, Value};

use super::{runner_name, suggest};
use crate::refusal::Refusal;
use crate::tables::{Api, Effect};
use crate::visible::Visible;

pub(super) const EFFECTS: [Effect; 3] = [Effect::Read, Effect::Write, Effect::Delete];

/// The effect of the tools that the runner of this name runs.
pub(crate) fn runner_effect(name: &str) -> Option<Effect> {
    EFFECTS.into_iter().find(|&effect| runner_name(effect) == name)
}

/// The named tool's position and its own arguments, if the runner of this effect may run it.
pub(crate) fn resolve_run(
    api: &Api,
    visible: &Visible,
    effect: Effect,
    mut arguments: Map<String, Value>,
) -> Result<(usize, Map<String, Value>), Refusal> {
    let inner = arguments.remove("arguments");
    let name = arguments.get("name").and_then(Value::as_str).unwrap_or_default();
    let found = suggest::find(api, visible, name).and_then(|at| Some((at, api.tools.get(at)?)));
    let Some((position, tool)) = found else {
        return Err(Refusal::no_such_tool(name)
            .with("similar", suggest::similar_tools(api, visible, name))
            .with("hint", "Find the tool's exact name with search_tools."));
    };
    if tool.effect != effect {
        let (effect, runner) = (tool.effect.as_str(), runner_name(tool.effect));
        let message = format!("{name} is a {effect} tool: call it with {runner}");
        return Err(Refusal::invalid(message).with("runner", runner));
    }
    match inner {
        Some(Value::Object(inner)) => Ok((position, inner)),
        None | Some(Value::Null) => Ok((position, Map::new())),
        Some(_) => Err(Refusal::invalid("`arguments` must be an object")),
    }
}
