//! The authorization server: its metadata, its keys and its endpoints.

use std::num::NonZeroU32;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use axum::body::Body;
use governor::{DefaultDirectRateLimiter, Quota};
use http::{Method, StatusCode, header};
use reqwest::RequestBuilder;
use serde_json::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};
use url::Url;

use super::jwt::SigningKey;
use crate::access::Denied;
use crate::encode::Escape;
use crate::settings::{Secret, StartError, secure_url};
use crate::upstream::{self, Clients};

const TIMEOUT: Duration = Duration::from_secs(5);
const MOST_ANSWER_BYTES: usize = 1 << 20;
const REFRESH_AFTER: Duration = Duration::from_secs(600);
/// How long the last keys serve while the issuer is down.
const FORGET_AFTER: Duration = Duration::from_secs(24 * 3600);
/// Made-up key ids can cause no more fetches than this, and a rotation waits at most two seconds.
const FETCHES: Quota =
    Quota::per_minute(NonZeroU32::new(30).unwrap()).allow_burst(NonZeroU32::new(3).unwrap());

#[derive(Clone, Copy)]
pub(super) enum Endpoint {
    Token,
    Introspection,
}

pub(super) struct Knowledge {
    metadata: Value,
    pub keys: Vec<SigningKey>,
    fetched: Instant,
}

pub(super) struct Issuer {
    name: String,
    url: Url,
    clients: Arc<Clients>,
    client: Option<(String, Secret)>,
    knowledge: RwLock<Option<Arc<Knowledge>>>,
    /// Held during a fetch. It says whether the last one worked.
    is_up: Arc<Mutex<bool>>,
    fetches: DefaultDirectRateLimiter,
}

/// Logs the cause, which is the operator's business and not the caller's.
pub(super) fn unavailable(why: &str) -> Denied {
    tracing::warn!(why, "the issuer could not be asked");
    Denied::Unavailable("The token cannot be checked now. Try again shortly.".into())
}

impl Issuer {
    pub(super) fn new(
        name: &str,
        client: Option<(&str, &Secret)>,
        clients: Arc<Clients>,
    ) -> Result<Self, StartError> {
        Ok(Self {
            name: name.to_owned(),
            url: secure_url("the OAuth issuer", name)?,
            client: client.map(|(id, secret)| (id.to_owned(), secret.clone())),
            knowledge: RwLock::default(),
            is_up: Arc::new(Mutex::new(true)),
            clients,
            fetches: DefaultDirectRateLimiter::direct(FETCHES),
        })
    }

    fn held(&self) -> Option<Arc<Knowledge>> {
        let held = self.knowledge.read().unwrap_or_else(PoisonError::into_inner);
        held.clone().filter(|known| known.fetched.elapsed() < FORGET_AFTER)
    }

    /// What is known, fetched anew if it is old or does not suffice.
    pub(super) async fn knowledge(
        self: &Arc<Self>,
        suffices: impl Fn(&Knowledge) -> bool,
    ) -> Result<Arc<Knowledge>, Denied> {
        let asked = Instant::now();
        if let Some(known) = self.held().filter(|known| suffices(known)) {
            if known.fetched.elapsed() > REFRESH_AFTER
                && let Ok(turn) = Arc::clone(&self.is_up).try_lock_owned()
            {
                tokio::spawn(Arc::clone(self).refresh(turn, asked));
            }
            return Ok(known);
        }
        let turn = tokio::time::timeout(TIMEOUT, Arc::clone(&self.is_up).lock_owned()).await;
        let turn = turn.map_err(|_| unavailable("it is slow to give its keys"))?;
        // In a task of its own, so that a client that hangs up does not waste a fetch.
        let is_up = tokio::spawn(Arc::clone(self).refresh(turn, asked)).await.unwrap_or(false);
        // While the issuer is down, an unknown key may be a new one: that is no reason for a 401.
        let known = self.held().filter(|known| is_up || suffices(known));
        known.ok_or_else(|| {
            Denied::Unavailable(
                "The issuer's keys cannot be fetched now. Try again shortly.".into(),
            )
        })
    }

