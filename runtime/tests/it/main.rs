//! The server between a client and an API on loopback, either of which may misbehave.

#![cfg(test)]
#![cfg(unix)]

mod addresses;
mod answers;
mod aws;
mod body_files;
mod calls;
mod client_configs;
mod client_credentials;
mod compression;
mod confirmation;
mod connections;
mod credentials;
mod downloads;
mod files;
mod framing;
mod headers;
mod hosts;
mod issuer_faults;
mod issuers;
mod key_lookup;
mod lent;
mod lifecycle;
mod limits;
mod metrics;
mod oauth;
mod paging;
mod pending;
mod prompts_and_resources;
mod proxies;
mod redirects;
mod replicas;
mod retryable;
mod rival_routes;
mod saving;
mod scripts;
mod seams;
mod search;
mod second_keys;
mod settings;
mod shaping;
mod sign_in;
#[cfg(target_os = "linux")]
mod soak;
mod start;
mod support;
mod tls;
mod traces;
mod upstream_faults;
