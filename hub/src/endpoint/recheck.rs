//! Holds a running script to what its agent may do now, and not to what it could when it began.

use std::fmt;
use std::sync::Arc;

use toolsmith_runtime::{Caller, Catalog, Code, Pending, Reauthenticator, Refusal};

use super::caller;
use crate::error::Error;
use crate::hub::Hub;
use crate::store::{Actor, Admitted, AgentStatus};

pub(super) struct Recheck {
    pub(super) hub: Arc<Hub>,
    pub(super) agent_id: String,
    pub(super) key: String,
    pub(super) actor: Actor,
    pub(super) had_scripts: bool,
}

impl Reauthenticator for Recheck {
    fn reauthenticate(&self, _: Catalog) -> Pending<'_, Result<(Caller, Catalog), Refusal>> {
        let ended =
            |why: &str| Refusal::new(Code::ScriptStopped, format!("{why}. Nothing was sent."));
        // Its own code would leave a ledger unsure whether the call was sent.
        let unchecked = |error: Error| Refusal::new(Code::UpstreamUnreachable, error.to_string());
        Box::pin(async move {
            let found = self.hub.store.agent_with_key(&self.agent_id, &self.key).await;
            let Some(Admitted { agent, workspace }) = found.map_err(unchecked)? else {
                return Err(ended("The agent's key no longer works"));
            };
            if agent.status == AgentStatus::Paused {
                return Err(ended("The agent is paused"));
            }
            if self.had_scripts && !agent.scripts {
                return Err(ended("Scripts were turned off for the agent"));
            }
            let served = self.hub.served(&agent, &workspace).await.map_err(unchecked)?;
            let caller = caller(&self.hub, &served, self.actor.clone(), None);
            Ok((caller, served.catalog.clone()))
        })
    }
}

impl fmt::Debug for Recheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recheck").finish_non_exhaustive()
    }
}
