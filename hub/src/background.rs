//! Keeps long work off the threads that serve agents. Each of those has many connections, and no
//! other thread takes them over while it computes.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::task::JoinSet;
use toolsmith_runtime::{Answering, Arguments, Backend, Context, Tool};

use crate::error::{Error, Result};

/// The program's multi-threaded runtime.
#[derive(Clone)]
pub(crate) struct Background(Handle);

impl Background {
    /// For the code that starts the hub, which runs on that runtime.
    pub(crate) fn current() -> Self {
        Self(Handle::current())
    }

    /// Dropping this ends `work`.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Result<T> {
        let mut task = JoinSet::new();
        task.spawn_on(work, &self.0);
        task.join_next().await.and_then(Result::ok).ok_or_else(|| Error::internal("a task failed"))
    }

    /// `backend`, with each of its calls run here.
    pub(crate) fn running(&self, backend: Arc<dyn Backend>) -> Arc<dyn Backend> {
        Arc::new(InBackground(self.clone(), backend))
    }
}

struct InBackground(Background, Arc<dyn Backend>);

impl Backend for InBackground {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> Answering<'a> {
        let backend = Arc::clone(&self.1);
        let (context, tool, arguments) = (context.clone(), tool.clone(), arguments.clone());
        let call = async move { backend.call(&context, &tool, &arguments).await };
        Box::pin(async { self.0.run(call).await? })
    }
}
