//! The three kinds of connector: their settings, the entries that they give, and the backends that
//! run those. A connector's tools are built once for all agents: a backend learns who is calling
//! from the call's [`Caller`](toolsmith_runtime::Caller).

mod account;
pub(crate) mod api;
pub(crate) mod app;
mod auth;
pub(crate) mod mcp;
pub(crate) mod oauth;
mod pairs;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use toolsmith_runtime::{Caller, Context, TokenSource};
use url::Url;

use crate::background::Background;
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::outbound::Outbound;
use crate::runtimes::Runtimes;
use crate::secrets::{HoldsSecrets, keys};
use crate::store::{Actor, AgentIdentity, Kind, Person, Settings, Store, StoredConnector};
pub(crate) use account::Account;
pub(crate) use auth::Auth;
pub(crate) use pairs::Pairs;
pub(crate) use tools::Tools;

const CALLBACK_PATH: &str = "/oauth/callback";
const CACHE_BYTES: u32 = 512 << 20;
const CACHE_IDLE: Duration = Duration::from_secs(3600);
const MOST_TOKEN_SOURCES: u32 = 10_000;

pub(crate) type Arguments = Map<String, Value>;

/// A kind of connector, by its settings.
pub(crate) trait Connector: Settings + HoldsSecrets + 'static {
    /// The id of the operation that deletes one.
    const DELETE: &str;

    /// Where its requests go.
    fn url(&self) -> &str;

    fn auth(&self) -> &Auth;

    /// As it is to be stored. `stored` gives the secrets that were sent back redacted.
    fn checked(self, stored: Option<&Self>, outbound: &Outbound) -> Result<Self>;

    /// What a renamed tool of this route is known by, if it can keep its entry.
    fn identity(route: &str) -> Option<&str>;

    /// Finds where a person signs in to it. Nothing is stored.
    fn prepare_sign_in(
        shared: &Connectors,
        stored: &StoredConnector<Self>,
        actor: Actor,
    ) -> impl Future<Output = Result<oauth::Started>> + Send {
        std::future::ready(oauth::sign_in::prepare(shared, stored, actor))
    }

    /// Notes that a sign-in begins at `issuer`, and answers whether that has changed the settings.
    fn bind_to(&mut self, _issuer: &oauth::Issuer) -> Result<bool> {
        Ok(false)
    }

    /// All its tools, ready to be called.
    fn tools(
        shared: &Arc<Connectors>,
        stored: &StoredConnector<Self>,
    ) -> impl Future<Output = Result<Tools>> + Send;
}

/// Evaluates `$body` with `$connector` as the [`Connector`] of a [`Kind`].
macro_rules! with_kind {
    ($kind:expr, $connector:ident => $body:expr) => {
        match $kind {
            $crate::store::Kind::Mcp => {
                type $connector = $crate::connectors::mcp::Remote;
                $body
            }
            $crate::store::Kind::Api => {
                type $connector = $crate::connectors::api::CustomApi;
                $body
            }
            $crate::store::Kind::Integration => {
                type $connector = $crate::connectors::app::App;
                $body
            }
        }
    };
}
pub(crate) use with_kind;

/// What the connectors of all workspaces share.
pub(crate) struct Connectors {
    store: Store,
    pub(crate) outbound: Outbound,
    runtimes: Arc<Runtimes>,
    pub(crate) background: Background,
    /// Where an issuer sends a person back to.
    pub(crate) redirect_uri: String,
    /// With no trailing slash.
    public_url: String,
    pub(crate) lowering: app::Lowering,
    sessions: mcp::Sessions,
    tools: Cache<Tools>,
    /// The client-credentials tokens of custom APIs.
    token_sources: Cache<TokenSource>,
}

