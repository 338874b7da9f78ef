//! Which agents hold which tools. What a toolset gives is worked out once for all of its agents.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::connections::{has_by_toolset, has_reason};
use super::grants::{IS_CONNECTED, IS_HELD, IS_NAMED, KNOWN_AS, LAST_USE, STATUS};
use super::toolsets::grouped;
use super::{ConnectionStatus, Named, Page, Paging, Reader};
use crate::error::Result;

/// A report names no more agents or tools than this, and counts the rest.
pub(crate) const MOST_NAMED: usize = 20;

/// An agent that holds one tool.
#[derive(Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct Holder {
    pub(crate) agent_id: String,
    pub(crate) name: String,
    pub(crate) known_as: String,
    pub(crate) status: ConnectionStatus,
    pub(crate) is_connected: bool,
    pub(crate) last_used_at: Option<String>,
}

/// The agents that hold one tool.
#[derive(Clone, Default)]
pub(crate) struct Holders {
    toolsets: Vec<String>,
    /// Shared by all tools that are in the same toolsets.
    by_toolsets: Arc<BTreeMap<String, Named>>,
    others: Vec<Named>,
}

impl Holders {
    pub(crate) fn count(&self) -> usize {
        self.by_toolsets.len() + self.others.len()
    }

    /// Those that held each entry before a change of the catalog, or hold it after. Such a change
    /// alters no connection.
    pub(crate) fn at_either_moment(
        before: HashMap<String, Self>,
        mut after: HashMap<String, Self>,
    ) -> HashMap<String, Self> {
        let mut unions = HashMap::new();
        for (id, old) in &before {
            let new = after.entry(id.clone()).or_insert_with(|| old.clone());
            let union = unions.entry((&old.toolsets, new.toolsets.clone())).or_insert_with(|| {
                let all = old.by_toolsets.iter().chain(new.by_toolsets.iter());
                Arc::new(all.map(|(id, agent)| (id.clone(), agent.clone())).collect())
            });
            new.by_toolsets = Arc::clone(union);
            new.others.retain(|agent| !old.by_toolsets.contains_key(&agent.id));
        }
        after
    }

    /// The oldest, up to [`MOST_NAMED`].
    pub(crate) fn named(&self) -> Vec<Named> {
        let shared = self.by_toolsets.values().take(MOST_NAMED);
        let mut named: Vec<_> = shared.chain(self.others.iter().take(MOST_NAMED)).collect();
        named.sort_by_key(|agent| &agent.id);
        named.into_iter().take(MOST_NAMED).cloned().collect()
    }
}

/// An agent, and how many of its tools something is about.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AgentLoss {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) tool_count: i64,
    /// Up to [`MOST_NAMED`] of the tools, as it knows them, where a loss is previewed.
    #[serde(skip)]
    pub(crate) tool_names: Vec<String>,
}

/// Which of an agent's tools are counted.
#[derive(Clone, Copy)]
enum Counted<'a> {
    Callable,
    /// On, and out of the catalog.
    Orphaned,
    OfConnector(&'a str),
}

impl Reader {
    pub(crate) async fn holders(&self, entry_id: &str, paging: &Paging) -> Result<Page<Holder>> {
        let select = format!(
            "SELECT a.id AS agent_id, a.name, {KNOWN_AS} AS known_as, {STATUS} AS status,
                {IS_CONNECTED} AS is_connected, {LAST_USE} AS last_used_at
             FROM entries e JOIN agents a ON a.workspace_id = e.workspace_id
             LEFT JOIN tool_names n ON n.naming_id = a.naming_id AND n.entry_id = e.id
             LEFT JOIN tool_settings s ON s.agent_id = a.id AND s.entry_id = e.id
             WHERE e.id = $1 AND a.id > $2 AND {IS_NAMED} AND {} ORDER BY a.id LIMIT $3",
            has_reason("a.id", "e.id")
        );
        let holders = self.db.all(&select, &[&entry_id, &paging.after, &paging.rows()]).await?;
        Ok(paging.page(holders, |holder: &Holder| &holder.agent_id))
    }

    /// The holders of each of these entries that has any, by the entry's id.
    pub(crate) async fn holders_by_entry(
        &self,
        ids: &[String],
    ) -> Result<HashMap<String, Holders>> {
        let select = "SELECT entry_id, toolset_id FROM toolset_entries WHERE entry_id IN ($1)
                      ORDER BY toolset_id";
        let mut toolsets = HashMap::<String, Vec<String>>::new();
        for (id, toolset_id) in self.db.all(select, &[&ids]).await? {
            toolsets.entry(id).or_default().push(toolset_id);
        }
        let select = "SELECT t.toolset_id, a.id, a.name FROM agent_toolsets t
            JOIN agents a ON a.id = t.agent_id
            WHERE t.toolset_id IN (SELECT toolset_id FROM toolset_entries WHERE entry_id IN ($1))";
        let agents = grouped(self.db.all(select, &[&ids]).await?);

        let (mut holders, mut shared) = (HashMap::<_, Holders>::new(), HashMap::new());
        for (id, toolsets) in toolsets {
            let by_toolsets = shared.entry(toolsets.clone()).or_insert_with(|| {
                let agents = toolsets.iter().filter_map(|id| agents.get(id)).flatten();
                Arc::new(agents.map(|agent| (agent.id.clone(), agent.clone())).collect())
            });
            holders.insert(
                id,
                Holders { by_toolsets: Arc::clone(by_toolsets), toolsets, others: Vec::new() },
            );
        }
        let select = "SELECT c.entry_id, a.id, a.name FROM connections c
            JOIN agents a ON a.id = c.agent_id WHERE c.entry_id IN ($1) ORDER BY a.id";
        for (id, mut connected) in grouped(self.db.all(select, &[&ids]).await?) {
            let holders = holders.entry(id).or_default();
            connected.retain(|agent| !holders.by_toolsets.contains_key(&agent.id));
            holders.others = connected;
        }
        holders.retain(|_, holders| holders.count() > 0);
        Ok(holders)
    }

