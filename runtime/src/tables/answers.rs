//! What is known at build time about a read tool's answer.

use super::{Text, Texts};

row! {
    struct Shaping {
        /// A JSON pointer to the records. Empty if they are found from the answer.
        records: Text,
        /// The fields that identify a record, where that is not `id`.
        identity: Texts,
        /// The names of a record's fields.
        returns: Texts,
    }
}
