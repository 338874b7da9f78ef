//! The `toolsmith` command, run as its users run it.

#![cfg(test)]

#[cfg(feature = "serve")]
mod call;
mod diff;
mod diff_server;
mod generate;
mod init;
mod inspect;
mod program;
#[cfg(feature = "serve")]
mod serve;
mod support;
