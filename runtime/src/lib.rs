//! Serves the tables that toolsmith generates as an MCP server.
//!
//! A generated crate's binary is one call of [`run`]. An axum app that embeds its server starts from
//! [`Server::builder`]. A program that puts tools together itself gives each a [`Backend`], lists
//! them in a [`Catalog`], and serves any number of catalogs through one [`Endpoint`].

#[cfg(feature = "server")]
mod edge;
#[cfg(feature = "server")]
mod handlers;
#[cfg(feature = "server")]
mod program;
#[cfg(feature = "server")]
mod sandbox;

/// The parts of [`RestApi`] and the rules of [`Client`], for a program that makes requests of its own.
#[cfg(feature = "server")]
pub mod outbound {
    pub use toolsmith_rest::{
        Failure, Fetched, Unfollowed, check_redirect, encode, grant, install_crypto_provider,
        is_framing, is_public, read_bounded, resolve,
    };
}

#[cfg(feature = "sign-in")]
#[doc(hidden)]
pub use program::examine_sign_in;
pub use toolsmith_tables::typed::ToolArguments;
#[doc(hidden)]
pub use toolsmith_tables::{self as tables, each_limit};
pub use toolsmith_tables::{
    Api, CallerKind, Effect, SignInWith, names_credential, template, typed,
};
#[cfg(feature = "server")]
pub use {
    edge::{Authenticate, Endpoint, EndpointConfig, Server},
    handlers::{Call, NewTool},
    program::{
        Builder, CredentialSettings, Flags, Log, LogLevel, Reloader, Scripts, Settings,
        SignInSettings, run, run_reloading, run_with, script_sandbox, script_tools, serve_metrics,
        serve_router, with_graceful_stop,
    },
    sandbox::Sandbox,
    toolsmith_engine::search::ToolIndex,
    toolsmith_engine::{
        Answer, Answering, Arguments, Authenticator, Backend, CallReport, Caller, Catalog,
        CatalogBuilder, Code, Content, Context, Credential, CredentialRenewer, CredentialSource,
        Denied, Digest, Engine, EngineConfig, FillPins, JobTool, MetaTool, Note, Observer, Output,
        Pending, Principal, Progress, REDACTED, RateStore, Reauthenticator, Refusal, Scrubber,
        Secret, StartError, Tool, View, telemetry,
    },
    toolsmith_engine::{Approval, Approver, json::Raw},
    toolsmith_rest::{
        AwsConfig, Client, ClientConfig, ClientCredentials, RestApi, RestConfig, TokenSource,
    },
};

/// Says on which line a job's script does not parse, and why. It is for the generator. A program
/// that can run no script checks nothing.
#[doc(hidden)]
#[cfg_attr(not(feature = "scripts"), expect(unused_variables))]
pub fn check_syntax(script: &str) -> Result<(), (usize, String)> {
    cfg_select! {
        feature = "scripts" => toolsmith_scripts::check_syntax(script),
        _ => Ok(()),
    }
}

toolsmith_tables::package_source!();

/// Every package of the runtime, for the generator to copy.
#[cfg(feature = "source")]
#[doc(hidden)]
pub static PACKAGES: [&tables::source::Source; 10] = [
    &SOURCE,
    &toolsmith_auth::SOURCE,
    &toolsmith_authorization::SOURCE,
    &toolsmith_engine::SOURCE,
    &toolsmith_oauth::SOURCE,
    &toolsmith_rest::SOURCE,
    &toolsmith_scripts::SOURCE,
    &toolsmith_sign_in::SOURCE,
    &toolsmith_tables::SOURCE,
    &toolsmith_telemetry::SOURCE,
];
