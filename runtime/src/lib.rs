//! Serves the tables that toolsmith generates as an MCP server.
//!
//! A generated crate's binary is one call of [`run`]. An axum app that embeds its server starts from
//! [`Server::builder`].

#[doc(hidden)]
pub mod search;
#[doc(hidden)]
pub mod shape;
#[cfg(feature = "source")]
#[doc(hidden)]
pub mod source;
#[doc(hidden)]
pub mod tables;
pub mod typed;

pub use tables::{Api, CallerKind, Effect};
pub use typed::ToolArguments;

#[cfg(feature = "server")]
mod access;
#[cfg(feature = "server")]
mod arguments;
#[cfg(feature = "server")]
mod encode;
#[cfg(feature = "server")]
mod media;
#[cfg(feature = "server")]
mod output;
#[cfg(feature = "server")]
mod placeholders;
#[cfg(feature = "server")]
mod program;
#[cfg(feature = "server")]
mod refusal;
#[cfg(feature = "server")]
mod server;
#[cfg(feature = "server")]
mod settings;
#[cfg(feature = "server")]
mod telemetry;
#[cfg(feature = "server")]
mod transport;
#[cfg(feature = "server")]
mod upstream;
#[cfg(feature = "server")]
mod visible;

#[cfg(feature = "server")]
#[doc(hidden)]
pub use program::{Flags, run_with, serve_router};
#[cfg(feature = "server")]
pub use {
    access::{Authenticate, Caller, Denied},
    output::{Content, Output},
    program::run,
    refusal::{Code, Refusal},
    server::{Builder, Call, NewTool, Server},
    settings::{Secret, Settings, StartError},
};
