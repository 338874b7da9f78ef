//! Apps: an OpenAPI document with a base URL and a credential.
//!
//! The runtime's tables change with the generator's version, so they are never stored: the
//! document is, and it is lowered again on the first call after a start.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Semaphore;
use toolsmith::Model;
use toolsmith_runtime::tables::{Blob, Column, Header, Tool};
use toolsmith_runtime::{Api, Caller, Output, Refusal, Server};
use url::Url;

use super::{Arguments, Auth, Target};
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::secrets::HoldsSecrets;
use crate::store::{Connector, Kind, NewEntry, Settings, Status};
use crate::text::display_name;

const CACHE_BYTES: u32 = 256 << 20;
const CACHE_IDLE: Duration = Duration::from_secs(3600);
/// About what a tool's row takes beside its schema.
const ROW_BYTES: usize = 1024;
/// A large document takes a core and much memory while it is lowered.
const LOWERED_AT_ONCE: usize = 2;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct App {
    pub(crate) base_url: String,
    pub(crate) auth: Auth,
}

impl Settings for App {
    const KIND: Kind = Kind::Integration;
    const NOUN: &'static str = "app";
}

/// What a user may set. Installing needs all but `auth`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Changes {
    name: Option<String>,
    document: Option<Value>,
    base_url: Option<String>,
    auth: Option<Auth>,
}

/// The apps that are ready to be called.
pub(crate) struct Apps {
    servers: Cache<(Server, usize)>,
    lowering: Arc<Semaphore>,
}

impl Apps {
    pub(crate) fn new() -> Self {
        let servers = Cache::new(CACHE_BYTES, CACHE_IDLE, |&(_, bytes)| bytes);
        Self { servers, lowering: Arc::new(Semaphore::new(LOWERED_AT_ONCE)) }
    }

    pub(crate) async fn forget(&self, id: &str) {
        self.servers.remove_every_version(id).await;
    }

    async fn lower(&self, document: Arc<str>) -> Result<(Model, Vec<NewEntry>)> {
        let turn = Arc::clone(&self.lowering).acquire_owned().await.map_err(Error::internal)?;
        let lowered = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let model = toolsmith::read_text("document", &document, "app")
                .map_err(|diagnostic| Error::invalid(format!("document: {diagnostic}")))?;
            let entries = model.api.tools.iter().map(entry).collect::<Result<_>>()?;
            Ok((model, entries))
        });
        lowered.await.map_err(Error::internal)?
    }
}

pub(crate) async fn install(
    hub: &Hub,
    workspace_id: &str,
    changes: Changes,
) -> Result<(Connector<App>, Option<Model>)> {
    let Changes { name: Some(name), document: Some(document), base_url: Some(base_url), auth } =
        changes
    else {
        return Err(Error::invalid("An app needs a name, a document and a baseUrl"));
    };
    let settings = checked(hub, App { base_url, auth: auth.unwrap_or_default() }, None)?;
    let mut app = Connector::new(workspace_id, display_name(&name)?, Status::Enabled, settings);
    let (text, model, entries) = read(hub, document).await?;

    let mut change = hub.store.change(workspace_id).await?;
    change.put_connector(&mut app).await?;
    change.put_document(&app.id, &text).await?;
    change.install(&app.id, &entries).await?;
    change.commit().await?;
    hub.apps.servers.get(&app.id, app.revision, async { server(hub, &app, &model) }).await?;
    Ok((app, Some(model)))
}

pub(crate) async fn update(
    hub: &Hub,
    workspace_id: &str,
    id: &str,
    changes: Changes,
) -> Result<(Connector<App>, Option<Model>)> {
    let document = match changes.document {
        Some(document) => Some(read(hub, document).await?),
        None => None,
    };
    let mut change = hub.store.change(workspace_id).await?;
    let mut app = hub.store.connector::<App>(workspace_id, id).await?;
    let wanted = App {
        base_url: changes.base_url.unwrap_or_else(|| app.settings.base_url.clone()),
        auth: changes.auth.unwrap_or_else(|| app.settings.auth.redacted()),
    };
    app.settings = checked(hub, wanted, Some(&app.settings))?;
    app.name = display_name(changes.name.as_ref().unwrap_or(&app.name))?;
    change.put_connector(&mut app).await?;
    if let Some((text, _, entries)) = &document {
        change.put_document(id, text).await?;
        change.install(id, entries).await?;
    }
    change.commit().await?;
    hub.apps.forget(id).await;
    Ok((app, document.map(|(_, model, _)| model)))
}

