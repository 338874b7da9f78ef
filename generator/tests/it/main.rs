//! Tests of the whole pipeline, through the `toolsmith` binary.
//!
//! To add a test, add a file: a document or a config to `fixtures/`, which is snapshotted and
//! compiled, or a case to `cases/`, which states the exact request that each call must make.
//! `EXPECTORATE=overwrite` accepts new snapshots.

#![cfg(test)]
#![cfg(feature = "serve")]

mod clients;
mod compiled;
mod encoding;
mod lock_file;
mod output_folder;
mod runtime_copy;
mod snapshots;
mod support;
mod wire;
