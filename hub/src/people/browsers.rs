//! People's browsers. The provider is asked about each one's person again every hour.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use axum::http::request::Parts;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};
use toolsmith_authorization::{Flow, Params, Problem, Response};

use super::openid::Renewal;
use super::{People, UNCHECKED_LENGTH, mixed_up};
use crate::error::{Error, Result};
use crate::store::{Named, Person, PersonSession, Role, SESSION_LENGTH, now, time_text};

/// The purpose of the flow that signs a browser in.
pub(crate) const BROWSER: &str = "browser";
const CHECK_EVERY: SignedDuration = SignedDuration::from_hours(1);
/// It outlasts a renewal, and frees the session from a replica that was killed during one.
const LEASE: SignedDuration = SignedDuration::from_secs(20);
const LONGEST_WAIT: Duration = Duration::from_secs(22);
const ASK_EVERY: Duration = Duration::from_millis(100);

/// The person who is signed in in a browser.
#[derive(Clone)]
pub(crate) struct Visitor {
    pub(crate) person: Arc<Person>,
    pub(crate) workspace: Named,
    /// What their groups let them do in the panel.
    pub(crate) role: Option<Role>,
}

/// Where a browser was when it was sent to sign in.
#[derive(Serialize, Deserialize)]
pub(crate) struct Origin {
    workspace_id: String,
    pub(crate) address: String,
}

impl People {
    /// Sends the browser to the workspace's provider. It comes back to [`Self::open_session`].
    pub(crate) async fn begin_session(
        &self,
        workspace_id: &str,
        address: String,
        request: &Parts,
    ) -> Result<Response> {
        let origin = Origin { workspace_id: workspace_id.to_owned(), address };
        self.send(workspace_id, &self.server()?.flows().begin(BROWSER, origin, request)?).await
    }

    /// The flow that the browser brought back, and its new session's secret.
    pub(crate) async fn open_session(
        &self,
        workspace_id: &str,
        request: &Parts,
    ) -> Result<(Flow<Origin>, String), Problem> {
        let flows = self.server()?.flows();
        let flow = flows.resume::<Origin>(BROWSER, request, &Params::of_query(request)?).await?;
        if flow.payload.workspace_id != workspace_id {
            return Err(mixed_up());
        }
        let (person, token) =
            self.receive(workspace_id, &flow, request).await?.ok_or_else(|| {
                let why = "The sign-in was cancelled, or your company's provider did not allow it.";
                Problem::new(StatusCode::FORBIDDEN, "You are not signed in", why)
            })?;
        flows.spend(&flow).await?;
        let length = if token.is_some() { SESSION_LENGTH } else { UNCHECKED_LENGTH };
        let secret = self.store.open_person_session(&person, token.as_deref(), length).await?;
        Ok((flow, secret))
    }

    /// Whose session this is, while it lasts. It fails while the provider is due and does not answer.
    pub(crate) async fn visitor(&self, secret: &str) -> Result<Option<Visitor>> {
        let deadline = Instant::now() + LONGEST_WAIT;
        loop {
            let Some(session) = self.store.person_session(secret).await? else { return Ok(None) };
            let settings = self.store.read(&session.workspace.id).provider().await?;
            let Some(settings) = settings.filter(|one| one.issuer == session.person.issuer) else {
                return Ok(None);
            };
            let is_due = session.checked_at < time_text(Timestamp::now() - CHECK_EVERY);
            if !is_due || session.refresh_token.is_none() {
                let PersonSession { person, workspace, .. } = session;
                let role = settings.role_of(&person);
                return Ok(Some(Visitor { person: Arc::new(person), workspace, role }));
            }
            if !self.check_session(secret, session).await? {
                if Instant::now() > deadline {
                    return Err(Error::unavailable(
                        "Your sign-in is being renewed. Try again shortly",
                    ));
                }
                sleep(ASK_EVERY).await;
            }
        }
    }

    /// Asks the provider, and renews or ends the session. False if another request is doing so.
    async fn check_session(&self, secret: &str, seen: PersonSession) -> Result<bool> {
        let provider = self.provider(&seen.workspace.id).await?;
        let (store, secret) = (self.store.clone(), secret.to_owned());
        // A task of its own, so that a browser which goes away does not lose the new refresh token.
        let task = tokio::spawn(async move {
            if !store.lease_person_session(&seen, LEASE).await? {
                return Ok(false);
            }
            // A renewal that failed halfway may have replaced the token since it was seen.
            let Some(mut session) = store.person_session(&secret).await? else { return Ok(true) };
            let token = session.refresh_token.take().unwrap_or_default();
            let Renewal { refresh_token, claims } =
                provider.renew(&session.person.subject, token).await;
            let noted = async { store.update_person(&session.person.id, &claims?).await }.await;
            match &noted {
                Err(error) if error.status() == StatusCode::UNAUTHORIZED => {
                    return store.end_person_session(&secret).await.map(|()| true);
                }
                Err(_) => {}
                Ok(()) => session.checked_at = now(),
            }
            session.refresh_token = Some(refresh_token);
            store.release_person_session(&session).await?;
            noted.map(|()| true)
        });
        task.await.map_err(Error::internal)?
    }
}
