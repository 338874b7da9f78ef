//! Who did what.

use jiff::{SignedDuration, Timestamp};

use super::prelude::*;
use crate::store::{Activity, ActivityFilter, ActivityKind, ActorKind};

const KINDS: [(&str, &str); 3] =
    [("call", "Calls"), ("refusal", "Refusals"), ("change", "Changes")];

/// `from` and `to` are whole days in UTC, and both are included.
pub(super) fn filter(query: &Fields) -> Result<ActivityFilter> {
    let start_of = |name: &str, days_later: i64| -> Result<Option<Timestamp>> {
        let start = |day| {
            format!("{day}T00:00:00Z")
                .parse::<Timestamp>()?
                .checked_add(SignedDuration::from_hours(24 * days_later))
        };
        query
            .given(name)
            .map(start)
            .transpose()
            .map_err(|_| Error::invalid_field(name, "must be a day, such as 2031-03-04"))
    };
    let (since, until) = (start_of("from", 0)?, start_of("to", 1)?);
    Ok(ActivityFilter {
        since,
        until,
        ..query.typed(&["kind", "agentId", "connectorId", "toolId"])?
    })
}

pub(crate) async fn page(_: paths::Activity, visit: Visit) -> Result<Screen> {
    let (admin, query) = (&visit.admin, visit.query());
    let page = admin.activity(&filter(query)?, &visit.paging()?).await?;
    let (agents, connectors) =
        (admin.names(Directory::Agents).await?, admin.names(Directory::Connectors).await?);
    let tool = page.items.iter().find_map(|row| row.tool_name.as_deref()).unwrap_or("One tool");
    let controls = html! {
        (lists::choice(&visit, "kind", "Kind", "All kinds", &KINDS))
        (lists::choice(&visit, "agentId", "Agent", "All agents", &lists::choices(&agents)))
        (lists::choice(&visit, "connectorId", "Connector", "All connectors", &lists::choices(&connectors)))
        @if let Some(id) = query.given("toolId") { (lists::choice(&visit, "toolId", "Tool", "All tools", &[(id, tool)])) }
        @for (name, label) in [("from", "From"), ("to", "To")] {
            label .dated { span { (label) } input type="date" name=(name) value=(query.get(name)); }
        }
    };
    let export = Address { query: query.clone(), ..paths::Export::url() }.with("cursor", "");
    let actions = html! { a #export .button href=(export) data-live { "Export as CSV" } };
    let about =
        "Every call, refusal and change, newest first. It never holds an argument or an answer.";
    let body = html! {
        (Heading { title: "Activity", about, actions, ..Heading::default() })
        (lists::filters(&visit, &[], controls))
        #results .stack data-live {
            @if page.items.is_empty() { (lists::no_match(paths::Activity::url())) }
            @else { (table(&["What", "Who", "Outcome", "Took", "Time (UTC)"], html! { @for one in &page.items { (row(one)) } })) }
            (pager(&visit, page.next_cursor.as_deref()))
        }
    };
    Ok(Screen::new("Activity", body))
}

fn row(one: &Activity) -> Markup {
    let called = one.tool_name.as_ref().filter(|_| one.action == "call_tool");
    let agent = one.agent_name.as_ref().filter(|_| one.actor != ActorKind::Agent);
    let agent =
        agent.map(|name| if called.is_some() { format!("as {name}") } else { name.clone() });
    let about = [
        agent.as_ref(),
        one.connector_name.as_ref(),
        one.tool_name.as_ref().filter(|_| called.is_none()),
        one.detail.as_ref(),
    ];
    let about: Vec<_> = about.into_iter().flatten().map(String::as_str).collect();
    let tone = match (one.kind, one.outcome.as_str()) {
        (ActivityKind::Change, _) => Tone::Plain,
        (_, "ok") => Tone::Good,
        (ActivityKind::Refusal, _) => Tone::Warning,
        _ => Tone::Bad,
    };
    let time = one.at.parse::<Timestamp>().map(|at| at.strftime("%b %-d, %H:%M:%S").to_string());
    html! {
        tr {
            td .main {
                @match (called, &one.tool_id) {
                    (Some(name), Some(id)) => a .name.mono href=(paths::Activity::url().with("toolId", id)) { (name) },
                    (Some(name), None) => span .name.mono { (name) },
                    (None, _) => span .name { (spoken(&one.action)) },
                }
                p .hint { (about.join(" · ")) }
            }
            td { span .clip title=(one.actor_name) { (one.actor_name) } }
            td {
                (badge(tone, &if one.kind == ActivityKind::Change { "Changed".to_owned() } else { spoken(&one.outcome) }))
                @if let Some(status) = one.http_status { " " small { (status) } }
            }
            td { (number(one.duration_ms)) " ms" }
            td { time datetime=(one.at) title=(one.at) { (time.unwrap_or_default()) } }
        }
    }
}

/// An operation's id or a code, as words.
fn spoken(name: &str) -> String {
    let word = |word: &str| match word {
        "mcp" | "api" | "ok" => word.to_uppercase(),
        "oauth" => "sign-in".to_owned(),
        _ => word.to_owned(),
    };
    words::capital(&name.to_lowercase().split('_').map(word).collect::<Vec<_>>().join(" "))
}
