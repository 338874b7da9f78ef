//! A call's phases, in order. [`Call::run`] shows them all.

mod backend;
mod catalog;
pub mod consent;
mod context;
mod engine;
pub mod paging;
mod tool;

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;

use crate::continuation::Continuation;
use crate::json::Raw;
use crate::shape::{self, Stop, Wanted};
use crate::telemetry::Record;
use crate::{Answer, Arguments, CallReport, Code, Output, Refusal, blocking};
pub use backend::{Answering, Backend};
pub(crate) use catalog::Contents;
pub use catalog::{Catalog, MetaTool, View};
pub use context::{Context, IDEMPOTENCY_KEY, Progress};
pub use engine::{Engine, EngineConfig};
use paging::Page;
pub use tool::{OperationId, Tool};

/// The state of one call. Each phase reads it and adds to it.
pub(crate) struct Call {
    pub(crate) context: Context,
    pub(crate) tool: Tool,
    /// After `validate`, only what the backend gets.
    pub(crate) arguments: Arguments,
    /// The text of the `_resume` argument.
    resume: Option<Box<str>>,
    pub(crate) wanted: Wanted,
    pub(crate) output: Output,
    /// Set if the answer may be a page of a list.
    pub(crate) page: Option<Box<Page>>,
    /// Where the budget cut the answer.
    pub(crate) stop: Stop,
}

impl Call {
    async fn run(mut self: Box<Self>, is_counted: bool) -> Result<Output, Refusal> {
        self.limit_rate(is_counted).await?;
        self.validate().await?;
        self.context.refuse_redacted(&self.tool, &self.arguments)?;
        self.context.require_consent(&self.tool, &self.arguments)?;
        self.resume()?;
        let answer = self.context.send(&self.tool, &self.arguments).await?;
        if answer.is_finished() {
            return Ok(self.tool.read(answer));
        }
        let mut call = blocking::if_large(answer.size(), move || {
            self.output = self.tool.read(answer);
            self.context.remember_redaction(&self.output);
            self.read_page();
            self.select_fields();
            self.fit_budget();
            self
        })
        .await;
        call.find_next().await;
        Ok(call.output)
    }

    fn new(context: Context, tool: &Tool, mut arguments: Arguments) -> Box<Self> {
        Box::new(Self {
            resume: tool.definition().resume.get().and_then(|name| arguments.remove(name)),
            context,
            tool: tool.clone(),
            arguments,
            wanted: Wanted::default(),
            output: Output::default(),
            page: None,
            stop: Stop::default(),
        })
    }

    async fn limit_rate(&self, is_counted: bool) -> Result<(), Refusal> {
        let Context { engine, principal, .. } = &self.context;
        if is_counted { engine.0.rates.spend(principal, self.tool.effect()).await } else { Ok(()) }
    }

    async fn validate(&mut self) -> Result<(), Refusal> {
        self.arguments = self.tool.check(std::mem::take(&mut self.arguments)).await?;
        Ok(())
    }

    /// Takes out the server's own arguments, and finds where an earlier call stopped.
    fn resume(&mut self) -> Result<(), Refusal> {
        let Self { context, tool, arguments, wanted, .. } = self;
        *wanted = Wanted::take(
            arguments,
            tool.definition(),
            tool.parts.folder.clone(),
            context.limits(),
            context.is_whole,
        );
        let Some(given) = &self.resume else { return Ok(()) };
        let name = &tool.definition().resume;
        let read = Continuation::read(Raw(given), name, arguments, paging::seal(context, tool))?;
        if let Some(mut continuation) = read {
            // A handler's own request goes to the same page, and must get it whole.
            wanted.resume = continuation.cut.take();
            context.continuation = Some(continuation.into());
        }
        Ok(())
    }

    fn read_page(&mut self) {
        let continuation = self.context.continuation.as_deref();
        self.page = Page::read(&mut self.output, self.tool.definition(), continuation);
    }

    fn select_fields(&mut self) {
        shape::shorten(&mut self.output, self.tool.definition(), &self.wanted);
    }

    fn fit_budget(&mut self) {
        self.stop = shape::hold_to_budget(&mut self.output, self.tool.definition(), &self.wanted);
        shape::add_structured(&mut self.output, self.tool.definition(), self.stop.is_part);
    }

    async fn find_next(&mut self) {
        if self.page.is_some() || self.stop.is_part || self.output.step.is_some() {
            Box::pin(paging::add_next(self)).await;
        }
    }
}

impl Context {
    /// Calls one of the caller's tools, with every check, rate and record that a client's call has.
    /// A tool that is hidden from the caller does not exist.
    pub async fn call(&self, name: &str, arguments: Arguments) -> Output {
        match self.find_to_call(name) {
            Ok(tool) => self.clone().call_tool(tool, arguments).await,
            Err(refusal) => self.refuse(refusal),
        }
    }

    /// The tool that a call names. If the caller has none, its observer is told of the refusal.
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
    pub async fn call_tool(mut self, tool: &Tool, arguments: Arguments) -> Output {
        // A backend's inner call does not go on from the outer one's page.
        self.continuation = None;
        let record =
            Record::start(tool.name(), tool.forwards(), &self.principal, &mut self.forwarded);
        let phases = Call::new(self, tool, arguments).run(!tool.forwards());
        // A panic in an app's handler or route must end this call, and not leave it unanswered.
        let outcome = AssertUnwindSafe(phases).catch_unwind().await.unwrap_or_else(|_| {
            Err(Refusal::new(Code::UpstreamError, "The API failed while it was answering."))
        });
        record.finish(&outcome);
        Output { step: None, ..outcome.unwrap_or_else(|refusal| tool.refuse(refusal)) }
    }

    /// A call of `tool` that the backend of `outer` makes as a part of its own call, so it is neither
    /// counted nor recorded. If the two have one name, it is the outer call's own request: it gets
    /// the caller's `Idempotency-Key` and goes on from the same page.
    pub async fn call_within(
        &self,
        outer: &Tool,
        tool: &Tool,
        arguments: Arguments,
    ) -> Result<Output, Refusal> {
        let is_own = outer.name() == tool.name();
        let context = if is_own { self.clone() } else { self.for_another_request() };
        let output = Call::new(context, tool, arguments).run(false).await?;
        // `structured` is made again from the outer answer, once that is shaped.
        Ok(Output { structured: None, step: output.step.filter(|_| is_own), ..output })
    }

    /// The backend's answer to arguments that were checked.
    pub(crate) async fn send(&self, tool: &Tool, arguments: &Arguments) -> Result<Answer, Refusal> {
        let mut answer = tool.parts.backend.call(self, tool, arguments).await?;
        answer.secrets.extend(self.caller().credential.iter().map(|held| held.scrubber().clone()));
        Ok(answer)
    }
}
