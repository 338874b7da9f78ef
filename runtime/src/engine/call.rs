//! A call's phases, in order.

use std::borrow::Cow;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;

use super::answer::Reading;
use super::json::Raw;
use super::paging::{self, Continuation, Page, Remainder};
use super::shape::{self, Wanted};
use super::telemetry::Record;
use super::{Answer, Arguments, CallReport, Code, Context, Output, Refusal, Tool, blocking};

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
    pub(crate) fn find_to_call(&self, name: &str) -> Result<&Tool, Refusal> {
        self.view().find(name).ok_or_else(|| {
            if let Some(observer) = &self.caller().observer {
                let (status, time) = (Code::NotFound.as_str(), Duration::ZERO);
                observer.observe(&CallReport { tool: name, status, http_status: None, time });
            }
            Refusal::no_such_tool(name)
        })
    }

    /// [`call`](Self::call), for a tool that was found among the caller's.
    pub(crate) async fn call_tool(mut self, tool: &Tool, arguments: Arguments) -> Output {
        // A backend's inner call does not go on from the outer one's page.
        self.continuation = None;
        let record = Record::start(tool, &self.principal, &mut self.forwarded);
        // A panic in an app's handler or route must end this call, and not leave it unanswered.
        let outcome = AssertUnwindSafe(self.phases(tool, arguments)).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| {
            Err(Refusal::new(Code::UpstreamError, "The API failed while it was answering."))
        });
        record.finish(&outcome);
        let output =
            outcome.unwrap_or_else(|refusal| refusal.into_output(&tool.parts.error_template));
        Output { step: None, ..output }
    }

    async fn phases(&self, tool: &Tool, arguments: Arguments) -> Result<Output, Refusal> {
        if !tool.parts.forwards {
            self.engine.0.rates.spend(&self.principal, tool.effect()).await?;
        }
        self.answer(tool, arguments).await
    }

    /// The phases that follow the count. A handler's own requests enter here.
    pub(crate) async fn answer(
        &self,
        tool: &Tool,
        mut arguments: Arguments,
    ) -> Result<Output, Refusal> {
        // Admit: the arguments, the person's consent, and where an earlier call stopped.
        let resume = tool.definition().resume.get();
        let resume = resume.and_then(|name| Some((name, arguments.remove(name)?)));
        let mut arguments = tool.check(arguments).await?;
        self.refuse_redacted(tool, &arguments)?;
        self.require_consent(tool, &arguments)?;
        let mut wanted = Wanted::take(tool, &mut arguments, self);
        let mut context = Cow::Borrowed(self);
        if let Some((name, given)) = resume
            && let Some(mut continuation) =
                Continuation::read((name, Raw(&given)), self, tool, &arguments)?
        {
            wanted.resume = continuation.cut.take();
            context = Cow::Owned(self.resuming(continuation));
        }

        // Answer, and present it. A large answer is worked on where it keeps no other call waiting.
        let answer = context.ask(tool, &arguments).await?;
        let continuation = context.continuation.clone();
        let (mut output, remainder) = if answer.size() < blocking::LARGE {
            present(answer, tool, &wanted, continuation.as_deref())
        } else {
            let (tool, wanted) = (tool.clone(), wanted.clone());
            let work = move || present(answer, &tool, &wanted, continuation.as_deref());
            Box::pin(blocking::run(work)).await
        };

        self.remember_redaction(&output);

        // Say how to go on.
        if let Some(remainder) = remainder {
            Box::pin(paging::go_on(&context, tool, &arguments, &wanted, remainder, &mut output))
                .await;
        }
        Ok(output)
    }

    /// The backend's answer to arguments that were checked.
    pub(super) async fn ask(&self, tool: &Tool, arguments: &Arguments) -> Result<Answer, Refusal> {
        let mut answer = tool.parts.backend.call(self, tool, arguments).await?;
        answer.secrets.extend(self.caller().credential.iter().map(|held| held.scrubber().clone()));
        Ok(answer)
    }
}

/// The phases that turn a backend's answer into what the caller is given. There is a remainder if
/// the list or the text may go on.
fn present(
    answer: Answer,
    tool: &Tool,
    wanted: &Wanted,
    continuation: Option<&Continuation>,
) -> (Output, Option<Remainder>) {
    let mut output = match answer.read(tool) {
        Reading::Finished(output) => return (output, None),
        Reading::Scrubbed(output) => output,
    };
    let tool = tool.definition();
    let page = Page::read(&mut output, tool, continuation);
    shape::shorten(&mut output, tool, wanted);
    let stop = shape::hold_to_budget(&mut output, tool, wanted);
    shape::add_structured(&mut output, tool, stop.is_part);
    let goes_on = page.is_some() || stop.is_part || output.step.is_some();
    (output, goes_on.then_some(Remainder { page, stop }))
}
