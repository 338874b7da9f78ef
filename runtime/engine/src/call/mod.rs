//! A call's phases, which [`Call::run`] shows in order, and the types that a call works with.

pub(crate) mod approval;
mod backend;
mod catalog;
pub mod consent;
mod context;
mod engine;
mod files;
pub mod paging;
mod pending;
mod tool;

pub use backend::{Answering, Backend};
pub(crate) use catalog::Contents;
pub use catalog::{Catalog, MetaTool, View};
pub use context::{Context, IDEMPOTENCY_KEY, Progress};
pub use engine::{Engine, EngineConfig};
pub use tool::{FillPins, JobTool, OperationId, Tool};

use crate::continuation::{Continuation, PartStart};
use crate::json::{Outline, Raw};
use crate::shape::{self, Cutoff, ShapeOptions};
use crate::{Arguments, Output, Refusal, SAVED, blocking};
use files::CallFiles;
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
    /// Set if it has `_body_file` or `_save`.
    files: Option<Box<CallFiles>>,
    options: ShapeOptions,
    output: Output,
    /// Set if the answer may be a page of a list.
    page: Option<Box<Page>>,
    /// Where the budget cuts the answer in this call.
    cutoff: Cutoff,
}

impl Call {
    async fn run(mut self: Box<Self>, is_counted: bool) -> Result<Box<Self>, Refusal> {
        self.limit_rate(is_counted).await?;
        self.open_files().await?;
        self.validate().await?;
        self.refuse_redacted()?;
        consent::require(&self.context, &self.tool, &self.arguments)?;
        self.require_approval().await?;
        self.take_own_arguments()?;
        let answer = self.context.send(&self.tool, &self.arguments).await?;
        if answer.is_finished() {
            self.output = self.tool.read(answer);
            return Ok(self);
        }
        let is_saved = self.files.as_ref().is_some_and(|files| files.saves());
        // Writing even a small file waits for the disk.
        let size = if is_saved { blocking::LARGE } else { answer.size() };
        let mut call = blocking::if_large(size, move || {
            let template = &self.tool.parts.error_template;
            let mut decoded = answer.decode(&mut self.output, template, is_saved);
            decoded.scrub();
            let is_empty = decoded.is_empty();
            decoded.interpret_status(self.tool.definition(), template);
            self.remember_redaction();
            self.note_pending();
            self.read_page();
            self.save_answer(is_empty);
            self.select_fields();
            self.fit_budget();
            self
        })
        .await;
        call.find_next().await;
        Ok(call)
    }

    fn new(mut context: Context, tool: &Tool, mut arguments: Arguments) -> Box<Self> {
        if tool.job_tools().is_some() {
            context.job = Some(tool.clone());
        }
        Box::new(Self {
            resume_token: tool.definition().resume.get().and_then(|name| arguments.remove(name)),
            resume_at: None,
            context,
            tool: tool.clone(),
            arguments,
            files: None,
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

    /// Reads `_body_file` into the body's arguments, and reserves the name in `_save`.
    async fn open_files(&mut self) -> Result<(), Refusal> {
        if self.tool.parts.files.is_some() {
            self.files = Box::pin(files::open(&self.tool, &mut self.arguments)).await?;
        }
        Ok(())
    }

    async fn validate(&mut self) -> Result<(), Refusal> {
        let folder = self.files.as_ref().map(|files| &files.folder).or(self.tool.folder());
        self.arguments = self.tool.check_with(std::mem::take(&mut self.arguments), folder).await?;
        Ok(())
    }

    /// Refuses a write that would save the redaction marker over the secret that it stands for.
    fn refuse_redacted(&self) -> Result<(), Refusal> {
        let Self { context, tool, arguments, .. } = self;
        // A runner, a script or a job sends nothing itself, and each of its inner calls is checked here.
        if tool.effect() == toolsmith_tables::Effect::Read
            || tool.forwards()
            || tool.runs_a_script()
        {
            return Ok(());
        }
        context.engine.0.redactions.check(&context.principal, arguments)
    }

    /// Reads `fields` and `_resume`, which are for the server and never reach the backend.
    fn take_own_arguments(&mut self) -> Result<(), Refusal> {
        let Self { context, tool, arguments, .. } = self;
        let (definition, folder) = (tool.definition(), tool.folder().cloned());
        if let Some(fields) = &tool.parts.pinned_fields {
            arguments.set(toolsmith_tables::FIELDS, Raw(fields));
        }
        self.options =
            ShapeOptions::take(arguments, definition, folder, context.limits(), context.is_whole);
        self.options.given_fields.take_if(|_| tool.parts.pinned_fields.is_some());
        self.resume_token.take().map_or(Ok(()), |token| self.resume(&token))
    }

    /// Goes on from where the `_resume` argument says.
    #[cold]
    fn resume(&mut self, token: &str) -> Result<(), Refusal> {
        let Self { context, tool, arguments, .. } = self;
        let seal = paging::seal(context, tool);
        let read = Continuation::read(Raw(token), &tool.definition().resume, arguments, seal)?;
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

    fn note_pending(&mut self) {
        if pending::is_receipt(&self.output) {
            pending::note(&self.context, &self.tool, &self.arguments, &mut self.output);
        }
    }

    fn read_page(&mut self) {
        let continuation = self.context.continuation.as_deref();
        self.page = Page::read(&mut self.output, self.tool.definition(), continuation);
    }

    /// Puts the answer in the file of `_save`, and leaves only that file's name to be shaped.
    fn save_answer(&mut self, is_empty: bool) {
        let Some(file) = self.files.as_mut().and_then(|files| files.new_file.take()) else {
            return;
        };
        self.take_outline();
        if files::save(&file, &self.tool, &mut self.output, is_empty) {
            self.resume_at = None;
            if self.options.keep_every_field() {
                self.output.note.say(SAVED, "`fields` was not applied: the file has every field.");
            }
        }
    }

    fn select_fields(&mut self) {
        let outline = self.take_outline();
        shape::select_fields(&mut self.output, outline, self.tool.definition(), &self.options);
    }

    /// What paging learned of the answer's text, which is of no use once that text changes.
    fn take_outline(&mut self) -> Option<Outline> {
        self.page.as_mut()?.outline.take()
    }

    fn fit_budget(&mut self) {
        let tool = self.tool.definition();
        self.cutoff = shape::fit_budget(&mut self.output, tool, &self.options, self.resume_at);
        shape::add_structured(&mut self.output, tool, self.cutoff.is_part);
    }

    async fn find_next(&mut self) {
        if self.page.is_some() || self.cutoff.is_part || self.output.step.is_some() {
            Box::pin(paging::add_next(self)).await;
            files::name_in_next(self);
        }
    }
}
