//! From one of our access tokens to a caller who holds a live credential for the API.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use toolsmith_auth::{AuthCache, Rejection, Verified};
use toolsmith_authorization::{GrantError, Identity, Provider, SignIn, SignIns, Tokens, now};
use toolsmith_engine::{
    Caller, Catalog, Code, Credential, CredentialRenewer, Denied, LOG_TARGET, Pending, Principal,
    Reauthenticator, Refusal,
};

use crate::method::{Destination, Method};
use crate::trial::{Trial, Verdict};

/// How long a token's check holds, from when it began. Revoking must take effect on every replica
/// within 5 seconds.
const CACHE_LIFE: Duration = Duration::from_secs(3);
/// Requests join a check that is under way. So one that took this long reads the record again.
const SLOW_CHECK: Duration = Duration::from_secs(1);
/// How long a request waits for the refresh of a token that has expired.
const REFRESH_WAIT: Duration = Duration::from_secs(2);
/// Until the API answers 401, a sign-in's refresh is tried this seldom.
const REFRESH_INTERVAL: Duration = Duration::from_secs(30);
/// The API's token is refreshed a fifth of its life before its end, and at most this long before.
const EARLIEST_REFRESH_SECONDS: u64 = 300;
/// For a failure that may be an outage, and may be the credential's end.
const WAY_BACK: &str = "Try again shortly. If it goes on, sign in again from your application.";

/// A person's credential for the API. Its JSON is a sign-in's stored data, which later versions
/// must read.
#[derive(Serialize, Deserialize)]
pub(crate) struct Held {
    /// The method's, when the person signed in.
    #[serde(flatten)]
    destination: Destination,
    /// A key, a token, or a whole `Authorization` value.
    credential: String,
    refresh_token: Option<String>,
    refresh_at: Option<u64>,
    expires_at: Option<u64>,
}

impl Held {
    pub(crate) fn identity_of_key(method: &Method, key: String) -> Identity {
        let destination = method.destination.clone();
        Self {
            destination,
            credential: key,
            refresh_token: None,
            refresh_at: None,
            expires_at: None,
        }
        .identity(None)
    }

    pub(crate) fn identity_of_tokens(method: &Method, tokens: Tokens) -> Identity {
        // A token that cannot be refreshed takes the sign-in with it.
        let ends_at = tokens.expires_at.filter(|_| tokens.refresh_token.is_none());
        Self::of_tokens(method.destination.clone(), tokens).identity(ends_at)
    }

    fn of_tokens(destination: Destination, tokens: Tokens) -> Self {
        let early = |end: u64| end - EARLIEST_REFRESH_SECONDS.min(end.saturating_sub(now()) / 5);
        Self {
            destination,
            credential: tokens.access_token,
            refresh_token: tokens.refresh_token,
            refresh_at: tokens.expires_at.map(early),
            expires_at: tokens.expires_at,
        }
    }

    /// Nothing lists these sign-ins, so they name no person.
    fn identity(&self, ends_at: Option<u64>) -> Identity {
        Identity { person: String::new(), data: self.to_json(), ends_at }
    }

    fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub(crate) fn of(sign_in: &SignIn, method: &Method) -> Result<Self, Denied> {
        let held = serde_json::from_str::<Self>(&sign_in.identity.data).ok();
        held.filter(|held| held.destination.covers(&method.destination)).ok_or_else(|| {
            Denied::Unauthorized("The server now uses another API or method. Sign in again.".into())
        })
    }

    fn credential(&self) -> Result<Credential, Denied> {
        Credential::from_key(&self.credential).ok_or_else(refused)
    }
}

fn refused() -> Denied {
    Denied::Unauthorized("The API no longer accepts your credential. Sign in again.".into())
}

#[derive(Debug)]
pub(crate) struct Sessions {
    method: Arc<Method>,
    sign_ins: SignIns,
    /// By our access tokens.
    tokens: AuthCache,
    /// By the people's credentials, for as long as the lookup's own setting says.
    lookups: AuthCache,
    /// When each sign-in's refresh was last begun, if that was lately.
    refreshes: Mutex<HashMap<String, Instant>>,
}

impl Sessions {
    pub(crate) fn new(method: Arc<Method>, sign_ins: SignIns) -> Arc<Self> {
        Arc::new(Self {
            method,
            sign_ins,
            tokens: AuthCache::default(),
            lookups: AuthCache::default(),
            refreshes: Mutex::default(),
        })
    }

    /// Most calls end at the cache, and so cost what a key's cached lookup does.
    pub(crate) async fn principal(
        self: &Arc<Self>,
        token: &Credential,
    ) -> Result<Arc<Principal>, Denied> {
        self.tokens
            .get_or_verify(token.digest(), async { Box::pin(self.verify(token)).await })
            .await
    }

