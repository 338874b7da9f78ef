//! Finds out whether a list goes on, and with which arguments.
//!
//! `page` and `signs` read an answer, `step` decides, and `probe` asks the API what the answer leaves
//! open. The server keeps no state. What one call must tell the next travels in `next`, as the tool's own
//! arguments and a [`Continuation`].

mod link;
mod page;
mod probe;
mod signs;
mod slots;
mod step;
mod walk;
mod whole;

use hmac::Hmac;
use serde_json::Value;
use sha2::Sha256;

use crate::call::Call;
pub use crate::continuation::Change;
use crate::continuation::{Continuation, Step, digest};
use crate::json::Raw;
pub use crate::output::{CHANGED, INCOMPLETE};
use crate::{Arguments, Context, Output, Tool, abridged};
pub(crate) use page::Page;
pub use slots::changed;
use toolsmith_tables::paging::Name;
use toolsmith_tables::{FIELDS, Paging, Slot};
use walk::Walk;
pub use whole::{Rest, Seen, page_of};

/// The most bytes that a step may add to a call's arguments. A model must copy them.
const LONGEST_STEP: usize = 12 << 10;

/// The rule of a tool whose document says nothing about pages.
static UNDECLARED: Paging = Paging::EMPTY;

/// A backend that can turn a next URL into its tool's own request.
pub trait Links: Send + Sync {
    /// What differs between the request for these arguments and the one for `url`. The error ends
    /// the sentence "The API's next URL …".
    fn follow(
        &self,
        context: &Context,
        tool: &Tool,
        arguments: &Arguments,
        url: &str,
    ) -> Result<Followed, String>;
}

pub(crate) const NO_LINKS: &str = "is not a request that this tool can make";

/// A next URL, as a call.
#[derive(Debug, Default)]
pub struct Followed {
    pub changes: Vec<Change>,
    /// The parameters that are no argument of the tool.
    pub query: Vec<(String, String)>,
}

impl Followed {
    fn to(change: Change) -> Self {
        Self { changes: vec![change], query: Vec::new() }
    }
}

/// The rule of another server's tool: its own cursor, if it has one.
pub(crate) fn of_foreign(input_schema: &Value) -> Option<Paging> {
    let mut arguments = input_schema["properties"].as_object()?.iter();
    let (name, schema) = arguments.find(|(name, _)| Name::new(name).is_cursor())?;
    let slot = Slot { path: [name].into_iter().collect(), text: schema["type"] != "integer" };
    Some(Paging { cursor: Some(slot), ..Paging::EMPTY })
}

/// Gives the note its `next`: the rest of this answer, or else the API's next page.
pub(crate) async fn add_next(call: &mut Call) {
    let Call { context, tool, arguments, wanted, output, page, stop, .. } = call;
    let (context, tool, arguments) = (&*context, &*tool, &*arguments);
    let here = context.continuation.as_deref().cloned().unwrap_or_default();
    let call = |mut arguments: Arguments, continuation: Continuation| {
        let token = continuation.write(&arguments, seal(context, tool));
        if let Some(fields) = &wanted.given_fields {
            arguments.set(FIELDS, Raw(fields));
        }
        if let Some(name) = tool.definition().resume.get() {
            arguments.insert(name, &token.into());
        }
        arguments
    };
    let resumed = |at| call(arguments.clone(), Continuation { cut: Some(at), ..here.clone() });

    output.note.next = None;
    if wanted.is_resumable {
        output.note.rest = stop.aside.map(resumed);
        output.note.next = stop.next.map(resumed);
    }
    let walk = page.as_ref().map(|page| Walk::new(context, tool, arguments, page));
    // A program reads its pages at once. A model may change the list between two.
    let may_have_moved = !context.is_whole && wanted.resume.is_none();
    if let Some(walk) = walk.as_ref().filter(|_| may_have_moved)
        && output.note.get(CHANGED).is_none()
        && walk.has_moved().await
    {
        output
            .note
            .say(CHANGED, "The page before has changed, so records may be missed or repeated.");
    }
    // The API's next page would skip what was cut, and one record's text leads to no page.
    if stop.next.is_some() || wanted.resume.is_some_and(|from| from.is_aside) {
        return;
    }
    let step = match (output.step.take(), &walk) {
        // A handler passed on its own request's answer.
        (Some(step), _) => *step,
        (None, Some(walk)) => step::decide(walk).await,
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
        Ok(next) => output.note.next = next,
        Err(why) => output.note.say(INCOMPLETE, why),
    }
    output.step = Some(Box::new(step));
}

/// A handler may pass on the answer of another tool, whose `next` is of no use to its own.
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
