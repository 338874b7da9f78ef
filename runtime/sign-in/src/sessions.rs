//! From one of our access tokens to a caller who holds a live credential for the API.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use toolsmith_auth::{AuthCache, Rejection, Verified};
use toolsmith_authorization::{GrantError, Identity, Provider, SignIn, SignIns, Tokens, now};
use toolsmith_engine::{
    Caller, Catalog, Code, Credential, CredentialRenewer, Denied, LOG_TARGET, Pending, Principal,
    Reauthenticator, Refusal,
};

use crate::method::Method;
use crate::trial::{Trial, Verdict};

/// How long a token's check holds, from when it began. Revoking must take effect on every replica
/// within 5 seconds.
const CACHE_LIFE: Duration = Duration::from_secs(3);
/// The API's token is refreshed a fifth of its life before its end, and at most this long before.
const EARLIEST_REFRESH_SECONDS: u64 = 300;

/// A person's credential for the API. Its JSON is a sign-in's stored data, which later versions
/// must read.
#[derive(Serialize, Deserialize)]
pub(crate) struct Held {
    /// The method's, when the person signed in.
    destination: String,
    /// A key, a token, or a whole `Authorization` value.
    credential: String,
    refresh_token: Option<String>,
    refresh_at: Option<u64>,
}

impl Held {
    pub(crate) fn identity_of_key(method: &Method, key: String) -> Identity {
        let destination = method.destination.clone();
        Self { destination, credential: key, refresh_token: None, refresh_at: None }.identity(None)
    }

    pub(crate) fn identity_of_tokens(method: &Method, tokens: Tokens) -> Identity {
        // A token that cannot be refreshed takes the sign-in with it.
        let ends_at = tokens.expires_at.filter(|_| tokens.refresh_token.is_none());
        Self::of_tokens(method.destination.clone(), tokens).identity(ends_at)
    }

    fn of_tokens(destination: String, tokens: Tokens) -> Self {
        let early = |end: u64| end - EARLIEST_REFRESH_SECONDS.min(end.saturating_sub(now()) / 5);
        Self {
            destination,
            credential: tokens.access_token,
            refresh_token: tokens.refresh_token,
            refresh_at: tokens.expires_at.map(early),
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
        held.filter(|held| held.destination == method.destination).ok_or_else(|| {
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
}

impl Sessions {
    pub(crate) fn new(method: Arc<Method>, sign_ins: SignIns) -> Arc<Self> {
        Arc::new(Self {
            method,
            sign_ins,
            tokens: AuthCache::default(),
            lookups: AuthCache::default(),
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
        let started = Instant::now();
        let access = self.sign_ins.verify(token.secret(), &self.method.resource.url).await?;
        let mut sign_in = access.sign_in;
        if Held::of(&sign_in, &self.method)?.refresh_at.is_some_and(|due| due <= now()) {
            match self.refresh(&sign_in, false).await {
                Ok(refreshed) => sign_in = refreshed.unwrap_or(sign_in),
                Err(ended @ Denied::Unauthorized(_)) => return Err(ended),
                // The old token may still work, and listing tools does not need it.
                Err(_) => {}
            }
        }
        let caller = match self.caller(&sign_in).await {
            Err(Denied::Unauthorized(_)) => {
                sign_in = self.recover(&sign_in).await?.unwrap_or(sign_in);
                // The sign-in is not over, so a 401 would only make the client refresh in vain.
                self.caller(&sign_in).await.map_err(|why| Denied::Unavailable(why.to_string()))?
            }
            found => found?,
        };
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
        match self.method.trial.verdict(&credential).await {
            Verdict::Unauthorized => {}
            // Nothing can confirm the 401, and only a new sign-in could replace the token.
            Verdict::Untestable if self.method.provider.is_some() => {}
            _ => return Ok(None),
        }
        self.sign_ins.end(&sign_in.id).await?;
        tracing::info!(target: LOG_TARGET, "the API refused a person's credential, so the sign-in has ended");
        Err(refused())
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
    destination: String,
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
    Err(match error {
        GrantError::InvalidGrant => refused(),
        // APIs have errors of their own for a dead grant, which count once the API itself agrees.
        GrantError::Refused(_) if had_401 => refused(),
        _ => {
            Denied::Unavailable(format!("Your token for the API could not be refreshed: {error}."))
        }
    })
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
