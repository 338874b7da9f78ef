//! The list of agents, a new one, and the frame around one agent's pages.

pub(crate) mod clients;
pub(crate) mod grant;
pub(crate) mod guards;
pub(crate) mod model;
pub(crate) mod people;
pub(crate) mod settings;
pub(crate) mod tools;
pub(crate) mod toolset_pins;

use super::prelude::*;
use crate::manage::agents::{AgentView, NewAgent};
use crate::store::AgentStatus;

pub(crate) async fn list(_: paths::Agents, visit: Visit) -> Result<Screen> {
    let page = visit.admin.agents(&visit.query().typed(&["name"])?, &visit.paging()?).await?;
    let is_empty = page.items.is_empty() && visit.query().encoded().is_empty();
    let create = || offer(&visit, "primary", paths::NewAgent::url(), "Create an agent");
    let rows = html! {
        @for AgentView { agent, label, tool_count, toolsets, .. } in &page.items {
            tr {
                td .main { a .name href=(paths::Agent::url(&agent.id)) { (label) } }
                td { (status(agent.status)) }
                td { (count(tool_count, "tool")) }
                td .some { (links(&visit, paths::Toolset::url, toolsets)) }
                td data-label="Created" { (when(Some(&agent.created_at))) }
            }
        }
    };
    let about = "Each has its own MCP endpoint, its own key, and just the tools that you grant it.";
    let body = html! {
        (Heading { title: "Agents", about, actions: if is_empty { html! {} } else { create() }, ..Heading::default() })
        @if is_empty {
            (empty("No agents yet", "Make one for each assistant or job that calls tools.", create()))
        } @else {
            (lists::filters(&visit, &[], lists::search(&visit, "name", "Find an agent")))
            #results .stack data-live {
                @if page.items.is_empty() { (lists::no_match(paths::Agents::url())) }
                @else { (table(&["Name", "Status", "Tools", "Toolsets", "Created"], rows)) }
                (pager(&visit, page.next_cursor.as_deref()))
            }
        }
    };
    Ok(Screen::new("Agents", body))
}

fn status(status: AgentStatus) -> Markup {
    match status {
        AgentStatus::Active => badge(Tone::Good, "Active"),
        AgentStatus::Paused => badge(Tone::Warning, "Paused"),
    }
}

fn name_and_scripts(form: &Form) -> Markup {
    html! {
        (form.field("name", "Name").required().text())
        (form.field("scripts", "Let it run scripts").hint("A script makes many calls in one, with the agent's own tools.").checkbox())
    }
}

pub(crate) async fn new(_: paths::NewAgent, visit: Visit) -> Result<Screen> {
    let form = Form::new(&visit, paths::NewAgent::url()).class("card padded stack narrow");
    let form = form.wrap(
        html! { (name_and_scripts(&form)) (submit("Create", "Creating", paths::Agents::url())) },
    );
    Ok(Screen::new(
        "Create an agent",
        html! { (Heading::under(paths::Agents::url(), "Agents", "Create an agent")) (form) },
    ))
}

pub(crate) async fn create(_: paths::NewAgent, visit: Visit) -> Result<Reply> {
    let new = NewAgent {
        name: visit.form.get("name").to_owned(),
        scripts: visit.form.has("scripts"),
        ..NewAgent::default()
    };
    let made = visit.admin.create_agent(new).await?;
    let grant = paths::Catalog::url().with("agent", &made.holder.agent.id);
    Ok(clients::with_key(
        &made,
        "is ready",
        offer(&visit, "primary", grant, "Grant tools"),
        html! {},
    ))
}

/// `tab` is the page's own address.
fn framed(visit: &Visit, view: &AgentView, tab: Address, body: Markup) -> Screen {
    let (agent, is_paused) = (&view.agent, view.agent.status == AgentStatus::Paused);
    let (status_next, label) = if is_paused { ("active", "Resume") } else { ("paused", "Pause") };
    let heading = Heading {
        badges: html! { (status(agent.status)) @if agent.scripts { (badge(Tone::Plain, "Runs scripts")) } },
        actions: html! {
            a .button href=(paths::Activity::url().with("agentId", &agent.id)) { "Activity" }
            a .button href=(paths::Playground::url().with("agent", &agent.id)) { "Playground" }
            (one_button(visit, paths::AgentStatus::url(&agent.id), html! { button name="status" value=(status_next) { (label) } }))
        },
        ..Heading::under(paths::Agents::url(), "Agents", &view.label)
    };
    let mut all = vec![
        (paths::Agent::url(&agent.id), "Tools"),
        (paths::AgentModel::url(&agent.id), "Model's view"),
        (paths::AgentClients::url(&agent.id), "Connect"),
    ];
    all.extend(visit.may_change().then(|| (paths::AgentSettings::url(&agent.id), "Settings")));
    let shown: Vec<_> =
        all.into_iter().map(|(url, name)| (url.clone(), name, url == tab)).collect();
    let body = html! {
        (heading)
        @if let Some(end) = &agent.old_key_until {
            (banner(Tone::Warning, format!("Its previous key still works, until {}.", words::minute(end))))
        }
        (tabs("This agent", &shown))
        (body)
    };
    Screen::new(&view.label, body)
}
