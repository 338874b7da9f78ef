//! Prometheus metrics and OTLP traces of a toolsmith server's calls, each under its cargo feature.

#[cfg(feature = "metrics")]
pub mod metrics;
#[cfg(feature = "otlp")]
pub mod traces;

toolsmith_tables::package_source!();
