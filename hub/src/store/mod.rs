//! The database: SQLite or PostgreSQL. All SQL is in this folder, and each query serves both.
//!
//! A [`Reader`] reads one workspace. A [`Change`] is a transaction in one, and reads as a `Reader`
//! does. What is left on the [`Store`] belongs to no one workspace.

mod activity;
mod activity_lists;
mod agents;
mod approvals;
mod authorization;
mod cell;
mod connections;
mod connectors;
mod credentials;
mod encryption;
mod entries;
mod grants;
mod guards;
mod holders;
mod holdings;
mod jobs;
mod keys;
mod location;
mod lookup;
mod oauth;
mod page;
mod panel;
mod people;
mod person_sessions;
mod postgres;
mod providers;
mod served;
mod sql;
mod tool_changes;
mod toolset_pins;
mod toolsets;
mod transfer;
mod usage;
mod versions;

use std::collections::HashSet;
use std::fs::File;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::error::{Error, Result};
use crate::quota::PerWorkspace;
use crate::secrets::Vault;
pub(crate) use activity::{Activity, ActivityFilter, ActivityKind, Actor, ActorKind, Subject};
pub(crate) use activity_lists::Party;
pub(crate) use agents::{Admitted, Agent, AgentFilter, AgentIdentity, AgentStatus};
pub(crate) use approvals::{
    Approval, ApprovalStatus, HeldCall, ShownArgument, ShownCall, ShownWrite,
};
pub(crate) use authorization::Owner;
pub(crate) use connections::{ConnectionStatus, Pins, ToolSettings, disputed};
pub(crate) use connectors::{ConnectorSummary, Kind, Settings, Status, StoredConnector};
pub(crate) use credentials::{Held, OwnConnection, Slot};
pub(crate) use encryption::change_encryption_key;
pub(crate) use entries::{Entry, EntryFilter, NewEntry, Placement, Places, StoredEntry, route};
pub(crate) use grants::{ActiveTool, Grant, GrantFilter};
pub(crate) use guards::Guards;
pub(crate) use holders::{AgentLoss, Holder, Holders, MOST_NAMED};
pub(crate) use holdings::{GrantedTool, Grantee, Holdings, Naming};
pub(crate) use jobs::{job_calls, job_route};
pub(crate) use keys::{Key, Role, issue_workspace_key};
pub(crate) use location::{Location, LocationFlags};
use lookup::SqliteLookup;
pub(crate) use page::{Page, Paging};
pub(crate) use panel::{Claim, SESSION_LENGTH};
pub(crate) use people::{Audience, Claims, Person, PersonFilter};
pub(crate) use person_sessions::PersonSession;
pub(crate) use providers::ProviderSettings;
pub(crate) use served::{Profile, ServedTool};
use sql::Db;
pub(crate) use tool_changes::{Baseline, ChangeStatus, Difference, Hold, NewHold, ToolChange};
pub(crate) use toolset_pins::ToolsetPins;
pub(crate) use toolsets::{Rule, Toolset};
pub(crate) use transfer::move_to_postgres;
pub(crate) use usage::Day;
pub(crate) use versions::{LastSave, Precondition, Version};

#[derive(Clone)]
pub(crate) struct Store {
    readers: Arc<Db>,
    sqlite_lookup: Option<Arc<SqliteLookup>>,
    writer: Arc<Db>,
    pub(crate) vault: Vault,
    /// A workspace's changes queue here, and so take one connection between them.
    turns: PerWorkspace<Arc<Mutex<()>>>,
    _serving: Arc<Option<File>>,
}

/// Something's id with its name.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Named {
    pub(crate) id: String,
    pub(crate) name: String,
}

/// The kinds of thing in a workspace that have a name and a version.
#[derive(Clone, Copy)]
pub(crate) enum Directory {
    Agents,
    Connectors,
    Toolsets,
}

impl Directory {
    fn table(self) -> &'static str {
        match self {
            Self::Agents => "agents",
            Self::Connectors => "connectors",
            Self::Toolsets => "toolsets",
        }
    }

    fn noun(self) -> &'static str {
        self.table().trim_end_matches('s')
    }
}

/// Reads one workspace. A method that takes an id from a caller looks for it in that one alone.
pub(crate) struct Reader {
    db: Arc<Db>,
    workspace_id: String,
    vault: Vault,
}

