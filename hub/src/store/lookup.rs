//! Reads the one row that admits a request.
//!
//! The pool hands each SQLite statement to a thread of its own, which costs more than the rest of a
//! call. In write-ahead mode a read waits for no writer, so this one runs on the caller's thread.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::config::DbConfig;
use rusqlite::types::{ToSql, ToSqlOutput, ValueRef};
use rusqlite::{Connection, OpenFlags, OptionalExtension, params_from_iter};

use super::Store;
use super::cell::Cell;
use super::sql::{Joined, Values, cells};
use crate::error::{Error, Result};

pub(super) struct SqliteLookup {
    file: PathBuf,
    /// At most one for each of the runtime's threads.
    idle: Mutex<Vec<Connection>>,
}

impl SqliteLookup {
    pub(super) fn new(file: PathBuf) -> Self {
        Self { file, idle: Mutex::default() }
    }

    pub(super) fn close(&self) {
        self.idle().clear();
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn connect(&self) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(&self.file, flags)?;
        // Otherwise SQLite plans the statement anew for each value that is bound.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        Ok(connection)
    }

    fn row(&self, sql: &str, values: Values<'_>) -> rusqlite::Result<Option<Joined>> {
        let idle = self.idle().pop();
        let connection = idle.map_or_else(|| self.connect(), Ok)?;
        let row = connection.prepare_cached(sql)?.query_row(params_from_iter(cells(values)), read);
        self.idle().push(connection);
        row.optional()
    }
}

fn read(row: &rusqlite::Row<'_>) -> rusqlite::Result<Joined> {
    let columns: Vec<_> = row.as_ref().column_names().map(str::to_owned).collect();
    let cell = |at| match row.get_ref(at)? {
        ValueRef::Integer(number) => Ok(Cell::Integer(Some(number))),
        _ => row.get(at).map(Cell::Text),
    };
    Ok(Joined { cells: (0..columns.len()).map(cell).collect::<Result<_, _>>()?, columns })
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
