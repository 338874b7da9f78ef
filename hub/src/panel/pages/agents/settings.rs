//! Renaming, pausing and deleting an agent, and replacing its key.

use crate::manage::agents::{AgentChanges, Rotation};
use crate::panel::pages::prelude::*;
use crate::store::AgentStatus;

const GRACES: [(&str, &str); 4] =
    [("0", "At once"), ("3600", "In an hour"), ("86400", "In a day"), ("604800", "In a week")];

pub(crate) async fn page(
    paths::AgentSettings { id }: paths::AgentSettings,
    visit: Visit,
) -> Result<Screen> {
    let revision = Revision::read(&visit, Directory::Agents, &id).await?;
    let view = visit.admin.agent(&id).await?;
    let people = super::people::form(&visit, &view, &revision).await?;
    let initial = Fields::default()
        .with("name", &view.agent.name)
        .with("scripts", if view.agent.scripts { "yes" } else { "" });
    let general = Form::new(&visit, paths::AgentSettings::url(&id))
        .editing(&revision, initial)
        .class("card padded stack narrow");
    let key = Form::new(&visit, paths::AgentKey::url(&id))
        .editing(&revision, Fields::default())
        .class("card padded stack narrow");
    let body = html! {
        (general.wrap(html! { h2 { "General" } (super::name_and_scripts(&general)) .actions { button .primary { "Save" } } }))
        (people)
        (super::guards::form(&visit, &view.agent, &revision))
        (key.wrap(html! {
            h2 { "Key" }
            (key.field("graceSeconds", "The old key ends").hint("From then on, clients that still have it are refused.").select(&GRACES))
            @if view.agent.old_key_until.is_some() {
                p { strong { "Replacing the key again ends the previous one at once," } " whatever you choose here." }
            }
            .actions { button { "Replace the key" } }
        }))
        .card.padded.stack.narrow {
            h2 { "Delete" }
            p .muted { "To stop it only for a while, pause it." }
            .actions { (offer(&visit, "warns", paths::DeleteAgent::url(&id), "Delete the agent")) }
        }
    };
    Ok(super::framed(&visit, &view, paths::AgentSettings::url(&id), body))
}

pub(crate) async fn save(
    paths::AgentSettings { id }: paths::AgentSettings,
    visit: Visit,
) -> Result<Reply> {
    let (name, scripts) =
        (Some(visit.form.get("name").to_owned()), Some(visit.form.has("scripts")));
    let view = visit
        .admin
        .update_agent(&id, AgentChanges { name, scripts, ..AgentChanges::default() })
        .await?;
    Ok(Reply::done(visit.here(), format!("{} is saved.", view.label)))
}

pub(crate) async fn set_status(
    paths::AgentStatus { id }: paths::AgentStatus,
    visit: Visit,
) -> Result<Reply> {
    let agent = visit.admin.update_agent(&id, visit.form.typed(&["status"])?).await?.agent;
    let now = if agent.status == AgentStatus::Paused {
        "is paused, and its requests are refused"
    } else {
        "is active"
    };
    Ok(Reply::done(visit.here(), format!("{} {now}.", agent.name)))
}

pub(crate) async fn rotate(paths::AgentKey { id }: paths::AgentKey, visit: Visit) -> Result<Reply> {
    let grace_seconds = visit
        .form
        .get("graceSeconds")
        .parse()
        .map_err(|_| Error::invalid_field("graceSeconds", "choose one"))?;
    let made = visit.admin.rotate_agent_key(&id, Rotation { grace_seconds }).await?;
    let old_keys = html! {
        @match &made.holder.agent.old_key_until {
            Some(end) => { "The old key works until " (words::minute(end)) "." },
            None => "The old key has ended.",
        }
        @if let Some(end) = &made.holder.ended_grace_until {
            " The key before it, which was to work until " (words::minute(end)) ", has ended now."
        }
    };
    Ok(super::clients::with_key(&made, "has a new key", html! {}, banner(Tone::Plain, old_keys)))
}

pub(crate) async fn ask_to_delete(path: paths::DeleteAgent, visit: Visit) -> Result<Screen> {
    let view = visit.admin.agent(&path.id).await?;
    let question = Question {
        title: format!("Delete {}?", view.label),
        yes: "Delete the agent",
        losses: html! {
            p { "This cannot be undone. It takes with it:" }
            ul {
                li { "its key and its endpoint, so its clients stop at once" }
                li { "its grants and their pins: it can call " (count(view.tool_count, "tool")) " now" }
            }
            p .muted { "Its activity stays, and so do the tools and toolsets." }
        },
        back: (paths::Agent::url(&path.id), view.label),
    };
    Ok(question.screen(&visit))
}

pub(crate) async fn delete(path: paths::DeleteAgent, visit: Visit) -> Result<Reply> {
    let name = visit.admin.agent(&path.id).await?.label;
    visit.admin.delete_agent(&path.id).await?;
    Ok(Reply::done(paths::Agents::url(), format!("{name} is deleted.")))
}
