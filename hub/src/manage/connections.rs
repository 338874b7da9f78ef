//! An agent's tools. A connection or a toolset is why it has one. Whether that tool is on, and its
//! pins, are settings, which change no reason and end with the last one.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use toolsmith_runtime::Tool;

use super::agents::AgentView;
use super::grants::{Cause, Snapshot};
use super::{Admin, Deleted, Versioned, pins};
use crate::error::{Error, Result};
use crate::store::{Agent, Change, ConnectionStatus, Entry, Grant, Page, disputed};
use crate::store::{Directory, GrantFilter, Paging, Pins, Reader, ToolSettings, Version};
use crate::text::{count_of, cut};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct NewConnection {
    pub(crate) tool_id: String,
    #[serde(default)]
    pub(crate) pins: Pins,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct NewConnections {
    pub(crate) tool_ids: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ConnectionChanges {
    pub(crate) status: ConnectionStatus,
    /// Replaces the pins, if it is given.
    pub(crate) pins: Option<Pins>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Disconnected {
    #[serde(flatten)]
    pub(crate) deleted: Deleted,
    /// A toolset still gives the agent the tool, which keeps its settings.
    pub(crate) still_granted: bool,
}

/// A tool's status and pins are a part of its agent.
impl Versioned for Grant {
    fn version(&self) -> Version {
        self.agent_version
    }
}

impl Admin {
    /// By its connections and by its toolsets.
    pub(crate) async fn agent_tools(
        &self,
        agent_id: &str,
        filter: &GrantFilter,
        paging: &Paging,
    ) -> Result<Page<Grant>> {
        let read = self.read();
        Ok(read
            .grants(&read.agent(agent_id).await?, filter, paging)
            .await?
            .map(|grant| self.shown_grant(grant)))
    }

    pub(crate) async fn agent_tool(&self, agent_id: &str, tool_id: &str) -> Result<Grant> {
        let read = self.read();
        let found = read.grant(&read.agent(agent_id).await?, tool_id).await?;
        found.map(|grant| self.shown_grant(grant)).ok_or_else(no_such_tool)
    }

    fn shown_grant(&self, mut grant: Grant) -> Grant {
        grant.pins = self.shown(&grant.pins);
        grant.toolset_pins.values_mut().for_each(|pins| *pins = self.shown(pins));
        grant
    }

    /// A tool that a toolset gives keeps its status, and its pins unless others are given.
    pub(crate) async fn connect_tool(&self, agent_id: &str, new: NewConnection) -> Result<Grant> {
        let (NewConnection { tool_id, pins }, action) = (new, "connect_agent_tool");
        let pins = Some(pins).filter(|pins| !pins.is_empty());
        let pins = self.pins_to_check(action, &tool_id, pins).await?;
        let change = self.begin_save(action, Directory::Agents, agent_id).await?;
        let agent = change.agent(agent_id).await?;
        if change.grant(&agent, &tool_id).await?.is_some_and(|grant| grant.is_connected) {
            let message =
                "The agent is already connected to it. Change its status or its pins instead";
            return Err(Error::conflict(message));
        }
        connect(&change, &agent, std::slice::from_ref(&tool_id), None).await?;
        self.save_settings(change, &agent, &tool_id, (None, pins), "granted directly").await
    }

    /// Connects each. Those that the agent has already keep their settings, so one that is off stays off.
    pub(crate) async fn connect_tools(
        &self,
        agent_id: &str,
        NewConnections { tool_ids }: NewConnections,
    ) -> Result<AgentView> {
        let change = self.begin_save("connect_agent_tools", Directory::Agents, agent_id).await?;
        let agent = change.agent(agent_id).await?;
        let count = connect(&change, &agent, &tool_ids, Some(Cause::Connections)).await?;
        let view = self.agent_view(&change, agent).await?;
        change.commit(view.agent.subject().detail(count_of(count, "tool"))).await?;
        Ok(view)
    }

    /// Changes the settings of a tool that the agent has. One that it does not have is connected,
    /// unless it is only to be inactive.
    pub(crate) async fn update_connection(
        &self,
        agent_id: &str,
        tool_id: &str,
        ConnectionChanges { status, pins }: ConnectionChanges,
    ) -> Result<Grant> {
        let action = "update_agent_tool_status";
        let pins = self.pins_to_check(action, tool_id, pins).await?;
        let change = self.begin_save(action, Directory::Agents, agent_id).await?;
        let (agent, mut done) = (change.agent(agent_id).await?, "");
        if change.grant(&agent, tool_id).await?.is_none() {
            if status == ConnectionStatus::Inactive && pins.is_none() {
                let absent = Grant::absent(&agent, change.entry(tool_id).await?);
                return change.commit_unrecorded().await.map(|()| absent);
            }
            connect(&change, &agent, &[tool_id.to_owned()], None).await?;
            done = "granted directly";
        }
        self.save_settings(change, &agent, tool_id, (Some(status), pins), done).await
    }

    pub(crate) async fn disconnect_tool(
        &self,
        agent_id: &str,
        tool_id: &str,
    ) -> Result<Disconnected> {
        let change = self.begin_save("disconnect_agent_tool", Directory::Agents, agent_id).await?;
        let agent = change.agent(agent_id).await?;
        let held =
            change.grant(&agent, tool_id).await?.ok_or_else(|| Error::not_found("connection"))?;
        if !held.is_connected {
            let advice =
                "connection: a toolset gives the agent this tool. Set it inactive, or revoke that";
            return Err(Error::not_found(advice));
        }
        let before = Snapshot::of_agent(&change, &agent).await?;
        change.disconnect(&agent, tool_id).await?;
        let deleted = Deleted::new(tool_id, before.settle(&change, None).await?);
        let still_granted = !held.toolsets.is_empty();
        let detail = if still_granted { "a toolset still gives it" } else { "" };
        change.commit(held.subject(&agent).detail(detail)).await?;
        Ok(Disconnected { deleted, still_granted })
    }

    /// The pins with the tool that they must fit.
    async fn pins_to_check(
        &self,
        action: &str,
        tool_id: &str,
        pins: Option<Pins>,
    ) -> Result<Option<(Pins, Tool)>> {
        let Some(pins) = pins else { return Ok(None) };
        self.authorize(action)?;
        Ok(Some((pins, self.tool_to_pin(tool_id).await?)))
    }

    /// What is not given stays. `done` is what else the change has done, for the activity.
    async fn save_settings(
        &self,
        change: Change,
        agent: &Agent,
        tool_id: &str,
        (status, pins): (Option<ConnectionStatus>, Option<(Pins, Tool)>),
        done: &str,
    ) -> Result<Grant> {
        let mut grant = change.grant(agent, tool_id).await?.ok_or_else(no_such_tool)?;
        grant.status = status.unwrap_or(grant.status);
        if let Some((pins, tool)) = pins {
            grant.pins = pins::checked(pins, &grant.pins, &tool, &agent.identity(&self.workspace))?;
            pins::check_agreement(&grant.known_as, &grant.pins, grant.toolset_pins.values())?;
            grant.disputed_pins = disputed(grant.toolset_pins.values());
        }
        let settings = ToolSettings { status: grant.status, pins: grant.pins.clone() };
        change.put_tool_settings(agent, tool_id, &settings).await?;

        let status = if grant.status == ConnectionStatus::Active { "active" } else { "inactive" };
        let names = Vec::from_iter(grant.pins.keys().map(String::as_str)).join(", ");
        let pinned = if names.is_empty() { names } else { format!("pinned: {}", cut(&names, 500)) };
        let detail =
            Vec::from_iter([done, status, &pinned].into_iter().filter(|it| !it.is_empty()));
        change.commit(grant.subject(agent).detail(detail.join(", "))).await?;
        Ok(self.shown_grant(grant))
    }
}

/// Answers how many distinct entries these are.
async fn connect(
    change: &Change,
    agent: &Agent,
    tool_ids: &[String],
    cause: Option<Cause<'_>>,
) -> Result<usize> {
    let ids: Vec<_> =
        in_catalog(change, tool_ids).await?.into_iter().map(|entry| entry.id).collect();
    let before = Snapshot::of_agent(change, agent).await?;
    change.connect(agent, &ids).await?;
    before.settle(change, cause).await?;
    Ok(ids.len())
}

/// These entries, each once. Fails if one is not in the catalog.
pub(super) async fn in_catalog(read: &Reader, ids: &[String]) -> Result<Vec<Entry>> {
    let entries = read.entries_with_ids(ids).await?;
    let found: HashSet<_> = entries.iter().map(|entry| &entry.id).collect();
    match ids.iter().find(|id| !found.contains(id)) {
        Some(id) => Err(Error::not_found(&format!("tool in the catalog: {}", cut(id, 100)))),
        None => Ok(entries),
    }
}

fn no_such_tool() -> Error {
    Error::not_found("tool of this agent")
}
