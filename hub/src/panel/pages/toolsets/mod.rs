//! Toolsets: their tools, and the agents that have them.

pub(crate) mod rules;

use std::collections::HashSet;

use super::granting;
use super::prelude::*;
use crate::manage::toolsets::ToolsetChanges;
use crate::store::{EntryFilter, Toolset};

pub(crate) async fn list(_: paths::Toolsets, visit: Visit) -> Result<Screen> {
    let page = visit.admin.toolsets(&visit.paging()?).await?;
    let create = || offer(&visit, "primary", paths::NewToolset::url(), "Create a toolset");
    let rows = html! {
        @for toolset in &page.items {
            tr {
                td .main { a .name href=(paths::Toolset::url(&toolset.id)) { (visit.name(&toolset.id, &toolset.name)) } }
                td { (count(toolset.tool_count, "tool")) }
                td { (count(toolset.rules.len(), "rule")) }
                td .some { (links(&visit, paths::Agent::url, &toolset.agents)) }
            }
        }
    };
    let about =
        "Many tools, granted as one. A change to a toolset reaches every agent that has it.";
    let body = html! {
        (Heading { title: "Toolsets", about, actions: if page.items.is_empty() { html! {} } else { create() }, ..Heading::default() })
        @if page.items.is_empty() { (empty("No toolsets yet", "Make one for a role, such as all the reads of one connector.", create())) }
        @else { (table(&["Name", "Tools", "Rules", "Agents"], rows)) }
        (pager(&visit, page.next_cursor.as_deref()))
    };
    Ok(Screen::new("Toolsets", body))
}

pub(crate) async fn new(_: paths::NewToolset, visit: Visit) -> Result<Screen> {
    let form = Form::new(&visit, paths::NewToolset::url()).class("card padded stack narrow");
    let name =
        form.field("name", "Name").hint("You add its rules and tools next.").required().text();
    let form = form.wrap(html! { (name) (submit("Create", "Creating", paths::Toolsets::url())) });
    Ok(Screen::new(
        "Create a toolset",
        html! { (Heading::under(paths::Toolsets::url(), "Toolsets", "Create a toolset")) (form) },
    ))
}

fn named(visit: &Visit) -> ToolsetChanges {
    ToolsetChanges { name: Some(visit.form.get("name").to_owned()), ..ToolsetChanges::default() }
}

pub(crate) async fn create(_: paths::NewToolset, visit: Visit) -> Result<Reply> {
    let toolset = visit.admin.create_toolset(named(&visit)).await?;
    Ok(Reply::done(paths::Toolset::url(&toolset.id), format!("{} is created.", toolset.name)))
}

pub(crate) async fn rename(
    paths::RenameToolset { id }: paths::RenameToolset,
    visit: Visit,
) -> Result<Reply> {
    let toolset = visit.admin.update_toolset(&id, named(&visit)).await?;
    Ok(Reply::done(visit.here(), format!("{} is saved.", toolset.name)))
}

pub(crate) async fn page(paths::Toolset { id }: paths::Toolset, visit: Visit) -> Result<Screen> {
    let revision = Revision::read(&visit, Directory::Toolsets, &id).await?;
    let toolset = visit.admin.toolset(&id).await?;
    let name = visit.name(&id, &toolset.name);
    let mut others = visit.admin.names(Directory::Agents).await?;
    others.retain(|agent| toolset.agents.iter().all(|own| own.id != agent.id));
    let agents = html! {
        @if toolset.agents.is_empty() { p .muted { "No agent has it yet." } } @else {
            ul .card.items { @for agent in &toolset.agents { li {
                p { a .name href=(paths::Agent::url(&agent.id)) { (visit.name(&agent.id, &agent.name)) } }
                (offer(&visit, "small", paths::RevokeToolset::url(&agent.id, &id), "Revoke"))
            } } }
        }
    };
    let form = Form::new(&visit, paths::RenameToolset::url(&id))
        .editing(&revision, Fields::default().with("name", &toolset.name))
        .class("card padded stack");
    let actions = offer(&visit, "warns", paths::DeleteToolset::url(&id), "Delete");
    let body = html! {
        (Heading { actions, ..Heading::under(paths::Toolsets::url(), "Toolsets", &name) })
        (section("Agents", granting::toolset_form(&visit, ("toolsetId", &id), ("agentId", "Choose an agent"), &others), agents))
        (rules::list(&visit, &toolset).await?)
        (tools(&visit, &toolset).await?)
        (form.wrap(html! { (form.field("name", "Name").required().text()) .actions { button { "Rename" } } }))
    };
    Ok(Screen::new(&toolset.name, body))
}

