//! Carries a change of connections, toolsets or the catalog through to the agents that it reaches.
//!
//! A change takes a [`Snapshot`] first, and settles it last. Whatever was done in between, comparing
//! the two moments tells who gained and lost what. From that follow the names of the new tools, the
//! end of the lost ones' settings, and the activity.

mod comparison;
mod history;
mod names;

use std::collections::BTreeSet;

use crate::error::Result;
use crate::store::{Agent, AgentLoss, Change, Grantee, Holdings, Named, Placement, Reader};
use crate::store::{Rule, Toolset};
use comparison::Comparison;
pub(super) use history::{Cause, record_trim};
pub(super) use names::of_first_version;

/// What the agents that a change may reach held before it.
pub(super) struct Snapshot {
    holdings: Holdings,
    /// The toolset that is being edited. Its gains and losses are recorded even if no agent has it.
    toolset: Option<Named>,
}

impl Snapshot {
    pub(super) async fn of_agent(read: &Reader, agent: &Agent) -> Result<Self> {
        Self::of(read, std::slice::from_ref(&agent.id), None).await
    }

    pub(super) async fn of_toolset(read: &Reader, toolset: &Toolset) -> Result<Self> {
        let agent_ids: Vec<_> = toolset.agents.iter().map(|agent| agent.id.clone()).collect();
        let named = Named { id: toolset.id.clone(), name: toolset.name.clone() };
        Self::of(read, &agent_ids, Some(named)).await
    }

    pub(super) async fn of_connector(read: &Reader, connector_id: &str) -> Result<Self> {
        Self::of(read, &read.agents_reached_by(connector_id).await?, None).await
    }

    async fn of(read: &Reader, agent_ids: &[String], toolset: Option<Named>) -> Result<Self> {
        let toolset_ids = Vec::from_iter(toolset.iter().map(|toolset| toolset.id.clone()));
        let mut holdings = read.holdings(agent_ids, &toolset_ids).await?;
        // The toolset is compared as an agent would be that had it and nothing else.
        holdings.agents.extend(toolset.clone().map(|Named { id, name }| Grantee {
            toolsets: toolset_ids,
            id,
            name,
            ..Grantee::default()
        }));
        Ok(Self { holdings, toolset })
    }

    fn toolset_id(&self) -> Option<&str> {
        self.toolset.as_ref().map(|toolset| toolset.id.as_str())
    }

    /// The agents that would lose tools if the holdings were edited so. Nothing is written.
    pub(super) fn preview(&self, edit: impl FnOnce(&mut Holdings)) -> Vec<AgentLoss> {
        let mut after = self.holdings.clone();
        edit(&mut after);
        Comparison::new(&self.holdings, &after, self.toolset_id()).losses()
    }

    /// Answers the agents that lost tools. There is no `cause` where the change is about one agent
    /// and one tool, since its own row of activity then says it all.
    pub(super) async fn settle(
        self,
        change: &Change,
        cause: Option<Cause<'_>>,
    ) -> Result<Vec<AgentLoss>> {
        let agent_ids: Vec<_> = self.holdings.agents.iter().map(|one| one.id.clone()).collect();
        let after = Self::of(change, &agent_ids, self.toolset.clone()).await?.holdings;
        let comparison = Comparison::new(&self.holdings, &after, self.toolset_id());

        for (naming, agent_ids) in &comparison.namings {
            change.set_naming(agent_ids, naming).await?;
        }
        change.drop_namings(&Vec::from_iter(self.holdings.namings.keys().cloned())).await?;
        if !comparison.ungranted.is_empty() {
            let ungranted = Vec::from_iter(comparison.ungranted.iter().map(|&id| id.clone()));
            change.end_settings(&agent_ids, &ungranted).await?;
        }
        if let Some(cause) = cause {
            history::record(change, &comparison, cause).await?;
        }
        Ok(comparison.losses())
    }
}

/// The entries that a toolset lists, and those that its rules match now.
pub(super) async fn members(read: &Reader, toolset: &Toolset) -> Result<BTreeSet<String>> {
    let mut members = BTreeSet::from_iter(toolset.tool_ids.iter().cloned());
    for connector_id in BTreeSet::from_iter(toolset.rules.iter().map(|rule| &rule.connector_id)) {
        let entries = read.placements(connector_id).await?.into_iter();
        let rules = || toolset.rules.iter().filter(|rule| rule.connector_id == *connector_id);
        let matched = entries.filter(|entry| rules().any(|rule| matches(rule, entry)));
        members.extend(matched.map(|entry| entry.id));
    }
    Ok(members)
}

fn matches(rule: &Rule, entry: &Placement) -> bool {
    let is_its_service = |service: &String| service.eq_ignore_ascii_case(&entry.service);
    rule.effects.as_ref().is_none_or(|effects| effects.contains(&entry.effect))
        && rule.services.as_ref().is_none_or(|services| services.iter().any(is_its_service))
}
