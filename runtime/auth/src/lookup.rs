//! Asks the API who a key is.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use http::request::Parts;
use serde_json::Value;

use super::cache::{AuthCache, CACHE_SECONDS, Verified};
use toolsmith_engine::{Authenticator, Caller, Credential, Denied, Pending, Principal};
use toolsmith_rest::{Failure, Fetched, RestApi};
use toolsmith_tables::{CallerKind, Lookup, Operation, Text, template};

/// Some APIs refuse a key with a 200 in which one of these is `false`.
const SUCCESS_FIELDS: [&str; 5] = ["ok", "success", "active", "valid", "authenticated"];

/// Lets in the holders of the keys that the API knows.
#[derive(Debug)]
pub struct KeyAuthenticator {
    lookup: KeyLookup,
    cache: AuthCache,
}

impl KeyAuthenticator {
    /// Starts with an empty cache, and opens no connection.
    pub fn new(lookup: KeyLookup) -> Self {
        Self { lookup, cache: AuthCache::default() }
    }
}

impl Authenticator for KeyAuthenticator {
    fn authenticate<'a>(
        &'a self,
        presented: Option<Credential>,
        request: Option<&'a Parts>,
    ) -> Pending<'a, Result<Arc<Principal>, Denied>> {
        Box::pin(async move {
            let key = require_credential(presented, request)?;
            let ask = async {
                Box::pin(self.cache.throttled(key.digest(), self.lookup.find(&key))).await
            };
            self.cache.get_or_verify(key.digest(), ask).await
        })
    }
}

/// The presented credential, or a 401 that says how to send one.
pub fn require_credential(
    presented: Option<Credential>,
    request: Option<&Parts>,
) -> Result<Credential, Denied> {
    let hint = request.map_or("set TOOLSMITH_API_KEY", |_| "send `Authorization: Bearer …`");
    presented.ok_or_else(|| Denied::Unauthorized(format!("A credential is needed: {hint}.")))
}

/// The request that asks the API whose key a credential is.
#[derive(Clone, Debug)]
pub struct KeyLookup {
    /// `[auth.lookup]`.
    pub config: Lookup,
    /// The API to ask.
    pub rest: RestApi,
    /// How long it may take to answer.
    pub timeout: Duration,
}

/// Why a lookup names no caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// The API answered 401.
    Unauthorized,
    /// The API answered 403.
    Forbidden,
    /// The API answered with success, and named nobody. Some APIs refuse a key so, and also report
    /// an outage so.
    Nobody,
    /// The API is up, but its answer is none that a lookup can read.
    Unexpected,
    /// The API is down, or too busy.
    Unavailable,
}

impl From<Rejection> for Denied {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Unexpected | Rejection::Unavailable => Self::Unavailable(
                "The API could not say whose key this is. Try again shortly.".into(),
            ),
            _ => Self::Unauthorized("The API does not accept this key.".into()),
        }
    }
}

impl KeyLookup {
    /// Asks the API, with no cache.
    pub async fn find(&self, credential: &Credential) -> Verified {
        Ok(self.ask(credential).await?)
    }

    /// [`find`](Self::find), for one who must tell a 403 from a 401.
    pub async fn ask(&self, credential: &Credential) -> Result<(Principal, Duration), Rejection> {
        let asked =
            self.rest.get(&self.config.path, "application/json", Some(credential), self.timeout);
        let identity =
            identity_in(asked.await).map_err(|(rejection, why)| logged(rejection, &why))?;
        let subject = subject_of(&self.config, &identity).ok_or(Rejection::Nobody)?;
        // The subject goes to the logs, and some APIs name a key by the key.
        let caller =
            Caller::new(credential.scrubber().text(&subject)).holding(Some(credential.clone()));
        let caller = with_rights(caller, &self.config, &identity)
            .map_err(|why| logged(Rejection::Unavailable, &why))?;
        let life = Duration::from_secs(self.config.cache_seconds.unwrap_or(CACHE_SECONDS));
        Ok((Principal::with_account(caller, credential.digest()), life))
    }

