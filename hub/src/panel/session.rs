//! Who is signed in to the panel. The cookie holds a secret of its own, and never the key.

use std::sync::Arc;

use axum::extract::{FromRef, FromRequestParts, OptionalFromRequestParts};
use axum::http::request::Parts;
use axum::response::Response;

use super::Browser;
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::manage::Admin;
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
        let Some(secret) = browser.cookie(COOKIE) else { return Ok(None) };
        let admin = Admin::with_session(&Arc::from_ref(state), secret).await?;
        Ok(admin.map(|admin| Self { admin }))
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
    browser.set_cookie(&mut response, COOKIE, "", 0);
    Ok(response)
}

async fn end(hub: &Hub, browser: &Browser) -> Result<()> {
    match browser.cookie(COOKIE) {
        Some(secret) => hub.store.end_session(secret).await,
        None => Ok(()),
    }
}
