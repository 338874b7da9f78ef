//! What every request shares.

use std::sync::Arc;

use toolsmith_runtime::Settings;

use crate::approvals::Approvals;
use crate::catalogs::{Catalogs, SearchIndexes, Served};
use crate::connectors::Connectors;
use crate::error::Result;
use crate::gallery::Gallery;
use crate::outbound::{LARGEST_ANSWER, Outbound};
use crate::people::People;
use crate::quota::{Limits, Quota};
use crate::recorder::Recorder;
use crate::runtimes::Runtimes;
use crate::store::{Agent, Named, Store};

/// How much longer the management server waits than the remote exchange that it waits for,
/// so that its timeout is the one that is reported.
const GRACE_SECONDS: u64 = 5;
/// The workspaces' own limits bound the agents' calls, so the engine's must not be met first.
const ALL_CALLS: u64 = u32::MAX as u64;

pub(crate) struct Hub {
    pub(crate) store: Store,
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) outbound: Outbound,
    /// With no trailing slash.
    pub(crate) public_url: String,
    pub(crate) people: People,
    pub(crate) approvals: Arc<Approvals>,
    pub(crate) gallery: Gallery,
    pub(crate) connectors: Arc<Connectors>,
    catalogs: Arc<Catalogs>,
    pub(crate) indexes: SearchIndexes,
    pub(crate) calls: Quota,
    pub(crate) installs: Quota,
    pub(crate) runtimes: Arc<Runtimes>,
}

impl Hub {
    pub(crate) async fn new(
        (store, recorder): (Store, Arc<Recorder>),
        outbound: Outbound,
        public_url: &str,
        gallery: Gallery,
        limits: Limits,
    ) -> anyhow::Result<Self> {
        let public_url = public_url.trim_end_matches('/').to_owned();
        let mut settings = Settings::default();
        settings.public_url = Some(public_url.clone());
        settings.timeout_seconds = Some(outbound.timeout.as_secs());
        settings.answer_bytes = Some(LARGEST_ANSWER as u64);
        settings.calls_in_flight = Some(ALL_CALLS);
        settings.confirm_key = Some(store.vault.sealing_key.clone());
        settings.scripts_running = Some(limits.workspace_scripts.into());
        let runtimes = Arc::new(Runtimes::new(settings)?);
        let connectors = Connectors::new(
            store.clone(),
            outbound.clone(),
            Arc::clone(&runtimes),
            &public_url,
            limits.workspace_sessions,
        );
        Ok(Self {
            runtimes,
            people: People::new(store.clone(), outbound.clone(), &public_url).await?,
            catalogs: Arc::new(Catalogs::new(store.clone(), Arc::clone(&connectors))),
            connectors,
            indexes: SearchIndexes::new(),
            approvals: Approvals::start(store.clone(), &public_url).await?,
            calls: Quota::new(limits.workspace_calls, "calls in flight"),
            installs: Quota::new(limits.workspace_installs, "installs under way"),
            store,
            recorder,
            outbound,
            public_url,
            gallery,
        })
    }

    pub(crate) async fn served(&self, agent: &Agent, workspace: &Named) -> Result<Arc<Served>> {
        self.catalogs.served(agent, workspace, &self.runtimes.of(&workspace.id)?.script_tools).await
    }

    pub(crate) fn management_settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.public_url = Some(self.public_url.clone());
        settings.timeout_seconds = Some(self.outbound.timeout.as_secs() + GRACE_SECONDS);
        settings
    }
}
