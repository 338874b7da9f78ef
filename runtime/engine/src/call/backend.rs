//! The engine's one seam to whatever answers a tool.

use crate::{Answer, Arguments, Context, Pending, Refusal, Tool};

/// A backend's answer, to be awaited.
pub type Answering<'a> = Pending<'a, Result<Answer, Refusal>>;

/// Answers the calls of a tool.
pub trait Backend: Send + Sync + 'static {
    /// Runs once the caller is allowed, the call is counted and the arguments fit the tool's schema.
    /// It must end by [`Context::deadline`]. The future is dropped if the client goes away.
    ///
    /// A [`Refusal`] is shown as it is. One that quotes another party goes into an [`Answer`], which
    /// is scrubbed.
    fn call<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> Answering<'a>;
}
