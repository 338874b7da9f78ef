//! Apps: an OpenAPI document with a base URL and a credential.
//!
//! The runtime's tables change with the generator's version, so they are never stored: the
//! document is, and it is lowered again on the first call after a start.

mod config;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, Semaphore};
use toolsmith::Model;
use toolsmith_runtime::{RestApi, RestConfig, Tool};

use super::auth::parse_header;
use super::{Auth, Connector, Connectors, Pairs, Tools, has_changed, is_same_origin};
use crate::error::{Error, Result};
use crate::outbound::Outbound;
use crate::quota::PerWorkspace;
use crate::secrets::{HoldsSecrets, Visitor};
use crate::store::{Kind, NewEntry, Reader, Settings, StoredConnector, route};
pub(crate) use config::Config;

/// A large document takes a core and much memory while it is lowered.
const LOWERED_AT_ONCE: usize = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct App {
    pub(crate) base_url: String,
    pub(crate) auth: Auth,
    #[serde(default)]
    pub(crate) headers: Pairs,
    #[serde(default)]
    pub(crate) config: Config,
}

impl Settings for App {
    const KIND: Kind = Kind::Integration;
}

impl HoldsSecrets for App {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        self.auth.visit(visitor);
        self.headers.visit("headers", visitor);
        self.config.visit(visitor);
    }
}

impl Connector for App {
    const DELETE: &str = "delete_app";

    fn checked(mut self, stored: Option<&Self>, outbound: &Outbound) -> Result<Self> {
        let url = outbound.guard.parse_url("baseUrl", &self.base_url)?;
        if url.query().is_some() || url.fragment().is_some() {
            return Err(Error::invalid("baseUrl: cannot have a query or a fragment"));
        }
        self.restore(stored.filter(|old| is_same_origin(&old.base_url, &self.base_url)))?;
        self.auth.check_for_api(&outbound.guard)?;
        self.headers.check_as_headers("headers")?;
        Ok(self)
    }

    fn identity(route: &str) -> Option<&str> {
        Some(route)
    }

    async fn tools(shared: &Arc<Connectors>, app: &StoredConnector<Self>) -> Result<Tools> {
        let document = document(&shared.store.read(&app.workspace_id), app).await?;
        let model = shared.lowering.lower(app, document).await?;
        Ok(Tools::new(&app.name, operations(&shared.outbound, &app.settings, &model)?))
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
        let (config, secrets) = (app.settings.config.to_json(), app.settings.scrubber());
        let lowered = tokio::task::spawn_blocking(move || {
            let _turns = (own_turn, turn);
            toolsmith::read_configured(&document, &config, "app").map_err(|diagnostic| {
                Error::invalid(secrets.text(&format!("document: {diagnostic}")))
            })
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
    outbound: &Outbound,
    app: &StoredConnector<App>,
    model: &Model,
) -> Result<(Vec<NewEntry>, Tools)> {
    let tools = operations(outbound, &app.settings, model)?;
    let entry = |tool: &Tool| {
        let (method, path) = tool.method_and_path().unwrap_or_default();
        Ok(NewEntry {
            route: route(method, path),
            method: method.to_owned(),
            path: path.to_owned(),
            ..NewEntry::new(serde_json::from_value(tool.to_json())?, tool.service())
        })
    };
    Ok((tools.iter().map(entry).collect::<Result<_>>()?, Tools::new(&app.name, tools)))
}

/// A tool for each operation, as the app's generated server would have it.
fn operations(outbound: &Outbound, app: &App, model: &Model) -> Result<Vec<Tool>> {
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
        source: own_key.clone().map(|key| Arc::new(key) as _),
        own_key,
        ..RestConfig::default()
    };
    let api = RestApi::new(&model.api, config, outbound.rest_client(&app.base_url));
    let mut api = api.map_err(|error| Error::invalid(error.to_string()))?;
    if let Some(tokens) = app.auth.token_source(outbound)? {
        api = api.authorized_by(tokens);
    }
    if model.api.tools.is_empty() {
        let why = model.skipped.first().map(|one| format!(" ({})", one.reason)).unwrap_or_default();
        return Err(Error::invalid_field("document", format!("no operation can be a tool{why}")));
    }
    // An agent has a tool by a grant, and not by scopes.
    Ok(api.hiding(&app.scrubber()).tools().into_iter().map(Tool::open_to_all).collect())
}
