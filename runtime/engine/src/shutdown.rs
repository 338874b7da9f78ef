//! Tells work that would go on for long that the process is to end.

use std::sync::LazyLock;

use tokio::sync::watch;

/// One for the process, as a signal and standard input are.
static HAS_BEGUN: LazyLock<watch::Sender<bool>> = LazyLock::new(watch::Sender::default);

pub fn begin() {
    HAS_BEGUN.send_replace(true);
}

/// Ends once the shutdown has begun.
pub async fn begun() {
    let _ = HAS_BEGUN.subscribe().wait_for(|&has_begun| has_begun).await;
}
