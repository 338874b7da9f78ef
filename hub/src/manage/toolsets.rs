//! Toolsets: many tools, granted as one.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::agents::AgentView;
use super::connections::in_catalog;
use super::grants::{self, Cause, Snapshot};
use super::{Admin, Deleted, Versioned};
use crate::error::{Error, Result};
use crate::store::{AgentLoss, Change, Page, Paging, Reader, Rule, Subject, Toolset, new_id, now};
use crate::store::{Directory, Pins, Version};
use crate::text::{count_of, cut, display_name};

const MOST_RULES: usize = 100;

/// What is given is replaced whole, and what is left out stays. A new toolset needs a `name`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct ToolsetChanges {
    pub(crate) name: Option<String>,
    pub(crate) tool_ids: Option<Vec<String>>,
    pub(crate) rules: Option<Vec<Rule>>,
}

impl Versioned for Toolset {
    fn version(&self) -> Version {
        self.version
    }
}

impl Admin {
    pub(crate) async fn toolsets(&self, paging: &Paging) -> Result<Page<Toolset>> {
        self.read().toolsets(paging).await
    }

    pub(crate) async fn toolset(&self, id: &str) -> Result<Toolset> {
        self.read().toolset(id).await
    }

    pub(crate) async fn create_toolset(&self, new: ToolsetChanges) -> Result<Toolset> {
        let empty = Toolset { id: new_id(), created_at: now(), ..Toolset::default() };
        save(self.begin("create_toolset").await?, empty, new).await
    }

    pub(crate) async fn update_toolset(
        &self,
        id: &str,
        changes: ToolsetChanges,
    ) -> Result<Toolset> {
        self.edit_toolset(id, |_| changes).await
    }

    /// The changes are worked out inside the transaction, so two edits at once lose nothing.
    pub(crate) async fn edit_toolset(
        &self,
        id: &str,
        edit: impl FnOnce(&Toolset) -> ToolsetChanges,
    ) -> Result<Toolset> {
        let change = self.begin_save("update_toolset", Directory::Toolsets, id).await?;
        let toolset = change.toolset(id).await?;
        let changes = edit(&toolset);
        save(change, toolset, changes).await
    }

    /// The agents that would lose tools if it were deleted.
    pub(crate) async fn toolset_dependants(&self, id: &str) -> Result<Vec<AgentLoss>> {
        let read = self.read();
        let before = Snapshot::of_toolset(&read, &read.toolset(id).await?).await?;
        Ok(before.preview(|holdings| drop(holdings.toolsets.remove(id))))
    }

    /// The agents that would lose tools by these changes, which are checked and not saved.
    pub(crate) async fn preview_toolset_update(
        &self,
        id: &str,
        changes: ToolsetChanges,
    ) -> Result<Vec<AgentLoss>> {
        let read = self.read();
        let toolset = read.toolset(id).await?;
        let before = Snapshot::of_toolset(&read, &toolset).await?;
        let members = grants::members(&read, &changed(&read, &toolset, changes).await?).await?;
        Ok(before.preview(|holdings| drop(holdings.toolsets.insert(id.to_owned(), members))))
    }

    pub(crate) async fn delete_toolset(&self, id: &str) -> Result<Deleted> {
        let change = self.begin_save("delete_toolset", Directory::Toolsets, id).await?;
        let toolset = change.toolset(id).await?;
        let before = Snapshot::of_toolset(&change, &toolset).await?;
        change.delete_toolset(&toolset).await?;
        let losses = before.settle(&change, Some(Cause::ToolsetDeleted(&toolset.name))).await?;
        change.commit(Subject::default().detail(toolset.name)).await?;
        Ok(Deleted::new(id, losses))
    }

    /// Safe to repeat. `pins` replace the grant's, which otherwise stay.
    pub(crate) async fn grant_toolset(
        &self,
        agent_id: &str,
        toolset_id: &str,
        mut pins: Option<Pins>,
    ) -> Result<AgentView> {
        if let Some(given) = pins.take_if(|pins| !pins.is_empty()) {
            self.authorize("grant_toolset")?;
            pins = Some(self.checked_toolset_pins(agent_id, toolset_id, given).await?);
        }
        let change = self.begin_save("grant_toolset", Directory::Agents, agent_id).await?;
        let (agent, toolset) = (change.agent(agent_id).await?, change.toolset(toolset_id).await?);
        let before = Snapshot::of_agent(&change, &agent).await?;
        change.grant_toolset(&agent, &toolset).await?;
        let mut detail = toolset.name.clone();
        if let Some(pins) = &pins {
            change.put_toolset_pins(&agent, &toolset.id, pins).await?;
            let names = Vec::from_iter(pins.keys().map(String::as_str)).join(", ");
            detail += &format!(
                ", pinned: {}",
                if pins.is_empty() { "nothing".into() } else { cut(&names, 500) }
            );
        }
        before.settle(&change, Some(Cause::ToolsetGrant(&toolset.name))).await?;
        let view = self.agent_view(&change, agent).await?;
        change.commit(view.agent.subject().detail(detail)).await?;
        Ok(view)
    }

