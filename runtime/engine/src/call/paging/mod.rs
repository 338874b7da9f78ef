//! Finds out whether a list goes on, and with which arguments.
//!
//! `page` and `page_info` read an answer, `pager` holds it together with its call, `step` decides
//! what follows, and `probe` asks the API what the answer leaves open. The server keeps no state:
//! what one call must tell the next travels in `next`, as the tool's own arguments and a `_resume`
//! token.

mod link;
mod page;
mod page_info;
mod pager;
mod probe;
mod slots;
mod step;
mod whole;

use hmac::Hmac;
use serde_json::Value;
use sha2::Sha256;
use url::Url;

use super::Call;
pub use crate::continuation::Change;
use crate::continuation::{Continuation, Step, digest};
use crate::json::Raw;
pub use crate::output::{CHANGED, INCOMPLETE};
use crate::{Arguments, Context, Output, Tool, abridged};
pub(crate) use page::Page;
use pager::Pager;
pub use slots::changed;
use toolsmith_tables::paging::Name;
use toolsmith_tables::{FIELDS, Paging, Slot};
pub use whole::{Rest, Seen, page_of};

/// The most bytes that a step may add to a call's arguments. A model must copy them.
pub(super) const LONGEST_STEP: usize = 12 << 10;

/// The rule of a tool whose document says nothing about pages.
static UNDECLARED: Paging = Paging::EMPTY;

/// A backend that can turn the URLs in an answer into calls.
pub trait Links: Send + Sync {
    /// How the request for `url` differs from the one for these arguments. An error completes the
    /// sentence "The API's next URL …".
    fn follow(
        &self,
        context: &Context,
        tool: &Tool,
        arguments: &Arguments,
        url: &str,
    ) -> Result<Followed, String>;

    /// The caller's read whose request is `url`, with its arguments. The URL is from the answer to
    /// these `arguments`.
    fn read_at(
        &self,
        context: &Context,
        arguments: &Arguments,
        url: &str,
    ) -> Option<(Tool, Arguments)>;

    /// The URL of the request for these arguments.
    fn url_of(&self, context: &Context, arguments: &Arguments) -> Option<Url>;
}

pub(crate) const NO_LINKS: &str = "is not a request that this tool can make";

/// A next URL, as a call.
#[derive(Debug, Default)]
pub struct Followed {
    /// The arguments that differ from those of this call.
    pub changes: Vec<Change>,
    /// The parameters that are no argument of the tool.
    pub query: Vec<(String, String)>,
}

impl Followed {
    fn to(change: Change) -> Self {
        Self { changes: vec![change], query: Vec::new() }
    }
}

/// The paging rule for another server's tool, which has one only if it takes a cursor.
pub(crate) fn of_foreign(input_schema: &Value) -> Option<Paging> {
    let mut arguments = input_schema["properties"].as_object()?.iter();
    let (name, schema) = arguments.find(|(name, _)| Name::new(name).is_cursor())?;
    let slot = Slot { path: [name].into_iter().collect(), text: schema["type"] != "integer" };
    Some(Paging { cursor: Some(slot), ..Paging::EMPTY })
}

/// Gives the note its `next`: the rest of this answer, or else the API's next page.
pub(super) async fn add_next(call: &mut Call) {
    let Call { context, tool, arguments, options, output, page, cutoff, resume_at, .. } = call;
    let (context, tool, arguments) = (&*context, &*tool, &*arguments);
    let here = context.continuation.as_deref().cloned().unwrap_or_default();
    let call = |mut arguments: Arguments, continuation: Continuation| {
        let token = continuation.write(&arguments, seal(context, tool));
        if let Some(fields) = &options.given_fields {
            arguments.set(FIELDS, Raw(fields));
        }
        if let Some(name) = tool.definition().resume.get() {
            arguments.insert(name, &token.into());
        }
        arguments
    };
    let resumed =
        |at| call(arguments.clone(), Continuation { cut: Some(at), ..here.clone() }).into();

    output.note.next = None;
    if options.is_resumable {
        output.note.rest = cutoff.record_rest.map(resumed);
        output.note.next = cutoff.next.map(resumed);
    }
    let pager = page.as_ref().map(|page| Pager::new(context, tool, arguments, page));
    // A program reads its pages at once, but a model may change the list between two of them.
    let may_have_moved = !context.is_whole && resume_at.is_none();
    if let Some(pager) = pager.as_ref().filter(|_| may_have_moved)
        && output.note.get(CHANGED).is_none()
        && pager.has_moved().await
    {
        let remark = "The page before has changed, so records may be missed or repeated.";
        output.note.say(CHANGED, remark);
    }
    // While a part of this page is unread, the API's next page would skip it. The rest of a single
    // record leads to no next page either.
    if cutoff.next.is_some() || resume_at.is_some_and(|from| from.is_one_record) {
        return;
    }
    let step = match (output.step.take(), &pager) {
        // A handler passed on its own request's answer.
        (Some(step), _) => *step,
        (None, Some(pager)) => step::decide(pager).await,
        (None, None) => return,
    };
    let next = match &step {
        Step::End => Ok(None),
        Step::Doubt(why) => Err(why.clone()),
        Step::Next(..) if tool.definition().resume.is_empty() => {
            Err("There are more records, but this tool is no read, and has no paging rule.".into())
        }
        Step::Next(changes, continuation) => match tool.check(changed(arguments, changes)).await {
            Ok(next) => Some(call(next, *continuation.clone()))
                .filter(|next| next.size() <= arguments.size() + LONGEST_STEP)
                .map(Some)
                .ok_or("There are more records, but the API's cursor is over 12 KiB.".into()),
            Err(refusal) => {
                let why = abridged(&refusal.message, 500);
                Err(format!("The next page is one that this tool refuses: {why}"))
            }
        },
    };
    match next {
        Ok(next) => output.note.next = next.map(Box::new),
        Err(why) => output.note.say(INCOMPLETE, why),
    }
    output.step = Some(Box::new(step));
}

/// Drops a `next` that a handler passed on from another tool, since its own tool cannot use it.
pub fn without_foreign_next(mut output: Output) -> Output {
    if output.step.is_none() && output.note.next.take().is_some() {
        output.note.say(INCOMPLETE, "There are more records, which this tool has no way to reach.");
    }
    output
}

/// Signs a continuation's query, so that it is good only for one caller, tool and set of arguments.
pub(super) fn seal(context: &Context, tool: &Tool) -> impl Fn(u64, &str) -> Hmac<Sha256> {
    |arguments, query| {
        context.engine.mac([
            b"_resume".as_slice(),
            context.principal.account(),
            tool.name().as_bytes(),
            tool.definition().endpoint.as_bytes(),
            &arguments.to_be_bytes(),
            query.as_bytes(),
        ])
    }
}

#[cfg(test)]
mod tests;
