//! One tool: what it takes, and who holds it.

use serde_json::Value;

use crate::manage::catalog::EntryDetails;
use crate::panel::pages::prelude::*;
use crate::store::{ConnectionStatus, Holder};

pub(crate) async fn page(paths::Tool { id }: paths::Tool, visit: Visit) -> Result<Screen> {
    let EntryDetails { entry, title, route, input_schema, output_schema, annotations } =
        visit.admin.entry(&id).await?;
    let holders = visit.admin.holders(&id, &visit.paging()?).await?;
    let heading = Heading {
        badges: html! { (effect(entry.effect)) @if entry.held { (badge(Tone::Warning, "Held")) } },
        actions: one_button(
            &visit,
            paths::ReviewTools::url(),
            html! { (hidden("tool", &id)) button .primary { "Grant" } },
        ),
        ..Heading::under(paths::Catalog::url(), "Catalog", &entry.name)
    };
    let known = [
        ("Title", html! { @if !entry.description.starts_with(&title) { (title) } }),
        (
            "Description",
            html! { @if !entry.description.is_empty() { span .lines { (entry.description) } } },
        ),
        ("Request", html! { @if let Some(route) = route { code { (route) } } }),
        (
            "Connector",
            html! { a href=(paths::Connector::url(&entry.origin.id)) { (entry.origin.name) } },
        ),
        ("Service", html! { (entry.service) }),
        (
            "Last used",
            html! { (when(entry.last_used_at.as_deref())) " · " a href=(paths::Activity::url().with("toolId", &id)) { "See its activity" } },
        ),
    ];
    let arguments = html! {
        @for parameter in &entry.parameters {
            tr {
                td .key { code { (parameter.name) } }
                td { (parameter.kind.replace('|', " or ")) @if parameter.required { ", required" } }
                td .main.lines { (text(&input_schema["properties"][&parameter.name]["description"])) }
            }
        }
    };
    let schemas: [(&str, Option<Value>); 3] = [
        ("Input schema", Some(input_schema)),
        ("Output schema", output_schema),
        ("Annotations", annotations),
    ];
    let body = html! {
        (heading)
        @if entry.held {
            (prompt(Tone::Warning, "It has changed, and no agent can call it until a person approves.", html! { a .button.small href=(paths::Changes::url()) { "See the change" } }))
        }
        (facts(&known))
        (section("Arguments", html! {}, html! {
            @if entry.parameters.is_empty() { p .muted { "It takes none." } } @else { (table(&["Name", "Type", "Description"], arguments)) }
            @for (name, json) in schemas {
                @if let Some(json) = json { details .card.padded { summary { (name) } (code("JSON", &format!("{json:#}"))) } }
            }
        }))
        (section("Agents that hold it", html! {}, html! {
            @if holders.items.is_empty() { p .muted { "None yet." } }
            @else { (table(&["Agent", "Known as", "Granted", "Last used"], html! { @for holder in &holders.items { (row(&visit, &id, holder)) } })) }
            (pager(&visit, holders.next_cursor.as_deref()))
        }))
    };
    Ok(Screen::new(&entry.name, body))
}

fn row(visit: &Visit, tool_id: &str, holder: &Holder) -> Markup {
    html! {
        tr {
            td .main {
                a .name href=(paths::Grant::url(&holder.agent_id, tool_id)) { (visit.name(&holder.agent_id, &holder.name)) }
                @if holder.status == ConnectionStatus::Inactive { " " (badge(Tone::Plain, "Off")) }
            }
            td { code .clip title=(holder.known_as) { (holder.known_as) } }
            td { @if holder.is_connected { "Directly" } @else { "By a toolset" } }
            td data-label="Last used:" { (when(holder.last_used_at.as_deref())) }
        }
    }
}
