//! A call's phases, which [`Call::run`] shows in order, and the types that a call works with.

pub(crate) mod approval;
mod backend;
mod catalog;
pub mod consent;
mod context;
mod engine;
pub mod paging;
mod tool;

pub use backend::{Answering, Backend};
pub(crate) use catalog::Contents;
pub use catalog::{Catalog, MetaTool, View};
pub use context::{Context, IDEMPOTENCY_KEY, Progress};
pub use engine::{Engine, EngineConfig};
pub use tool::{FillPins, OperationId, Tool};

use crate::continuation::{Continuation, PartStart};
use crate::json::Raw;
use crate::shape::{self, Cutoff, ShapeOptions};
use crate::{Arguments, Output, Refusal, blocking};
use paging::Page;

/// The state of one call. Each phase reads it and adds to it.
struct Call {
    context: Context,
    tool: Tool,
    /// After `take_own_arguments`, these are only what the backend gets.
    arguments: Arguments,
    /// The JSON text of the `_resume` argument, which the tool's schema does not have.
    resume_token: Option<Box<str>>,
    /// Where the budget cut this same answer in an earlier call.
    resume_at: Option<PartStart>,
    options: ShapeOptions,
    output: Output,
    /// Set if the answer may be a page of a list.
    page: Option<Box<Page>>,
    /// Where the budget cuts the answer in this call.
    cutoff: Cutoff,
}

impl Call {
    async fn run(mut self: Box<Self>, is_counted: bool) -> Result<Output, Refusal> {
        self.limit_rate(is_counted).await?;
        self.validate().await?;
        self.refuse_redacted()?;
        consent::require(&self.context, &self.tool, &self.arguments)?;
        self.require_approval().await?;
        self.take_own_arguments()?;
        let answer = self.context.send(&self.tool, &self.arguments).await?;
        if answer.is_finished() {
            return Ok(self.tool.read(answer));
        }
        let mut call = blocking::if_large(answer.size(), move || {
            let template = &self.tool.parts.error_template;
            let mut decoded = answer.decode(template);
            decoded.scrub();
            self.output = decoded.interpret_status(self.tool.definition(), template);
            self.remember_redaction();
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
            resume_token: tool.definition().resume.get().and_then(|name| arguments.remove(name)),
            resume_at: None,
            context,
            tool: tool.clone(),
            arguments,
            options: ShapeOptions::default(),
            output: Output::default(),
            page: None,
            cutoff: Cutoff::default(),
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

    /// Refuses a write that would save the redaction marker over the secret that it stands for.
    fn refuse_redacted(&self) -> Result<(), Refusal> {
        let Self { context, tool, arguments, .. } = self;
        // A runner or a script sends nothing itself, and each of its inner calls is checked here.
        if tool.effect() == toolsmith_tables::Effect::Read || tool.forwards() || tool.runs_scripts()
        {
            return Ok(());
        }
        context.engine.0.redactions.check(&context.principal, arguments)
    }

    /// Reads `fields` and `_resume`, which are for the server and never reach the backend.
    fn take_own_arguments(&mut self) -> Result<(), Refusal> {
        let Self { context, tool, arguments, .. } = self;
        let (definition, folder) = (tool.definition(), tool.parts.folder.clone());
        if let Some(fields) = &tool.parts.pinned_fields {
            arguments.set(toolsmith_tables::FIELDS, Raw(fields));
        }
        self.options =
            ShapeOptions::take(arguments, definition, folder, context.limits(), context.is_whole);
        self.options.given_fields.take_if(|_| tool.parts.pinned_fields.is_some());
        let Some(token) = &self.resume_token else { return Ok(()) };
        let seal = paging::seal(context, tool);
        let read = Continuation::read(Raw(token), &definition.resume, arguments, seal)?;
        if let Some(mut continuation) = read {
            // The context keeps which page to ask for, since the backend needs that. The cut stays
            // here, because a handler's inner call must get the page whole.
            self.resume_at = continuation.cut.take();
            context.continuation = Some(continuation.into());
        }
        Ok(())
    }

    fn remember_redaction(&self) {
        if self.output.note.get("redacted").is_some() {
            self.context.engine.0.redactions.remember(&self.context.principal);
        }
    }

    fn read_page(&mut self) {
        let continuation = self.context.continuation.as_deref();
        self.page = Page::read(&mut self.output, self.tool.definition(), continuation);
    }

    fn select_fields(&mut self) {
        shape::select_fields(&mut self.output, self.tool.definition(), &self.options);
    }

    fn fit_budget(&mut self) {
        let tool = self.tool.definition();
        self.cutoff = shape::fit_budget(&mut self.output, tool, &self.options, self.resume_at);
        shape::add_structured(&mut self.output, tool, self.cutoff.is_part);
    }

    async fn find_next(&mut self) {
        if self.page.is_some() || self.cutoff.is_part || self.output.step.is_some() {
            Box::pin(paging::add_next(self)).await;
        }
    }
}
