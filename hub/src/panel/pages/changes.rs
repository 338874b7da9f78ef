//! What has changed in tools, and approving those that are held.

use super::prelude::*;
use crate::manage::install::ToolReport;
use crate::store::{ChangeStatus, Difference, ToolChange};

const MOST_REPORTED: usize = 100;
const STATUSES: [(&str, &str); 5] = [
    ("held", "Held"),
    ("approved", "Approved"),
    ("superseded", "Superseded"),
    ("reverted", "Reverted"),
    ("withdrawn", "Withdrawn"),
];

pub(crate) async fn list(_: paths::Changes, visit: Visit) -> Result<Screen> {
    let shown = visit.query().given("status").unwrap_or("held");
    let page = visit.admin.tool_changes(typed(shown.into())?, &visit.paging()?).await?;
    let about = "A granted tool that would do more than was granted is held: no agent can call it until a person approves.";
    let body = html! {
        (Heading { title: "Changes", about, ..Heading::default() })
        (tabs("Status", &STATUSES.map(|(status, name)| (paths::Changes::url().with("status", status), name, status == shown))))
        @for change in &page.items { (card(&visit, change)) }
        @if page.items.is_empty() {
            @if shown == "held" { (empty("Nothing is held", "A refresh, a newer document or an edit can hold a tool.", html! {})) }
            @else { (empty("None", &format!("No change has been {shown}."), html! {})) }
        }
        (pager(&visit, page.next_cursor.as_deref()))
    };
    Ok(Screen::new("Changes", body))
}

pub(crate) async fn page(paths::Change { id }: paths::Change, visit: Visit) -> Result<Screen> {
    let change = visit.admin.tool_change(&id).await?;
    Ok(Screen::new(
        "A change",
        html! { (Heading::under(paths::Changes::url(), "Changes", "A change")) (card(&visit, &change)) },
    ))
}

fn card(visit: &Visit, change: &ToolChange) -> Markup {
    let status = match change.status {
        ChangeStatus::Held => badge(Tone::Warning, "Held"),
        ChangeStatus::Approved => badge(Tone::Good, "Approved"),
        ChangeStatus::Superseded => badge(Tone::Plain, "Superseded"),
        ChangeStatus::Reverted => badge(Tone::Plain, "Reverted"),
        ChangeStatus::Withdrawn => badge(Tone::Plain, "Withdrawn"),
    };
    html! {
        article .card.padded.stack {
            div {
                .title { h2 .mono { a href=(paths::Tool::url(&change.tool_id)) { (change.name) } } (status) }
                p .hint {
                    a href=(paths::Connector::url(&change.connector_id)) { (visit.name(&change.connector_id, &change.connector_name)) } " · held " (when(Some(&change.created_at)))
                    @if let Some(name) = &change.approved_by { " · approved by " (name) }
                    @if let Some(time) = &change.approved_at { " " (when(Some(time))) }
                }
            }
            p { strong { @for reason in &change.reasons { (words::sentence(reason)) " " } } }
            (differences(&change.differences))
            p { @if change.agents.is_empty() { "No agent holds it now." } @else { "It reaches " (links_among(visit, paths::Agent::url, &change.agents, change.agent_count)) "." } }
            @if change.status == ChangeStatus::Withdrawn {
                p .muted { "The tool has left the catalog, or no agent has it. It is held again if that changes." }
            }
            @if change.status == ChangeStatus::Held {
                (one_button(visit, paths::Change::url(&change.id), html! { button .primary aria-label={ "Approve " (change.name) } { "Approve" } }))
            }
        }
    }
}

fn differences(all: &[Difference]) -> Markup {
    html! {
        @if !all.is_empty() {
            ul .diff { @for difference in all { li {
                @if difference.breaking { (badge(Tone::Bad, "Breaking")) } @else { (badge(Tone::Plain, "Compatible")) }
                span { @if let Some(path) = &difference.path { code { (path) } " " } (difference.message) }
            } } }
        }
    }
}

pub(crate) async fn approve(paths::Change { id }: paths::Change, visit: Visit) -> Result<Reply> {
    let change = visit.admin.approve_tool_change(&id).await?;
    Ok(Reply::done(visit.here(), format!("The change to {} is approved.", change.name)))
}

/// What a refresh or an edit changed, the gravest first.
pub(super) fn report(visit: &Visit, changes: &[ToolReport]) -> Markup {
    let mut changes: Vec<_> = changes.iter().collect();
    changes.sort_by_key(|tool| {
        (tool.held_change_id.is_none(), !tool.breaking, tool.agents.is_empty())
    });
    let list = html! {
        ul .card.items {
            @for tool in changes.iter().take(MOST_REPORTED) { li {
                .stack.tight {
                    p { code { (tool.name) } @if !tool.agents.is_empty() { span .muted { " reaches " (links_among(visit, paths::Agent::url, &tool.agents, tool.agent_count)) } } }
                    (differences(&tool.differences))
                }
                @if let Some(id) = &tool.held_change_id { (badge(Tone::Warning, "Held")) a .button.small href=(paths::Change::url(id)) { "Review" } }
            } }
            @if changes.len() > MOST_REPORTED { li .muted { "And " (count(changes.len() - MOST_REPORTED, "more tool")) "." } }
        }
    };
    html! { @if !changes.is_empty() { (section(&format!("{} changed", count(changes.len(), "tool")), html! {}, list)) } }
}
