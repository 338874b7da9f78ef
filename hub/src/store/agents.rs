//! Agents and their keys.

use std::num::NonZeroU32;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serialize};
use toolsmith_runtime::Effect;

use super::cell::serialized;
use super::sql::Conditions;
use super::{Audience, Change, Named, Page, Paging, Reader, Store, Subject, Version, new_id, now};
use crate::error::{Error, Result};
use crate::secrets::keys;

/// The columns of an [`Agent`] `a`.
pub(super) const COLUMNS: &str =
    "a.id, a.name, a.status, a.scripts, a.old_key_until, a.revision, a.version,
    a.created_at, a.people, a.reads_per_minute, a.writes_per_minute, a.confirm";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AgentStatus {
    Active,
    Paused,
}

/// Having one is proof that its workspace was checked.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct Agent {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) status: AgentStatus,
    pub(crate) scripts: bool,
    pub(crate) people: Audience,
    pub(crate) reads_per_minute: Option<NonZeroU32>,
    pub(crate) writes_per_minute: Option<NonZeroU32>,
    /// The effects of the calls that wait for an approval.
    pub(crate) confirm: Vec<Effect>,
    /// When the key before the last rotation ends, while it still works.
    #[serde(deserialize_with = "unless_past")]
    pub(crate) old_key_until: Option<String>,
    #[serde(skip_serializing)]
    pub(crate) revision: i64,
    #[serde(skip_serializing)]
    pub(crate) version: Version,
    pub(crate) created_at: String,
}

fn unless_past<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    Ok(Option::deserialize(input)?.filter(|time| *time > now()))
}

#[derive(Default, Deserialize)]
pub(crate) struct AgentFilter {
    /// A part of the name.
    pub(crate) name: Option<String>,
}

/// Who is calling a tool.
#[derive(Clone)]
pub(crate) struct AgentIdentity {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) workspace_id: String,
    pub(crate) workspace_name: String,
}

/// An agent whose key has been checked.
#[derive(Clone)]
pub(crate) struct Admitted {
    pub(crate) agent: Agent,
    pub(crate) workspace: Named,
}

impl AgentIdentity {
    /// The value of a placeholder such as `agent.id`.
    pub(crate) fn context(&self, key: &str) -> Option<&str> {
        match key {
            "agent.id" => Some(&self.id),
            "agent.name" => Some(&self.name),
            "workspace.id" => Some(&self.workspace_id),
            "workspace.name" => Some(&self.workspace_name),
            _ => None,
        }
    }
}

impl Agent {
    pub(crate) fn subject(&self) -> Subject {
        Subject::default().agent(&self.id, &self.name)
    }

    pub(crate) fn identity(&self, workspace: &Named) -> AgentIdentity {
        let Named { id: workspace_id, name: workspace_name } = workspace.clone();
        AgentIdentity { id: self.id.clone(), name: self.name.clone(), workspace_id, workspace_name }
    }
}

impl Store {
    /// The one read that every request of an agent makes.
    pub(crate) async fn agent_with_key(&self, id: &str, key: &str) -> Result<Option<Admitted>> {
        static SELECT: LazyLock<String> = LazyLock::new(|| {
            format!(
                "SELECT a.key_digest = $1, w.id, w.name, {COLUMNS} FROM agents a
                 JOIN workspaces w ON w.id = a.workspace_id
                 WHERE a.id = $2 AND $1 IN (a.key_digest, a.old_key_digest)"
            )
        });
        let found = self.look_up(&SELECT, &[&keys::digest(key), &id]).await?;
        let Some(mut row) = found else { return Ok(None) };
        let (is_present_key,): (bool,) = row.take(1)?;
        let admitted = Admitted { workspace: row.take(2)?, agent: row.rest()? };
        Ok((is_present_key || admitted.agent.old_key_until.is_some()).then_some(admitted))
    }

    /// The agent and its workspace's issuer, if there is one, for a caller who is yet to sign in.
    pub(crate) async fn agent_with_issuer(&self, id: &str) -> Result<Option<(Admitted, String)>> {
        let select = format!(
            "SELECT v.issuer, w.id, w.name, {COLUMNS} FROM agents a
             JOIN workspaces w ON w.id = a.workspace_id
             JOIN providers v ON v.workspace_id = w.id WHERE a.id = $1"
        );
        let Some(mut row) = self.readers.joined(&select, &[&id]).await? else { return Ok(None) };
        let (issuer,) = row.take(1)?;
        Ok(Some((Admitted { workspace: row.take(2)?, agent: row.rest()? }, issuer)))
    }

