//! The threads that serve connections.

use std::io;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::runtime::Handle;

/// A thread gets this many connections before the next gets any. A call is cheaper on a thread that
/// finds several ready each time that it wakes.
const FULL: usize = 32;

/// A single-threaded runtime for each core, started as connections come. A call's tasks then stay on
/// one thread, and none has to wake another.
pub(super) struct Workers {
    all: Vec<Worker>,
    most: usize,
}

struct Worker {
    handle: Handle,
    /// Each of its connections holds a clone.
    open: Arc<()>,
}

impl Worker {
    fn new(handle: Handle) -> Self {
        Self { handle, open: Arc::default() }
    }

    fn connections(&self) -> usize {
        Arc::strong_count(&self.open) - 1
    }
}

impl Workers {
    pub(super) fn new(most: usize) -> Self {
        Self { all: vec![Worker::new(Handle::current())], most }
    }

    /// Spawns the connection on the first thread that is not full, or else on the least busy one.
    pub(super) fn serve(&mut self, connection: impl Future<Output = ()> + Send + 'static) {
        if self.all.len() < self.most && self.all.iter().all(|one| one.connections() >= FULL) {
            self.all.extend(start_worker().map(Worker::new));
        }
        if let Some(worker) = self.all.iter().min_by_key(|one| one.connections().max(FULL - 1)) {
            let open = Arc::clone(&worker.open);
            worker.handle.spawn(connection.map(move |()| drop(open)));
        }
    }
}

fn start_worker() -> io::Result<Handle> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    std::thread::Builder::new()
        .name("worker".into())
        .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(handle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn threads_are_filled_in_turn_and_then_evenly() {
        let mut workers = Workers::new(3);
        let mut after = |more: usize| {
            (0..more).for_each(|_| workers.serve(std::future::pending()));
            workers.all.iter().map(Worker::connections).collect::<Vec<_>>()
        };
        assert_eq!(after(FULL), [FULL]);
        assert_eq!(after(FULL + 1), [FULL, FULL, 1]);
        assert_eq!(after(FULL + 5), [FULL + 2; 3]);
    }
}
