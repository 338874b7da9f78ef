//! Agents and their keys.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use toolsmith_runtime::Effect;

use super::grants::{Cause, Snapshot};
use super::guards::{self, GuardChanges, NewLimit};
use super::keys::WithKey;
use super::people::{audience_changes, checked_audience};
use super::{Admin, Deleted, Versioned};
use crate::error::{Error, Result};
use crate::store::{Agent, AgentFilter, AgentStatus, Named, Page, Paging, Reader, time_text};
use crate::store::{Audience, Directory, ToolsetPins, Version};
use crate::text::{display_name, label};

const LONGEST_GRACE_SECONDS: u32 = 30 * 24 * 3600;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct NewAgent {
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) scripts: bool,
    #[serde(default)]
    pub(crate) people: Audience,
    pub(crate) reads_per_minute: Option<i64>,
    pub(crate) writes_per_minute: Option<i64>,
    pub(crate) confirm: Option<Vec<Effect>>,
}

/// What is left out stays.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct AgentChanges {
    pub(crate) name: Option<String>,
    pub(crate) status: Option<AgentStatus>,
    pub(crate) scripts: Option<bool>,
    pub(crate) people: Option<Audience>,
    #[serde(default, deserialize_with = "guards::limit")]
    pub(crate) reads_per_minute: NewLimit,
    #[serde(default, deserialize_with = "guards::limit")]
    pub(crate) writes_per_minute: NewLimit,
    pub(crate) confirm: Option<Vec<Effect>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Rotation {
    /// How long the old key still works.
    pub(crate) grace_seconds: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AgentView {
    #[serde(flatten)]
    pub(crate) agent: Agent,
    /// Its name, with the end of its id if another agent has the same.
    pub(crate) label: String,
    pub(crate) mcp_url: String,
    /// Those that it can call now.
    pub(crate) tool_count: i64,
    pub(crate) toolsets: Vec<Named>,
    pub(crate) toolset_pins: ToolsetPins,
    /// Only in the answer to a rotation that cut an earlier key's grace short: when that was to end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ended_grace_until: Option<String>,
}

impl Versioned for AgentView {
    fn version(&self) -> Version {
        self.agent.version
    }
}

impl Admin {
    pub(crate) async fn agents(
        &self,
        filter: &AgentFilter,
        paging: &Paging,
    ) -> Result<Page<AgentView>> {
        let Page { items, next_cursor } = self.read().agents(filter, paging).await?;
        Ok(Page { items: self.agent_views(&self.read(), items).await?, next_cursor })
    }

    pub(crate) async fn agent(&self, id: &str) -> Result<AgentView> {
        self.agent_view(&self.read(), self.read().agent(id).await?).await
    }

    pub(crate) async fn create_agent(&self, new: NewAgent) -> Result<WithKey<AgentView>> {
        let change = self.begin("create_agent").await?;
        let (name, people) = (display_name(&new.name)?, checked_audience(&new.people)?);
        let mut said = audience_changes(&Audience::default(), &people);
        let (mut agent, key) = change.add_agent(name, new.scripts, people).await?;
        let (reads, writes) = (Some(new.reads_per_minute), Some(new.writes_per_minute));
        let guards = GuardChanges { reads, writes, confirm: new.confirm };
        said.extend(guards.save(&change, &mut agent).await?);
        let holder = self.agent_view(&change, agent).await?;
        change.commit(holder.agent.subject().detail(said.join(", "))).await?;
        Ok(WithKey { holder, key })
    }

    pub(crate) async fn update_agent(&self, id: &str, changes: AgentChanges) -> Result<AgentView> {
        let change = self.begin_save("update_agent", Directory::Agents, id).await?;
        let mut agent = change.agent(id).await?;
        let mut said = Vec::new();
        if let Some(name) = changes.name {
            let old = std::mem::replace(&mut agent.name, display_name(&name)?);
            said.extend((old != agent.name).then(|| format!("renamed from {old}")));
        }
        if let Some(status) = changes.status.filter(|status| *status != agent.status) {
            agent.status = status;
            said.push(if status == AgentStatus::Paused { "paused" } else { "resumed" }.to_owned());
        }
        if let Some(scripts) = changes.scripts.filter(|scripts| *scripts != agent.scripts) {
            agent.scripts = scripts;
            said.push(if scripts { "scripts on" } else { "scripts off" }.to_owned());
        }
        if let Some(people) = changes.people {
            let old = std::mem::replace(&mut agent.people, checked_audience(&people)?);
            said.extend(audience_changes(&old, &agent.people));
        }
        let (reads, writes) = (changes.reads_per_minute, changes.writes_per_minute);
        let guards = GuardChanges { reads, writes, confirm: changes.confirm };
        said.extend(guards.save(&change, &mut agent).await?);
        change.update_agent(&agent).await?;
        let view = self.agent_view(&change, agent).await?;
        change.commit(view.agent.subject().detail(said.join(", "))).await?;
        Ok(view)
    }

    pub(crate) async fn rotate_agent_key(
        &self,
        id: &str,
        Rotation { grace_seconds }: Rotation,
    ) -> Result<WithKey<AgentView>> {
        let change = self.begin_save("rotate_agent_key", Directory::Agents, id).await?;
        if grace_seconds > LONGEST_GRACE_SECONDS {
            let rule = format!("can be at most 30 days, which is {LONGEST_GRACE_SECONDS} seconds");
            return Err(Error::invalid_field("graceSeconds", rule));
        }
        let mut agent = change.agent(id).await?;
        let end = Timestamp::now() + SignedDuration::from_secs(grace_seconds.into());
        let until = (grace_seconds > 0).then(|| time_text(end));
        let key = change.rotate_key(&agent, until.as_deref()).await?;
        let mut detail = format!("the old key ends {}", until.as_deref().unwrap_or("at once"));
        let ended_grace_until = std::mem::replace(&mut agent.old_key_until, until);
        if let Some(end) = &ended_grace_until {
            detail += &format!(", and the key before it at once instead of {end}");
        }
        let holder = AgentView { ended_grace_until, ..self.agent_view(&change, agent).await? };
        change.commit(holder.agent.subject().detail(detail)).await?;
        Ok(WithKey { holder, key })
    }

    pub(crate) async fn delete_agent(&self, id: &str) -> Result<Deleted> {
        let change = self.begin_save("delete_agent", Directory::Agents, id).await?;
        let agent = change.agent(id).await?;
        let before = Snapshot::of_agent(&change, &agent).await?;
        change.delete_agent(&agent).await?;
        before.settle(&change, Some(Cause::AgentDeleted)).await?;
        change.commit(agent.subject()).await?;
        Ok(Deleted::new(id, Vec::new()))
    }

    pub(super) async fn agent_view(&self, read: &Reader, agent: Agent) -> Result<AgentView> {
        self.agent_views(read, vec![agent]).await?.pop().ok_or_else(|| Error::not_found("agent"))
    }

    async fn agent_views(&self, read: &Reader, agents: Vec<Agent>) -> Result<Vec<AgentView>> {
        let ids: Vec<_> = agents.iter().map(|agent| agent.id.clone()).collect();
        let counts = read.tool_counts(&ids).await?;
        let mut toolsets = read.toolsets_by_agent(&ids).await?;
        let mut pins = read.toolset_pins(&ids).await?;
        pins.values_mut().flat_map(ToolsetPins::values_mut).for_each(|one| *one = self.shown(one));
        let shared = read.shared_names(Directory::Agents).await?;
        let view = |agent: Agent| AgentView {
            label: label(&agent.name, &agent.id, shared.contains(&agent.name)),
            mcp_url: self.hub.people.mcp_url(&agent.id),
            tool_count: counts.get(&agent.id).copied().unwrap_or(0),
            toolsets: toolsets.remove(&agent.id).unwrap_or_default(),
            toolset_pins: pins.remove(&agent.id).unwrap_or_default(),
            ended_grace_until: None,
            agent,
        };
        Ok(agents.into_iter().map(view).collect())
    }
}
