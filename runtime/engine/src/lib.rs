//! Takes a call from a tool's name to its result, whichever [`Backend`] answers it. `call.rs` has
//! the phases in order.

mod abridge;
mod answer;
mod arguments;
mod auth;
mod backend;
pub mod batch;
pub mod blocking;
mod builder;
mod call;
mod caller;
mod catalog;
pub mod consent;
mod context;
mod credential;
mod engine;
mod error;
mod exact;
pub mod files;
pub mod json;
mod limits;
mod note;
mod observer;
mod output;
pub mod paging;
mod partial;
mod pins;
mod principal;
pub mod quote;
mod rate;
mod refusal;
mod renamed;
mod scrub;
pub mod search;
mod secret;
mod shape;
pub mod short;
pub mod shutdown;
pub mod telemetry;
mod tool;
mod visibility;
mod word;

pub use abridge::abridged;
pub use answer::Answer;
pub use answer::{HttpAnswer, caution, media_type};
pub use arguments::Arguments;
pub use backend::{Answering, Backend};
pub use caller::Caller;
pub use catalog::Catalog;
use catalog::Contents;
pub use catalog::{MetaTool, View};
pub use context::IDEMPOTENCY_KEY;
pub use context::{Context, Progress};
pub use credential::{Credential, Digest, PLACEHOLDER};
pub use limits::Limits;
pub use note::Note;
pub use observer::{CallReport, Observer};
pub use output::{Content, Output};
pub use partial::Delivery;
pub use principal::Principal;
pub use rate::RateStore;
pub use refusal::{Code, Refusal};
pub use scrub::{REDACTED, Scrubber};
pub use secret::Secret;
pub use tool::{OperationId, Strictness, Tool};
use visibility::Visible;

pub use auth::{Authenticator, CredentialSource, Denied, Pending};
pub use builder::CatalogBuilder;
pub use engine::{Engine, EngineConfig};
pub use error::StartError;

/// The `tracing` target of every event of the runtime, whichever package it comes from.
pub const LOG_TARGET: &str = "toolsmith_runtime";

toolsmith_tables::package_source!();
