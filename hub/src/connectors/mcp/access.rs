//! Reaches a stored server: with its credential, within the timeout, and keeping its status true.

use std::sync::Arc;
use std::time::Duration;

use toolsmith_runtime::{
    Answer, Answering, Backend, Code, Context, Credential, Output, Refusal, Tool,
};

use super::Remote;
use super::failure::{Cause, Failure};
use super::session::{self, Session};
use crate::cache::Cache;
use crate::connectors::oauth::tokens::{self, Token};
use crate::connectors::{Account, Arguments, Auth, Connectors, calling_agent, calling_person};
use crate::definition::Definition;
use crate::placeholders::Values;
use crate::quota::PerWorkspace;
use crate::secrets::{HoldsSecrets, Scrubber, keys};
use crate::store::{Person, Slot, Status, StoredConnector};

const SESSION_IDLE: Duration = Duration::from_secs(300);

/// The sessions with remote servers: one for each server, agent and person, since a session may hold
/// state that others should not see. Each workspace has its own bound on them.
pub(crate) struct Sessions {
    most_sessions: u32,
    sessions: PerWorkspace<Cache<Arc<Session>>>,
}

impl Sessions {
    pub(crate) fn new(most_sessions: u32) -> Self {
        Self { most_sessions, sessions: PerWorkspace::default() }
    }

    fn of(&self, workspace_id: &str) -> Cache<Arc<Session>> {
        self.sessions.get(workspace_id, || Cache::new(self.most_sessions, SESSION_IDLE, |_| 1))
    }

    pub(crate) async fn forget(&self, workspace_id: &str, server_id: &str) {
        self.of(workspace_id).remove_ids(|id| id.starts_with(server_id)).await;
    }

    pub(crate) async fn forget_person(&self, person: &Person, server_id: Option<&str>) {
        let is_theirs =
            |id: &str| id.starts_with(server_id.unwrap_or_default()) && id.ends_with(&person.id);
        self.of(&person.workspace_id).remove_ids(is_theirs).await;
    }
}

/// Lists the tools in a session of its own, for a server that need not be stored.
pub(super) async fn discover_with(
    shared: &Connectors,
    remote: &Remote,
    token: Option<Token>,
) -> Result<Vec<Definition>, Failure> {
    let scrubber = scrubber(remote, token.as_ref());
    // Viewers read the tools too.
    let mut for_viewers = scrubber.clone();
    for_viewers.extend(remote.random_words());
    let remote = &Remote { headers: remote.headers.without_placeholders(), ..remote.clone() };
    let listed = shared.outbound.in_time(async {
        let access = token.as_ref().map(|token| token.access.as_str());
        Session::open(&shared.outbound, remote, access).await?.tools(&for_viewers).await
    });
    listed.await.map_err(|mut failure: Failure| {
        // Whatever the server's reason, there is no list, and the caller's input is not at fault.
        if matches!(failure.cause, Cause::Declined | Cause::Rejected) {
            (failure.cause, failure.refusal.code) = (Cause::Broken, Code::UpstreamError);
        }
        failure.scrubbed(&scrubber)
    })
}

pub(crate) async fn discover(
    shared: &Connectors,
    server: &StoredConnector<Remote>,
) -> Result<Vec<Definition>, Refusal> {
    authorized(shared, server, |token| discover_with(shared, &server.settings, token)).await
}

/// One tool of a remote server.
struct RemoteCall {
    shared: Arc<Connectors>,
    server_id: String,
    /// As the server knows it.
    name: String,
    header_version: Option<String>,
}

pub(super) fn backend(
    shared: &Arc<Connectors>,
    server_id: &str,
    tool: &Definition,
) -> Arc<dyn Backend> {
    Arc::new(RemoteCall {
        shared: Arc::clone(shared),
        server_id: server_id.to_owned(),
        name: tool.name.clone(),
        header_version: session::header_version(&tool.input_schema.to_string()),
    })
}

impl Backend for RemoteCall {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a toolsmith_runtime::Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            let read = self.shared.store.read(&calling_agent(context)?.workspace_id);
            let mut server = read.connector::<Remote>(&self.server_id).await?;
            let headers = &mut server.settings.headers;
            *headers = headers.filled(Values::of(context.caller())?)?;
            let call = Call { context, tool, arguments: &arguments.deserialize()? };
            match Account::of(&self.shared, &server).filter(|account| account.auth.is_personal()) {
                Some(account) => self.send_as_person(&server.settings, &account, call).await,
                None => {
                    let send = |token| self.send(&server.settings, token, call);
                    authorized(&self.shared, &server, send).await
                }
            }
        })
    }
}

#[derive(Clone, Copy)]
struct Call<'a> {
    context: &'a Context,
    tool: &'a Tool,
    arguments: &'a Arguments,
}

impl RemoteCall {
    /// The server's own credential is not sent. Nor is its status noted, since that is of its own
    /// credential, and admins read it.
    async fn send_as_person(
        &self,
        remote: &Remote,
        account: &Account,
        call: Call<'_>,
    ) -> Result<Answer, Refusal> {
        let caller = call.context.caller();
        let outcome = if remote.auth.is_oauth() {
            let token = account.token(caller, None).await?;
            match self.send(remote, Some(token.clone()), call).await {
                Err(failure) if is_unauthorized(&failure) => {
                    let fresh = account.token(caller, Some(&token.access)).await?;
                    self.send(remote, Some(fresh), call).await
                }
                outcome => outcome,
            }
        } else {
            let own = Remote { auth: account.key(caller).await?, ..remote.clone() };
            let listing = remote.scrubber();
            let outcome = self.send(&own, None, call).await;
            outcome.map(|answer| answer.hiding(&listing)).map_err(|it| it.scrubbed(&listing))
        };
        outcome.map_err(|failure| match is_unauthorized(&failure) {
            true => account.refused(caller),
            false => failure.refusal,
        })
    }

