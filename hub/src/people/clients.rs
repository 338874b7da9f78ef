//! People's MCP clients, for which each agent's MCP URL is a protected resource.

use std::cmp::Reverse;

use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::{Deserialize, Serialize};
use toolsmith_authorization::{CONSENT, Consent, Flow, Host, Identity, Params, Problem};
use toolsmith_authorization::{Resource, Response, SignIn, now};
use toolsmith_runtime::{Client, Denied, Effect};
use url::Url;

use super::openid::Renewal;
use super::{People, UNCHECKED_LENGTH, mixed_up};
use crate::error::{Error, Result};
use crate::secrets::keys;
use crate::store::{Admitted, Agent, Owner, Person};

/// What a valid access token says. Whether its sign-in still lasts is for [`People::admit`] to find.
#[derive(Clone)]
pub(crate) struct Bearer {
    sign_in: String,
    pub(crate) effects: Vec<Effect>,
}

/// What a sign-in keeps of the provider, as its `Identity::data`.
#[derive(Serialize, Deserialize)]
struct Kept {
    refresh_token: Option<String>,
    /// It differs after each renewal, so racing requests see that one of them has asked.
    turn: String,
    /// Why the last renewal did not tell who the person is now.
    failure: Option<String>,
}

impl Kept {
    fn text(refresh_token: Option<String>, failure: Option<String>) -> Result<String> {
        Ok(serde_json::to_string(&Self { refresh_token, turn: keys::generate(""), failure })?)
    }

    fn of(sign_in: &SignIn) -> Result<Self> {
        Ok(serde_json::from_str(&sign_in.identity.data)?)
    }
}

impl People {
    /// Checks a token's signature and its time, without a read.
    pub(crate) fn bearer(&self, token: &str) -> Result<Bearer> {
        let server = self.server.as_ref().ok_or_else(signed_out)?;
        let (sign_in, effects) = server.sign_ins().peek(token)?;
        Ok(Bearer { sign_in, effects })
    }

    /// The agent and the person, if the sign-in lasts and is for this agent. It reads one row. The
    /// caller must still ask whether the agent admits the person.
    pub(crate) async fn admit(
        &self,
        agent_id: &str,
        bearer: &Bearer,
    ) -> Result<(Admitted, Person)> {
        let found = self.store.agent_with_sign_in(agent_id, &bearer.sign_in).await?;
        found.ok_or_else(signed_out)
    }

    /// The `WWW-Authenticate` that tells a client where to sign in, if people can use this agent.
    pub(crate) async fn challenge(&self, agent_id: &str) -> Result<Option<String>> {
        let Some(server) = &self.server else { return Ok(None) };
        let url = self.mcp_url(agent_id);
        Ok(self.open_agent(&url).await?.map(|_| format!("Bearer {}", server.challenge(&url))))
    }

    /// The person's signed-in clients, the newest first.
    pub(crate) async fn clients(&self, person: &Person) -> Result<Vec<SignIn>> {
        let (sign_ins, records) = (self.server()?.sign_ins(), self.store.records_of(person).await?);
        let mut all: Vec<_> =
            records.iter().filter_map(|(name, value)| sign_ins.decode(name, value)).collect();
        all.sort_by_key(|one| Reverse(one.created_at));
        Ok(all)
    }

    /// Ends one of the person's own sign-ins, and answers it if there was one.
    pub(crate) async fn end_client(&self, person: &Person, id: &str) -> Result<Option<SignIn>> {
        let found = self.clients(person).await?.into_iter().find(|one| one.id == id);
        if found.is_some() {
            self.server()?.sign_ins().end(id).await?;
        }
        Ok(found)
    }

    /// Takes the browser back from the workspace's provider, and sends it on to the client.
    pub(crate) async fn finish_consent(
        &self,
        workspace_id: &str,
        request: &Parts,
    ) -> Result<Response, Problem> {
        let (server, query) = (self.server()?, Params::of_query(request)?);
        let flow = server.flows().resume::<Consent>(CONSENT, request, &query).await?;
        let Admitted { agent, workspace } = self.agent_of(&flow.payload).await?;
        if workspace.id != workspace_id {
            return Err(mixed_up());
        }
        let Some((person, refresh_token)) = self.receive(workspace_id, &flow, request).await?
        else {
            return Ok(server.deny(&flow));
        };
        if !agent.people.admits(&person) {
            let why = not_admitted(&agent, &person);
            let problem =
                Problem::new(StatusCode::FORBIDDEN, "You cannot use this agent", why + ".");
            return Ok(flow.end(problem.into_response()));
        }
        let ends_at =
            refresh_token.is_none().then(|| now() + UNCHECKED_LENGTH.unsigned_abs().as_secs());
        let person = Owner { person_id: &person.id, agent_id: &agent.id }.to_string();
        let identity = Identity { person, data: Kept::text(refresh_token, None)?, ends_at };
        server.grant(&flow, identity).await
    }

