//! The list of connectors, and what the pages of all three kinds share.

pub(crate) mod apis;
pub(crate) mod apps;
pub(crate) mod auth;
mod custom_form;
mod removals;
pub(crate) mod servers;

use super::prelude::*;
use crate::connectors::Pairs;
use crate::manage::connectors::ConnectorDetails;
use crate::store::{Kind, Named, Status};

/// What one kind adds to a connector's page.
struct Particulars {
    actions: Markup,
    facts: Vec<(&'static str, Markup)>,
    body: Markup,
}

pub(crate) fn status(status: Status) -> Markup {
    match status {
        Status::Connected => badge(Tone::Good, "Connected"),
        Status::Enabled => badge(Tone::Good, "Enabled"),
        Status::PendingAuth | Status::NeedsReauth => badge(Tone::Warning, "Needs sign-in"),
        Status::Error => badge(Tone::Bad, "Failing"),
        Status::Untried => badge(Tone::Plain, "Not tried yet"),
        Status::Draft => badge(Tone::Plain, "Draft"),
        Status::Paused => badge(Tone::Plain, "Paused"),
    }
}

pub(crate) async fn list(_: paths::Connectors, visit: Visit) -> Result<Screen> {
    let page = visit.admin.connectors(&visit.paging()?).await?;
    let add = || offer(&visit, "primary", paths::NewConnector::url(), "Add a connector");
    let rows = html! {
        @for connector in &page.items {
            tr {
                td .main { a .name href=(paths::Connector::url(&connector.id)) { (visit.name(&connector.id, &connector.name)) } }
                td { (words::capital(connector.kind.noun())) }
                td { (status(connector.status)) }
                td { a href=(paths::Catalog::url().with("connectorId", &connector.id)) { (count(connector.tool_count, "tool")) } }
                td data-label="Added" { (when(Some(&connector.created_at))) }
            }
        }
    };
    let about = "Where the tools come from. A connector holds its credential, which no agent sees.";
    let body = html! {
        (Heading { title: "Connectors", about, actions: if page.items.is_empty() { html! {} } else { add() }, ..Heading::default() })
        @if page.items.is_empty() {
            (empty("No connectors yet", "Install an app, connect an MCP server, or describe one HTTP endpoint.", add()))
        } @else {
            (table(&["Name", "Kind", "Status", "Tools", "Added"], rows))
        }
        (pager(&visit, page.next_cursor.as_deref()))
    };
    Ok(Screen::new("Connectors", body))
}

pub(crate) async fn choice(_: paths::NewConnector, visit: Visit) -> Result<Screen> {
    let tile = |address: Address, name: &str, about: &str, more: &str| {
        html! {
            a .card.tile href=(address) { strong { (name) } span .brief { (about) } @if !more.is_empty() { small { (more) } } }
        }
    };
    let gallery = html! {
        .tiles { @for app in visit.admin.gallery() {
            (tile(paths::NewApp::url().with("gallery", &app.id), &app.name, &app.description, &count(app.tool_count, "tool")))
        } }
    };
    let own = html! {
        .tiles {
            (tile(paths::NewApp::url(), "App", "A whole API, from its OpenAPI document in a file or at a URL.", ""))
            (tile(paths::NewServer::url(), "MCP server", "A remote server. See its tools, and choose which to install.", ""))
            (tile(paths::NewApi::url(), "Custom API", "One HTTP endpoint, which you describe here.", ""))
        }
    };
    let body = html! {
        (Heading::under(paths::Connectors::url(), "Connectors", "Add a connector"))
        @if !visit.admin.gallery().is_empty() { (section("From the gallery", html! {}, gallery)) }
        (section("Your own", html! {}, own))
    };
    Ok(Screen::new("Add a connector", body))
}

pub(crate) async fn page(
    paths::Connector { id }: paths::Connector,
    visit: Visit,
) -> Result<Screen> {
    page_with(&visit, &id, html! {}).await
}

/// `news` goes under the heading.
async fn page_with(visit: &Visit, id: &str, news: Markup) -> Result<Screen> {
    let ConnectorDetails { connector, agents, toolsets, .. } = visit.admin.connector(id).await?;
    let Particulars { actions, facts: own_facts, body } = match connector.kind {
        Kind::Integration => apps::particulars(visit, id).await?,
        Kind::Mcp => servers::particulars(visit, id).await?,
        Kind::Api => apis::particulars(visit, id).await?,
    };
    let name = visit.name(id, &connector.name);
    let heading = Heading {
        badges: status(connector.status),
        actions: html! {
            (actions)
            (offer(visit, "", paths::EditConnector::url(id), "Edit"))
            (offer(visit, "warns", paths::DeleteConnector::url(id), "Delete"))
        },
        ..Heading::under(paths::Connectors::url(), "Connectors", &name)
    };
    let agents: Vec<_> =
        agents.into_iter().map(|agent| Named { id: agent.id, name: agent.name }).collect();
    let mut all = vec![("Kind", html! { (words::capital(connector.kind.noun())) })];
    all.extend(own_facts);
    all.extend([
        ("In the catalog", html! { a href=(paths::Catalog::url().with("connectorId", id)) { (count(connector.tool_count, "tool")) } }),
        ("Agents", links(visit, paths::Agent::url, &agents)),
        ("Toolsets", links(visit, paths::Toolset::url, &toolsets)),
        ("Added", html! { (when(Some(&connector.created_at))) " · " a href=(paths::Activity::url().with("connectorId", id)) { "See its activity" } }),
    ]);
    // A refresh that failed is the last error, which is shown once.
    if let (Some(mistake), Some(error)) = (&visit.mistake, &connector.last_error)
        && mistake.error.to_string() == *error
    {
        mistake.claim();
    }
    let body = html! {
        (heading)
        (news)
        @if let Some(error) = &connector.last_error { (banner(Tone::Bad, words::sentence(error))) }
        @if agents.is_empty() && connector.tool_count > 0 {
            (prompt(Tone::Plain, "No agent has its tools yet.", offer(visit, "small", paths::Catalog::url().with("connectorId", id), "Grant tools")))
        }
        (facts(&all))
        (body)
    };
    Ok(Screen::new(&connector.name, body))
}

/// The connector's page after a change, with what that found.
async fn saved(visit: &Visit, id: &str, notice: &str, findings: Markup) -> Reply {
    let address = paths::Connector::url(id);
    if !findings.0.is_empty() {
        let news = html! { (banner(Tone::Good, notice)) (findings) };
        if let Ok(screen) = page_with(&visit.at(&address), id, news).await {
            return Reply::Shown { address, screen };
        }
    }
    Reply::done(address, notice)
}

pub(crate) async fn edit(
    paths::EditConnector { id }: paths::EditConnector,
    visit: Visit,
) -> Result<Screen> {
    let revision = Revision::read(&visit, Directory::Connectors, &id).await?;
    let connector = visit.admin.connector(&id).await?.connector;
    let form = match connector.kind {
        Kind::Integration => apps::edit_form(&visit, &id, &revision).await?,
        Kind::Mcp => servers::edit_form(&visit, &id, &revision).await?,
        Kind::Api => apis::edit_form(&visit, &id, &revision).await?,
    };
    let title = format!("Edit the {}", connector.kind.noun());
    Ok(Screen::new(
        &title,
        html! { (Heading::under(paths::Connector::url(&id), &connector.name, &title)) (form) },
    ))
}

async fn deletion(visit: &Visit, id: &str) -> Result<(Question, Kind)> {
    let ConnectorDetails { connector, agents, toolsets, .. } = visit.admin.connector(id).await?;
    let (name, people) = (visit.name(id, &connector.name), visit.admin.connected_people(id).await?);
    let question = Question {
        title: format!("Delete {name}?"),
        back: (paths::Connector::url(id), name),
        yes: "Delete the connector",
        losses: html! {
            p { "This cannot be undone. It takes with it:" }
            ul {
                li { "its settings and its credential" }
                @if people > 0 { li { (count(people, "personal connection")) } }
                li { (count(connector.tool_count, "tool")) " in the catalog" }
                @for toolset in &toolsets { li { "its tools and rules in the toolset " strong { (visit.name(&toolset.id, &toolset.name)) } } }
            }
            (losses(visit, &agents))
        },
    };
    Ok((question, connector.kind))
}

pub(crate) async fn ask_to_delete(path: paths::DeleteConnector, visit: Visit) -> Result<Screen> {
    Ok(deletion(&visit, &path.id).await?.0.screen(&visit))
}

pub(crate) async fn delete(path: paths::DeleteConnector, visit: Visit) -> Result<Reply> {
    let (question, kind) = deletion(&visit, &path.id).await?;
    if let Some(question) = question.unanswered(&visit) {
        return Ok(question);
    }
    visit.admin.delete_connector(kind, &path.id).await?;
    Ok(Reply::done(paths::Connectors::url(), format!("{} is deleted.", question.back.1)))
}

/// Names with their values, one a line.
fn shown_pairs(pairs: &Pairs) -> Markup {
    html! { @for (name, value) in pairs.iter() { div { code { (name) ": " (value) } } } }
}
