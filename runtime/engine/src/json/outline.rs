//! Where the items and members of a JSON text's lists and objects lie, so that nobody reads the text
//! again to find them.
//!
//! This saves 43% of the instructions of a call with `fields` on a list of 100 KB.

use std::ops::Range;

use super::node::Node;
use super::walk::{Marker, walk};

/// A shorter list or object is as quickly read again as looked up.
const SHORTEST: usize = 128;
/// Marks may take four times the memory of their text, so a longer one gets none.
const LONGEST_TEXT: usize = 2 << 20;

/// What one walk has learned of a valid JSON text.
#[derive(Debug)]
pub(crate) struct Outline {
    /// The text without its white space, if it has any between its tokens.
    compact: Option<String>,
    marks: Marks,
}

/// A mark is the position after a bracket, a comma or a colon in the compact text.
#[derive(Debug, Default)]
pub(super) struct Marks {
    /// Those of one list or object lie together.
    all: Vec<u32>,
    /// Each long list's or object's last mark, which is its end, and its part of `all`. In order.
    values: Vec<(u32, Range<u32>)>,
    pub has_escaped_key: bool,
}

impl Outline {
    pub(crate) fn of(text: &str) -> serde_json::Result<Self> {
        let mut marking = Marking::default();
        let compact = match text.len() {
            SHORTEST..=LONGEST_TEXT => walk(text, &mut marking)?,
            _ => walk(text, &mut ())?,
        };
        Ok(Self { compact, marks: marking.done })
    }

    /// The whole value. `text` is the one that this is the outline of.
    pub(crate) fn root<'a>(&'a self, text: &'a str) -> Node<'a> {
        Node::new(self.compact.as_deref().unwrap_or(text.trim_ascii()), &self.marks)
    }
}

impl Marks {
    /// The marks of the list or object that lies here, after its first. None if it has to be read.
    pub(super) fn within(&self, place: Range<usize>) -> &[u32] {
        if place.len() < SHORTEST {
            return &[];
        }
        let found = self.values.binary_search_by_key(&place.end, |(end, _)| *end as usize);
        let own = found.map(|at| &self.values[at].1);
        own.map_or(&[], |own| &self.all[own.start as usize..own.end as usize])
    }
}

#[derive(Default)]
struct Marking {
    done: Marks,
    /// The marks of the values that are still open, and where each value's start among them.
    open: Vec<u32>,
    firsts: Vec<usize>,
}

// No position or count is over `LONGEST_TEXT`, so each fits a `u32`.
impl Marker for Marking {
    fn open(&mut self, position: usize) {
        self.firsts.push(self.open.len());
        self.separate(position);
    }

    #[inline(always)]
    fn separate(&mut self, position: usize) {
        self.open.push(position as u32);
    }

    fn close(&mut self, position: usize) {
        self.separate(position);
        let first = self.firsts.pop().unwrap_or_default();
        if position + 1 - self.open[first] as usize >= SHORTEST {
            let Marks { all, values, .. } = &mut self.done;
            let start = all.len() as u32;
            all.extend_from_slice(&self.open[first + 1..]);
            values.push((position as u32, start..all.len() as u32));
        }
        self.open.truncate(first);
    }

    fn escaped_key(&mut self) {
        self.done.has_escaped_key = true;
    }
}