    /// The agent at this URL and its workspace's issuer, if people can sign in to it.
    async fn open_agent(&self, mcp_url: &str) -> Result<Option<(Admitted, String)>> {
        let path = mcp_url.strip_prefix(&self.public_url);
        let Some(id) = path.and_then(|path| path.strip_prefix("/agents/")?.strip_suffix("/mcp"))
        else {
            return Ok(None);
        };
        let found = self.store.agent_with_issuer(id).await?;
        Ok(found.filter(|(admitted, _)| !admitted.agent.people.is_empty()))
    }

    async fn agent_of(&self, consent: &Consent) -> Result<Admitted> {
        let found = self.open_agent(&consent.resource).await?.map(|(admitted, _)| admitted);
        found.ok_or_else(|| Error::unauthorized("People can no longer use this agent"))
    }

    /// Has the provider say who the person is now, once among racing requests and replicas.
    async fn ask_again(&self, sign_in: &SignIn, person: &Person) -> Result<(), Denied> {
        let Some(refresh_token) = Kept::of(sign_in)?.refresh_token else { return Ok(()) };
        let provider = self.provider(&person.workspace_id).await?;
        if provider.settings.issuer != person.issuer {
            return Err(signed_out().into());
        }
        let (store, person) = (self.store.clone(), person.clone());
        let renew = move |_| async move {
            let Renewal { refresh_token, claims } =
                provider.renew(&person.subject, refresh_token).await;
            let noted = async { store.update_person(&person.id, &claims?).await };
            match noted.await {
                Err(error) if error.status() == StatusCode::UNAUTHORIZED => Err(error.into()),
                noted => {
                    Ok(Kept::text(Some(refresh_token), noted.err().map(|why| why.to_string()))?)
                }
            }
        };
        let renewed = self.server()?.sign_ins().renew(sign_in, renew).await?;
        Kept::of(&renewed)?.failure.map_or(Ok(()), |why| Err(Denied::Unavailable(why)))
    }
}

impl Host for People {
    async fn resource(&self, url: Option<&str>) -> Result<Option<Resource>, Denied> {
        let Some(url) = url else { return Ok(None) };
        Ok(self.open_agent(url).await?.map(|(Admitted { agent, .. }, issuer)| Resource {
            url: url.to_owned(),
            name: agent.name,
            provider_host: Url::parse(&issuer).ok().map(|url| url.authority().to_owned()),
            provider_scopes: Vec::new(),
        }))
    }

    fn document_client(&self, _: &str) -> &Client {
        &self.outbound.for_strangers
    }

    async fn identify(&self, flow: Flow<Consent>, _: &Parts) -> Result<Response, Problem> {
        let Admitted { workspace, .. } = self.agent_of(&flow.payload).await?;
        Ok(self.send(&workspace.id, &flow).await?)
    }

    async fn review(&self, sign_in: &SignIn) -> Result<(), Denied> {
        let Admitted { agent, workspace } = self.agent_of(&sign_in.consent).await?;
        let read = self.store.read(&workspace.id);
        let owner = Owner::parse(&sign_in.identity.person).ok_or_else(signed_out)?;
        let person = async || match read.person(owner.person_id).await {
            Err(error) if error.status() == StatusCode::NOT_FOUND => Err(signed_out()),
            found => found,
        };
        self.ask_again(sign_in, &person().await?).await?;
        let person = person().await?;
        match agent.people.admits(&person) {
            true => Ok(()),
            false => Err(Denied::Unauthorized(not_admitted(&agent, &person))),
        }
    }
}

fn signed_out() -> Error {
    Error::unauthorized("The sign-in has ended, or is for another MCP URL. Sign in again")
}

/// It names no one else, and says what a wrongly set provider may have left out.
fn not_admitted(agent: &Agent, person: &Person) -> String {
    let who = person.email.as_ref().unwrap_or(&person.name);
    let mut why =
        format!("{} is not for {who}, as whom you are signed in. An admin can add you", agent.name);
    if !agent.people.groups.is_empty() && person.groups.is_empty() {
        why += ". Your company's provider named no group of yours";
    }
    if !agent.people.emails.is_empty() && person.verified_email().is_none() {
        why += ". Your company's provider named no verified email of yours";
    }
    why
}
