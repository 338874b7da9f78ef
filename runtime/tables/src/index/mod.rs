//! The index's bytes: sorted terms, the tools that mention each, and each tool's cards.

mod card;
mod signature;
mod table;
mod terms;

use std::collections::BTreeMap;

use super::{Blob, Definition};
use table::Table;
pub use terms::Mention;

/// How much a card shows. Both kinds have the same members, and every required argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Full,
    Brief,
}

/// Indexes these tools by their positions. The same tools always give the same bytes.
pub fn build<'a>(tools: impl IntoIterator<Item = &'a Definition>) -> Blob {
    let mut postings = BTreeMap::<String, Vec<u8>>::new();
    let (mut cards, mut briefs) = (Vec::new(), Vec::new());
    for (position, tool) in tools.into_iter().enumerate() {
        let input = tool.input_schema.parse().unwrap_or_default();
        for (term, mention) in terms::mentions(tool, &input) {
            postings.entry(term).or_default().extend(posting(position, mention));
        }
        cards.push(card::write(tool, &input, Detail::Full));
        briefs.push(card::write(tool, &input, Detail::Brief));
    }
    let (terms, postings): (Vec<_>, Vec<_>) = postings.into_iter().unzip();
    let [terms, cards, briefs] = [terms, cards, briefs].map(|texts| table::write(&texts));
    table::write(&[terms, table::write(&postings), cards, briefs]).into()
}

/// A tool's position, then a mention's three numbers in a byte each.
type Posting = [u8; 7];

fn posting(position: usize, mention: Mention) -> Posting {
    let [a, b, c, d] = table::number(position);
    let byte = |fraction: f32| (fraction * 255.0).round() as u8;
    [a, b, c, d, byte(mention.strength).max(1), byte(mention.title), byte(mention.path)]
}

/// A view of any bytes as an index.
#[derive(Clone, Copy, Debug)]
pub struct Index<'a> {
    terms: Table<'a>,
    postings: Table<'a>,
    cards: Table<'a>,
    briefs: Table<'a>,
}

impl<'a> Index<'a> {
    pub fn read(bytes: &'a [u8]) -> Self {
        let [terms, postings, cards, briefs] =
            [0, 1, 2, 3].map(|n| Table::read(Table::read(bytes).get(n)));
        Self { terms, postings, cards, briefs }
    }

    pub fn tool_count(self) -> usize {
        self.cards.len()
    }

    /// The JSON object that shows a tool as a match.
    pub fn card(self, position: usize, detail: Detail) -> Option<&'a str> {
        let cards = if detail == Detail::Full { self.cards } else { self.briefs };
        str::from_utf8(cards.get(position)).ok().filter(|card| !card.is_empty())
    }

    pub fn postings(self, term: &str) -> Option<Postings<'a>> {
        let (first, postings) = self.starting_with(term).next()?;
        (first == term).then_some(postings)
    }

    /// The terms that start so, in order.
    pub fn starting_with(self, prefix: &str) -> impl Iterator<Item = (&'a str, Postings<'a>)> {
        (self.terms.lower_bound(prefix.as_bytes())..self.terms.len()).map_while(move |entry| {
            let term = str::from_utf8(self.terms.get(entry)).ok()?;
            let postings = Postings(self.postings.get(entry).as_chunks().0);
            term.starts_with(prefix).then_some((term, postings))
        })
    }
}

/// The tools that mention one term.
#[derive(Clone, Copy, Debug)]
pub struct Postings<'a>(&'a [Posting]);

impl Postings<'_> {
    pub fn iter(self) -> impl Iterator<Item = (usize, Mention)> {
        self.0.iter().map(|&[a, b, c, d, strength, title, path]| {
            let [strength, title, path] =
                [strength, title, path].map(|byte| f32::from(byte) * (1.0 / 255.0));
            (u32::from_le_bytes([a, b, c, d]) as usize, Mention { strength, title, path })
        })
    }
}
