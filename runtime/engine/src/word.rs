//! Looks at eight bytes at once. For JSON's short runs that is quicker than starting a search.
//!
//! Each test gives marks, of which only the [`first`] is exact. None means that no byte matches.

const ONES: u64 = u64::from_le_bytes([1; 8]);

pub(super) fn quotes_and_backslashes(bytes: [u8; 8]) -> u64 {
    let equal = |byte: u8| below(u64::from_le_bytes(bytes) ^ (ONES * u64::from(byte)), 1);
    equal(b'"') | equal(b'\\')
}

/// The position of the first marked byte, or 8.
pub(super) fn first(marks: u64) -> usize {
    marks.trailing_zeros() as usize / 8
}

fn below(word: u64, bound: u64) -> u64 {
    word.wrapping_sub(ONES * bound) & !word & (ONES << 7)
}
