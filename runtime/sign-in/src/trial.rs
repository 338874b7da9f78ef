//! Asks the API whether it accepts a person's credential.
//!
//! That a request passes with the credential proves nothing alone. Documents call open operations
//! guarded, an API may take a key that it cannot read for none, and in an outage it may answer
//! everybody alike. So each acceptance is followed by two controls, which the API must refuse: the
//! same request with no credential, and with a made-up one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use http::StatusCode;
use tokio::sync::Mutex;
use toolsmith_auth::Rejection;
use toolsmith_authorization::random_text;
use toolsmith_engine::{Credential, LOG_TARGET};
use toolsmith_rest::{Failure, RestApi};
use toolsmith_tables::{Api, Carrier, Effect, Location, Operation, Source, Tool};

use crate::lookup::Lookup;

const TIMEOUT: Duration = Duration::from_secs(10);
/// A search for guarded reads tries no more candidates after this long.
const LONGEST_SEARCH: Duration = Duration::from_secs(15);
/// How long a request waits for another's search.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// How long a search's outcome is kept: if it found reads, found none, or met an outage.
const FOUND_LIFE: Duration = Duration::from_secs(600);
const UNTESTABLE_LIFE: Duration = Duration::from_secs(30);
const OUTAGE_LIFE: Duration = Duration::from_secs(5);
const MOST_CANDIDATES: usize = 12;
/// A key with few scopes may open only some reads, so several are tried.
const MOST_READS: usize = 3;
/// A path with one of these words is likely to be guarded, and quick.
const ABOUT_THE_CALLER: [&str; 7] =
    ["me", "self", "myself", "whoami", "user", "account", "profile"];

/// Why a credential is not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// The API answered 401. No other verdict ends a sign-in.
    Unauthorized,
    /// It refused in another way, such as with 403.
    Forbidden,
    Unavailable,
    /// No read tells a good credential from a made-up one.
    Untestable,
}

#[derive(Debug)]
pub(crate) enum Trial {
    Lookup(Lookup),
    Reads(Reads),
}

#[derive(Debug)]
pub(crate) struct Reads {
    rest: RestApi,
    is_basic: bool,
    candidates: Vec<Operation>,
    /// The last search's outcome, and until when it holds.
    guarded: Mutex<(Guarded, Instant)>,
}

/// The candidates that refused both controls.
type Guarded = Result<Arc<[Operation]>, Verdict>;

impl Trial {
    pub(crate) fn new(api: &Api, rest: &RestApi, lookup: Option<Lookup>) -> Self {
        if let Some(lookup) = lookup {
            return Self::Lookup(lookup);
        }
        let mut reads: Vec<_> = api.tools.iter().filter(|tool| is_plain_read(tool)).collect();
        reads.sort_by_key(|tool| {
            let path = &tool.operation.path;
            let last = path.rsplit('/').find(|part| !part.is_empty()).unwrap_or_default();
            let is_about_caller = ABOUT_THE_CALLER.contains(&last.trim_end_matches(".json"));
            (!is_about_caller, tool.access.security.is_empty(), path.len())
        });
        let candidates = reads.iter().take(MOST_CANDIDATES).map(|tool| tool.operation.clone());
        Self::Reads(Reads {
            rest: rest.clone(),
            is_basic: api.credential.carrier == Carrier::Basic,
            candidates: candidates.collect(),
            guarded: Mutex::new((Err(Verdict::Unavailable), Instant::now())),
        })
    }

    pub(crate) fn has_request(&self) -> bool {
        !matches!(self, Self::Reads(reads) if reads.candidates.is_empty())
    }

    /// Accepts the credential, with its subject if a lookup names one.
    pub(crate) async fn accept(&self, credential: &Credential) -> Result<Option<String>, Verdict> {
        match self {
            Self::Lookup(lookup) => {
                let subject = subject(lookup, credential).await?;
                control(lookup).await.map(|()| subject)
            }
            Self::Reads(reads) => reads.accept(credential).await.map(|()| None),
        }
    }

