//! Puts a server together, and refuses one that is contradictory or unsafe.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use axum::Router;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::handlers::{self, Handler};
use super::{Call, Core, NewTool, Server};
use crate::access::{AnyAuthenticate, Authenticate, Gate, RateLimits};
use crate::output::Output;
use crate::refusal::Refusal;
use crate::search;
use crate::settings::{Resolved, Settings, StartError};
use crate::tables::Api;
use crate::transport::Endpoint;
use crate::typed::ToolArguments;
use crate::upstream::{Clients, Upstream};

/// Made by [`Server::builder`].
#[must_use]
pub struct Builder {
    api: Api,
    settings: Settings,
    base_url: Option<String>,
    app: Option<Router>,
    authenticate: Option<Box<dyn AnyAuthenticate>>,
    client: Option<reqwest::Client>,
    added: Vec<NewTool>,
    handlers: Vec<(String, Handler)>,
    fallback: Option<Handler>,
    records_calls: bool,
}

impl Builder {
    pub(super) fn new(api: &Api) -> Self {
        Self {
            api: api.clone(),
            settings: Settings::default(),
            base_url: None,
            app: None,
            authenticate: None,
            client: None,
            added: Vec::new(),
            handlers: Vec::new(),
            fallback: None,
            records_calls: true,
        }
    }

    /// Sets the deploy-time settings.
    pub fn settings(self, settings: Settings) -> Self {
        Self { settings, ..self }
    }

    /// Sets the API's URL, unless the settings give one. For an embedded server it may be a path alone.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        Self { base_url: Some(url.into()), ..self }
    }

    /// Sends every call through this router and its middleware, in process.
    pub fn embed(self, app: Router) -> Self {
        // Turns the app's handlers into routes once, and not on each request.
        Self { app: Some(app.with_state(())), ..self }
    }

    /// Lets the app say who a caller is, in place of `[auth]`.
    pub fn authenticate(self, authenticate: impl Authenticate) -> Self {
        Self { authenticate: Some(Box::new(authenticate)), ..self }
    }

    /// Answers one tool with `handler`, once the caller is allowed and the arguments are checked.
    /// To wrap the tool and not replace it, use [`Call::send`].
    pub fn handle<T, F, R>(mut self, handler: F) -> Self
    where
        T: ToolArguments,
        F: Fn(T, Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Output, Refusal>> + Send + 'static,
    {
        self.handlers.push((T::NAME.to_owned(), handlers::typed(handler)));
        self
    }

    /// Adds a tool that is not in the document.
    pub fn add<T, F, R>(mut self, tool: NewTool, handler: F) -> Self
    where
        T: DeserializeOwned,
        F: Fn(T, Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Output, Refusal>> + Send + 'static,
    {
        self.handlers.push((tool.name().to_owned(), handlers::typed(handler)));
        self.added.push(tool);
        self
    }

    /// Answers every tool with `handler`. The tools are another server's, which has the last word
    /// on their arguments: a schema that does not compile checks nothing.
    #[doc(hidden)]
    pub fn handle_all<F, R>(self, handler: F) -> Self
    where
        F: Fn(Map<String, Value>, Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Output, Refusal>> + Send + 'static,
    {
        Self {
            fallback: Some(Box::new(move |arguments, call| Box::pin(handler(arguments, call)))),
            ..self
        }
    }

    /// Sends with this client, which must follow no redirects.
    #[doc(hidden)]
    pub fn client(self, client: reqwest::Client) -> Self {
        Self { client: Some(client), ..self }
    }

    /// For a server that works behind another, which already logs and counts each call.
    #[doc(hidden)]
    pub fn unrecorded(self) -> Self {
        Self { records_calls: false, ..self }
    }

    /// Checks the configuration, and makes the server. It opens no connection.
    pub fn build(mut self) -> Result<Server, StartError> {
        let knows_callers =
            self.authenticate.is_some() || self.api.lookup.is_some() || self.api.oauth.is_some();
        let api = with_tools(self.api, self.added, knows_callers)?;
        self.settings.base_url = self.settings.base_url.or(self.base_url);
        let mut settings =
            Resolved::new(&api, &self.settings, self.app.is_some(), self.fallback.is_none())?;
        let mut handlers = HashMap::new();
        for (name, handler) in self.handlers {
            let position = api.position(&name).ok_or_else(|| {
                StartError::new(format!(
                    "a handler is for `{name}`, which is not a tool of this API"
                ))
            })?;
            if handlers.insert(position, handler).is_some() {
                return Err(StartError::new(format!("the tool `{name}` has two handlers")));
            }
        }
        let clients = self.client.map_or_else(
            || Clients::trusting(std::mem::take(&mut settings.private_roots)),
            Clients::only,
        );
        let clients = Arc::new(clients);
        let core = Core {
            gate: Gate::new(&api, &settings, &clients, self.authenticate)?,
            upstream: Upstream { clients, app: self.app, timeout: settings.limits.timeout },
            rates: RateLimits::new(&settings)?,
            handlers,
            fallback: self.fallback,
            records_calls: self.records_calls,
            checkers: api.tools.iter().map(|_| OnceLock::new()).collect(),
            search_checkers: Default::default(),
            every_tool: OnceLock::new(),
            settings,
            api,
        };
        Ok(Server { endpoint: Arc::new(Endpoint::new(Arc::new(core))) })
    }
}

fn with_tools(api: Api, added: Vec<NewTool>, knows_callers: bool) -> Result<Api, StartError> {
    if added.is_empty() {
        return Ok(api);
    }
    let mut tools = api.tools.to_vec();
    for new in added {
        let tool = new.into_row(knows_callers)?;
        match tools.binary_search_by(|other| other.name.cmp(&tool.name)) {
            Ok(_) => {
                return Err(StartError::new(format!(
                    "there is already a tool named `{}`",
                    tool.name
                )));
            }
            Err(position) => tools.insert(position, tool),
        }
    }
    Ok(Api { index: search::build_index(&tools), tools: tools.into(), ..api })
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("name", &self.api.name).finish_non_exhaustive()
    }
}
