//! An agent's toolsets and tools, and trimming it to those that it uses.

use std::collections::BTreeSet;

use super::grant;
use crate::manage::activity::{Period, Usage};
use crate::panel::pages::granting;
use crate::panel::pages::prelude::*;
use crate::store::{ConnectionStatus, Grant, GrantFilter, Pins};

const SHOWN: [(&str, &str); 3] = [("on", "On"), ("off", "Off"), ("orphaned", "Left the catalog")];

pub(crate) async fn page(paths::Agent { id }: paths::Agent, visit: Visit) -> Result<Screen> {
    let (admin, show) = (&visit.admin, visit.query().get("show"));
    let (view, usage) = (admin.agent(&id).await?, admin.usage(&id, Period::default()).await?);
    let filter = GrantFilter {
        name: visit.query().given("name").map(str::to_owned),
        status: [("on", ConnectionStatus::Active), ("off", ConnectionStatus::Inactive)]
            .into_iter()
            .find_map(|(name, status)| (name == show).then_some(status)),
        tool_exists: (show == "orphaned").then_some(false),
    };
    let page = admin.agent_tools(&id, &filter, &visit.paging()?).await?;
    let mut others = admin.names(Directory::Toolsets).await?;
    others.retain(|toolset| view.toolsets.iter().all(|own| own.id != toolset.id));

    let is_empty = page.items.is_empty() && visit.query().encoded().is_empty();
    let grant =
        || offer(&visit, "primary", paths::Catalog::url().with("agent", &id), "Grant tools");
    let tools = html! {
        @if is_empty {
            (empty("It has no tools", "Grant it tools from the catalog, or a toolset.", grant()))
        } @else {
            @if 0 < usage.used && usage.used < usage.total {
                (prompt(Tone::Plain, used(&usage), offer(&visit, "small", paths::TrimAgent::url(&id), "Keep only those")))
            }
            (lists::filters(&visit, &[], html! { (lists::search(&visit, "name", "Find a tool")) (lists::choice(&visit, "show", "Show", "All tools", &SHOWN)) }))
            #results .stack data-live {
                @if page.items.is_empty() { (lists::no_match(paths::Agent::url(&id))) }
                @else { (table(&["Tool", "Effect", "Granted", "Last used", ""], html! { @for one in &page.items { (row(&visit, &id, one)) } })) }
                (pager(&visit, page.next_cursor.as_deref()))
            }
        }
    };
    let toolsets = html! {
        @if view.toolsets.is_empty() { p .muted { "None. A toolset grants many tools as one, later ones too." } } @else {
            ul .card.items { @for toolset in &view.toolsets { li {
                p {
                    a .name href=(paths::Toolset::url(&toolset.id)) { (visit.name(&toolset.id, &toolset.name)) }
                    span .hint { (pinned(view.toolset_pins.get(&toolset.id))) }
                }
                .actions {
                    (offer(&visit, "small", paths::ToolsetPins::url(&id, &toolset.id), "Set pins"))
                    (offer(&visit, "small", paths::RevokeToolset::url(&id, &toolset.id), "Revoke"))
                }
            } } }
        }
    };
    let body = html! {
        (section("Toolsets", granting::toolset_form(&visit, ("agentId", &id), ("toolsetId", "Choose a toolset"), &others), toolsets))
        (section(&format!("It can call {}", count(view.tool_count, "tool")), if is_empty { html! {} } else { grant() }, tools))
    };
    Ok(super::framed(&visit, &view, paths::Agent::url(&id), body))
}

fn row(visit: &Visit, agent_id: &str, grant: &Grant) -> Markup {
    let address = paths::Grant::url(agent_id, &grant.tool_id);
    html! {
        tr {
            td .main {
                a .name.mono href=(address) { (grant.known_as) } (grant::badges(grant))
                p .hint.brief { (visit.name(&grant.connector_id, &grant.connector_name)) (pinned(grant.toolset_pins.values().chain([&grant.pins]))) }
            }
            td { (effect(grant.effect)) }
            td .some { (grant::reasons(visit, grant)) }
            td data-label="Last used:" { (when(grant.last_used_at.as_deref())) }
            td .end { .actions {
                @if grant.tool_exists { (offer(visit, "small", address.clone(), "Pins")) }
                (grant::switch(visit, agent_id, grant, "small"))
            } }
        }
    }
}

fn pinned<'a>(all: impl IntoIterator<Item = &'a Pins>) -> String {
    let names = BTreeSet::from_iter(all.into_iter().flat_map(Pins::keys).map(String::as_str));
    match names.is_empty() {
        true => String::new(),
        false => format!(" · pinned: {}", Vec::from_iter(names).join(", ")),
    }
}

fn used(Usage { days, used, total, .. }: &Usage) -> String {
    format!("It used {} of {} in {days} days.", number(used), count(total, "tool"))
}

async fn trimming(visit: &Visit, id: &str) -> Result<Question> {
    let (view, usage) =
        (visit.admin.agent(id).await?, visit.admin.usage(id, Period::default()).await?);
    let away = usage.unused.len() - (usage.total - usage.used);
    Ok(Question {
        title: "Keep only the tools that it uses?".to_owned(),
        back: (paths::Agent::url(id), view.label),
        yes: "Turn the others off",
        losses: html! {
            p {
                (used(&usage)) " This turns off " (count(usage.unused.len(), "tool"))
                @if away > 0 { ", counting " (number(away)) " that left the catalog" } ":"
            }
            (all_tool_chips(&usage.unused.iter().map(|tool| &tool.name).collect::<Vec<_>>()))
            p .muted { "You can turn each on again. Calls from the playground do not count as use." }
        },
    })
}

pub(crate) async fn ask_to_trim(path: paths::TrimAgent, visit: Visit) -> Result<Screen> {
    Ok(trimming(&visit, &path.id).await?.screen(&visit))
}

pub(crate) async fn trim(paths::TrimAgent { id }: paths::TrimAgent, visit: Visit) -> Result<Reply> {
    if let Some(question) = trimming(&visit, &id).await?.unanswered(&visit) {
        return Ok(question);
    }
    let Usage { used, total, .. } = visit.admin.trim_agent(&id, Period::default()).await?;
    let notice = format!("Kept {} of {}.", number(used), count(total, "tool"));
    Ok(Reply::done(paths::Agent::url(&id), notice))
}
