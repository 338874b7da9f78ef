//! The cargo feature `otlp`.

use crate::support::{Launch, Mock, closed_port, typed};

const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
const PARENT: &str = "b7ad6b7169203331";

/// A field of bytes as protobuf writes it, in hexadecimal.
fn field(number: u8, hex: &str) -> String {
    format!("{:02x}{:02x}{hex}", number << 3 | 2, hex.len() / 2)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The `traceparent` that the API gets for one call, and all that the collector gets, in hexadecimal.
async fn trace(traceparent: Option<&str>) -> (String, String) {
    let (api, collector) = (Mock::start().await, Mock::start().await);
    collector.on("/v1/traces", |_| typed(200, "application/x-protobuf", ""));
    let server = Launch::new(&api.url, "").args(&["--otlp-endpoint", &collector.url]).start().await;
    let client = server.client().key("private-key");
    let client = traceparent.map_or(client.clone(), |parent| client.header("traceparent", parent));
    client.read("private-id").await.assert_ok();
    // The last spans are sent as the server ends.
    server.stop().await;
    let batches = collector.take().into_iter().filter(|seen| seen.path == "/v1/traces");
    let exported = batches.map(|seen| hex(&seen.body)).collect();
    (api.last().header("traceparent").unwrap().to_owned(), exported)
}

#[tokio::test]
async fn a_span_is_the_callers_child_and_the_apis_parent() {
    let (onward, exported) = trace(Some(&format!("00-{TRACE}-{PARENT}-01"))).await;
    let span = onward.strip_prefix(&format!("00-{TRACE}-")).unwrap().strip_suffix("-01").unwrap();
    assert_ne!(span, PARENT);
    // In OTLP's `Span`: trace_id, span_id, parent_span_id and name.
    let name = field(5, &hex(b"tools/call things_get"));
    let expected = [field(1, TRACE), field(2, span), field(4, PARENT), name].concat();
    assert!(exported.contains(&expected), "{exported}");
    assert!(exported.contains(&hex(b"shop-mcp")) && !exported.contains(&hex(b"private")));
}

#[tokio::test]
async fn a_call_with_no_valid_parent_starts_a_trace() {
    for parent in [None, Some("nonsense")] {
        let (onward, exported) = trace(parent).await;
        let ids: Vec<&str> = onward.split('-').collect();
        assert!(exported.contains(&(field(1, ids[1]) + &field(2, ids[2]))), "{exported}");
    }
}

#[tokio::test]
async fn a_caller_that_does_not_sample_is_obeyed() {
    let (onward, exported) = trace(Some(&format!("00-{TRACE}-{PARENT}-00"))).await;
    assert!(onward.contains(TRACE) && onward.ends_with("-00"), "{onward}");
    assert_eq!(exported, "");
}

#[tokio::test]
async fn a_collector_that_is_down_fails_no_call() {
    let (api, (url, _port)) = (Mock::start().await, closed_port());
    let server = Launch::new(&api.url, "").args(&["--otlp-endpoint", &url]).start().await;
    server.client().read("1").await.assert_ok();
    server.stop().await;
}

#[tokio::test]
async fn a_collector_that_no_proxy_names_is_reached_directly() {
    let (api, proxy) = (Mock::start().await, Mock::start().await);
    let launch = Launch::new(&api.url, "").args(&["--otlp-endpoint", &api.url]);
    let server = launch.env("HTTP_PROXY", &proxy.url).env("NO_PROXY", "*").start().await;
    server.client().read("1").await.assert_ok();
    server.stop().await;
    assert_eq!((api.count("/v1/traces"), proxy.take().len()), (1, 0));
}