    pub(crate) async fn revoke_toolset(&self, agent_id: &str, toolset_id: &str) -> Result<Deleted> {
        let change = self.begin_save("revoke_toolset", Directory::Agents, agent_id).await?;
        let (agent, toolset) = (change.agent(agent_id).await?, change.toolset(toolset_id).await?);
        if toolset.agents.iter().all(|holder| holder.id != agent.id) {
            return Err(Error::not_found("toolset of this agent"));
        }
        let before = Snapshot::of_agent(&change, &agent).await?;
        change.revoke_toolset(&agent, &toolset).await?;
        let losses = before.settle(&change, Some(Cause::ToolsetGrant(&toolset.name))).await?;
        change.commit(agent.subject().detail(toolset.name)).await?;
        Ok(Deleted::new(toolset_id, losses))
    }
}

async fn save(change: Change, old: Toolset, changes: ToolsetChanges) -> Result<Toolset> {
    let new = changed(&change, &old, changes).await?;
    let before = Snapshot::of_toolset(&change, &old).await?;
    change.put_toolset(&new).await?;
    change.set_members(&new, grants::members(&change, &new).await?).await?;
    before.settle(&change, Some(Cause::ToolsetEdit(&new.name))).await?;
    let saved = change.toolset(&new.id).await?;
    change.commit(Subject::default().detail(describe(&old, &new))).await?;
    Ok(saved)
}

/// The toolset with the changes, once they are checked.
async fn changed(read: &Reader, old: &Toolset, changes: ToolsetChanges) -> Result<Toolset> {
    let name = display_name(changes.name.as_ref().unwrap_or(&old.name))?;
    let tool_ids = changes.tool_ids.unwrap_or_else(|| old.tool_ids.clone());
    // One that it lists already may be out of the catalog for now.
    let listed = BTreeSet::from_iter(&old.tool_ids);
    let added: Vec<_> = tool_ids.iter().filter(|id| !listed.contains(id)).cloned().collect();
    in_catalog(read, &added).await?;
    let rules = changes.rules.unwrap_or_else(|| old.rules.clone());
    if rules.len() > MOST_RULES {
        return Err(Error::invalid_field("rules", format!("can be at most {MOST_RULES}")));
    }
    for (place, rule) in rules.iter().enumerate() {
        if !old.rules.contains(rule) {
            check_rule(read, place, rule).await?;
        }
    }
    let (id, created_at) = (old.id.clone(), old.created_at.clone());
    Ok(Toolset { id, name, tool_ids, rules, created_at, ..Toolset::default() })
}

/// The toolset's name, with what an update has changed.
fn describe(old: &Toolset, new: &Toolset) -> String {
    let [had, has] = [old, new].map(|toolset| BTreeSet::from_iter(&toolset.tool_ids));
    let missing = |from: &Toolset, of: &Toolset| {
        of.rules.iter().filter(|rule| !from.rules.contains(rule)).count()
    };
    let counts = [
        ("added", has.difference(&had).count(), "tool"),
        ("removed", had.difference(&has).count(), "tool"),
        ("added", missing(old, new), "rule"),
        ("removed", missing(new, old), "rule"),
    ];
    let counts = counts.into_iter().filter(|(_, count, _)| *count > 0);
    let renamed = (old.name != new.name).then(|| format!("renamed from {}", old.name));
    let said = counts.map(|(verb, count, noun)| format!("{verb} {}", count_of(count, noun)));
    let said = Vec::from_iter(renamed.into_iter().chain(said));
    // A toolset that is being created has no name yet.
    match old.name.is_empty() || said.is_empty() {
        true => new.name.clone(),
        false => format!("{}: {}", new.name, said.join(", ")),
    }
}

/// A slip must not give a rule that matches nothing, or everything, in silence.
async fn check_rule(read: &Reader, place: usize, rule: &Rule) -> Result<()> {
    if read.connector_summary(&rule.connector_id).await?.is_none() {
        return Err(Error::not_found(&format!("connector: rules[{place}].connectorId")));
    }
    let effects = ("effects", rule.effects.as_ref().is_some_and(Vec::is_empty));
    let services = ("services", rule.services.as_ref().is_some_and(Vec::is_empty));
    if let Some((list, _)) = [effects, services].into_iter().find(|(_, is_empty)| *is_empty) {
        let advice = "cannot be empty. Choose at least one, or leave it out to mean all";
        return Err(Error::invalid_field(format!("rules[{place}].{list}"), advice));
    }
    let services = read.services(&rule.connector_id).await?;
    let known: Vec<_> = services.iter().map(|(name, _)| name.as_str()).collect();
    let is_known = |service: &&String| known.iter().any(|name| name.eq_ignore_ascii_case(service));
    match rule.services.iter().flatten().find(|service| !is_known(service)) {
        None => Ok(()),
        Some(service) => Err(Error::invalid_field(
            format!("rules[{place}].services"),
            format!(
                "the connector has no `{}`. It has: {}",
                cut(service, 100),
                cut(&known.join(", "), 1000)
            ),
        )),
    }
}
