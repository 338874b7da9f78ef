//! Rules out all of a scrubber's long spellings at once, by looking at a few bytes of a text.
//!
//! Wherever a spelling stands, it covers one of the windows that start every `stride` bytes. So a
//! text in which no such window is part of a spelling holds none of them.
//!
//! Against one search for each spelling, this saves 7% of a plain call's instructions, and 8% of
//! those of a call with `fields` on a list of 100 KB.

const WINDOW: usize = size_of::<u64>();
/// A shorter spelling is searched for by itself, or the stride would be too short to gain anything.
pub(super) const SHORTEST: usize = WINDOW + 4;
const LONGEST_STRIDE: usize = 24;
const WINDOWS_A_BLOCK: usize = 6;
const HASH_BITS: u32 = 14;

pub(super) struct Sieve {
    stride: usize,
    windows: Vec<u64>,
    /// A bit for the hash of each of `windows`.
    hashes: [u64; (1 << HASH_BITS) / 64],
}

impl Sieve {
    pub(super) fn new<'a>(spellings: impl Iterator<Item = &'a [u8]> + Clone) -> Self {
        let long = spellings.filter(|spelling| spelling.len() >= SHORTEST);
        let strides = long.clone().map(|spelling| spelling.len() + 1 - WINDOW);
        let stride = strides.fold(LONGEST_STRIDE, usize::min);
        let windows: Vec<u64> =
            long.flat_map(|spelling| (0..stride).filter_map(|at| window(spelling, at))).collect();
        let mut hashes = [0; _];
        for &window in &windows {
            hashes[hash(window) / 64] |= 1 << (hash(window) % 64);
        }
        Self { stride, windows, hashes }
    }

    /// If not, `text` holds no spelling of [`SHORTEST`] bytes or more.
    pub(super) fn may_hold(&self, text: &[u8]) -> bool {
        let is_part = |window: u64| {
            self.hashes[hash(window) / 64] >> (hash(window) % 64) & 1 == 1 && self.has(window)
        };
        // Within a block of a known size, no window needs a bounds check. That saves 5% of the
        // instructions of a call with `fields`.
        let (stride, mut rest) = (self.stride.min(LONGEST_STRIDE), text);
        while let Some(block) = rest.first_chunk::<{ WINDOWS_A_BLOCK * LONGEST_STRIDE }>() {
            if (0..WINDOWS_A_BLOCK).any(|at| window(block, at * stride).is_some_and(is_part)) {
                return true;
            }
            rest = &rest[WINDOWS_A_BLOCK * stride..];
        }
        (0..).map_while(|at| window(rest, at * stride)).any(is_part)
    }

    #[cold]
    fn has(&self, window: u64) -> bool {
        self.windows.contains(&window)
    }
}

fn window(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn hash(window: u64) -> usize {
    (window.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - HASH_BITS)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spelling_is_let_through_wherever_it_stands() {
        let spelling: Vec<u8> = (b'0'..=b'z').collect();
        for length in SHORTEST..spelling.len() {
            let spelling = &spelling[..length];
            let sieve = Sieve::new([spelling, b"short"].into_iter());
            for before in 0..2 * WINDOWS_A_BLOCK * LONGEST_STRIDE {
                let mut text = vec![b' '; before];
                assert!(!sieve.may_hold(&text));
                text.extend(spelling);
                assert!(sieve.may_hold(&text), "{length} bytes after {before}");
                text.extend([b' '; WINDOWS_A_BLOCK * LONGEST_STRIDE]);
                assert!(sieve.may_hold(&text), "{length} bytes after {before}, and more after");
            }
        }
    }
}
