//! Holds a running script to what its agent may do now, and not to what it could when it began.

use std::fmt;
use std::sync::Arc;

use axum::http::StatusCode;
use toolsmith_runtime::{Caller, Catalog, Code, Pending, Reauthenticator, Refusal};

use super::admission::{self, Credential};
use super::caller;
use crate::error::Error;
use crate::hub::Hub;
use crate::store::Admitted;

pub(super) struct Recheck {
    pub(super) hub: Arc<Hub>,
    pub(super) agent_id: String,
    pub(super) credential: Credential,
    pub(super) had_scripts: bool,
}

impl Reauthenticator for Recheck {
    fn reauthenticate(&self, _: Catalog) -> Pending<'_, Result<(Caller, Catalog), Refusal>> {
        let ended =
            |why: &str| Refusal::new(Code::ScriptStopped, format!("{why}. Nothing was sent."));
        // Its own code would leave a ledger unsure whether the call was sent.
        let unchecked = |error: Error| Refusal::new(Code::UpstreamUnreachable, error.to_string());
        Box::pin(async move {
            let found = self.credential.admit(&self.hub, &self.agent_id).await;
            let (Admitted { agent, workspace }, who) = match (found, &self.credential) {
                (Ok(found), _) => found,
                (Err(error), _) if error.status() != StatusCode::UNAUTHORIZED => {
                    return Err(unchecked(error));
                }
                (Err(_), Credential::Key(_)) => {
                    return Err(ended("The agent's key no longer works"));
                }
                (Err(_), Credential::Token(_)) => return Err(ended("The sign-in has ended")),
            };
            admission::check(&agent, &who).map_err(|refusal| ended(refusal.problem()))?;
            if self.had_scripts && !agent.scripts {
                return Err(ended("Scripts were turned off for the agent"));
            }
            let served = self.hub.served(&agent, &workspace).await.map_err(unchecked)?;
            let caller = caller(&self.hub, &served, who, None);
            Ok((caller, served.catalog.clone()))
        })
    }
}

impl fmt::Debug for Recheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recheck").finish_non_exhaustive()
    }
}
