//! Changes of granted tools that a person must approve.

use serde::{Deserialize, Serialize};
use toolsmith_runtime::Effect;

use super::cell::serialized;
use super::sql::Conditions;
use super::{Change, Named, Page, Paging, Reader, new_id, now};
use crate::error::{Error, Result};

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ChangeStatus {
    #[default]
    Held,
    Approved,
    /// The tool changed again, and another change stands for both.
    Superseded,
    /// The tool went back to what was allowed.
    Reverted,
}

/// What a tool was when agents could last call it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub(crate) effect: Effect,
    pub(crate) route: String,
    pub(crate) arguments: Vec<String>,
}

/// One finding of `toolsmith diff`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Difference {
    pub(crate) breaking: bool,
    /// Where in the arguments or the answer.
    pub(crate) path: Option<String>,
    pub(crate) message: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct ToolChange {
    pub(crate) id: String,
    pub(crate) tool_id: String,
    pub(crate) name: String,
    pub(crate) connector_id: String,
    pub(crate) connector_name: String,
    pub(crate) status: ChangeStatus,
    pub(crate) reasons: Vec<String>,
    pub(crate) differences: Vec<Difference>,
    /// The first of those that hold the tool now.
    #[serde(skip_deserializing)]
    pub(crate) agents: Vec<Named>,
    #[serde(skip_deserializing)]
    pub(crate) agent_count: usize,
    pub(crate) created_at: String,
    pub(crate) approved_by: Option<String>,
    #[serde(skip_serializing)]
    pub(crate) baseline: Baseline,
}

impl Reader {
    pub(crate) async fn tool_changes(
        &self,
        status: ChangeStatus,
        paging: &Paging,
    ) -> Result<Page<ToolChange>> {
        let mut only = Conditions::default();
        only.and("h.status = ?", serialized(&status)).and("h.id > ?", &paging.after);
        Ok(paging.page(self.tool_changes_where(only, paging.rows()).await?, |change| &change.id))
    }

    pub(crate) async fn tool_change(&self, id: &str) -> Result<ToolChange> {
        let mut only = Conditions::default();
        only.and("h.id = ?", id);
        self.tool_changes_where(only, 1).await?.pop().ok_or_else(|| Error::not_found("tool change"))
    }

    pub(crate) async fn held_change_count(&self) -> Result<i64> {
        let select =
            "SELECT COUNT(*) FROM tool_changes WHERE workspace_id = $1 AND status = 'held'";
        self.db.count(select, &[&self.workspace_id]).await
    }

    pub(crate) async fn held_changes(&self, connector_id: &str) -> Result<Vec<ToolChange>> {
        let mut only = Conditions::default();
        only.and("h.status = ?", "held").and("e.connector_id = ?", connector_id);
        self.tool_changes_where(only, i64::MAX).await
    }

    async fn tool_changes_where(&self, mut only: Conditions, rows: i64) -> Result<Vec<ToolChange>> {
        only.and("h.workspace_id = ?", &self.workspace_id);
        let select = format!(
            "SELECT h.id, h.entry_id AS tool_id, e.name, e.connector_id, k.name AS connector_name,
                h.status, h.reasons, h.differences, h.created_at, h.approved_by, h.baseline
             FROM tool_changes h JOIN entries e ON e.id = h.entry_id
             JOIN connectors k ON k.id = e.connector_id {} ORDER BY h.id LIMIT {rows}",
            only.clause()
        );
        let mut changes: Vec<ToolChange> = self.db.all(&select, &only.values()).await?;
        let ids: Vec<_> = changes.iter().map(|change| change.tool_id.clone()).collect();
        let holders = self.holders_by_entry(&ids).await?;
        for change in &mut changes {
            if let Some(holders) = holders.get(&change.tool_id) {
                (change.agents, change.agent_count) = (holders.named(), holders.count());
            }
        }
        Ok(changes)
    }
}

impl Change {
    /// Answers the held change's id.
    pub(crate) async fn hold(
        &self,
        entry_id: &str,
        baseline: &Baseline,
        reasons: &[String],
        differences: &[Difference],
    ) -> Result<String> {
        let id = new_id();
        let found = [serialized(baseline), serialized(&reasons), serialized(&differences)];
        let insert = "INSERT INTO tool_changes
                (id, workspace_id, entry_id, status, baseline, reasons, differences, created_at)
            VALUES ($1, $2, $3, 'held', $4, $5, $6, $7)";
        let [baseline, reasons, differences] = &found;
        self.db
            .run(
                insert,
                &[&id, &self.workspace_id, &entry_id, baseline, reasons, differences, &now()],
            )
            .await?;
        Ok(id)
    }

    pub(crate) async fn release(&self, held: &ToolChange, status: ChangeStatus) -> Result<()> {
        let by = (status == ChangeStatus::Approved).then_some(&self.actor.name);
        let update = "UPDATE tool_changes SET status = $1, approved_by = $2 WHERE id = $3";
        self.db.run(update, &[&serialized(&status), &by, &held.id]).await.map(drop)
    }
}
