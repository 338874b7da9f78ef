//! A workspace's keys.

use serde::{Deserialize, Serialize};

use super::{Admin, Deleted, Versioned};
use crate::error::{Error, Result};
use crate::store::{Key, Role, Subject, Version};
use crate::text::{display_name, label};

const MOST_KEYS: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewKey {
    pub(crate) name: String,
    pub(crate) role: Role,
}

/// Something with its secret key, which is never shown again.
#[derive(Serialize)]
pub(crate) struct WithKey<T> {
    #[serde(flatten)]
    pub(crate) holder: T,
    pub(crate) key: String,
}

impl<T: Versioned> Versioned for WithKey<T> {
    fn version(&self) -> Version {
        self.holder.version()
    }
}

impl Admin {
    pub(crate) async fn keys(&self) -> Result<Vec<Key>> {
        self.read().keys().await
    }

    pub(crate) async fn create_key(&self, new: NewKey) -> Result<WithKey<Key>> {
        let change = self.begin("create_key").await?;
        let keys = change.keys().await?;
        if keys.len() >= MOST_KEYS {
            return Err(Error::conflict(format!("A workspace has at most {MOST_KEYS} keys")));
        }
        let (mut holder, key) = change.add_key(display_name(&new.name)?, new.role).await?;
        holder.label =
            label(&holder.name, &holder.id, keys.iter().any(|it| it.name == holder.name));
        change.commit(Subject::default().detail(&holder.label)).await?;
        Ok(WithKey { holder, key })
    }

    pub(crate) async fn revoke_key(&self, id: &str) -> Result<Deleted> {
        let change = self.begin("revoke_key").await?;
        let keys = change.keys().await?;
        let key = keys.iter().find(|key| key.id == id).ok_or_else(|| Error::not_found("key"))?;
        if !keys.iter().any(|other| other.id != id && other.role == Role::Admin) {
            return Err(Error::conflict("This is the last admin key: make another one first"));
        }
        change.delete_key(key).await?;
        change.commit(Subject::default().detail(&key.label)).await?;
        Ok(Deleted::new(id, Vec::new()))
    }
}
