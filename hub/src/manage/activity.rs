//! What has happened, and what follows from it: an agent's use of its tools, and the overview.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Admin, grants};
use crate::error::{Error, Result};
use crate::recorder::days_ago;
use crate::store::{ActiveTool, Day, Directory, Named, Page, Paging, Reader, time_text};
use crate::store::{Activity, ActivityFilter, Agent, AgentLoss, ConnectorSummary};

const LONGEST_PERIOD: u16 = 366;

/// The last so many days.
#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Period {
    pub(crate) days: u16,
}

impl Default for Period {
    fn default() -> Self {
        Self { days: 30 }
    }
}

impl Period {
    fn checked(self) -> Result<u16> {
        let rule = || Error::invalid_field("days", format!("must be from 1 to {LONGEST_PERIOD}"));
        Some(self.days).filter(|days| (1..=LONGEST_PERIOD).contains(days)).ok_or_else(rule)
    }
}

/// How many of its active tools an agent has called.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Usage {
    pub(crate) days: u16,
    pub(crate) used: usize,
    pub(crate) total: usize,
    /// What a trim turns off, by the names that the agent knows. Unlike the counts, it has tools that
    /// are out of the catalog, which would otherwise be on when they return.
    #[serde(skip)]
    pub(crate) unused: Vec<Named>,
}

/// What needs a person, and how the calls have gone.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Overview {
    pub(crate) agent_count: i64,
    pub(crate) tool_count: i64,
    pub(crate) held_change_count: i64,
    /// Those that fail, or wait for a sign-in.
    pub(crate) connectors: Vec<ConnectorSummary>,
    /// The agents that hold tools which have left the catalog.
    pub(crate) orphans: Vec<AgentLoss>,
    /// Every day of the period, today last.
    pub(crate) days: Vec<Day>,
}

impl Admin {
    /// The newest first. It has every call that this replica has answered.
    pub(crate) async fn activity(
        &self,
        filter: &ActivityFilter,
        paging: &Paging,
    ) -> Result<Page<Activity>> {
        self.hub.recorder.flush().await?;
        self.read().activity(filter, paging).await
    }

    pub(crate) async fn usage(&self, agent_id: &str, period: Period) -> Result<Usage> {
        self.hub.recorder.flush().await?;
        usage(&self.read(), &self.read().agent(agent_id).await?, period).await
    }

    /// Sets the tools that the agent has not called inactive, which can be undone.
    pub(crate) async fn trim_agent(&self, agent_id: &str, period: Period) -> Result<Usage> {
        self.hub.recorder.flush().await?;
        let change = self.begin_save("trim_agent_tools", Directory::Agents, agent_id).await?;
        let agent = change.agent(agent_id).await?;
        let found = usage(&change, &agent, period).await?;
        if !found.unused.is_empty() {
            let ids: Vec<_> = found.unused.iter().map(|tool| tool.id.clone()).collect();
            change.turn_off(&agent, &ids).await?;
            grants::record_trim(&change, &agent, &found.unused).await?;
        }
        let detail =
            format!("kept {} of {} tools, used in {} days", found.used, found.total, found.days);
        change.commit(agent.subject().detail(detail)).await?;
        Ok(found)
    }

    pub(crate) async fn overview(&self, period: Period) -> Result<Overview> {
        self.hub.recorder.flush().await?;
        let read = self.read();
        let dates: Vec<_> = (0..period.checked()?)
            .rev()
            .map(|ago| days_ago(ago).strftime("%F").to_string())
            .collect();
        let counted = read.daily_calls(dates.first().map_or("", String::as_str)).await?;
        let mut counted: HashMap<_, _> =
            counted.into_iter().map(|day| (day.day.clone(), day)).collect();
        let day = |day| counted.remove(&day).unwrap_or(Day { day, calls: 0, errors: 0 });
        let days = dates.into_iter().map(day).collect();
        let (agent_count, tool_count) = read.totals().await?;
        let held_change_count = read.held_change_count().await?;
        let (connectors, orphans) =
            (read.troubled_connectors().await?, read.orphan_holders().await?);
        Ok(Overview { agent_count, tool_count, held_change_count, connectors, orphans, days })
    }
}

async fn usage(read: &Reader, agent: &Agent, period: Period) -> Result<Usage> {
    let days = period.checked()?;
    let (tools, start) = (read.active_tools(agent).await?, Some(time_text(days_ago(days))));
    let is_used = |tool: &ActiveTool| tool.last_used_at >= start;
    let present = || tools.iter().filter(|tool| tool.in_catalog);
    let (used, total) = (present().filter(|tool| is_used(tool)).count(), present().count());
    let unused = tools.into_iter().filter(|tool| !is_used(tool));
    let unused = unused.map(|tool| Named { id: tool.id, name: tool.known_as }).collect();
    Ok(Usage { days, used, total, unused })
}
