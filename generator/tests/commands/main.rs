//! The `toolsmith` command, run as its users run it.

#![cfg(test)]

#[cfg(feature = "serve")]
mod bundle;
#[cfg(feature = "serve")]
mod call;
mod diff;
mod diff_server;
#[cfg(feature = "serve")]
mod docs_pages;
#[cfg(feature = "serve")]
mod doctor;
mod generate;
mod init;
mod inspect;
mod jobs;
mod overrides;
mod program;
#[cfg(feature = "serve")]
mod serve;
#[cfg(feature = "serve")]
mod site;
mod support;
#[cfg(feature = "serve")]
mod urls;
#[cfg(feature = "serve")]
mod verify;
#[cfg(feature = "serve")]
mod watch;
