//! An app's own code behind a tool.

mod new_tool;

pub use new_tool::NewTool;
use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;

use toolsmith_engine::{
    Answering, Arguments, Backend, Caller, Context, Output, Refusal, Tool, paging,
};
use toolsmith_rest::Failure;
use toolsmith_tables::typed::ToolArguments;

pub(crate) type Handler = Box<
    dyn Fn(&Arguments, Call) -> Result<BoxFuture<'static, Result<Output, Refusal>>, Refusal>
        + Send
        + Sync,
>;

pub(crate) fn typed<T, F, R>(handler: F) -> Handler
where
    T: DeserializeOwned,
    F: Fn(T, Call) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Output, Refusal>> + Send + 'static,
{
    Box::new(move |arguments, call| Ok(Box::pin(handler(arguments.deserialize()?, call))))
}

/// The backend of a tool that has a handler.
pub(crate) struct Handled {
    pub handler: Handler,
    /// The document's tools as they are without handlers, sorted by name.
    pub plain_tools: Arc<[Tool]>,
}

impl Backend for Handled {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            let plain_tools = Arc::clone(&self.plain_tools);
            let call = Call { context: context.clone().whole(), tool: tool.clone(), plain_tools };
            let handled = (self.handler)(arguments, call)?;
            // The timer runs a little past the deadline, so that a handler can see its own request
            // time out.
            let timeout = context.limits().timeout();
            match tokio::time::timeout_at((context.deadline() + timeout / 10).into(), handled).await
            {
                Ok(outcome) => Ok(paging::without_foreign_next(outcome?).into()),
                Err(_) => Err(Failure::Timeout(timeout).refusal(tool.is_idempotent())),
            }
        })
    }
}

/// The call that a handler is answering.
#[derive(Clone)]
pub struct Call {
    context: Context,
    tool: Tool,
    plain_tools: Arc<[Tool]>,
}

impl Call {
    /// Who is calling.
    pub fn caller(&self) -> &Caller {
        self.context.caller()
    }

    /// The name of the tool that was called.
    pub fn tool_name(&self) -> &str {
        self.tool.name()
    }

    /// Sends a tool's REST request with the caller's credential, past any handler. It may be this
    /// tool or another that the caller may use. An error of the API's is an `Ok` with `is_error`.
    ///
    /// The caller's `Idempotency-Key` goes only with this tool's own request.
    pub async fn send<T: ToolArguments>(&self, arguments: &T) -> Result<Output, Refusal> {
        let position = self.plain_tools.binary_search_by(|tool| tool.name().cmp(T::NAME)).ok();
        let position = position.filter(|_| self.context.view().tool(T::NAME).is_some());
        let tool = &self.plain_tools[position.ok_or_else(|| Refusal::no_such_tool(T::NAME))?];
        self.context.call_within(&self.tool, tool, Arguments::from_serialize(arguments)?).await
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call")
            .field("tool", &self.tool_name())
            .field("caller", self.caller())
            .finish()
    }
}
