//! Where the database is, and how it is opened and migrated.

use std::fs::{DirBuilder, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use sqlx::Connection;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};

use super::postgres;
use super::sql::Db;

static MIGRATIONS: Migrator = sqlx::migrate!();

pub(super) const DATABASE_FILE: &str = "hub.db";
const READERS: u32 = 12;
const POSTGRES_WRITERS: u32 = 6;
/// The longest that a write to SQLite waits for its turn.
const SQLITE_TIMEOUT: Duration = Duration::from_secs(30);

/// The flags that name the database.
#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub(crate) struct LocationFlags {
    /// The folder of a SQLite database, which is created if need be
    #[arg(long, env = "TOOLSMITH_HUB_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// A PostgreSQL database, which replicas can share
    #[arg(long, env = "TOOLSMITH_HUB_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
}

pub(crate) enum Location {
    Folder(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

impl LocationFlags {
    pub(crate) fn read(self) -> anyhow::Result<Location> {
        match self.data {
            Some(folder) => Ok(Location::Folder(folder)),
            None => Location::postgres(&self.database_url.unwrap_or_default()),
        }
    }
}

impl Location {
    pub(crate) fn postgres(url: &str) -> anyhow::Result<Self> {
        Ok(Self::Postgres(Box::new(postgres::options(url)?)))
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(folder) => Some(folder),
            Self::Postgres(_) => None,
        }
    }

    /// Creates the database's tables if need be, and migrates them.
    pub(super) async fn open_writer(&self) -> anyhow::Result<Db> {
        let opened = match self {
            Self::Folder(folder) => sqlite_writer(folder).await,
            Self::Postgres(options) => postgres_writers(options).await,
        };
        opened.with_context(|| format!("cannot open {self}"))
    }

    /// A pool of their own, so that writers who wait for a lock hold up no agent.
    pub(super) fn readers(&self) -> Db {
        match self {
            Self::Folder(folder) => {
                let pool = SqlitePoolOptions::new().max_connections(READERS);
                let options = sqlite_options(folder).read_only(true);
                Db::Sqlite(pool.test_before_acquire(false).connect_lazy_with(options))
            }
            Self::Postgres(options) => Db::Postgres(postgres::pool(options, READERS)),
        }
    }

    /// Held while a folder is served, so that no command moves or re-encrypts it meanwhile.
    pub(super) fn lock_to_serve(&self) -> anyhow::Result<Option<File>> {
        let Some(file) = self.use_lock()? else { return Ok(None) };
        file.lock_shared()?;
        Ok(Some(file))
    }

    pub(super) fn lock_to_rewrite(&self) -> anyhow::Result<Option<File>> {
        let Some(file) = self.use_lock()? else { return Ok(None) };
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => bail!("{self} is being served: stop the hub first"),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    fn use_lock(&self) -> anyhow::Result<Option<File>> {
        self.folder().map(|folder| lock_file(folder, "use.lock")).transpose()
    }

    /// For the commands that have nothing to do in a new folder, whose name is then a slip.
    pub(super) fn ensure_exists(&self) -> anyhow::Result<()> {
        let is_there = self.folder().is_none_or(|folder| folder.join(DATABASE_FILE).exists());
        ensure!(is_there, "there is no {self}");
        Ok(())
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Folder(folder) => folder.join(DATABASE_FILE).display().fmt(f),
            Self::Postgres(options) => {
                let name = options.get_database().unwrap_or(options.get_username());
                write!(f, "the database {name} at {}:{}", options.get_host(), options.get_port())
            }
        }
    }
}

fn lock_file(folder: &Path, name: &str) -> anyhow::Result<File> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let file =
        builder.recursive(true).create(folder).and_then(|()| File::create(folder.join(name)));
    file.with_context(|| format!("cannot use the data folder {}", folder.display()))
}

fn sqlite_options(folder: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new().filename(folder.join(DATABASE_FILE)).busy_timeout(SQLITE_TIMEOUT)
}

/// One connection, so that writers queue in order.
async fn sqlite_writer(folder: &Path) -> anyhow::Result<Db> {
    // SQLite has no lock for migrations, and `key` may run while `serve` starts.
    let lock = lock_file(folder, "migration.lock")?;
    lock.lock()?;
    let options = sqlite_options(folder)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full);
    let pool = SqlitePoolOptions::new().max_connections(1).acquire_timeout(SQLITE_TIMEOUT);
    let pool = pool.connect_with(options).await?;
    migrated(MIGRATIONS.run(&pool).await)?;
    Ok(Db::Sqlite(pool))
}

async fn postgres_writers(options: &PgConnectOptions) -> anyhow::Result<Db> {
    // The migrator takes a lock, so replicas may start at once.
    let mut connection = postgres::connect(options).await?;
    migrated(MIGRATIONS.run(&mut connection).await)?;
    connection.close().await?;
    Ok(Db::Postgres(postgres::pool(options, POSTGRES_WRITERS)))
}

fn migrated(outcome: Result<(), MigrateError>) -> anyhow::Result<()> {
    match outcome {
        Err(MigrateError::VersionMissing(_)) => bail!("a later version of the hub has written it"),
        other => Ok(other?),
    }
}
