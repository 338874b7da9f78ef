//! Makes a server an OAuth protected resource: `[auth.oauth]`.
//!
//! [`ResourceServer`] checks an issuer's access tokens, as JWTs or by introspection, and decides
//! which credential the API gets for each.

mod claims;
mod exchange;
mod issuer;
mod jwt;
mod resource;
mod signature;

pub use resource::{ResourceConfig, ResourceServer};

toolsmith_tables::package_source!();
