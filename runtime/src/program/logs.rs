//! The log: one JSON object a line, on standard error.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(super) enum LogLevel {
    Off,
    /// Faults of the issuer, the lookup and Redis
    Warn,
    /// And a line for each call
    Info,
    /// And why a credential was denied
    Debug,
}

pub(super) fn install(level: LogLevel) {
    let level = match level {
        LogLevel::Off => return,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
    };
    // Only this crate's events: libraries log URLs and arguments.
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_current_span(false)
        .with_span_list(false);
    let lines = lines.with_writer(std::io::stderr).log_internal_errors(false);
    // A program that has a subscriber of its own keeps it.
    let _ = tracing::subscriber::set_global_default(
        tracing_subscriber::registry().with(own).with(lines),
    );
}
