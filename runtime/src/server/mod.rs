//! A server: the tables, with what it takes to answer calls from them.

mod builder;
mod call;
mod handlers;
mod listing;
mod prompts;
mod resources;

use std::collections::HashMap;
use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use http::HeaderMap;
use serde_json::Value;

use crate::access::{Caller, Credential, Gate, Known, RateLimits};
use crate::arguments::Checker;
use crate::encode::Arguments;
use crate::output::Output;
use crate::refusal::Refusal;
use crate::settings::Resolved;
use crate::tables::Api;
use crate::transport::Endpoint;
use crate::typed::ToolArguments;
use crate::upstream::Upstream;
use crate::visible::Visible;
pub use builder::Builder;
use handlers::Handler;
pub use handlers::{Call, NewTool};
pub(crate) use resources::ResourceError;

/// An MCP server for one API. Clones share it.
#[derive(Clone)]
pub struct Server {
    pub(crate) endpoint: Arc<Endpoint>,
}

/// All of a server but its transport.
pub(crate) struct Core {
    pub api: Api,
    pub settings: Resolved,
    pub gate: Gate,
    pub upstream: Upstream,
    rates: RateLimits,
    /// By the tool's position.
    handlers: HashMap<usize, Handler>,
    /// Answers for every tool that has no handler of its own.
    fallback: Option<Handler>,
    records_calls: bool,
    /// One for each tool, compiled on its first call.
    checkers: Box<[OnceLock<Box<Checker>>]>,
    /// The same for search, and for each runner.
    search_checkers: [OnceLock<Box<Checker>>; 4],
    every_tool: OnceLock<Visible>,
}

impl Core {
    /// Whether it holds a credential of its own, and does not ask who is calling.
    pub(crate) fn lends_credential(&self) -> bool {
        matches!(self.gate, Gate::Open)
            && (self.settings.api_key.is_some() || !self.settings.fixed_credentials.is_empty())
    }
}

/// What a call takes from the MCP request that carried it.
#[derive(Clone, Debug)]
pub(crate) struct Context {
    pub known: Arc<Known>,
    /// The headers that go on to the API.
    pub forwarded: HeaderMap,
    pub peer: Option<SocketAddr>,
}

impl Context {
    pub(crate) fn of(known: Arc<Known>) -> Self {
        Self { known, forwarded: HeaderMap::new(), peer: None }
    }
}

impl Server {
    /// Starts to build a server for a generated crate's `API`.
    pub fn builder(api: &Api) -> Builder {
        Builder::new(api)
    }

    pub(crate) fn core(&self) -> &Arc<Core> {
        &self.endpoint.core
    }

    /// Calls a tool as `caller`, with no transport. The caller's rights and limits apply.
    pub async fn call(&self, caller: &Caller, name: &str, arguments: Value) -> Output {
        let core = self.core();
        let mut caller = caller.clone();
        caller.credential = caller.credential.or_else(|| core.settings.api_key.clone());
        let context = Context::of(Arc::new(Known::new(caller)));
        let called = async {
            core.call(context, name, as_arguments(arguments)?)
                .await
                .ok_or_else(|| Refusal::no_such_tool(name))
        };
        called.await.unwrap_or_else(|refusal| core.refuse(refusal))
    }

    /// [`call`](Self::call), with a generated struct as the arguments.
    pub async fn call_typed<T: ToolArguments>(&self, caller: &Caller, arguments: &T) -> Output {
        match to_value(arguments) {
            Ok(arguments) => self.call(caller, T::NAME, arguments).await,
            Err(refusal) => self.core().refuse(refusal),
        }
    }

    /// The request that a call would send, with no secret in it.
    #[doc(hidden)]
    pub fn preview(&self, name: &str, arguments: Value) -> Result<http::Request<Vec<u8>>, Refusal> {
        let core = self.core();
        let position = core.api.position(name).ok_or_else(|| Refusal::no_such_tool(name))?;
        let caller = Caller {
            credential: core.settings.api_key.as_ref().map(Credential::redacted),
            ..Caller::unrestricted()
        };
        let arguments = core.check(position, as_arguments(arguments)?)?;
        let request = core.encode(
            &Context::of(Arc::new(Known::new(caller))),
            &core.api.tools[position],
            &arguments,
        )?;
        let mut shown = http::Request::new(request.body.to_vec());
        *shown.method_mut() = request.method;
        *shown.uri_mut() =
            request.url.parse().map_err(|_| Refusal::invalid("The URL is too long."))?;
        *shown.headers_mut() = request.headers;
        Ok(shown)
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("name", &self.core().api.name).finish_non_exhaustive()
    }
}

fn to_value(arguments: &impl serde::Serialize) -> Result<Value, Refusal> {
    serde_json::to_value(arguments)
        .map_err(|error| Refusal::invalid(format!("The arguments are not JSON: {error}")))
}

fn as_arguments(value: Value) -> Result<Arguments, Refusal> {
    match value {
        Value::Object(arguments) => Ok(arguments),
        Value::Null => Ok(Arguments::new()),
        _ => Err(Refusal::invalid("The arguments must be an object.")),
    }
}
