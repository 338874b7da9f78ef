//! The version of an agent, a connector or a toolset, by which a save notices that another came
//! first. HTTP calls it an entity tag.

use std::fmt::{self, Display};

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use super::cell::serialized;
use super::{Change, Directory, Reader, Subject, now};
use crate::error::{Error, Result};

/// It is displayed as an `ETag` header has it, in quotes. The default is that of something new.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(from = "i64")]
pub(crate) struct Version(i64);

impl From<i64> for Version {
    fn from(number: i64) -> Self {
        Self(number)
    }
}

impl Default for Version {
    fn default() -> Self {
        Self(1)
    }
}

impl Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\"{}\"", self.0)
    }
}

/// The versions that a request may change. The default allows any.
#[derive(Clone, Default)]
pub(crate) struct Precondition(Option<String>);

impl Precondition {
    /// From the value of `If-Match`, or from a displayed [`Version`] that a form has carried.
    pub(crate) fn if_match(value: &str) -> Self {
        Self((value.trim() != "*").then(|| value.to_owned()))
    }

    /// The comparison is strong, so a weak tag matches nothing, and nor does a malformed one.
    fn allows(&self, version: Version) -> bool {
        let current = version.to_string();
        self.0.as_ref().is_none_or(|tags| tags.split(',').any(|tag| tag.trim() == current))
    }
}

/// The save that made the present version.
#[derive(Serialize, Deserialize)]
pub(crate) struct LastSave {
    pub(crate) actor_name: String,
    pub(crate) at: String,
    /// The operation's id. It and the next two are as the activity has them.
    pub(crate) action: String,
    pub(crate) tool_name: Option<String>,
    pub(crate) detail: Option<String>,
}

impl Reader {
    /// Nothing has a last save until it is changed for the first time.
    pub(crate) async fn version(
        &self,
        directory: Directory,
        id: &str,
    ) -> Result<(Version, Option<LastSave>)> {
        let table = directory.table();
        let select =
            format!("SELECT version, last_save FROM {table} WHERE workspace_id = $1 AND id = $2");
        let found = self.db.first(&select, &[&self.workspace_id, &id]).await?;
        found.ok_or_else(|| Error::not_found(directory.noun()))
    }

    /// Fails with 412 unless the precondition allows the present version.
    pub(crate) async fn check_version(
        &self,
        directory: Directory,
        id: &str,
        precondition: &Precondition,
    ) -> Result<()> {
        if precondition.0.is_none() {
            return Ok(());
        }
        let (version, last_save) = self.version(directory, id).await?;
        if precondition.allows(version) {
            return Ok(());
        }
        let last_save = last_save.map(|LastSave { actor_name, at, action, tool_name, detail }| {
            let what: Vec<_> = [Some(action), tool_name, detail].into_iter().flatten().collect();
            format!(" {actor_name} saved it last, at {at} ({}).", what.join(": "))
        });
        let message = format!(
            "The {} is not as you read it, so nothing was changed.{} Read it again",
            directory.noun(),
            last_save.unwrap_or_default()
        );
        Err(Error::new(StatusCode::PRECONDITION_FAILED, "PRECONDITION_FAILED", message))
    }
}

impl Change {
    /// Makes this change a save of that thing, whose version is the next one from here on.
    pub(crate) async fn saving(
        mut self,
        directory: Directory,
        id: &str,
        precondition: &Precondition,
    ) -> Result<Self> {
        self.check_version(directory, id, precondition).await?;
        let table = directory.table();
        let update =
            format!("UPDATE {table} SET version = version + 1 WHERE workspace_id = $1 AND id = $2");
        self.db.run(&update, &[&self.workspace_id, &id]).await?;
        self.saved = Some((directory, id.to_owned()));
        Ok(self)
    }

    pub(super) async fn sign_save(&self, subject: Subject) -> Result<()> {
        let Some((directory, id)) = &self.saved else { return Ok(()) };
        let last_save = LastSave {
            actor_name: self.actor.name.clone(),
            at: now(),
            action: self.action.to_owned(),
            tool_name: subject.tool_name,
            detail: subject.detail,
        };
        let table = directory.table();
        let update =
            format!("UPDATE {table} SET last_save = $1 WHERE workspace_id = $2 AND id = $3");
        self.db.run(&update, &[&serialized(&last_save), &self.workspace_id, id]).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_star_or_the_same_strong_tag_matches() {
        let allows = |value: &&str| Precondition::if_match(value).allows(Version(7));
        assert!(["*", "\"7\"", "\"6\", \"7\"", "W/\"7\",,\t\"7\" "].iter().all(allows));
        assert!(!["", "7", "W/\"7\"", "\"77\"", "\"6\", *", "\"6,7\""].iter().any(allows));
    }
}
