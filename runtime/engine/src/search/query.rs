//! A query's words, each with the terms of the index that it may mean.

use super::thesaurus;
use crate::Visible;
use toolsmith_tables::index::{Index, Postings};
use toolsmith_tables::words::{significant, stem};

/// What a guess at an unknown word is worth beside a known word.
const GUESS_WEIGHT: f32 = 0.6;
/// A shorter word has too many neighbours to guess among.
const SHORTEST_GUESSED: usize = 4;
const MOST_GUESSES: usize = 4;

/// One thing that a word may mean.
#[derive(Clone, Copy, Debug)]
pub(super) struct Meaning<'a> {
    pub(super) postings: Postings<'a>,
    /// From 0 to 1, where 1 is the word itself.
    pub(super) weight: f32,
    /// How many of the caller's tools mention it. Never zero.
    pub(super) tools: usize,
}

/// The index as one caller knows it: a term that only hidden tools mention is not there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Vocabulary<'a> {
    pub(super) index: Index<'a>,
    pub(super) visible: &'a Visible,
}

impl<'a> Vocabulary<'a> {
    /// The meanings of each distinct word that has any.
    pub(super) fn read(self, query: &str) -> Vec<Vec<Meaning<'a>>> {
        let words: Vec<_> = significant(query).collect();
        let terms: Vec<_> = words.iter().map(|word| stem(word)).collect();
        let mut meanings: Vec<_> = terms.iter().map(|term| self.known(term)).collect();
        // `web hook` also means `webhook`.
        for (first, pair) in words.windows(2).enumerate() {
            if let Some(joined) = self.term(&stem(&pair.concat()), 1.0) {
                meanings.iter_mut().skip(first).take(2).for_each(|word| word.push(joined));
            }
        }
        let mut read = Vec::new();
        for (at, (term, known)) in terms.iter().zip(meanings).enumerate() {
            if !terms[..at].contains(term) {
                read.push(if known.is_empty() { self.guesses(term) } else { known });
            }
        }
        read.retain(|meanings| !meanings.is_empty());
        read
    }

    fn known(self, term: &str) -> Vec<Meaning<'a>> {
        let related = thesaurus::related(term).iter().map(|(other, weight)| (&**other, *weight));
        let terms = [(term, 1.0)].into_iter().chain(related);
        terms.filter_map(|(term, weight)| self.term(term, weight)).collect()
    }

    /// The terms that start with an unknown one, or that differ from it by one typo.
    fn guesses(self, term: &str) -> Vec<Meaning<'a>> {
        if term.len() < SHORTEST_GUESSED || term.starts_with(char::is_numeric) {
            return Vec::new();
        }
        let neighbours = self.index.starting_with(&term[..term.ceil_char_boundary(1)]);
        let close = neighbours.filter(|(other, _)| {
            other.starts_with(term)
                || term.len() > SHORTEST_GUESSED
                    && other.len().abs_diff(term.len()) <= 1
                    && strsim::osa_distance(other, term) <= 1
        });
        let known = close.filter_map(|(_, postings)| self.meaning(postings, GUESS_WEIGHT));
        known.take(MOST_GUESSES).collect()
    }

    fn term(self, term: &str, weight: f32) -> Option<Meaning<'a>> {
        self.meaning(self.index.postings(term)?, weight)
    }

    fn meaning(self, postings: Postings<'a>, weight: f32) -> Option<Meaning<'a>> {
        let tools =
            postings.iter().filter(|(position, _)| self.visible.contains(*position)).count();
        (tools > 0).then_some(Meaning { postings, weight, tools })
    }
}
