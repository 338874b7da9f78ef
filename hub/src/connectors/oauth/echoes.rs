//! Keeps a grant's other secrets out of an answer. The runtime knows only the token that it sends, and
//! an API that is its own issuer may also quote the refresh token.

use std::cell::RefCell;
use std::sync::Arc;

use toolsmith_runtime::{Answering, Arguments, Backend, Context, Tool};

use super::tokens::Token;
use crate::connectors::Auth;

tokio::task_local! {
    /// The secrets of each grant that the running call has used.
    static USED: RefCell<Vec<String>>;
}

/// Has the running call's answer scrubbed of all of this token's grant.
pub(in crate::connectors) fn note(token: &Token) {
    USED.try_with(|used| used.borrow_mut().extend_from_slice(&token.secrets)).ok();
}

/// The same backend, whose answers lack what was noted during their call.
pub(in crate::connectors) fn hidden(auth: &Auth, backend: Arc<dyn Backend>) -> Arc<dyn Backend> {
    if auth.is_oauth() { Arc::new(Hiding(backend)) } else { backend }
}

struct Hiding(Arc<dyn Backend>);

impl Backend for Hiding {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(USED.scope(RefCell::default(), async move {
            let answer = self.0.call(context, tool, arguments).await?;
            Ok(answer.hiding(&USED.with(RefCell::take).into_iter().collect()))
        }))
    }
}
