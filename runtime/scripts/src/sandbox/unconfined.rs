//! Stands in for `confine.rs` on other systems, where a process cannot confine itself. On macOS it
//! was started under `macos.sb`.

use std::convert::Infallible;
use std::time::Duration;

use crate::pipe::Launch;

pub(super) fn confine(_: &Launch) -> Result<(), Infallible> {
    Ok(())
}

pub(super) fn cpu_time() -> Option<Duration> {
    None
}
