//! What a call knows beside its tool and its arguments.

use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::{FutureExt, TryFutureExt};
use http::{HeaderMap, HeaderName};
use tokio::time::Instant;

use super::approval::Origin;
use super::consent::Consent;
use super::{Call, Catalog, Engine, JobTool, OperationId, Tool, View};
use crate::continuation::Continuation;
use crate::telemetry::CallLog;
use crate::{
    Answer, Arguments, CallReport, Caller, Code, Digest, Limits, Output, Principal, Refusal,
};
use toolsmith_tables::Effect;

/// The header with which a client lets the API carry out a repeated request only once.
pub const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

/// One caller's call, on one catalog. [`call`](Self::call) enters the engine again from a backend.
#[derive(Clone)]
pub struct Context {
    pub(crate) engine: Engine,
    pub(crate) catalog: Catalog,
    pub(crate) principal: Arc<Principal>,
    /// The MCP request's headers that go on to the API. Most requests have none.
    forwarded: Option<Box<HeaderMap>>,
    pub(crate) peer: Option<SocketAddr>,
    pub(crate) deadline: Instant,
    pub(crate) origin: Origin,
    /// Set if the client asked for progress, and can receive it.
    pub(crate) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// Set if a program reads the answers, so that nothing is omitted or cut.
    pub(crate) is_whole: bool,
    /// The page to ask for, if the call goes on through a list.
    pub(crate) continuation: Option<Arc<Continuation>>,
    /// Set if there is a person who has confirmed the call, or can be asked to.
    pub(crate) consent: Option<Arc<Consent>>,
    /// The job whose call this is, or that makes it.
    pub(crate) job: Option<Tool>,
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
    /// Makes the context of one request. Its deadline runs from now.
    pub fn new(engine: Engine, catalog: Catalog, principal: Arc<Principal>) -> Self {
        Self {
            deadline: Instant::now() + engine.limits().timeout(),
            engine,
            catalog,
            principal,
            forwarded: None,
            peer: None,
            origin: Origin::Client,
            progress: None,
            is_whole: false,
            continuation: None,
            consent: None,
            job: None,
        }
    }

    /// Calls one of the caller's tools, with every check, rate and record that a client's call has.
    /// A tool that is hidden from the caller does not exist.
    pub async fn call(&self, name: &str, arguments: Arguments) -> Output {
        match self.find_to_call(name) {
            Ok(tool) => self.clone().call_tool(tool, arguments).await,
            Err(refusal) => self.refuse(refusal),
        }
    }

    /// Finds the tool that a call names. If the caller has no such tool, its observer is told.
    pub fn find_to_call(&self, name: &str) -> Result<&Tool, Refusal> {
        self.view().find(name).ok_or_else(|| {
            if let Some(observer) = &self.caller().observer {
                let (status, time) = (Code::NotFound.as_str(), Duration::ZERO);
                observer.observe(&CallReport { tool: name, status, http_status: None, time });
            }
            Refusal::no_such_tool(name)
        })
    }

    /// [`call`](Self::call), for a tool that was found among the caller's.
    pub fn call_tool(mut self, tool: &Tool, arguments: Arguments) -> impl Future<Output = Output> {
        // A backend's inner call does not go on from the outer one's page.
        self.continuation = None;
        let mut call = Call::new(self, tool, arguments);
        async move {
            let mut record = CallLog::start(tool.name(), tool.forwards(), &call.context.principal);
            record.measure(|| call.context.forwarded_mut());
            let phases = call.run(!tool.forwards());
            // A panic in an app's handler or route must end this call, and not leave it unanswered.
            let outcome = AssertUnwindSafe(phases).catch_unwind().await.unwrap_or_else(|_| {
                Err(Refusal::new(Code::UpstreamError, "The API failed while it was answering."))
            });
            record.finish(outcome.as_ref().map(|call| &call.output));
            match outcome {
                Ok(mut call) => {
                    call.output.step = None;
                    call.output
                }
                Err(refusal) => tool.refuse(refusal),
            }
        }
    }

    /// [`call_tool`](Self::call_tool), for a call that is made long after its request came. It
    /// obeys the caller's rights and the tool's settings as they are now.
    pub async fn call_tool_later(mut self, tool: &Tool, arguments: Arguments) -> Output {
        let Some(reauthenticator) = self.caller().reauthenticator.clone() else {
            return self.call_tool(tool, arguments).await;
        };
        match reauthenticator.reauthenticate(self.catalog.clone()).await {
            Ok((caller, catalog)) => {
                let principal = Principal::with_account(caller, *self.account());
                (self.principal, self.catalog) = (Arc::new(principal), catalog);
            }
            Err(refusal) => return self.refuse(refusal),
        }
        match self.find_again(tool) {
            Ok(now) if now.effect() <= tool.effect() => self.call_tool(&now, arguments).await,
            Ok(_) => self.refuse(Refusal::no_such_tool(tool.name())),
            Err(refusal) => self.refuse(refusal),
        }
    }

