//! The account that a call acts as, where the connector's settings do not hold its credential: each
//! person's own, or the one of a shared OAuth sign-in.
//!
//! Nothing of a credential is cached. Each call reads its caller's row, so an ended connection holds
//! on every replica at once, and all people can share the connector's tools.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use toolsmith_runtime::{Caller, Code, Credential, CredentialSource, Pending, Refusal};

use super::oauth::{NoToken, echoes, tokens};
use super::{Auth, Connector, Connectors, calling_person, has_changed, origin_of};
use crate::error::Error;
use crate::store::{Kind, Person, Slot, StoredConnector};

/// It is made from one revision of a connector, and gives only what was meant for that one's address.
pub(crate) struct Account {
    shared: Arc<Connectors>,
    pub(crate) workspace_id: String,
    pub(crate) connector_id: String,
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) origin: String,
    pub(crate) auth: Auth,
    pub(crate) destination: String,
    pub(crate) revision: i64,
}

impl Account {
    /// `None` if the settings hold the credential, or there is none.
    pub(crate) fn of<C: Connector>(
        shared: &Arc<Connectors>,
        connector: &StoredConnector<C>,
    ) -> Option<Arc<Self>> {
        let (url, auth) = (connector.settings.url(), connector.settings.auth());
        (auth.is_personal() || auth.is_oauth()).then(|| {
            Arc::new(Self {
                shared: Arc::clone(shared),
                workspace_id: connector.workspace_id.clone(),
                connector_id: connector.id.clone(),
                kind: C::KIND,
                name: connector.name.clone(),
                origin: origin_of(url),
                auth: auth.clone(),
                destination: auth.destination(url),
                revision: connector.revision,
            })
        })
    }

    /// Where in a request the credential may go, other than `Authorization`.
    pub(crate) async fn carriers(&self) -> Result<Arc<BTreeSet<String>>, Error> {
        if self.kind != Kind::Integration {
            return Ok(Arc::default());
        }
        let (workspace_id, id) = (&self.workspace_id, &self.connector_id);
        Ok(self.shared.tools(workspace_id, self.kind, id, self.revision).await?.carriers)
    }

    pub(crate) fn slot_of(&self, person: &Person) -> Slot {
        Slot::Personal {
            connector_id: self.connector_id.clone(),
            person_id: person.id.clone(),
            destination: self.destination.clone(),
        }
    }

    /// Where this caller's credential is stored.
    fn slot(&self, caller: &Caller) -> Result<Slot, Refusal> {
        match calling_person(caller) {
            _ if !self.auth.is_personal() => Ok(Slot::shared(&self.connector_id)),
            Some(person) => Ok(self.slot_of(person)),
            None => Err(self.not_connected(caller, "")),
        }
    }

    /// Refuses a caller who has no credential, without using one.
    pub(crate) async fn require(&self, caller: &Caller) -> Result<(), Refusal> {
        match self.shared.store.read(&self.workspace_id).has_credential(&self.slot(caller)?).await {
            Ok(true) => Ok(()),
            Ok(false) => Err(self.not_connected(caller, tokens::NOT_YET)),
            Err(error) => Err(unsent(error.into())),
        }
    }

    /// The caller's own token or password, for a connector that has no OAuth.
    pub(super) async fn key(&self, caller: &Caller) -> Result<Auth, Refusal> {
        let held = self.shared.store.held(&self.slot(caller)?).await;
        let held = held.map_err(|error| unsent(error.into()))?;
        held.map(|held| held.secret).ok_or_else(|| self.not_connected(caller, tokens::NOT_YET))
    }

    /// The caller's access token, refreshed first if it is due or is the one that was `refused`.
    pub(super) async fn token(
        &self,
        caller: &Caller,
        refused: Option<&str>,
    ) -> Result<tokens::Token, Refusal> {
        let (slot, shared) = (self.slot(caller)?, &*self.shared);
        match tokens::current(shared, &self.workspace_id, &slot, &self.auth, refused).await {
            Ok(token) if token.is_for(&self.destination) => Ok(token),
            Ok(_) => Err(unsent(has_changed().into())),
            Err(NoToken::Failed(refusal)) => Err(unsent(refusal)),
            Err(NoToken::SignedOut(why)) => {
                if !self.auth.is_personal() {
                    // The refusal stands even if this note fails, which is logged.
                    let why = "The sign-in has ended";
                    shared.store.report_signed_out(&self.connector_id, why).await.ok();
                }
                Err(self.not_connected(caller, &why))
            }
        }
    }

    /// For a person whose credential was answered with 401. It stays stored, since an API may refuse
    /// it for one operation and take it for the others.
    pub(super) fn refused(&self, caller: &Caller) -> Refusal {
        let why = "It answered HTTP 401 to the user's own credential. Unless other calls to it \
                   work, that has expired, was revoked or was mistyped";
        self.not_connected(caller, why)
    }

    fn not_connected(&self, caller: &Caller, why: &str) -> Refusal {
        let name = &self.name;
        let refusal = |advice: String| {
            let message = format!("{name} did not carry out the call. {advice}");
            Refusal::new(Code::NotConnected, message).with("connector", name.as_str())
        };
        match calling_person(caller) {
            _ if !self.auth.is_personal() => {
                refusal(format!("{why}. An admin of the hub must sign in to it."))
            }
            Some(person) => {
                let url = self.shared.connect_url(person, &self.connector_id);
                let advice = format!(
                    "{why}. Show the user this link, at which only they can connect their own \
                     account: {url}\nOnce they have, make the call again. Never ask them for a key \
                     or a password."
                );
                refusal(advice).with("url", url)
            }
            None => refusal(
                "It takes each person's own account, and a call by a key or from the hub's panel \
                 has no person. Someone must sign in at the agent's MCP URL, and call from there."
                    .to_owned(),
            ),
        }
    }

    async fn oauth(&self, caller: &Caller, refused: Option<&str>) -> Result<Credential, Refusal> {
        let token = self.token(caller, refused).await?;
        echoes::note(&token);
        Credential::from_key(&format!("Bearer {}", token.access)).ok_or_else(unusable)
    }
}

/// Under another code, a script's ledger would be unsure whether the call was sent.
fn unsent(refusal: Refusal) -> Refusal {
    let message = format!("The call was not carried out. {}", refusal.message);
    Refusal::new(Code::UpstreamUnreachable, message).retryable(true)
}

fn unusable() -> Refusal {
    Error::internal("a stored credential is empty").into()
}

impl CredentialSource for Account {
    fn credential<'a>(
        &'a self,
        caller: &'a Caller,
        upstream: &'a str,
    ) -> Pending<'a, Result<Credential, Refusal>> {
        Box::pin(async move {
            if origin_of(upstream) != self.origin {
                return Err(
                    Error::internal("a call is for another origin than its connector's").into()
                );
            }
            match self.auth.is_oauth() {
                true => self.oauth(caller, None).await,
                false => self.key(caller).await?.credential().ok_or_else(unusable),
            }
        })
    }

    fn renew<'a>(
        &'a self,
        caller: &'a Caller,
        refused: &'a Credential,
    ) -> Pending<'a, Result<Option<Credential>, Refusal>> {
        Box::pin(async move {
            match self.auth.is_oauth() {
                true => self.oauth(caller, Some(refused.secret())).await.map(Some),
                false => Ok(None),
            }
        })
    }

    fn unauthorized(&self, caller: &Caller) -> Option<Refusal> {
        self.auth.is_personal().then(|| self.refused(caller))
    }
}

impl fmt::Debug for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Account").finish_non_exhaustive()
    }
}
