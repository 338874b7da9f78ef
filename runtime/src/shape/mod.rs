//! Makes answers short, and names whatever it leaves out.
//!
//! An answer is never turned into values: the pieces that stay are copied as text, so numbers keep
//! their digits and members their order.

mod locate;

#[cfg(feature = "server")]
mod apply;
#[cfg(feature = "server")]
mod budget;
#[cfg(feature = "server")]
mod fields;
#[cfg(feature = "server")]
mod omit;
#[cfg(feature = "server")]
mod raw;
#[cfg(feature = "server")]
mod records;

use serde_json::{Value, json};

#[cfg(feature = "server")]
pub(crate) use apply::{apply, take_fields};
pub use locate::{Kind, Outline, identity, locate};

/// The argument that chooses a record's fields.
pub const FIELDS: &str = "fields";
/// The member that names the fields left out of a long list.
pub const OMITTED_FIELDS: &str = "omittedFields";
/// The member that holds a bare list, where an object is needed.
pub const DATA: &str = "data";

/// The schema of the `fields` argument.
pub fn fields_schema() -> Value {
    json!({
        "type": "array",
        "items": {"type": "string"},
        "maxItems": 50,
        "description": "Keep only these fields of each record, and its id. A dot reaches inside: user.name.",
    })
}

#[cfg(test)]
#[cfg(feature = "server")]
mod tests;
