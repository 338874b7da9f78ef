//! A failure to start.

use std::convert::Infallible;

/// Why a server will not start: its configuration is incomplete, contradictory or unsafe.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StartError(String);

impl StartError {
    /// `reason` is for whoever deploys the server, and names the setting to change.
    pub fn new(reason: impl Into<String>) -> Self {
        Self(reason.into())
    }

    /// `what` was asked of a build that lacks its cargo `feature`.
    pub fn missing_feature(what: &str, feature: &str) -> Self {
        Self(format!("{what} needs the cargo feature `{feature}`"))
    }
}

/// Lets a constructor take its own config, or anything that may fail to convert into one.
impl From<Infallible> for StartError {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}
