//! A workspace's OpenID provider.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Change, Person, Reader, Role, Store};
use crate::error::Result;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProviderSettings {
    /// As the provider itself spells it.
    pub(crate) issuer: String,
    pub(crate) client_id: String,
    pub(crate) client_secret: Option<String>,
    pub(crate) scopes: Vec<String>,
    pub(crate) authorize_params: BTreeMap<String, String>,
    pub(crate) groups_claim: String,
    pub(crate) admins: Vec<String>,
    pub(crate) viewers: Vec<String>,
}

impl ProviderSettings {
    /// What the person may do in the panel, if anything.
    pub(crate) fn role_of(&self, person: &Person) -> Option<Role> {
        let roles = [(&self.admins, Role::Admin), (&self.viewers, Role::Viewer)];
        roles.into_iter().find(|(groups, _)| person.is_in_any(groups)).map(|(_, role)| role)
    }
}

pub(super) fn binding(workspace_id: &str, issuer: &str) -> String {
    format!("providers/{workspace_id}/{issuer}")
}

impl Store {
    /// The id of the hub's workspace, if it has only one and that one has a provider.
    pub(crate) async fn sole_workspace_with_provider(&self) -> Result<Option<String>> {
        let select =
            "SELECT workspace_id FROM providers WHERE (SELECT COUNT(*) FROM workspaces) = 1";
        self.readers.value(select, &[]).await
    }
}

impl Reader {
    pub(crate) async fn provider(&self) -> Result<Option<ProviderSettings>> {
        let select = "SELECT issuer, sealed FROM providers WHERE workspace_id = $1";
        let found: Option<(String, String)> = self.db.first(select, &[&self.workspace_id]).await?;
        let open = |(issuer, sealed): (String, String)| {
            self.vault.open(&binding(&self.workspace_id, &issuer), &sealed)
        };
        found.map(open).transpose()
    }
}

impl Change {
    pub(crate) async fn set_provider(&self, settings: &ProviderSettings) -> Result<()> {
        let (id, issuer) = (&self.workspace_id, &settings.issuer);
        let upsert = "INSERT INTO providers (workspace_id, issuer, sealed) VALUES ($1, $2, $3)
            ON CONFLICT (workspace_id) DO UPDATE SET issuer = $2, sealed = $3";
        let sealed = self.vault.seal(&binding(id, issuer), settings)?;
        self.db.run(upsert, &[id, issuer, &sealed]).await.map(drop)
    }

    /// Also ends every client's sign-in, every browser's session and every connection of a person's
    /// own. The people stay.
    pub(crate) async fn delete_provider(&self) -> Result<()> {
        let theirs = "person_id IN (SELECT id FROM people WHERE workspace_id = $1)";
        for delete in [
            format!("DELETE FROM authorization_records WHERE {theirs}"),
            format!("DELETE FROM person_sessions WHERE {theirs}"),
            format!("DELETE FROM personal_credentials WHERE {theirs}"),
            format!("DELETE FROM oauth_attempts WHERE {theirs}"),
            "DELETE FROM providers WHERE workspace_id = $1".to_owned(),
        ] {
            self.db.run(&delete, &[&self.workspace_id]).await?;
        }
        Ok(())
    }
}
