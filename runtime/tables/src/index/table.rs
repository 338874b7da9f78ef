//! A list of byte strings that is read in place, with no parsing. The index is a table of tables.
//!
//! The layout is the number of entries, the end of each, then their bytes. Numbers are 32-bit and
//! little-endian.

/// The bytes of a table with these entries.
pub(super) fn write(entries: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut bytes = Vec::from(number(entries.len()));
    let mut end = 0;
    for entry in entries {
        end += entry.as_ref().len();
        bytes.extend(number(end));
    }
    entries.iter().for_each(|entry| bytes.extend(entry.as_ref()));
    bytes
}

pub(super) fn number(value: usize) -> [u8; 4] {
    u32::try_from(value).unwrap_or(u32::MAX).to_le_bytes()
}

/// A view of any bytes as a table. What is out of bounds reads as empty.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Table<'a> {
    ends: &'a [[u8; 4]],
    bytes: &'a [u8],
}

impl<'a> Table<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Self {
        let parts = bytes.split_first_chunk().and_then(|(count, rest)| {
            rest.split_at_checked((u32::from_le_bytes(*count) as usize).checked_mul(4)?)
        });
        parts.map_or_else(Self::default, |(ends, bytes)| Self { ends: ends.as_chunks().0, bytes })
    }

    pub(super) fn len(self) -> usize {
        self.ends.len()
    }

    pub(super) fn get(self, entry: usize) -> &'a [u8] {
        let end = |entry| self.ends.get(entry).map_or(0, |end| u32::from_le_bytes(*end) as usize);
        self.bytes.get(entry.checked_sub(1).map_or(0, end)..end(entry)).unwrap_or_default()
    }

    /// In a sorted table, the first entry that is not less than `wanted`.
    pub(super) fn lower_bound(self, wanted: &[u8]) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle) < wanted {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}
