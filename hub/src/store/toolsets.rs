//! Toolsets: their rules, their members, and the agents that they are granted to.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use toolsmith_runtime::Effect;

use super::cell::serialized;
use super::sql::{Conditions, cells};
use super::{Agent, Change, Named, Page, Paging, Reader, Version};
use crate::error::{Error, Result};

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct Toolset {
    pub(crate) id: String,
    pub(crate) name: String,
    #[serde(skip_deserializing)]
    pub(crate) tool_ids: Vec<String>,
    #[serde(skip_deserializing)]
    pub(crate) rules: Vec<Rule>,
    /// Its members that are in the catalog now.
    pub(crate) tool_count: i64,
    #[serde(skip_deserializing)]
    pub(crate) agents: Vec<Named>,
    pub(crate) created_at: String,
    #[serde(skip_serializing)]
    pub(crate) version: Version,
}

/// A connector's entries, present and future. What is left out narrows nothing.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Rule {
    pub(crate) connector_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) effects: Option<Vec<Effect>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) services: Option<Vec<String>>,
}

/// Rows of a key, an id and a name, by their key.
pub(super) fn grouped(rows: Vec<(String, String, String)>) -> HashMap<String, Vec<Named>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for (key, id, name) in rows {
        groups.entry(key).or_default().push(Named { id, name });
    }
    groups
}

impl Reader {
    pub(crate) async fn toolsets(&self, paging: &Paging) -> Result<Page<Toolset>> {
        let toolsets = self.toolsets_where("s.id > ?", &paging.after, paging.rows()).await?;
        Ok(paging.page(toolsets, |toolset| &toolset.id))
    }

    pub(crate) async fn toolset(&self, id: &str) -> Result<Toolset> {
        self.toolsets_where("s.id = ?", id, 1)
            .await?
            .pop()
            .ok_or_else(|| Error::not_found("toolset"))
    }

    /// Those that have a rule about this connector.
    pub(crate) async fn toolsets_ruling(&self, connector_id: &str) -> Result<Vec<Toolset>> {
        let test = "s.id IN (SELECT toolset_id FROM toolset_rules WHERE connector_id = ?)";
        self.toolsets_where(test, connector_id, i64::MAX).await
    }

    async fn toolsets_where(&self, test: &str, id: &str, rows: i64) -> Result<Vec<Toolset>> {
        let mut only = Conditions::default();
        only.and("s.workspace_id = ?", &self.workspace_id).and(test, id);
        let select = format!(
            "SELECT s.id, s.name, s.created_at, s.version, (SELECT COUNT(*) FROM toolset_entries m
                JOIN entries e ON e.id = m.entry_id WHERE m.toolset_id = s.id AND e.in_catalog
             ) AS tool_count FROM toolsets s {} ORDER BY s.id LIMIT {rows}",
            only.clause()
        );
        let mut toolsets: Vec<Toolset> = self.db.all(&select, &only.values()).await?;
        let ids: Vec<String> = toolsets.iter().map(|toolset| toolset.id.clone()).collect();
        let ids = ids.as_slice();
        let mut by_id: HashMap<_, _> = ids.iter().zip(&mut toolsets).collect();

        let select = "SELECT toolset_id, entry_id FROM toolset_entries
                      WHERE toolset_id IN ($1) AND listed ORDER BY entry_id";
        for (id, entry_id) in self.db.all::<(String, _)>(select, &[&ids]).await? {
            if let Some(toolset) = by_id.get_mut(&id) {
                toolset.tool_ids.push(entry_id);
            }
        }
        let select = "SELECT toolset_id, connector_id, effects, services FROM toolset_rules
                      WHERE toolset_id IN ($1) ORDER BY place";
        for (id, connector_id, effects, services) in
            self.db.all::<(String, _, _, _)>(select, &[&ids]).await?
        {
            if let Some(toolset) = by_id.get_mut(&id) {
                toolset.rules.push(Rule { connector_id, effects, services });
            }
        }
        let select = "SELECT t.toolset_id, a.id, a.name FROM agent_toolsets t
                      JOIN agents a ON a.id = t.agent_id WHERE t.toolset_id IN ($1) ORDER BY a.id";
        for (id, agents) in grouped(self.db.all(select, &[&ids]).await?) {
            if let Some(toolset) = by_id.get_mut(&id) {
                toolset.agents = agents;
            }
        }
        Ok(toolsets)
    }

    /// The toolsets of each of these agents, by the agent's id.
    pub(crate) async fn toolsets_by_agent(
        &self,
        agent_ids: &[String],
    ) -> Result<HashMap<String, Vec<Named>>> {
        let select = "SELECT t.agent_id, s.id, s.name FROM agent_toolsets t
                      JOIN toolsets s ON s.id = t.toolset_id WHERE t.agent_id IN ($1) ORDER BY s.id";
        Ok(grouped(self.db.all(select, &[&agent_ids]).await?))
    }

    /// The toolsets that have any of a connector's entries, or a rule about it.
    pub(crate) async fn toolsets_using(&self, connector_id: &str) -> Result<Vec<Named>> {
        let select = "SELECT id, name FROM toolsets WHERE id IN (
            SELECT toolset_id FROM toolset_rules WHERE connector_id = $1
            UNION SELECT m.toolset_id FROM toolset_entries m JOIN entries e ON e.id = m.entry_id
                WHERE e.connector_id = $1) ORDER BY id";
        self.db.all(select, &[&connector_id]).await
    }
}

