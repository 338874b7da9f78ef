//! Puts a server together, and refuses one that is contradictory or unsafe.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use axum::Router;
use serde::de::DeserializeOwned;

use super::settings::{Settings, rest};
use crate::backends::handlers::{self, Handled, Handler};
use crate::backends::rest::{Client, RestApi};
use crate::backends::{Call, CatalogBuilder, NewTool};
use crate::edge::auth::{AnyAuthenticate, AuthSettings, Gate};
use crate::edge::{Authenticate, Server, ServerParts};
use crate::engine::files::Folder;
use crate::engine::{Catalog, Limits, Output, Refusal, StartError, Tool};
use crate::tables::Api;
use crate::typed::ToolArguments;

/// Made by [`Server::builder`].
#[must_use]
pub struct Builder {
    api: Api,
    settings: Settings,
    base_url: Option<String>,
    app: Option<Router>,
    authenticate: Option<Box<dyn AnyAuthenticate>>,
    added: Vec<(NewTool, Handler)>,
    handlers: Vec<(&'static str, Handler)>,
}

impl Server {
    /// Starts to build a server for a generated crate's `API`.
    pub fn builder(api: &Api) -> Builder {
        Builder {
            api: api.clone(),
            settings: Settings::default(),
            base_url: None,
            app: None,
            authenticate: None,
            added: Vec::new(),
            handlers: Vec::new(),
        }
    }
}

impl Builder {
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
        Self { app: Some(app), ..self }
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
        self.handlers.push((T::NAME, handlers::typed(handler)));
        self
    }

    /// Adds a tool that is not in the document.
    pub fn add<T, F, R>(mut self, tool: NewTool, handler: F) -> Self
    where
        T: DeserializeOwned,
        F: Fn(T, Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Output, Refusal>> + Send + 'static,
    {
        self.added.push((tool, handlers::typed(handler)));
        self
    }

    /// Checks the configuration, and makes the server. It opens no connection.
    pub fn build(mut self) -> Result<Server, StartError> {
        self.settings.base_url = self.settings.base_url.or(self.base_url.take());
        let endpoint = self.settings.endpoint(self.settings.engine(&self.api)?, &self.api)?;
        let sockets = Client::new(&self.settings)?;
        let client = self.app.take().map_or_else(|| sockets.clone(), Client::of_app);
        // Read once, since its file may be a pipe.
        let api_key = self.settings.own_credential()?;
        let deployment = rest::deployment(
            &self.api,
            &self.settings,
            api_key.as_ref(),
            client,
            Some(endpoint.site()),
        )?;
        let rest = RestApi(deployment.into());
        let catalog = self.catalog(&rest, endpoint.engine().limits())?;

        let (api, settings) = (&self.api, &self.settings);
        let auth = AuthSettings {
            api,
            lookup: settings.lookup(api),
            oauth: settings.oauth(api)?,
            oauth_client_secret: settings.oauth_secret()?,
            api_key,
            site: endpoint.site(),
            rest: &rest,
            client: &sockets,
            shares_folder: settings.files.is_some(),
            timeout: endpoint.engine().limits().timeout(),
        };
        let gate = Gate::new(auth, self.authenticate)?;
        let document = settings.document(api)?;
        Ok(Server(Arc::new(ServerParts { catalog, endpoint, gate, rest, document })))
    }

    /// The document's tools, with the app's handlers and the tools that it adds.
    fn catalog(&mut self, rest: &RestApi, limits: &Limits) -> Result<Catalog, StartError> {
        let api = &self.api;
        let folder =
            self.settings.files.as_deref().map(|path| Folder::open(path, limits.file_bytes));
        let folder = folder.transpose()?;
        let with_folder = |tool: Tool| tool.changed(|parts| parts.folder.clone_from(&folder));
        let mut tools: Vec<_> = rest.tools().into_iter().map(with_folder).collect();
        let plain_tools: Arc<[Tool]> = tools.as_slice().into();
        let backend =
            |handler| Arc::new(Handled { handler, plain_tools: Arc::clone(&plain_tools) });
        let mut handled = HashSet::new();
        for (name, handler) in self.handlers.drain(..) {
            let position = api.position(name).ok_or_else(|| {
                StartError::new(format!(
                    "a handler is for `{name}`, which is not a tool of this API"
                ))
            })?;
            if !handled.insert(position) {
                return Err(StartError::new(format!("the tool `{name}` has two handlers")));
            }
            let tool = plain_tools[position].clone();
            tools[position] = tool.changed(|parts| parts.backend = backend(handler));
        }

        let mut catalog = CatalogBuilder::of_api(api).tools(tools);
        let knows_callers =
            self.authenticate.is_some() || api.lookup.is_some() || api.oauth.is_some();
        for (new, handler) in self.added.drain(..) {
            let tool = new.into_tool(backend(handler), knows_callers)?;
            let tool = tool.changed(|parts| parts.error_template = api.error_template.clone());
            catalog = catalog.tools([with_folder(tool)]).reindexed();
        }
        if let Some(count) = self.settings.search_above.or(api.search_above) {
            catalog = catalog.search_above(usize::try_from(count).unwrap_or(usize::MAX));
        }
        let confirm = &self.settings.confirm;
        catalog = catalog.confirm(if confirm.is_empty() { &api.confirm } else { confirm });
        catalog.scripts(self.settings.scripts.unwrap_or(api.scripts.into())).build()
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("name", &self.api.name).finish_non_exhaustive()
    }
}
