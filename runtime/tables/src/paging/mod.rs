//! How a list is paged.
//!
//! The generator finds the arguments. What an answer says is read when it comes, by the same
//! [`Name`]s, since documents leave much of it out.

mod envelope;
mod names;

use super::{List, Shaping, Text, Texts};
pub use envelope::{Member, beside, list_in};
pub use names::{Count, Flag, Name, letters};

row! {
    struct Paging {
        /// Takes a token that the answer gives.
        cursor: Option<Slot>,
        /// Takes the id of a page's last record.
        after: Option<Slot>,
        /// The same, towards the list's other end.
        before: Option<Slot>,
        /// `after` is known to mean later in the list, and not later in time.
        forward: bool,
        page: Option<Slot>,
        offset: Option<Slot>,
        /// The offset of the first record.
        first_offset: u64,
        /// The arguments that set a page's size.
        sizes: List<Slot>,
        /// Zero if the document gives none.
        default_size: u64,
        /// The document says that an answer has a `Link` header.
        link: bool,
        /// The document says that an answer's body has a next URL or a cursor.
        declares_next: bool,
        /// Places in the answer that the config states, in the form of `Shaping::records`. Where
        /// one is empty, the member is found by its name.
        next_url: Text,
        next_cursor: Text,
        has_more: Text,
        total: Text,
        total_pages: Text,
        /// The dotted field of a record that `after` takes, where that is not its id.
        after_field: Text,
        /// Arguments whose names suggest paging, but that fit no known scheme.
        unruled: List<Slot>,
        /// Where the records are, if the tool's `shaping` does not say.
        records: Option<Shaping>,
        /// The answer is never read for a next page.
        disabled: bool,
    }
}

row! {
    /// An argument that pages.
    struct Slot {
        /// The argument, then the members within it.
        path: Texts,
        /// It takes a string, even for a number.
        text: bool,
    }
}

impl Slot {
    /// Its dotted name.
    pub fn name(&self) -> String {
        self.path.iter().collect::<Vec<_>>().join(".")
    }

    /// Its name without those of the objects that it lies in.
    pub fn own_name(&self) -> Name {
        Name::new(self.path.iter().last().unwrap_or_default())
    }
}

impl Paging {
    /// The arguments that say, or may say, where a page starts.
    pub fn positions(&self) -> impl Iterator<Item = &Slot> {
        let ruled = [&self.cursor, &self.after, &self.before, &self.page, &self.offset];
        ruled.into_iter().flatten().chain(self.unruled.iter())
    }

    /// Whether the document shows a way to the next page.
    pub fn has_rule(&self) -> bool {
        let ways = [&self.cursor, &self.after, &self.page, &self.offset];
        self.link || self.declares_next || ways.iter().any(|slot| slot.is_some())
    }
}
