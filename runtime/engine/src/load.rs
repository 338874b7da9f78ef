//! Tells whoever polls a call how much it handles, so that a server can spread dear calls over its
//! threads. Nearly all that a call costs beyond the least is for the bytes that it reads.

use std::cell::Cell;

thread_local! {
    static LARGEST: Cell<usize> = const { Cell::new(0) };
}

/// Says that the running task handles a body of this many bytes.
#[inline]
pub fn report(bytes: usize) {
    LARGEST.set(LARGEST.get().max(bytes));
}

/// What `poll` returns, and the largest body that was reported meanwhile.
#[inline]
pub fn during<T>(poll: impl FnOnce() -> T) -> (T, usize) {
    LARGEST.set(0);
    (poll(), LARGEST.get())
}
