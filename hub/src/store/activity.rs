//! Who did what. No row holds an argument's value, an answer or a secret.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use uuid::Builder;

use super::cell::{Cell, serialized};
use super::connections::has_reason;
use super::sql::{Conditions, Db, cells};
use super::{Change, Page, Paging, Reader, Store, new_id, now, time_text};
use crate::error::Result;

/// So that deleting old rows never holds up other writers for long.
const ROWS_PER_DELETE: u64 = 5000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ActivityKind {
    /// The hub let it through, however it ended.
    Call,
    /// The hub turned it down.
    Refusal,
    Change,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ActorKind {
    Agent,
    /// Whoever holds a workspace key.
    Key,
    /// Someone who signed in at the workspace's provider.
    Person,
    Hub,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Actor {
    pub(crate) kind: ActorKind,
    pub(crate) id: Option<String>,
    pub(crate) name: String,
}

impl Actor {
    pub(crate) fn new(kind: ActorKind, id: &str, name: &str) -> Self {
        Self { kind, id: Some(id.to_owned()), name: name.to_owned() }
    }

    pub(crate) fn hub(name: &str) -> Self {
        Self { kind: ActorKind::Hub, id: None, name: name.to_owned() }
    }
}

/// What a row is about, with the names that things had then.
#[derive(Clone, Default)]
pub(crate) struct Subject {
    agent: Option<(String, String)>,
    connector: Option<(String, String)>,
    tool_id: Option<String>,
    pub(super) tool_name: Option<String>,
    pub(super) detail: Option<String>,
}

impl Subject {
    pub(crate) fn agent(self, id: &str, name: &str) -> Self {
        Self { agent: Some((id.to_owned(), name.to_owned())), ..self }
    }

    pub(crate) fn connector(self, id: &str, name: &str) -> Self {
        Self { connector: Some((id.to_owned(), name.to_owned())), ..self }
    }

    pub(crate) fn tool(self, id: &str, name: &str) -> Self {
        Self { tool_id: Some(id.to_owned()), ..self.tool_named(name) }
    }

    /// A tool that the agent asked for and does not hold.
    pub(crate) fn tool_named(self, name: &str) -> Self {
        Self { tool_name: Some(name.to_owned()), ..self }
    }

    /// A few words of the hub's own, or the name of a toolset or a key.
    pub(crate) fn detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()).filter(|detail| !detail.is_empty()), ..self }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all(serialize = "camelCase"))]
pub(crate) struct Activity {
    pub(crate) id: String,
    #[serde(skip_serializing)]
    pub(crate) workspace_id: String,
    pub(crate) at: String,
    pub(crate) kind: ActivityKind,
    pub(crate) actor: ActorKind,
    pub(crate) actor_id: Option<String>,
    pub(crate) actor_name: String,
    /// `call_tool`, `hold_tool`, `gain_tools`, `lose_tools`, or the id of the operation.
    pub(crate) action: String,
    pub(crate) agent_id: Option<String>,
    pub(crate) agent_name: Option<String>,
    pub(crate) connector_id: Option<String>,
    pub(crate) connector_name: Option<String>,
    pub(crate) tool_id: Option<String>,
    pub(crate) tool_name: Option<String>,
    pub(crate) detail: Option<String>,
    /// `ok`, `error` (the remote's own), `cancelled`, or a refusal's code.
    pub(crate) outcome: String,
    pub(crate) http_status: Option<i64>,
    pub(crate) duration_ms: i64,
    /// These two are set for a gain or a loss of tools.
    #[serde(skip_serializing)]
    pub(crate) agent_list: Option<String>,
    #[serde(skip_serializing)]
    pub(crate) tool_list: Option<String>,
    /// Whether it is a call that shows that the agent needs the tool. It is not stored.
    #[serde(skip)]
    pub(crate) is_use: bool,
}

impl Activity {
    /// One that went well, just now.
    pub(crate) fn new(
        workspace_id: &str,
        kind: ActivityKind,
        actor: &Actor,
        action: &str,
        subject: Subject,
    ) -> Self {
        let ((agent_id, agent_name), (connector_id, connector_name)) =
            (subject.agent.unzip(), subject.connector.unzip());
        Self {
            id: new_id(),
            workspace_id: workspace_id.to_owned(),
            at: now(),
            kind,
            actor: actor.kind,
            actor_id: actor.id.clone(),
            actor_name: actor.name.clone(),
            action: action.to_owned(),
            agent_id,
            agent_name,
            connector_id,
            connector_name,
            tool_id: subject.tool_id,
            tool_name: subject.tool_name,
            detail: subject.detail,
            outcome: "ok".to_owned(),
            http_status: None,
            duration_ms: 0,
            agent_list: None,
            tool_list: None,
            is_use: false,
        }
    }

    pub(crate) fn took(self, time: std::time::Duration) -> Self {
        Self { duration_ms: time.as_millis().try_into().unwrap_or(i64::MAX), ..self }
    }

