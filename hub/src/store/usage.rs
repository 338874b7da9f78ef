//! What is counted from calls as they are recorded: each day's totals, and each grant's last use.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::sql::cells;
use super::{Activity, Reader, Store, activity};
use crate::error::Result;

/// One day, in UTC. A refusal counts as a call and as an error.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Day {
    pub(crate) day: String,
    pub(crate) calls: i64,
    pub(crate) errors: i64,
}

impl Store {
    /// Writes a batch of calls and refusals. Writing it again changes nothing.
    pub(crate) async fn record_calls(&self, batch: &[Activity]) -> Result<()> {
        // In order, so that two replicas lock the rows that they share in the same order.
        let (mut days, mut uses) = (BTreeMap::<_, (i64, i64)>::new(), BTreeMap::new());
        for row in batch.iter().filter(|row| row.agent_id.is_some()) {
            let day = row.at.split('T').next().unwrap_or_default();
            let (calls, errors) = days.entry((&row.workspace_id, day)).or_default();
            *calls += 1;
            *errors += i64::from(row.outcome != "ok");
            if row.is_use && row.tool_id.is_some() {
                uses.insert((&row.agent_id, &row.tool_id), &row.at);
            }
        }
        let days = days.iter().map(|((id, day), (calls, errors))| cells(&[id, day, calls, errors]));
        let uses = uses.iter().map(|((agent, entry), at)| cells(&[agent, entry, at]));
        let (days, uses) = (days.collect(), uses.collect());

        let db = self.writer.begin().await?;
        if activity::insert(&db, batch).await? > 0 {
            let add = "ON CONFLICT (workspace_id, day) DO UPDATE SET
                calls = daily_calls.calls + excluded.calls, errors = daily_calls.errors + excluded.errors";
            db.insert("daily_calls (workspace_id, day, calls, errors)", days, add).await?;
            let later = "ON CONFLICT (agent_id, entry_id) DO UPDATE SET at = excluded.at
                         WHERE excluded.at > last_uses.at";
            db.insert("last_uses (agent_id, entry_id, at)", uses, later).await?;
        }
        db.commit().await?;
        self.note_app_statuses(batch).await
    }

    /// An app's status is that of its last call that shows how its API is doing.
    async fn note_app_statuses(&self, batch: &[Activity]) -> Result<()> {
        let mut errors = BTreeMap::new();
        for row in batch {
            let error = match (row.http_status, row.outcome.as_str()) {
                (Some(status @ (401 | 500..)), _) => {
                    Some(format!("The API answered HTTP {status}"))
                }
                (Some(_), _) => None,
                (None, "UPSTREAM_UNREACHABLE") => Some("The API could not be reached".to_owned()),
                (None, "UPSTREAM_TIMEOUT") => Some("The API did not answer in time".to_owned()),
                (None, "UPSTREAM_ERROR") => Some("The exchange with the API failed".to_owned()),
                (None, _) => continue,
            };
            errors.extend(row.connector_id.as_ref().map(|id| (id, error)));
        }
        let update = "UPDATE connectors SET status = $1, last_error = $2
            WHERE id = $3 AND kind = 'integration'
            AND (status <> $1 OR COALESCE(last_error, '') <> COALESCE($2, ''))";
        for (id, error) in errors {
            let status = if error.is_some() { "error" } else { "connected" };
            self.writer.run(update, &[&status, &error, id]).await?;
        }
        Ok(())
    }
}

impl Reader {
    /// The days from `first` on that had any calls.
    pub(crate) async fn daily_calls(&self, first: &str) -> Result<Vec<Day>> {
        let select =
            "SELECT day, calls, errors FROM daily_calls WHERE workspace_id = $1 AND day >= $2";
        self.db.all(select, &[&self.workspace_id, &first]).await
    }

    /// How many agents and entries the workspace has.
    pub(crate) async fn totals(&self) -> Result<(i64, i64)> {
        let select = "SELECT (SELECT COUNT(*) FROM agents WHERE workspace_id = $1),
            (SELECT COUNT(*) FROM entries WHERE workspace_id = $1 AND in_catalog = TRUE)";
        Ok(self.db.first(select, &[&self.workspace_id]).await?.unwrap_or_default())
    }
}
