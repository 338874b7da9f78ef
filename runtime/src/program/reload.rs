//! New tools for a server that is running.

use std::fmt;
use std::sync::Arc;

use tokio::sync::watch;

use super::Settings;
use crate::edge::Server;
use toolsmith_engine::StartError;
use toolsmith_tables::Api;

/// Replaces the tools of a running server. Calls in flight finish on the old ones. Its address, its
/// hosts, its limits and its counts of calls stay as they are.
pub struct Reloader {
    first: Server,
    settings: Settings,
    is_stdio: bool,
    latest: watch::Sender<Option<Server>>,
}

impl Reloader {
    pub(super) fn of(first: &Server, settings: &Settings, is_stdio: bool) -> Self {
        let latest = watch::Sender::new(None);
        first.0.endpoint.successors().get_or_init(|| latest.subscribe());
        Self { first: first.clone(), settings: settings.clone(), is_stdio, latest }
    }

    /// Serves these tables from now on, with the settings of the start. It is for the caller to
    /// know that they send no credential to a new place.
    pub fn reload(&self, api: &Api) -> Result<(), StartError> {
        let mut server = super::build(api, &self.settings, self.is_stdio)?;
        if server.0.gate.loopback_rule.holds() && !self.first.0.gate.loopback_rule.holds() {
            return Err(StartError::new("a key of the server's would now open tools by itself"));
        }
        if let Some(parts) = Arc::get_mut(&mut server.0) {
            parts.endpoint = self.first.0.endpoint.clone();
        }
        self.latest.send_replace(Some(server));
        Ok(())
    }
}

impl fmt::Debug for Reloader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reloader").finish_non_exhaustive()
    }
}