pub(super) async fn call(
    hub: &Hub,
    app: &Connector<App>,
    target: &Target,
    arguments: Arguments,
) -> Result<Output, Refusal> {
    let load = async {
        let document = hub.store.document(&app.id).await?.ok_or_else(|| Error::not_found("app"))?;
        server(hub, app, &hub.apps.lower(document.into()).await?.0)
    };
    let (server, _) = hub.apps.servers.get(&app.id, app.revision, load).await?;
    // The runtime moves a token to where the document's security scheme wants it.
    let auth = &app.settings.auth;
    let caller = match (auth, auth.headers().pop()) {
        (Auth::Bearer { .. } | Auth::Basic { .. }, Some((_, value))) => {
            Caller::unrestricted().credential(value)
        }
        _ => Caller::unrestricted(),
    };
    Ok(auth.scrubber().output(server.call(&caller, &target.name, arguments.into()).await))
}

fn checked(hub: &Hub, mut app: App, stored: Option<&App>) -> Result<App> {
    let url = hub.outbound.parse_url("baseUrl", &app.base_url)?;
    if url.query().is_some() || url.fragment().is_some() {
        return Err(Error::invalid("baseUrl: cannot have a query or a fragment"));
    }
    let stored = stored
        .filter(|old| Url::parse(&old.base_url).is_ok_and(|old| old.origin() == url.origin()));
    app.auth.restore(stored.map(|old| &old.auth))?;
    app.auth.check_static()?;
    // What the runtime would refuse at the first call, it refuses now.
    hub.outbound.server(Api { headers: fixed_headers(&app.auth).collect(), ..Api::EMPTY }, &url)?;
    Ok(app)
}

async fn read(hub: &Hub, document: Value) -> Result<(Arc<str>, Model, Vec<NewEntry>)> {
    let text: Arc<str> = match document {
        Value::String(text) => text.into(),
        json => json.to_string().into(),
    };
    let (model, entries) = hub.apps.lower(Arc::clone(&text)).await?;
    if entries.is_empty() {
        let why = model.skipped.first().map(|one| format!(" ({})", one.reason)).unwrap_or_default();
        return Err(Error::invalid(format!("document: no operation can be a tool{why}")));
    }
    Ok((text, model, entries))
}

fn entry(tool: &Tool) -> Result<NewEntry> {
    Ok(NewEntry {
        definition: serde_json::from_value(tool.definition())?,
        service: tool.service.to_string(),
        method: tool.method.to_string(),
        path: tool.path.to_string(),
    })
}

/// The server, and about how many bytes it holds.
fn server(hub: &Hub, app: &Connector<App>, model: &Model) -> Result<(Server, usize)> {
    let headers = model.api.headers.iter().cloned().chain(fixed_headers(&app.settings.auth));
    // Agents search their own endpoint's index, and nobody asks this server for its document.
    let (document, index) = (Blob::EMPTY, Blob::EMPTY);
    let api = Api { headers: headers.collect(), document, index, ..model.api.clone() };
    let bytes = api.tools.iter().map(|tool| ROW_BYTES + tool.input_schema.0.len()).sum();
    let base_url = Url::parse(&app.settings.base_url).map_err(Error::internal)?;
    Ok((hub.outbound.server(api, &base_url)?, bytes))
}

fn fixed_headers(auth: &Auth) -> impl Iterator<Item = Header> {
    let headers = if matches!(auth, Auth::Headers { .. }) { auth.headers() } else { Vec::new() };
    headers.into_iter().map(|(name, value)| Header { name: name.into(), value: value.into() })
}
