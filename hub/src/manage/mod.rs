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
mod differences;
mod gallery;
mod grants;
pub(crate) mod guards;
pub(crate) mod install;
pub(crate) mod keys;
pub(crate) mod oauth;
pub(crate) mod people;
mod pins;
pub(crate) mod playground;
pub(crate) mod servers;
mod tool_changes;
pub(crate) mod toolsets;
pub(crate) mod upgrade;

use std::sync::Arc;

use axum::http::StatusCode;
use serde::Serialize;
use tokio::sync::OwnedSemaphorePermit;

pub(crate) use crate::catalogs::MOST_MATCHES;
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::people::Visitor;
use crate::store::Person;
use crate::store::{Activity, ActivityKind, Actor, ActorKind, AgentLoss, Change, Key, Named};
use crate::store::{Directory, LastSave, MOST_NAMED, Precondition, Reader, Role, Subject, Version};
use crate::text::label;

const NEEDS_WORKSPACE_KEY: &str =
    "Send a workspace key, from `toolsmith-hub key`, as `Authorization: Bearer KEY`";

/// The ways to be signed in to a workspace.
#[derive(Clone)]
pub(crate) enum Principal {
    Key(Key),
    /// In the panel, with the role that their groups give.
    Person(Arc<Person>, Role),
}

impl Principal {
    pub(crate) fn id(&self) -> &str {
        match self {
            Self::Key(key) => &key.id,
            Self::Person(person, _) => &person.id,
        }
    }

    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Key(key) => &key.name,
            Self::Person(person, _) => &person.name,
        }
    }

    pub(crate) fn person(&self) -> Option<&Person> {
        match self {
            Self::Key(_) => None,
            Self::Person(person, _) => Some(person),
        }
    }

    fn role(&self) -> Role {
        match self {
            Self::Key(Key { role, .. }) | Self::Person(_, role) => *role,
        }
    }

    fn actor(&self) -> Actor {
        match self {
            Self::Key(key) => Actor::new(ActorKind::Key, &key.id, &key.name),
            Self::Person(person, _) => person.actor(),
        }
    }
}

/// One request of someone who is signed in to a workspace, as an admin or as a viewer.
#[derive(Clone)]
pub(crate) struct Admin {
    hub: Arc<Hub>,
    pub(crate) workspace: Named,
    pub(crate) principal: Principal,
    precondition: Precondition,
    veto: Option<Veto>,
}

/// Is shown what the save of a connector changes in its tools, and undoes that save with an error.
pub(crate) type Veto = Arc<dyn Fn(&[install::ToolReport]) -> Result<()> + Send + Sync>;

/// A view of an agent, a connector or a toolset, which knows the version that it shows.
pub(crate) trait Versioned {
    fn version(&self) -> Version;
}

/// What a delete answers.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Deleted {
    pub(crate) id: String,
    deleted: bool,
    /// The first of those that lost tools by it.
    pub(crate) agents: Vec<AgentLoss>,
    pub(crate) agent_count: usize,
}

impl Deleted {
    fn new(id: &str, mut agents: Vec<AgentLoss>) -> Self {
        let agent_count = agents.len();
        agents.truncate(MOST_NAMED);
        Self { id: id.to_owned(), deleted: true, agents, agent_count }
    }
}

impl Admin {
    fn new(hub: &Arc<Hub>, workspace: Named, principal: Principal) -> Self {
        let (hub, precondition) = (Arc::clone(hub), Precondition::default());
        Self { hub, workspace, principal, precondition, veto: None }
    }

    /// The holder of this secret.
    pub(crate) async fn with_key(hub: &Arc<Hub>, secret: &str) -> Result<Self> {
        let key = hub.store.key_with_secret(secret).await?;
        let (key, workspace) = key.ok_or_else(|| Error::unauthorized(NEEDS_WORKSPACE_KEY))?;
        Ok(Self::new(hub, workspace, Principal::Key(key)))
    }

    /// The holder of the key that opened this session of the panel, while both last.
    pub(crate) async fn with_session(hub: &Arc<Hub>, secret: &str) -> Result<Option<Self>> {
        let key = hub.store.key_with_session(secret).await?;
        Ok(key.map(|(key, workspace)| Self::new(hub, workspace, Principal::Key(key))))
    }

    /// A person whose groups give them a role.
    pub(crate) fn of_visitor(hub: &Arc<Hub>, visitor: Visitor) -> Option<Self> {
        let Visitor { person, workspace, role } = visitor;
        Some(Self::new(hub, workspace, Principal::Person(person, role?)))
    }

    /// From here on, a save of a version that this does not allow fails with 412.
    pub(crate) fn requiring(self, precondition: Precondition) -> Self {
        Self { precondition, ..self }
    }

    pub(crate) fn with_veto(self, veto: Veto) -> Self {
        Self { veto: Some(veto), ..self }
    }

    /// The present version and the save that made it, for a page that explains a 412.
    pub(crate) async fn version(
        &self,
        directory: Directory,
        id: &str,
    ) -> Result<(Version, Option<LastSave>)> {
        self.read().version(directory, id).await
    }

    /// The ids and labels of all, for a person to choose from.
    pub(crate) async fn names(&self, directory: Directory) -> Result<Vec<Named>> {
        let read = self.read();
        let (mut all, shared) = (read.names(directory).await?, read.shared_names(directory).await?);
        for Named { id, name } in &mut all {
            *name = label(name, id, shared.contains(name));
        }
        Ok(all)
    }

    pub(crate) fn may_change(&self) -> bool {
        self.principal.role() == Role::Admin
    }

    fn vet(&self, changes: &[install::ToolReport]) -> Result<()> {
        self.veto.as_ref().map_or(Ok(()), |veto| veto(changes))
    }

    fn read(&self) -> Reader {
        self.hub.store.read(&self.workspace.id)
    }

    pub(crate) fn actor(&self) -> Actor {
        self.principal.actor()
    }

    /// Refuses a viewer, and records that.
    fn authorize(&self, action: &str) -> Result<()> {
        if self.may_change() {
            return Ok(());
        }
        let refusal = Error::new(StatusCode::FORBIDDEN, "FORBIDDEN", "A viewer changes nothing");
        Err(self.refuse(action, Subject::default(), refusal))
    }

    /// Records a refusal, and gives it back.
    fn refuse(&self, action: &str, subject: Subject, refusal: Error) -> Error {
        let kind = ActivityKind::Refusal;
        let row = Activity::new(&self.workspace.id, kind, &self.actor(), action, subject);
        self.hub.recorder.add(row.ended(refusal.code()));
        refusal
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
