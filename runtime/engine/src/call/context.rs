//! What a call knows beside its tool and its arguments.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use http::{HeaderMap, HeaderName};
use tokio::time::Instant;

use crate::consent::Consent;
use crate::continuation::Continuation;
use crate::{Arguments, Tool};
use crate::{Caller, Catalog, Digest, Engine, Limits, Output, Principal, Refusal, View};
use toolsmith_tables::{Effect, script_tool_name};

pub const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

/// One caller's call, on one catalog. [`call`](Self::call) enters the engine again from a backend.
#[derive(Clone)]
pub struct Context {
    pub(crate) engine: Engine,
    pub(crate) catalog: Catalog,
    pub(crate) principal: Arc<Principal>,
    /// The MCP request's headers that go on to the API.
    pub(crate) forwarded: HeaderMap,
    pub(crate) peer: Option<SocketAddr>,
    pub(crate) deadline: Instant,
    /// Set if the client asked for progress, and can receive it.
    pub(crate) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// A program reads the answers, so nothing is omitted or cut.
    pub(crate) is_whole: bool,
    /// What the call before this one left for it.
    pub(crate) continuation: Option<Arc<Continuation>>,
    /// Set if there is a person who has confirmed the call, or can be asked to.
    pub(crate) consent: Option<Arc<Consent>>,
}

/// How far a long call has come.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// The steps done so far. It grows with each report.
    pub done: u64,
    /// The number of steps, if it is known.
    pub total: Option<u64>,
    /// What is being done, for a person.
    pub message: String,
}

impl Context {
    /// Its deadline runs from now.
    pub fn new(engine: Engine, catalog: Catalog, principal: Arc<Principal>) -> Self {
        Self {
            deadline: Instant::now() + engine.limits().timeout(),
            engine,
            catalog,
            principal,
            forwarded: HeaderMap::new(),
            peer: None,
            progress: None,
            is_whole: false,
            continuation: None,
            consent: None,
        }
    }

    /// Who is calling.
    pub fn caller(&self) -> &Caller {
        &self.principal.caller
    }

    /// When the call must have its answer.
    pub fn deadline(&self) -> std::time::Instant {
        self.deadline.into_std()
    }

    /// The same context with another deadline.
    #[must_use]
    pub fn until(self, deadline: std::time::Instant) -> Self {
        Self { deadline: deadline.into(), ..self }
    }

    /// The same context with another sink for its progress, or with none.
    #[must_use]
    pub fn reporting_to(self, progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>) -> Self {
        Self { progress, ..self }
    }

    /// The same context for a client at this address, whose `forwarded` headers go on to the API.
    #[must_use]
    pub fn over_http(self, peer: Option<SocketAddr>, forwarded: HeaderMap) -> Self {
        Self { peer, forwarded, ..self }
    }

    /// The context of another request than the caller's own. It has neither that one's
    /// `Idempotency-Key` nor its place in a list.
    #[must_use]
    pub fn for_another_request(&self) -> Self {
        let mut context = Self { continuation: None, ..self.clone() };
        context.forwarded.remove(IDEMPOTENCY_KEY);
        context
    }

    /// The MCP request's headers that go on to the API.
    pub fn forwarded(&self) -> &HeaderMap {
        &self.forwarded
    }

    /// The same, to be changed.
    pub fn forwarded_mut(&mut self) -> &mut HeaderMap {
        &mut self.forwarded
    }

    /// The client's address, if it is known.
    pub fn peer(&self) -> Option<SocketAddr> {
        self.peer
    }

    /// The parameters of a next URL that are no argument of the tool. A backend that gave them in
    /// [`Followed`](crate::paging::Followed) adds them to its request.
    pub fn next_query(&self) -> &[(String, String)] {
        self.continuation.as_ref().map_or(&[], |continuation| &continuation.query)
    }

    /// What the caller's limits are counted under.
    pub fn account(&self) -> &Digest {
        self.principal.account()
    }

    /// The engine that its calls go through.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// All tools of the server, the caller's or not.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Tells the client how far the call has come, if it asked.
    pub fn report(&self, progress: Progress) {
        if let Some(sink) = &self.progress {
            sink(progress);
        }
    }

    /// The same context for a reader that is no model: its answers have nothing omitted or cut.
    #[must_use]
    pub fn whole(self) -> Self {
        Self { is_whole: true, ..self }
    }

    /// The caller's answer to `tools/list`, one definition a tool.
    pub fn list_tools(&self) -> Vec<serde_json::Value> {
        self.view().list()
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        self.engine.limits()
    }

    /// Remembers whether this output, which the caller is about to get, was redacted.
    pub fn remember_redaction(&self, output: &Output) {
        if output.note.get("redacted").is_some() {
            self.engine.0.redactions.remember(&self.principal);
        }
    }

    /// Refuses a write that may hold what this server redacted.
    pub fn refuse_redacted(&self, tool: &Tool, arguments: &Arguments) -> Result<(), Refusal> {
        // A runner and a script send nothing themselves, and each of their calls comes here.
        let is_indirect = tool.forwards() || tool.name() == script_tool_name(tool.effect());
        if tool.effect() == Effect::Read || is_indirect {
            return Ok(());
        }
        self.engine.0.redactions.check(&self.principal, arguments)
    }

    /// The catalog as the caller sees it.
    pub fn view(&self) -> View<'_> {
        View { catalog: &self.catalog.0, principal: &self.principal }
    }

    /// The result of a refusal that belongs to no tool.
    pub fn refuse(&self, refusal: Refusal) -> Output {
        self.catalog.refuse(refusal)
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context").field("caller", self.caller()).finish_non_exhaustive()
    }
}
