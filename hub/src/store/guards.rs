//! What an agent's calls are held to, beside its grants.

use std::num::NonZeroU32;

use toolsmith_runtime::Effect;

use super::cell::{Cell, serialized};
use super::{Agent, Change};
use crate::error::Result;

impl Change {
    pub(crate) async fn save_guards(&self, agent: &Agent) -> Result<()> {
        let update = "UPDATE agents SET reads_per_minute = $1, writes_per_minute = $2, confirm = $3
            WHERE id = $4";
        let cell = |limit: Option<NonZeroU32>| Cell::Integer(limit.map(|most| most.get().into()));
        let (reads, writes) = (cell(agent.reads_per_minute), cell(agent.writes_per_minute));
        self.db
            .run(update, &[&reads, &writes, &serialized(&agent.confirm), &agent.id])
            .await
            .map(drop)
    }
}

/// They go with each request's caller and not with its catalog, so agents that differ in them still
/// share one.
pub(crate) struct Guards {
    pub(crate) reads_per_minute: Option<NonZeroU32>,
    pub(crate) writes_per_minute: Option<NonZeroU32>,
    pub(crate) confirm: Vec<Effect>,
}

impl Agent {
    pub(crate) fn guards(&self) -> Guards {
        let Self { reads_per_minute, writes_per_minute, .. } = *self;
        Guards { reads_per_minute, writes_per_minute, confirm: self.confirm.clone() }
    }
}
