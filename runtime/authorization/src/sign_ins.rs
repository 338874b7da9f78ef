//! A sign-in's record, from its code to its end.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep, timeout};
use toolsmith_engine::Denied;
use toolsmith_tables::Effect;

use crate::clients::{ClientIdentity, Redirect};
use crate::key::{Key, failed, now, random};
use crate::store::{Entry, Store, StoreError};
use crate::token::{Kind, Token};

const CODE_SECONDS: u64 = 120;
const IDLE_SECONDS: u64 = 30 * 24 * 3600;
/// How often a swap is tried while other requests change the same record.
pub(crate) const MOST_SWAPS: usize = 8;
/// A renewal must end within its lease, which outlasts a replica that was killed while it held one.
const LONGEST_RENEWAL: Duration = Duration::from_secs(17);
const LEASE_SECONDS: u64 = 20;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// What a person has allowed a client, before it is known who the person is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Consent {
    /// The [`Resource::url`](crate::Resource::url) that the client asked for.
    pub resource: String,
    /// The effects of the tools that the client may use. There is at least one.
    pub effects: Vec<Effect>,
    /// What the client calls itself. Nobody has checked it.
    pub client_name: String,
    pub(crate) client: ClientIdentity,
    pub(crate) redirect: Redirect,
    pub(crate) challenge: String,
    /// The client's own `state`.
    pub(crate) state: Option<String>,
}

impl Consent {
    /// The host that gets the code. Unlike the client's name, it cannot be made up.
    pub fn redirect_host(&self) -> String {
        self.redirect.host()
    }
}

/// Who has signed in, as the host found.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    /// The host's id for the person. The store sees it in clear.
    pub person: String,
    /// Whatever the host keeps with the sign-in, such as a provider's tokens. It is stored encrypted.
    pub data: String,
    /// When the sign-in ends however much it is used, in seconds since 1970.
    pub ends_at: Option<u64>,
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").field("person", &self.person).finish_non_exhaustive()
    }
}

/// One person's sign-in of one client at one MCP URL.
///
/// Its JSON is the stored format, which later versions must read. A new member needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SignIn {
    /// The name of its record. It opens nothing, so a page may show it.
    #[serde(skip)]
    pub id: String,
    /// What the person allowed.
    pub consent: Consent,
    /// Who the person is.
    pub identity: Identity,
    /// When the person signed in, in seconds since 1970.
    pub created_at: u64,
    /// When the client last got a new refresh token.
    pub refreshed_at: u64,
    /// The number of the newest refresh token. It is 0 until the code is redeemed.
    pub(crate) generation: u32,
}

impl SignIn {
    pub(crate) fn expires_at(&self) -> u64 {
        let life = if self.generation == 0 { CODE_SECONDS } else { IDLE_SECONDS };
        (self.refreshed_at + life).min(self.identity.ends_at.unwrap_or(u64::MAX))
    }
}

/// What a valid access token stands for.
#[derive(Clone, Debug)]
pub struct Access {
    /// The sign-in, as it is stored now.
    pub sign_in: SignIn,
    /// What this token allows, which may be less than the person did.
    pub effects: Vec<Effect>,
    /// When the token expires, in seconds since 1970.
    pub expires_at: u64,
}

/// The sign-ins in a store. Clones share them.
///
/// `Denied::Unauthorized` means that there is no such sign-in any more. `Denied::Unavailable` is an
/// outage, which ends nothing.
#[derive(Clone, Debug)]
pub struct SignIns {
    pub(crate) signing_key: Key,
    pub(crate) storage_key: Key,
    pub(crate) store: Arc<dyn Store>,
}

impl SignIns {
    /// Checks an access token that was presented at the MCP URL `resource`. It reads the store once,
    /// and not at all for a token that is made up or has expired.
    pub async fn verify(&self, token: &str, resource: &str) -> Result<Access, Denied> {
        let token = self.access_token(token)?;
        let sign_in = self.get(&token.sign_in()).await?;
        if sign_in.consent.resource != resource {
            return Err(Denied::Unauthorized("The access token is for another MCP URL.".into()));
        }
        Ok(Access { sign_in, effects: token.effects, expires_at: token.number.into() })
    }

    /// The first half of [`verify`](Self::verify): the id of the token's sign-in, and what the token
    /// allows. It is for a host that finds the record in a query of its own. That host must check
    /// that the record exists, has not expired, and is for this resource.
    pub fn peek(&self, token: &str) -> Result<(String, Vec<Effect>), Denied> {
        self.access_token(token).map(|token| (token.sign_in(), token.effects))
    }

    fn access_token(&self, text: &str) -> Result<Token, Denied> {
        let refused = |why: &str| Err(Denied::Unauthorized(why.into()));
        match Token::decode(text, Kind::Access, &self.signing_key) {
            None => refused("This is not an access token of this server."),
            Some(token) if now() >= token.number.into() => refused("The access token has expired."),
            Some(token) => Ok(token),
        }
    }

    /// The sign-in with this id.
    pub async fn get(&self, id: &str) -> Result<SignIn, Denied> {
        Ok(self.load(id).await?.0)
    }

    /// The sign-in in a record of the store. `None` for any other record, and for a sign-in that has
    /// expired or whose client has not redeemed its code.
    pub fn decode(&self, name: &str, value: &[u8]) -> Option<SignIn> {
        self.open(name, value).filter(|one| one.generation > 0 && now() < one.expires_at())
    }

    /// Ends a sign-in, with all its tokens. The caller must have checked whose it is.
    pub async fn end(&self, id: &str) -> Result<(), Denied> {
        Ok(self.store.remove(id).await?)
    }

