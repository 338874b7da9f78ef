//! The browsers in which people are signed in.

use jiff::{SignedDuration, Timestamp};

use super::{Named, Person, Store, encryption, now, people, time_text};
use crate::error::Result;
use crate::secrets::keys;

/// Past this, a person's oldest session ends.
const SESSIONS_PER_PERSON: i64 = 100;

#[derive(Clone)]
pub(crate) struct PersonSession {
    digest: String,
    pub(crate) person: Person,
    pub(crate) workspace: Named,
    pub(crate) refresh_token: Option<String>,
    /// When the provider last vouched for the person, to this session.
    pub(crate) checked_at: String,
}

pub(super) fn binding(person_id: &str, digest: &str) -> String {
    format!("person_sessions/{person_id}/{digest}")
}

impl Store {
    /// Answers the session's secret.
    pub(crate) async fn open_person_session(
        &self,
        person: &Person,
        refresh_token: Option<&str>,
        length: SignedDuration,
    ) -> Result<String> {
        let (db, secret) = (self.writer.begin().await?, keys::generate(""));
        encryption::hold_key(&db, &self.vault).await?;
        let oldest = "DELETE FROM person_sessions WHERE person_id = $1 AND digest NOT IN (SELECT
            digest FROM person_sessions WHERE person_id = $1 ORDER BY expires_at DESC LIMIT $2)";
        db.run(oldest, &[&person.id, &(SESSIONS_PER_PERSON - 1)]).await?;
        let (digest, end) = (keys::digest(&secret), time_text(Timestamp::now() + length));
        let seal = |token| self.vault.seal(&binding(&person.id, &digest), &token);
        let sealed = refresh_token.map(seal).transpose()?;
        let insert =
            "INSERT INTO person_sessions (digest, person_id, sealed, checked_at, expires_at)
            VALUES ($1, $2, $3, $4, $5)";
        db.run(insert, &[&digest, &person.id, &sealed, &now(), &end]).await?;
        db.commit().await?;
        Ok(secret)
    }

    pub(crate) async fn person_session(&self, secret: &str) -> Result<Option<PersonSession>> {
        let select = format!(
            "SELECT s.sealed, s.checked_at, w.id, w.name, {} FROM person_sessions s
             JOIN people p ON p.id = s.person_id JOIN workspaces w ON w.id = p.workspace_id
             WHERE s.digest = $1 AND s.expires_at > $2",
            people::COLUMNS
        );
        let digest = keys::digest(secret);
        let Some(mut row) = self.readers.joined(&select, &[&digest, &now()]).await? else {
            return Ok(None);
        };
        let (sealed, checked_at): (Option<String>, String) = row.take(2)?;
        let (workspace, person): (_, Person) = (row.take(2)?, row.rest()?);
        let open = |sealed: String| self.vault.open(&binding(&person.id, &digest), &sealed);
        let refresh_token = sealed.map(open).transpose()?;
        Ok(Some(PersonSession { digest, person, workspace, refresh_token, checked_at }))
    }

    /// Whether the caller alone may now spend the refresh token that `seen` holds.
    pub(crate) async fn lease_person_session(
        &self,
        seen: &PersonSession,
        length: SignedDuration,
    ) -> Result<bool> {
        let update = "UPDATE person_sessions SET leased_until = $1
            WHERE digest = $2 AND checked_at = $3 AND (leased_until IS NULL OR leased_until < $4)";
        let end = time_text(Timestamp::now() + length);
        Ok(self.writer.run(update, &[&end, &seen.digest, &seen.checked_at, &now()]).await? > 0)
    }

    /// Stores its refresh token and its time, and gives the lease back.
    pub(crate) async fn release_person_session(&self, session: &PersonSession) -> Result<()> {
        let db = self.writer.begin().await?;
        encryption::hold_key(&db, &self.vault).await?;
        let seal = |token| self.vault.seal(&binding(&session.person.id, &session.digest), token);
        let sealed = session.refresh_token.as_ref().map(seal).transpose()?;
        let update = "UPDATE person_sessions SET sealed = $1, checked_at = $2, leased_until = NULL
            WHERE digest = $3";
        db.run(update, &[&sealed, &session.checked_at, &session.digest]).await?;
        db.commit().await
    }

    pub(crate) async fn end_person_session(&self, secret: &str) -> Result<()> {
        let delete = "DELETE FROM person_sessions WHERE digest = $1";
        self.writer.run(delete, &[&keys::digest(secret)]).await.map(drop)
    }
}
