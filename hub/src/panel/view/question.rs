//! Says what a step takes with it, before it is taken.

use maud::{Markup, html};

use super::form::{Form, hidden};
use super::parts::{Heading, Tone, banner, tool_chips};
use super::words::count;
use crate::panel::{Address, Reply, Screen, Visit};
use crate::secrets::keys;
use crate::store::AgentLoss;

/// The field with a digest of what was shown, so that a yes counts for just that.
pub(crate) const CONSENT: &str = "consent";

const MOST_AGENTS: usize = 100;

pub(crate) struct Question {
    pub(crate) title: String,
    /// The address and the name of the page that Cancel leads to.
    pub(crate) back: (Address, String),
    /// The label of the button that goes on.
    pub(crate) yes: &'static str,
    pub(crate) losses: Markup,
}

impl Question {
    /// Its form goes to the page's own address, or else where the form that led here went.
    pub(crate) fn screen(&self, visit: &Visit) -> Screen {
        let Self { title, back: (address, name), yes, losses } = self;
        let carried =
            visit.form.values.iter().filter(|(name, _)| !name.starts_with('_') && *name != CONSENT);
        let fields = html! {
            @if visit.form.has(CONSENT) && visit.mistake.is_none() {
                (banner(Tone::Warning, "Nothing was done, because this has changed since you were asked."))
            }
            @for (name, values) in carried { @for value in values { (hidden(name, value)) } }
            (hidden(CONSENT, &keys::digest(&losses.0)))
            (losses)
            .actions { button .danger { (yes) } a .button.quiet href=(address) { "Cancel" } }
        };
        let action = visit.action.clone().unwrap_or_else(|| visit.here());
        let form = Form::new(visit, action).class("card padded stack narrow").wrap(fields);
        Screen::new(title, html! { (Heading::under(address.clone(), name, title)) (form) })
    }

    /// The question, unless the form says yes to it. A viewer goes on, to be refused by `manage`.
    pub(crate) fn unanswered(&self, visit: &Visit) -> Option<Reply> {
        let is_open = visit.may_change() && visit.form.get(CONSENT) != keys::digest(&self.losses.0);
        is_open.then(|| Reply::Asked(self.screen(visit)))
    }
}

/// Each agent with the tools that it would lose.
pub(crate) fn losses(visit: &Visit, agents: &[AgentLoss]) -> Markup {
    html! {
        @for agent in agents.iter().take(MOST_AGENTS) {
            .stack.tight {
                p { strong { (visit.name(&agent.id, &agent.name)) } " loses " (count(agent.tool_count, "tool")) "." }
                @if !agent.tool_names.is_empty() { (tool_chips(&agent.tool_names, agent.tool_count as usize)) }
            }
        }
        @if agents.len() > MOST_AGENTS { p { "So do " (count(agents.len() - MOST_AGENTS, "more agent")) "." } }
        @if agents.is_empty() { p { "No agent loses a tool by it." } }
    }
}

/// A question at the end of a form, which keeps its files and its secrets.
pub(crate) fn within_form(losses: Markup, consent: &str) -> Reply {
    Reply::Confirm(html! {
        .banner.warning role="alert" { .stack {
            p { strong { "Nothing is saved yet." } }
            (losses)
            .actions { button .danger name=(CONSENT) value=(consent) { "Save, and take them away" } }
        } }
    })
}
