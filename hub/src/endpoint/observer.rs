//! Turns the engine's report of each call into a row of activity.

use std::fmt;
use std::sync::Arc;

use tokio::sync::OwnedSemaphorePermit;
use toolsmith_runtime::{CallReport, Caller, Code, Observer};

use super::CALL;
use crate::catalogs::Served;
use crate::hub::Hub;
use crate::recorder::Recorder;
use crate::secrets::keys;
use crate::store::{Activity, ActivityKind, Actor, Subject};
use crate::text::{LONGEST_TOOL_NAME, suits_tool_name};

/// The codes with which the hub turns a call down before it is sent.
const REFUSALS: [Code; 3] = [Code::InvalidInput, Code::NotFound, Code::RateLimited];

struct Recording {
    recorder: Arc<Recorder>,
    served: Arc<Served>,
    actor: Actor,
    /// The engine keeps a caller for as long as its call runs, a streamed one too.
    _permit: Option<OwnedSemaphorePermit>,
}

/// The agent as the engine's caller. Its calls are recorded as `actor`'s. A script's calls need no
/// `permit`, since the script has one.
pub(crate) fn caller(
    hub: &Hub,
    served: &Arc<Served>,
    actor: Actor,
    permit: Option<OwnedSemaphorePermit>,
) -> Caller {
    let (recorder, served) = (Arc::clone(&hub.recorder), Arc::clone(served));
    Caller::new(format!("agent:{}", served.agent.id))
        .with_extension(Arc::clone(&served.agent))
        .observed_by(Arc::new(Recording { recorder, served, actor, _permit: permit }))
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
        self.recorder.add(Activity { http_status: call.http_status.map(i64::from), ..row });
    }
}

/// An unknown name is the caller's own text, which is kept only if it could be a tool's.
fn is_plain_name(name: &str) -> bool {
    let is_key =
        [keys::AGENT_PREFIX, keys::WORKSPACE_PREFIX].iter().any(|start| name.starts_with(start));
    !is_key && name.len() <= LONGEST_TOOL_NAME && name.chars().all(suits_tool_name)
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").finish_non_exhaustive()
    }
}
