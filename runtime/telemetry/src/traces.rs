//! A span for each call, sent over OTLP/HTTP. It is the child of the caller's span, and the parent of
//! the API's.

use std::collections::HashMap;

use http::{HeaderMap, HeaderName};
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanKind, Status, TraceContextExt, Tracer, TracerProvider};
use opentelemetry::{Context, KeyValue};
use opentelemetry_otlp::{
    OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT, SpanExporter, WithExportConfig, WithHttpConfig,
};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};
use toolsmith_engine::telemetry::{self, CallEnd, Telemetry};
use toolsmith_engine::{CallReport, StartError};

/// Sends spans in batches from a thread of its own, and the last ones when it is dropped.
#[derive(Debug)]
pub struct Exporter(SdkTracerProvider);

impl Exporter {
    /// Gives every call of the process a span, from now on.
    pub fn start(collector: &str, service: &str) -> Result<Self, StartError> {
        toolsmith_rest::install_crypto_provider();
        let base = collector.trim_end_matches('/').trim_end_matches("/v1/traces");
        let mut builder = SpanExporter::builder().with_http();
        if base.parse().is_ok_and(|url| toolsmith_rest::is_exempt_from_proxy(&url)) {
            builder = builder.with_http_client(direct_client()?);
        }
        let exporter = builder.with_endpoint(format!("{base}/v1/traces")).build();
        let exporter =
            exporter.ok().filter(|_| base.starts_with("http://") || base.starts_with("https://"));
        let exporter = exporter
            .ok_or_else(|| StartError::new("--otlp-endpoint is not an http:// or https:// URL"))?;
        let resource = Resource::builder().with_service_name(service.to_owned()).build();
        let provider = SdkTracerProvider::builder()
            .with_batch_exporter(exporter)
            .with_resource(resource)
            .build();
        telemetry::install(Box::leak(Box::new(Spans(provider.tracer("toolsmith-runtime")))));
        Ok(Self(provider))
    }
}

/// The exporter's own client reads only some of `NO_PROXY`'s forms.
fn direct_client() -> Result<reqwest::blocking::Client, StartError> {
    let builder = reqwest::blocking::Client::builder().no_proxy();
    // A blocking client cannot be built on a thread of tokio's.
    let building =
        std::thread::spawn(|| builder.timeout(OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT).build());
    let built = building.join().ok().and_then(Result::ok);
    built.ok_or_else(|| StartError::new("--otlp-endpoint: no HTTP client could be made"))
}

impl Drop for Exporter {
    fn drop(&mut self) {
        if self.0.shutdown().is_err() {
            tracing::warn!(target: toolsmith_engine::LOG_TARGET, "the last spans could not be sent");
        }
    }
}

struct Spans(SdkTracer);

impl Telemetry for Spans {
    /// Reads the parent from `headers`, and leaves this span there in its place.
    fn start(&'static self, headers: &mut HeaderMap) -> CallEnd {
        let tracer = &self.0;
        let propagator = TraceContextPropagator::new();
        let text_of =
            |name: &str| Some((name.to_owned(), headers.get(name)?.to_str().ok()?.to_owned()));
        let mut carried: HashMap<String, String> =
            propagator.fields().filter_map(text_of).collect();
        let parent = propagator.extract(&carried);
        let span = tracer
            .span_builder("tools/call")
            .with_kind(SpanKind::Server)
            .start_with_context(tracer, &parent);
        let context = parent.with_span(span);
        propagator.inject_context(&context, &mut carried);
        for (name, value) in carried.into_iter().filter(|(_, value)| !value.is_empty()) {
            if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), value.try_into()) {
                headers.insert(name, value);
            }
        }
        Box::new(move |call| end(&context, call))
    }
}

fn end(context: &Context, &CallReport { tool, status, http_status, .. }: &CallReport<'_>) {
    let span = context.span();
    span.update_name(format!("tools/call {tool}"));
    span.set_attributes([
        KeyValue::new("mcp.method.name", "tools/call"),
        KeyValue::new("gen_ai.tool.name", tool.to_owned()),
    ]);
    span.set_attributes(
        http_status.map(|code| KeyValue::new("http.response.status_code", i64::from(code))),
    );
    if status != "ok" {
        span.set_attribute(KeyValue::new("error.type", status));
        span.set_status(Status::error(status));
    }
    span.end();
}
