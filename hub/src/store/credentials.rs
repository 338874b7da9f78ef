//! The credentials that are stored apart from a connector's settings: the tokens of its shared
//! sign-in, and each person's own key or tokens.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Change, Reader, Store, new_id, now, time_text};
use crate::error::Result;

/// Where one credential is stored.
#[derive(Clone)]
pub(crate) enum Slot {
    Shared {
        connector_id: String,
    },
    /// What was given for another `destination` is neither found nor opened.
    Personal {
        connector_id: String,
        person_id: String,
        destination: String,
    },
}

/// A credential as it was at one time.
pub(crate) struct Held<T> {
    pub(crate) secret: T,
    /// Whether some replica is refreshing it.
    pub(crate) is_leased: bool,
    slot: Slot,
    version: String,
}

/// A connector to which a person has connected their own account.
#[derive(Deserialize)]
pub(crate) struct OwnConnection {
    pub(crate) connector_id: String,
    pub(crate) name: String,
    pub(crate) created_at: String,
}

pub(super) fn shared_binding(connector_id: &str) -> String {
    format!("oauth_grants/{connector_id}")
}

/// `target` is the connector's id and the destination, with a slash between them.
pub(super) fn personal_binding(person_id: &str, target: &str) -> String {
    format!("personal_credentials/{person_id}/{target}")
}

impl Slot {
    pub(crate) fn shared(connector_id: &str) -> Self {
        Self::Shared { connector_id: connector_id.to_owned() }
    }

    fn binding(&self) -> String {
        match self {
            Self::Shared { connector_id } => shared_binding(connector_id),
            Self::Personal { connector_id, person_id, destination } => {
                personal_binding(person_id, &format!("{connector_id}/{destination}"))
            }
        }
    }

    /// Its table, the condition that finds its row, and that condition's three values.
    fn row(&self) -> (&'static str, &'static str, [&str; 3]) {
        match self {
            Self::Shared { connector_id } => (
                "oauth_grants",
                "connector_id = $1 AND $2 = '' AND $3 = ''",
                [connector_id, "", ""],
            ),
            Self::Personal { connector_id, person_id, destination } => (
                "personal_credentials",
                "connector_id = $1 AND person_id = $2 AND destination = $3",
                [connector_id, person_id, destination],
            ),
        }
    }
}

impl Store {
    /// Each call with such a credential reads this one row.
    pub(crate) async fn held<T: DeserializeOwned>(&self, slot: &Slot) -> Result<Option<Held<T>>> {
        let (table, row, [a, b, c]) = slot.row();
        let select = format!("SELECT sealed, version, leased_until FROM {table} WHERE {row}");
        let Some(found) = self.look_up(&select, &[&a, &b, &c]).await? else { return Ok(None) };
        let (sealed, version, leased_until): (String, _, Option<String>) = found.rest()?;
        let secret = self.vault.open(&slot.binding(), &sealed)?;
        let is_leased = leased_until.is_some_and(|until| until > now());
        Ok(Some(Held { secret, is_leased, slot: slot.clone(), version }))
    }
}

impl Reader {
    pub(crate) async fn has_credential(&self, slot: &Slot) -> Result<bool> {
        let (table, row, [a, b, c]) = slot.row();
        let select = format!("SELECT COUNT(*) FROM {table} WHERE {row}");
        Ok(self.db.count(&select, &[&a, &b, &c]).await? > 0)
    }

    /// In the order of their names.
    pub(crate) async fn own_connections(&self, person_id: &str) -> Result<Vec<OwnConnection>> {
        let select = "SELECT c.connector_id, k.name, c.created_at FROM personal_credentials c
            JOIN connectors k ON k.id = c.connector_id
            WHERE c.person_id = $1 ORDER BY LOWER(k.name), k.id";
        self.db.all(select, &[&person_id]).await
    }

    /// How many people have connected their own account to it.
    pub(crate) async fn connected_people(&self, connector_id: &str) -> Result<i64> {
        let select = "SELECT COUNT(*) FROM personal_credentials WHERE connector_id = $1";
        self.db.count(select, &[&connector_id]).await
    }
}