    /// The agents that hold a connector's entries, or have a toolset with a rule about it.
    pub(crate) async fn agents_reached_by(&self, connector_id: &str) -> Result<Vec<String>> {
        let select = "SELECT c.agent_id FROM entries e JOIN connections c ON c.entry_id = e.id
                WHERE e.connector_id = $1
            UNION SELECT agent_id FROM agent_toolsets WHERE toolset_id IN (
                SELECT toolset_id FROM toolset_rules WHERE connector_id = $1
                UNION SELECT m.toolset_id FROM entries e JOIN toolset_entries m ON m.entry_id = e.id
                    WHERE e.connector_id = $1)";
        self.db.column(select, &[&connector_id]).await
    }

    /// The agents that hold any of a connector's entries.
    pub(crate) async fn connector_holders(&self, connector_id: &str) -> Result<Vec<AgentLoss>> {
        let agent_ids = self.agents_reached_by(connector_id).await?;
        self.count_tools(&agent_ids, Counted::OfConnector(connector_id)).await
    }

    /// The agents that hold entries which have left the catalog, and are not turned off.
    pub(crate) async fn orphan_holders(&self) -> Result<Vec<AgentLoss>> {
        let select = "SELECT c.agent_id FROM entries e JOIN connections c ON c.entry_id = e.id
                WHERE e.workspace_id = $1 AND e.in_catalog = FALSE
            UNION SELECT agent_id FROM agent_toolsets WHERE toolset_id IN (
                SELECT m.toolset_id FROM entries e JOIN toolset_entries m ON m.entry_id = e.id
                WHERE e.workspace_id = $1 AND e.in_catalog = FALSE)";
        let agent_ids: Vec<_> = self.db.column(select, &[&self.workspace_id]).await?;
        self.count_tools(&agent_ids, Counted::Orphaned).await
    }

    /// How many tools each of these agents can call now, if any.
    pub(crate) async fn tool_counts(&self, agent_ids: &[String]) -> Result<HashMap<String, i64>> {
        let counted = self.count_tools(agent_ids, Counted::Callable).await?;
        Ok(counted.into_iter().map(|agent| (agent.id, agent.tool_count)).collect())
    }

    /// Counts what the toolsets give, adds the other connections, and takes away what is off.
    async fn count_tools(&self, ids: &[String], counted: Counted<'_>) -> Result<Vec<AgentLoss>> {
        let (test, owner) = match counted {
            Counted::Callable => {
                (format!("e.workspace_id || '' = $2 AND e.in_catalog AND NOT {IS_HELD}"), None)
            }
            Counted::Orphaned => {
                ("e.workspace_id || '' = $2 AND NOT e.in_catalog".to_owned(), None)
            }
            Counted::OfConnector(id) => ("e.connector_id || '' = $2".to_owned(), Some(id)),
        };
        let owner = owner.unwrap_or(&self.workspace_id);

        let select = format!(
            "SELECT c.agent_id, COUNT(*) FROM connections c JOIN entries e ON e.id = c.entry_id
             WHERE c.agent_id IN ($1) AND {test} AND NOT {} GROUP BY c.agent_id",
            has_by_toolset("c.agent_id", "c.entry_id")
        );
        let mut own: HashMap<String, i64> =
            self.db.all(&select, &[&ids, &owner]).await?.into_iter().collect();
        if !matches!(counted, Counted::OfConnector(_)) {
            let select = format!(
                "SELECT a.id, COUNT(*) FROM agents a JOIN tool_settings s ON s.agent_id = a.id
                 JOIN entries e ON e.id = s.entry_id
                 LEFT JOIN tool_names n ON n.naming_id = a.naming_id AND n.entry_id = e.id
                 WHERE a.id IN ($1) AND {test} AND s.status <> 'active' AND {IS_NAMED} GROUP BY a.id"
            );
            for (id, off) in self.db.all::<(String, i64)>(&select, &[&ids, &owner]).await? {
                *own.entry(id).or_default() -= off;
            }
        }

        let select = format!(
            "SELECT COUNT(DISTINCT e.id) FROM toolset_entries m JOIN entries e ON e.id = m.entry_id
             LEFT JOIN tool_names n ON n.naming_id = $3 AND n.entry_id = e.id
             WHERE m.toolset_id IN ($1) AND {test} AND {IS_NAMED}"
        );
        let (mut shared, mut counts) = (HashMap::new(), Vec::new());
        for agent in self.grantees(ids).await? {
            let key = (agent.toolsets, agent.naming_id);
            let mut tool_count = own.get(&agent.id).copied().unwrap_or(0);
            tool_count += match shared.get(&key) {
                _ if key.0.is_empty() => 0,
                Some(&count) => count,
                None => {
                    let count =
                        self.db.count(&select, &[&key.0.as_slice(), &owner, &key.1]).await?;
                    *shared.entry(key).or_insert(count)
                }
            };
            let (id, name, tool_names) = (agent.id, agent.name, Vec::new());
            counts.extend((tool_count > 0).then_some(AgentLoss {
                id,
                name,
                tool_count,
                tool_names,
            }));
        }
        Ok(counts)
    }
}
