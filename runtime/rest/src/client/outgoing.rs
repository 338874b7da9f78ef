//! A request on its way, which a redirect or a retired connection may have sent again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use http::uri::PathAndQuery;
use http::{HeaderMap, HeaderName, HeaderValue, Method, header};

use super::dial::INVALID_URL;
use super::{ApiRequest, Failure};

/// The `Accept-Encoding` that asks for an answer that is not compressed.
pub(super) static IDENTITY: HeaderValue = HeaderValue::from_static("identity");

const GZIP: HeaderValue = HeaderValue::from_static("gzip");

/// It holds the credential, so it has no `Debug`.
pub(crate) struct Outgoing {
    pub method: Method,
    pub url: String,
    pub body: Bytes,
    pub headers: HeaderMap,
    /// Whether the server may have acted on it.
    pub is_sent: bool,
    /// Set if the last answer came before the body was all sent.
    pub(super) upload: Option<Upload>,
}

/// The rest of a request's body, which is still to be sent when its answer comes. The answer has it
/// as an extension, and reading the answer's body sends it.
#[derive(Clone, Default)]
pub(super) struct Upload {
    is_finished: Arc<AtomicBool>,
}

impl Upload {
    /// `None` if the answer says that the request was not carried out, so that the rest is needless.
    pub(super) fn behind(answer: &mut http::response::Parts) -> Option<Self> {
        let is_needed = matches!(answer.status.as_u16(), 200..=303);
        is_needed.then(|| answer.extensions.get_or_insert_default::<Self>().clone())
    }

    pub(super) fn finish(&self) {
        self.is_finished.store(true, Ordering::Relaxed);
    }
}

/// Why one attempt got no answer.
pub(super) enum Unanswered {
    /// The protocol says that the server did not act on it, so it may be sent again.
    Unprocessed(Failure),
    /// The connection closed or was reset, with no byte of an answer.
    Disconnected,
    Failed(Failure),
}

impl From<Failure> for Unanswered {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Outgoing {
    pub(crate) fn new(request: ApiRequest) -> Self {
        let ApiRequest { method, url, headers, body } = request;
        Self { method, url, body, headers, is_sent: false, upload: None }
    }

    /// Whether the server reported success before it had the whole body, and never took the rest.
    pub(super) fn is_cut_short(&self) -> bool {
        self.upload.as_ref().is_some_and(|upload| !upload.is_finished.load(Ordering::Relaxed))
    }

    /// The URL's scheme and authority.
    pub(super) fn origin(&self) -> &str {
        let url = self.url.as_bytes();
        let host = url.iter().position(|&byte| byte == b'/').map_or(0, |at| at + "//".len());
        let length = url.get(host..).and_then(|rest| memchr::memchr3(b'/', b'?', b'#', rest));
        length.map_or(&self.url, |length| &self.url[..host + length])
    }

    /// The URL's path and query.
    pub(super) fn target(&self) -> Result<PathAndQuery, Failure> {
        let rest = &self.url[self.origin().len()..];
        let target = if rest.starts_with('/') { rest.parse() } else { format!("/{rest}").parse() };
        target.map_err(|_| match rest.len() < usize::from(u16::MAX) {
            true => INVALID_URL,
            false => Failure::Unreachable("the URL is too long"),
        })
    }

    /// Its headers, with its length and what the client can read.
    pub(super) fn socket_headers(&self, host: Option<&HeaderValue>) -> HeaderMap {
        let mut headers = HeaderMap::with_capacity(self.headers.len() + 3);
        let mut add = |name: HeaderName, value| _ = headers.append(name, value);
        if let Some(host) = host {
            add(header::HOST, host.clone());
        }
        let (mut states_length, mut has_accept, mut wants_plain) =
            (!self.body.is_empty(), false, false);
        for (name, value) in &self.headers {
            match *name {
                // Only the body itself says how it is framed.
                header::CONTENT_LENGTH | header::TRANSFER_ENCODING => states_length = true,
                header::HOST => {}
                header::ACCEPT_ENCODING => wants_plain |= value == IDENTITY,
                _ => {
                    has_accept |= matches!(*name, header::ACCEPT);
                    wants_plain |= matches!(*name, header::RANGE);
                    add(name.clone(), value.clone());
                }
            }
        }
        if states_length {
            add(header::CONTENT_LENGTH, self.body.len().into());
        }
        if !has_accept {
            add(header::ACCEPT, const { HeaderValue::from_static("*/*") });
        }
        // A range of a compressed answer cannot be inflated, nor can an answer that is read as it
        // comes.
        add(header::ACCEPT_ENCODING, if wants_plain { IDENTITY.clone() } else { GZIP });
        headers
    }

    /// Keeps these headers alone for the next sending.
    pub(super) fn retain_headers(&mut self, keeps: impl Fn(&HeaderName, &HeaderValue) -> bool) {
        let kept = self.headers.iter().filter(|(name, value)| keeps(name, value));
        self.headers = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
    }
}
