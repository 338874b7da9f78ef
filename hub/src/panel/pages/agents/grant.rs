//! One tool of one agent: on or off, and its pins.

use serde_json::Value;

use crate::definition::Parameter;
use crate::manage::connections::ConnectionChanges;
use crate::panel::fields::value_of;
use crate::panel::pages::prelude::*;
use crate::store::{ConnectionStatus, Grant, Pins, Precondition};

pub(super) fn badges(grant: &Grant) -> Markup {
    html! {
        @if grant.status == ConnectionStatus::Inactive { " " (badge(Tone::Plain, "Off")) }
        @if grant.held { " " (badge(Tone::Warning, "Held")) }
        @if !grant.disputed_pins.is_empty() { " " (badge(Tone::Bad, "Pins disagree")) }
        @if !grant.tool_exists { " " (badge(Tone::Bad, "Left the catalog")) }
    }
}

/// Why the agent has the tool.
pub(super) fn reasons(visit: &Visit, grant: &Grant) -> Markup {
    html! {
        @if grant.is_connected { "Directly" @if !grant.toolsets.is_empty() { ", " } }
        (links(visit, paths::Toolset::url, &grant.toolsets))
    }
}

pub(super) fn switch(visit: &Visit, agent_id: &str, grant: &Grant, class: &str) -> Markup {
    let (status, label) = if grant.status == ConnectionStatus::Active {
        ("inactive", "Turn off")
    } else {
        ("active", "Turn on")
    };
    let button = html! { button .(class) name="status" value=(status) aria-label={ (label) " " (grant.known_as) } { (label) } };
    one_button(visit, paths::GrantStatus::url(agent_id, &grant.tool_id), button)
}

pub(crate) async fn page(
    paths::Grant { id, tool_id }: paths::Grant,
    visit: Visit,
) -> Result<Screen> {
    let revision = Revision::read(&visit, Directory::Agents, &id).await?;
    let (agent, grant) =
        (visit.admin.agent(&id).await?, visit.admin.agent_tool(&id, &tool_id).await?);
    let parameters = parameters(&visit, &grant).await?;
    let is_callable = grant.status == ConnectionStatus::Active && grant.tool_exists && !grant.held;
    let heading = Heading {
        badges: html! { (effect(grant.effect)) (badges(&grant)) },
        actions: html! {
            @if is_callable { a .button href=(paths::Playground::url().with("agent", &id).with("tool", &grant.known_as)) { "Playground" } }
            (switch(&visit, &id, &grant, ""))
        },
        ..Heading::under(paths::Agent::url(&id), &agent.label, &grant.known_as)
    };
    let known = [
        (
            "In the catalog",
            html! { @if grant.tool_exists { a href=(paths::Tool::url(&tool_id)) { (grant.name) } } @else { "Not now. This grant works again if the tool returns." } },
        ),
        (
            "Connector",
            html! { a href=(paths::Connector::url(&grant.connector_id)) { (grant.connector_name) } },
        ),
        ("Granted", reasons(&visit, &grant)),
        (
            "Pins",
            html! {
                @for (name, value) in &grant.pins { div { code { (name) " = " (shown(value)) } } }
                @for toolset in &grant.toolsets { @for (name, value) in grant.toolset_pins.get(&toolset.id).into_iter().flatten() {
                    div { code { (name) " = " (shown(value)) } " by " (visit.name(&toolset.id, &toolset.name)) }
                } }
            },
        ),
        ("Last used", when(grant.last_used_at.as_deref())),
    ];
    let removal = html! {
        h2 { "Remove" }
        p {
            @if grant.toolsets.is_empty() { "The agent loses this tool, with its pins." }
            @else { "Its direct grant goes. The agent keeps the tool as it is, by " (links(&visit, paths::Toolset::url, &grant.toolsets)) "." }
        }
        .actions { button .warns { "Remove the grant" } }
    };
    let body = html! {
        (heading)
        @for name in &grant.disputed_pins {
            (banner(Tone::Warning, html! { "Its calls are refused while " code { (name) } " is pinned to different values." }))
        }
        (facts(&known))
        @if !parameters.is_empty() { (pins_form(&visit, (&id, &revision), &grant, &parameters)) }
        @if grant.is_connected { (Form::new(&visit, paths::RemoveGrant::url(&id, &tool_id)).editing(&revision, Fields::default()).class("card padded stack").wrap(removal)) }
    };
    Ok(Screen::new(&grant.known_as, body))
}

