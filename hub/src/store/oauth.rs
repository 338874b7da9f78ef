//! OAuth sign-ins to connectors that wait for their callback.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Change, Store};
use crate::error::Result;
use crate::secrets::keys;

/// How many earlier sign-ins of one person to one connector stay open when they begin another.
const MOST_EARLIER: usize = 4;

pub(super) fn attempt_binding(connector_id: &str, state_digest: &str) -> String {
    format!("oauth_attempts/{connector_id}/{state_digest}")
}

impl Store {
    /// Removes the attempt as it reads it, so that a `state` works once.
    pub(crate) async fn take_attempt<T: DeserializeOwned>(&self, state: &str) -> Result<Option<T>> {
        let delete = "DELETE FROM oauth_attempts WHERE state_digest = $1 AND expires_at > $2
                      RETURNING connector_id, sealed";
        self.attempt_by(delete, state).await
    }

    /// Reads it, and leaves it waiting.
    pub(crate) async fn attempt<T: DeserializeOwned>(&self, state: &str) -> Result<Option<T>> {
        let select = "SELECT connector_id, sealed FROM oauth_attempts
                      WHERE state_digest = $1 AND expires_at > $2";
        self.attempt_by(select, state).await
    }

    async fn attempt_by<T: DeserializeOwned>(&self, query: &str, state: &str) -> Result<Option<T>> {
        let digest = keys::digest(state);
        let found = self.writer.first(query, &[&digest, &Timestamp::now().as_second()]).await?;
        let open = |(id, sealed): (String, String)| {
            self.vault.open(&attempt_binding(&id, &digest), &sealed)
        };
        found.map(open).transpose()
    }
}

impl Change {
    /// `person_id` is that of someone who connects their own account.
    pub(crate) async fn add_attempt(
        &self,
        (connector_id, person_id): (&str, Option<&str>),
        state: &str,
        attempt: &impl Serialize,
        expires_at: Timestamp,
    ) -> Result<()> {
        let expired = "DELETE FROM oauth_attempts WHERE connector_id = $1 AND expires_at <= $2";
        self.db.run(expired, &[&connector_id, &Timestamp::now().as_second()]).await?;
        let theirs = "FROM oauth_attempts WHERE person_id = $1 AND connector_id = $2";
        let oldest = format!(
            "DELETE {theirs} AND state_digest NOT IN
                (SELECT state_digest {theirs} ORDER BY expires_at DESC LIMIT {MOST_EARLIER})"
        );
        self.db.run(&oldest, &[&person_id, &connector_id]).await?;
        let (digest, end) = (keys::digest(state), expires_at.as_second());
        let sealed = self.vault.seal(&attempt_binding(connector_id, &digest), attempt)?;
        let insert = "INSERT INTO oauth_attempts (state_digest, connector_id, person_id, sealed,
            expires_at) VALUES ($1, $2, $3, $4, $5)";
        self.db.run(insert, &[&digest, &connector_id, &person_id, &sealed, &end]).await.map(drop)
    }
}
