//! A connector's own OAuth sign-in, which an admin begins. Everyone shares its tokens, except that a
//! personal MCP server's only list its tools.

use std::fmt;

use serde::Serialize;

use super::{Admin, servers};
use crate::connectors::oauth::{self, Attempt, Callback, Grant};
use crate::connectors::{Connector, with_kind};
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::store::{Change, Kind, Slot, Status, StoredConnector, time_text};

/// Where a person signs in, and until when.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SignIn {
    pub(crate) authorize_url: String,
    /// Where the issuer must be allowed to send the person back to.
    pub(crate) redirect_uri: String,
    pub(crate) expires_at: String,
}

pub(crate) struct SignedIn {
    pub(crate) id: String,
    pub(crate) name: String,
    /// False if offline access was asked for and no refresh token came. The next sign-in then asks
    /// for consent.
    pub(crate) is_lasting: bool,
}

impl fmt::Display for SignedIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = ", but only until its token ends. Sign in once more, and the hub will ask for \
            consent to stay connected";
        write!(f, "{} is connected{}.", self.name, if self.is_lasting { "" } else { limit })
    }
}

impl Admin {
    pub(crate) async fn start_connector_sign_in(&self, id: &str) -> Result<SignIn> {
        let action = "start_connector_oauth";
        self.authorize(action)?;
        with_kind!(self.read().connector_kind(id).await?, C => self.start_sign_in::<C>(action, id).await)
    }

    pub(crate) async fn start_sign_in<C: Connector>(
        &self,
        action: &'static str,
        id: &str,
    ) -> Result<SignIn> {
        let _permit = self.begin_install(action)?;
        let connector = self.read().connector::<C>(id).await?;
        check_has_own_sign_in(&connector)?;
        let started = C::prepare_sign_in(&self.hub.connectors, &connector, self.actor()).await?;
        let change = self.begin(action).await?;
        started.store(&change, &connector).await?;
        change.commit(connector.subject()).await?;
        Ok(SignIn {
            authorize_url: started.url.into(),
            redirect_uri: self.redirect_uri().to_owned(),
            expires_at: time_text(started.expires_at),
        })
    }

    /// Whether the connector holds the tokens of a sign-in of its own.
    pub(crate) async fn is_signed_in(&self, id: &str) -> Result<bool> {
        self.read().connector_kind(id).await?;
        self.read().has_credential(&Slot::shared(id)).await
    }

    /// How many people have connected their own account to it.
    pub(crate) async fn connected_people(&self, id: &str) -> Result<i64> {
        self.read().connector_kind(id).await?;
        self.read().connected_people(id).await
    }
}

fn check_has_own_sign_in<C: Connector>(connector: &StoredConnector<C>) -> Result<()> {
    if C::KIND == Kind::Mcp || !connector.settings.auth().is_personal() {
        return Ok(());
    }
    Err(Error::invalid(
        "Each person connects their own account to this, by a link that their first call gives",
    ))
}

/// Trades a callback's code for tokens. The callback's `state` stands for the key that began the
/// sign-in.
pub(crate) async fn finish_sign_in(
    hub: &Hub,
    attempt: &Attempt,
    callback: Callback,
) -> Result<SignedIn> {
    let grant = oauth::redeem(&hub.connectors, attempt, callback).await?;
    match hub.store.read(&attempt.workspace_id).connector_kind(&attempt.connector_id).await? {
        Kind::Mcp => servers::finish_sign_in(hub, attempt, &grant).await,
        kind => with_kind!(kind, C => keep::<C>(hub, attempt, &grant).await),
    }
}

async fn keep<C: Connector>(hub: &Hub, attempt: &Attempt, grant: &Grant) -> Result<SignedIn> {
    let (actor, action) = (attempt.actor.clone(), "finish_connector_oauth");
    let change = hub.store.change(&attempt.workspace_id, actor, action).await?;
    let connector = change.connector::<C>(&attempt.connector_id).await?;
    attempt.check_is_for(&connector.settings)?;
    check_has_own_sign_in(&connector)?;
    change.hold(&Slot::shared(&connector.id), grant).await?;
    // A custom API's status says whether it is in the catalog.
    if C::KIND == Kind::Integration {
        change.set_status(&connector.id, Status::Untried).await?;
    }
    change.commit(connector.subject()).await?;
    Ok(SignedIn { id: connector.id, name: connector.name, is_lasting: true })
}

/// Ends an app's or a custom API's sign-in, if it was for another origin or another `auth`.
pub(super) async fn sign_out_if_moved<C: Connector>(
    change: &Change,
    connector: &StoredConnector<C>,
    before: &C,
) -> Result<()> {
    let destination = |settings: &C| settings.auth().destination(settings.url());
    let now = &connector.settings;
    if now.auth() != before.auth() || destination(now) != destination(before) {
        change.sign_out(&connector.id).await?;
    }
    Ok(())
}