    async fn verify(self: &Arc<Self>, token: &Credential) -> Verified {
        let mut started = Instant::now();
        let access = self.sign_ins.verify(token.secret(), &self.method.resource.url).await?;
        let mut sign_in = access.sign_in;
        let Held { refresh_at, expires_at, .. } = Held::of(&sign_in, &self.method)?;
        let has_come = |time: Option<u64>| time.is_some_and(|time| time <= now());
        if has_come(refresh_at) {
            let wait = if has_come(expires_at) { REFRESH_WAIT } else { Duration::ZERO };
            sign_in = self.refresh_aside(&sign_in, wait).await?.unwrap_or(sign_in);
        }
        let caller = match self.caller(&sign_in).await {
            Err(Denied::Unauthorized(_)) => {
                sign_in = self.recover(&sign_in).await?.unwrap_or(sign_in);
                // The sign-in is not over, so a 401 would only make the client refresh in vain.
                self.caller(&sign_in).await.map_err(|why| Denied::Unavailable(why.to_string()))?
            }
            Err(unclear) => {
                // The lookup may have refused the token in a way of its own.
                sign_in = self.refresh_aside(&sign_in, REFRESH_WAIT).await?.ok_or(unclear)?;
                self.caller(&sign_in).await.map_err(|why| Denied::Unavailable(why.to_string()))?
            }
            Ok(caller) => caller,
        };
        if started.elapsed() > SLOW_CHECK {
            started = Instant::now();
            self.sign_ins.verify(token.secret(), &self.method.resource.url).await?;
        }
        // Rates follow the person where that is known, and never a token that is refreshed.
        let account = match (caller.subject(), caller.held_credential()) {
            (_, Some(key)) if self.method.provider.is_none() => key.digest(),
            ("", _) => Sha256::digest(&sign_in.id).into(),
            (subject, _) => Sha256::digest(subject).into(),
        };
        let session =
            Arc::new(Session { sessions: Arc::downgrade(self), token: token.clone(), sign_in });
        let caller =
            caller.effects(access.effects).renewed_by(session.clone()).reauthenticated_by(session);
        // Times are whole seconds, so up to one more has passed than `now` says.
        let left = Duration::from_secs(access.expires_at.saturating_sub(now() + 1));
        Ok((
            Principal::with_account(caller, account),
            CACHE_LIFE.saturating_sub(started.elapsed()).min(left),
        ))
    }

    /// The person with their credential, and with the rights that the lookup gives it.
    async fn caller(&self, sign_in: &SignIn) -> Result<Caller, Denied> {
        let credential = Held::of(sign_in, &self.method)?.credential()?;
        let Trial::Lookup(lookup) = &self.method.trial else {
            return Ok(Caller::unrestricted().holding(Some(credential)));
        };
        let ask = async {
            lookup.ask(&credential).await.map_err(|rejection| match rejection {
                Rejection::Forbidden => {
                    Denied::Unavailable("The API forbids your credential for now.".into())
                }
                Rejection::Nobody => Denied::Unavailable(format!(
                    "The API does not say whose your credential is. {WAY_BACK}"
                )),
                other => other.into(),
            })
        };
        Ok(self.lookups.get_or_verify(credential.digest(), ask).await?.caller.clone())
    }

    /// The API has answered 401 to the sign-in's credential. This gives the sign-in with a new one,
    /// or `None` if the 401 was not about the credential, or ends the sign-in.
    async fn recover(&self, sign_in: &SignIn) -> Result<Option<SignIn>, Denied> {
        if let Some(refreshed) = self.refresh(sign_in, true).await? {
            return Ok(Some(refreshed));
        }
        let credential = Held::of(sign_in, &self.method)?.credential()?;
        match self.method.trial.refusal(&credential).await {
            Some(Verdict::Unauthorized) => {}
            // Nothing can confirm the 401, and only a new sign-in could replace the token.
            Some(Verdict::Untestable) if self.method.provider.is_some() => {}
            _ => return Ok(None),
        }
        self.sign_ins.end(&sign_in.id).await?;
        tracing::info!(target: LOG_TARGET, "the API refused a person's credential, so the sign-in has ended");
        Err(refused())
    }

