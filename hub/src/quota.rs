//! Bounds what one workspace may take of a replica, so that it cannot starve another.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use axum::http::StatusCode;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::error::{Error, Result};

/// The limits of each workspace, on each replica.
#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Limits of each workspace")]
pub(crate) struct Limits {
    /// Requests of its agents in flight; more get 429
    #[arg(long, env = "TOOLSMITH_HUB_WORKSPACE_CALLS", value_name = "N", default_value_t = 256, value_parser = limit())]
    pub(crate) workspace_calls: u32,
    /// Scripts that run at once, of which one agent gets at most half
    #[arg(long, env = "TOOLSMITH_HUB_WORKSPACE_SCRIPTS", value_name = "N", default_value_t = 8, value_parser = limit())]
    pub(crate) workspace_scripts: u32,
    /// Sessions with MCP servers; the one longest unused makes room
    #[arg(long, env = "TOOLSMITH_HUB_WORKSPACE_SESSIONS", value_name = "N", default_value_t = 512, value_parser = limit())]
    pub(crate) workspace_sessions: u32,
    /// Installs, refreshes, previews and tests of connectors under way; more get 429
    #[arg(long, env = "TOOLSMITH_HUB_WORKSPACE_INSTALLS", value_name = "N", default_value_t = 16, value_parser = limit())]
    pub(crate) workspace_installs: u32,
}

fn limit() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..=1_000_000)
}

/// One value for each workspace. Only the operator makes workspaces, so none is ever dropped.
#[derive(Clone)]
pub(crate) struct PerWorkspace<T>(Arc<Mutex<HashMap<String, T>>>);

impl<T> Default for PerWorkspace<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Clone> PerWorkspace<T> {
    pub(crate) fn get(&self, workspace_id: &str, make: impl FnOnce() -> T) -> T {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match all.get(workspace_id) {
            Some(value) => value.clone(),
            None => all.entry(workspace_id.to_owned()).or_insert_with(make).clone(),
        }
    }
}

/// So many things of one kind at a time, for each workspace.
pub(crate) struct Quota {
    limit: u32,
    things: &'static str,
    free: PerWorkspace<Arc<Semaphore>>,
}

impl Quota {
    pub(crate) fn new(limit: u32, things: &'static str) -> Self {
        Self { limit, things, free: PerWorkspace::default() }
    }

    /// One of them, until the permit is dropped.
    pub(crate) fn take(&self, workspace_id: &str) -> Result<OwnedSemaphorePermit> {
        let Self { limit, things, free } = self;
        let free = free.get(workspace_id, || Arc::new(Semaphore::new(*limit as usize)));
        free.try_acquire_owned().map_err(|_| {
            let message =
                format!("The workspace is at its limit of {limit} {things}. Try again shortly");
            Error::new(StatusCode::TOO_MANY_REQUESTS, "RATE_LIMITED", message)
        })
    }
}
