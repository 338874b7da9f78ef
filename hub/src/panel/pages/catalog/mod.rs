//! Every tool of the workspace: searching, filtering, and choosing many.

pub(crate) mod tool;

use super::granting::Target;
use super::prelude::*;
use crate::manage::MOST_MATCHES;
use crate::store::{ConnectionStatus, Entry, EntryFilter, Named, Page};

pub(super) const EFFECTS: [(&str, &str); 3] =
    [("read", "Reads"), ("write", "Writes"), ("delete", "Deletes")];

pub(super) fn filter(query: &Fields) -> Result<EntryFilter> {
    query.typed(&["search", "connectorId", "effect", "service"])
}

pub(crate) async fn list(_: paths::Catalog, visit: Visit) -> Result<Screen> {
    let (admin, filter, paging) = (&visit.admin, filter(visit.query())?, visit.paging()?);
    let target = Target::of(&visit).await?;
    let page: Page<(Entry, Option<ConnectionStatus>)> = match &target {
        Some(Target::Agent(agent)) => admin
            .available_entries(&agent.id, &filter, &paging)
            .await?
            .map(|one| (one.entry, one.connection_status)),
        _ => admin.entries(&filter, &paging).await?.map(|entry| (entry, None)),
    };
    let total = admin.entry_count(&filter).await?;
    let is_filtered = filter.narrows() || filter.query().is_some();
    let unfiltered = paths::Catalog::url()
        .with("agent", visit.query().get("agent"))
        .with("toolset", visit.query().get("toolset"));
    let about =
        "Every tool that the connectors offer. An agent can call only those that it is granted.";
    let heading = match &target {
        Some(target) => {
            html! { (Heading::under(target.address(), &target.named().name, target.title())) }
        }
        None => html! { (Heading { title: "Catalog", about, ..Heading::default() }) },
    };
    let body = html! {
        (heading)
        @if total == 0 && !is_filtered {
            (empty("The catalog is empty", "A connector puts its tools here.", offer(&visit, "primary", paths::NewConnector::url(), "Add a connector")))
        } @else {
            (filters(&visit, &filter).await?)
            #results .stack data-live {
                @if page.items.is_empty() { (lists::no_match(unfiltered)) } @else { (results(&visit, &page, total, filter.query().is_some())) }
                (pager(&visit, page.next_cursor.as_deref()))
            }
        }
    };
    Ok(Screen::new("Catalog", body))
}

async fn filters(visit: &Visit, filter: &EntryFilter) -> Result<Markup> {
    let connectors = visit.admin.names(Directory::Connectors).await?;
    let chosen =
        connectors.iter().find(|connector| Some(&connector.id) == filter.connector_id.as_ref());
    let services = match chosen {
        Some(Named { id, .. }) => visit.admin.services(id).await?,
        None => Vec::new(),
    };
    let mut services: Vec<_> =
        services.iter().map(|service| (service.name.as_str(), service.name.as_str())).collect();
    if services.is_empty() {
        services.extend(filter.service.as_deref().map(|service| (service, service)));
    }
    let controls = html! {
        (lists::search(visit, "search", "Search the tools"))
        (lists::choice(visit, "connectorId", "Connector", "All connectors", &lists::choices(&connectors)))
        span #services .contents data-live="connectorId" {
            @if services.len() > 1 || filter.service.is_some() { (lists::choice(visit, "service", "Service", "All services", &services)) }
        }
        (lists::choice(visit, "effect", "Effect", "All effects", &EFFECTS))
    };
    Ok(lists::filters(visit, &["agent", "toolset"], controls))
}

fn results(
    visit: &Visit,
    page: &Page<(Entry, Option<ConnectionStatus>)>,
    total: i64,
    is_search: bool,
) -> Markup {
    let rows = html! {
        @for (entry, status) in &page.items {
            tr {
                td .main { .pick {
                    @if visit.may_change() { input type="checkbox" name="tool" value=(entry.id) aria-label={ "Select " (entry.name) }; }
                    div {
                        a .name.mono href=(paths::Tool::url(&entry.id)) { (entry.name) }
                        @if *status == Some(ConnectionStatus::Active) { " " (badge(Tone::Good, "Granted")) }
                        @if *status == Some(ConnectionStatus::Inactive) { " " (badge(Tone::Plain, "Granted, and off")) }
                        @if entry.held { " " (badge(Tone::Warning, "Held")) }
                        p .hint.brief { (words::first_line(&entry.description)) }
                    }
                } }
                td { (effect(entry.effect)) }
                td { span .clip title=(entry.origin.name) { (visit.name(&entry.origin.id, &entry.origin.name)) } }
                td data-label="Agents:" { (number(entry.holder_count)) }
                td data-label="Last used:" { (when(entry.last_used_at.as_deref())) }
            }
        }
    };
    let is_cut = is_search && total >= MOST_MATCHES as i64;
    let told =
        if is_cut { format!("The best {} matches", number(total)) } else { count(total, "tool") };
    let list = table(&["Tool", "Effect", "Connector", "Agents", "Last used"], rows);
    if !visit.may_change() {
        return html! { p .muted role="status" { (told) } (list) };
    }
    let verb = if visit.query().has("toolset") { "Add" } else { "Grant" };
    let memory = [
        visit.admin.workspace.id.as_str(),
        visit.query().get("agent"),
        visit.query().get("toolset"),
    ]
    .join("/");
    Form::new(visit, paths::ReviewTools::url()).wrap(html! {
        tool-selection .stack data-memory=(memory) {
            .selection-bar {
                label .check.scripted { input type="checkbox" data-whole-page; span { "This page" } }
                p .muted role="status" { (told) span data-selected {} }
                .actions {
                    button .quiet.small type="button" data-clear hidden { "Clear" }
                    button .small.primary data-needs-selection { (verb) " selected" }
                    button .small name="all" value="yes" { (verb) " all " (number(total)) }
                }
            }
            (list)
        }
    })
}
