//! What every request shares.

use toolsmith_runtime::Settings;

use crate::connectors::{app, mcp};
use crate::outbound::Outbound;
use crate::store::Store;

/// How much longer the hub's own MCP servers wait than the remote exchange that they wait for,
/// so that its timeout is the one that is reported.
const GRACE_SECONDS: u64 = 5;

pub(crate) struct Hub {
    pub(crate) store: Store,
    pub(crate) outbound: Outbound,
    /// With no trailing slash.
    pub(crate) public_url: String,
    pub(crate) remotes: mcp::Remotes,
    pub(crate) apps: app::Apps,
}

impl Hub {
    pub(crate) fn new(store: Store, outbound: Outbound, public_url: &str) -> Self {
        let public_url = public_url.trim_end_matches('/').to_owned();
        Self { store, outbound, public_url, remotes: mcp::Remotes::new(), apps: app::Apps::new() }
    }

    /// For the management server and for each agent's.
    pub(crate) fn server_settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.public_url = Some(self.public_url.clone());
        settings.timeout_seconds = Some(self.outbound.timeout.as_secs() + GRACE_SECONDS);
        settings
    }
}
