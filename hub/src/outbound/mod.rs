//! The only source of HTTP clients, so that every request passes the address guard.

mod guard;

use std::time::Duration;

use reqwest::Client;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::LOCATION;
use reqwest::redirect::{Attempt, Policy};
use tokio::time::Instant;
use toolsmith_runtime::outbound::{Failure, Unfollowed, check_redirect, read_bounded, resolve};
use toolsmith_runtime::{Code, Refusal};
use url::Url;

use crate::error::{Error, Result};
pub(crate) use guard::{AllowedHost, Blocked, Guard};

/// The most that the hub reads of one remote answer.
pub(crate) const LARGEST_ANSWER: usize = 16 << 20;
pub(crate) const LARGEST_DOCUMENT: usize = 64 << 20;
const LARGEST_SMALL_ANSWER: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Redirects {
    /// For token requests.
    None,
    /// A credential must not follow a redirect to another origin, so the request does not either.
    SameOrigin,
}

#[derive(Clone)]
pub(crate) struct Outbound {
    pub(crate) guard: Guard,
    /// For one whole exchange with a remote server.
    pub(crate) timeout: Duration,
    /// For apps and custom APIs.
    rest: toolsmith_runtime::Client,
    /// For those at a host that is allowed by its name. No redirect leaves that host.
    rest_by_name: toolsmith_runtime::Client,
    direct: Client,
    following: Client,
}

impl Outbound {
    pub(crate) fn new(guard: Guard, timeout: Duration) -> reqwest::Result<Self> {
        toolsmith_runtime::outbound::install_crypto_provider();
        let client = |redirects| {
            Client::builder()
                .user_agent(concat!("toolsmith-hub/", env!("CARGO_PKG_VERSION")))
                .dns_resolver(guard.clone())
                // A proxy would resolve the name itself, out of the guard's sight.
                .no_proxy()
                .redirect(redirects)
                .referer(false)
                .connect_timeout(timeout)
                .build()
        };
        let (direct, following) = (client(Policy::none())?, client(Policy::custom(same_origin))?);
        let judge = guard.clone();
        let rest = toolsmith_runtime::Client::restricted(move |to| judge.check_address(to).is_ok());
        let rest_by_name = toolsmith_runtime::Client::restricted(|_| true);
        Ok(Self { guard, timeout, rest, rest_by_name, direct, following })
    }

    /// The runtime's client for requests to the origin of `url`, and no other.
    pub(crate) fn rest_client(&self, url: &str) -> &toolsmith_runtime::Client {
        let is_named = |url: Url| url.domain().is_some_and(|name| self.guard.allows_name(name));
        if Url::parse(url).is_ok_and(is_named) { &self.rest_by_name } else { &self.rest }
    }

    /// The text of an OpenAPI document. The request has no credential, so it may be redirected
    /// anywhere that the guard allows.
    pub(crate) async fn fetch_document(&self, url: &str) -> Result<String> {
        let invalid = |problem: &str| Error::invalid(format!("documentUrl: {problem}"));
        let mut url = self.guard.parse_url("documentUrl", url)?;
        let fetch = async {
            let mut followed = 0;
            loop {
                let sent = self.direct.get(url.clone()).send().await;
                let answer = read_whole(sent, LARGEST_DOCUMENT).await?;
                let location =
                    answer.headers().get(LOCATION).and_then(|to| url.join(to.to_str().ok()?).ok());
                match (answer.status(), location) {
                    (status, Some(to)) if status.is_redirection() => {
                        match check_redirect(status, true, &url, &to, followed) {
                            Ok(()) | Err(Unfollowed::OtherOrigin) => followed += 1,
                            Err(unfollowed) => return Err(invalid(&unfollowed.to_string())),
                        }
                        url = self.guard.parse_url("documentUrl", to.as_str())?;
                    }
                    (status, _) if status.is_success() => {
                        return String::from_utf8(answer.into_body())
                            .map_err(|_| invalid("it is not UTF-8 text"));
                    }
                    (status, _) => {
                        return Err(invalid(&format!("its server answered HTTP {status}")));
                    }
                }
            }
        };
        self.in_time(fetch).await
    }

    /// A client for requests to the origin of `url`, and no other.
    pub(crate) fn client(&self, url: &Url, redirects: Redirects) -> Result<Client, Blocked> {
        self.guard.check_url(url)?;
        Ok(match redirects {
            Redirects::None => self.direct.clone(),
            Redirects::SameOrigin => self.following.clone(),
        })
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
        tokio::time::timeout_at(deadline, exchange)
            .await
            .unwrap_or_else(|_| Err(refusal(Failure::Timeout(self.timeout)).into()))
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let is_named = guard.allows_name(name.as_str());
            let allows = |address| is_named || guard.check_address(address).is_ok();
            let found = resolve(name.as_str(), allows).await?;
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

fn same_origin(attempt: Attempt<'_>) -> reqwest::redirect::Action {
    let Some((from, earlier)) = attempt.previous().split_last() else { return attempt.stop() };
    // Any MCP request may be a write.
    match check_redirect(attempt.status(), false, from, attempt.url(), earlier.len()) {
        Ok(()) => attempt.follow(),
        Err(unfollowed) => attempt.error(unfollowed),
    }
}

impl From<Blocked> for Refusal {
    fn from(blocked: Blocked) -> Self {
        Self::new(Code::UpstreamUnreachable, format!("The request was not sent: {blocked}"))
    }
}

/// Words a client's error by its causes, since its own text quotes the URL.
pub(crate) fn failed(error: &reqwest::Error) -> Refusal {
    let cause = std::error::Error::source(error);
    if let Some(unfollowed) = cause.and_then(|cause| cause.downcast_ref::<Unfollowed>()) {
        let message = format!("The request to the server failed: {unfollowed}");
        return Refusal::new(Code::UpstreamError, message);
    }
    refusal(if error.is_connect() { Failure::of_connecting(error) } else { Failure::Broken })
}

fn refusal(failure: Failure) -> Refusal {
    let lead = match failure {
        Failure::NOT_ALLOWED => return Blocked::Private.into(),
        Failure::Unreachable(_) => "The server cannot be reached",
        _ => "The request to the server failed",
    };
    let mut refusal = failure.refusal(false);
    refusal.message = format!("{lead}: {failure}");
    refusal
}

/// Reads an answer that should be short, such as a token or a piece of metadata.
pub(crate) async fn read_small(
    sent: reqwest::Result<reqwest::Response>,
) -> Result<axum::http::Response<Vec<u8>>, Refusal> {
    read_whole(sent, LARGEST_SMALL_ANSWER).await
}

async fn read_whole(
    sent: reqwest::Result<reqwest::Response>,
    most_bytes: usize,
) -> Result<axum::http::Response<Vec<u8>>, Refusal> {
    let response = axum::http::Response::from(sent.map_err(|error| failed(&error))?);
    let ((head, body), mut bytes) = (response.into_parts(), Vec::new());
    read_bounded(body, &mut bytes, most_bytes).await.map_err(refusal)?;
    Ok(axum::http::Response::from_parts(head, bytes))
}