impl Change {
    /// Stores its name and its rules. [`Self::set_members`] stores the rest.
    pub(crate) async fn put_toolset(&self, toolset: &Toolset) -> Result<()> {
        let Toolset { id, name, created_at, .. } = toolset;
        let upsert =
            "INSERT INTO toolsets (id, workspace_id, name, created_at) VALUES ($1, $2, $3, $4)
                      ON CONFLICT (id) DO UPDATE SET name = excluded.name";
        self.db.run(upsert, &[id, &self.workspace_id, name, created_at]).await?;
        self.db.run("DELETE FROM toolset_rules WHERE toolset_id = $1", &[id]).await?;
        let rows = (0_i64..).zip(&toolset.rules).map(|(place, rule)| {
            let (effects, services) = (serialized(&rule.effects), serialized(&rule.services));
            cells(&[id, &place, &rule.connector_id, &effects, &services])
        });
        let table = "toolset_rules (toolset_id, place, connector_id, effects, services)";
        self.db.insert(table, rows.collect(), "").await.map(drop)
    }

    /// Makes these its members, which include those that it lists.
    pub(crate) async fn set_members(
        &self,
        toolset: &Toolset,
        members: BTreeSet<String>,
    ) -> Result<()> {
        let listed: HashSet<_> = toolset.tool_ids.iter().collect();
        let wanted = members.iter().map(|id| (id.clone(), listed.contains(id)));
        let wanted: HashSet<(String, bool)> = wanted.collect();
        let select = "SELECT entry_id, listed FROM toolset_entries WHERE toolset_id = $1";
        let stored = HashSet::from_iter(self.db.all(select, &[&toolset.id]).await?);
        if wanted == stored {
            return Ok(());
        }
        let gone: Vec<String> = stored.difference(&wanted).map(|(id, _)| id.clone()).collect();
        let delete = "DELETE FROM toolset_entries WHERE toolset_id = $1 AND entry_id IN ($2)";
        self.db.run(delete, &[&toolset.id, &gone.as_slice()]).await?;
        let new = wanted.difference(&stored).map(|(id, listed)| cells(&[&toolset.id, id, listed]));
        let new = new.collect();
        self.db.insert("toolset_entries (toolset_id, entry_id, listed)", new, "").await?;
        self.touch_toolsets(std::slice::from_ref(&toolset.id)).await
    }

    pub(crate) async fn delete_toolset(&self, toolset: &Toolset) -> Result<()> {
        self.touch_toolsets(std::slice::from_ref(&toolset.id)).await?;
        self.db.run("DELETE FROM toolsets WHERE id = $1", &[&toolset.id]).await.map(drop)
    }

    pub(crate) async fn grant_toolset(&self, agent: &Agent, toolset: &Toolset) -> Result<()> {
        let insert = "INSERT INTO agent_toolsets (agent_id, toolset_id) VALUES ($1, $2)
                      ON CONFLICT DO NOTHING";
        self.db.run(insert, &[&agent.id, &toolset.id]).await?;
        self.touch_agent(agent).await
    }

    pub(crate) async fn revoke_toolset(&self, agent: &Agent, toolset: &Toolset) -> Result<()> {
        let delete = "DELETE FROM agent_toolsets WHERE agent_id = $1 AND toolset_id = $2";
        self.db.run(delete, &[&agent.id, &toolset.id]).await?;
        self.touch_agent(agent).await
    }
}
