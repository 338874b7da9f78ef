//! Apps: an OpenAPI document with a base URL and a credential.
//!
//! The runtime's tables change with the generator's version, so they are never stored: the
//! document is, and it is lowered again on the first call after a start.

mod carriers;
mod config;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, Semaphore};
use toolsmith::Model;
use toolsmith_runtime::tables::{self, Location, Operation, Parameter, Source};
use toolsmith_runtime::{RestApi, RestConfig, Tool};

use super::auth::parse_header;
use super::oauth::echoes;
use super::{Account, Auth, Connector, Connectors, Pairs, Tools};
use super::{has_changed, is_same_origin, personal_destination};
use crate::error::{Error, Result};
use crate::outbound::Outbound;
use crate::placeholders;
use crate::quota::PerWorkspace;
use crate::secrets::{HoldsSecrets, Place, Visitor, visit_url};
use crate::store::{
    Kind, NewEntry, Places, Reader, Settings, StoredConnector, job_calls, job_route, route,
};
pub(crate) use carriers::has_new_carrier;
pub(crate) use config::Config;

/// A large document takes a core and much memory while it is lowered.
const LOWERED_AT_ONCE: usize = 2;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct App {
    pub(crate) base_url: String,
    pub(crate) auth: Auth,
    #[serde(default)]
    pub(crate) headers: Pairs,
    #[serde(default)]
    pub(crate) config: Config,
    /// The operator's, if the app came from the gallery. `config` can only narrow it and add to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) gallery_config: Option<Config>,
}

impl Settings for App {
    const KIND: Kind = Kind::Integration;

    fn personal_destination(&self) -> Option<String> {
        personal_destination(self)
    }
}

impl HoldsSecrets for App {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        visit_url(&Place::plain("baseUrl"), &mut self.base_url, visitor);
        self.auth.visit_at("auth", visitor);
        self.headers.visit("headers", visitor);
        self.config.visit("config", visitor);
        if let Some(config) = &mut self.gallery_config {
            config.visit("galleryConfig", visitor);
        }
    }

    fn fills(&self, name: &str) -> bool {
        placeholders::is_known(name)
    }
}

impl Connector for App {
    const DELETE: &str = "delete_app";

    fn url(&self) -> &str {
        &self.base_url
    }

    fn auth(&self) -> &Auth {
        &self.auth
    }

    fn checked(mut self, stored: Option<&Self>, outbound: &Outbound) -> Result<Self> {
        let url = outbound.guard.parse_url("baseUrl", &self.base_url)?;
        if url.query().is_some() || url.fragment().is_some() {
            return Err(Error::invalid_field("baseUrl", "cannot have a query or a fragment"));
        }
        // The operator's config never went to a user, so it has nothing to put back.
        let operators = self.gallery_config.take();
        self.restore(stored.filter(|old| is_same_origin(&old.base_url, &self.base_url)))?;
        self.gallery_config = operators;
        self.check_gallery_headers()?;
        self.auth.check_for_api("auth", &outbound.guard)?;
        self.headers.check_as_headers("headers")?;
        placeholders::check_settings(&self)?;
        Ok(self)
    }

    fn identity(route: &str) -> Option<&str> {
        // Another job that calls the same tools may do anything else with them.
        job_calls(route).is_none().then_some(route)
    }

    async fn tools(shared: &Arc<Connectors>, app: &StoredConnector<Self>) -> Result<Tools> {
        let document = document(&shared.store.read(&app.workspace_id), app).await?;
        let model = shared.lowering.lower(app, document).await?;
        let operations = operations(shared, app, &model)?;
        let jobs = jobs(shared, app, &model, &operations)?;
        Ok(Tools::new(&app.name, operations.into_iter().chain(jobs))
            .acting_as(Account::of(shared, app))
            .carrying(carriers::carriers(&model)))
    }
}

impl App {
    /// Whether a call with these settings shows how one with `other` would go.
    pub(crate) fn connects_as(&self, other: &Self) -> bool {
        (&self.base_url, &self.auth, &self.headers)
            == (&other.base_url, &other.auth, &other.headers)
            && self.config.authorizes_as(&other.config)
    }

