//! The panel's sessions, the forms that it has been sent, and the names that it must tell apart.

use jiff::{SignedDuration, Timestamp};

use super::{Key, Named, Reader, Store, now, time_text};
use crate::error::Result;
use crate::secrets::keys;

pub(crate) const SESSION_LENGTH: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Past this, a key's oldest session ends.
const SESSIONS_PER_KEY: i64 = 1000;

/// Where a form stands.
pub(crate) enum Claim {
    /// It is new, and the caller's to carry out.
    Taken,
    Running,
    /// With what was stored of its outcome.
    Done(String),
}

fn expiry() -> String {
    time_text(Timestamp::now() + SESSION_LENGTH)
}

impl Reader {
    /// The ids of those that share their name with another of their kind.
    pub(crate) async fn namesakes(&self) -> Result<Vec<String>> {
        let all = ["agents", "workspace_keys", "toolsets", "connectors"].map(|table| {
            format!("SELECT id, name, '{table}' AS kind FROM {table} WHERE workspace_id = $1")
        });
        let select = format!(
            "SELECT id FROM (
                SELECT id, COUNT(*) OVER (PARTITION BY kind, name) AS sharing FROM ({}) named
            ) counted WHERE sharing > 1",
            all.join(" UNION ALL ")
        );
        self.db.column(&select, &[&self.workspace_id]).await
    }
}

impl Store {
    /// Answers the session's secret.
    pub(crate) async fn open_session(&self, key: &Key) -> Result<String> {
        let (db, secret) = (self.writer.begin().await?, keys::generate(""));
        for table in ["panel_sessions", "panel_forms"] {
            db.run(&format!("DELETE FROM {table} WHERE expires_at < $1"), &[&now()]).await?;
        }
        let oldest = "DELETE FROM panel_sessions WHERE key_id = $1 AND digest NOT IN (
            SELECT digest FROM panel_sessions WHERE key_id = $1 ORDER BY expires_at DESC LIMIT $2)";
        db.run(oldest, &[&key.id, &(SESSIONS_PER_KEY - 1)]).await?;
        let insert = "INSERT INTO panel_sessions (digest, key_id, expires_at) VALUES ($1, $2, $3)";
        db.run(insert, &[&keys::digest(&secret), &key.id, &expiry()]).await?;
        db.commit().await?;
        Ok(secret)
    }

    /// The key that opened this session, and its workspace.
    pub(crate) async fn key_with_session(&self, secret: &str) -> Result<Option<(Key, Named)>> {
        let test =
            "k.id = (SELECT key_id FROM panel_sessions WHERE digest = $1 AND expires_at > $2)";
        self.key_where(test, &[&keys::digest(secret), &now()]).await
    }

    pub(crate) async fn end_session(&self, secret: &str) -> Result<()> {
        let delete = "DELETE FROM panel_sessions WHERE digest = $1";
        self.writer.run(delete, &[&keys::digest(secret)]).await.map(drop)
    }

    pub(crate) async fn claim_form(&self, digest: &str) -> Result<Claim> {
        let insert =
            "INSERT INTO panel_forms (digest, expires_at) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        if self.writer.run(insert, &[&digest, &expiry()]).await? > 0 {
            return Ok(Claim::Taken);
        }
        let select = "SELECT address FROM panel_forms WHERE digest = $1";
        let address: Option<Option<String>> = self.readers.value(select, &[&digest]).await?;
        Ok(address.flatten().map_or(Claim::Running, Claim::Done))
    }

    /// With no outcome the form changed nothing, and may be sent again.
    pub(crate) async fn settle_form(&self, digest: &str, outcome: Option<&str>) -> Result<()> {
        let done = match outcome {
            Some(outcome) => {
                let update = "UPDATE panel_forms SET address = $1 WHERE digest = $2";
                self.writer.run(update, &[&outcome, &digest]).await
            }
            None => self.writer.run("DELETE FROM panel_forms WHERE digest = $1", &[&digest]).await,
        };
        done.map(drop)
    }
}
