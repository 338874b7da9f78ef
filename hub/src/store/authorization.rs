//! What the authorization server keeps: its records, and its key.
//!
//! It seals each record with that key, which never changes. The vault seals it once more, so a new
//! encryption key protects the records as it does every other secret.

use std::fmt;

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

/// A person's sign-in, with the agent that a request is for.
pub(crate) struct SignedIn {
    pub(crate) admitted: Admitted,
    pub(crate) person: Person,
    pub(crate) record: Vec<u8>,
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
    ) -> Result<Option<SignedIn>> {
        let select = format!(
            "SELECT r.version, r.sealed, w.id, w.name, {}, {} FROM authorization_records r
             JOIN people p ON p.id = r.person_id
             JOIN providers v ON v.workspace_id = p.workspace_id AND v.issuer = p.issuer
             JOIN workspaces w ON w.id = p.workspace_id
             JOIN agents a ON a.id = $1 AND a.workspace_id = p.workspace_id WHERE r.name = $2",
            people::COLUMNS,
            agents::COLUMNS,
        );
        let Some(mut row) = self.readers.joined(&select, &[&agent_id, &name]).await? else {
            return Ok(None);
        };
        let (version, sealed): (String, String) = row.take(2)?;
        let (workspace, person) = (row.take(2)?, row.take(people::COLUMN_COUNT)?);
        let admitted = Admitted { agent: row.rest()?, workspace };
        Ok(Some(SignedIn { admitted, person, record: self.open_record(name, &version, &sealed)? }))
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
        let (statement, last) = match old {
            Some(old) => (
                "UPDATE authorization_records SET version = $2, sealed = $3, expires_at = $4
                 WHERE name = $1 AND expires_at > $5 AND version = $6",
                Some(version_of(old)),
            ),
            None => (
                "INSERT INTO authorization_records (name, version, sealed, expires_at, person_id)
                 VALUES ($1, $2, $3, $4, $6) ON CONFLICT (name) DO UPDATE
                 SET version = $2, sealed = $3, expires_at = $4, person_id = $6
                 WHERE authorization_records.expires_at <= $5",
                new.person.map(str::to_owned),
            ),
        };
        let db = self.writer.begin().await?;
        encryption::hold_key(&db, &self.vault).await?;
        let changed =
            db.run(statement, &[&name, &version, &sealed, &end, &seconds(), &last]).await?;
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
