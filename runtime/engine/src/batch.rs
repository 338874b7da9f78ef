//! Lets the calls that are ready together take each step together.

use std::future::poll_fn;
use std::task::Poll;

/// Goes to the back of the thread's queue. Awaited before a write, it puts the ready calls' writes
/// side by side: our code and the kernel's then each run with warm caches, and the reader is woken
/// once. Unlike `yield_now`, it costs no poll of the sockets.
pub async fn join() {
    let mut has_waited = false;
    poll_fn(|task| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
