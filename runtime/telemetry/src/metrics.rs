//! Prometheus metrics. A label is a tool's name or a status, never a caller's text, so their number
//! is bounded.

use std::sync::{LazyLock, Once};

use axum::Router;
use axum::routing::get;
use http::{HeaderMap, StatusCode, header};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use toolsmith_engine::telemetry::{self, CallEnd, Telemetry};

const SECONDS: [f64; 10] = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0];
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels<const N: usize> = [(&'static str, String); N];

struct Metrics {
    registry: Registry,
    calls: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram, fn() -> Histogram>,
    rejected: Family<Labels<1>, Counter>,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    let (calls, rejected) = (Family::default(), Family::default());
    let durations = Family::<_, _, fn() -> _>::new_with_constructor(|| Histogram::new(SECONDS));
    let mut registry = Registry::with_prefix("toolsmith");
    registry.register("calls", "Tool calls, by how they ended", calls.clone());
    registry.register("call_duration_seconds", "The time of a tool call", durations.clone());
    registry.register(
        "rejected_requests",
        "HTTP requests that were refused whole",
        rejected.clone(),
    );
    Metrics { registry, calls, durations, rejected }
});

impl Telemetry for Metrics {
    fn start(&'static self, _: &mut HeaderMap) -> CallEnd {
        Box::new(|call| {
            let tool = ("tool", call.tool.to_owned());
            self.calls.get_or_create(&[tool.clone(), ("status", call.status.to_owned())]).inc();
            self.durations.get_or_create(&[tool]).observe(call.time.as_secs_f64());
        })
    }

    fn rejected(&self, status: StatusCode) {
        self.rejected.get_or_create(&[("http_status", status.as_str().to_owned())]).inc();
    }
}

/// Starts counting, and serves `/metrics`.
pub fn router() -> Router {
    static INSTALL: Once = Once::new();
    let metrics = &*METRICS;
    INSTALL.call_once(|| telemetry::install(metrics));
    let page = move || async move {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &metrics.registry);
        ([(header::CONTENT_TYPE, OPEN_METRICS)], text)
    };
    Router::new().route("/metrics", get(page))
}
