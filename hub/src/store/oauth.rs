//! Sign-ins that are under way, and the tokens of those that are done.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Change, Store};
use crate::error::Result;
use crate::secrets::keys;

fn grant_binding(connector_id: &str) -> String {
    format!("oauth_grants/{connector_id}")
}

fn attempt_binding(connector_id: &str, state_digest: &str) -> String {
    format!("oauth_attempts/{connector_id}/{state_digest}")
}

impl Store {
    pub(crate) async fn grant<T: DeserializeOwned>(&self, connector_id: &str) -> Result<Option<T>> {
        let sealed: Option<String> =
            sqlx::query_scalar("SELECT sealed FROM oauth_grants WHERE connector_id = $1")
                .bind(connector_id)
                .fetch_optional(&self.readers)
                .await?;
        sealed.map(|sealed| self.vault.open(&grant_binding(connector_id), &sealed)).transpose()
    }

    /// Stores refreshed tokens, unless the grant has been dropped meanwhile.
    pub(crate) async fn renew_grant(
        &self,
        connector_id: &str,
        grant: &impl Serialize,
    ) -> Result<()> {
        sqlx::query("UPDATE oauth_grants SET sealed = $1 WHERE connector_id = $2")
            .bind(self.vault.seal(&grant_binding(connector_id), grant)?)
            .bind(connector_id)
            .execute(&self.writer)
            .await?;
        Ok(())
    }

    /// Removes the attempt as it reads it, so that a `state` works once.
    pub(crate) async fn take_attempt<T: DeserializeOwned>(&self, state: &str) -> Result<Option<T>> {
        let digest = keys::digest(state);
        // Read to the end, so that the deletion is committed before this returns.
        let mut rows: Vec<(String, String)> = sqlx::query_as(
            "DELETE FROM oauth_attempts WHERE state_digest = $1 AND expires_at > $2
             RETURNING connector_id, sealed",
        )
        .bind(&digest)
        .bind(Timestamp::now().as_second())
        .fetch_all(&self.writer)
        .await?;
        let open = |(id, sealed): (String, String)| {
            self.vault.open(&attempt_binding(&id, &digest), &sealed)
        };
        rows.pop().map(open).transpose()
    }
}

impl Change<'_> {
    pub(crate) async fn add_attempt(
        &mut self,
        connector_id: &str,
        state: &str,
        attempt: &impl Serialize,
        expires_at: Timestamp,
    ) -> Result<()> {
        sqlx::query("DELETE FROM oauth_attempts WHERE expires_at <= $1")
            .bind(Timestamp::now().as_second())
            .execute(&mut *self.transaction)
            .await?;
        let digest = keys::digest(state);
        sqlx::query(
            "INSERT INTO oauth_attempts (state_digest, connector_id, sealed, expires_at)
             VALUES ($1, $2, $3, $4)",
        )
        .bind(&digest)
        .bind(connector_id)
        .bind(self.vault.seal(&attempt_binding(connector_id, &digest), attempt)?)
        .bind(expires_at.as_second())
        .execute(&mut *self.transaction)
        .await?;
        Ok(())
    }

    /// Drops the tokens, and every sign-in that is under way.
    pub(crate) async fn sign_out(&mut self, connector_id: &str) -> Result<()> {
        for statement in [
            "DELETE FROM oauth_grants WHERE connector_id = $1",
            "DELETE FROM oauth_attempts WHERE connector_id = $1",
        ] {
            sqlx::query(statement).bind(connector_id).execute(&mut *self.transaction).await?;
        }
        Ok(())
    }

    pub(crate) async fn sign_in(
        &mut self,
        connector_id: &str,
        grant: &impl Serialize,
    ) -> Result<()> {
        self.sign_out(connector_id).await?;
        sqlx::query("INSERT INTO oauth_grants (connector_id, sealed) VALUES ($1, $2)")
            .bind(connector_id)
            .bind(self.vault.seal(&grant_binding(connector_id), grant)?)
            .execute(&mut *self.transaction)
            .await?;
        Ok(())
    }
}
