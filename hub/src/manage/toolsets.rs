//! Toolsets: many tools, granted as one.

use serde::Deserialize;

use super::agents::AgentView;
use super::connections::in_catalog;
use super::{Admin, Deleted, Versioned, grants};
use crate::error::{Error, Result};
use crate::store::{AgentLoss, Change, Page, Paging, Reader, Rule, Subject, Toolset, new_id, now};
use crate::store::{Directory, Version};
use crate::text::{cut, display_name};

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
        read.toolset_dependants(&read.toolset(id).await?).await
    }

    pub(crate) async fn delete_toolset(&self, id: &str) -> Result<Deleted> {
        let change = self.begin_save("delete_toolset", Directory::Toolsets, id).await?;
        let toolset = change.toolset(id).await?;
        let losses = change.toolset_dependants(&toolset).await?;
        change.delete_toolset(&toolset).await?;
        grants::settle(&change, grants::agent_ids(&toolset)).await?;
        change.commit(Subject::default().detail(toolset.name)).await?;
        Ok(Deleted::new(id, losses))
    }

    /// Safe to repeat.
    pub(crate) async fn grant_toolset(
        &self,
        agent_id: &str,
        toolset_id: &str,
    ) -> Result<AgentView> {
        let change = self.begin_save("grant_toolset", Directory::Agents, agent_id).await?;
        let (agent, toolset) = (change.agent(agent_id).await?, change.toolset(toolset_id).await?);
        change.grant_toolset(&agent, &toolset).await?;
        grants::settle(&change, [agent.id.clone()]).await?;
        let view = self.agent_view(&change, agent).await?;
        change.commit(view.agent.subject().detail(toolset.name)).await?;
        Ok(view)
    }

    pub(crate) async fn revoke_toolset(&self, agent_id: &str, toolset_id: &str) -> Result<Deleted> {
        let change = self.begin_save("revoke_toolset", Directory::Agents, agent_id).await?;
        let (agent, toolset) = (change.agent(agent_id).await?, change.toolset(toolset_id).await?);
        let mut losses = change.toolset_dependants(&toolset).await?;
        losses.retain(|loss| loss.id == agent.id);
        if !change.revoke_toolset(&agent, &toolset).await? {
            return Err(Error::not_found("toolset of this agent"));
        }
        grants::settle(&change, [agent.id.clone()]).await?;
        change.commit(agent.subject().detail(toolset.name)).await?;
        Ok(Deleted::new(toolset_id, losses))
    }
}

async fn save(change: Change, mut toolset: Toolset, changes: ToolsetChanges) -> Result<Toolset> {
    toolset.name = display_name(changes.name.as_ref().unwrap_or(&toolset.name))?;
    if let Some(ids) = changes.tool_ids {
        // One that it lists already may be out of the catalog for now.
        let added: Vec<_> =
            ids.iter().filter(|id| toolset.tool_ids.binary_search(id).is_err()).cloned().collect();
        in_catalog(&change, &added).await?;
        toolset.tool_ids = ids;
    }
    if let Some(rules) = changes.rules {
        if rules.len() > MOST_RULES {
            return Err(Error::invalid(format!("rules: at most {MOST_RULES}")));
        }
        for (place, rule) in rules.iter().enumerate() {
            if !toolset.rules.contains(rule) {
                check_rule(&change, place, rule).await?;
            }
        }
        toolset.rules = rules;
    }
    change.put_toolset(&toolset).await?;
    if grants::match_rules(&change, &toolset).await? {
        grants::settle(&change, grants::agent_ids(&toolset)).await?;
    }
    let saved = change.toolset(&toolset.id).await?;
    change.commit(Subject::default().detail(&saved.name)).await?;
    Ok(saved)
}

/// A slip must not give a rule that matches nothing, or everything, in silence.
async fn check_rule(read: &Reader, place: usize, rule: &Rule) -> Result<()> {
    if read.connector_summary(&rule.connector_id).await?.is_none() {
        return Err(Error::not_found(&format!("connector: rules[{place}].connectorId")));
    }
    if rule.effects.as_ref().is_some_and(Vec::is_empty)
        || rule.services.as_ref().is_some_and(Vec::is_empty)
    {
        let advice = "`effects` and `services` cannot be empty. Leave one out to mean all";
        return Err(Error::invalid(format!("rules[{place}]: {advice}")));
    }
    let services = read.services(&rule.connector_id).await?;
    let known: Vec<_> = services.iter().map(|(name, _)| name.as_str()).collect();
    let is_known = |service: &&String| known.iter().any(|name| name.eq_ignore_ascii_case(service));
    match rule.services.iter().flatten().find(|service| !is_known(service)) {
        None => Ok(()),
        Some(service) => Err(Error::invalid(format!(
            "rules[{place}].services: the connector has no `{}`. It has: {}",
            cut(service, 100),
            cut(&known.join(", "), 1000)
        ))),
    }
}
