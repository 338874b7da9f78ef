//! Serves the tables that toolsmith generates as an MCP server.
//!
//! A generated crate's binary is one call of [`run`]. An axum app that embeds its server starts from
//! [`Server::builder`]. A program that puts tools together itself gives each a [`Backend`], lists
//! them in a [`Catalog`], and serves any number of catalogs through one [`Endpoint`].

// The layers, from the lowest. Each uses only those before it.

#[doc(hidden)]
pub mod tables;
pub mod template;
pub mod typed;

#[cfg(feature = "server")]
mod engine;

#[cfg(feature = "server")]
mod backends;

#[cfg(feature = "server")]
mod edge;

#[cfg(feature = "server")]
mod program;

/// The rules of [`Client`], for a program that also needs another HTTP client.
#[cfg(feature = "server")]
pub mod outbound {
    pub use crate::backends::rest::client::{
        Failure, Fetched, Unfollowed, check_redirect, is_public, read_bounded, resolve,
    };
    pub use crate::backends::rest::encode::is_framing;
}
#[cfg(doctest)]
#[doc = include_str!("../../docs/architecture.md")]
struct ArchitecturePage;

pub use tables::{Api, CallerKind, Effect, names_credential};
pub use typed::ToolArguments;

#[cfg(feature = "server")]
pub use {
    backends::rest::{Client, RestApi, TokenSource},
    backends::{Call, CatalogBuilder, NewTool, Scripts, ToolIndex, script_sandbox},
    edge::{Authenticate, Denied, Endpoint, Server},
    engine::{
        Answer, Answering, Arguments, Backend, Caller, Catalog, Code, Content, Context, Engine,
        Note, Output, Progress, REDACTED, Refusal, Scrubber, Secret, StartError, Tool,
    },
    engine::{CallReport, Observer},
    program::{
        Builder, CredentialSettings, Flags, Log, LogLevel, Reloader, Settings, run, run_reloading,
        run_with, serve_metrics, serve_router,
    },
};
