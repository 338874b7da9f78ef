//! What needs a person, how the calls have gone, and the way to a first agent.

use super::connectors;
use super::prelude::*;
use crate::manage::activity::{Overview, Period};
use crate::panel::view::chart;
use crate::store::{AgentFilter, Status};

/// Of each kind of thing that needs a person.
const MOST_SHOWN: usize = 10;

pub(crate) async fn page(_: paths::Home, visit: Visit) -> Result<Screen> {
    let days = visit.query().get("days").parse().unwrap_or(Period::default().days);
    let overview = visit.admin.overview(Period { days }).await?;
    let has_calls = overview.days.iter().any(|day| day.calls > 0);
    let is_new = !has_calls && !visit.query().has("days");
    let first_steps = if is_new {
        first_steps(&visit, &overview).await?
    } else {
        html! {}
    };
    let periods = [(7, "7 days"), (30, "30 days"), (90, "90 days")].map(|(period, name)| {
        (paths::Home::url().with("days", &period.to_string()), name, period == days)
    });
    let needs = html! { (super::approvals::waiting(&visit).await?) (needs(&visit, &overview)) };
    let body = html! {
        (Heading { title: "Home", ..Heading::default() })
        (first_steps)
        @if !needs.0.is_empty() {
            (section("Needs attention", html! {}, html! { ul .card.items { (needs) } }))
        } @else if !is_new {
            (banner(Tone::Good, "Nothing needs attention."))
        }
        @if !is_new {
            .figures {
                a .card href=(paths::Agents::url()) { span { "Agents" } strong { (number(overview.agent_count)) } }
                a .card href=(paths::Catalog::url()) { span { "Tools" } strong { (number(overview.tool_count)) } }
                a .card href=(paths::Changes::url()) { span { "Held" } strong { (number(overview.held_change_count)) } }
            }
            (section("Calls", tabs("Period", &periods), chart::calls(&overview.days)))
        }
    };
    Ok(Screen::new("Home", body))
}

fn needs(visit: &Visit, overview: &Overview) -> Markup {
    let Overview { held_change_count: held, connectors, orphans, .. } = overview;
    let item = |badge: Markup, what: Markup, address: Address, label: &str| {
        let label = if visit.may_change() { label } else { "Open" };
        html! { li { (badge) p { (what) } a .button.small href=(address) { (label) } } }
    };
    html! {
        @if *held > 0 {
            (item(badge(Tone::Warning, "Held"), html! { strong { (count(held, "tool")) } " changed, and cannot be called until a person approves." }, paths::Changes::url(), "Review"))
        }
        @for connector in connectors.iter().take(MOST_SHOWN) {
            @let is_failing = connector.status == Status::Error;
            @let what = html! {
                strong { (visit.name(&connector.id, &connector.name)) }
                @if is_failing { ": " (words::sentence(connector.last_error.as_deref().unwrap_or("Its last call failed"))) }
                @else { " waits for a person to sign in." }
            };
            (item(connectors::status(connector.status), what, paths::Connector::url(&connector.id), if is_failing { "Open" } else { "Sign in" }))
        }
        @if connectors.len() > MOST_SHOWN {
            (item(html! {}, html! { "And " (count(connectors.len() - MOST_SHOWN, "more connector")) "." }, paths::Connectors::url(), "Open"))
        }
        @for agent in orphans.iter().take(MOST_SHOWN) {
            @let what = html! { strong { (visit.name(&agent.id, &agent.name)) } " holds " (count(agent.tool_count, "tool")) " that left the catalog." };
            (item(badge(Tone::Plain, "Orphaned"), what, paths::Agent::url(&agent.id).with("show", "orphaned"), "Review"))
        }
        @if orphans.len() > MOST_SHOWN {
            (item(html! {}, html! { "And " (count(orphans.len() - MOST_SHOWN, "more agent")) "." }, paths::Agents::url(), "Open"))
        }
    }
}

async fn first_steps(visit: &Visit, overview: &Overview) -> Result<Markup> {
    let agents = visit.admin.agents(&AgentFilter::default(), &visit.paging()?).await?.items;
    let equipped = agents.iter().find(|view| view.tool_count > 0);
    let id = equipped.or(agents.first()).map_or("", |view| &view.agent.id);
    let steps = [
        (
            overview.tool_count > 0,
            "Add a connector",
            "An app, an MCP server or one HTTP endpoint. Its tools go into the catalog.",
            paths::NewConnector::url(),
        ),
        (
            !agents.is_empty(),
            "Create an agent",
            "It gets an MCP endpoint and a key of its own.",
            paths::NewAgent::url(),
        ),
        (
            equipped.is_some(),
            "Grant tools",
            "An agent can call only what you grant it.",
            paths::Catalog::url().with("agent", id),
        ),
        (
            false,
            "Make a call",
            "Try a tool in the playground, or give the agent's key to a client.",
            paths::Playground::url().with("agent", id),
        ),
    ];
    let next = steps.iter().position(|(is_done, ..)| !is_done);
    let list = html! {
        ol .card.items.steps {
            @for (place, (is_done, title, about, address)) in steps.iter().enumerate() {
                li .done[*is_done] aria-current=[(next == Some(place)).then_some("step")] {
                    span .step aria-hidden="true" { @if *is_done { "✓" } @else { (place + 1) } }
                    p { strong { (title) } @if *is_done { span .unseen { " (done)" } } span .hint { (about) } }
                    @if next == Some(place) { (offer(visit, "primary", address.clone(), title)) }
                }
            }
        }
    };
    Ok(section("Four steps to a working agent", html! {}, list))
}
