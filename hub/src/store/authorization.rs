//! What the authorization server keeps: its records, and its key.
//!
//! It seals each record with that key, which never changes. The vault seals it once more, so a new
//! encryption key protects the records as it does every other secret.

use std::fmt;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use toolsmith_authorization::{Entry, StoreError};
use toolsmith_runtime::Pending;

use super::{Admitted, Person, Store, agents, encryption, now, people};
use crate::error::{Error, Result};
use crate::secrets::keys;

pub(super) const KEY_ROW: &str = "signing_key";

/// Whose a sign-in is, and at which agent. Its text is the sign-in's `Identity::person`, which the
/// store is given in clear, so that a request is admitted with no record to decrypt.
pub(crate) struct Owner<'a> {
    pub(crate) person_id: &'a str,
    pub(crate) agent_id: &'a str,
}

impl<'a> Owner<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        text.split_once('/').map(|(person_id, agent_id)| Self { person_id, agent_id })
    }
}

impl fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.person_id, self.agent_id)
    }
}

pub(super) fn binding(name: &str, version: &str) -> String {
    format!("authorization_records/{name}/{version}")
}

fn version_of(value: &[u8]) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(value))
}

fn seconds() -> i64 {
    Timestamp::now().as_second()
}

impl Store {
    /// Of replicas that start at once, the first one's stays.
    pub(crate) async fn ensure_signing_key(&self) -> Result<String> {
        let db = self.writer.begin().await?;
        encryption::hold_key(&db, &self.vault).await?;
        let insert = "INSERT INTO signing_key (id, sealed) VALUES ('1', $1) ON CONFLICT DO NOTHING";
        db.run(insert, &[&self.vault.seal(KEY_ROW, &keys::generate(""))?]).await?;
        db.commit().await?;
        self.signing_key().await
    }

    pub(crate) async fn signing_key(&self) -> Result<String> {
        let sealed: Option<String> =
            self.readers.value("SELECT sealed FROM signing_key", &[]).await?;
        self.vault.open(KEY_ROW, &sealed.unwrap_or_default())
    }

    /// The one read that every request of a person makes.
    pub(crate) async fn agent_with_sign_in(
        &self,
        agent_id: &str,
        name: &str,
    ) -> Result<Option<(Admitted, Person)>> {
        static SELECT: LazyLock<String> = LazyLock::new(|| {
            format!(
                "SELECT w.id, w.name, {}, {} FROM authorization_records r
                 JOIN people p ON p.id = r.person_id JOIN agents a ON a.id = r.agent_id
                 JOIN providers v ON v.workspace_id = a.workspace_id AND v.issuer = p.issuer
                 JOIN workspaces w ON w.id = a.workspace_id
                 WHERE r.name = $1 AND r.agent_id = $2 AND r.expires_at > $3",
                people::COLUMNS,
                agents::COLUMNS,
            )
        });
        let found = self.look_up(&SELECT, &[&name, &agent_id, &seconds()]).await?;
        let Some(mut row) = found else { return Ok(None) };
        let (workspace, person) = (row.take(2)?, row.take(people::COLUMN_COUNT)?);
        Ok(Some((Admitted { agent: row.rest()?, workspace }, person)))
    }

    /// The name and the value of each.
    pub(crate) async fn records_of(&self, person: &Person) -> Result<Vec<(String, Vec<u8>)>> {
        let select = "SELECT name, version, sealed FROM authorization_records WHERE person_id = $1";
        let rows: Vec<(String, String, String)> = self.readers.all(select, &[&person.id]).await?;
        let open = |(name, version, sealed): (String, String, String)| {
            self.open_record(&name, &version, &sealed).map(|value| (name, value))
        };
        rows.into_iter().map(open).collect()
    }

    /// Deletes the records and the sessions that have expired, with the refresh tokens in them.
    pub(crate) async fn forget_sign_ins(&self) -> Result<()> {
        let delete = "DELETE FROM authorization_records WHERE expires_at <= $1";
        self.writer.run(delete, &[&seconds()]).await?;
        let delete = "DELETE FROM person_sessions WHERE expires_at <= $1";
        self.writer.run(delete, &[&now()]).await.map(drop)
    }

    fn open_record(&self, name: &str, version: &str, sealed: &str) -> Result<Vec<u8>> {
        let value = self.vault.decrypt(&binding(name, version), sealed);
        value.ok_or_else(|| Error::internal("cannot decrypt a sign-in"))
    }

    async fn swap_record(&self, old: Option<&[u8]>, new: Entry<'_>) -> Result<bool> {
        let (name, version) = (new.name, version_of(new.value));
        let sealed = self.vault.encrypt(&binding(name, &version), new.value)?;
        let end = i64::try_from(new.expires_at).unwrap_or(i64::MAX);
        let db = self.writer.begin().await?;
        encryption::hold_key(&db, &self.vault).await?;
        let changed = if let Some(old) = old {
            let update =
                "UPDATE authorization_records SET version = $2, sealed = $3, expires_at = $4
                WHERE name = $1 AND expires_at > $5 AND version = $6";
            db.run(update, &[&name, &version, &sealed, &end, &seconds(), &version_of(old)]).await?
        } else {
            let insert = "INSERT INTO authorization_records
                    (name, version, sealed, expires_at, person_id, agent_id)
                VALUES ($1, $2, $3, $4, $6, $7) ON CONFLICT (name) DO UPDATE
                SET version = $2, sealed = $3, expires_at = $4, person_id = $6, agent_id = $7
                WHERE authorization_records.expires_at <= $5";
            let owner = new.person.and_then(Owner::parse);
            let (person, agent) = owner.map(|owner| (owner.person_id, owner.agent_id)).unzip();
            db.run(insert, &[&name, &version, &sealed, &end, &seconds(), &person, &agent]).await?
        };
        db.commit().await?;
        Ok(changed > 0)
    }
}

impl toolsmith_authorization::Store for Store {
    fn get<'a>(&'a self, name: &'a str) -> Pending<'a, Result<Option<Vec<u8>>, StoreError>> {
        Box::pin(async move {
            let select = "SELECT version, sealed FROM authorization_records
                WHERE name = $1 AND expires_at > $2";
            let found: Option<(String, String)> =
                self.readers.first(select, &[&name, &seconds()]).await?;
            Ok(found
                .map(|(version, sealed)| self.open_record(name, &version, &sealed))
                .transpose()?)
        })
    }

    fn swap<'a>(
        &'a self,
        old: Option<&'a [u8]>,
        new: Entry<'a>,
    ) -> Pending<'a, Result<bool, StoreError>> {
        Box::pin(async move { Ok(self.swap_record(old, new).await?) })
    }

    fn remove<'a>(&'a self, name: &'a str) -> Pending<'a, Result<(), StoreError>> {
        Box::pin(async move {
            self.writer.run("DELETE FROM authorization_records WHERE name = $1", &[&name]).await?;
            Ok(())
        })
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}
