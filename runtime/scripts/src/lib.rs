//! The tools that run JavaScript, which calls other tools: a caller's scripts, and saved jobs.
//!
//! QuickJS runs in a child process (`sandbox/`) that holds no credential and is not trusted. It asks
//! for each call over a pipe, and this side decides: `run.rs` supervises it, `calls.rs` makes the
//! calls, and `ledger.rs` holds it to the writes that it declared.

mod calls;
mod console;
mod definitions;
mod files;
mod ledger;
mod pipe;
mod process;
mod replies;
mod run;
mod sandbox;
mod slots;
mod tools;

pub use tools::{Confinement, Sandbox, check_syntax, script_sandbox};

toolsmith_tables::package_source!();
