//! The database. All SQL is in this folder, and none of it is particular to SQLite.

mod agents;
mod connections;
mod connectors;
mod entries;
mod oauth;
mod page;
mod workspaces;

use std::fs::{DirBuilder, File};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use sqlx::migrate::MigrateError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Sqlite, SqlitePool, Transaction};

use crate::error::Result;
use crate::secrets::{KEY_VARIABLE, Vault};
pub(crate) use agents::{Agent, AgentIdentity};
pub(crate) use connections::{ActiveTool, Connection, ConnectionStatus};
pub(crate) use connectors::{Connector, Kind, Settings, Status};
pub(crate) use entries::{Entry, EntryFilter, NewEntry};
pub(crate) use page::{Page, Paging};
pub(crate) use workspaces::{Workspace, issue_workspace_key};

const DATABASE_FILE: &str = "hub.db";
const READERS: u32 = 8;
/// The longest that a write waits for its turn.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) struct Store {
    readers: SqlitePool,
    /// One connection, so that writers queue in order and never hold up a reader.
    writer: SqlitePool,
    vault: Vault,
}

/// A transaction that has one workspace to itself: what the [`Store`] reads while it is open
/// stays true until it ends. Dropping it undoes it. It is never held across a remote call.
pub(crate) struct Change<'a> {
    transaction: Transaction<'static, Sqlite>,
    workspace_id: &'a str,
    vault: &'a Vault,
}

impl Store {
    pub(crate) async fn open(folder: &Path) -> anyhow::Result<Self> {
        let writer = open_writer(folder).await?;
        let vault = unlock(&writer, folder).await?;
        let readers = SqlitePoolOptions::new().max_connections(READERS).test_before_acquire(false);
        let readers = readers.connect_with(options(folder).read_only(true)).await?;
        Ok(Self { readers, writer, vault })
    }

    /// Raising the revision takes the workspace's lock, and retires its agents' cached endpoints.
    pub(crate) async fn change<'a>(&'a self, workspace_id: &'a str) -> Result<Change<'a>> {
        let mut transaction = self.writer.begin().await?;
        sqlx::query("UPDATE workspaces SET revision = revision + 1 WHERE id = $1")
            .bind(workspace_id)
            .execute(&mut *transaction)
            .await?;
        Ok(Change { transaction, workspace_id, vault: &self.vault })
    }

    /// The writer goes last, and folds the write-ahead log into the database.
    pub(crate) async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

impl Change<'_> {
    /// Returns once the change is on the disk.
    pub(crate) async fn commit(self) -> Result<()> {
        Ok(self.transaction.commit().await?)
    }
}

fn options(folder: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new().filename(folder.join(DATABASE_FILE)).busy_timeout(PATIENCE)
}

/// Creates the folder and the database if need be, and migrates it.
async fn open_writer(folder: &Path) -> anyhow::Result<SqlitePool> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let made = builder.recursive(true).create(folder);
    // SQLite has no lock for migrations, and `key` may run while `serve` starts.
    let lock = made.and_then(|()| File::create(folder.join("migration.lock")));
    let _lock = lock
        .and_then(|file| file.lock().map(|()| file))
        .with_context(|| format!("cannot use the data folder {}", folder.display()))?;

    let place = || format!("cannot open {}", folder.join(DATABASE_FILE).display());
    let options = options(folder)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    let pool = SqlitePoolOptions::new().max_connections(1).acquire_timeout(PATIENCE);
    let writer = pool.connect_with(options).await.with_context(place)?;
    let migrated = sqlx::migrate!().run(&writer).await;
    let is_newer = matches!(migrated, Err(MigrateError::VersionMissing(_)));
    ensure!(!is_newer, "{}: a later version of the hub has written it", place());
    migrated.with_context(place)?;
    Ok(writer)
}

/// The first key to be used is the only one that the database takes from then on.
async fn unlock(writer: &SqlitePool, folder: &Path) -> anyhow::Result<Vault> {
    const ROW: &str = "key_check";
    let check: Option<String> =
        sqlx::query_scalar("SELECT sealed FROM key_check").fetch_optional(writer).await?;
    let vault = Vault::load(folder, check.is_none())?;
    match check {
        Some(sealed) => ensure!(
            vault.decrypt(ROW, &sealed).is_some(),
            "wrong encryption key: the secrets in {} were encrypted with another. The key is read \
             from {KEY_VARIABLE} if that is set, else from encryption.key in that folder",
            folder.display()
        ),
        None => {
            let insert = sqlx::query("INSERT INTO key_check (id, sealed) VALUES (1, $1)");
            insert.bind(vault.seal(ROW, &true)?).execute(writer).await?;
        }
    }
    Ok(vault)
}

fn new_id() -> String {
    uuid::Uuid::now_v7().to_string()
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}
