//! Who did what.

use jiff::{SignedDuration, Timestamp};

use super::prelude::*;
use crate::store::{Activity, ActivityFilter, ActivityKind, ActorKind, Named};
use crate::text::label;

const KINDS: [(&str, &str); 3] =
    [("call", "Calls"), ("refusal", "Refusals"), ("change", "Changes")];
const OUTCOMES: [(&str, &str); 4] = [
    ("ok", "Went well"),
    ("failed", "Failed in any way"),
    ("error", "The remote's error"),
    ("cancelled", "Cancelled"),
];
/// Stands in `actorId` for the hub itself, which has no id.
const HUB: &str = "hub";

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
    let mut filter: ActivityFilter =
        query.typed(&["kind", "agentId", "connectorId", "toolId", "actorId", "outcome"])?;
    filter.actor = filter.actor_id.take_if(|id| id == HUB).map(|_| ActorKind::Hub);
    Ok(ActivityFilter { since, until, ..filter })
}

/// Each key and each agent. A person, and one that is gone, is known by their rows.
async fn actors(visit: &Visit, agents: &[Named], rows: &[Activity]) -> Result<Vec<Named>> {
    let named = |id: &str, name| Named { id: id.to_owned(), name };
    let keys = visit.admin.keys().await?;
    let keys = keys.iter().map(|key| named(&key.id, format!("Key: {}", key.label)));
    let agents = agents.iter().map(|agent| named(&agent.id, format!("Agent: {}", agent.name)));
    let mut all: Vec<_> = keys.chain([named(HUB, "The hub".to_owned())]).chain(agents).collect();
    let gone = visit.query().given("actorId").filter(|id| all.iter().all(|one| one.id != *id));
    let name = |id, row: &Activity| match row.actor {
        ActorKind::Person => format!("Person: {}", row.actor_name),
        _ => label(&row.actor_name, id, true),
    };
    all.extend(gone.zip(rows.first()).map(|(id, row)| named(id, name(id, row))));
    Ok(all)
}

pub(crate) async fn page(_: paths::Activity, visit: Visit) -> Result<Screen> {
    let (admin, query) = (&visit.admin, visit.query());
    let page = admin.activity(&filter(query)?, &visit.paging()?).await?;
    let (agents, connectors) =
        (admin.names(Directory::Agents).await?, admin.names(Directory::Connectors).await?);
    let tool = page.items.iter().find_map(|row| row.tool_name.as_deref()).unwrap_or("One tool");
    let actors = actors(&visit, &agents, &page.items).await?;
    let (outcome, mut outcomes) = (query.get("outcome"), OUTCOMES.to_vec());
    let code = words::spoken(outcome);
    if !outcome.is_empty() && outcomes.iter().all(|(known, _)| *known != outcome) {
        outcomes.push((outcome, &code));
    }
    let controls = html! {
        (lists::choice(&visit, "kind", "Kind", "All kinds", &KINDS))
        (lists::choice(&visit, "actorId", "Who", "By anyone", &lists::choices(&actors)))
        (lists::choice(&visit, "outcome", "Outcome", "All outcomes", &outcomes))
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
            @else { (table(&["What", "Who", "Outcome", "Took", "Time (UTC)"], html! { @for one in &page.items { (row(&visit, one, &page.items)) } })) }
            (pager(&visit, page.next_cursor.as_deref()))
        }
    };
    Ok(Screen::new("Activity", body))
}

/// The name in a row may also be that of a key or an agent that is gone, which only the rows know.
fn actor(visit: &Visit, one: &Activity, rows: &[Activity]) -> Markup {
    let id = one.actor_id.as_deref().unwrap_or(HUB);
    let is_namesake =
        |row: &Activity| row.actor_name == one.actor_name && row.actor_id != one.actor_id;
    let name = match one.actor_id.is_some() && rows.iter().any(is_namesake) {
        true => label(&one.actor_name, id, true),
        false => visit.name(id, &one.actor_name),
    };
    html! { a .clip title=(name) href=(paths::Activity::url().with("actorId", id)) { (name) } }
}

fn action(one: &Activity) -> String {
    match one.action.as_str() {
        "gain_tools" => "Gained tools".to_owned(),
        "lose_tools" => "Lost tools".to_owned(),
        operation => words::spoken(operation),
    }
}

fn row(visit: &Visit, one: &Activity, rows: &[Activity]) -> Markup {
    let called = one.tool_name.as_ref().filter(|_| one.action == "call_tool");
    let agent = one.agent_name.as_ref().filter(|_| one.actor != ActorKind::Agent);
    let agent = agent.map(|name| visit.name(one.agent_id.as_deref().unwrap_or_default(), name));
    let agent = agent.map(|name| if called.is_some() { format!("as {name}") } else { name });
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
                    (None, _) => span .name { (action(one)) },
                }
                p .hint { (about.join(" · ")) }
            }
            td { (actor(visit, one, rows)) }
            td {
                (badge(tone, &if one.kind == ActivityKind::Change { "Changed".to_owned() } else { words::spoken(&one.outcome) }))
                @if let Some(status) = one.http_status { " " small { (status) } }
            }
            td { (number(one.duration_ms)) " ms" }
            td { time datetime=(one.at) title=(one.at) { (time.unwrap_or_default()) } }
        }
    }
}
