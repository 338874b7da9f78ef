//! Where records are kept.

use std::fmt;

use toolsmith_engine::{Denied, LOG_TARGET, Pending};

/// Records by name, with compare-and-swap and expiry. Replicas share one store.
///
/// A name is ASCII, and has at most 100 characters. Each value is sealed under its name with
/// [`Config::storage_key`](crate::Config::storage_key), so no two are equal. An expired record counts
/// as absent in every method, and the store deletes it when it likes.
///
/// In SQL, with `name` as the primary key, [`swap`](Self::swap) is whether one of these changed a row:
///
/// ```sql
/// INSERT INTO records VALUES ($name, $value, $expires_at, $person)
///   ON CONFLICT (name) DO UPDATE SET value = $value, expires_at = $expires_at, person = $person
///   WHERE records.expires_at <= $now;
/// UPDATE records SET value = $value, expires_at = $expires_at
///   WHERE name = $name AND value = $old AND expires_at > $now;
/// ```
pub trait Store: fmt::Debug + Send + Sync + 'static {
    /// The value under `name`. It must show every swap and removal that has returned.
    fn get<'a>(&'a self, name: &'a str) -> Pending<'a, Result<Option<Vec<u8>>, StoreError>>;

    /// Writes `new` if the value under its name is `old`, or is absent for `None`, and says whether
    /// it did. It is atomic among replicas, and durable when it returns.
    fn swap<'a>(
        &'a self,
        old: Option<&'a [u8]>,
        new: Entry<'a>,
    ) -> Pending<'a, Result<bool, StoreError>>;

    /// Deletes the record, if there is one.
    fn remove<'a>(&'a self, name: &'a str) -> Pending<'a, Result<(), StoreError>>;
}

/// A record to write.
#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    /// Its key in the store.
    pub name: &'a str,
    /// Its sealed content.
    pub value: &'a [u8],
    /// In seconds since 1970. With a time in the past, the swap deletes the record.
    pub expires_at: u64,
    /// For a sign-in, its [`Identity::person`](crate::Identity::person). It never changes. A store
    /// that lists no sign-ins ignores it.
    pub person: Option<&'a str>,
}

/// The store did not answer. The text goes to the log, and the client gets a 503.
#[derive(Debug)]
pub struct StoreError(pub String);

impl<E: std::error::Error> From<E> for StoreError {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl From<StoreError> for Denied {
    fn from(StoreError(why): StoreError) -> Self {
        tracing::warn!(target: LOG_TARGET, why, "the store of sign-ins failed");
        Self::Unavailable("The server cannot reach its sign-ins. Try again shortly.".into())
    }
}
