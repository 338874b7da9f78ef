//! A runner: calls the tool that its arguments name, if that has the runner's effect.

use super::suggest;
use crate::json::Raw;
use crate::{Answer, Answering, Arguments, Backend, Context, Refusal, Tool, View};
use toolsmith_tables::{Effect, runner_name};

pub(super) struct Runner;

impl Backend for Runner {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        runner: &'a Tool,
        given: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            let name = given.get("name").and_then(Raw::as_str).unwrap_or_default();
            let tool = find(context.view(), &name, runner.effect())?;
            let arguments = given.get("arguments").map(Arguments::of).transpose()?;
            let mut output = context.clone().call_tool(tool, arguments.unwrap_or_default()).await;
            // `next` is for the tool that the model called.
            for inner in output.note.next.iter_mut().chain(&mut output.note.rest) {
                let mut outer = given.clone();
                outer.set("arguments", Raw(&inner.to_string()));
                **inner = outer;
            }
            Ok(Answer::finished(output))
        })
    }
}

pub(super) fn find<'a>(view: View<'a>, name: &str, effect: Effect) -> Result<&'a Tool, Refusal> {
    let Some(tool) = view.tool(name) else {
        return Err(Refusal::no_such_tool(name)
            .with("similar", suggest::similar_tools(view, name))
            .with("hint", "Find the tool's exact name with search_tools."));
    };
    if tool.effect() != effect {
        let (effect, runner) = (tool.effect().as_str(), runner_name(tool.effect()));
        let message = format!("{name} is a {effect} tool: call it with {runner}");
        return Err(Refusal::invalid(message).with("runner", runner));
    }
    Ok(tool)
}
