//! What is told of each call: a log line and, under their cargo features, metrics and a span.
//! None of them holds an argument or a credential.

#[cfg(feature = "metrics")]
pub(crate) mod metrics;
#[cfg(feature = "otlp")]
pub(crate) mod traces;

use std::time::Instant;

use http::HeaderMap;

use crate::access::Known;
use crate::output::Output;
use crate::refusal::Refusal;

/// A call under way. It is told when dropped, so that a cancelled call is told too.
pub(crate) struct Record<'a> {
    pub tool: &'a str,
    known: &'a Known,
    started: Instant,
    /// `ok`, `error` (the API's), `cancelled`, or a refusal's code.
    status: &'static str,
    http_status: Option<u16>,
    #[cfg(feature = "otlp")]
    span: Option<traces::CallSpan>,
}

impl<'a> Record<'a> {
    /// If spans are exported, `forwarded` gets this call's trace context in place of its parent's.
    pub(crate) fn start(
        tool: &'a str,
        known: &'a Known,
        #[cfg_attr(not(feature = "otlp"), expect(unused_variables))] forwarded: &mut HeaderMap,
    ) -> Self {
        Self {
            tool,
            known,
            started: Instant::now(),
            status: "cancelled",
            http_status: None,
            #[cfg(feature = "otlp")]
            span: traces::CallSpan::start(forwarded),
        }
    }

    pub(crate) fn finish(mut self, outcome: &Result<Output, Refusal>) {
        (self.status, self.http_status) = match outcome {
            Ok(output) => (if output.is_error { "error" } else { "ok" }, output.status),
            Err(refusal) => (refusal.code.as_str(), None),
        };
    }
}

impl Drop for Record<'_> {
    fn drop(&mut self) {
        let time = self.started.elapsed();
        tracing::info!(
            tool = self.tool,
            caller = self.known.label(),
            status = self.status,
            http_status = self.http_status,
            ms = time.as_micros() as f64 / 1000.0,
            "call"
        );
        #[cfg(feature = "metrics")]
        metrics::count_call(self.tool, self.status, time);
        #[cfg(feature = "otlp")]
        if let Some(span) = self.span.take() {
            span.end(self.tool, self.status, self.http_status);
        }
    }
}
