//! All that a workspace key can do, as typed methods of an [`Admin`]. Every rule is here: what is
//! valid, what a `viewer` may not do, and what the activity records. The REST API and the
//! panel only carry requests to these methods.

pub(crate) mod activity;
pub(crate) mod agents;
pub(crate) mod apis;
pub(crate) mod apps;
pub(crate) mod catalog;
pub(crate) mod connections;
pub(crate) mod connectors;
pub(crate) mod gallery;
mod grants;
pub(crate) mod install;
pub(crate) mod keys;
mod names;
pub(crate) mod pins;
pub(crate) mod playground;
mod search;
pub(crate) mod servers;
mod tool_changes;
pub(crate) mod toolsets;
pub(crate) mod upgrade;

use std::sync::Arc;

use axum::http::StatusCode;
use serde::Serialize;
use tokio::sync::OwnedSemaphorePermit;

use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::store::{Activity, ActivityKind, Actor, ActorKind, AgentLoss, Change, Key, Named};
use crate::store::{Directory, LastSave, Precondition, Reader, Role, Subject, Version};
pub(crate) use gallery::Gallery;
pub(crate) use names::SEARCH_NAMES;
pub(crate) use search::{MOST_MATCHES, SearchIndexes};

const NEEDS_WORKSPACE_KEY: &str =
    "Send a workspace key, from `toolsmith-hub key`, as `Authorization: Bearer KEY`";

/// Whoever holds a workspace key, of either role.
#[derive(Clone)]
pub(crate) struct Admin {
    hub: Arc<Hub>,
    pub(crate) workspace: Named,
    pub(crate) key: Key,
    precondition: Precondition,
}

/// A view of an agent, a connector or a toolset, which knows the version that it shows.
pub(crate) trait Versioned {
    fn version(&self) -> Version;
}

/// What a delete answers.
#[derive(Serialize)]
pub(crate) struct Deleted {
    pub(crate) id: String,
    deleted: bool,
    /// Those that lost tools by it.
    pub(crate) agents: Vec<AgentLoss>,
}

impl Deleted {
    fn new(id: &str, agents: Vec<AgentLoss>) -> Self {
        Self { id: id.to_owned(), deleted: true, agents }
    }
}

impl Admin {
    fn new(hub: &Arc<Hub>, workspace: Named, key: Key) -> Self {
        Self { hub: Arc::clone(hub), workspace, key, precondition: Precondition::default() }
    }

    /// The holder of this secret.
    pub(crate) async fn with_key(hub: &Arc<Hub>, secret: &str) -> Result<Self> {
        let key = hub.store.key_with_secret(secret).await?;
        let (key, workspace) = key.ok_or_else(|| Error::unauthorized(NEEDS_WORKSPACE_KEY))?;
        Ok(Self::new(hub, workspace, key))
    }

    /// The holder of the key that opened this session of the panel, while both last.
    pub(crate) async fn with_session(hub: &Arc<Hub>, secret: &str) -> Result<Option<Self>> {
        let key = hub.store.key_with_session(secret).await?;
        Ok(key.map(|(key, workspace)| Self::new(hub, workspace, key)))
    }

    /// From here on, a save of a version that this does not allow fails with 412.
    pub(crate) fn requiring(self, precondition: Precondition) -> Self {
        Self { precondition, ..self }
    }

    /// The present version and the save that made it, for a page that explains a 412.
    #[allow(dead_code, reason = "the panel is about to use it")]
    pub(crate) async fn version(
        &self,
        directory: Directory,
        id: &str,
    ) -> Result<(Version, Option<LastSave>)> {
        self.read().version(directory, id).await
    }

    /// The ids and names of all, for a person to choose from.
    pub(crate) async fn names(&self, directory: Directory) -> Result<Vec<Named>> {
        self.read().names(directory).await
    }

    pub(crate) fn may_change(&self) -> bool {
        self.key.role == Role::Admin
    }

    fn read(&self) -> Reader {
        self.hub.store.read(&self.workspace.id)
    }

    fn actor(&self) -> Actor {
        Actor::new(ActorKind::Key, &self.key.id, &self.key.name)
    }

    /// Refuses a viewer, and records that.
    fn authorize(&self, action: &str) -> Result<()> {
        if self.may_change() {
            return Ok(());
        }
        let refusal =
            Error::new(StatusCode::FORBIDDEN, "FORBIDDEN", "A viewer's key changes nothing");
        let (kind, subject) = (ActivityKind::Refusal, Subject::default());
        let row = Activity::new(&self.workspace.id, kind, &self.actor(), action, subject);
        self.hub.recorder.add(row.ended(refusal.code()));
        Err(refusal)
    }

    /// The only way to a write. `action` is the operation's id.
    async fn begin(&self, action: &'static str) -> Result<Change> {
        self.authorize(action)?;
        self.hub.store.change(&self.workspace.id, self.actor(), action).await
    }

    /// Begins a change or a delete of something that exists. It checks the request's precondition
    /// and moves the version, so what is then read through the change has the new one.
    async fn begin_save(
        &self,
        action: &'static str,
        directory: Directory,
        id: &str,
    ) -> Result<Change> {
        self.begin(action).await?.saving(directory, id, &self.precondition).await
    }

    /// Comes before any work that reaches another server or reads a document.
    fn begin_install(&self, action: &str) -> Result<OwnedSemaphorePermit> {
        self.authorize(action)?;
        self.hub.installs.take(&self.workspace.id)
    }
}