    /// Begins a refresh, unless one was begun lately, and gives its outcome if that comes within
    /// `wait`. It goes on by itself after that. Its failure is none of the request's: the old token
    /// may still work, and listing tools does not need it.
    async fn refresh_aside(
        &self,
        sign_in: &SignIn,
        wait: Duration,
    ) -> Result<Option<SignIn>, Denied> {
        {
            let mut begun = self.refreshes.lock().unwrap_or_else(PoisonError::into_inner);
            if begun.get(&sign_in.id).is_some_and(|at| at.elapsed() < REFRESH_INTERVAL) {
                return Ok(None);
            }
            begun.retain(|_, at| at.elapsed() < REFRESH_INTERVAL);
            begun.insert(sign_in.id.clone(), Instant::now());
        }
        match tokio::time::timeout(wait, self.refresh(sign_in, false)).await {
            Ok(outcome @ (Ok(_) | Err(Denied::Unauthorized(_)))) => outcome,
            _ => Ok(None),
        }
    }

    /// Refreshes the API's token. `None` if there is no refresh token.
    async fn refresh(&self, sign_in: &SignIn, had_401: bool) -> Result<Option<SignIn>, Denied> {
        let Held { destination, refresh_token, .. } = Held::of(sign_in, &self.method)?;
        let Some((provider, token)) = self.method.provider.clone().zip(refresh_token) else {
            return Ok(None);
        };
        let renew = move |_| refreshed(provider, token, destination, had_401);
        self.sign_ins.renew(sign_in, renew).await.map(Some)
    }
}

async fn refreshed(
    provider: Provider,
    refresh_token: String,
    destination: Destination,
    had_401: bool,
) -> Result<String, Denied> {
    let error = match provider.refresh(&refresh_token).await {
        Ok(mut tokens) => {
            tokens.refresh_token.get_or_insert(refresh_token);
            return Ok(Held::of_tokens(destination, tokens).to_json());
        }
        Err(error) => error,
    };
    tracing::warn!(target: LOG_TARGET, why = %error, "a person's token could not be refreshed");
    let is_over = match &error {
        GrantError::InvalidGrant => true,
        // Some APIs give one of these for a dead grant, and others for a wrong secret.
        GrantError::Refused(code)
            if matches!(&**code, "unauthorized_client" | "invalid_request") =>
        {
            had_401 && provider.accepts_secret().await == Ok(true)
        }
        _ => false,
    };
    let why = format!("Your token for the API could not be refreshed: {error}. {WAY_BACK}");
    Err(if is_over { refused() } else { Denied::Unavailable(why) })
}

/// What a caller keeps of its sign-in, for the time after its request was authenticated.
#[derive(Debug)]
struct Session {
    /// The cache holds each session, so a strong reference would be a cycle.
    sessions: Weak<Sessions>,
    token: Credential,
    sign_in: SignIn,
}

impl Session {
    fn sessions(&self) -> Result<Arc<Sessions>, Refusal> {
        let reloaded = || refusal(Denied::Unavailable("The server was reloaded.".into()));
        self.sessions.upgrade().ok_or_else(reloaded)
    }
}

fn refusal(denied: Denied) -> Refusal {
    let message = format!("The call was not carried out. {denied}");
    match denied {
        Denied::Unauthorized(_) => Refusal::new(Code::NotConnected, message),
        _ => Refusal::new(Code::UpstreamUnreachable, message).retryable(true),
    }
}

impl CredentialRenewer for Session {
    fn renew(&self) -> Pending<'_, Result<Option<Credential>, Refusal>> {
        Box::pin(async {
            let sessions = self.sessions()?;
            let recovered = sessions.recover(&self.sign_in).await;
            // So that the very next request meets the new credential, or the end.
            sessions.tokens.forget(&self.token.digest()).await;
            match recovered {
                Ok(Some(new)) => {
                    let held = Held::of(&new, &sessions.method);
                    held.and_then(|held| held.credential()).map(Some).map_err(refusal)
                }
                // The API's own 401 is the result.
                Ok(None) | Err(Denied::Unauthorized(_)) => Ok(None),
                Err(outage) => Err(refusal(outage)),
            }
        })
    }
}

impl Reauthenticator for Session {
    fn reauthenticate(&self, catalog: Catalog) -> Pending<'_, Result<(Caller, Catalog), Refusal>> {
        Box::pin(async {
            let principal = self.sessions()?.principal(&self.token).await.map_err(refusal)?;
            Ok((principal.caller.clone(), catalog))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_format_of_an_apis_tokens_is_read() {
        let stored = r#"{"destination":"https://a.example","credential":"a","refresh_token":"r","refresh_at":7}"#;
        let held: Held = serde_json::from_str(stored).unwrap();
        assert_eq!(
            (&*held.credential, held.refresh_token.as_deref(), held.refresh_at),
            ("a", Some("r"), Some(7))
        );
    }
}
