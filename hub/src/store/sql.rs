//! Runs one text of SQL on either database. This file, `location` and `lookup` know how the two
//! differ.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use sqlx::query::Query;
use sqlx::{AssertSqlSafe, Database, PgPool, Postgres, Sqlite, SqlitePool, Transaction};
use tokio::sync::Mutex;

use super::cell::{self, Bind, Cell, Row, Rows};
use crate::error::{Error, Result};

/// Well within either database's limit on the values of one statement.
const ROWS_PER_INSERT: usize = 200;
/// A database that takes longer over one statement counts as gone.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) type Values<'a> = &'a [&'a dyn Bind];

/// A pool, or one transaction. A statement's text is always the store's own: users' text is bound.
pub(super) enum Db {
    Sqlite(SqlitePool),
    Postgres(PgPool),
    InSqlite(Mutex<Transaction<'static, Sqlite>>),
    InPostgres(Mutex<Transaction<'static, Postgres>>),
}

impl Db {
    pub(super) fn is_postgres(&self) -> bool {
        matches!(self, Self::Postgres(_) | Self::InPostgres(_))
    }

    /// Dropping the transaction undoes it.
    pub(super) async fn begin(&self) -> Result<Self> {
        Ok(match self {
            // A deferred transaction that reads first cannot wait for another process's write.
            Self::Sqlite(pool) => Self::InSqlite(pool.begin_with("BEGIN IMMEDIATE").await?.into()),
            Self::Postgres(pool) => Self::InPostgres(in_time(pool.begin()).await?.into()),
            _ => return Err(Error::internal("a transaction was begun inside another")),
        })
    }

    pub(super) async fn commit(self) -> Result<()> {
        match self {
            Self::InSqlite(transaction) => in_time(transaction.into_inner().commit()).await,
            Self::InPostgres(transaction) => in_time(transaction.into_inner().commit()).await,
            Self::Sqlite(_) | Self::Postgres(_) => Ok(()),
        }
    }

    pub(super) async fn close(&self) {
        match self {
            Self::Sqlite(pool) => pool.close().await,
            Self::Postgres(pool) => pool.close().await,
            Self::InSqlite(_) | Self::InPostgres(_) => {}
        }
    }

    /// Rewrites a SQLite file, which takes as long as the file is large.
    pub(super) async fn vacuum(&self) -> sqlx::Result<()> {
        let Self::Sqlite(pool) = self else { return Ok(()) };
        sqlx::query("VACUUM").execute(pool).await.map(drop)
    }

    /// Answers how many rows it changed.
    pub(super) async fn run(&self, sql: &str, values: Values<'_>) -> Result<u64> {
        self.execute(sql, cells(values)).await
    }

    /// Each row as a struct or a tuple.
    pub(super) async fn all<T: DeserializeOwned>(
        &self,
        sql: &str,
        values: Values<'_>,
    ) -> Result<Vec<T>> {
        let Rows { columns, cells } = self.rows(sql, values).await?;
        let read =
            |row: Vec<_>| T::deserialize(Row(&columns, row.into_iter())).map_err(Error::internal);
        cells.into_iter().map(read).collect()
    }

    pub(super) async fn first<T: DeserializeOwned>(
        &self,
        sql: &str,
        values: Values<'_>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, values).await?.into_iter().next())
    }

    /// The first row of a join, to be read as several structs.
    pub(super) async fn joined(&self, sql: &str, values: Values<'_>) -> Result<Option<Joined>> {
        let Rows { columns, cells } = self.rows(sql, values).await?;
        Ok(cells.into_iter().next().map(|cells| Joined { columns: columns.into(), cells }))
    }

    /// The one value of each row.
    pub(super) async fn column<T: DeserializeOwned>(
        &self,
        sql: &str,
        values: Values<'_>,
    ) -> Result<Vec<T>> {
        Ok(self.all(sql, values).await?.into_iter().map(|(value,)| value).collect())
    }

    pub(super) async fn value<T: DeserializeOwned>(
        &self,
        sql: &str,
        values: Values<'_>,
    ) -> Result<Option<T>> {
        Ok(self.column(sql, values).await?.into_iter().next())
    }

    pub(super) async fn count(&self, sql: &str, values: Values<'_>) -> Result<i64> {
        Ok(self.value(sql, values).await?.unwrap_or(0))
    }

    /// Runs `INSERT INTO {target} VALUES … {on_conflict}` for any number of rows.
    pub(super) async fn insert(
        &self,
        target: &str,
        rows: Vec<Vec<Cell>>,
        on_conflict: &str,
    ) -> Result<u64> {
        let mut changed = 0;
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            let (mut tuples, mut values) = (Vec::new(), Vec::new());
            for row in rows.by_ref().take(ROWS_PER_INSERT) {
                // SQLite finds a numbered parameter by a search through all of them.
                let mark = |at| match self.is_postgres() {
                    true => Cow::Owned(format!("${at}")),
                    false => Cow::Borrowed("?"),
                };
                let marks: Vec<_> = (values.len() + 1..).take(row.len()).map(mark).collect();
                tuples.push(format!("({})", marks.join(",")));
                values.extend(row);
            }
            let sql = format!("INSERT INTO {target} VALUES {} {on_conflict}", tuples.join(","));
            changed += self.execute(&sql, values).await?;
        }
        Ok(changed)
    }

    async fn execute(&self, sql: &str, values: Vec<Cell>) -> Result<u64> {
        Ok(match self {
            Self::Sqlite(pool) => in_time(sqlite(sql, values).execute(pool)).await?.rows_affected(),
            Self::Postgres(pool) => {
                in_time(postgres(sql, values).execute(pool)).await?.rows_affected()
            }
            Self::InSqlite(open) => {
                let mut open = open.lock().await;
                in_time(sqlite(sql, values).execute(&mut **open)).await?.rows_affected()
            }
            Self::InPostgres(open) => {
                let mut open = open.lock().await;
                in_time(postgres(sql, values).execute(&mut **open)).await?.rows_affected()
            }
        })
    }

    pub(super) async fn rows(&self, sql: &str, values: Values<'_>) -> Result<Rows> {
        let values = cells(values);
        Ok(match self {
            Self::Sqlite(pool) => {
                Rows::read(&in_time(sqlite(sql, values).fetch_all(pool)).await?, cell::of_sqlite)?
            }
            Self::Postgres(pool) => {
                let rows = in_time(postgres(sql, values).fetch_all(pool)).await?;
                Rows::read(&rows, cell::of_postgres)?
            }
            Self::InSqlite(open) => {
                let mut open = open.lock().await;
                let rows = in_time(sqlite(sql, values).fetch_all(&mut **open)).await?;
                Rows::read(&rows, cell::of_sqlite)?
            }
            Self::InPostgres(open) => {
                let mut open = open.lock().await;
                let rows = in_time(postgres(sql, values).fetch_all(&mut **open)).await?;
                Rows::read(&rows, cell::of_postgres)?
            }
        })
    }
}

/// What is left of a row.
pub(super) struct Joined {
    pub(super) columns: Arc<[String]>,
    pub(super) cells: Vec<Cell>,
}

impl Joined {
    /// The next `count` columns, as a struct or a tuple.
    pub(super) fn take<T: DeserializeOwned>(&mut self, count: usize) -> Result<T> {
        let (start, count) = (self.columns.len() - self.cells.len(), count.min(self.cells.len()));
        let row = Row(&self.columns[start..start + count], self.cells.drain(..count));
        T::deserialize(row).map_err(Error::internal)
    }

