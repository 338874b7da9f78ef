//! Lets a program hold back one caller's calls until they are approved by its own means. A catalog's
//! `confirm` asks through the client instead, and is the same for every caller.

use std::sync::Arc;

use super::Call;
use crate::json::Raw;
use crate::{Arguments, Caller, Context, Digest, Pending, Refusal, Tool};

/// What an approved call may do with the calls that it makes, as its [`Approver`] describes that.
pub type Approval = Arc<[Digest]>;

/// Decides whether a caller's calls may go. [`Caller::approved_by`] sets one.
pub trait Approver: Send + Sync + 'static {
    /// Decides on a client's own call, whose arguments have been checked. A runner's call comes here
    /// as the call that it stands for. `None` lets a call go that needs no approval.
    fn approve<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> Pending<'a, Result<Option<Approval>, Refusal>>;

    /// Decides on a call that a script makes, from the script's own approval. Nobody can be asked
    /// by then, because the script would be sent again, and would repeat its work.
    fn approve_inner(
        &self,
        context: &Context,
        tool: &Tool,
        outer: Option<&Approval>,
    ) -> Result<(), Refusal>;
}

/// Whose call a context is for.
#[derive(Clone)]
pub(crate) enum Origin {
    Client,
    /// Another call makes it, which had this approval.
    Inner(Option<Approval>),
}

impl Caller {
    /// Sets who decides whether each of its calls may go.
    #[must_use]
    pub fn approved_by(self, approver: Arc<dyn Approver>) -> Self {
        self.with_extension(approver)
    }
}

impl Call {
    pub(super) async fn require_approval(&mut self) -> Result<(), Refusal> {
        let Self { context, tool, arguments, resume_token, .. } = self;
        if tool.forwards() {
            return Ok(());
        }
        let approval = match (context.caller().extension::<Arc<dyn Approver>>(), &context.origin) {
            (None, Origin::Inner(_)) => return Ok(()),
            (None, Origin::Client) => None,
            (Some(approver), Origin::Inner(outer)) => {
                return approver.approve_inner(context, tool, outer.as_ref());
            }
            (Some(approver), Origin::Client) => {
                // `_resume` changes the request, so it is a part of what is approved.
                let resumed = resume_token.as_deref().map(|token| {
                    let mut all = arguments.clone();
                    all.set(&tool.definition().resume, Raw(token));
                    all
                });
                approver.approve(context, tool, resumed.as_ref().unwrap_or(arguments)).await?
            }
        };
        context.origin = Origin::Inner(approval);
        Ok(())
    }
}