    /// The workspaces' ids and the ids of the agents that the first version made.
    pub(crate) async fn agents_without_names(&self) -> Result<Vec<(String, String)>> {
        self.readers.all("SELECT workspace_id, id FROM agents WHERE revision = 0", &[]).await
    }
}

impl Reader {
    pub(crate) async fn agents(
        &self,
        filter: &AgentFilter,
        paging: &Paging,
    ) -> Result<Page<Agent>> {
        let mut only = Conditions::default();
        only.and("workspace_id = ?", &self.workspace_id)
            .and("id > ?", &paging.after)
            .holding("name", filter.name.as_deref());
        let select = format!(
            "SELECT {COLUMNS} FROM agents a {} ORDER BY id LIMIT {}",
            only.clause(),
            paging.rows()
        );
        let agents = self.db.all(&select, &only.values()).await?;
        Ok(paging.page(agents, |agent: &Agent| &agent.id))
    }

    /// Those that some people may use, in the order of their names.
    pub(crate) async fn agents_for_people(&self) -> Result<Vec<Agent>> {
        let select = format!(
            "SELECT {COLUMNS} FROM agents a WHERE workspace_id = $1 AND people NOT IN ('{{}}', $2)
             ORDER BY LOWER(name), id"
        );
        self.db.all(&select, &[&self.workspace_id, &serialized(&Audience::default())]).await
    }

    pub(crate) async fn agent(&self, id: &str) -> Result<Agent> {
        let select = format!("SELECT {COLUMNS} FROM agents a WHERE workspace_id = $1 AND id = $2");
        let found = self.db.first(&select, &[&self.workspace_id, &id]).await?;
        found.ok_or_else(|| Error::not_found("agent"))
    }
}

impl Change {
    /// The agent and its key.
    pub(crate) async fn add_agent(
        &self,
        name: String,
        scripts: bool,
        people: Audience,
    ) -> Result<(Agent, String)> {
        let (id, status, created_at) = (new_id(), AgentStatus::Active, now());
        let key = keys::generate(keys::AGENT_PREFIX);
        self.db
            .run(
                "INSERT INTO agents (id, workspace_id, name, key_digest, scripts, revision, created_at, people)
                 VALUES ($1, $2, $3, $4, $5, 1, $6, $7)",
                &[&id, &self.workspace_id, &name, &keys::digest(&key), &scripts, &created_at, &serialized(&people)],
            )
            .await?;
        Ok((
            Agent {
                id,
                name,
                status,
                scripts,
                people,
                reads_per_minute: None,
                writes_per_minute: None,
                confirm: Vec::new(),
                revision: 1,
                version: Version::default(),
                old_key_until: None,
                created_at,
            },
            key,
        ))
    }

    pub(crate) async fn update_agent(&self, agent: &Agent) -> Result<()> {
        let update = "UPDATE agents SET name = $1, status = $2, scripts = $3, people = $4,
                revision = revision + 1 WHERE id = $5";
        let (status, people) = (serialized(&agent.status), serialized(&agent.people));
        self.db
            .run(update, &[&agent.name, &status, &agent.scripts, &people, &agent.id])
            .await
            .map(drop)
    }

    /// The new key. The present one works until `old_until`, and any before it ends now.
    pub(crate) async fn rotate_key(
        &self,
        agent: &Agent,
        old_until: Option<&str>,
    ) -> Result<String> {
        let key = keys::generate(keys::AGENT_PREFIX);
        let update =
            "UPDATE agents SET old_key_digest = key_digest, old_key_until = $1, key_digest = $2
                      WHERE id = $3";
        self.db.run(update, &[&old_until, &keys::digest(&key), &agent.id]).await?;
        Ok(key)
    }

    pub(crate) async fn delete_agent(&self, agent: &Agent) -> Result<()> {
        self.db.run("DELETE FROM agents WHERE id = $1", &[&agent.id]).await.map(drop)
    }
}
