//! Tells long-running work that the process is shutting down.

use std::sync::LazyLock;

use tokio::sync::watch;

/// It is global because its causes are: a signal, or the end of standard input.
static HAS_BEGUN: LazyLock<watch::Sender<bool>> = LazyLock::new(watch::Sender::default);

/// Starts the shutdown, and wakes everything that waits in [`begun`].
pub fn begin() {
    HAS_BEGUN.send_replace(true);
}

/// Ends once the shutdown has begun.
pub async fn begun() {
    let _ = HAS_BEGUN.subscribe().wait_for(|&has_begun| has_begun).await;
}