impl Change {
    /// Replaces whatever the slot holds.
    pub(crate) async fn hold(&self, slot: &Slot, secret: &impl Serialize) -> Result<()> {
        let (sealed, version) = (self.vault.seal(&slot.binding(), secret)?, new_id());
        match slot {
            Slot::Shared { connector_id } => {
                self.sign_out(connector_id).await?;
                let insert =
                    "INSERT INTO oauth_grants (connector_id, sealed, version) VALUES ($1, $2, $3)";
                self.db.run(insert, &[connector_id, &sealed, &version]).await.map(drop)
            }
            Slot::Personal { connector_id, person_id, destination } => {
                self.end_own_connection(person_id, connector_id).await?;
                let insert = "INSERT INTO personal_credentials (person_id, connector_id,
                    destination, sealed, version, created_at) VALUES ($1, $2, $3, $4, $5, $6)";
                let values: super::sql::Values<'_> =
                    &[person_id, connector_id, destination, &sealed, &version, &now()];
                self.db.run(insert, values).await.map(drop)
            }
        }
    }

    /// Takes the sole right to refresh it, unless it is old or another has that right.
    pub(crate) async fn lease<T>(&self, held: &Held<T>, until: Timestamp) -> Result<bool> {
        let ((table, row, [a, b, c]), until) = (held.slot.row(), time_text(until));
        let update = format!(
            "UPDATE {table} SET leased_until = $4 WHERE {row} AND version = $5
             AND (leased_until IS NULL OR leased_until <= $6)"
        );
        Ok(self.db.run(&update, &[&a, &b, &c, &until, &held.version, &now()]).await? > 0)
    }

    /// Ends the lease and stores `secret`, unless a sign-in or a sign-out has come since.
    pub(crate) async fn renew<T: Serialize>(&self, old: &Held<T>, secret: &T) -> Result<()> {
        let (table, row, [a, b, c]) = old.slot.row();
        let sealed = self.vault.seal(&old.slot.binding(), secret)?;
        let update = format!(
            "UPDATE {table} SET sealed = $4, version = $5, leased_until = NULL
             WHERE {row} AND version = $6"
        );
        self.db.run(&update, &[&a, &b, &c, &sealed, &new_id(), &old.version]).await.map(drop)
    }

    /// Deletes it, unless another has taken its place.
    pub(crate) async fn discard<T>(&self, old: &Held<T>) -> Result<()> {
        let (table, row, [a, b, c]) = old.slot.row();
        let delete = format!("DELETE FROM {table} WHERE {row} AND version = $4");
        self.db.run(&delete, &[&a, &b, &c, &old.version]).await.map(drop)
    }

    /// Drops the shared tokens, and every shared sign-in that is under way.
    pub(crate) async fn sign_out(&self, connector_id: &str) -> Result<()> {
        self.db.run("DELETE FROM oauth_grants WHERE connector_id = $1", &[&connector_id]).await?;
        let delete = "DELETE FROM oauth_attempts WHERE connector_id = $1 AND person_id IS NULL";
        self.db.run(delete, &[&connector_id]).await.map(drop)
    }

    /// Drops the person's credential, and their sign-ins that are under way.
    pub(crate) async fn end_own_connection(&self, person_id: &str, id: &str) -> Result<()> {
        for table in ["personal_credentials", "oauth_attempts"] {
            let delete = format!("DELETE FROM {table} WHERE person_id = $1 AND connector_id = $2");
            self.db.run(&delete, &[&person_id, &id]).await?;
        }
        Ok(())
    }

    /// Drops all that people gave the connector, and their sign-ins that are under way.
    pub(crate) async fn disconnect_everyone(&self, id: &str) -> Result<()> {
        let delete = "DELETE FROM oauth_attempts WHERE connector_id = $1 AND person_id IS NOT NULL";
        self.db.run(delete, &[&id]).await?;
        self.drop_personal_credentials(id, None).await
    }

    /// Drops all that people gave the connector, except what was for the `kept` destination.
    pub(crate) async fn drop_personal_credentials(
        &self,
        id: &str,
        kept: Option<&str>,
    ) -> Result<()> {
        let delete =
            "DELETE FROM personal_credentials WHERE connector_id = $1 AND destination <> $2";
        self.db.run(delete, &[&id, &kept.unwrap_or_default()]).await.map(drop)
    }
}
