//! Who is signed in to the panel. The cookie holds a secret of its own, and never the key.

use std::sync::Arc;

use axum::extract::{FromRef, FromRequestParts, OptionalFromRequestParts};
use axum::http::request::Parts;
use axum::response::Response;

use super::Browser;
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::manage::Admin;
use crate::people::Visitor;
use crate::store::{Key, SESSION_LENGTH};

const COOKIE: &str = "toolsmith_session";

/// Whoever is signed in. `middleware` decides from it whether they get a [`Visit`](super::Visit),
/// which is what the workspace's pages take.
pub(crate) struct Session {
    pub(super) admin: Admin,
}

impl<S: Send + Sync> OptionalFromRequestParts<S> for Session
where
    Arc<Hub>: FromRef<S>,
{
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Option<Self>> {
        let Ok(browser) = Browser::from_request_parts(parts, state).await;
        let hub = Arc::from_ref(state);
        // A key comes first, so that no failure of a provider keeps its holder out.
        if let Some(secret) = browser.cookie(COOKIE)
            && let Some(admin) = Admin::with_session(&hub, secret).await?
        {
            return Ok(Some(Self { admin }));
        }
        let visitor = visitor(&hub, &browser, None).await?;
        Ok(visitor.and_then(|visitor| Admin::of_visitor(&hub, visitor)).map(|admin| Self { admin }))
    }
}

/// `__Host-` keeps a sibling domain from planting its own session, in which a person would then
/// connect their accounts.
fn person_cookie(hub: &Hub) -> &'static str {
    if hub.public_url.starts_with("https:") {
        "__Host-toolsmith_person"
    } else {
        "toolsmith_person"
    }
}

/// The workspace's id and the secret in a person's cookie, whose session may have ended.
pub(super) fn last_person<'a>(hub: &Hub, browser: &'a Browser) -> Option<(&'a str, &'a str)> {
    browser.cookie(person_cookie(hub))?.split_once('.')
}

/// The person who is signed in, to this workspace or to any.
pub(super) async fn visitor(
    hub: &Hub,
    browser: &Browser,
    workspace_id: Option<&str>,
) -> Result<Option<Visitor>> {
    let is_wanted = |id: &str| workspace_id.is_none_or(|wanted| wanted == id);
    let Some((_, secret)) = last_person(hub, browser).filter(|(id, _)| is_wanted(id)) else {
        return Ok(None);
    };
    Ok(hub.people.visitor(secret).await?.filter(|visitor| is_wanted(&visitor.workspace.id)))
}

/// Puts a person's new session in place of the browser's last one.
pub(super) async fn keep_person(
    hub: &Hub,
    browser: &Browser,
    (workspace_id, secret): (&str, &str),
    response: &mut Response,
) -> Result<()> {
    end_person(hub, browser).await?;
    let value = format!("{workspace_id}.{secret}");
    browser.set_cookie(response, person_cookie(hub), &value, SESSION_LENGTH.as_secs());
    Ok(())
}

async fn end_person(hub: &Hub, browser: &Browser) -> Result<()> {
    match last_person(hub, browser) {
        Some((_, secret)) => hub.store.end_person_session(secret).await,
        None => Ok(()),
    }
}

pub(super) fn had_one(browser: &Browser) -> bool {
    browser.cookie(COOKIE).is_some()
}

/// Starts a session in place of the browser's last one, and puts its cookie on `response`.
pub(super) async fn open(
    hub: &Hub,
    browser: &Browser,
    key: &Key,
    mut response: Response,
) -> Result<Response> {
    end(hub, browser).await?;
    let secret = hub.store.open_session(key).await?;
    browser.set_cookie(&mut response, COOKIE, &secret, SESSION_LENGTH.as_secs());
    Ok(response)
}

pub(super) async fn close(
    hub: &Hub,
    browser: &Browser,
    mut response: Response,
) -> Result<Response> {
    end(hub, browser).await?;
    // A person's cookie stays, to tell the sign-in page which workspace's provider to offer.
    end_person(hub, browser).await?;
    browser.set_cookie(&mut response, COOKIE, "", 0);
    Ok(response)
}

async fn end(hub: &Hub, browser: &Browser) -> Result<()> {
    match browser.cookie(COOKIE) {
        Some(secret) => hub.store.end_session(secret).await,
        None => Ok(()),
    }
}