    /// Asks with no credential at all. If that succeeds, so may any key that the API cannot read.
    pub async fn ask_anonymously(&self) -> Result<(), Rejection> {
        let (path, accept) = (self.config.path.clone(), "application/json".into());
        let operation = Operation { path, accept, ..Operation::EMPTY.method("GET") };
        let identity = identity_in(self.rest.read(&operation, None, self.timeout).await);
        let identity = identity.map_err(|(rejection, _)| rejection)?;
        subject_of(&self.config, &identity).map(drop).ok_or(Rejection::Nobody)
    }
}

/// The JSON of a successful answer, or else the rejection with its cause.
fn identity_in(answer: Result<Fetched, Failure>) -> Result<Value, (Rejection, String)> {
    let answer = answer.map_err(|why| (Rejection::Unavailable, format!("{why:?}")))?;
    let rejection = match answer.status.as_u16() {
        200..300 => {
            let not_json = |_| (Rejection::Unexpected, "its answer is not JSON".into());
            return serde_json::from_slice(&answer.body).map_err(not_json);
        }
        401 => Rejection::Unauthorized,
        403 => Rejection::Forbidden,
        408 | 429 | 500.. => Rejection::Unavailable,
        _ => Rejection::Unexpected,
    };
    Err((rejection, answer.status.as_str().into()))
}

fn logged(rejection: Rejection, why: &str) -> Rejection {
    if matches!(rejection, Rejection::Unexpected | Rejection::Unavailable) {
        tracing::warn!(target: toolsmith_engine::LOG_TARGET, why, "the key lookup failed");
    }
    rejection
}

/// Whose key it is, which is empty if the config does not ask. `None` if the answer is a refusal, as
/// some APIs send with 200.
fn subject_of<'v>(lookup: &Lookup, identity: &'v Value) -> Option<Cow<'v, str>> {
    if SUCCESS_FIELDS.iter().any(|name| identity[name] == false) {
        return None;
    }
    let Some(pointer) = lookup.subject.get() else {
        let is_said = |value: &Value| match value {
            Value::Null | Value::Number(_) => false,
            Value::Bool(is_so) => *is_so,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(members) => !members.is_empty(),
        };
        let is_refusal = matches!(identity, Value::Null | Value::Bool(false))
            || is_said(&identity["error"])
            || is_said(&identity["errors"]);
        return (!is_refusal).then(Cow::default);
    };
    let named = identity.pointer(pointer).filter(|name| name.is_string() || name.is_number());
    named.map(template::text_of).filter(|name| !name.trim().is_empty())
}

fn with_rights(caller: Caller, lookup: &Lookup, identity: &Value) -> Result<Caller, String> {
    let at = |pointer: &Text| identity.pointer(pointer.get()?).filter(|value| !value.is_null());
    // A restriction that cannot be read must not pass for none.
    let names_at = |pointer: &Text| {
        let read =
            |value| name_list(value).ok_or_else(|| format!("{pointer} is not a list of names"));
        at(pointer).map(read).transpose()
    };
    let is_person = at(&lookup.kind).is_some_and(|kind| kind == "person");
    let caller = caller
        .kind(if is_person { CallerKind::Person } else { CallerKind::Machine })
        .scopes(names_at(&lookup.scopes)?.unwrap_or_default())
        .integrations(names_at(&lookup.integrations)?.unwrap_or_default());
    Ok(match names_at(&lookup.operations)? {
        Some(operations) => caller.operations(operations),
        None => caller,
    })
}

/// A list of strings, or one string of names between spaces or commas.
pub fn name_list(value: &Value) -> Option<Vec<&str>> {
    match value {
        Value::String(text) => {
            Some(text.split([' ', ',']).filter(|name| !name.is_empty()).collect())
        }
        Value::Array(items) => items.iter().map(Value::as_str).collect(),
        _ => None,
    }
}
