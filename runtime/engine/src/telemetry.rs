//! What is told of each call: a log line, and whatever [`Telemetry`] the process has installed.
//! None of them gets an argument or a credential.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Instant;

use http::{HeaderMap, StatusCode};

use crate::{CallReport, Output, Principal, Refusal};

static INSTALLED: RwLock<Vec<&'static dyn Telemetry>> = RwLock::new(Vec::new());

/// What is told of a call's end. Its report names one of the catalog's tools, never a caller's text.
pub type CallEnd = Box<dyn FnOnce(&CallReport<'_>) + Send>;

/// Measures every call of the process. Its methods must not wait.
pub trait Telemetry: Sync {
    /// A call begins. `forwarded` go on to the API, so a trace's context may be put there.
    fn start(&'static self, forwarded: &mut HeaderMap) -> CallEnd;

    /// An HTTP request was refused whole.
    fn rejected(&self, _status: StatusCode) {}
}

/// Tells `telemetry` of every call from now on.
pub fn install(telemetry: &'static dyn Telemetry) {
    INSTALLED.write().unwrap_or_else(PoisonError::into_inner).push(telemetry);
}

/// Tells what is installed that an HTTP request was refused whole.
pub fn rejected(status: StatusCode) {
    let installed = INSTALLED.read().unwrap_or_else(PoisonError::into_inner);
    installed.iter().for_each(|telemetry| telemetry.rejected(status));
}

/// A call under way. It is told when dropped, so that a cancelled call is told too.
pub(super) struct Record<'a> {
    tool: &'a str,
    principal: Arc<Principal>,
    started: Instant,
    /// `ok`, `error` (the API's), `cancelled`, or a refusal's code.
    status: &'static str,
    http_status: Option<u16>,
    ends: Vec<CallEnd>,
    /// The call that the tool forwards to is told in its place.
    is_forwarded: bool,
    /// The name that it was to forward to, if the caller has no such tool.
    unknown_tool: Option<Box<str>>,
}

impl<'a> Record<'a> {
    /// If spans are exported, `headers` gets this call's trace context in place of its parent's.
    pub(super) fn start(
        tool: &'a str,
        is_forwarded: bool,
        principal: &Arc<Principal>,
        headers: &mut HeaderMap,
    ) -> Self {
        let installed = INSTALLED.read().unwrap_or_else(PoisonError::into_inner);
        // A runner's own headers are left as they are, so that its inner call has the caller's parent.
        let mut own = HeaderMap::new();
        let headers = if is_forwarded { &mut own } else { headers };
        let ends = installed.iter().map(|telemetry| telemetry.start(headers)).collect();
        Self {
            tool,
            principal: Arc::clone(principal),
            started: Instant::now(),
            status: "cancelled",
            http_status: None,
            ends,
            is_forwarded,
            unknown_tool: None,
        }
    }

    pub(super) fn finish(mut self, outcome: &Result<Output, Refusal>) {
        self.is_forwarded &= outcome.is_ok();
        self.unknown_tool = outcome.as_ref().err().and_then(|refusal| refusal.unknown_tool.clone());
        (self.status, self.http_status) = match outcome {
            Ok(output) => match output.refusal() {
                Some(refusal) if output.status.is_none() => (refusal.code.as_str(), None),
                _ => (if output.is_error { "error" } else { "ok" }, output.status),
            },
            Err(refusal) => (refusal.code.as_str(), None),
        };
    }
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        if self.is_forwarded {
            return;
        }
        let (tool, time) = (self.tool, self.started.elapsed());
        tracing::info!(target: crate::LOG_TARGET, message = "call",
            tool,
            caller = self.principal.label(),
            status = self.status,
            http_status = self.http_status,
            ms = time.as_micros() as f64 / 1000.0,
        );
        let report = CallReport { tool, status: self.status, http_status: self.http_status, time };
        self.ends.drain(..).for_each(|end| end(&report));
        if let Some(observer) = &self.principal.caller.observer {
            let tool = self.unknown_tool.as_deref().unwrap_or(tool);
            observer.observe(&CallReport { tool, ..report });
        }
    }
}
