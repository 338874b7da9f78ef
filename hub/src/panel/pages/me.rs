//! A person's own page: their agents, their connections and their clients.

use std::collections::HashMap;

use jiff::Timestamp;
use toolsmith_authorization::SignIn;

use super::prelude::*;
use crate::panel::PersonVisit;
use crate::store::{AgentStatus, time_text};

pub(crate) async fn page(_: paths::Me, visit: PersonVisit) -> Result<Screen> {
    let body = html! {
        (Heading { title: "Your agents", ..Heading::default() })
        (super::approvals::waiting_for(&visit).await?)
        (agents(&visit).await?)
        (super::connect::list(&visit).await?)
        (clients(&visit).await?)
    };
    Ok(Screen::new("Your agents", body))
}

async fn agents(visit: &PersonVisit) -> Result<Markup> {
    let mut agents = visit.hub.store.read(&visit.workspace.id).agents_for_people().await?;
    agents.retain(|agent| agent.people.admits(&visit.person));
    Ok(html! {
        @if agents.is_empty() {
            (empty("No agent is for you yet", "An admin can give one to your group or to your email.", html! {}))
        } @else {
            p .muted { "Add an agent's URL to your assistant as an MCP server, and sign in when it asks." }
        }
        @for agent in &agents {
            @let paused = if agent.status == AgentStatus::Paused { " (paused)" } else { "" };
            (code(&format!("{}{paused}", agent.name), &visit.hub.people.mcp_url(&agent.id)))
        }
    })
}

async fn clients(visit: &PersonVisit) -> Result<Markup> {
    let people = &visit.hub.people;
    let agents = visit.hub.store.read(&visit.workspace.id).names(Directory::Agents).await?;
    let agents: HashMap<_, _> =
        agents.into_iter().map(|one| (people.mcp_url(&one.id), one.name)).collect();
    let clients = people.clients(&visit.person).await?;
    // One that signed in at a former public URL cannot be refreshed.
    let clients: Vec<_> =
        clients.iter().filter_map(|one| Some((one, agents.get(&one.consent.resource)?))).collect();
    let body = html! {
        @if clients.is_empty() {
            p .muted { "None is signed in." }
        } @else {
            ul .card.items { @for (sign_in, agent) in clients { (client(visit, sign_in, agent)) } }
        }
    };
    Ok(section("Your clients", html! {}, body))
}

fn client(visit: &PersonVisit, sign_in: &SignIn, agent: &str) -> Markup {
    let SignIn { consent, created_at, .. } = sign_in;
    let effects: Vec<_> = consent.effects.iter().map(|effect| effect.as_str()).collect();
    let since = i64::try_from(*created_at).ok().and_then(|at| Timestamp::from_second(at).ok());
    let end = html! {
        button .small name="end" value=(sign_in.id) aria-label={ "Sign out " (consent.client_name) } { "Sign out" }
    };
    html! {
        li {
            .stack.tight {
                p { bdi .name { (consent.client_name) } " " span .muted { "at " (consent.redirect_host()) } }
                p .hint { "May " (effects.join(", ")) " with " bdi { (agent) } ". Signed in " (when(since.map(time_text).as_deref())) "." }
            }
            (visit.form_to(paths::EndClient::url(&visit.workspace.id), "inline", end))
        }
    }
}

pub(crate) async fn end_client(_: paths::EndClient, visit: PersonVisit) -> Result<Reply> {
    let ended = visit.hub.people.end_client(&visit.person, visit.form.get("end")).await?;
    let notice = match ended {
        Some(client) => format!("{} is signed out.", client.consent.client_name),
        None => "That client was signed out already.".to_owned(),
    };
    Ok(Reply::done(visit.home(), notice))
}
