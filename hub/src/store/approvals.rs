//! Calls that were held back until someone approves them.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use toolsmith_runtime::Effect;

use super::cell::serialized;
use super::sql::Conditions;
use super::{Agent, Change, Page, Paging, Reader, Store, Subject, new_id, now, time_text};
use crate::error::{Error, Result};

const LIFETIME: SignedDuration = SignedDuration::from_hours(1);
const SELECT: &str = "SELECT v.id, v.agent_id, a.name AS agent_name, v.person_id,
    CASE WHEN v.caller_id = a.id THEN a.name ELSE v.caller_name END AS caller_name,
    v.tool_name, v.effect, v.tools_digest, v.status, v.created_at, v.expires_at
    FROM approvals v JOIN agents a ON a.id = v.agent_id";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ApprovalStatus {
    Pending,
    Approved,
    Denied,
    /// The call came again, and was let through.
    Used,
}

impl ApprovalStatus {
    /// Whether the call may yet run by it.
    pub(crate) fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Approved)
    }
}

/// It holds no argument.
#[derive(Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct Approval {
    pub(crate) id: String,
    pub(crate) agent_id: String,
    pub(crate) agent_name: String,
    #[serde(skip_serializing)]
    pub(crate) person_id: Option<String>,
    pub(crate) caller_name: String,
    pub(crate) tool_name: String,
    pub(crate) effect: Effect,
    #[serde(skip_serializing)]
    pub(crate) tools_digest: String,
    pub(crate) status: ApprovalStatus,
    pub(crate) created_at: String,
    pub(crate) expires_at: String,
}

impl Approval {
    pub(crate) fn subject(&self) -> Subject {
        Subject::default().agent(&self.agent_id, &self.agent_name).tool_named(&self.tool_name)
    }
}

/// A call as the one who decides is shown it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShownCall {
    pub(crate) name: String,
    pub(crate) effect: Effect,
    /// `None` for a script, which is the hub's own tool.
    pub(crate) connector_name: Option<String>,
    /// An app's operation, as `DELETE /pets/{id}`.
    pub(crate) route: Option<String>,
    pub(crate) arguments: Vec<ShownArgument>,
    /// The writes that a script or a job may make. Their only arguments are their pins.
    pub(crate) writes: Vec<ShownWrite>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ShownWrite {
    pub(crate) most_calls: u64,
    #[serde(flatten)]
    pub(crate) call: ShownCall,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ShownArgument {
    pub(crate) name: String,
    /// As text, so that a number keeps its digits.
    pub(crate) json: String,
    pub(crate) pinned: bool,
}

/// A call that needs an approval.
pub(crate) struct HeldCall<'a> {
    pub(crate) agent_id: &'a str,
    pub(crate) person_id: Option<&'a str>,
    pub(crate) caller_id: &'a str,
    pub(crate) caller_name: &'a str,
    pub(crate) call_digest: String,
    pub(crate) tools_digest: String,
    pub(crate) shown: ShownCall,
    /// About the size of what is shown.
    pub(crate) bytes: i64,
}

/// What a sealed call is bound to. The text is a stored format.
pub(super) fn binding(agent_id: &str, id: &str) -> String {
    format!("approvals/{agent_id}/{id}")
}

impl Store {
    pub(crate) async fn forget_expired_approvals(&self) -> Result<()> {
        self.writer.run("DELETE FROM approvals WHERE expires_at <= $1", &[&now()]).await.map(drop)
    }
}

impl Reader {
    pub(crate) async fn approval(&self, id: &str) -> Result<Approval> {
        let select =
            format!("{SELECT} WHERE v.workspace_id = $1 AND v.id = $2 AND v.expires_at > $3");
        let found = self.db.first(&select, &[&self.workspace_id, &id, &now()]).await?;
        found.ok_or_else(|| {
            Error::not_found("call that waits: a link lasts an hour, and ends if its tool changes")
        })
    }

    /// `None` once the call is denied or sent.
    pub(crate) async fn shown_call(&self, approval: &Approval) -> Result<Option<ShownCall>> {
        let select = "SELECT sealed FROM approvals WHERE id = $1 AND sealed IS NOT NULL";
        let sealed: Option<String> = self.db.value(select, &[&approval.id]).await?;
        let row = binding(&approval.agent_id, &approval.id);
        sealed.map(|sealed| self.vault.open(&row, &sealed)).transpose()
    }

