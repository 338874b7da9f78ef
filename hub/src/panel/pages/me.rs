//! A person's own page: their agents, their connections and their clients.

use super::prelude::*;
use crate::panel::PersonVisit;

pub(crate) async fn page(_: paths::Me, visit: PersonVisit) -> Result<Screen> {
    let body = html! {
        (Heading { title: "Your agents", ..Heading::default() })
        (super::approvals::waiting_for(&visit).await?)
        (agents(&visit).await?)
        // The person's connections, and the calls that wait for their approval, go here.
        (clients(&visit).await?)
    };
    Ok(Screen::new("Your agents", body))
}

async fn agents(visit: &PersonVisit) -> Result<Markup> {
    let mut agents = visit.hub.store.read(&visit.workspace.id).agents_for_people().await?;
    agents.retain(|agent| agent.people.admits(&visit.person));
    Ok(
        html! { @for agent in &agents { (code(&agent.name, &visit.hub.people.mcp_url(&agent.id))) } },
    )
}

async fn clients(visit: &PersonVisit) -> Result<Markup> {
    let clients = visit.hub.people.clients(&visit.person).await?;
    Ok(html! {
        @for client in &clients {
            (visit.form_to(paths::EndClient::url(&visit.workspace.id), "inline", html! {
                button .small name="end" value=(client.id) { "Sign out " (client.consent.client_name) }
            }))
        }
    })
}

pub(crate) async fn end_client(_: paths::EndClient, visit: PersonVisit) -> Result<Reply> {
    let ended = visit.hub.people.end_client(&visit.person, visit.form.get("end")).await?;
    let notice = match ended {
        Some(client) => format!("{} is signed out.", client.consent.client_name),
        None => "That client was signed out already.".to_owned(),
    };
    Ok(Reply::done(visit.home(), notice))
}