    /// Whose a token is that the API itself has just issued, if a lookup says.
    pub(crate) async fn subject(&self, token: &str) -> Option<String> {
        let Self::Lookup(lookup) = self else { return None };
        subject(lookup, &Credential::from_key(token)?).await.ok()?
    }

    /// Whether the API refuses a credential that it once accepted. This needs no control.
    pub(crate) async fn refusal(&self, credential: &Credential) -> Option<Verdict> {
        match self {
            Self::Lookup(lookup) => subject(lookup, credential).await.err(),
            Self::Reads(reads) => match reads.guarded().await {
                Ok(guarded) => reads.opened(&guarded, credential).await.err(),
                Err(verdict) => Some(verdict),
            },
        }
    }

    /// The paths that a credential is tried at, once they are seen to refuse the controls.
    pub(crate) async fn paths(&self) -> Result<Vec<String>, Verdict> {
        match self {
            Self::Lookup(lookup) => {
                control(lookup).await.map(|()| Vec::from_iter(lookup.path().map(str::to_owned)))
            }
            Self::Reads(reads) => {
                Ok(reads.guarded().await?.iter().map(|read| read.path.to_string()).collect())
            }
        }
    }
}

async fn subject(lookup: &Lookup, credential: &Credential) -> Result<Option<String>, Verdict> {
    let (principal, _) = lookup.ask(credential).await.map_err(|rejection| match rejection {
        Rejection::Unauthorized => Verdict::Unauthorized,
        Rejection::Forbidden | Rejection::Nobody => Verdict::Forbidden,
        Rejection::Unexpected | Rejection::Unavailable => Verdict::Unavailable,
    })?;
    Ok(Some(principal.caller.subject().to_owned()).filter(|subject| !subject.is_empty()))
}

/// Succeeds if the lookup refuses both controls.
async fn control(lookup: &Lookup) -> Result<(), Verdict> {
    let refused = |outcome| match outcome {
        Ok(()) => Err(Verdict::Untestable),
        Err(Rejection::Unavailable) => Err(Verdict::Unavailable),
        Err(_) => Ok(()),
    };
    refused(lookup.ask_anonymously().await)?;
    refused(lookup.ask(&made_up(false)?).await.map(drop))
}

/// A GET that is a read, needs no argument, and is neither a stream nor a download.
fn is_plain_read(tool: &Tool) -> bool {
    let Operation { method, accept, .. } = &tool.operation;
    let is_data =
        accept.is_empty() || ["json", "xml", "*/*"].iter().any(|one| accept.contains(one));
    if **method != *"GET" || tool.definition.effect != Effect::Read || !is_data {
        return false;
    }
    let schema = tool.definition.input_schema.parse().unwrap_or_default();
    schema["required"].as_array().is_none_or(Vec::is_empty)
}

fn made_up(is_basic: bool) -> Result<Credential, Verdict> {
    let text = random_text().map_err(|_| Verdict::Unavailable)?;
    let text = if is_basic { format!("{text}:{text}") } else { text };
    Credential::from_key(&text).ok_or(Verdict::Unavailable)
}

fn is_outage(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 408 | 429)
}

impl Reads {
    /// The status of an answer that is no outage.
    async fn status(
        &self,
        read: &Operation,
        credential: Option<&Credential>,
    ) -> Result<StatusCode, Verdict> {
        match self.rest.read(read, credential, TIMEOUT).await {
            Ok(answer) if is_outage(answer.status) => Err(Verdict::Unavailable),
            Ok(answer) => Ok(answer.status),
            // No refusal is that long.
            Err(Failure::TooLarge(_)) => Ok(StatusCode::OK),
            Err(why) => {
                tracing::warn!(target: LOG_TARGET, %why, "a credential could not be tried");
                Err(Verdict::Unavailable)
            }
        }
    }

