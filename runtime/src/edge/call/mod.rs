//! `tools/call`, which is read and answered here for both transports. Its arguments reach the engine
//! as text, and its answer is copied once.
//!
//! A call that the protocol does not allow goes to the protocol library, with every other message,
//! and is refused in the library's words.

mod confirm;
mod connect;
mod mirror;
mod parse;
mod result;
mod revision;
mod seal;

use std::sync::Arc;
use std::task::{Poll, ready};

use futures_util::{FutureExt, Stream, stream};
use http::HeaderMap;
use rmcp::ErrorData;
use rmcp::model::{ProgressToken, RequestId};
use tokio::sync::mpsc;

pub(super) use confirm::{Elicitor, supports_form_elicitation};
use confirm::{Retry, Round};
pub(super) use parse::{Message, Rejected, read, request_id};
pub(super) use result::error;
pub(super) use revision::{Meta, is_stateless_request};
use toolsmith_engine::{Arguments, Content, Context, Output, Refusal, blocking};

/// How many progress reports may wait for a slow client. Further ones are dropped.
const REPORTS_HELD: usize = 256;

pub(super) struct ToolCall {
    pub id: RequestId,
    pub name: String,
    pub arguments: Result<Arguments, Refusal>,
    pub meta: Meta,
    pub retry: Retry,
    /// Set if the transport can send `elicitation/create` to a client that has a session.
    pub elicitor: Option<Elicitor>,
}

/// One JSON-RPC message for the client.
pub(super) enum Outgoing {
    Progress(Vec<u8>),
    Response(Vec<u8>),
}

impl ToolCall {
    /// Refuses a call over HTTP whose `Mcp-Param-*` headers do not say what its arguments do.
    pub(super) fn check_mirrored(
        &self,
        context: &Context,
        headers: &HeaderMap,
    ) -> Result<(), Rejected> {
        let arguments = self.arguments.as_ref().ok().filter(|_| self.meta.is_stateless());
        let mismatch = arguments.and_then(|arguments| {
            mirror::mismatch(context.view().find(&self.name)?, arguments, headers)
        });
        let Some(header) = mismatch else { return Ok(()) };
        let why = format!("Header mismatch: {header} does not say what the call's arguments do.");
        Err(Rejected(Some(self.id.clone()), Box::new(ErrorData::header_mismatch(why, None))))
    }

    /// Makes the call, and gives its JSON-RPC response.
    pub(super) async fn execute(self: Box<Self>, mut context: Context) -> Vec<u8> {
        let Self { id, name, arguments, meta, retry, elicitor } = *self;
        let is_stateless = meta.is_stateless();
        for (name, value) in &meta.trace_context {
            context.forwarded_mut().insert(name, value.clone());
        }
        let tool = match context.find_to_call(&name) {
            Ok(tool) => tool.clone(),
            Err(unknown) => {
                return error(Some(&id), &ErrorData::invalid_params(unknown.message, None));
            }
        };
        let may_ask_to_connect = connect::may_ask(&meta, &retry);
        // Kept until the response is written, since the caller may hold a permit.
        let _caller = Arc::clone(context.principal());
        let output = match arguments {
            Ok(arguments) if !context.catalog().needs_confirmation() => {
                context.call_tool(&tool, arguments).await
            }
            Ok(arguments) => {
                let round = confirm::call(context, &tool, arguments, &meta, retry, elicitor);
                match Box::pin(round).await {
                    Round::Complete(output) => output,
                    Round::InputRequired(asking) => return result::other(&id, &asking),
                }
            }
            Err(refusal) => context.refuse(refusal),
        };
        if may_ask_to_connect && let Some(asking) = connect::question(&output) {
            return result::other(&id, &asking);
        }
        let size = output.content.iter().map(Content::size).sum();
        if size < blocking::LARGE {
            return result::response(&id, &name, is_stateless, output, size);
        }
        let write = move || result::response(&id, &name, is_stateless, output, size);
        Box::pin(blocking::run(write)).await
    }

    /// [`execute`](Self::execute), with the call's progress before it. Dropping the stream ends the call.
    pub(super) fn execute_with_progress(
        self: Box<Self>,
        mut context: Context,
        token: ProgressToken,
    ) -> impl Stream<Item = Outgoing> + Send + Unpin {
        let (sender, mut messages) = mpsc::channel(REPORTS_HELD);
        let reports = sender.clone();
        context = context.reporting_to(Some(Arc::new(move |progress| {
            let _ = reports.try_send(Outgoing::Progress(result::progress(&token, &progress)));
        })));
        let call =
            async move { sender.send(Outgoing::Response(self.execute(context).await)).await };
        let (mut call, mut has_ended) = (Box::pin(call.fuse()), false);
        stream::poll_fn(move |task| {
            if has_ended {
                return Poll::Ready(None);
            }
            let _ = call.poll_unpin(task);
            let message = ready!(messages.poll_recv(task));
            has_ended = !matches!(message, Some(Outgoing::Progress(_)));
            Poll::Ready(message)
        })
    }

    /// A function that writes this call's response from an output, for when the call is abandoned.
    pub(super) fn responder(&self) -> impl FnOnce(Output) -> Vec<u8> + use<> {
        let (id, is_stateless) = (self.id.clone(), self.meta.is_stateless());
        move |output| result::response(&id, "", is_stateless, output, 0)
    }
}
