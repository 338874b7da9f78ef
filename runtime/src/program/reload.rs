//! New tools for a server that is running.

use tokio::sync::watch;

use super::Settings;
use crate::edge::Server;
use toolsmith_engine::StartError;
use toolsmith_tables::Api;

/// Replaces the tools of a running server. Calls in flight finish on the old ones. Its address, its
/// hosts, its limits and its counts of calls stay as they are.
#[derive(Debug)]
pub struct Reloader {
    first: Server,
    settings: Settings,
    is_stdio: bool,
    latest: watch::Sender<Option<Server>>,
}

impl Reloader {
    pub(super) fn of(first: &Server, settings: &Settings, is_stdio: bool) -> Self {
        let latest = watch::Sender::new(None);
        first.0.endpoint.0.reloads.get_or_init(|| latest.subscribe());
        Self { first: first.clone(), settings: settings.clone(), is_stdio, latest }
    }

    /// Serves these tables from now on, with the settings of the start. It is for the caller to
    /// know that they send no credential to a new place.
    pub fn reload(&self, api: &Api) -> Result<(), StartError> {
        let mut builder = super::builder(api, &self.settings, self.is_stdio);
        builder.endpoint = Some(self.first.0.endpoint.clone());
        let server = builder.build()?;
        if server.0.gate.loopback_rule.holds() && !self.first.0.gate.loopback_rule.holds() {
            return Err(StartError::new("a key of the server's would now open tools by itself"));
        }
        self.latest.send_replace(Some(server));
        Ok(())
    }
}
