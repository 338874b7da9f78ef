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
mod deployment;
mod tool;

pub use answers::*;
pub use api::*;
pub use columns::{Blob, Cell, Column, Json, List, Text, Texts};
pub use deployment::*;
pub use tool::*;

/// The version of the generator whose tables this runtime reads.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
