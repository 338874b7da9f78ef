//! Reports each call to the log, to the caller's observer, and to any installed [`Telemetry`]. None
//! of them gets an argument or a credential.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Instant;

use http::{HeaderMap, StatusCode};

use crate::{CallReport, Output, Principal, Refusal};

static INSTALLED: RwLock<Vec<&'static dyn Telemetry>> = RwLock::new(Vec::new());

/// Runs when a call ends. The report names one of the catalog's tools, never a caller's own text.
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

/// A call in progress. It reports when it is dropped, so that a cancelled call is reported too.
pub(super) struct CallLog<'a> {
    tool: &'a str,
    principal: Arc<Principal>,
    started: Instant,
    /// `ok`, `error` (the API's), `cancelled`, or a refusal's code.
    status: &'static str,
    http_status: Option<u16>,
    ends: Vec<CallEnd>,
    /// Set for a runner, whose inner call is reported in its place.
    is_forwarded: bool,
    /// The name that a runner was given, if the caller has no such tool.
    unknown_tool: Option<Box<str>>,
}

impl<'a> CallLog<'a> {
    pub(super) fn start(tool: &'a str, is_forwarded: bool, principal: &Arc<Principal>) -> Self {
        Self {
            tool,
            principal: Arc::clone(principal),
            started: Instant::now(),
            status: "cancelled",
            http_status: None,
            ends: Vec::new(),
            is_forwarded,
            unknown_tool: None,
        }
    }

    /// Tells what is installed. If spans are exported, `headers` gets this call's trace context in
    /// place of its parent's.
    pub(super) fn measure<'h>(&mut self, headers: impl FnOnce() -> &'h mut HeaderMap) {
        let installed = INSTALLED.read().unwrap_or_else(PoisonError::into_inner);
        if installed.is_empty() {
            return;
        }
        // A runner's own headers are left as they are, so that its inner call has the caller's parent.
        let headers = if self.is_forwarded { &mut HeaderMap::new() } else { headers() };
        self.ends = installed.iter().map(|telemetry| telemetry.start(headers)).collect();
    }

    pub(super) fn finish(mut self, outcome: Result<&Output, &Refusal>) {
        self.is_forwarded &= outcome.is_ok();
        self.unknown_tool = outcome.err().and_then(|refusal| refusal.unknown_tool.clone());
        (self.status, self.http_status) = match outcome {
            Ok(output) => match output.refusal() {
                Some(refusal) if output.status.is_none() => (refusal.code.as_str(), None),
                _ => (if output.is_error { "error" } else { "ok" }, output.status),
            },
            Err(refusal) => (refusal.code.as_str(), None),
        };
    }
}

impl Drop for CallLog<'_> {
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
