//! Which people may use an agent.

use crate::manage::agents::{AgentChanges, AgentView};
use crate::panel::pages::prelude::*;
use crate::store::Audience;

/// Its part of the agent's settings.
pub(super) async fn form(visit: &Visit, view: &AgentView, revision: &Revision) -> Result<Markup> {
    let has_provider = visit.admin.provider_if_any().await?.is_some();
    let Audience { groups, emails } = &view.agent.people;
    let stored = Fields::default()
        .with("people.groups", &groups.join("\n"))
        .with("people.emails", &emails.join("\n"));
    let form = Form::new(visit, paths::AgentPeople::url(&view.agent.id))
        .editing(revision, stored)
        .class("card padded stack narrow");
    Ok(form.wrap(html! {
        h2 { "People" }
        p .muted { "They add the agent's URL to their own client, sign in, and use it as themselves." }
        @if !has_provider {
            (prompt(Tone::Plain, "Nobody can sign in until the workspace has a provider.", offer(visit, "small", paths::EditSignIn::url(), "Set up sign-in")))
        }
        (form.field("people.groups", "Groups").hint("One on a line, as the provider names them.").lines(2))
        (form.field("people.emails", "Emails").hint("One on a line, or a whole domain as *@example.com. Only a verified email counts.").lines(2))
        .actions { button { "Save the people" } }
    }))
}

pub(crate) async fn save(path: paths::AgentPeople, visit: Visit) -> Result<Reply> {
    let (groups, emails) = (visit.form.lines("people.groups"), visit.form.lines("people.emails"));
    let changes =
        AgentChanges { people: Some(Audience { groups, emails }), ..AgentChanges::default() };
    let view = visit.admin.update_agent(&path.id, changes).await?;
    Ok(Reply::done(visit.here(), format!("{} is saved.", view.label)))
}

/// Says on the agent's Connect page who needs no key.
pub(super) fn summary(view: &AgentView) -> Markup {
    let Audience { groups, emails } = &view.agent.people;
    html! {
        @if !view.agent.people.is_empty() {
            (section("For people", html! {}, html! {
                p .muted { "These add the URL to any client, with no key, and sign in." }
                (facts(&[("Groups", html! { (groups.join(", ")) }), ("Emails", html! { (emails.join(", ")) })]))
                (code("URL to sign in at", &view.mcp_url))
            }))
            h2 { "With the agent's key" }
        }
    }
}
