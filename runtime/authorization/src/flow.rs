//! Carries a value through a browser's visit to another page or site, and back.

use std::fmt;
use std::sync::Arc;

use http::StatusCode;
use http::request::Parts;
use serde::Serialize;
use serde::de::DeserializeOwned;
use toolsmith_engine::Denied;

use crate::Response;
use crate::key::{Key, now, random_text};
use crate::pages::{Problem, redirect};
use crate::store::{Entry, Store};
use crate::web::{Cookies, Params, with_cookies};

const LIFE_SECONDS: u64 = 15 * 60;
/// A browser drops a cookie of over 4096 bytes, with its name.
const LONGEST_COOKIE: usize = 3800;
/// Unfinished flows are dropped past this many bytes of cookies, since proxies refuse a header of
/// over 8 KiB.
const MOST_COOKIE_BYTES: usize = 5000;

/// One visit. It lasts 15 minutes, and only the browser that began it can resume it.
pub struct Flow<T> {
    /// What was given to [`Flows::begin`].
    pub payload: T,
    /// Names the flow, as OAuth's `state`. It is random, and is no use without the cookie.
    pub state: String,
    /// A value for OpenID's `nonce`, which stays the same when the flow is resumed.
    pub nonce: String,
    pub(crate) verifier: String,
    /// The `Set-Cookie` values that begin it, and the one that ends it.
    beginning: Vec<String>,
    end: String,
}

impl<T> Flow<T> {
    /// Sends the browser on its way, with the flow's cookie. It comes back with the `state`.
    pub fn redirect(&self, url: &str) -> Response {
        with_cookies(redirect(url), &self.beginning)
    }

    /// Makes `response` delete the flow's cookie.
    pub fn end<B>(&self, response: http::Response<B>) -> http::Response<B> {
        with_cookies(response, std::slice::from_ref(&self.end))
    }
}

impl<T> fmt::Debug for Flow<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Flow").finish_non_exhaustive()
    }
}

/// The purpose that a flow's `state` claims, for a callback that serves several.
pub fn flow_purpose(state: &str) -> Option<&str> {
    Some(state.rsplit_once('-')?.0)
}

/// Begins and resumes flows. A flow lives in an encrypted cookie of its own, and not in the store.
#[derive(Debug)]
pub struct Flows {
    pub(crate) signing_key: Key,
    pub(crate) storage_key: Key,
    pub(crate) store: Arc<dyn Store>,
    pub(crate) cookies: Cookies,
}

impl Flows {
    /// Begins a flow in the browser of `request`, once the person has agreed to it. `purpose` is a
    /// short word of letters, and `payload` has at most 2,700 bytes as JSON.
    pub fn begin<T: Serialize>(
        &self,
        purpose: &'static str,
        payload: T,
        request: &Parts,
    ) -> Result<Flow<T>, Problem> {
        let state = format!("{purpose}-{}", random_text()?);
        let name = cookie_name(&state);
        let sealed = self.signing_key.seal_text(&name, &payload, now() + LIFE_SECONDS)?;
        if sealed.len() > LONGEST_COOKIE {
            let why = "The request holds more than a browser can carry.";
            return Err(Problem::new(StatusCode::BAD_REQUEST, "This is too long", why));
        }
        let earlier = self.cookies.all(request).filter(|(name, _)| name.starts_with("flow-"));
        let (mut beginning, mut bytes) = (Vec::new(), sealed.len());
        for (name, value) in earlier.collect::<Vec<_>>().into_iter().rev() {
            bytes += name.len() + value.len();
            beginning.extend((bytes > MOST_COOKIE_BYTES).then(|| self.cookies.line(name, "", 0)));
        }
        beginning.push(self.cookies.line(&name, &sealed, LIFE_SECONDS));
        Ok(Flow { beginning, ..self.flow(state, payload) })
    }

    /// The flow that the `state` among `params` names, if this very browser began it for `purpose`,
    /// and it has neither expired nor been spent.
    pub async fn resume<T: DeserializeOwned>(
        &self,
        purpose: &str,
        request: &Parts,
        params: &Params,
    ) -> Result<Flow<T>, Problem> {
        let state = params.get("state").filter(|state| flow_purpose(state) == Some(purpose));
        let state = state.ok_or_else(Problem::stale)?;
        let name = cookie_name(state);
        let sealed = self.cookies.get(request, &name);
        let payload = sealed.and_then(|sealed| self.signing_key.open_text(&name, sealed));
        let payload = payload.ok_or_else(Problem::stale)?;
        match self.store.get(&spent_name(state)).await.map_err(Denied::from)? {
            Some(_) => Err(Problem::stale()),
            None => Ok(self.flow(state.to_owned(), payload)),
        }
    }

    /// Makes sure that a flow has its effect only once: of all calls for it, one succeeds. This
    /// writes to the store, so call it only when the person is known, or within a throttled attempt.
    pub async fn spend<T>(&self, flow: &Flow<T>) -> Result<(), Problem> {
        let name = spent_name(&flow.state);
        let value = self.storage_key.seal(&name, b"")?;
        // The margin is for replicas whose clocks differ.
        let expires_at = now() + 2 * LIFE_SECONDS;
        let entry = Entry { name: &name, value: &value, expires_at, person: None };
        let is_first = self.store.swap(None, entry).await.map_err(Denied::from)?;
        is_first.then_some(()).ok_or_else(Problem::stale)
    }

    /// Ends a flow that was denied or has failed, so that its `state` never works again, and gives
    /// `response`. This writes to the store, so call it within an [`Attempt`](crate::Attempt).
    pub async fn close<T>(&self, flow: &Flow<T>, response: Response) -> Response {
        flow.end(self.spend(flow).await.map_or_else(Problem::into_response, |()| response))
    }

    fn flow<T>(&self, state: String, payload: T) -> Flow<T> {
        Flow {
            payload,
            nonce: self.signing_key.derive("nonce", &state),
            verifier: self.signing_key.derive("verifier", &state),
            beginning: Vec::new(),
            end: self.cookies.line(&cookie_name(&state), "", 0),
            state,
        }
    }
}

fn cookie_name(state: &str) -> String {
    format!("flow-{state}")
}

fn spent_name(state: &str) -> String {
    format!("spent:{state}")
}
