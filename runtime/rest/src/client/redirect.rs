//! Which redirects are followed. `outcome.rs` says what the caller is told of them.

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use url::Url;

use super::outgoing::Outgoing;
use super::{Failure, Semantics, USER_AGENT};
use toolsmith_engine::{Context, Scrubber};

const MAX_HOPS: usize = 5;

/// Why a redirect is not followed, as a clause about the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unfollowed {
    /// The status does not say where the request is to go, or that a write was not carried out.
    #[error("it answers with a redirect that this request cannot follow")]
    Status,
    /// A credential never leaves its origin.
    #[error("it redirects to another origin")]
    OtherOrigin,
    /// Five have been followed.
    #[error("{}", Failure::TooManyRedirects)]
    TooMany,
}

/// Whether a request with a credential follows a redirect, after `followed` others.
///
/// A write goes on after 307 or 308, which say that it was not carried out, and after 303 its outcome
/// is fetched with GET. After 301 or 302 nobody knows what became of it.
pub fn check_redirect(
    status: StatusCode,
    is_read: bool,
    from: &Url,
    to: &Url,
    followed: usize,
) -> Result<(), Unfollowed> {
    match status.as_u16() {
        303 | 307 | 308 => {}
        301 | 302 if is_read => {}
        _ => return Err(Unfollowed::Status),
    }
    if followed >= MAX_HOPS {
        return Err(Unfollowed::TooMany);
    }
    if to.origin() != from.origin() {
        return Err(Unfollowed::OtherOrigin);
    }
    Ok(())
}

/// How far a request follows redirects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RedirectPolicy {
    Never,
    SameOrigin,
    /// A read may also go to another origin, without its headers.
    Downloads,
}

/// A redirect that names a URL.
#[derive(Clone)]
pub(super) struct Hop {
    pub status: StatusCode,
    pub location: HeaderValue,
}

/// The redirects of one request.
pub(super) struct RedirectChain<'a> {
    pub semantics: Semantics<'a>,
    pub context: Option<&'a Context>,
    pub policy: RedirectPolicy,
    /// The secrets of this request alone: a token, a source's credential, or a forwarded key.
    pub secrets: &'a [Scrubber],
    pub followed: Vec<Hop>,
    /// The request's `Accept`, once a redirect is followed.
    pub accept: Option<HeaderValue>,
    /// The redirect that left the API's origin, and the API's host.
    pub departure: Option<(Hop, String)>,
    /// Why the last answer was not followed, if it has a usable `Location`.
    pub stopped_by: Option<&'static str>,
}

impl<'a> RedirectChain<'a> {
    pub(super) fn new(
        semantics: Semantics<'a>,
        context: Option<&'a Context>,
        policy: RedirectPolicy,
    ) -> Self {
        let (followed, accept, departure, stopped_by) = (Vec::new(), None, None, None);
        let secrets = &[];
        Self { semantics, context, policy, secrets, followed, accept, departure, stopped_by }
    }

    /// The 303 after which the request became a GET.
    pub(super) fn see_other(&self) -> Option<&Hop> {
        self.followed.iter().find(|hop| hop.status == StatusCode::SEE_OTHER)
    }

    /// Turns `request` into the next one, if this redirect is one to follow.
    #[cold]
    pub(super) fn follow(
        &mut self,
        request: &mut Outgoing,
        status: StatusCode,
        headers: &HeaderMap,
    ) -> Result<bool, Failure> {
        if self.policy == RedirectPolicy::Never {
            return Ok(false);
        }
        let Some(location) = headers.get(header::LOCATION) else { return Ok(false) };
        let Some((from, to)) = resolved(&request.url, location) else { return Ok(false) };
        let hop = Hop { status, location: location.clone() };
        let becomes_get = status == StatusCode::SEE_OTHER && request.method != Method::HEAD;
        let is_read = self.semantics.is_read || self.see_other().is_some();
        let leaves = match check_redirect(status, is_read, &from, &to, self.followed.len()) {
            Ok(()) => false,
            Err(Unfollowed::OtherOrigin) => true,
            Err(Unfollowed::TooMany) => return Err(Failure::TooManyRedirects),
            Err(Unfollowed::Status) => return Ok(false),
        };
        if leaves {
            let is_bare = becomes_get || (request.method.is_safe() && request.body.is_empty());
            self.stopped_by = self.why_not_download(&from, &to, is_bare);
            if self.stopped_by.is_some() {
                return Ok(false);
            }
        }

        if self.followed.is_empty() {
            self.accept = request.headers.get(header::ACCEPT).cloned();
        }
        if leaves && self.departure.is_none() {
            self.departure = Some((hop.clone(), from.host_str().unwrap_or_default().to_owned()));
            self.anonymise(request);
        }
        if becomes_get {
            (request.method, request.body) = (Method::GET, Bytes::new());
            request.retain_headers(|name, _| !name.as_str().starts_with("content-"));
        }
        request.url = to.into();
        self.followed.push(hop);
        Ok(true)
    }

    /// Why the request may not go to another origin, if so. The addresses are checked later, when
    /// it is dialled.
    fn why_not_download(&self, from: &Url, to: &Url, is_bare: bool) -> Option<&'static str> {
        let caller = self.context.and_then(|context| context.caller().held_credential());
        let secrets = self.semantics.secrets.iter().chain(self.secrets);
        let mut secrets = secrets.chain(caller.map(|held| held.scrubber()));
        let is_held = |secrets: &Scrubber| secrets.text(to.as_str()) != to.as_str();
        if self.policy != RedirectPolicy::Downloads || !self.semantics.is_read || !is_bare {
            Some("it leads to another origin")
        } else if to.scheme() == "http" && from.scheme() == "https" {
            Some("it leads from https to http")
        } else if !to.username().is_empty() || to.password().is_some() || secrets.any(is_held) {
            Some("its URL would take a credential to another origin")
        } else {
            None
        }
    }

    /// Of all the headers, only a range that an argument asked for goes on.
    fn anonymise(&self, request: &mut Outgoing) {
        let is_forwarded =
            self.context.is_some_and(|context| context.forwarded().contains_key(header::RANGE));
        request.retain_headers(|name, value| {
            name == header::RANGE && !value.is_sensitive() && !is_forwarded
        });
        request.headers.insert(header::USER_AGENT, USER_AGENT);
    }
}

/// The request's URL, and the HTTP one that `location` names from there.
#[cold]
fn resolved(url: &str, location: &HeaderValue) -> Option<(Url, Url)> {
    let from = Url::parse(url).ok()?;
    let location = str::from_utf8(location.as_bytes()).ok().filter(|text| !text.is_empty())?;
    let to = from.join(location).ok()?;
    matches!(to.scheme(), "http" | "https").then_some((from, to))
}
