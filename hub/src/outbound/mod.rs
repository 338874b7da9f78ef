//! The hub's one HTTP client, so that every request passes the address guard.

mod guard;

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::{Method, Request, Response, StatusCode};
use tokio::time::Instant;
use toolsmith_runtime::outbound::{Failure, Unfollowed, check_redirect, read_bounded};
use toolsmith_runtime::{Client, Code, Refusal};
use url::Url;

use crate::error::{Error, Result};
pub(crate) use guard::{AllowedHost, Blocked, Guard};

/// The most that the hub reads of one remote answer.
pub(crate) const LARGEST_ANSWER: usize = 16 << 20;
pub(crate) const LARGEST_DOCUMENT: usize = 64 << 20;
const USER_AGENT: HeaderValue =
    HeaderValue::from_static(concat!("toolsmith-hub/", env!("CARGO_PKG_VERSION")));

#[derive(Clone)]
pub(crate) struct Outbound {
    pub(crate) guard: Guard,
    /// For one whole exchange with a remote server.
    pub(crate) timeout: Duration,
    /// It judges each address as it connects, uses no proxy, and stays within a request's origin.
    pub(crate) client: Client,
    /// For an address that anyone may name. `--allow-private` does not open private hosts to it.
    pub(crate) for_strangers: Client,
}

/// Why a request has no answer. No message quotes the URL, which may hold a secret.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Unanswered {
    #[error("The request was not sent: {0}")]
    Blocked(Blocked),
    #[error("The request to the server failed: {0}")]
    Redirect(Unfollowed),
    #[error("The server cannot be reached: {0}")]
    Unreachable(Failure),
    #[error("The request to the server failed: {0}")]
    Failed(Failure),
}

const INVALID_URL: Unanswered =
    Unanswered::Unreachable(Failure::Unreachable("its URL is not valid"));

impl Outbound {
    pub(crate) fn new(guard: Guard, timeout: Duration) -> Self {
        let judged_by = |judge: Guard| {
            Client::restricted_by_host(move |host, address| {
                judge.allows_name(host) || judge.check_address(address).is_ok()
            })
        };
        let for_strangers = judged_by(Guard { allow_private: false, ..guard.clone() });
        Self { client: judged_by(guard.clone()), for_strangers, guard, timeout }
    }

    /// The text of an OpenAPI document. The request has no credential, so it may be redirected
    /// anywhere that the guard allows.
    pub(crate) async fn fetch_document(&self, url: &str) -> Result<String> {
        let invalid = |problem: &str| Error::invalid_field("documentUrl", problem);
        let mut url = self.guard.parse_url("documentUrl", url)?;
        let fetch = async {
            let mut followed = 0;
            loop {
                let headers = HeaderMap::from_iter([(header::USER_AGENT, USER_AGENT)]);
                let got = self.client.get(url.as_str(), headers, LARGEST_DOCUMENT, self.timeout);
                let answer =
                    got.await.map_err(|failure| Refusal::from(Unanswered::from(failure)))?;
                let from = Url::parse(&answer.url).map_err(Error::internal)?;
                match (answer.status, redirect(answer.status, &answer.headers, &from)) {
                    (status, Some(to)) => {
                        match check_redirect(status, true, &from, &to, followed) {
                            Ok(()) | Err(Unfollowed::OtherOrigin) => followed += 1,
                            Err(unfollowed) => return Err(invalid(&unfollowed.to_string())),
                        }
                        url = self.guard.parse_url("documentUrl", to.as_str())?;
                    }
                    (status, _) if status.is_success() => {
                        return String::from_utf8(answer.body)
                            .map_err(|_| invalid("the document there is not UTF-8 text"));
                    }
                    (status, _) => {
                        return Err(invalid(&format!("its server answered HTTP {status}")));
                    }
                }
            }
        };
        self.in_time(fetch).await
    }

    /// Sends a request, follows no redirect, and reads an answer of at most `most_bytes`.
    pub(crate) async fn fetch(
        &self,
        request: Request<Bytes>,
        most_bytes: usize,
    ) -> Result<Response<Vec<u8>>, Unanswered> {
        let (_, response) = self.send(request).await?;
        let ((head, body), mut bytes) = (response.into_parts(), Vec::new());
        read_bounded(body, &mut bytes, most_bytes).await?;
        Ok(Response::from_parts(head, bytes))
    }

    /// Sends a request that may be a write, and follows its redirects within its origin, which its
    /// credential must not leave. The answer's body is still to be read.
    pub(crate) async fn open(
        &self,
        mut request: Request<Bytes>,
    ) -> Result<Response<Body>, Unanswered> {
        let mut followed = 0;
        loop {
            let (from, response) = self.send(request.clone()).await?;
            let status = response.status();
            let Some(to) = redirect(status, response.headers(), &from) else { return Ok(response) };
            check_redirect(status, false, &from, &to, followed).map_err(Unanswered::Redirect)?;
            if status == StatusCode::SEE_OTHER {
                (*request.method_mut(), *request.body_mut()) = (Method::GET, Bytes::new());
            }
            *request.uri_mut() = to.as_str().parse().map_err(|_| INVALID_URL)?;
            followed += 1;
        }
    }

    async fn send(&self, mut request: Request<Bytes>) -> Result<(Url, Response<Body>), Unanswered> {
        let url = Url::parse(&request.uri().to_string()).map_err(|_| INVALID_URL)?;
        self.guard.check_url(&url).map_err(Unanswered::Blocked)?;
        request.headers_mut().entry(header::USER_AGENT).or_insert(USER_AGENT);
        Ok((url, self.client.open(request).await?))
    }

    /// Gives up on `exchange` once the timeout has passed.
    pub(crate) async fn in_time<T, E: From<Refusal>>(
        &self,
        exchange: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        self.until(Instant::now() + self.timeout, exchange).await
    }

    pub(crate) async fn until<T, E: From<Refusal>>(
        &self,
        deadline: Instant,
        exchange: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let late = || Refusal::from(Unanswered::Failed(Failure::Timeout(self.timeout)));
        tokio::time::timeout_at(deadline, exchange).await.unwrap_or_else(|_| Err(late().into()))
    }
}

/// Where an answer to a request for `from` redirects to, if it does.
fn redirect(status: StatusCode, headers: &HeaderMap, from: &Url) -> Option<Url> {
    let location = headers.get(header::LOCATION).filter(|_| status.is_redirection())?;
    from.join(location.to_str().ok()?).ok()
}

impl From<Failure> for Unanswered {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::NOT_ALLOWED => Self::Blocked(Blocked::Private),
            Failure::Unreachable(_) => Self::Unreachable(failure),
            _ => Self::Failed(failure),
        }
    }
}

impl From<Unanswered> for Refusal {
    fn from(unanswered: Unanswered) -> Self {
        let mut refusal = match unanswered {
            Unanswered::Blocked(_) => Self::new(Code::UpstreamUnreachable, ""),
            Unanswered::Redirect(_) => Self::new(Code::UpstreamError, ""),
            Unanswered::Unreachable(failure) | Unanswered::Failed(failure) => {
                failure.refusal(false)
            }
        };
        refusal.message = unanswered.to_string();
        refusal
    }
}
