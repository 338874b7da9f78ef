//! The tables in which the generator tells the runtime about an API.
//!
//! One set of types holds static data (in a generated crate) or shared data (in `toolsmith serve`
//! and the hub).
//!
//! These items follow semantic versioning: [`Api`] as an opaque value, [`Effect`], [`CallerKind`],
//! [`typed`], [`template`] and [`names_credential`]. Everything else, including the fields of every
//! row, is public only for the generator and the runtime's packages. It may change with any version
//! of the generator.

#[macro_use]
mod row;

mod answers;
mod api;
mod columns;
mod credential_names;
mod deployment;
pub mod index;
mod job;
mod limits;
pub mod loose;
pub mod media;
mod operation;
mod own_names;
pub mod paging;
pub mod pointer;
pub mod records;
mod security;
#[cfg(feature = "source")]
#[doc(hidden)]
pub mod source;
pub mod template;
mod tool;
#[cfg(feature = "serde")]
mod transfer;
pub mod typed;
pub mod uploads;
mod variant;
pub mod words;
mod xml;

pub use answers::*;
pub use api::*;
pub use columns::{Blob, Cell, Column, Json, List, Text, Texts};
pub use credential_names::names_credential;
pub use deployment::*;
pub use job::*;
pub use limits::Limits;
pub use operation::*;
pub use own_names::*;
pub use paging::{Paging, Slot};
pub use security::*;
pub use tool::*;
pub use variant::exact;
pub use xml::*;

/// The version of the generator whose tables this runtime reads.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Declares `SOURCE`, a package's own files, under that package's feature `source`.
#[doc(hidden)]
#[macro_export]
macro_rules! package_source {
    () => {
        #[cfg(feature = "source")]
        #[doc(hidden)]
        pub static SOURCE: $crate::source::Source = {
            use $crate::source::include_dir;
            $crate::source::Source {
                manifest: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")),
                src: include_dir::include_dir!("$CARGO_MANIFEST_DIR/src"),
            }
        };
    };
}

package_source!();
