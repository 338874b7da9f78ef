//! Changes of granted tools that a person must approve.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use toolsmith_runtime::Effect;

use super::cell::serialized;
use super::jobs::calls;
use super::sql::{Conditions, cells};
use super::{Change, Named, Page, Paging, Places, Reader, now};
use crate::definition::Definition;
use crate::error::{Error, Result};

/// SQL: some agent has the entry with this alias.
macro_rules! is_granted {
    ($entry:literal) => {
        concat!(
            "(EXISTS (SELECT 1 FROM connections c WHERE c.entry_id = ",
            $entry,
            ".id)
                OR EXISTS (SELECT 1 FROM toolset_entries m
                    JOIN agent_toolsets t ON t.toolset_id = m.toolset_id WHERE m.entry_id = ",
            $entry,
            ".id))"
        )
    };
}

/// Whether approving the change `h` of the entry `e` would give some agent a tool back. A hold that
/// fails this stays stored, so that it applies again once the tool is back or is granted.
/// An agent that has a job gets that job back.
pub(super) const AWAITS_APPROVAL: &str = concat!(
    "(h.status = 'held' AND e.in_catalog AND (",
    is_granted!("e"),
    " OR EXISTS (SELECT 1 FROM entries job WHERE ",
    calls!("job", "e"),
    " AND ",
    is_granted!("job"),
    ")))"
);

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
    /// The tool has left the catalog, or no agent has it. It is stored as `Held`.
    Withdrawn,
}

/// What a tool was when agents could last call it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub(crate) effect: Effect,
    pub(crate) route: String,
    pub(crate) arguments: Vec<String>,
    /// An earlier version's hold lacks this and the next two.
    #[serde(default)]
    pub(crate) definition: Option<Definition>,
    /// An app's method and path.
    #[serde(default)]
    pub(crate) endpoint: (String, String),
    #[serde(default)]
    pub(crate) places: Places,
}

/// A stored hold, whether or not it awaits approval.
#[derive(Deserialize)]
pub(crate) struct Hold {
    pub(crate) id: String,
    pub(crate) entry_id: String,
    pub(crate) baseline: Baseline,
}

pub(crate) struct NewHold {
    pub(crate) hold: Hold,
    pub(crate) reasons: Vec<String>,
    pub(crate) differences: Vec<Difference>,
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
    /// Unknown for what an earlier version approved.
    pub(crate) approved_at: Option<String>,
}

impl Reader {
    pub(crate) async fn tool_changes(
        &self,
        status: ChangeStatus,
        paging: &Paging,
    ) -> Result<Page<ToolChange>> {
        let mut only = Conditions::default();
        let stored = if status == ChangeStatus::Withdrawn { ChangeStatus::Held } else { status };
        only.and("h.status = ?", serialized(&stored)).and("h.id > ?", &paging.after);
        only.and(&format!("{} = ?", shown_status()), serialized(&status));
        Ok(paging.page(self.tool_changes_where(only, paging.rows()).await?, |change| &change.id))
    }

    pub(crate) async fn tool_change(&self, id: &str) -> Result<ToolChange> {
        let mut only = Conditions::default();
        only.and("h.id = ?", id);
        self.tool_changes_where(only, 1).await?.pop().ok_or_else(|| Error::not_found("tool change"))
    }

    pub(crate) async fn held_change_count(&self) -> Result<i64> {
        let select = format!(
            "SELECT COUNT(*) FROM tool_changes h JOIN entries e ON e.id = h.entry_id
             WHERE h.workspace_id = $1 AND {AWAITS_APPROVAL}"
        );
        self.db.count(&select, &[&self.workspace_id]).await
    }

    pub(crate) async fn holds(&self, entry_ids: &[String]) -> Result<Vec<Hold>> {
        let select = "SELECT id, entry_id, baseline FROM tool_changes
                      WHERE entry_id IN ($1) AND status = 'held'";
        self.db.all(select, &[&entry_ids]).await
    }

    /// Those of these entries that some agent has.
    pub(crate) async fn granted_entries(&self, ids: &[String]) -> Result<HashSet<String>> {
        let select = "SELECT entry_id FROM connections WHERE entry_id IN ($1)
            UNION SELECT m.entry_id FROM toolset_entries m WHERE m.entry_id IN ($1)
                AND EXISTS (SELECT 1 FROM agent_toolsets t WHERE t.toolset_id = m.toolset_id)";
        Ok(self.db.column(select, &[&ids]).await?.into_iter().collect())
    }

    async fn tool_changes_where(&self, mut only: Conditions, rows: i64) -> Result<Vec<ToolChange>> {
        only.and("h.workspace_id = ?", &self.workspace_id);
        let select = format!(
            "SELECT h.id, h.entry_id AS tool_id, e.name, e.connector_id, k.name AS connector_name,
                {} AS status, h.reasons, h.differences, h.created_at, h.approved_by, h.approved_at
             FROM tool_changes h JOIN entries e ON e.id = h.entry_id
             JOIN connectors k ON k.id = e.connector_id {} ORDER BY h.id LIMIT {rows}",
            shown_status(),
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

fn shown_status() -> String {
    format!(
        "CASE WHEN h.status = 'held' AND NOT {AWAITS_APPROVAL} THEN 'withdrawn' ELSE h.status END"
    )
}

impl Change {
    pub(crate) async fn add_holds(&self, holds: &[NewHold]) -> Result<()> {
        let created_at = now();
        let row = |NewHold { hold, reasons, differences }: &NewHold| {
            cells(&[
                &hold.id,
                &self.workspace_id,
                &hold.entry_id,
                &serialized(&ChangeStatus::Held),
                &serialized(&hold.baseline),
                &serialized(reasons),
                &serialized(differences),
                &created_at,
            ])
        };
        let table = "tool_changes (id, workspace_id, entry_id, status, baseline, reasons,
            differences, created_at)";
        self.db.insert(table, holds.iter().map(row).collect(), "").await.map(drop)
    }

    pub(crate) async fn end_holds(&self, ids: &[String], status: ChangeStatus) -> Result<()> {
        let is_approval = status == ChangeStatus::Approved;
        let (by, at) = (is_approval.then_some(&self.actor.name), is_approval.then(now));
        let update = "UPDATE tool_changes SET status = $1, approved_by = $2, approved_at = $3
                      WHERE id IN ($4)";
        self.db.run(update, &[&serialized(&status), &by, &at, &ids]).await.map(drop)
    }
}
