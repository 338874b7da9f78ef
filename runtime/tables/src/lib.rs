//! What the generator decides and the server obeys.
//!
//! One set of types holds static data (a generated crate) or shared data (`toolsmith serve`, the
//! hub). Only [`Api`], as an opaque value, is public API: the rest changes with the generator's
//! version.

#[macro_use]
mod row;

mod answers;
mod api;
mod columns;
mod credential_names;
mod deployment;
pub mod index;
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
mod xml;

pub use answers::*;
pub use api::*;
pub use columns::{Blob, Cell, Column, Json, List, Text, Texts};
pub use credential_names::names_credential;
pub use deployment::*;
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
