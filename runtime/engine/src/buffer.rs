//! Sizes and fills the buffers of files and bodies.

/// glibc keeps a freed block of up to 32 MiB for the thread that made it. A large body passes through
/// several threads, and each would keep a copy's worth.
const ALWAYS_RETURNED: usize = 33 << 20;
/// What a thread keeps of a smaller block does not matter, and saves it page faults.
const WORTH_RETURNING: usize = 8 << 20;

/// The capacity for this many bytes, with which a large buffer's memory goes back to the system.
/// The part that is never written takes no memory.
#[inline]
pub fn capacity(bytes: usize) -> usize {
    if bytes < WORTH_RETURNING { bytes } else { bytes.max(ALWAYS_RETURNED) }
}

/// Adds the first `length` bytes of `text` to a buffer that will take about all of it. For a short
/// piece, one copy of a fixed size is quicker than a call to memcpy, by 4% of the instructions of a
/// call with `fields`.
#[inline(always)]
pub(crate) fn push_start(buffer: &mut Vec<u8>, text: &[u8], length: usize) {
    const SHORT: usize = 48;
    match text.first_chunk::<SHORT>() {
        Some(window) if length <= SHORT && buffer.capacity() - buffer.len() >= SHORT => {
            let end = buffer.len() + length;
            buffer.extend_from_slice(window);
            buffer.truncate(end);
        }
        _ => push_long_start(buffer, text, length),
    }
}

#[cold]
fn push_long_start(buffer: &mut Vec<u8>, text: &[u8], length: usize) {
    buffer.reserve(text.len());
    buffer.extend_from_slice(&text[..length]);
}