async fn parameters(visit: &Visit, grant: &Grant) -> Result<Vec<Parameter>> {
    Ok(if grant.tool_exists {
        visit.admin.pinnable_parameters(&grant.tool_id).await?
    } else {
        Vec::new()
    })
}

fn pins_form(
    visit: &Visit,
    (agent_id, revision): (&str, &Revision),
    grant: &Grant,
    parameters: &[Parameter],
) -> Markup {
    let initial = grant.pins.iter().fold(Fields::default(), |fields, (name, value)| {
        fields.with(&format!("pins.{name}"), &shown(value))
    });
    let form = Form::new(visit, paths::GrantPins::url(agent_id, &grant.tool_id))
        .editing(revision, initial)
        .class("card padded stack");
    form.wrap(html! {
        h2 { "Pins" }
        p .muted {
            "A pin fixes an argument: the model neither sees it nor sets it. Leave a field empty to leave it to the model. "
            (placeholders())
        }
        @for lost in grant.pins.keys().filter(|name| parameters.iter().all(|parameter| parameter.name != **name)) {
            (banner(Tone::Warning, html! { "The tool no longer takes " code { (lost) } ". Saving drops that pin." }))
        }
        @for Parameter { name, kind, .. } in parameters {
            (form.field(&format!("pins.{name}"), name).example(&kind.replace('|', " or ")).mono().text())
        }
        .actions { button .primary { "Save the pins" } }
    })
}

pub(super) fn placeholders() -> Markup {
    html! {
        "Text may hold " code { "{{person.email}}" } ", " code { "{{person.subject}}" } ", "
        code { "{{agent.name}}" } " or " code { "{{agent.id}}" } "."
    }
}

/// As JSON, unless it is text that a field can hold.
pub(super) fn shown(value: &Value) -> String {
    let is_unseen = |character: char| character.is_control() && !"\r\n\t".contains(character);
    let is_plain = |text: &&str| !text.trim().is_empty() && !text.contains(is_unseen);
    value.as_str().filter(is_plain).map_or_else(|| value.to_string(), str::to_owned)
}

pub(crate) async fn pin(
    paths::GrantPins { id, tool_id }: paths::GrantPins,
    visit: Visit,
) -> Result<Reply> {
    let grant = visit.admin.agent_tool(&id, &tool_id).await?;
    if !grant.tool_exists {
        return Err(Error::conflict(
            "The tool has left the catalog, so its pins stay as they were",
        ));
    }
    let mut pins = Pins::new();
    for Parameter { name, kind, .. } in parameters(&visit, &grant).await? {
        let field = format!("pins.{name}");
        let typed = visit.form.raw(&field);
        // A field that was not touched keeps its value's type.
        let untouched = grant.pins.get(&name).filter(|stored| shown(stored) == typed).cloned();
        if !typed.trim().is_empty() {
            pins.insert(name, untouched.map_or_else(|| value_of(&field, typed, &kind), Ok)?);
        }
    }
    let notice = format!("{} has {}.", grant.known_as, count(pins.len(), "pin"));
    let changes = ConnectionChanges { status: grant.status, pins: Some(pins) };
    visit.admin.update_connection(&id, &tool_id, changes).await?;
    Ok(Reply::done(visit.here(), notice))
}

pub(crate) async fn set_status(
    paths::GrantStatus { id, tool_id }: paths::GrantStatus,
    visit: Visit,
) -> Result<Reply> {
    let (grant, wanted) = (
        visit.admin.agent_tool(&id, &tool_id).await?,
        visit.form.typed::<ConnectionChanges>(&["status"])?,
    );
    let now = if wanted.status == ConnectionStatus::Active { "on" } else { "off" };
    // Turning on a tool that the agent has lost since this read would grant it.
    let admin =
        visit.admin.clone().requiring(Precondition::if_match(&grant.agent_version.to_string()));
    admin.update_connection(&id, &tool_id, wanted).await?;
    Ok(Reply::done(visit.here(), format!("{} is {now}.", grant.known_as)))
}

pub(crate) async fn remove(
    paths::RemoveGrant { id, tool_id }: paths::RemoveGrant,
    visit: Visit,
) -> Result<Reply> {
    let name = visit.admin.agent_tool(&id, &tool_id).await?.known_as;
    let now = match visit.admin.disconnect_tool(&id, &tool_id).await?.still_granted {
        true => "is now granted by its toolset alone",
        false => "is removed",
    };
    Ok(Reply::done(paths::Agent::url(&id), format!("{name} {now}.")))
}
