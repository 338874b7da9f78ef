//! The server of one API: its catalog, behind one endpoint and one gate.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use tokio::sync::watch;

use super::Endpoint;
use super::auth::Gate;
use toolsmith_engine::{Arguments, Caller, Catalog, Context, Credential, Output, Refusal};
use toolsmith_rest::RestApi;
use toolsmith_tables::Blob;
use toolsmith_tables::typed::ToolArguments;

/// An MCP server for one API. Clones share it.
#[derive(Clone)]
pub struct Server(pub(crate) Arc<ServerParts>);

pub(crate) struct ServerParts {
    pub catalog: Catalog,
    pub endpoint: Endpoint,
    pub gate: Gate,
    pub rest: RestApi,
    /// The answer to `/openapi.json`. Empty turns the route off.
    pub document: Blob,
}

/// Holds the server that the latest reload built, or `None` before the first reload.
pub(crate) type Reloads = watch::Receiver<Option<Server>>;

impl Server {
    /// This server, or the last one that a reload made of it.
    pub(crate) fn latest(&self) -> Self {
        let reloaded = self.0.endpoint.0.reloads.get().and_then(|latest| latest.borrow().clone());
        reloaded.unwrap_or_else(|| self.clone())
    }

    /// The context in which `caller` calls tools with no transport. A caller that has no credential
    /// is lent the server's own.
    pub fn context(&self, caller: &Caller) -> Context {
        let credential = caller.held_credential().or(self.0.gate.own_credential.as_ref());
        let caller = caller.clone().holding(credential.cloned());
        self.0.endpoint.engine().context(&self.0.catalog, caller)
    }

    /// Calls a tool as `caller`, with no transport. The caller's rights and limits apply.
    pub async fn call(&self, caller: &Caller, name: &str, arguments: Value) -> Output {
        self.call_with(caller, name, &arguments).await
    }

    /// [`call`](Self::call), with a generated struct as the arguments.
    pub async fn call_typed<T: ToolArguments>(&self, caller: &Caller, arguments: &T) -> Output {
        self.call_with(caller, T::NAME, arguments).await
    }

    fn call_with(
        &self,
        caller: &Caller,
        name: &str,
        arguments: &impl Serialize,
    ) -> impl Future<Output = Output> {
        let (context, arguments) = (self.context(caller), Arguments::from_serialize(arguments));
        async move {
            match arguments {
                Ok(arguments) => context.call(name, arguments).await.into_result(),
                Err(refusal) => context.refuse(refusal),
            }
        }
    }

    /// The request that a call would send with the server's own credential, which is redacted.
    /// Nothing is sent.
    pub fn preview(
        &self,
        name: &str,
        arguments: Arguments,
    ) -> Result<http::Request<Vec<u8>>, Refusal> {
        let credential = self.0.gate.own_credential.as_ref().map(Credential::redacted);
        let context = self.context(&Caller::unrestricted().holding(credential));
        let tool = context.view().tool(name).ok_or_else(|| Refusal::no_such_tool(name))?;
        let arguments = tool.validate(arguments)?;
        self.0.rest.preview(&context, name, &arguments)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("catalog", &self.0.catalog).finish_non_exhaustive()
    }
}
