//! Puts a server together, and refuses one that is contradictory or unsafe.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use axum::Router;
use serde::de::DeserializeOwned;

use super::{Scripts, Settings, optional};
use crate::edge::auth::{App, Gate, LoopbackRule, Passthrough};
use crate::edge::{Authenticate, Endpoint, Server, ServerParts};
use crate::handlers::{self, Call, Handled, Handler, NewTool};
use crate::sandbox::Sandbox;
use toolsmith_engine::files::Folder;
use toolsmith_engine::{
    Authenticator, Catalog, CatalogBuilder, CredentialSource, Engine, Output, Refusal, StartError,
    Tool,
};
use toolsmith_rest::{Client, RestApi};
use toolsmith_tables::Api;
use toolsmith_tables::typed::ToolArguments;

/// Made by [`Server::builder`].
#[must_use]
pub struct Builder {
    api: Api,
    settings: Settings,
    base_url: Option<String>,
    app: Option<Router>,
    authenticator: Option<Arc<dyn Authenticator>>,
    credentials: Option<Arc<dyn CredentialSource>>,
    added: Vec<(NewTool, Handler)>,
    handlers: Vec<(&'static str, Handler)>,
    /// On a reload, the running server's endpoint, whose limits and counts carry over.
    pub(super) endpoint: Option<Endpoint>,
}

impl Server {
    /// Starts to build a server for a generated crate's `API`.
    pub fn builder(api: &Api) -> Builder {
        Builder {
            api: api.clone(),
            settings: Settings::default(),
            base_url: None,
            app: None,
            authenticator: None,
            credentials: None,
            added: Vec::new(),
            handlers: Vec::new(),
            endpoint: None,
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
        self.authenticator(App(authenticate))
    }

    /// [`authenticate`](Self::authenticate), for one that brings its own routes and challenge.
    pub fn authenticator(self, authenticator: impl Authenticator) -> Self {
        Self { authenticator: Some(Arc::new(authenticator)), ..self }
    }

    /// Asks `source` for each call's credential, in place of the one that the caller presented.
    pub fn credentials(self, source: impl CredentialSource) -> Self {
        Self { credentials: Some(Arc::new(source)), ..self }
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
        let endpoint = match self.endpoint.take() {
            Some(running) => running,
            None => {
                let engine = Engine::new(self.settings.engine(&self.api)?)?;
                Endpoint::new(&engine, self.settings.endpoint(&self.api)?)?
            }
        };
        let sockets = Client::new(&self.settings)?;
        let mut config = self.settings.rest(&self.api)?;
        let public_url = endpoint.site().public_url.as_ref();
        config.app_origin = public_url.map(|url| url.origin().ascii_serialization());
        if let Some(credentials) = &mut config.client_credentials {
            // The issuer is not the embedding app.
            credentials.client = Some(sockets.clone());
        }
        let own_key = config.own_key.clone();
        let client = self.app.take().map_or_else(|| sockets.clone(), Client::of_app);
        config.source = self.credentials.clone();
        let rest = RestApi::new(&self.api, config, &client)?;
        let sourced = self.credentials.as_ref().map(|_| "the app's `CredentialSource`");
        let lent = rest.lent_credential().or(sourced).map(str::to_owned);
        let catalog = self.catalog(&rest, &endpoint)?;

        let (api, settings) = (&self.api, &self.settings);
        if sourced.is_some() && settings.sign_in.is_on(api) {
            let why = "both the app and the sign-in say what the API is sent: remove one";
            return Err(StartError::new(why));
        }
        let configured = optional::authenticator(
            api,
            settings,
            &endpoint,
            &rest,
            own_key.as_ref(),
            &sockets,
            &mut self.authenticator,
        )?;
        let authenticator = match (configured, self.authenticator) {
            (Some(_), Some(_)) => {
                let why = "both the app and `[auth]` say who the caller is: remove one";
                return Err(StartError::new(why));
            }
            (configured, app) => configured.or(app),
        };
        let loopback_rule = match lent {
            _ if settings.files.is_some() => LoopbackRule::SharesFolder,
            Some(lent) if authenticator.is_none() => LoopbackRule::Lends(lent),
            _ => LoopbackRule::Off,
        };
        let gate = Gate {
            authenticator: authenticator
                .unwrap_or_else(|| Arc::new(Passthrough::new(own_key.clone()))),
            own_credential: own_key,
            loopback_rule,
            place: api.credential.clone(),
        };
        let document = settings.document(api)?;
        let server = Server(Arc::new(ServerParts { catalog, endpoint, gate, rest, document }));
        server.check_paths()?;
        Ok(server)
    }

    /// The document's tools and the config's jobs, with the app's handlers and the tools that it adds.
    fn catalog(&mut self, rest: &RestApi, endpoint: &Endpoint) -> Result<Catalog, StartError> {
        let (api, limits) = (&self.api, endpoint.engine().limits());
        let folder =
            self.settings.files.as_deref().map(|path| Folder::open(path, limits.file_bytes));
        let folder = folder.transpose()?;
        let with_folder = |tool: Tool| tool.with_folder(folder.clone());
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
            tools[position] = tool.answered_by(backend(handler));
        }

        let mut catalog = CatalogBuilder::of_api(api).folder(folder.clone());
        let scripts = self.settings.scripts.unwrap_or(api.scripts.into());
        if scripts != Scripts::Off || !api.jobs.is_empty() {
            let sandbox = Sandbox::start(endpoint.engine(), scripts == Scripts::Unconfined)?;
            let sandbox = endpoint.0.sandbox.get_or_init(|| sandbox);
            for row in api.jobs.iter() {
                let job = sandbox.job(row, |name| Some(tools[api.position(name)?].clone()))?;
                catalog = match job.map(|job| job.with_error_template(&api.error_template)) {
                    Some(job) => catalog.tools([with_folder(job)]),
                    None => catalog.reindexed(),
                };
            }
            if scripts != Scripts::Off {
                catalog = catalog.meta_tools(sandbox.script_tools());
            }
        }
        catalog = catalog.tools(tools);
        // A sign-in alone says nothing of a person's rights.
        let knows_callers =
            self.authenticator.is_some() || api.lookup.is_some() || api.oauth.is_some();
        for (new, handler) in self.added.drain(..) {
            let tool = new.into_tool(backend(handler), knows_callers)?;
            let tool = tool.with_error_template(&api.error_template);
            catalog = catalog.tools([with_folder(tool)]).reindexed();
        }
        if let Some(count) = self.settings.search_above.or(api.search_above) {
            catalog = catalog.search_above(usize::try_from(count).unwrap_or(usize::MAX));
        }
        let confirm = &self.settings.confirm;
        catalog = catalog.confirm(if confirm.is_empty() { &api.confirm } else { confirm });
        catalog.build()
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("name", &self.api.name).finish_non_exhaustive()
    }
}
