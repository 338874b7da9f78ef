//! Asks the API whether it accepts a person's credential.

use std::time::Duration;

use http::StatusCode;
use tokio::sync::OnceCell;
use toolsmith_auth::Rejection;
use toolsmith_authorization::random_text;
use toolsmith_engine::{Credential, LOG_TARGET};
use toolsmith_rest::{Failure, RestApi};
use toolsmith_tables::{Api, Carrier, Effect, Operation, Tool};

use crate::lookup::Lookup;

const TIMEOUT: Duration = Duration::from_secs(10);
const MOST_CANDIDATES: usize = 12;
/// A key with few scopes may open only some reads, so several are tried.
const MOST_READS: usize = 3;
/// A path with one of these words is likely to be guarded, and quick.
const ABOUT_THE_CALLER: [&str; 7] =
    ["me", "self", "myself", "whoami", "user", "account", "profile"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Accepted,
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
    /// The candidates that refuse a made-up credential, each with the status by which it does.
    guarded: OnceCell<Vec<(Operation, StatusCode)>>,
}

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
            guarded: OnceCell::new(),
        })
    }

    pub(crate) fn has_request(&self) -> bool {
        !matches!(self, Self::Reads(reads) if reads.candidates.is_empty())
    }

    pub(crate) async fn verdict(&self, credential: &Credential) -> Verdict {
        match self {
            Self::Lookup(lookup) => match lookup.ask(credential).await {
                Ok(_) => Verdict::Accepted,
                Err(Rejection::Unauthorized) => Verdict::Unauthorized,
                Err(Rejection::Forbidden) => Verdict::Forbidden,
                Err(Rejection::Unavailable) => Verdict::Unavailable,
            },
            Self::Reads(reads) => reads.verdict(credential).await.unwrap_or_else(|other| other),
        }
    }

    /// The paths that a credential is tried at, once they are seen to refuse a made-up one.
    pub(crate) async fn paths(&self) -> Result<Vec<&str>, Verdict> {
        match self {
            Self::Lookup(lookup) => match self.verdict(&made_up(false)?).await {
                Verdict::Accepted => Err(Verdict::Untestable),
                Verdict::Unavailable => Err(Verdict::Unavailable),
                _ => Ok(Vec::from_iter(lookup.path())),
            },
            Self::Reads(reads) => {
                Ok(reads.guarded().await?.iter().map(|(read, _)| read.path.as_str()).collect())
            }
        }
    }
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
    async fn status(
        &self,
        read: &Operation,
        credential: &Credential,
    ) -> Result<StatusCode, Verdict> {
        match self.rest.read(read, Some(credential), TIMEOUT).await {
            Ok(answer) => Ok(answer.status),
            // No refusal is that long.
            Err(Failure::TooLarge(_)) => Ok(StatusCode::OK),
            Err(why) => {
                tracing::warn!(target: LOG_TARGET, %why, "a credential could not be tried");
                Err(Verdict::Unavailable)
            }
        }
    }

    /// Documents call open operations guarded, and such a read would pass any key. So each is first
    /// tried with a made-up one.
    async fn guarded(&self) -> Result<&Vec<(Operation, StatusCode)>, Verdict> {
        let find = async || {
            let (made_up, mut otherwise) = (made_up(self.is_basic)?, Verdict::Untestable);
            let (mut clear, mut unclear) = (Vec::new(), Vec::new());
            for read in &self.candidates {
                let status = self.status(read, &made_up).await?;
                match status.as_u16() {
                    401 | 403 => clear.push((read.clone(), status)),
                    // Some APIs refuse a key so, or send it to their login page.
                    400 | 302 | 303 => unclear.push((read.clone(), status)),
                    _ if is_outage(status) => otherwise = Verdict::Unavailable,
                    _ => {}
                }
                if clear.len() == MOST_READS {
                    break;
                }
            }
            unclear.truncate(MOST_READS);
            [clear, unclear].into_iter().find(|found| !found.is_empty()).ok_or(otherwise)
        };
        self.guarded.get_or_try_init(find).await
    }

    async fn verdict(&self, credential: &Credential) -> Result<Verdict, Verdict> {
        let mut statuses = Vec::new();
        for (read, refusal) in self.guarded().await? {
            let status = self.status(read, credential).await?;
            // Where a made-up key gets 401, a 403 says that the key is known and lacks a right.
            if status.is_success() || (status.as_u16(), refusal.as_u16()) == (403, 401) {
                return Ok(Verdict::Accepted);
            }
            statuses.push(status);
        }
        Ok(if statuses.iter().copied().any(is_outage) {
            Verdict::Unavailable
        } else if statuses.contains(&StatusCode::UNAUTHORIZED) {
            Verdict::Unauthorized
        } else {
            Verdict::Forbidden
        })
    }
}
