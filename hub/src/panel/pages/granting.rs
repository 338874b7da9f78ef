//! Granting many tools at once, and granting and revoking toolsets.

use std::collections::HashSet;

use toolsmith_runtime::Effect;

use super::catalog;
use super::prelude::*;
use crate::manage::connections::NewConnections;
use crate::manage::toolsets::ToolsetChanges;
use crate::store::{ConnectionStatus, Entry, GrantFilter, Named, Paging};

/// Whom the catalog is being browsed for.
pub(super) enum Target {
    Agent(Named),
    Toolset(Named),
}

impl Target {
    pub(super) async fn of(visit: &Visit) -> Result<Option<Self>> {
        Ok(match (visit.query().given("agent"), visit.query().given("toolset")) {
            _ if !visit.may_change() => None,
            (Some(id), _) => {
                let agent = visit.admin.agent(id).await?.agent;
                Some(Self::Agent(Named { name: visit.name(id, &agent.name), id: agent.id }))
            }
            (None, Some(id)) => {
                let toolset = visit.admin.toolset(id).await?;
                Some(Self::Toolset(Named { name: visit.name(id, &toolset.name), id: toolset.id }))
            }
            (None, None) => None,
        })
    }

    pub(super) fn named(&self) -> &Named {
        let (Self::Agent(named) | Self::Toolset(named)) = self;
        named
    }

    pub(super) fn address(&self) -> Address {
        match self {
            Self::Agent(agent) => paths::Agent::url(&agent.id),
            Self::Toolset(toolset) => paths::Toolset::url(&toolset.id),
        }
    }

    pub(super) fn title(&self) -> &'static str {
        if matches!(self, Self::Agent(_)) { "Grant tools" } else { "Add tools" }
    }
}

/// Shows what was selected, by its effect. The next form names each tool, so that what is granted is
/// what was shown, whatever has joined the catalog since.
pub(crate) async fn review(_: paths::ReviewTools, visit: Visit) -> Result<Reply> {
    let admin = &visit.admin;
    let ids = match visit.form.has("all") {
        true => admin.entry_ids(&catalog::filter(visit.query())?).await?,
        false => visit.form.all("tool").to_vec(),
    };
    let entries = admin.entries_with_ids(&ids).await?;
    if entries.is_empty() {
        return Err(Error::invalid("Select at least one tool"));
    }
    let target = Target::of(&visit).await?.map(|target| target.named().id.clone());
    let groups = [
        ("Agents", "agent", admin.names(Directory::Agents).await?),
        ("Toolsets", "toolset", admin.names(Directory::Toolsets).await?),
    ];
    let ids: Vec<_> = entries.iter().map(|entry| entry.id.as_str()).collect();
    let title = format!("Grant {}", count(ids.len(), "tool"));
    let fields = html! {
        (hidden("tools", &ids.join(" ")))
        @for kind in Effect::ALL.into_iter().rev() { (of_effect(kind, &entries)) }
        @if groups.iter().all(|(.., all)| all.is_empty()) {
            (prompt(Tone::Plain, "There is no agent to grant them to yet.", offer(&visit, "small primary", paths::NewAgent::url(), "Create an agent")))
        } @else {
            .field {
                label for="target" { "Give them to" }
                select #target name="target" required {
                    option value="" { "Choose an agent or a toolset" }
                    @for (label, kind, all) in groups.iter().filter(|(.., all)| !all.is_empty()) {
                        optgroup label=(label) { @for one in all {
                            option value={ (kind) " " (one.id) } selected[target.as_ref() == Some(&one.id)] { (one.name) }
                        } }
                    }
                }
            }
            p .hint { "A tool that is turned off for an agent stays off, and pins stay as they are." }
            .actions {
                button .primary data-progress="Granting" data-ends-selection { (title) }
                a .button.quiet href=(visit.here()) { "Cancel" }
            }
        }
    };
    let form =
        Form::new(&visit, paths::GrantTools::url()).class("card padded stack narrow").wrap(fields);
    Ok(Reply::Asked(Screen::new(
        &title,
        html! { (Heading::under(visit.here(), "Catalog", &title)) (form) },
    )))
}

fn of_effect(kind: Effect, entries: &[Entry]) -> Markup {
    let names: Vec<_> =
        entries.iter().filter(|entry| entry.effect == kind).map(|entry| &entry.name).collect();
    html! {
        @if !names.is_empty() {
            .stack.tight {
                p { (effect(kind)) " " strong { (count(names.len(), "tool")) } }
                (all_tool_chips(&names))
            }
        }
    }
}

