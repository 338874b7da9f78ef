//! Agents and their keys.

use sqlx::FromRow;

use super::{Change, Page, Paging, Store, new_id, now};
use crate::error::{Error, Result};
use crate::secrets::keys;

#[derive(FromRow)]
pub(crate) struct Agent {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) created_at: String,
}

/// Who is calling a tool.
#[derive(Clone, FromRow)]
pub(crate) struct AgentIdentity {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) workspace_id: String,
    pub(crate) workspace_name: String,
}

#[derive(FromRow)]
struct KeyHolder {
    #[sqlx(flatten)]
    identity: AgentIdentity,
    revision: i64,
}

impl Store {
    pub(crate) async fn agents(&self, workspace_id: &str, paging: &Paging) -> Result<Page<Agent>> {
        let agents = sqlx::query_as(
            "SELECT id, name, created_at FROM agents
             WHERE workspace_id = $1 AND id > $2 ORDER BY id LIMIT $3",
        )
        .bind(workspace_id)
        .bind(&paging.after)
        .bind(paging.rows())
        .fetch_all(&self.readers)
        .await?;
        Ok(paging.page(agents, |agent: &Agent| &agent.id))
    }

    pub(crate) async fn agent(&self, workspace_id: &str, id: &str) -> Result<Agent> {
        sqlx::query_as(
            "SELECT id, name, created_at FROM agents WHERE workspace_id = $1 AND id = $2",
        )
        .bind(workspace_id)
        .bind(id)
        .fetch_optional(&self.readers)
        .await?
        .ok_or_else(|| Error::not_found("agent"))
    }

    /// The agent, if the key is its own, and its workspace's revision.
    pub(crate) async fn agent_with_key(
        &self,
        id: &str,
        key: &str,
    ) -> Result<Option<(AgentIdentity, i64)>> {
        let holder: Option<KeyHolder> = sqlx::query_as(
            "SELECT a.id, a.name, a.workspace_id, w.name AS workspace_name, w.revision
             FROM agents a JOIN workspaces w ON w.id = a.workspace_id
             WHERE a.id = $1 AND a.key_digest = $2",
        )
        .bind(id)
        .bind(keys::digest(key))
        .fetch_optional(&self.readers)
        .await?;
        Ok(holder.map(|holder| (holder.identity, holder.revision)))
    }
}

impl Change<'_> {
    /// The agent and its key.
    pub(crate) async fn add_agent(&mut self, name: String) -> Result<(Agent, String)> {
        let agent = Agent { id: new_id(), name, created_at: now() };
        let key = keys::generate(keys::AGENT_PREFIX);
        sqlx::query(
            "INSERT INTO agents (id, workspace_id, name, key_digest, created_at)
             VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(&agent.id)
        .bind(self.workspace_id)
        .bind(&agent.name)
        .bind(keys::digest(&key))
        .bind(&agent.created_at)
        .execute(&mut *self.transaction)
        .await?;
        Ok((agent, key))
    }

    pub(crate) async fn delete_agent(&mut self, id: &str) -> Result<()> {
        let done = sqlx::query("DELETE FROM agents WHERE workspace_id = $1 AND id = $2")
            .bind(self.workspace_id)
            .bind(id)
            .execute(&mut *self.transaction)
            .await?;
        if done.rows_affected() == 0 { Err(Error::not_found("agent")) } else { Ok(()) }
    }
}
