//! Reads the one row that admits a request.
//!
//! The pool hands each SQLite statement to a thread of its own, which costs more than the rest of a
//! call. In write-ahead mode a read waits for no writer, so this one runs on the caller's thread.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rusqlite::config::DbConfig;
use rusqlite::types::{ToSql, ToSqlOutput, ValueRef};
use rusqlite::{Connection, OpenFlags, OptionalExtension, params_from_iter};

use super::Store;
use super::cell::Cell;
use super::sql::{self, Joined, Values};
use crate::error::{Error, Result};

pub(super) struct SqliteLookup {
    file: PathBuf,
    /// At most one for each of the runtime's threads.
    idle: Mutex<Vec<Reading>>,
}

struct Reading {
    connection: Connection,
    /// Each statement that it has run, with the names of its columns.
    columns: Vec<(String, Arc<[String]>)>,
}

impl SqliteLookup {
    pub(super) fn new(file: PathBuf) -> Self {
        Self { file, idle: Mutex::default() }
    }

    pub(super) fn close(&self) {
        self.idle().clear();
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Reading>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn connect(&self) -> rusqlite::Result<Reading> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&self.file, flags)?;
        // Otherwise SQLite plans the statement anew for each value that is bound.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        Ok(Reading { connection, columns: Vec::new() })
    }

    fn row(&self, sql: &str, values: Values<'_>) -> rusqlite::Result<Option<Joined>> {
        let idle = self.idle().pop();
        let mut reading = idle.map_or_else(|| self.connect(), Ok)?;
        let row = reading.row(sql, values);
        self.idle().push(reading);
        row.optional()
    }
}

impl Reading {
    fn row(&mut self, sql: &str, values: Values<'_>) -> rusqlite::Result<Joined> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let columns = match self.columns.iter().find(|(known, _)| known == sql) {
            Some((_, columns)) => Arc::clone(columns),
            None => {
                let columns = statement.column_names().map(str::to_owned).collect();
                self.columns.push((sql.to_owned(), Arc::clone(&columns)));
                columns
            }
        };
        statement.query_row(params_from_iter(sql::cells(values)), |row| {
            let mut cells = Vec::with_capacity(columns.len());
            for at in 0..columns.len() {
                cells.push(match row.get_ref(at)? {
                    ValueRef::Integer(number) => Cell::Integer(Some(number)),
                    text => Cell::Text(text.as_str_or_null()?.map(str::to_owned)),
                });
            }
            Ok(Joined { columns, cells })
        })
    }
}

impl ToSql for Cell {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        match self {
            Self::Text(text) => text.to_sql(),
            Self::Integer(number) => number.to_sql(),
            Self::Boolean(flag) => flag.to_sql(),
            Self::List(_) => Err(rusqlite::Error::InvalidQuery),
        }
    }
}

impl Store {
    /// The first row of a join. `sql` must find it by keys alone, and number its parameters in the
    /// order in which it first uses them.
    pub(super) async fn look_up(&self, sql: &str, values: Values<'_>) -> Result<Option<Joined>> {
        match &self.sqlite_lookup {
            Some(sqlite) => sqlite.row(sql, values).map_err(Error::internal),
            None => Box::pin(self.readers.joined(sql, values)).await,
        }
    }
}