    pub(crate) fn ended(self, outcome: &str) -> Self {
        Self { outcome: outcome.to_owned(), ..self }
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ActivityFilter {
    pub(crate) agent_id: Option<String>,
    pub(crate) connector_id: Option<String>,
    pub(crate) tool_id: Option<String>,
    pub(crate) kind: Option<ActivityKind>,
    pub(crate) actor: Option<ActorKind>,
    /// The id of a workspace key, an agent or a person.
    pub(crate) actor_id: Option<String>,
    pub(crate) person_id: Option<String>,
    /// As a row has it, or `failed` for any but `ok`.
    pub(crate) outcome: Option<String>,
    pub(crate) since: Option<Timestamp>,
    pub(crate) until: Option<Timestamp>,
}

/// Below the id of every row from this time on, and above every earlier one.
fn id_at(time: Timestamp) -> String {
    let millis = time.as_millisecond().try_into().unwrap_or(0);
    Builder::from_unix_timestamp_millis(millis, &[0; 10]).into_uuid().to_string()
}

/// Answers how many were new: a batch is written again if its commit went unanswered.
pub(super) async fn insert(db: &Db, rows: &[Activity]) -> Result<u64> {
    let table =
        "activity (id, workspace_id, at, kind, actor, actor_id, actor_name, action, agent_id,
        agent_name, connector_id, connector_name, tool_id, tool_name, detail, outcome, http_status,
        duration_ms, agent_list, tool_list)";
    let row = |one: &Activity| {
        cells(&[
            &one.id,
            &one.workspace_id,
            &one.at,
            &serialized(&one.kind),
            &serialized(&one.actor),
            &one.actor_id,
            &one.actor_name,
            &one.action,
            &one.agent_id,
            &one.agent_name,
            &one.connector_id,
            &one.connector_name,
            &one.tool_id,
            &one.tool_name,
            &one.detail,
            &one.outcome,
            &Cell::Integer(one.http_status),
            &one.duration_ms,
            &one.agent_list,
            &one.tool_list,
        ])
    };
    db.insert(table, rows.iter().map(row).collect(), "ON CONFLICT DO NOTHING").await
}

impl Store {
    /// Deletes the rows from before this time, and what was counted from them.
    pub(crate) async fn forget_activity(&self, before: Timestamp) -> Result<()> {
        let delete = format!(
            "DELETE FROM activity WHERE id IN
                (SELECT id FROM activity WHERE id < $1 ORDER BY id LIMIT {ROWS_PER_DELETE})"
        );
        while self.writer.run(&delete, &[&id_at(before)]).await? == ROWS_PER_DELETE {}
        let day = before.strftime("%F").to_string();
        self.writer.run("DELETE FROM daily_calls WHERE day < $1", &[&day]).await?;
        self.writer.run("DELETE FROM activity_lists WHERE day < $1", &[&day]).await?;
        let settled = "DELETE FROM tool_changes WHERE status <> 'held' AND created_at < $1";
        self.writer.run(settled, &[&time_text(before)]).await?;
        let is_granted = has_reason("last_uses.agent_id", "last_uses.entry_id");
        let ungranted = format!("DELETE FROM last_uses WHERE at < $1 AND NOT {is_granted}");
        self.writer.run(&ungranted, &[&time_text(before)]).await.map(drop)
    }
}

/// All of a filter's conditions but its agent and its tool.
pub(super) fn shared_conditions(
    workspace_id: &str,
    filter: &ActivityFilter,
    paging: &Paging,
) -> Conditions {
    let ids = [
        &filter.agent_id,
        &filter.connector_id,
        &filter.tool_id,
        &filter.actor_id,
        &filter.person_id,
    ];
    // With no statistics, SQLite would as soon walk the whole workspace's index as an agent's.
    let is_narrow = ids.iter().any(|id| id.is_some());
    let workspace = if is_narrow { "workspace_id || '' = ?" } else { "workspace_id = ?" };
    // The index of failures is used only by a statement that says so in these very words.
    let outcome = match filter.outcome.as_deref() {
        Some("ok") => "outcome = ?",
        _ => "outcome <> 'ok' AND ? IN (outcome, 'failed')",
    };
    let mut only = Conditions::default();
    only.and(workspace, workspace_id)
        .and("connector_id = ?", &filter.connector_id)
        .and("kind = ?", serialized(&filter.kind))
        .and("actor = ?", serialized(&filter.actor))
        .and("actor_id = ?", &filter.actor_id)
        .and("actor = 'person' AND actor_id = ?", &filter.person_id)
        .and(outcome, &filter.outcome)
        .and("id >= ?", filter.since.map(id_at))
        .and("id < ?", filter.until.map(id_at))
        .and("id < ?", paging.cursor());
    only
}

impl Reader {
    /// The newest first.
    pub(crate) async fn activity(
        &self,
        filter: &ActivityFilter,
        paging: &Paging,
    ) -> Result<Page<Activity>> {
        let mut only = shared_conditions(&self.workspace_id, filter, paging);
        only.and("agent_id = ?", &filter.agent_id).and("tool_id = ?", &filter.tool_id);
        let (clause, limit) = (only.clause(), paging.rows());
        let select = format!("SELECT * FROM activity {clause} ORDER BY id DESC LIMIT {limit}");
        let mut rows: Vec<Activity> = self.db.all(&select, &only.values()).await?;
        rows.extend(self.listed_activity(filter, paging).await?);
        rows.sort_by(|one, other| other.id.cmp(&one.id));
        rows.dedup_by(|one, other| one.id == other.id);
        Ok(paging.page(rows, |row| &row.id))
    }
}

impl Change {
    /// Records parts of this change, a row for each.
    pub(crate) async fn record(&self, action: &str, subjects: Vec<Subject>) -> Result<()> {
        let rows = subjects.into_iter().map(|subject| self.activity_row(action, subject));
        insert(&self.db, &rows.collect::<Vec<_>>()).await.map(drop)
    }

    pub(super) fn activity_row(&self, action: &str, subject: Subject) -> Activity {
        Activity::new(&self.workspace_id, ActivityKind::Change, &self.actor, action, subject)
            .took(self.started.elapsed())
    }
}
