//! The pins with which one agent has one toolset.

use super::grant::{placeholders, shown};
use crate::panel::fields::value_of;
use crate::panel::pages::prelude::*;
use crate::store::Pins;

/// The agent's label, the toolset's name, and the pins. Fails unless the agent has the toolset.
async fn granted(visit: &Visit, agent_id: &str, id: &str) -> Result<(String, String, Pins)> {
    let mut view = visit.admin.agent(agent_id).await?;
    let toolset = view.toolsets.into_iter().find(|toolset| toolset.id == id);
    let toolset = toolset.ok_or_else(|| Error::not_found("toolset of this agent"))?;
    Ok((view.label, toolset.name, view.toolset_pins.remove(id).unwrap_or_default()))
}

pub(crate) async fn page(
    paths::ToolsetPins { id, toolset_id }: paths::ToolsetPins,
    visit: Visit,
) -> Result<Screen> {
    let revision = Revision::read(&visit, Directory::Agents, &id).await?;
    let (agent, toolset, pins) = granted(&visit, &id, &toolset_id).await?;
    let mut initial = Fields::default();
    initial.add_pairs("pins", &pins.iter().map(|(name, value)| (name, shown(value))).collect());
    let form = Form::new(&visit, paths::ToolsetPins::url(&id, &toolset_id))
        .editing(&revision, initial)
        .class("card padded stack narrow");
    let form = form.wrap(html! {
        p .muted {
            "A pin fixes an argument in each of the toolset's tools that has it, later ones too. It does not limit a tool that lacks the argument. "
            (placeholders())
        }
        (form.pairs("pins", "Pins", "An argument's name, and its value.", false))
        (submit("Save the pins", "Saving", paths::Agent::url(&id)))
    });
    let title = format!("Pins on {toolset}");
    Ok(Screen::new(
        &title,
        html! { (Heading::under(paths::Agent::url(&id), &agent, &title)) (form) },
    ))
}

pub(crate) async fn save(
    paths::ToolsetPins { id, toolset_id }: paths::ToolsetPins,
    visit: Visit,
) -> Result<Reply> {
    let (_, toolset, stored) = granted(&visit, &id, &toolset_id).await?;
    let mut pins = Pins::new();
    for (name, typed) in visit.form.pairs("pins") {
        let field = format!("pins.{name}");
        if typed.trim().is_empty() {
            return Err(Error::invalid_field(field, "needs a value"));
        }
        // The tools' types may differ, and each converts text to its own number or boolean.
        let kind = if typed.starts_with(['[', '{']) { "any" } else { "string" };
        let untouched = stored.get(name).filter(|stored| shown(stored) == typed).cloned();
        let value = untouched.map_or_else(|| value_of(&field, typed, kind), Ok)?;
        if pins.insert(name.to_owned(), value).is_some() {
            return Err(Error::invalid_field(field, "its name stands twice"));
        }
    }
    let notice = format!("{toolset} has {}.", count(pins.len(), "pin"));
    visit.admin.grant_toolset(&id, &toolset_id, Some(pins)).await?;
    Ok(Reply::done(paths::Agent::url(&id), notice))
}
