//! The store of one server: a redb file.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use redb::{Database, DatabaseError, ReadableDatabase, ReadableTable, TableDefinition};
use toolsmith_authorization::{Entry, Store, StoreError, now};
use toolsmith_engine::Pending;

/// By name, each record's expiry and value.
const RECORDS: TableDefinition<&str, (u64, &[u8])> = TableDefinition::new("records");
/// What the file says of itself.
const ABOUT: TableDefinition<&str, &[u8]> = TableDefinition::new("about");
const FORMAT: &[u8] = b"1";
const CACHE_BYTES: usize = 16 << 20;
const SWEEP_INTERVAL_SECONDS: u64 = 3600;

#[derive(Debug)]
pub(super) struct Embedded {
    database: Arc<Database>,
    /// When a write next deletes the expired records.
    sweep_at: AtomicU64,
}

impl Embedded {
    pub(super) fn open(path: &Path) -> Result<Self, StoreError> {
        super::private_file(path)?;
        let database = match Database::builder().set_cache_size(CACHE_BYTES).create(path) {
            Err(DatabaseError::DatabaseAlreadyOpen) => {
                return Err(StoreError(
                    "another server has it open: replicas share --redis-url".into(),
                ));
            }
            opened => opened?,
        };
        let transaction = database.begin_write()?;
        {
            let mut about = transaction.open_table(ABOUT)?;
            if about.insert("format", FORMAT)?.is_some_and(|format| format.value() != FORMAT) {
                return Err(StoreError("a later version of toolsmith has written it".into()));
            }
            transaction.open_table(RECORDS)?;
        }
        transaction.commit()?;
        Ok(Self { database: Arc::new(database), sweep_at: AtomicU64::new(0) })
    }

    /// A value that was sealed with the store's key, unless the store is new.
    pub(super) fn key_check(&self) -> Result<Option<Vec<u8>>, StoreError> {
        let about = self.database.begin_read()?.open_table(ABOUT)?;
        Ok(about.get("key check")?.map(|check| check.value().to_vec()))
    }

    pub(super) fn set_key_check(&self, check: &[u8]) -> Result<(), StoreError> {
        let transaction = self.database.begin_write()?;
        transaction.open_table(ABOUT)?.insert("key check", check)?;
        Ok(transaction.commit()?)
    }

    /// Runs `work` on another thread, since it waits for the disk.
    fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Database) -> Result<T, StoreError> + Send + 'static,
    ) -> Pending<'static, Result<T, StoreError>> {
        let database = Arc::clone(&self.database);
        Box::pin(async { tokio::task::spawn_blocking(move || work(&database)).await? })
    }
}

fn live(
    records: &impl ReadableTable<&'static str, (u64, &'static [u8])>,
    name: &str,
) -> Result<Option<Vec<u8>>, StoreError> {
    let record = records.get(name)?.filter(|record| now() < record.value().0);
    Ok(record.map(|record| record.value().1.to_vec()))
}

impl Store for Embedded {
    fn get<'a>(&'a self, name: &'a str) -> Pending<'a, Result<Option<Vec<u8>>, StoreError>> {
        let name = name.to_owned();
        self.run(move |database| live(&database.begin_read()?.open_table(RECORDS)?, &name))
    }

    fn swap<'a>(
        &'a self,
        old: Option<&'a [u8]>,
        new: Entry<'a>,
    ) -> Pending<'a, Result<bool, StoreError>> {
        let (old, name, value) = (old.map(<[u8]>::to_vec), new.name.to_owned(), new.value.to_vec());
        let (expires_at, time) = (new.expires_at, now());
        let postpone = |due| (due <= time).then_some(time + SWEEP_INTERVAL_SECONDS);
        let sweeps =
            self.sweep_at.try_update(Ordering::Relaxed, Ordering::Relaxed, postpone).is_ok();
        self.run(move |database| {
            let transaction = database.begin_write()?;
            {
                let mut records = transaction.open_table(RECORDS)?;
                if live(&records, &name)? != old {
                    return Ok(false);
                }
                if sweeps {
                    records.retain(|_, (expires_at, _)| time < expires_at)?;
                }
                records.insert(name.as_str(), (expires_at, value.as_slice()))?;
            }
            transaction.commit()?;
            Ok(true)
        })
    }

    fn remove<'a>(&'a self, name: &'a str) -> Pending<'a, Result<(), StoreError>> {
        let name = name.to_owned();
        self.run(move |database| {
            let transaction = database.begin_write()?;
            transaction.open_table(RECORDS)?.remove(name.as_str())?;
            Ok(transaction.commit()?)
        })
    }
}

#[cfg(test)]
mod tests {
    use redb::ReadableTableMetadata;

    use super::*;

    #[tokio::test]
    async fn a_swap_needs_the_present_value_and_an_expired_record_is_absent_and_then_deleted() {
        let folder = tempfile::tempdir().unwrap();
        let store = Embedded::open(&folder.path().join("store")).unwrap();
        let swap = async |name, old: Option<&str>, value: &str, expires_at| {
            let entry = Entry { name, value: value.as_bytes(), expires_at, person: None };
            store.swap(old.map(str::as_bytes), entry).await.unwrap()
        };
        assert!(swap("a", None, "1", u64::MAX).await);
        assert!(
            !swap("a", None, "2", u64::MAX).await && !swap("a", Some("0"), "2", u64::MAX).await
        );
        assert!(swap("a", Some("1"), "2", now()).await);
        assert_eq!(store.get("a").await.unwrap(), None);
        assert!(!swap("a", Some("2"), "3", u64::MAX).await);

        store.sweep_at.store(0, Ordering::Relaxed);
        assert!(swap("b", None, "1", u64::MAX).await);
        let records = store.database.begin_read().unwrap().open_table(RECORDS).unwrap();
        assert_eq!(records.len().unwrap(), 1);
    }

    #[test]
    fn a_later_format_is_refused_and_left_as_it_is() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        let store = Embedded::open(&path).unwrap();
        let transaction = store.database.begin_write().unwrap();
        transaction.open_table(ABOUT).unwrap().insert("format", &b"2"[..]).unwrap();
        transaction.commit().unwrap();
        drop(store);
        for _ in 0..2 {
            assert_eq!(
                Embedded::open(&path).unwrap_err().0,
                "a later version of toolsmith has written it"
            );
        }
    }
}