pub(crate) async fn grant(_: paths::GrantTools, visit: Visit) -> Result<Reply> {
    let tool_ids: Vec<_> = visit.form.get("tools").split(' ').map(str::to_owned).collect();
    let tools = count(tool_ids.len(), "tool");
    match visit.form.get("target").split_once(' ') {
        Some(("agent", id)) => {
            let off = count_off(&visit, id, &tool_ids).await?;
            let view = visit.admin.connect_tools(id, NewConnections { tool_ids }).await?;
            let mut notice = format!("Granted {tools} to {}.", view.label);
            if off > 0 {
                notice += &format!(" What was turned off stays off: {}.", count(off, "tool"));
            }
            Ok(Reply::done(paths::Agent::url(id), notice))
        }
        Some(("toolset", id)) => {
            let toolset = visit.admin.edit_toolset(id, |toolset| ToolsetChanges {
                tool_ids: Some([&toolset.tool_ids[..], &tool_ids].concat()),
                ..ToolsetChanges::default()
            });
            let notice = format!("Added {tools} to {}.", toolset.await?.name);
            Ok(Reply::done(paths::Toolset::url(id), notice))
        }
        _ => Err(Error::invalid("Choose an agent or a toolset")),
    }
}

/// How many of these the agent has, turned off.
async fn count_off(visit: &Visit, agent_id: &str, tool_ids: &[String]) -> Result<usize> {
    let filter = GrantFilter { status: Some(ConnectionStatus::Inactive), ..GrantFilter::default() };
    let (sought, mut cursor, mut off) = (HashSet::<_>::from_iter(tool_ids), Some(String::new()), 0);
    while let Some(after) = cursor {
        let page = visit.admin.agent_tools(agent_id, &filter, &Paging::new(1000, after)?).await?;
        off += page.items.iter().filter(|grant| sought.contains(&grant.tool_id)).count();
        cursor = page.next_cursor;
    }
    Ok(off)
}

/// A form for either side's page. `fixed` is that side's field and id, and `free` the other's field
/// and label.
pub(super) fn toolset_form(
    visit: &Visit,
    fixed: (&str, &str),
    free: (&str, &str),
    choices: &[Named],
) -> Markup {
    html! {
        @if !choices.is_empty() {
            (one_button(visit, paths::GrantToolset::url(), html! {
                (hidden(fixed.0, fixed.1))
                select name=(free.0) aria-label=(free.1) required { option value="" { (free.1) } (lists::options(&lists::choices(choices), "")) }
                button { "Grant" }
            }))
        }
    }
}

pub(crate) async fn grant_toolset(_: paths::GrantToolset, visit: Visit) -> Result<Reply> {
    let view = visit
        .admin
        .grant_toolset(visit.form.get("agentId"), visit.form.get("toolsetId"), None)
        .await?;
    Ok(Reply::done(
        visit.here(),
        format!("{} can now call {}.", view.label, count(view.tool_count, "tool")),
    ))
}

async fn revocation(visit: &Visit, agent_id: &str, id: &str) -> Result<Question> {
    let (agent, toolset) = (visit.admin.agent(agent_id).await?, visit.admin.toolset(id).await?);
    let mut dependants = visit.admin.toolset_dependants(id).await?;
    dependants.retain(|one| one.id == agent_id);
    Ok(Question {
        title: format!("Revoke {}?", visit.name(id, &toolset.name)),
        back: (paths::Agent::url(agent_id), agent.label),
        yes: "Revoke the toolset",
        losses: html! {
            (losses(visit, &dependants))
            p .muted { "It keeps those that it also has directly, or by another toolset. The others' pins go with them, and this toolset's pins end for all." }
        },
    })
}

pub(crate) async fn ask_to_revoke(path: paths::RevokeToolset, visit: Visit) -> Result<Screen> {
    Ok(revocation(&visit, &path.id, &path.toolset_id).await?.screen(&visit))
}

pub(crate) async fn revoke_toolset(path: paths::RevokeToolset, visit: Visit) -> Result<Reply> {
    let paths::RevokeToolset { id, toolset_id } = path;
    if let Some(question) = revocation(&visit, &id, &toolset_id).await?.unanswered(&visit) {
        return Ok(question);
    }
    let agents = visit.admin.revoke_toolset(&id, &toolset_id).await?.agents;
    let lost = count(agents.iter().map(|one| one.tool_count).sum::<i64>(), "tool");
    Ok(Reply::done(paths::Agent::url(&id), format!("The toolset is revoked, and with it {lost}.")))
}
