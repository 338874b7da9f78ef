//! An agent's tools, and its connections to single entries.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::agents::AgentView;
use super::{Admin, Deleted, grants, pins};
use crate::error::{Error, Result};
use crate::secrets::HoldsSecrets;
use crate::store::{Agent, AgentLoss, Change, Connection, ConnectionStatus, Entry, Grant, Page};
use crate::store::{Directory, GrantFilter, Paging, Pins, Reader};
use crate::text::cut;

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
    /// A toolset still gives the agent the tool, now with no pins.
    pub(crate) still_granted: bool,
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
        Ok(read.grants(&read.agent(agent_id).await?, filter, paging).await?.map(redacted))
    }

    pub(crate) async fn agent_tool(&self, agent_id: &str, tool_id: &str) -> Result<Grant> {
        let read = self.read();
        grant(&read, &read.agent(agent_id).await?, tool_id).await
    }

    pub(crate) async fn connect_tool(&self, agent_id: &str, new: NewConnection) -> Result<Grant> {
        let change = self.begin_save("connect_agent_tool", Directory::Agents, agent_id).await?;
        let agent = change.agent(agent_id).await?;
        if change.connection(&agent, &new.tool_id).await?.is_some() {
            let message = "The agent is already connected to it: see update_agent_tool_status";
            return Err(Error::conflict(message));
        }
        change.entry(&new.tool_id).await?;
        let pins = self.checked_pins(&change, &agent, &new.tool_id, new.pins, None).await?;
        save(change, &agent, &new.tool_id, Connection { status: ConnectionStatus::Active, pins })
            .await
    }

    /// Makes each an active connection. One that was connected keeps its pins.
    pub(crate) async fn connect_tools(
        &self,
        agent_id: &str,
        new: NewConnections,
    ) -> Result<AgentView> {
        let change = self.begin_save("connect_agent_tools", Directory::Agents, agent_id).await?;
        let agent = change.agent(agent_id).await?;
        let entries = in_catalog(&change, &new.tool_ids).await?;
        let ids: Vec<_> = entries.iter().map(|entry| entry.id.clone()).collect();
        change.set_statuses(&agent, &ids, ConnectionStatus::Active).await?;
        grants::settle(&change, [agent.id.clone()]).await?;
        let subjects = entries.iter().map(|entry| entry.subject().agent(&agent.id, &agent.name));
        change.record("connect_agent_tools", subjects.collect()).await?;
        let view = self.agent_view(&change, agent).await?;
        change.commit_unrecorded().await?;
        Ok(view)
    }

    /// Connects the entry if need be, unless it is to be inactive and the agent does not hold it.
    pub(crate) async fn update_connection(
        &self,
        agent_id: &str,
        tool_id: &str,
        ConnectionChanges { status, pins }: ConnectionChanges,
    ) -> Result<Grant> {
        let change =
            self.begin_save("update_agent_tool_status", Directory::Agents, agent_id).await?;
        let agent = change.agent(agent_id).await?;
        if change.grant(&agent, tool_id).await?.is_none() {
            let entry = change.entry(tool_id).await?;
            if status == ConnectionStatus::Inactive && pins.is_none() {
                return Ok(Grant::absent(entry));
            }
        }
        let stored = change.connection(&agent, tool_id).await?.map(|connection| connection.pins);
        let pins = match pins {
            Some(pins) => {
                self.checked_pins(&change, &agent, tool_id, pins, stored.as_ref()).await?
            }
            None => stored.unwrap_or_default(),
        };
        save(change, &agent, tool_id, Connection { status, pins }).await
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
        if !change.delete_connection(&agent, tool_id).await? {
            let advice =
                "connection: a toolset gives the agent this tool. Set it inactive, or revoke that";
            return Err(Error::not_found(advice));
        }
        grants::settle(&change, [agent.id.clone()]).await?;
        let still_granted = change.grant(&agent, tool_id).await?.is_some();
        change.commit(held.subject(&agent)).await?;
        let loss =
            (!still_granted).then_some(AgentLoss { id: agent.id, name: agent.name, tool_count: 1 });
        Ok(Disconnected {
            deleted: Deleted::new(tool_id, loss.into_iter().collect()),
            still_granted,
        })
    }

    async fn checked_pins(
        &self,
        read: &Reader,
        agent: &Agent,
        tool_id: &str,
        pins: Pins,
        stored: Option<&Pins>,
    ) -> Result<Pins> {
        if pins.is_empty() {
            return Ok(pins);
        }
        let definition = read.stored_entry(tool_id).await?.definition;
        pins::checked(pins, stored, &definition, &agent.identity(&self.workspace))
    }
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

async fn save(
    change: Change,
    agent: &Agent,
    tool_id: &str,
    connection: Connection,
) -> Result<Grant> {
    change.put_connection(agent, tool_id, &connection).await?;
    grants::settle(&change, [agent.id.clone()]).await?;
    let saved = grant(&change, agent, tool_id).await?;
    let mut detail =
        if saved.status == ConnectionStatus::Active { "active" } else { "inactive" }.to_owned();
    if !saved.pins.is_empty() {
        let names: Vec<_> = saved.pins.keys().map(String::as_str).collect();
        detail += &format!(", pinned: {}", cut(&names.join(", "), 500));
    }
    change.commit(saved.subject(agent).detail(detail)).await?;
    Ok(saved)
}

async fn grant(read: &Reader, agent: &Agent, tool_id: &str) -> Result<Grant> {
    let found = read.grant(agent, tool_id).await?;
    found.map(redacted).ok_or_else(|| Error::not_found("tool of this agent"))
}

fn redacted(mut grant: Grant) -> Grant {
    grant.pins = grant.pins.redacted();
    grant
}
