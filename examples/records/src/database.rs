//! The SQLite database in the data folder.

use std::path::Path;

use anyhow::Context;
use jiff::Timestamp;
use rand::distr::{Alphanumeric, SampleString};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions};
use sqlx::{Sqlite, SqlitePool};

pub(crate) type Transaction = sqlx::Transaction<'static, Sqlite>;

/// An open database. Clones share its connections.
#[derive(Clone, Debug)]
pub struct Database {
    pub(crate) readers: SqlitePool,
    /// One connection, so that writes queue here in turn and never fail on SQLite's lock.
    writer: SqlitePool,
}

impl Database {
    /// Opens the database in `folder`, creating or migrating it as needed.
    pub async fn open(folder: &Path) -> anyhow::Result<Self> {
        let file = folder.join("records.sqlite");
        let open = async {
            std::fs::create_dir_all(folder)?;
            let options = SqliteConnectOptions::new()
                .filename(&file)
                .create_if_missing(true)
                .journal_mode(SqliteJournalMode::Wal);
            let database = Self {
                writer: SqlitePoolOptions::new()
                    .max_connections(1)
                    .connect_lazy_with(options.clone()),
                readers: SqlitePool::connect_lazy_with(options),
            };
            let mut tx = database.write().await?;
            sqlx::migrate!().run(&mut *tx).await?;
            tx.commit().await?;
            anyhow::Ok(database)
        };
        open.await.with_context(|| format!("cannot open {}", file.display()))
    }

    /// Waits for the work in hand, and leaves all the data in the one file.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    /// Takes the write lock at once: a transaction that took it late could find its reads stale.
    pub(crate) async fn write(&self) -> sqlx::Result<Transaction> {
        self.writer.begin_with("BEGIN IMMEDIATE").await
    }
}

pub(crate) fn random_text(prefix: &str, length: usize) -> String {
    format!("{prefix}_{}", Alphanumeric.sample_string(&mut rand::rng(), length))
}

/// Shorter than a UUID, since a model reads one for every value.
pub(crate) fn new_id(prefix: &str) -> String {
    random_text(prefix, 12)
}

/// Of one width, so that times compare as text.
pub(crate) fn time_text(time: Timestamp) -> String {
    format!("{time:.3}")
}

pub(crate) fn now() -> String {
    time_text(Timestamp::now())
}
