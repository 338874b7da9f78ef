//! Writes calls and refusals to the activity in batches, so that no call waits for the disk.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::error::Result;
use crate::store::{Activity, Store};

const WRITE_EVERY: Duration = Duration::from_millis(200);
const FORGET_EVERY: Duration = Duration::from_secs(3600);
const LARGEST_BATCH: usize = 2000;
/// What is kept while the database is away. Later rows are dropped, and counted in the log.
const LONGEST_QUEUE: usize = 100_000;

pub(crate) struct Recorder {
    store: Store,
    /// The rows that wait, and how many were dropped.
    queue: Mutex<(Vec<Activity>, u64)>,
    /// Stays here until it is written, whether the write fails or its caller goes away.
    batch: tokio::sync::Mutex<Vec<Activity>>,
}

impl Recorder {
    /// Starts the tasks that write rows, and that delete those older than `days`.
    pub(crate) fn start(store: Store, days: u16) -> Arc<Self> {
        let recorder = Arc::new(Self {
            store: store.clone(),
            queue: Mutex::default(),
            batch: Default::default(),
        });
        let writer = Arc::clone(&recorder);
        // Each failure is logged where it happens, and the next round tries again.
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(WRITE_EVERY).await;
                writer.flush().await.ok();
            }
        });
        tokio::spawn(async move {
            loop {
                store.forget_activity(days_ago(days)).await.ok();
                store.forget_sign_ins().await.ok();
                tokio::time::sleep(FORGET_EVERY).await;
            }
        });
        recorder
    }

    pub(crate) fn add(&self, row: Activity) {
        let (rows, dropped) = &mut *self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        if rows.len() < LONGEST_QUEUE { rows.push(row) } else { *dropped += 1 }
    }

    /// Returns once every row that was added before it is in the database.
    pub(crate) async fn flush(&self) -> Result<()> {
        let mut batch = self.batch.lock().await;
        let mut is_last = false;
        loop {
            if !batch.is_empty() {
                self.store.record_calls(&batch).await?;
                batch.clear();
            }
            if is_last {
                return Ok(());
            }
            let (rows, dropped) = &mut *self.queue.lock().unwrap_or_else(PoisonError::into_inner);
            is_last = rows.len() <= LARGEST_BATCH;
            batch.extend(rows.drain(..rows.len().min(LARGEST_BATCH)));
            if *dropped > 0 {
                tracing::warn!(rows = std::mem::take(dropped), "activity was lost");
            }
        }
    }
}

pub(crate) fn days_ago(days: u16) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(24 * i64::from(days))
}