    /// A header of the same name, in any letter case, would replace the operator's.
    fn check_gallery_headers(&self) -> Result<()> {
        let secret = self.auth.headers();
        for set in self.gallery_config.iter().flat_map(Config::header_names) {
            let is_same = |name: &str| name.eq_ignore_ascii_case(set);
            let field = if self.headers.iter().any(|(name, _)| is_same(name)) {
                "headers"
            } else if secret.iter().any(|(name, _)| is_same(name)) {
                "auth.headers"
            } else if self.config.header_names().any(|name| name != set && is_same(name)) {
                "config.headers"
            } else {
                continue;
            };
            return Err(Error::invalid_field(format!("{field}.{set}"), config::SET_BY_GALLERY));
        }
        Ok(())
    }
}

/// Turns documents into models, a few at a time.
pub(crate) struct Lowering {
    slots: Arc<Semaphore>,
    /// A workspace lowers one document at a time, so its queue is ahead of no other's.
    turns: PerWorkspace<Arc<Mutex<()>>>,
}

impl Default for Lowering {
    fn default() -> Self {
        Self { slots: Arc::new(Semaphore::new(LOWERED_AT_ONCE)), turns: PerWorkspace::default() }
    }
}

impl Lowering {
    /// `document` with the app's config.
    pub(crate) async fn lower(
        &self,
        app: &StoredConnector<App>,
        document: Arc<str>,
    ) -> Result<Model> {
        let own_turn = self.turns.get(&app.workspace_id, Arc::default).lock_owned().await;
        let turn = Arc::clone(&self.slots).acquire_owned().await.map_err(Error::internal)?;
        let app = app.settings.clone();
        let lowered = tokio::task::spawn_blocking(move || {
            let _turns = (own_turn, turn);
            let model = match &app.gallery_config {
                Some(operators) => app.config.read_within(operators, &document),
                None => app.config.read(&document),
            };
            model.map_err(|error| error.scrubbed(&app.scrubber()))
        });
        lowered.await.map_err(Error::internal)?
    }
}

/// The document that goes with this revision of the app.
pub(crate) async fn document(read: &Reader, app: &StoredConnector<App>) -> Result<Arc<str>> {
    Ok(read.document_at(&app.id, app.revision).await?.ok_or_else(has_changed)?.into())
}

/// The app's entries with its tools. It takes a while for a large model, so it is not for an async
/// task.
pub(crate) fn build(
    shared: &Arc<Connectors>,
    app: &StoredConnector<App>,
    model: &Model,
) -> Result<(Vec<NewEntry>, Tools)> {
    let tools = operations(shared, app, model)?;
    let jobs = jobs(shared, app, model, &tools)?;
    let job_entry = |job: &Tool| {
        let declared = job.job_tools().into_iter().flatten();
        Ok(NewEntry {
            route: job_route(declared.map(|tool| (tool.name.as_str(), tool.most_calls))),
            ..NewEntry::new(serde_json::from_value(job.to_json())?, job.service())
        })
    };
    let entry = |(tool, row): (&Tool, &tables::Tool)| {
        let (method, path) = tool.method_and_path().unwrap_or_default();
        Ok(NewEntry {
            route: route(method, path),
            method: method.to_owned(),
            path: path.to_owned(),
            places: places(&row.operation),
            ..NewEntry::new(serde_json::from_value(tool.to_json())?, tool.service())
        })
    };
    let entries = tools.iter().zip(model.api.tools.iter()).map(entry);
    let entries = entries.chain(jobs.iter().map(job_entry)).collect::<Result<_>>()?;
    Ok((
        entries,
        Tools::new(&app.name, tools.into_iter().chain(jobs))
            .acting_as(Account::of(shared, app))
            .carrying(carriers::carriers(model)),
    ))
}

