//! What is known at build time about a tool's answer.

use super::{Text, Texts, pointer};

row! {
    struct Shaping {
        /// Where the records are: `#` and a JSON pointer. Empty if they are found from the answer.
        records: Text,
        /// Set if the schema has a list at `records`.
        list: bool,
        /// The dotted names of the fields that identify a record, where that is not `id`.
        identity: Texts,
        /// The names of a record's fields.
        returns: Texts,
        /// The fields that a model gets unless it names others.
        fields: Texts,
        /// Set if the answer may be saved back, so that no large field of it may be left out
        /// unasked.
        replaceable: bool,
    }
}

row! {
    /// What the document says of one status.
    struct Status {
        /// Such as `404`, or `4XX`.
        code: Text,
        meaning: Text,
    }
}

impl Shaping {
    /// The `records` of an answer whose records lie under these members, outermost first.
    pub fn place(path: &[impl AsRef<str>]) -> Text {
        let mut place = String::from("#");
        path.iter().for_each(|name| pointer::push(&mut place, name.as_ref()));
        place.into()
    }

    /// The members that lead to the records, if their place is known.
    pub fn path(&self) -> Option<Vec<String>> {
        Self::steps(&self.records)
    }

    /// The members that lead to a [`place`](Self::place).
    pub fn steps(place: &str) -> Option<Vec<String>> {
        Some(pointer::keys(place.strip_prefix('#')?).collect())
    }
}