impl Connectors {
    pub(crate) fn new(
        store: Store,
        outbound: Outbound,
        runtimes: Arc<Runtimes>,
        public_url: &str,
        workspace_sessions: u32,
    ) -> Arc<Self> {
        Arc::new(Self {
            store,
            outbound,
            runtimes,
            background: Background::current(),
            redirect_uri: format!("{public_url}{CALLBACK_PATH}"),
            public_url: public_url.to_owned(),
            lowering: app::Lowering::default(),
            sessions: mcp::Sessions::new(workspace_sessions),
            tools: Cache::new(CACHE_BYTES, CACHE_IDLE, Tools::size),
            token_sources: Cache::new(MOST_TOKEN_SOURCES, CACHE_IDLE, |_| 1),
        })
    }

    /// A connector's tools at one revision. It fails with a conflict if the connector has changed
    /// since, because a tool of the newer one may be held.
    pub(crate) async fn tools(
        self: &Arc<Self>,
        workspace_id: &str,
        kind: Kind,
        id: &str,
        revision: i64,
    ) -> Result<Tools> {
        let build = async {
            let read = self.store.read(workspace_id);
            let tools = with_kind!(kind, C => {
                Box::pin(C::tools(self, &read.connector::<C>(id).await?)).await?
            });
            // A revision only rises, so all that was read above is of this one.
            let is_unchanged = read.connector_revision(id).await? == Some(revision);
            if is_unchanged { Ok(tools) } else { Err(has_changed()) }
        };
        self.tools.get(id, revision, build).await
    }

    /// Spares the connector's first call from building its tools again.
    pub(crate) async fn keep<C>(&self, stored: &StoredConnector<C>, tools: Tools) {
        self.tools.get(&stored.id, stored.revision, async { Ok::<_, Error>(tools) }).await.ok();
    }

    /// Drops its tools and ends its sessions.
    pub(crate) async fn forget(&self, workspace_id: &str, id: &str) {
        self.sessions.forget(workspace_id, id).await;
        self.tools.remove(id).await;
    }

    /// Ends this replica's sessions of a person, with one server or with all.
    pub(crate) async fn forget_person(&self, person: &Person, connector_id: Option<&str>) {
        self.sessions.forget_person(person, connector_id).await;
    }

    /// Tells whether a link to connect was made for this person. It names nobody and grants nothing,
    /// and it keeps a person from connectors that no agent of theirs has.
    pub(crate) fn ticket(&self, person: &Person, connector_id: &str) -> String {
        let key = self.store.vault.sealing_key.expose();
        let digest = keys::digest(&format!("connect {} {connector_id} {key}", person.id));
        // A model must copy it.
        digest.chars().filter(char::is_ascii_alphanumeric).take(16).collect()
    }

    fn connect_url(&self, person: &Person, id: &str) -> String {
        let (workspace_id, ticket) = (&person.workspace_id, self.ticket(person, id));
        format!("{}/panel/me/{workspace_id}/connect/{id}/{ticket}", self.public_url)
    }
}

/// The agent whose call this is.
fn calling_agent(context: &Context) -> Result<&AgentIdentity> {
    let agent = context.caller().extension::<Arc<AgentIdentity>>();
    agent.map(Arc::as_ref).ok_or_else(|| Error::internal("a call has no agent"))
}

/// The person whose call this is, unless it is a key's or the playground's.
fn calling_person(caller: &Caller) -> Option<&Person> {
    caller.extension::<Arc<Person>>().map(Arc::as_ref)
}

/// [`Settings::personal_destination`], for any kind.
fn personal_destination(connector: &impl Connector) -> Option<String> {
    connector.auth().is_personal().then(|| connector.auth().destination(connector.url()))
}

/// Empty if it is no URL.
fn origin_of(url: &str) -> String {
    Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

fn has_changed() -> Error {
    Error::conflict("The connector was changed meanwhile. Try again")
}

/// A stored secret may be kept only while it goes to the same scheme, host and port.
fn is_same_origin(one: &str, other: &str) -> bool {
    matches!((Url::parse(one), Url::parse(other)), (Ok(one), Ok(other)) if one.origin() == other.origin())
}