/// The config's saved jobs, which run in the workspace's own slots. Each holds the `operations` that
/// it calls, so its agent needs none of them.
fn jobs(
    shared: &Connectors,
    app: &StoredConnector<App>,
    model: &Model,
    operations: &[Tool],
) -> Result<Vec<Tool>> {
    let (api, runtime) = (&model.api, shared.runtimes.of(&app.workspace_id)?);
    let operation = |name: &str| operations.get(api.position(name)?).cloned();
    let job = |row| {
        let job = runtime.sandbox.job(row, operation).map_err(Error::internal)?;
        let why = "this system cannot confine a script, so the hub runs no jobs";
        let job = job.ok_or_else(|| Error::invalid_field("config.jobs", why))?;
        Ok(job.with_error_template(&api.error_template))
    };
    api.jobs.iter().map(job).collect()
}

/// A tool for each operation, as the app's generated server would have it.
fn operations(
    shared: &Arc<Connectors>,
    app: &StoredConnector<App>,
    model: &Model,
) -> Result<Vec<Tool>> {
    let (outbound, account, app) = (&shared.outbound, Account::of(shared, app), &app.settings);
    let mut headers = app.headers.joined();
    // The runtime moves a token to where the document's security scheme wants it.
    let own_key = app.auth.credential();
    if own_key.is_none() {
        headers.extend(app.auth.headers());
    }
    let header = |(name, value): (String, String)| {
        Ok((parse_header("headers", &name, &value)?.0, value.into()))
    };
    let config = RestConfig {
        base_url: Some(app.base_url.clone()),
        headers: headers.into_iter().map(header).collect::<Result<_>>()?,
        source: match account {
            Some(account) => Some(account),
            None => own_key.clone().map(|key| Arc::new(key) as _),
        },
        own_key,
        ..RestConfig::default()
    };
    let api = RestApi::new(&model.api, config, &outbound.client);
    let mut api = api.map_err(|error| Error::invalid(error.to_string()))?;
    if let Some(tokens) = app.auth.token_source(outbound)? {
        api = api.authorized_by(tokens);
    }
    let configured = model.api.headers.iter().map(|header| header.value.as_str());
    if app.headers.values().chain(configured).any(placeholders::has_any) {
        api = api.filling_headers(placeholders::fill_headers);
    }
    if model.api.tools.is_empty() {
        let why = model.skipped.first().map(|one| format!(" ({})", one.reason)).unwrap_or_default();
        return Err(Error::invalid_field("document", format!("no operation can be a tool{why}")));
    }
    let finished = |tool: Tool| {
        let backend = echoes::hidden(&app.auth, tool.backend());
        // An agent has a tool by a grant, and not by scopes.
        tool.answered_by(backend).open_to_all()
    };
    Ok(api.hiding(&app.scrubber()).tools().into_iter().map(finished).collect())
}

fn places(operation: &Operation) -> Places {
    let place = |parameter: &Parameter| {
        let name = &parameter.name;
        match parameter.location {
            // Two values of a path can trade places and keep their names.
            Location::Path => {
                let before =
                    operation.path.split(&format!("{{{name}}}")).next().unwrap_or_default();
                format!("path value {}", before.matches('{').count() + 1)
            }
            Location::Query => format!("query {name}"),
            Location::QueryString => format!("querystring {name}"),
            Location::Header => format!("header {}", name.to_ascii_lowercase()),
            Location::Cookie => format!("cookie {name}"),
        }
    };
    let is_argument = |parameter: &&Parameter| parameter.source == Source::Argument;
    let parameters = operation.parameters.iter().filter(is_argument);
    let mut places: Places = parameters.map(|one| (one.key().to_owned(), place(one))).collect();
    match operation.body.as_ref().map(|body| (body.argument.get(), &body.members)) {
        Some((Some(whole), _)) => drop(places.insert(whole.to_owned(), "the body".to_owned())),
        Some((None, members)) => places.extend(
            (members.iter().filter(is_argument))
                .map(|member| (member.key().to_owned(), format!("body {}", member.name))),
        ),
        None => {}
    }
    places
}