    /// Fetches, unless another did since `asked` or too many did. Says whether the issuer is up.
    async fn refresh(self: Arc<Self>, mut is_up: OwnedMutexGuard<bool>, asked: Instant) -> bool {
        let is_fresh = self.held().is_some_and(|known| known.fetched > asked);
        if !is_fresh && self.fetches.check().is_ok() {
            let fetched = self.fetch().await;
            *is_up = fetched.is_ok();
            match fetched {
                Ok(known) => {
                    *self.knowledge.write().unwrap_or_else(PoisonError::into_inner) =
                        Some(Arc::new(known))
                }
                Err(why) => tracing::warn!(why, "the issuer's keys could not be fetched"),
            }
        }
        *is_up
    }

    fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, String> {
        let client = self.clients.for_url(&url).map_err(|failure| format!("{failure:?}"))?;
        Ok(client.request(method, url).timeout(TIMEOUT).header(header::ACCEPT, "application/json"))
    }

    async fn fetch(&self) -> Result<Knowledge, String> {
        let metadata = self.discover().await?;
        let mut keys = Vec::new();
        if metadata.get("jwks_uri").is_some() {
            let (status, set) =
                answer(self.request(Method::GET, endpoint(&metadata, "jwks_uri")?)?).await?;
            let listed = set["keys"].as_array().filter(|_| status.is_success());
            keys.extend(
                listed
                    .ok_or(format!("its key set answered {status} with no keys"))?
                    .iter()
                    .filter_map(SigningKey::from_jwk),
            );
        }
        Ok(Knowledge { metadata, keys, fetched: Instant::now() })
    }

    /// The places of RFC 8414 and OpenID Connect, in the order that MCP gives them.
    async fn discover(&self) -> Result<Value, String> {
        let path = self.url.path().trim_end_matches('/');
        let mut places = vec![
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("/.well-known/openid-configuration{path}"),
            format!("{path}/.well-known/openid-configuration"),
        ];
        places.dedup();
        let mut why = "it has no metadata at the well-known places".to_owned();
        for place in places {
            let mut url = self.url.clone();
            url.set_path(&place);
            let (status, metadata) = answer(self.request(Method::GET, url)?).await?;
            match metadata["issuer"].as_str().filter(|_| status.is_success()) {
                Some(name) if name == self.name => return Ok(metadata),
                Some(name) => why = format!("it calls itself {name:?}, not {:?}", self.name),
                None => {}
            }
        }
        Err(why)
    }

    /// Posts a form as the server's own client. The inner error is the issuer's `error` code.
    pub(super) async fn post(
        self: &Arc<Self>,
        to: Endpoint,
        form: &[(&str, &str)],
    ) -> Result<Result<Value, String>, Denied> {
        let name = match to {
            Endpoint::Token => "token_endpoint",
            Endpoint::Introspection => "introspection_endpoint",
        };
        let known = self.knowledge(|known| known.metadata.get(name).is_some()).await?;
        let posted = async {
            let mut post = self.request(Method::POST, endpoint(&known.metadata, name)?)?.form(form);
            if let Some((id, secret)) = &self.client {
                post = post
                    .basic_auth(Escape::All.apply(id), Some(Escape::All.apply(secret.expose())));
            }
            answer(post).await
        };
        match posted.await.map_err(|why: String| unavailable(&why))? {
            (status, body) if status.is_success() && body.is_object() => Ok(Ok(body)),
            (status, body) => {
                Ok(Err(body["error"].as_str().map_or_else(|| status.to_string(), str::to_owned)))
            }
        }
    }
}

fn endpoint(metadata: &Value, name: &str) -> Result<Url, String> {
    let url = metadata[name].as_str().ok_or(format!("its metadata has no {name}"))?;
    secure_url(name, url).map_err(|error| error.to_string())
}

/// A body that is not JSON is null.
async fn answer(request: RequestBuilder) -> Result<(StatusCode, Value), String> {
    let response =
        request.send().await.map_err(|error| format!("{:?}", upstream::failure_of(&error)))?;
    let (status, mut bytes) = (response.status(), Vec::new());
    let body = Body::new(reqwest::Body::from(response));
    upstream::gather(body, &mut bytes, MOST_ANSWER_BYTES)
        .await
        .map_err(|failure| format!("{failure:?}"))?;
    Ok((status, serde_json::from_slice(&bytes).unwrap_or_default()))
}