    pub(super) fn rest<T: DeserializeOwned>(mut self) -> Result<T> {
        self.take(usize::MAX)
    }
}

/// One row for [`Db::insert`].
pub(super) fn cells(values: Values<'_>) -> Vec<Cell> {
    values.iter().map(|value| value.cell()).collect()
}

/// A `WHERE` clause of just the conditions that apply, so that the database can choose an index.
#[derive(Default)]
pub(super) struct Conditions {
    texts: Vec<String>,
    values: Vec<Cell>,
}

impl Conditions {
    /// Adds `condition`, whose `?` is `value`, unless that is null.
    pub(super) fn and(&mut self, condition: &str, value: impl Bind) -> &mut Self {
        let cell = value.cell();
        if !matches!(cell, Cell::Text(None)) {
            self.values.push(cell);
            self.texts.push(condition.replace('?', &format!("${}", self.values.len())));
        }
        self
    }

    /// Adds that `column` holds `text`, in any letter case, if there is a text.
    pub(super) fn holding(&mut self, column: &str, text: Option<&str>) -> &mut Self {
        let escaped =
            |text: &str| text.trim().replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let pattern = text.map(|text| format!("%{}%", escaped(text)));
        self.and(&format!("LOWER({column}) LIKE LOWER(?) ESCAPE '!'"), pattern)
    }

    pub(super) fn clause(&self) -> String {
        format!("WHERE {}", self.texts.join(" AND "))
    }

    pub(super) fn values(&self) -> Vec<&dyn Bind> {
        self.values.iter().map(|cell| cell as &dyn Bind).collect()
    }
}

type Statement<D> = Query<'static, D, <D as Database>::Arguments>;

fn sqlite(sql: &str, values: Vec<Cell>) -> Statement<Sqlite> {
    let mut query = sqlx::query(with_lists(sql, &values, "value FROM json_each"));
    for value in values {
        query = match value {
            Cell::Text(text) => query.bind(text),
            Cell::Integer(number) => query.bind(number),
            Cell::Boolean(flag) => query.bind(flag),
            Cell::List(texts) => query.bind(serde_json::Value::from(texts).to_string()),
        };
    }
    query
}

fn postgres(sql: &str, values: Vec<Cell>) -> Statement<Postgres> {
    let mut query = sqlx::query(with_lists(sql, &values, "UNNEST"));
    for value in values {
        query = match value {
            Cell::Text(text) => query.bind(text),
            Cell::Integer(number) => query.bind(number),
            Cell::Boolean(flag) => query.bind(flag),
            Cell::List(texts) => query.bind(texts),
        };
    }
    query
}

/// A list of any length is one value, which each database has its own function to spread.
fn with_lists(sql: &str, values: &[Cell], spread: &str) -> AssertSqlSafe<String> {
    let mut sql = sql.to_owned();
    for (at, value) in (1..).zip(values) {
        if matches!(value, Cell::List(_)) {
            sql = sql.replace(&format!("IN (${at})"), &format!("IN (SELECT {spread}(${at}))"));
        }
    }
    AssertSqlSafe(sql)
}

async fn in_time<T>(work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let done = tokio::time::timeout(STATEMENT_TIMEOUT, work).await;
    Ok(done.unwrap_or(Err(sqlx::Error::PoolTimedOut))?)
}
