//! A toolset's rules.

use serde_json::json;

use crate::manage::toolsets::ToolsetChanges;
use crate::panel::pages::catalog::EFFECTS;
use crate::panel::pages::prelude::*;
use crate::store::{Rule, Toolset};

pub(super) async fn list(visit: &Visit, toolset: &Toolset) -> Result<Markup> {
    let connectors = visit.admin.names(Directory::Connectors).await?;
    let rules = html! {
        @if toolset.rules.is_empty() { p .muted { "None. A rule takes in a connector's tools by effect and service, later ones too." } } @else {
            ul .card.items { @for rule in &toolset.rules { li {
                p {
                    @match &rule.effects {
                        Some(effects) => { "Every " (effects.iter().map(|effect| effect.as_str()).collect::<Vec<_>>().join(" and ")) },
                        None => "Every tool",
                    }
                    " of "
                    @for connector in connectors.iter().filter(|one| one.id == rule.connector_id) { a href=(paths::Connector::url(&connector.id)) { (connector.name) } }
                    @if let Some(services) = &rule.services { ", in " (services.join(", ")) }
                }
                (one_button(visit, paths::RemoveRule::url(&toolset.id), html! { button .small name="rule" value=(json!(rule).to_string()) { "Remove the rule" } }))
            } } }
        }
    };
    Ok(section("Rules", offer(visit, "", paths::AddRule::url(&toolset.id), "Add a rule"), rules))
}

pub(crate) async fn new(paths::AddRule { id }: paths::AddRule, visit: Visit) -> Result<Screen> {
    let (toolset, connectors) =
        (visit.admin.toolset(&id).await?, visit.admin.names(Directory::Connectors).await?);
    let fields = match visit.query().given("connectorId") {
        Some(connector_id) => form(&visit, &id, connector_id).await?,
        None => html! {},
    };
    let body = html! {
        (Heading { about: "It takes in the tools that match now, and those that come later.", ..Heading::under(paths::Toolset::url(&id), &toolset.name, "Add a rule") })
        @if connectors.is_empty() {
            (empty("No connectors yet", "A rule is about one connector's tools.", offer(&visit, "primary", paths::NewConnector::url(), "Add a connector")))
        } @else {
            (lists::filters(&visit, &[], lists::choice(&visit, "connectorId", "Connector", "Choose a connector", &lists::choices(&connectors))))
            #results data-live { (fields) }
        }
    };
    Ok(Screen::new("Add a rule", body))
}

async fn form(visit: &Visit, id: &str, connector_id: &str) -> Result<Markup> {
    let services = visit.admin.services(connector_id).await?;
    let form = Form::new(visit, paths::AddRule::url(id))
        .filled(Fields::default().with("effects", "read"))
        .class("card padded stack narrow");
    let check = |name: &str, value: &str, label: Markup| {
        html! {
            label .check { input type="checkbox" name=(name) value=(value) checked[form.values().all(name).iter().any(|one| one == value)]; span { (label) } }
        }
    };
    Ok(form.wrap(html! {
        (hidden("connectorId", connector_id))
        fieldset .stack.tight {
            (form.legend("effects", "Effects"))
            @for (value, label) in EFFECTS { (check("effects", value, html! { (label) })) }
        }
        @if services.len() > 1 {
            fieldset .stack.tight {
                (form.legend("rules", "Services"))
                p .hint { "With none ticked, it takes in every service." }
                @for service in &services { (check("services", &service.name, html! { (service.name) " " small { (count(service.tool_count, "tool")) } })) }
            }
        }
        (submit("Add the rule", "Adding", paths::Toolset::url(id)))
    }))
}

pub(crate) async fn add(paths::AddRule { id }: paths::AddRule, visit: Visit) -> Result<Reply> {
    let (effects, services) = (visit.form.all("effects"), visit.form.all("services"));
    if effects.is_empty() {
        return Err(Error::invalid_field("effects", "tick at least one"));
    }
    let services = (!services.is_empty()).then_some(services);
    let rule: Rule = typed(
        json!({"connectorId": visit.form.get("connectorId"), "effects": effects, "services": services}),
    )?;
    edit(&visit, &id, |rules| rules.extend((!rules.contains(&rule)).then(|| rule.clone()))).await
}

/// The form holds the rule itself, since its place may have changed.
pub(crate) async fn remove(
    paths::RemoveRule { id }: paths::RemoveRule,
    visit: Visit,
) -> Result<Reply> {
    let rule: Rule = typed(visit.form.get("rule").parse().unwrap_or_default())?;
    edit(&visit, &id, |rules| rules.retain(|other| *other != rule)).await
}

async fn edit(visit: &Visit, id: &str, change: impl Fn(&mut Vec<Rule>)) -> Result<Reply> {
    let changes = |toolset: &Toolset| {
        let mut rules = toolset.rules.clone();
        change(&mut rules);
        ToolsetChanges { rules: Some(rules), ..ToolsetChanges::default() }
    };
    super::edit(visit, id, changes).await
}
