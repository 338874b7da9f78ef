//! Sizes the buffers of large files and bodies so that their memory goes back to the system.

/// glibc keeps a freed block of up to 32 MiB for the thread that made it. A large body passes through
/// several threads, and each would keep a copy's worth.
const ALWAYS_RETURNED: usize = 33 << 20;
/// What a thread keeps of a smaller block does not matter, and saves it page faults.
const WORTH_RETURNING: usize = 8 << 20;

/// The capacity to give a buffer for this many bytes. The part that is never written takes no memory.
#[inline]
pub fn capacity(bytes: usize) -> usize {
    if bytes < WORTH_RETURNING { bytes } else { bytes.max(ALWAYS_RETURNED) }
}
