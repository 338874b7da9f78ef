//! `toolsmith serve` between a client and an API on loopback, either of which may misbehave.

#![cfg(test)]
#![cfg(all(unix, feature = "serve"))]

mod answers;
mod client_configs;
mod content;
mod credentials;
mod headers;
mod hosts;
mod issuer_faults;
mod life;
mod limits;
mod lookup;
#[cfg(feature = "metrics")]
mod metrics;
mod redirects;
#[cfg(feature = "redis")]
mod replicas;
mod settings;
#[cfg(target_os = "linux")]
mod soak;
mod start;
mod support;
mod tls;
mod tokens;
#[cfg(feature = "otlp")]
mod traces;
mod upstream_faults;