    /// The statuses by which a read refuses no credential and a made-up one. It is `Untestable` if
    /// it passes either.
    async fn control(&self, read: &Operation) -> Result<[u16; 2], Verdict> {
        let refusal = async |credential| match self.status(read, credential).await? {
            status if status.is_success() => Err(Verdict::Untestable),
            status => Ok(status.as_u16()),
        };
        let mut parameters = read.parameters.iter();
        // A path that holds the key cannot be asked for without one.
        let holds_key = parameters
            .any(|one| one.source == Source::Credential && one.location == Location::Path);
        let anonymous = if holds_key { 401 } else { refusal(None).await? };
        let made_up = made_up(self.is_basic)?;
        Ok([anonymous, refusal(Some(&made_up)).await?])
    }

    async fn guarded(&self) -> Guarded {
        let kept = tokio::time::timeout(LONGEST_WAIT, self.guarded.lock()).await;
        let mut kept = kept.map_err(|_| Verdict::Unavailable)?;
        if kept.1 <= Instant::now() {
            // This stays if the browser hangs up, so that it cannot start one search after another.
            *kept = (Err(Verdict::Unavailable), Instant::now() + OUTAGE_LIFE);
            let found = self.search().await;
            let life = match found {
                Ok(_) => FOUND_LIFE,
                Err(Verdict::Untestable) => UNTESTABLE_LIFE,
                Err(_) => OUTAGE_LIFE,
            };
            *kept = (found, Instant::now() + life);
        }
        kept.0.clone()
    }

    async fn search(&self) -> Guarded {
        let (started, mut otherwise) = (Instant::now(), Verdict::Untestable);
        let (mut clear, mut unclear) = (Vec::new(), Vec::new());
        for read in &self.candidates {
            match self.control(read).await {
                Ok([_, 401 | 403]) => clear.push(read.clone()),
                // Some APIs refuse a key so, or send it to their login page.
                Ok([_, 400 | 302 | 303]) => unclear.push(read.clone()),
                Err(Verdict::Unavailable) => otherwise = Verdict::Unavailable,
                _ => {}
            }
            if clear.len() == MOST_READS {
                break;
            } else if started.elapsed() > LONGEST_SEARCH {
                otherwise = Verdict::Unavailable;
                break;
            }
        }
        unclear.truncate(MOST_READS);
        [clear, unclear].into_iter().find(|found| !found.is_empty()).map(Arc::from).ok_or(otherwise)
    }

    /// The first read that the credential opens or else is forbidden, with its status. A 401
    /// outweighs whatever a later read would say.
    async fn opened<'r>(
        &self,
        reads: &'r [Operation],
        credential: &Credential,
    ) -> Result<(&'r Operation, StatusCode), Verdict> {
        let mut outcome = Err(Verdict::Unavailable);
        for read in reads {
            match self.status(read, Some(credential)).await {
                Ok(StatusCode::UNAUTHORIZED) => return Err(Verdict::Unauthorized),
                Ok(status) if status.is_success() => return Ok((read, status)),
                Ok(status @ StatusCode::FORBIDDEN) => outcome = outcome.or(Ok((read, status))),
                Ok(_) => outcome = outcome.or(Err(Verdict::Forbidden)),
                Err(_) => {}
            }
        }
        outcome
    }

    async fn accept(&self, credential: &Credential) -> Result<(), Verdict> {
        for _ in 0..2 {
            let guarded = self.guarded().await?;
            let (read, status) = self.opened(&guarded, credential).await?;
            match self.control(read).await {
                Ok(_) if status.is_success() => return Ok(()),
                // Where the controls get 401, a 403 says that the key is known and lacks a right.
                // But a user who is locked out gets 403 for any password.
                Ok([401, 401]) if !self.is_basic => return Ok(()),
                Ok(_) => return Err(Verdict::Forbidden),
                // The read only seemed guarded, so the search is made again.
                Err(Verdict::Untestable) => self.forget(&guarded),
                Err(outage) => return Err(outage),
            }
        }
        Err(Verdict::Unavailable)
    }

    /// Drops these reads, unless a search has replaced them or is under way.
    fn forget(&self, stale: &Arc<[Operation]>) {
        if let Ok(mut kept) = self.guarded.try_lock()
            && kept.0.as_ref().is_ok_and(|reads| Arc::ptr_eq(reads, stale))
        {
            kept.1 = Instant::now();
        }
    }
}
