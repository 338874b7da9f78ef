//! Bounds the scripts that run at once, and shares that bound among callers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;

use toolsmith_engine::{Code, Digest, Refusal};

/// Long enough for a burst of short scripts to take turns.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// A caller gets a slot only while it holds fewer than are free. So it holds at most half of them,
/// a second caller half of the rest, and the last one goes to a caller that has none.
pub(super) struct Slots {
    count: usize,
    held: Mutex<HashMap<Digest, usize>>,
    freed: Notify,
}

/// Free again when dropped.
pub(super) struct Slot {
    slots: Arc<Slots>,
    account: Digest,
}

impl Slots {
    pub(super) fn new(count: usize) -> Arc<Self> {
        Arc::new(Self { count, held: Mutex::default(), freed: Notify::new() })
    }

    /// A slot for one of this caller's scripts, if one comes free soon.
    pub(super) async fn take(self: &Arc<Self>, account: &Digest) -> Result<Slot, Refusal> {
        let waiting = async {
            loop {
                let freed = self.freed.notified();
                match self.try_take(account) {
                    Some(slot) => return slot,
                    None => freed.await,
                }
            }
        };
        tokio::time::timeout(LONGEST_WAIT, waiting).await.map_err(|_| {
            let why = match self.held().get(account) {
                Some(own) => format!("You have {own} running, which is your share"),
                None => "The server is running as many as it can".to_owned(),
            };
            let message = format!("The script did not run. {why}. Try again when one has ended.");
            Refusal::new(Code::RateLimited, message).retryable(true)
        })
    }

    fn try_take(self: &Arc<Self>, account: &Digest) -> Option<Slot> {
        let mut held = self.held();
        let free = self.count - held.values().sum::<usize>();
        if held.get(account).copied().unwrap_or(0) >= free {
            return None;
        }
        *held.entry(*account).or_default() += 1;
        Some(Slot { slots: Arc::clone(self), account: *account })
    }

    fn held(&self) -> MutexGuard<'_, HashMap<Digest, usize>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut held = self.slots.held();
        if let Some(own @ 2..) = held.remove(&self.account) {
            held.insert(self.account, own - 1);
        }
        self.slots.freed.notify_waiters();
    }
}
