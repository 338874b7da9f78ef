//! Turns the engine's report of each call into a row of activity.

use std::fmt;
use std::sync::Arc;

use tokio::sync::OwnedSemaphorePermit;
use toolsmith_runtime::{CallReport, Caller, Code, Effect, Observer};

use super::CALL;
use crate::catalogs::Served;
use crate::hub::Hub;
use crate::recorder::Recorder;
use crate::secrets::keys;
use crate::store::{Activity, ActivityKind, Actor, ActorKind, Person, Subject};
use crate::text::{LONGEST_TOOL_NAME, suits_tool_name};

/// The codes with which the hub turns a call down before it is sent.
const REFUSALS: [Code; 5] =
    [Code::NotConfirmed, Code::NotConnected, Code::InvalidInput, Code::NotFound, Code::RateLimited];

/// Who calls an agent's tools.
pub(crate) enum Who {
    /// Whoever holds the agent's key.
    Agent,
    /// With the effects that they allowed their client.
    Person(Arc<Person>, Vec<Effect>),
    /// An admin in the playground. Such a call has no person, even if the admin is one.
    Trial(Actor),
}

impl Who {
    pub(super) fn actor(&self, agent_id: &str, agent_name: &str) -> Actor {
        match self {
            Self::Agent => Actor::new(ActorKind::Agent, agent_id, agent_name),
            Self::Person(person, _) => person.actor(),
            Self::Trial(actor) => actor.clone(),
        }
    }
}

struct Recording {
    recorder: Arc<Recorder>,
    served: Arc<Served>,
    actor: Actor,
    is_trial: bool,
    /// The engine keeps a caller for as long as its call runs, a streamed one too.
    _permit: Option<OwnedSemaphorePermit>,
}

/// The engine's caller. Each person has a subject of their own, and so their own rates. A script's
/// calls need no `permit`, since the script has one.
pub(crate) fn caller(
    hub: &Hub,
    served: &Arc<Served>,
    who: Who,
    permit: Option<OwnedSemaphorePermit>,
) -> Caller {
    let (recorder, served) = (Arc::clone(&hub.recorder), Arc::clone(served));
    let actor = who.actor(&served.agent.id, &served.agent.name);
    let (subject, is_trial) = (format!("agent:{}", served.agent.id), matches!(who, Who::Trial(_)));
    let caller = match who {
        Who::Person(person, effects) => Caller::new(format!("{subject}:person:{}", person.id))
            .effects(effects)
            .with_extension(person),
        Who::Agent => Caller::new(subject),
        Who::Trial(_) => Caller::new(format!("{subject}:playground")),
    };
    let caller = caller.per_minute(served.guards.reads_per_minute, served.guards.writes_per_minute);
    let caller = match hub.approvals.approver(&served, &actor) {
        Some(approver) => caller.approved_by(approver),
        None => caller,
    };
    caller.with_extension(Arc::clone(&served.agent)).observed_by(Arc::new(Recording {
        recorder,
        served,
        actor,
        is_trial,
        _permit: permit,
    }))
}

impl Observer for Recording {
    fn observe(&self, call: &CallReport<'_>) {
        let agent = &self.served.agent;
        let (subject, obstacle) = match self.served.grant(call.tool) {
            Some(grant) => grant,
            None if is_plain_name(call.tool) => (Subject::default().tool_named(call.tool), None),
            None => (Subject::default(), None),
        };
        let is_refusal =
            call.http_status.is_none() && REFUSALS.iter().any(|code| code.as_str() == call.status);
        let kind = if is_refusal { ActivityKind::Refusal } else { ActivityKind::Call };
        let subject = subject.agent(&agent.id, &agent.name);
        let row = Activity::new(&agent.workspace_id, kind, &self.actor, CALL, subject);
        let row = row.took(call.time).ended(obstacle.unwrap_or(call.status));
        // An admin who tries a tool does not make the agent need it.
        let is_use = !is_refusal && !self.is_trial;
        self.recorder.add(Activity { http_status: call.http_status.map(i64::from), is_use, ..row });
    }
}

/// An unknown name is the caller's own text, which is kept only if it could be a tool's.
fn is_plain_name(name: &str) -> bool {
    let is_key =
        [keys::AGENT_PREFIX, keys::WORKSPACE_PREFIX].iter().any(|start| name.starts_with(start));
    !is_key
        && !toolsmith_authorization::is_token(name)
        && name.len() <= LONGEST_TOOL_NAME
        && name.chars().all(suits_tool_name)
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").finish_non_exhaustive()
    }
}
