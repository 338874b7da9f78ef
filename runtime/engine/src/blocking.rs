//! Keeps work on a large request or answer off the threads that serve other callers.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use tokio::sync::Semaphore;

/// Work on this many bytes takes about as long as a few small calls.
pub const LARGE: usize = 256 << 10;

static SLOTS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(cores()));

/// How many threads the process can run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// Runs `work` on another thread, with at most one such job for each core.
pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let slot = SLOTS.acquire().await;
    let job = tokio::task::spawn_blocking(move || {
        let _slot = slot;
        work()
    });
    match job.await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(outcome) => outcome,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and will drop this task.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// [`run`] if `work` is on at least [`LARGE`] bytes. Less is done at once, on this thread.
pub async fn if_large<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    crate::load::report(bytes);
    if bytes < LARGE { work() } else { Box::pin(run(work)).await }
}
