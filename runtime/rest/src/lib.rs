//! The REST backend: it turns a tool call into its operation's HTTP request, and sends that over a
//! socket or through the embedding app's router.
//!
//! Start at [`RestApi`], which is made from a [`RestConfig`] and a [`Client`].

mod backend;
mod client;
mod collisions;
mod config;
mod credentials;
mod encode;
mod page;
mod servers;

pub use backend::RestApi;
pub use client::{
    Client, ClientConfig, Failure, Fetched, Unfollowed, check_redirect, install_crypto_provider,
    is_exempt_from_proxy, is_public, read_bounded, resolve,
};
pub use config::{AwsConfig, ClientCredentials, RestConfig, header_name};
pub use credentials::{TokenSource, grant};
pub use encode::{encode, is_framing};
pub use page::is_page;
pub use servers::{base_url, http_url, is_loopback, secure_url};

toolsmith_tables::package_source!();
