//! Calling a tool as an agent. The script makes a form of the tool's schema, and writes the JSON.

mod result;

use serde_json::Value;
use serde_json::value::RawValue;
use toolsmith_runtime::Effect;

use super::prelude::*;
use crate::manage::playground::{Callable, NewCall};
use crate::panel::view::question::CONSENT;
use crate::secrets::keys;
use crate::store::{AgentStatus, Named};

const MOST_LISTED: usize = 50;

/// The page but for its result, which is read first: once a call is made, nothing may fail.
struct Playground {
    agents: Vec<Named>,
    chosen: Option<(Named, Callable)>,
    is_paused: bool,
    tool: Option<(Value, Effect)>,
}

impl Playground {
    async fn read(visit: &Visit) -> Result<Self> {
        let agents = visit.admin.names(Directory::Agents).await?;
        let agent = match visit.query().given("agent") {
            Some(id) => Some(
                agents
                    .iter()
                    .find(|agent| agent.id == id)
                    .ok_or_else(|| Error::not_found("agent"))?,
            ),
            None => agents.first(),
        };
        let chosen = match agent {
            Some(agent) => Some((agent.clone(), visit.admin.callable_tools(&agent.id).await?)),
            None => None,
        };
        let tool =
            chosen.as_ref().and_then(|(_, tools)| tools.definition(visit.query().get("tool")));
        let is_paused = match &chosen {
            Some((agent, _)) => {
                visit.admin.agent(&agent.id).await?.agent.status == AgentStatus::Paused
            }
            None => false,
        };
        Ok(Self { agents, chosen, is_paused, tool })
    }

    fn screen(&self, visit: &Visit, result: Markup) -> Screen {
        let about = "Call a tool just as an agent would, with its pins. The call is real, and is recorded as yours.";
        let body = html! {
            (Heading { title: "Playground", about, ..Heading::default() })
            @match &self.chosen {
                None => (empty("No agents yet", "A call is made as one of them.", offer(visit, "primary", paths::NewAgent::url(), "Create an agent"))),
                Some((agent, tools)) => .playground.chosen[self.tool.is_some()] {
                    (self.picker(visit, agent, tools))
                    #tool .stack data-live="agent" {
                        @if self.is_paused {
                            (prompt(Tone::Warning, format!("{} is paused, so no call is made as it.", agent.name), offer(visit, "small", paths::Agent::url(&agent.id), "Go to the agent")))
                        }
                        @match &self.tool {
                            Some((definition, kind)) => (tool(visit, agent, definition, *kind, result)),
                            None if tools.names().next().is_none() => {
                                (empty("It has no tools", "Grant it some first.", offer(visit, "primary", paths::Catalog::url().with("agent", &agent.id), "Grant tools")))
                            },
                            None if visit.query().has("tool") => (empty("It cannot call that tool", "The tool is off, held, or not granted to this agent.", html! {})),
                            None => (empty("Choose a tool", "Its form appears here.", html! {})),
                        }
                    }
                },
            }
        };
        Screen::new("Playground", body)
    }

    fn picker(&self, visit: &Visit, agent: &Named, tools: &Callable) -> Markup {
        let sought = visit.query().get("find").to_lowercase();
        let found: Vec<_> =
            tools.names().filter(|(name, _)| name.to_lowercase().contains(&sought)).collect();
        let controls = html! {
            select name="agent" aria-label="Agent" { (lists::options(&lists::choices(&self.agents), &agent.id)) }
            (lists::search(visit, "find", "Find a tool"))
        };
        html! {
            .picker.stack.tight {
                (lists::filters(visit, &["tool"], controls))
                nav #tools aria-label="Its tools" data-live {
                    @for (name, kind) in found.iter().take(MOST_LISTED) {
                        a href=(visit.here().with("agent", &agent.id).with("tool", name)) title=(name)
                            aria-current=[(*name == visit.query().get("tool")).then_some("page")] { code .clip { (name) } (effect(*kind)) }
                    }
                    @if found.len() > MOST_LISTED { p .hint { "And " (number(found.len() - MOST_LISTED)) " more. Type to find one." } }
                    @if found.is_empty() && !sought.is_empty() { p .hint { "No name holds that." } }
                }
            }
        }
    }
}

fn tool(visit: &Visit, agent: &Named, definition: &Value, kind: Effect, result: Markup) -> Markup {
    let form = Form::new(visit, paths::Playground::url())
        .filled(Fields::default().with("arguments", "{}"))
        .updating("result");
    let fields = html! {
        tool-arguments .arguments data-schema=(definition["inputSchema"].to_string()) {
            .stack.scripted data-fields {}
            (form.field("arguments", "Arguments as JSON").mono().lines(8))
        }
        .actions { button .primary data-progress="Waiting for the tool" { "Call as " span .clip { (agent.name) } } }
        #result .stack aria-live="polite" { (result) }
    };
    html! {
        .card.padded.stack {
            .title { h2 .mono { (text(&definition["name"])) } (effect(kind)) }
            p .muted.lines { (text(&definition["description"])) }
            @if visit.may_change() { (form.wrap(fields)) } @else {
                (banner(Tone::Plain, "A viewer makes no calls."))
                (code("Input schema", &format!("{:#}", definition["inputSchema"])))
            }
        }
    }
}

pub(crate) async fn page(_: paths::Playground, visit: Visit) -> Result<Screen> {
    Ok(Playground::read(&visit).await?.screen(&visit, html! {}))
}

pub(crate) async fn call(_: paths::Playground, visit: Visit) -> Result<Reply> {
    let (playground, name) = (Playground::read(&visit).await?, visit.query().get("tool"));
    let (Some((agent, _)), Some((_, kind))) = (&playground.chosen, &playground.tool) else {
        return Err(Error::not_found("tool that this agent can call"));
    };
    let typed = visit.form.given("arguments").unwrap_or("{}");
    let arguments = RawValue::from_string(typed.to_owned())
        .map_err(|why| Error::invalid_field("arguments", format!("not JSON ({why})")))?;
    // A yes counts for these arguments and this effect alone.
    let consent = keys::digest(&format!("{} {typed}", kind.as_str()));
    if *kind != Effect::Read && !playground.is_paused && visit.form.get(CONSENT) != consent {
        let verb = if *kind == Effect::Write { "change" } else { "delete" };
        let question = html! { strong { "This can " (verb) " real data." } " Call " code { (name) } " with these arguments?" };
        let yes = html! { button .danger name=(CONSENT) value=(consent) data-progress="Waiting for the tool" { "Yes, call it" } };
        return Ok(Reply::Asked(playground.screen(&visit, prompt(Tone::Warning, question, yes))));
    }
    let called = visit
        .admin
        .call_as_agent(&agent.id, NewCall { name: name.to_owned(), arguments: Some(arguments) })
        .await?;
    Ok(Reply::Shown {
        address: visit.here(),
        screen: playground.screen(&visit, result::shown(&called)),
    })
}