async fn tools(visit: &Visit, toolset: &Toolset) -> Result<Markup> {
    let filter = EntryFilter { toolset_id: Some(toolset.id.clone()), ..EntryFilter::default() };
    let page = visit.admin.entries(&filter, &visit.paging()?).await?;
    let present: HashSet<_> = visit.admin.entry_ids(&filter).await?.into_iter().collect();
    let gone: Vec<_> =
        toolset.tool_ids.iter().filter(|id| !present.contains(*id)).map(String::as_str).collect();
    let remove = |ids: &str, name: &str| {
        let button = html! { button .small name="tools" value=(ids) aria-label={ "Remove " (name) } { "Remove" } };
        one_button(visit, paths::RemoveTools::url(&toolset.id), button)
    };
    let rows = html! {
        @for entry in &page.items {
            tr {
                td .main { a .name.mono href=(paths::Tool::url(&entry.id)) { (entry.name) } p .hint.brief { (entry.origin.name) } }
                td { (effect(entry.effect)) }
                @if toolset.tool_ids.binary_search(&entry.id).is_ok() { td { "By name" } td .end { .actions { (remove(&entry.id, &entry.name)) } } }
                @else { td { "By a rule" } td {} }
            }
        }
    };
    let body = html! {
        @if !gone.is_empty() {
            (prompt(Tone::Warning, format!("It names {} that left the catalog.", count(gone.len(), "tool")), remove(&gone.join(" "), "those")))
        }
        @if page.items.is_empty() { p .muted { "Add a rule, or add tools by name." } } @else { (table(&["Tool", "Effect", "Included", ""], rows)) }
        (pager(visit, page.next_cursor.as_deref()))
    };
    let add = offer(visit, "", paths::Catalog::url().with("toolset", &toolset.id), "Add tools");
    Ok(section(&count(toolset.tool_count, "tool"), add, body))
}

pub(crate) async fn remove_tools(path: paths::RemoveTools, visit: Visit) -> Result<Reply> {
    let removed: HashSet<_> = visit.form.get("tools").split(' ').collect();
    let without = |toolset: &Toolset| {
        let kept = toolset.tool_ids.iter().filter(|id| !removed.contains(id.as_str()));
        ToolsetChanges { tool_ids: Some(kept.cloned().collect()), ..ToolsetChanges::default() }
    };
    edit(&visit, &path.id, without).await
}

/// Asks first, if an agent would lose a tool by it.
async fn edit(
    visit: &Visit,
    id: &str,
    changes: impl Fn(&Toolset) -> ToolsetChanges,
) -> Result<Reply> {
    let toolset = visit.admin.toolset(id).await?;
    let agents = visit.admin.preview_toolset_update(id, changes(&toolset)).await?;
    let question = Question {
        title: "Take tools from agents?".to_owned(),
        back: (paths::Toolset::url(id), toolset.name),
        yes: "Remove from the toolset",
        losses: losses(visit, &agents),
    };
    if let Some(question) = question.unanswered(visit).filter(|_| !agents.is_empty()) {
        return Ok(question);
    }
    let toolset = visit.admin.edit_toolset(id, changes).await?;
    let notice = format!("{} now has {}.", toolset.name, count(toolset.tool_count, "tool"));
    Ok(Reply::done(paths::Toolset::url(id), notice))
}

async fn deletion(visit: &Visit, id: &str) -> Result<Question> {
    let name = visit.name(id, &visit.admin.toolset(id).await?.name);
    let agents = visit.admin.toolset_dependants(id).await?;
    Ok(Question {
        title: format!("Delete {name}?"),
        back: (paths::Toolset::url(id), name),
        yes: "Delete the toolset",
        losses: html! { p { "This cannot be undone. Its tools stay in the catalog." } (losses(visit, &agents)) },
    })
}

pub(crate) async fn ask_to_delete(path: paths::DeleteToolset, visit: Visit) -> Result<Screen> {
    Ok(deletion(&visit, &path.id).await?.screen(&visit))
}

pub(crate) async fn delete(path: paths::DeleteToolset, visit: Visit) -> Result<Reply> {
    let question = deletion(&visit, &path.id).await?;
    if let Some(question) = question.unanswered(&visit) {
        return Ok(question);
    }
    visit.admin.delete_toolset(&path.id).await?;
    Ok(Reply::done(paths::Toolsets::url(), format!("{} is deleted.", question.back.1)))
}
