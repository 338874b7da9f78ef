//! Remote MCP servers: their settings, and the exchanges with them.

mod access;
mod failure;
mod reply;
mod session;
mod sign_in;
mod transport;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::oauth::{Issuer, Started};
use super::{Account, Auth, Connector, Connectors, Pairs, Tools};
use super::{has_changed, is_same_origin, personal_destination, tools};
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::outbound::Outbound;
use crate::placeholders;
use crate::secrets::{HoldsSecrets, Place, Visitor, visit_url};
use crate::store::{Actor, Kind, Settings, StoredConnector};
pub(super) use access::Sessions;
pub(crate) use access::discover;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Remote {
    pub(crate) url: String,
    pub(crate) auth: Auth,
    #[serde(default)]
    pub(crate) headers: Pairs,
    /// The tools to install whenever the server offers them. `None` until it has offered any.
    #[serde(alias = "firstTools")]
    pub(crate) chosen: Option<Vec<String>>,
    /// Its issuer gave no refresh token when it was not told to ask for consent.
    #[serde(default)]
    pub(crate) needs_consent: bool,
    /// The only issuer that its client's secret may go to: the one of its first sign-in.
    #[serde(default)]
    pub(crate) issuer: Option<Issuer>,
}

impl Settings for Remote {
    const KIND: Kind = Kind::Mcp;

    fn personal_destination(&self) -> Option<String> {
        personal_destination(self)
    }
}

impl HoldsSecrets for Remote {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        self.auth.visit_at("auth", visitor);
        self.headers.visit("headers", visitor);
        // Some servers take their key in the URL's query, where `auth` cannot put it.
        visit_url(&Place::plain("url"), &mut self.url, visitor);
    }

    fn fills(&self, name: &str) -> bool {
        placeholders::is_known(name)
    }
}

impl Connector for Remote {
    const DELETE: &str = "delete_mcp_server";

    fn url(&self) -> &str {
        &self.url
    }

    fn auth(&self) -> &Auth {
        &self.auth
    }

    fn checked(mut self, stored: Option<&Self>, outbound: &Outbound) -> Result<Self> {
        self.url = outbound.guard.parse_url("url", &self.url)?.into();
        let at_same_origin = stored.filter(|old| is_same_origin(&old.url, &self.url));
        self.needs_consent = at_same_origin.is_some_and(|old| old.needs_consent);
        self.restore(at_same_origin)?;
        // The bond is the secret's, whether that was kept or typed again, and whatever else changes.
        let with_same_secret =
            stored.filter(|old| old.auth.client_secret() == self.auth.client_secret());
        self.issuer = with_same_secret.and_then(|old| old.issuer.clone());
        self.auth.check_for_server()?;
        self.headers.check_as_headers("headers")?;
        placeholders::check_settings(&self)?;
        Ok(self)
    }

    /// A remote tool has nothing but its name.
    fn identity(_: &str) -> Option<&str> {
        None
    }

    async fn prepare_sign_in(
        shared: &Connectors,
        server: &StoredConnector<Self>,
        actor: Actor,
    ) -> Result<Started> {
        sign_in::prepare(shared, server, actor).await
    }

    fn bind_to(&mut self, issuer: &Issuer) -> Result<bool> {
        if self.issuer.as_ref().is_some_and(|bound| !bound.is(issuer)) {
            return Err(has_changed());
        }
        Ok(self.bind_secret(issuer.clone()))
    }

    async fn tools(shared: &Arc<Connectors>, server: &StoredConnector<Self>) -> Result<Tools> {
        let entries = shared.store.read(&server.workspace_id).stored_entries(&server.id).await?;
        // A shared sign-in's end is found by the call, which then notes it in the server's status.
        let account = Account::of(shared, server).filter(|account| account.auth.is_personal());
        let (shared, id, name) = (Arc::clone(shared), server.id.clone(), server.name.clone());
        let built = tokio::task::spawn_blocking(move || {
            let tools = entries.iter().filter(|entry| entry.in_catalog).map(|entry| {
                tools::of_entry(&shared, entry, access::backend(&shared, &id, &entry.definition))
            });
            Tools::foreign(&name, tools).acting_as(account)
        });
        built.await.map_err(Error::internal)
    }
}

impl Remote {
    pub(crate) fn new(
        url: String,
        auth: Auth,
        headers: Pairs,
        chosen: Option<Vec<String>>,
    ) -> Self {
        Self { url, auth, headers, chosen, needs_consent: false, issuer: None }
    }

    /// Binds its client's secret to `issuer`, and answers whether it had one that was not yet bound.
    pub(crate) fn bind_secret(&mut self, issuer: Issuer) -> bool {
        let is_unbound = self.issuer.is_none() && self.auth.client_secret().is_some();
        if is_unbound {
            self.issuer = Some(issuer);
        }
        is_unbound
    }

    /// Whether both reach the same server in the same way.
    pub(crate) fn has_address_of(&self, other: &Self) -> bool {
        (&self.url, &self.auth, &self.headers) == (&other.url, &other.auth, &other.headers)
    }

    /// What every request carries, by names in lower case. `auth` comes last, and so wins.
    fn all_headers(&self) -> Vec<(String, String)> {
        self.headers.joined().into_iter().chain(self.auth.headers()).collect()
    }
}

pub(crate) async fn preview(shared: &Connectors, remote: &Remote) -> Result<Vec<Definition>> {
    if remote.auth.is_oauth() {
        let advice = "A server that needs OAuth cannot be previewed: connect it, and sign in";
        return Err(Error::invalid(advice));
    }
    Ok(access::discover_with(shared, remote, None).await.map_err(|failure| failure.refusal)?)
}
