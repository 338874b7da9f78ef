//! What some agents hold at one moment, and what they call it. `manage::grants` compares two.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;

use super::grants::IS_HELD;
use super::sql::cells;
use super::{Change, Reader};
use crate::error::Result;
use crate::secrets::keys;

/// The names that differ from the catalog's, by the entry's id. A toolset's tool has `None` while it
/// has been out of the catalog ever since the agent could have had it.
pub(crate) type Naming = BTreeMap<String, Option<String>>;

/// Its size is that of the agents' own rows, plus each of their toolsets once.
#[derive(Clone, Default)]
pub(crate) struct Holdings {
    /// Oldest first.
    pub(crate) agents: Vec<Grantee>,
    /// Each toolset's members.
    pub(crate) toolsets: HashMap<String, BTreeSet<String>>,
    pub(crate) namings: HashMap<String, Naming>,
    /// Every entry that the others refer to.
    pub(crate) tools: HashMap<String, GrantedTool>,
}

/// An agent with its reasons for having tools.
#[derive(Clone, Default, Deserialize)]
pub(crate) struct Grantee {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) naming_id: Option<String>,
    /// In the order of their ids.
    #[serde(skip)]
    pub(crate) toolsets: Vec<String>,
    #[serde(skip)]
    pub(crate) connections: BTreeSet<String>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct GrantedTool {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) connector_id: String,
    pub(crate) connector_name: String,
    pub(crate) in_catalog: bool,
    pub(crate) held: bool,
}

impl Reader {
    /// Those of these agents that exist, oldest first, without their connections.
    pub(super) async fn grantees(&self, ids: &[String]) -> Result<Vec<Grantee>> {
        let select = "SELECT id, name, naming_id FROM agents WHERE id IN ($1) ORDER BY id";
        let mut agents: Vec<Grantee> = self.db.all(select, &[&ids]).await?;
        let select = "SELECT agent_id, toolset_id FROM agent_toolsets WHERE agent_id IN ($1)";
        let mut toolsets = self.sets(select, ids).await?;
        for agent in &mut agents {
            agent.toolsets = toolsets.remove(&agent.id).into_iter().flatten().collect();
        }
        Ok(agents)
    }

    /// What these agents hold, and the members of these toolsets even if none of them has one.
    pub(crate) async fn holdings(
        &self,
        agent_ids: &[String],
        toolset_ids: &[String],
    ) -> Result<Holdings> {
        let mut agents = self.grantees(agent_ids).await?;
        let select = "SELECT agent_id, entry_id FROM connections WHERE agent_id IN ($1)";
        let mut connections = self.sets(select, agent_ids).await?;
        let toolset_ids = agents.iter().flat_map(|agent| &agent.toolsets).chain(toolset_ids);
        let select = "SELECT toolset_id, entry_id FROM toolset_entries WHERE toolset_id IN ($1)";
        let toolsets = self.sets(select, &distinct(toolset_ids)).await?;
        let tool_ids = distinct(connections.values().chain(toolsets.values()).flatten());
        let tools = self.granted_tools(&tool_ids).await?;
        let namings = self.namings(&distinct(agents.iter().flat_map(|one| &one.naming_id))).await?;
        for agent in &mut agents {
            agent.connections = connections.remove(&agent.id).unwrap_or_default();
        }
        Ok(Holdings { agents, toolsets, namings, tools })
    }

    pub(crate) async fn granted_tools(
        &self,
        ids: &[String],
    ) -> Result<HashMap<String, GrantedTool>> {
        let select = format!(
            "SELECT e.id, e.name, e.connector_id, k.name AS connector_name, e.in_catalog,
                {IS_HELD} AS held
             FROM entries e JOIN connectors k ON k.id = e.connector_id WHERE e.id IN ($1)"
        );
        let tools: Vec<GrantedTool> = self.db.all(&select, &[&ids]).await?;
        Ok(tools.into_iter().map(|tool| (tool.id.clone(), tool)).collect())
    }

    pub(super) async fn namings(&self, ids: &[String]) -> Result<HashMap<String, Naming>> {
        let select = "SELECT naming_id, entry_id, name FROM tool_names WHERE naming_id IN ($1)";
        let mut namings = HashMap::<String, Naming>::new();
        for (id, entry_id, name) in self.db.all(select, &[&ids]).await? {
            namings.entry(id).or_default().insert(entry_id, name);
        }
        Ok(namings)
    }

    /// The second column of each row, by the first.
    async fn sets(
        &self,
        select: &str,
        ids: &[String],
    ) -> Result<HashMap<String, BTreeSet<String>>> {
        let mut sets = HashMap::<String, BTreeSet<String>>::new();
        for (key, member) in self.db.all(select, &[&ids]).await? {
            sets.entry(key).or_default().insert(member);
        }
        Ok(sets)
    }
}

fn distinct<'a>(ids: impl Iterator<Item = &'a String>) -> Vec<String> {
    ids.collect::<BTreeSet<_>>().into_iter().cloned().collect()
}

impl Change {
    /// Gives these agents this naming, which is stored once however many have it.
    pub(crate) async fn set_naming(&self, agent_ids: &[String], naming: &Naming) -> Result<()> {
        let id = (!naming.is_empty()).then(|| keys::digest(&serde_json::json!(naming).to_string()));
        let is_stored = "SELECT COUNT(*) FROM tool_names WHERE naming_id = $1";
        if self.db.count(is_stored, &[&id]).await? == 0 {
            let rows =
                naming.iter().map(|(entry_id, name)| cells(&[&id, entry_id, name])).collect();
            self.db.insert("tool_names (naming_id, entry_id, name)", rows, "").await?;
        }
        let update = "UPDATE agents SET naming_id = $1, revision = revision + 1 WHERE id IN ($2)";
        self.db.run(update, &[&id, &agent_ids]).await.map(drop)
    }

    /// Deletes those of these namings that no agent has.
    pub(crate) async fn drop_namings(&self, ids: &[String]) -> Result<()> {
        let select = "SELECT DISTINCT naming_id FROM agents WHERE naming_id IN ($1)";
        let kept = BTreeSet::<String>::from_iter(self.db.column(select, &[&ids]).await?);
        let unused: Vec<_> = ids.iter().filter(|id| !kept.contains(*id)).cloned().collect();
        let delete = "DELETE FROM tool_names WHERE naming_id IN ($1)";
        self.db.run(delete, &[&unused.as_slice()]).await.map(drop)
    }
}