    async fn send(
        &self,
        remote: &Remote,
        token: Option<Token>,
        Call { context, tool, arguments }: Call<'_>,
    ) -> Result<Answer, Failure> {
        let (scrubber, is_idempotent) = (scrubber(remote, token.as_ref()), tool.is_idempotent());
        let access = token.as_ref().map(|token| token.access.as_str());
        let call = || self.call_in_session(remote, context, access, arguments.clone());
        // A server that has restarted knows the old session no more.
        let outcome = match call().await {
            Err(failure) if failure.cause == Cause::Rejected && is_idempotent => call().await,
            outcome => outcome,
        };
        outcome.map(|output| Answer::from(output).hiding(&scrubber)).map_err(|mut failure| {
            failure.refusal.retryable |=
                is_idempotent && failure.refusal.code == Code::UpstreamTimeout;
            failure.scrubbed(&scrubber)
        })
    }

    async fn call_in_session(
        &self,
        remote: &Remote,
        context: &Context,
        token: Option<&str>,
        arguments: Arguments,
    ) -> Result<Output, Failure> {
        let (agent, deadline) = (calling_agent(context)?, context.deadline().into());
        let person_id = calling_person(context.caller()).map_or("", |person| &person.id);
        let (outbound, sessions) =
            (&self.shared.outbound, self.shared.sessions.of(&agent.workspace_id));
        let id = format!("{} {} {person_id}", self.server_id, agent.id);
        let version = keys::digest(&format!("{:?}", (&remote.url, remote.all_headers(), token)));
        let open = async || Session::open(outbound, remote, token).await.map(Arc::new);
        let opened = outbound.until(deadline, async {
            let session = sessions.get(&id, &version, open()).await?;
            if !session.is_closed() {
                return Ok(session);
            }
            sessions.remove(&id).await;
            sessions.get(&id, &version, open()).await
        });
        let session = opened.await?;
        let called = outbound.until(deadline, async {
            if let Some(version) = &self.header_version {
                session.learn_headers(version).await?;
            }
            session.call(&self.name, arguments).await
        });
        let outcome = called.await;
        let is_kept = match &outcome {
            Err(failure) if failure.refusal.code == Code::UpstreamTimeout => session.note_timeout(),
            Err(failure) => failure.cause == Cause::Declined,
            Ok(_) => true,
        };
        if !is_kept {
            sessions.remove(&id).await;
        }
        outcome
    }
}

/// Runs `exchange` with the server's token, if it has one, and once more with a fresh token if
/// that is refused. Then notes the status that the outcome shows.
async fn authorized<T, F: Future<Output = Result<T, Failure>>>(
    shared: &Connectors,
    server: &StoredConnector<Remote>,
    exchange: impl Fn(Option<Token>) -> F,
) -> Result<T, Refusal> {
    let attempts = async {
        if !server.settings.auth.is_oauth() {
            return exchange(None).await;
        }
        let (slot, auth) = (Slot::shared(&server.id), &server.settings.auth);
        let current = |refused| tokens::current(shared, &server.workspace_id, &slot, auth, refused);
        let token = current(None).await?;
        let outcome = exchange(Some(token.clone())).await;
        if !outcome.as_ref().is_err_and(is_unauthorized) {
            return outcome;
        }
        match exchange(Some(current(Some(&token.access)).await?)).await {
            Err(failure) if is_unauthorized(&failure) => {
                Err(Failure::signed_out("The server refused a fresh token"))
            }
            outcome => outcome,
        }
    };
    let outcome = attempts.await;

    let (status, error) = match outcome.as_ref().map_err(|failure| (failure.cause, failure)) {
        Ok(_) | Err((Cause::Declined, _)) => (Status::Connected, None),
        Err((Cause::SignedOut, _)) if server.status == Status::PendingAuth => (server.status, None),
        Err((Cause::SignedOut, failure)) => (Status::NeedsReauth, Some(&*failure.refusal.message)),
        Err((_, failure)) => (Status::Error, Some(&*failure.refusal.message)),
    };
    // Viewers read it, and a server's error page may quote any part of the request.
    let error = error.map(|text| server.settings.literals().text(text));
    if (status, &error) != (server.status, &server.last_error) {
        // The call has happened, so its result stands even if this note fails. That is logged.
        shared.store.report(server, status, error.as_deref()).await.ok();
    }
    outcome.map_err(|failure| failure.refusal)
}

fn is_unauthorized(failure: &Failure) -> bool {
    failure.cause == Cause::Unauthorized
}

fn scrubber(remote: &Remote, token: Option<&Token>) -> Scrubber {
    let mut scrubber = remote.scrubber();
    if matches!(remote.auth, Auth::Basic { .. }) {
        scrubber.extend(remote.auth.credential().iter().flat_map(Credential::forms));
    }
    scrubber.extend(token.iter().flat_map(|token| &token.secrets));
    scrubber
}
