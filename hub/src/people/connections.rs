//! A person connects their own account to a connector, and ends that again.
//!
//! A credential is stored in a [`Change`], which no save of the connector can overlap. So it is either
//! refused because the connector has moved, or dropped by the save that moves it.

use std::sync::Arc;

use axum::http::request::Parts;
use toolsmith_authorization::{Flow, Params, Response};

use crate::connectors::oauth::{self, Attempt, Callback};
use crate::connectors::{Account, Auth, Connector, with_kind};
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::store::{Change, Person, Reader, Subject};

/// The purpose of the flow that ties an OAuth sign-in to the browser that began it.
const CONNECT: &str = "connect";
/// What the activity calls it.
const ACTION: &str = "connect_account";
/// No server takes a longer header.
const LONGEST_KEY: usize = 8 << 10;

/// What a link leads to, if it was made for this person.
pub(crate) async fn linked(
    hub: &Hub,
    person: &Person,
    id: &str,
    ticket: &str,
) -> Result<Arc<Account>> {
    if hub.connectors.ticket(person, id) != ticket {
        return Err(Error::forbidden(
            "This link was made for someone else, is not whole or is out of date, so nothing can be \
             connected by it. If it was passed on to you, leave it: your assistant gives you a link \
             of your own when it needs your account",
        ));
    }
    account(hub, &hub.store.read(&person.workspace_id), id).await
}

async fn account(hub: &Hub, read: &Reader, id: &str) -> Result<Arc<Account>> {
    let account = with_kind!(read.connector_kind(id).await?, C => {
        Account::of(&hub.connectors, &read.connector::<C>(id).await?)
    });
    account
        .filter(|account| account.auth.is_personal())
        .ok_or_else(|| Error::conflict("This connector no longer takes people's own accounts"))
}

pub(crate) fn moved() -> Error {
    Error::conflict(
        "The connector was changed while you were connecting, so nothing was stored. Open the link \
         again, and check where your credential would go",
    )
}

/// A token as it was pasted, perhaps with its scheme.
pub(crate) fn bearer(pasted: &str) -> Result<Auth> {
    let token = match pasted.trim().split_once(' ') {
        Some((scheme, token)) if ["bearer", "token"].contains(&&*scheme.to_lowercase()) => {
            token.trim()
        }
        _ => pasted.trim(),
    };
    check_typed("key", token, true)?;
    // Some APIs take a malformed header for none, and answer as they would to a stranger.
    if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        let problem = "it has a space, or a character that no key has. Paste the key alone";
        return Err(Error::invalid_field("key", problem));
    }
    Ok(Auth::Bearer { token: token.to_owned(), personal: false })
}

/// Some APIs take a key as the user name, with no password.
pub(crate) fn basic(username: &str, password: &str) -> Result<Auth> {
    check_typed("username", username, true)?;
    check_typed("password", password, false)?;
    if username.contains(':') {
        return Err(Error::invalid_field("username", "it cannot hold a colon"));
    }
    Ok(Auth::Basic {
        username: username.to_owned(),
        password: password.to_owned(),
        personal: false,
    })
}

fn check_typed(field: &str, text: &str, is_required: bool) -> Result<()> {
    let problem = match text {
        "" if is_required => "it is missing",
        _ if text.len() > LONGEST_KEY => "it is too long",
        _ if text.contains(char::is_control) => "it must be one line",
        _ => return Ok(()),
    };
    Err(Error::invalid_field(field, problem))
}

/// Stores a key, if the connector is still as it was `shown`.
pub(crate) async fn give_key(
    hub: &Hub,
    person: &Person,
    shown: &Account,
    key: &Auth,
) -> Result<()> {
    let change = begin(hub, person, ACTION).await?;
    let account = account(hub, &change, &shown.connector_id).await?;
    if account.revision != shown.revision {
        return Err(moved());
    }
    change.hold(&account.slot_of(person), key).await?;
    change.commit(subject(&account)).await
}

/// Sends the browser to the connector's issuer. It comes back to [`finish_sign_in`].
pub(crate) async fn start_sign_in(
    hub: &Hub,
    person: &Person,
    shown: &Account,
    request: &Parts,
) -> Result<Response> {
    let flow = hub.people.server()?.flows().begin(CONNECT, person.id.clone(), request)?;
    let url = with_kind!(shown.kind, C => {
        let connector = hub.store.read(&person.workspace_id).connector::<C>(&shown.connector_id).await?;
        if connector.revision != shown.revision {
            return Err(moved());
        }
        let mut started = C::prepare_sign_in(&hub.connectors, &connector, person.actor()).await?;
        started.make_personal(&person.id, &flow.state);
        let change = begin(hub, person, ACTION).await?;
        started.store(&change, &connector).await?;
        change.commit_unrecorded().await?;
        started.url
    });
    Ok(flow.redirect(url.as_str()))
}

/// The flow of a callback, if this is the browser that began it, and the same person is signed in.
pub(crate) async fn resume<'p>(
    hub: &Hub,
    attempt: &Attempt,
    signed_in: Option<&'p Person>,
    request: &Parts,
) -> Result<(Flow<String>, &'p Person)> {
    let flows = hub.people.server()?.flows();
    let flow = match flows.resume::<String>(CONNECT, request, &Params::of_query(request)?).await {
        Err(problem) if problem.status.is_server_error() => return Err(problem.into()),
        resumed => resumed.ok(),
    };
    let is_theirs = |(flow, person): &(Flow<String>, &Person)| {
        flow.payload == person.id && attempt.person_id.as_ref() == Some(&person.id)
    };
    flow.zip(signed_in).filter(is_theirs).ok_or_else(|| {
        Error::forbidden(
            "This sign-in was begun in another browser or by someone else, so your account was not \
             connected. If its link was passed on to you, leave it: it would have let that person \
             act as you",
        )
    })
}

/// Trades the callback's code for the person's tokens.
pub(crate) async fn finish_sign_in(
    hub: &Hub,
    person: &Person,
    attempt: &Attempt,
    callback: Callback,
) -> Result<Arc<Account>> {
    let grant = oauth::redeem(&hub.connectors, attempt, callback).await?;
    let (change, id) = (begin(hub, person, ACTION).await?, &attempt.connector_id);
    let account = account(hub, &change, id).await?;
    with_kind!(account.kind, C => attempt.check_is_for(&change.connector::<C>(id).await?.settings))?;
    change.hold(&account.slot_of(person), &grant).await?;
    change.commit(subject(&account)).await?;
    Ok(account)
}

/// Answers the connector's name, if the person was connected to it.
pub(crate) async fn end(hub: &Hub, person: &Person, id: &str) -> Result<Option<String>> {
    let change = begin(hub, person, "disconnect_account").await?;
    let all = change.own_connections(&person.id).await?;
    let Some(found) = all.into_iter().find(|one| one.connector_id == id) else { return Ok(None) };
    change.end_own_connection(&person.id, id).await?;
    change.commit(Subject::default().connector(id, &found.name)).await?;
    hub.connectors.forget_person(person, Some(id)).await;
    Ok(Some(found.name))
}

/// Fails if the person or their provider was deleted since their request came.
async fn begin(hub: &Hub, person: &Person, action: &'static str) -> Result<Change> {
    let change = hub.store.change(&person.workspace_id, person.actor(), action).await?;
    change.person(&person.id).await?;
    match change.provider().await? {
        Some(provider) if provider.issuer == person.issuer => Ok(change),
        _ => Err(Error::forbidden("Your sign-in has ended, so nothing was changed")),
    }
}

fn subject(account: &Account) -> Subject {
    Subject::default().connector(&account.connector_id, &account.name)
}