    /// The tool as the caller has it now. Within a job, the caller must still have the job.
    fn find_again(&mut self, tool: &Tool) -> Result<Tool, Refusal> {
        let Some(job) = &self.job else { return self.find_to_call(tool.name()).cloned() };
        self.job = Some(self.find_to_call(job.name())?.clone());
        let mut declared = self.job_tools().into_iter().flatten().map(|declared| &declared.tool);
        let now = declared.find(|now| now.name() == tool.name());
        now.cloned().ok_or_else(|| Refusal::no_such_tool(tool.name()))
    }

    /// Calls `tool` on behalf of the backend of `outer`, as a part of that call, so it is neither
    /// counted nor logged. If the two tools have one name, this is the outer call's own request: it
    /// gets the caller's `Idempotency-Key` and asks for the same page.
    pub async fn call_within(
        &self,
        outer: &Tool,
        tool: &Tool,
        arguments: Arguments,
    ) -> Result<Output, Refusal> {
        let is_own = outer.name() == tool.name();
        let context = if is_own { self.clone() } else { self.for_another_request() };
        let output = Call::new(context, tool, arguments).run(false).await?.output;
        // `structured` is made again from the outer answer, once that is shaped.
        Ok(Output { structured: None, step: output.step.filter(|_| is_own), ..output })
    }

    /// Sends checked arguments to the backend, and adds the caller's credential to what is
    /// scrubbed.
    pub(crate) fn send<'a>(
        &'a self,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> impl Future<Output = Result<Answer, Refusal>> {
        tool.parts.backend.call(self, tool, arguments).map_ok(|mut answer| {
            answer.secrets.extend(self.caller().held_credential().map(|it| it.scrubber().clone()));
            answer
        })
    }

    /// Who is calling.
    pub fn caller(&self) -> &Caller {
        &self.principal.caller
    }

    /// The caller, with what the engine has worked out about it.
    pub fn principal(&self) -> &Arc<Principal> {
        &self.principal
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
        Self { peer, forwarded: (!forwarded.is_empty()).then(|| forwarded.into()), ..self }
    }

    /// The context for a request beside the one that the caller asked for. It drops that request's
    /// `Idempotency-Key` and its place in a list.
    #[must_use]
    pub fn for_another_request(&self) -> Self {
        let mut context = Self { continuation: None, ..self.clone() };
        context.forwarded_mut().remove(IDEMPOTENCY_KEY);
        context
    }

    /// The MCP request's headers that go on to the API.
    pub fn forwarded(&self) -> &HeaderMap {
        static NONE: LazyLock<HeaderMap> = LazyLock::new(HeaderMap::new);
        self.forwarded.as_deref().unwrap_or_else(|| &NONE)
    }

    /// The [forwarded](Self::forwarded) headers, to be changed.
    pub fn forwarded_mut(&mut self) -> &mut HeaderMap {
        self.forwarded.get_or_insert_default()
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

    /// The key under which the caller's limits are counted.
    pub fn account(&self) -> &Digest {
        self.principal.account()
    }

    /// The engine that its calls go through.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// All tools of the server, also those that the caller may not use.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Tells the client how far the call has come, if it asked.
    pub fn report(&self, progress: Progress) {
        if let Some(sink) = &self.progress {
            sink(progress);
        }
    }

    /// The same context for a program, whose answers have nothing omitted or cut.
    #[must_use]
    pub fn whole(self) -> Self {
        Self { is_whole: true, ..self }
    }

    /// The same context for calls that a person has confirmed by other means. Without it, a call that
    /// needs confirmation and comes from no client is refused.
    #[must_use]
    pub fn confirmed(self) -> Self {
        Self { consent: Some(Consent::new(Some(Effect::Delete))), ..self }
    }

    /// The same context with what the person has said so far.
    #[must_use]
    pub fn with_consent(self, consent: Arc<Consent>) -> Self {
        Self { consent: Some(consent), ..self }
    }

    /// The caller's answer to `tools/list`, one definition a tool.
    pub fn list_tools(&self) -> Vec<serde_json::Value> {
        self.view().list()
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        self.engine.limits()
    }

    /// The catalog as the caller sees it.
    pub fn view(&self) -> View<'_> {
        self.catalog.view(&self.principal)
    }

    /// What the job may call, if this is a job's call or one that a job makes.
    pub fn job_tools(&self) -> Option<&[JobTool]> {
        self.job.as_ref()?.job_tools()
    }

    /// The tool for this operation among those that may be called here: the caller's, or within a
    /// job only the job's.
    pub fn tool_for(&self, operation: OperationId) -> Option<&Tool> {
        let is_wanted = |tool: &&Tool| tool.operation() == Some(operation);
        match self.job_tools() {
            Some(declared) => declared.iter().map(|declared| &declared.tool).find(is_wanted),
            None => self.view().tools().find(is_wanted),
        }
    }

    /// The result of a refusal that belongs to no tool.
    pub fn refuse(&self, refusal: Refusal) -> Output {
        self.catalog.refuse(refusal)
    }
}

brief_debug!(Context, "caller": |it| it.caller());
