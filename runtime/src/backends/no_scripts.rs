//! Stands in for `scripts/` in a build without that feature.

use super::Scripts;
use crate::engine::{MetaTool, StartError};
use crate::tables::Json;

/// Does nothing: this build lacks the cargo feature `scripts`.
pub fn script_sandbox() {}

pub(super) fn meta_tools(_: Scripts, _: &Json) -> Result<Vec<MetaTool>, StartError> {
    Err(StartError::new(
        "scripts need the cargo feature `scripts`: build with it, or set `scripts = true` in \
         toolsmith.toml and generate the crate again",
    ))
}