    /// Those that wait for this person, or with none for an admin. The oldest is first.
    pub(crate) async fn pending_approvals(
        &self,
        person_id: Option<&str>,
        paging: &Paging,
    ) -> Result<Page<Approval>> {
        let mut only = Conditions::default();
        only.and("v.workspace_id = ?", &self.workspace_id)
            .and("v.person_id = ?", person_id)
            .and("v.expires_at > ?", now())
            .and("v.id > ?", &paging.after);
        let whose = if person_id.is_none() { "AND v.person_id IS NULL" } else { "" };
        let (clause, limit) = (only.clause(), paging.rows());
        let select = format!(
            "{SELECT} {clause} {whose} AND v.status = 'pending' ORDER BY v.id LIMIT {limit}"
        );
        Ok(paging.page(self.db.all(&select, &only.values()).await?, |one: &Approval| &one.id))
    }

    /// The same caller's approval of the same call, if it had one within the hour.
    pub(crate) async fn latest_approval(&self, call: &HeldCall<'_>) -> Result<Option<Approval>> {
        // One at most is open, and it comes first whatever the replicas' clocks say.
        let select = format!(
            "{SELECT} WHERE v.agent_id = $1 AND v.caller_id = $2 AND v.call_digest = $3
                AND v.expires_at > $4 ORDER BY v.sealed IS NULL, v.id DESC LIMIT 1"
        );
        self.db.first(&select, &[&call.agent_id, &call.caller_id, &call.call_digest, &now()]).await
    }

    /// How many of this caller's calls wait for a decision, and their bytes.
    pub(crate) async fn pending_load(&self, call: &HeldCall<'_>) -> Result<(usize, i64)> {
        let select = "SELECT bytes FROM approvals
            WHERE agent_id = $1 AND caller_id = $2 AND status = 'pending' AND expires_at > $3";
        let sizes: Vec<i64> =
            self.db.column(select, &[&call.agent_id, &call.caller_id, &now()]).await?;
        Ok((sizes.len(), sizes.iter().sum()))
    }
}

impl Change {
    pub(crate) async fn add_approval(&self, call: &HeldCall<'_>) -> Result<Approval> {
        let (id, created_at) = (new_id(), Timestamp::now());
        let insert = "INSERT INTO approvals (id, workspace_id, agent_id, person_id, caller_id,
                caller_name, tool_name, effect, call_digest, tools_digest, status, sealed, bytes,
                created_at, expires_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 'pending', $11, $12, $13, $14)";
        let sealed = self.vault.seal(&binding(call.agent_id, &id), &call.shown)?;
        self.db
            .run(
                insert,
                &[
                    &id,
                    &self.workspace_id,
                    &call.agent_id,
                    &call.person_id,
                    &call.caller_id,
                    &call.caller_name,
                    &call.shown.name,
                    &serialized(&call.shown.effect),
                    &call.call_digest,
                    &call.tools_digest,
                    &sealed,
                    &call.bytes,
                    &time_text(created_at),
                    &time_text(created_at + LIFETIME),
                ],
            )
            .await?;
        self.approval(&id).await
    }

    /// A call that can no longer run loses its arguments at once.
    pub(crate) async fn set_approval(&self, id: &str, status: ApprovalStatus) -> Result<()> {
        let update = match status.is_open() {
            true => "UPDATE approvals SET status = $1 WHERE id = $2",
            false => "UPDATE approvals SET status = $1, sealed = NULL WHERE id = $2",
        };
        match self.db.run(update, &[&serialized(&status), &id]).await? {
            0 => Err(Error::conflict("The approval has just ended")),
            _ => Ok(()),
        }
    }

    pub(crate) async fn delete_approval(&self, id: &str) -> Result<()> {
        self.db.run("DELETE FROM approvals WHERE id = $1", &[&id]).await.map(drop)
    }

    pub(crate) async fn delete_approvals_of(&self, agent: &Agent) -> Result<()> {
        self.db.run("DELETE FROM approvals WHERE agent_id = $1", &[&agent.id]).await.map(drop)
    }
}
