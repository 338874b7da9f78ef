//! What each revision of the protocol asks of a call's `_meta` and headers.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderMap, HeaderName, HeaderValue};
use rmcp::model::{ClientCapabilities, ProgressToken, ProtocolVersion};

use super::parse::request_id;
use toolsmith_engine::json::Raw;

/// From this revision on there is no `initialize`, and each request says all about its client.
const FIRST_STATELESS: &str = "2026-07-28";
/// Parsing capabilities takes many times their size in memory, so larger ones are ignored.
const LARGEST_CAPABILITIES: usize = 64 << 10;

static VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
static SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
static METHOD: HeaderName = HeaderName::from_static("mcp-method");
static NAME: HeaderName = HeaderName::from_static("mcp-name");

/// A call's `_meta`. A member of the wrong type counts as absent.
#[derive(Default)]
pub(in crate::edge) struct Meta {
    version: Option<String>,
    pub capabilities: Option<Box<ClientCapabilities>>,
    pub progress_token: Option<ProgressToken>,
    /// `traceparent` and `tracestate`, to forward as headers. On stdio a client can send them only
    /// here.
    pub trace_context: Vec<(HeaderName, HeaderValue)>,
}

impl Meta {
    pub(super) fn of(object: Raw<'_>) -> Self {
        let mut meta = Self::default();
        for (key, value) in object.entries() {
            match &*key.name() {
                "io.modelcontextprotocol/protocolVersion" => {
                    meta.version = value.as_str().map(Into::into);
                }
                "io.modelcontextprotocol/clientCapabilities"
                    if value.0.len() <= LARGEST_CAPABILITIES =>
                {
                    meta.capabilities = serde_json::from_str(value.0).ok();
                }
                "progressToken" => meta.progress_token = request_id(value).map(ProgressToken),
                name @ ("traceparent" | "tracestate") => {
                    let value = value.as_str().and_then(|value| value.parse().ok());
                    meta.trace_context.extend(name.parse().ok().zip(value));
                }
                _ => {}
            }
        }
        meta
    }

    pub(in crate::edge) fn is_stateless(&self) -> bool {
        self.version.as_deref().is_some_and(|version| version >= FIRST_STATELESS)
    }

    /// Whether it names a revision that the server speaks, and holds all that the revision asks for.
    fn is_complete(&self) -> bool {
        self.version.as_deref().is_some_and(is_known)
            && (self.capabilities.is_some() || !self.is_stateless())
    }

    /// Whether the call may be made on standard input, after an `initialize` or without one.
    pub(in crate::edge) fn fits_session(&self, is_initialized: bool) -> bool {
        match self.version {
            Some(_) => self.is_complete() && (is_initialized || self.capabilities.is_some()),
            None => is_initialized,
        }
    }

    /// Whether an HTTP request's headers say what its body does. A proxy may have routed by them.
    pub(in crate::edge) fn fits_headers(&self, tool: &str, headers: &HeaderMap) -> bool {
        let is_repeated = |name| headers.get_all(name).iter().nth(1).is_some();
        let only = |name| headers.get(name).filter(|_| !is_repeated(name))?.to_str().ok();
        if is_repeated(&SESSION) {
            return false;
        }
        match self.version.as_deref() {
            None if !headers.contains_key(&VERSION) => true,
            None => only(&VERSION).is_some_and(|said| is_known(said) && said < FIRST_STATELESS),
            Some(version) if only(&VERSION) != Some(version) || !self.is_complete() => false,
            Some(_) if self.is_stateless() => {
                only(&METHOD) == Some("tools/call")
                    && only(&NAME).and_then(decoded).is_some_and(|said| said == tool)
            }
            Some(_) => true,
        }
    }
}

fn is_known(version: &str) -> bool {
    ProtocolVersion::KNOWN_VERSIONS.iter().any(|known| known.as_str() == version)
}

/// Whether an HTTP request names a revision that has no `initialize`.
pub(in crate::edge) fn is_stateless_request(headers: &HeaderMap) -> bool {
    headers.get(&VERSION).is_some_and(|said| said.as_bytes() >= FIRST_STATELESS.as_bytes())
}

/// The text that a header's value stands for, which may be in base64.
pub(super) fn decoded(header: &str) -> Option<Cow<'_, str>> {
    match header.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(STANDARD.decode(encoded).ok()?).ok().map(Cow::Owned),
        None => Some(header.into()),
    }
}
