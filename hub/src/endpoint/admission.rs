//! Who a request to an agent's endpoint is from: the holder of the agent's key, or a person.

use std::sync::Arc;

use axum::http::StatusCode;
use toolsmith_authorization::is_token;

use super::Who;
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::people::Bearer;
use crate::store::{Admitted, Agent, AgentStatus};

/// What a request showed. A running script's is checked again before each of its calls.
pub(super) enum Credential {
    Key(String),
    Token(Bearer),
}

impl Credential {
    pub(super) fn read(hub: &Hub, presented: &str) -> Result<Self> {
        match is_token(presented) {
            true => hub.people.bearer(presented).map(Self::Token),
            false => Ok(Self::Key(presented.to_owned())),
        }
    }

    /// It reads one row, and fails with 401 unless the credential is good for this agent.
    pub(super) async fn admit(&self, hub: &Hub, agent_id: &str) -> Result<(Admitted, Who)> {
        match self {
            Self::Key(key) => {
                let found = hub.store.agent_with_key(agent_id, key).await?;
                let advice = "Send this agent's key as `Authorization: Bearer KEY`";
                Ok((found.ok_or_else(|| Error::unauthorized(advice))?, Who::Agent))
            }
            Self::Token(bearer) => {
                let (admitted, person) = hub.people.admit(agent_id, bearer).await?;
                Ok((admitted, Who::Person(Arc::new(person), bearer.effects.clone())))
            }
        }
    }
}

/// Fails with 403 if the agent does not serve this caller now.
pub(super) fn check(agent: &Agent, who: &Who) -> Result<()> {
    match (who, agent.status) {
        (Who::Person(person, _), _) if !agent.people.admits(person) => {
            Err(Error::forbidden("You are no longer among the people who may use this agent"))
        }
        (_, AgentStatus::Paused) => {
            Err(Error::new(StatusCode::FORBIDDEN, "PAUSED", "The agent is paused"))
        }
        (_, AgentStatus::Active) => Ok(()),
    }
}
