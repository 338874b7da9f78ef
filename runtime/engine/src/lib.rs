//! Takes a call from a tool's name to its result, whichever [`Backend`] answers it.
//!
//! Start at `call/mod.rs`, which shows a call's phases in order. That module also holds the types
//! that need each other: [`Tool`], [`Backend`], [`Context`], [`Catalog`] and [`Engine`]. Only
//! `search` and `builder` lie above it. Every other module lies below it, and knows none of them.

#![warn(missing_docs)]

/// Implements `Debug` with only the given field, for a type that is large or may hold secrets.
macro_rules! brief_debug {
    ($type:ident $(, $field:literal: |$this:ident| $value:expr)?) => {
        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $(let $this = self;)?
                f.debug_struct(stringify!($type))$(.field($field, &$value))?.finish_non_exhaustive()
            }
        }
    };
}

mod abridge;
mod answer;
mod arguments;
pub mod batch;
pub mod blocking;
pub mod buffer;
mod builder;
mod call;
mod caller;
mod config;
mod continuation;
pub mod files;
pub mod json;
pub mod load;
mod output;
mod rate;
mod refusal;
mod scrub;
pub mod search;
mod shape;
pub mod shutdown;
pub mod telemetry;

pub use abridge::abridged;
pub use answer::{Answer, Delivery, HttpAnswer, caution, media_type};
pub use arguments::{Arguments, Strictness, answer_faults};
pub use builder::CatalogBuilder;
pub use call::approval::{Approval, Approver};
pub use call::{
    Answering, Backend, Catalog, Context, Engine, EngineConfig, FillPins, IDEMPOTENCY_KEY, JobTool,
    MetaTool, OperationId, Progress, Tool, View, consent, paging,
};
pub use caller::{
    Authenticator, CallReport, Caller, Credential, CredentialRenewer, CredentialSource, Denied,
    Digest, Observer, PLACEHOLDER, Pending, Principal, Reauthenticator,
};
pub use config::{Limits, Secret, StartError};
pub use json::quote;
pub use output::{Content, Note, Output, PENDING, SAVED};
pub use rate::RateStore;
pub use refusal::{Code, Refusal};
pub use scrub::{REDACTED, Scrubber};

use call::Contents;
use caller::Visible;

/// The `tracing` target of every event of the runtime, whichever package it comes from.
pub const LOG_TARGET: &str = "toolsmith_runtime";

toolsmith_tables::package_source!();
