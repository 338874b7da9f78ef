//! The authorization server: its metadata, its keys and its endpoints.

use std::num::NonZeroU32;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use governor::{DefaultDirectRateLimiter, Quota};
use http::{HeaderValue, StatusCode};
use serde_json::{Map, Value};
use tokio::sync::{Mutex, OwnedMutexGuard};
use url::Url;

use super::signature::SigningKey;
use toolsmith_engine::{Denied, Secret, StartError};
use toolsmith_rest::{Client, grant, secure_url};

const TIMEOUT: Duration = Duration::from_secs(5);
const REFRESH_AFTER: Duration = Duration::from_secs(600);
/// How long the last keys serve while the issuer is down.
const FORGET_AFTER: Duration = Duration::from_secs(24 * 3600);
/// Made-up key ids can cause no more fetches than this, and a rotation waits at most two seconds.
const FETCHES: Quota =
    Quota::per_minute(NonZeroU32::new(30).unwrap()).allow_burst(NonZeroU32::new(3).unwrap());

pub(super) struct Discovery {
    metadata: Value,
    pub keys: Vec<SigningKey>,
    fetched: Instant,
}

pub(super) struct Issuer {
    name: String,
    url: Url,
    http: Client,
    /// The server's own client at the issuer.
    authorization: Option<HeaderValue>,
    discovery: RwLock<Option<Arc<Discovery>>>,
    /// Held during a fetch. It says whether the last one worked.
    is_up: Arc<Mutex<bool>>,
    fetches: DefaultDirectRateLimiter,
}

/// Logs the cause, which is the operator's business and not the caller's.
pub(super) fn unavailable(why: &str) -> Denied {
    tracing::warn!(target: toolsmith_engine::LOG_TARGET, why, "the issuer could not be asked");
    Denied::Unavailable("The token cannot be checked now. Try again shortly.".into())
}

impl Issuer {
    pub(super) fn new(
        name: &str,
        client: Option<(&str, &Secret)>,
        http: Client,
    ) -> Result<Self, StartError> {
        Ok(Self {
            name: name.to_owned(),
            url: secure_url("the OAuth issuer", name)?,
            authorization: client.and_then(|(id, secret)| grant::basic(id, secret)),
            discovery: RwLock::default(),
            is_up: Arc::new(Mutex::new(true)),
            http,
            fetches: DefaultDirectRateLimiter::direct(FETCHES),
        })
    }

    fn held(&self) -> Option<Arc<Discovery>> {
        let held = self.discovery.read().unwrap_or_else(PoisonError::into_inner);
        held.clone().filter(|known| known.fetched.elapsed() < FORGET_AFTER)
    }

    /// The issuer's metadata and keys. They are fetched again if they are old, or if `suffices`
    /// rejects them.
    pub(super) async fn discovery(
        self: &Arc<Self>,
        suffices: impl Fn(&Discovery) -> bool,
    ) -> Result<Arc<Discovery>, Denied> {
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

    /// Fetches them again, unless another task has since `asked` or the quota is spent. Returns
    /// whether the issuer is up.
    async fn refresh(self: Arc<Self>, mut is_up: OwnedMutexGuard<bool>, asked: Instant) -> bool {
        let is_fresh = self.held().is_some_and(|known| known.fetched > asked);
        if !is_fresh && self.fetches.check().is_ok() {
            let fetched = self.fetch().await;
            *is_up = fetched.is_ok();
            match fetched {
                Ok(known) => {
                    *self.discovery.write().unwrap_or_else(PoisonError::into_inner) =
                        Some(Arc::new(known))
                }
                Err(why) => {
                    tracing::warn!(target: toolsmith_engine::LOG_TARGET, why, "the issuer's keys could not be fetched")
                }
            }
        }
        *is_up
    }

    /// A GET, or with a form a POST as the server's own client.
    async fn ask(
        &self,
        url: Url,
        form: Option<&[(&str, &str)]>,
    ) -> Result<(StatusCode, Value), String> {
        let authorization = form.and(self.authorization.as_ref());
        let asked = grant::ask(&self.http, url.as_str(), form, authorization, TIMEOUT).await;
        asked.map_err(|failure| format!("{failure:?}"))
    }

    async fn fetch(&self) -> Result<Discovery, String> {
        let metadata = self.discover().await?;
        let mut keys = Vec::new();
        if metadata.get("jwks_uri").is_some() {
            let (status, set) = self.ask(endpoint(&metadata, "jwks_uri")?, None).await?;
            let listed = set["keys"].as_array().filter(|_| status.is_success());
            keys.extend(
                listed
                    .ok_or(format!("its key set answered {status} with no keys"))?
                    .iter()
                    .filter_map(SigningKey::from_jwk),
            );
        }
        Ok(Discovery { metadata, keys, fetched: Instant::now() })
    }

    /// The places of RFC 8414 and OpenID Connect, in the order that MCP gives them. RFC 8414 does
    /// not require `jwks_uri`, so a later document may have to add it.
    async fn discover(&self) -> Result<Value, String> {
        let path = self.url.path().trim_end_matches('/');
        let mut places = vec![
            format!("/.well-known/oauth-authorization-server{path}"),
            format!("/.well-known/openid-configuration{path}"),
            format!("{path}/.well-known/openid-configuration"),
        ];
        places.dedup();
        let mut why = "it has no metadata at the well-known places".to_owned();
        let (mut found, mut has_failed) = (Map::new(), false);
        for place in places {
            let mut url = self.url.clone();
            url.set_path(&place);
            let (status, metadata) = self.ask(url, None).await?;
            if status.is_server_error() {
                (why, has_failed) = (format!("its metadata answered {status}"), true);
            }
            match metadata["issuer"].as_str().filter(|_| status.is_success()) {
                Some(name) if name == self.name => {
                    let members = metadata.as_object().into_iter().flatten();
                    for (name, value) in members.filter(|(_, value)| !value.is_null()) {
                        found.entry(name).or_insert_with(|| value.clone());
                    }
                    if found.contains_key("jwks_uri") {
                        return Ok(found.into());
                    }
                }
                Some(name) => why = format!("it calls itself {name:?}, not {:?}", self.name),
                None => {}
            }
        }
        // An issuer of opaque tokens has no keys.
        if found.is_empty() || has_failed { Err(why) } else { Ok(found.into()) }
    }

    /// Posts a form, as the server's own client, to the endpoint that the metadata has under
    /// `name`. The inner error is the issuer's `error` code.
    pub(super) async fn post(
        self: &Arc<Self>,
        name: &str,
        form: &[(&str, &str)],
    ) -> Result<Result<Value, String>, Denied> {
        let known = self.discovery(|known| known.metadata.get(name).is_some()).await?;
        let posted = async { self.ask(endpoint(&known.metadata, name)?, Some(form)).await };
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