    /// Replaces a sign-in's [`Identity::data`] with what `renew` makes of it, once among all racing
    /// requests and replicas. Use it to spend a provider's refresh token, which may work only once.
    ///
    /// If the data is no longer that of `seen`, another request has renewed it, and `renew` does not
    /// run. If `renew` gives `Denied::Unauthorized`, the sign-in ends. It has 17 seconds, and goes on
    /// even if this future is dropped.
    pub async fn renew<F: Future<Output = Result<String, Denied>> + Send>(
        &self,
        seen: &SignIn,
        renew: impl FnOnce(String) -> F + Send + 'static,
    ) -> Result<SignIn, Denied> {
        let (this, seen) = (self.clone(), seen.clone());
        let task = tokio::spawn(async move {
            let (lease, give_up) = (format!("lease:{}", seen.id), Instant::now() + LONGEST_WAIT);
            let ours = this.storage_key.seal(&lease, b"")?;
            while !this.set_lease(&lease, None, &ours, now() + LEASE_SECONDS).await? {
                sleep(POLL_INTERVAL).await;
                let current = this.get(&seen.id).await?;
                if current.identity.data != seen.identity.data {
                    return Ok(current);
                } else if Instant::now() > give_up {
                    return Err(busy());
                }
            }
            let outcome = this.renew_alone(&seen, renew).await;
            // It may be another's by now. One that cannot be given back expires.
            let _ =
                this.set_lease(&lease, Some(&ours), &this.storage_key.seal(&lease, b"")?, 0).await;
            outcome
        });
        task.await.map_err(|_| busy())?
    }

    async fn set_lease(
        &self,
        name: &str,
        old: Option<&[u8]>,
        value: &[u8],
        expires_at: u64,
    ) -> Result<bool, Denied> {
        Ok(self.store.swap(old, Entry { name, value, expires_at, person: None }).await?)
    }

    async fn renew_alone<F: Future<Output = Result<String, Denied>>>(
        &self,
        seen: &SignIn,
        renew: impl FnOnce(String) -> F,
    ) -> Result<SignIn, Denied> {
        let current = self.get(&seen.id).await?;
        if current.identity.data != seen.identity.data {
            return Ok(current);
        }
        let data = match timeout(LONGEST_RENEWAL, renew(current.identity.data)).await {
            Ok(Ok(data)) => data,
            Ok(Err(refusal @ Denied::Unauthorized(_))) => {
                self.end(&seen.id).await?;
                return Err(refusal);
            }
            Ok(Err(outage)) => return Err(outage),
            Err(_) => return Err(busy()),
        };
        let save = |sign_in: &mut SignIn| {
            sign_in.identity.data.clone_from(&data);
            true
        };
        // The new data exists nowhere else, so it is worth a second try.
        match self.update(&seen.id, save).await {
            Err(Denied::Unavailable(_)) => sleep(Duration::from_secs(1)).await,
            outcome => return outcome,
        }
        self.update(&seen.id, save).await
    }

    /// Stores a new sign-in, and gives its id and its authorization code.
    pub(crate) async fn create(
        &self,
        consent: Consent,
        identity: Identity,
    ) -> Result<(String, String), Denied> {
        let time = now();
        let code = Token::expiring(random()?, time + CODE_SECONDS, Vec::new());
        let (id, consent) = (code.sign_in(), Consent { state: None, ..consent });
        let sign_in =
            SignIn { id, consent, identity, created_at: time, refreshed_at: time, generation: 0 };
        let is_saved = self.save(&sign_in, None).await?;
        is_saved.then(|| (sign_in.id, code.encode(Kind::Code, &self.signing_key))).ok_or_else(busy)
    }

    /// Applies `change` atomically, and gives the outcome. `change` says whether it changed anything,
    /// and runs again if another request came first.
    pub(crate) async fn update(
        &self,
        id: &str,
        mut change: impl FnMut(&mut SignIn) -> bool,
    ) -> Result<SignIn, Denied> {
        for _ in 0..MOST_SWAPS {
            let (mut sign_in, old) = self.load(id).await?;
            if !change(&mut sign_in) || self.save(&sign_in, Some(&old)).await? {
                return Ok(sign_in);
            }
        }
        Err(busy())
    }

    async fn load(&self, id: &str) -> Result<(SignIn, Vec<u8>), Denied> {
        let ended = || Denied::Unauthorized("The sign-in has ended. Sign in again.".into());
        let value = self.store.get(id).await?.ok_or_else(ended)?;
        // A wrong storage key is the operator's to mend, and must not sign people out.
        let unreadable = || StoreError("the key does not open a sign-in".into());
        let sign_in = self.open(id, &value).ok_or_else(unreadable)?;
        (now() < sign_in.expires_at()).then_some((sign_in, value)).ok_or_else(ended)
    }

    fn open(&self, name: &str, value: &[u8]) -> Option<SignIn> {
        let sign_in = serde_json::from_slice(&self.storage_key.open(name, value)?).ok()?;
        Some(SignIn { id: name.to_owned(), ..sign_in })
    }

    async fn save(&self, sign_in: &SignIn, old: Option<&[u8]>) -> Result<bool, Denied> {
        let json = serde_json::to_vec(sign_in).map_err(|_| failed())?;
        let entry = Entry {
            name: &sign_in.id,
            value: &self.storage_key.seal(&sign_in.id, &json)?,
            expires_at: sign_in.expires_at(),
            person: Some(&sign_in.identity.person),
        };
        Ok(self.store.swap(old, entry).await?)
    }
}

pub(crate) fn busy() -> Denied {
    Denied::Unavailable("The sign-in is being renewed. Try again shortly.".into())
}