/// A transaction that has its workspace to itself, among all replicas. Dropping it undoes it. It is
/// never held across a remote call.
pub(crate) struct Change {
    reader: Reader,
    actor: Actor,
    action: &'static str,
    started: Instant,
    /// What it is a save of.
    saved: Option<(Directory, String)>,
    _turn: OwnedMutexGuard<()>,
}

impl Store {
    pub(crate) async fn open(location: &Location) -> anyhow::Result<Self> {
        let serving = location.lock_to_serve()?;
        let writer = location.open_writer().await?;
        let vault = encryption::unlock(&writer, location).await?;
        let file = location.folder().map(|folder| folder.join(location::DATABASE_FILE));
        Ok(Self {
            readers: Arc::new(location.readers()),
            sqlite_lookup: file.map(SqliteLookup::new).map(Arc::new),
            writer: Arc::new(writer),
            vault,
            turns: PerWorkspace::default(),
            _serving: Arc::new(serving),
        })
    }

    pub(crate) fn read(&self, workspace_id: &str) -> Reader {
        self.reader(Arc::clone(&self.readers), workspace_id)
    }

    fn reader(&self, db: Arc<Db>, workspace_id: &str) -> Reader {
        Reader { db, workspace_id: workspace_id.to_owned(), vault: self.vault.clone() }
    }

    /// `action` is what the activity calls it: the operation's id.
    pub(crate) async fn change(
        &self,
        workspace_id: &str,
        actor: Actor,
        action: &'static str,
    ) -> Result<Change> {
        let started = Instant::now();
        let turn = self.turns.get(workspace_id, Arc::default).lock_owned().await;
        let db = self.writer.begin().await?;
        encryption::hold_key(&db, &self.vault).await?;
        db.run("UPDATE workspaces SET revision = revision WHERE id = $1", &[&workspace_id]).await?;
        let reader = self.reader(Arc::new(db), workspace_id);
        Ok(Change { reader, actor, action, started, saved: None, _turn: turn })
    }

    /// Fails unless the database answers, and its secrets open with this hub's key.
    pub(crate) async fn check(&self) -> Result<()> {
        encryption::check_key(&self.readers, &self.vault, "").await
    }

    /// The writer goes last, and folds SQLite's write-ahead log into the database.
    pub(crate) async fn close(&self) {
        self.sqlite_lookup.iter().for_each(|lookup| lookup.close());
        self.readers.close().await;
        self.writer.close().await;
    }
}

impl Reader {
    pub(crate) fn workspace_id(&self) -> &str {
        &self.workspace_id
    }

    /// The names that several of them have.
    pub(crate) async fn shared_names(&self, directory: Directory) -> Result<HashSet<String>> {
        let table = directory.table();
        let select = format!(
            "SELECT name FROM {table} WHERE workspace_id = $1 GROUP BY name HAVING COUNT(*) > 1"
        );
        Ok(self.db.column(&select, &[&self.workspace_id]).await?.into_iter().collect())
    }

    /// All of them, in the order of their names.
    pub(crate) async fn names(&self, directory: Directory) -> Result<Vec<Named>> {
        let table = directory.table();
        let select = format!(
            "SELECT id, name FROM {table} WHERE workspace_id = $1 ORDER BY LOWER(name), id"
        );
        self.db.all(&select, &[&self.workspace_id]).await
    }
}

impl Deref for Change {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl Change {
    /// Records the change, and returns once both are on the disk.
    pub(crate) async fn commit(self, subject: Subject) -> Result<()> {
        self.record(self.action, vec![subject.clone()]).await?;
        self.finish(subject).await
    }

    /// For the hub's own bookkeeping, and for a change that has recorded its parts.
    pub(crate) async fn commit_unrecorded(self) -> Result<()> {
        self.finish(Subject::default()).await
    }

    async fn finish(self, subject: Subject) -> Result<()> {
        self.sign_save(subject).await?;
        let db = Arc::into_inner(self.reader.db);
        db.ok_or_else(|| Error::internal("a transaction is still in use"))?.commit().await
    }
}

pub(crate) fn new_id() -> String {
    uuid::Uuid::now_v7().to_string()
}

/// Of one width, so that times compare as their texts do.
pub(crate) fn time_text(time: Timestamp) -> String {
    DateTimePrinter::new().precision(Some(3)).timestamp_to_string(&time)
}

pub(crate) fn now() -> String {
    time_text(Timestamp::now())
}
