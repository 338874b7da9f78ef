//! The tools that one caller may use.

/// A set of positions in an API's table of tools.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Visible {
    words: Vec<u64>,
}

impl Visible {
    pub(crate) fn contains(&self, position: usize) -> bool {
        self.words.get(position / 64).is_some_and(|word| word >> (position % 64) & 1 == 1)
    }

    pub(crate) fn count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// In ascending order.
    pub(crate) fn positions(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.words.len() * 64).filter(|&position| self.contains(position))
    }
}

/// From one answer for each tool, in the table's order.
impl FromIterator<bool> for Visible {
    fn from_iter<I: IntoIterator<Item = bool>>(answers: I) -> Self {
        let mut words = Vec::new();
        for (position, visible) in answers.into_iter().enumerate() {
            if position % 64 == 0 {
                words.push(0);
            }
            words[position / 64] |= u64::from(visible) << (position % 64);
        }
        Self { words }
    }
}
