//! An answer's `Content-Encoding`.

use std::io::Write;

use axum::response::IntoResponse;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::{Launch, Mock, assert_has};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn answer(api: &Mock, encoding: &'static str, body: Vec<u8>) {
    let headers = [("content-encoding", encoding), ("content-type", "text/plain")];
    api.on("/things/1", move |_| (headers, body.clone()).into_response());
}

#[tokio::test]
async fn every_member_is_read() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "limits.result_bytes = 0").start().await;
    // Two of the second end just where inflating moves to another thread.
    for (encoding, length, members) in
        [("gzip", 10, 3), ("GZIP", 128 << 10, 2), ("x-gzip", 200_000, 3)]
    {
        answer(&api, encoding, gzip(&"x".repeat(length)).repeat(members));
        assert!(
            server.client().read("1").await.text(0) == "x".repeat(length * members),
            "{length}"
        );
    }
    assert_eq!(api.last().header("accept-encoding"), Some("gzip"));
}

#[tokio::test]
async fn a_truncated_or_damaged_answer_is_an_error() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "").start().await;
    let whole = gzip("line\n").repeat(2);
    let mut wrong_sum = whole.clone();
    wrong_sum[whole.len() - 6] ^= 1;
    let cuts = [1, 8, 9, whole.len() / 2 - 1].map(|lost| whole[..whole.len() - lost].to_vec());
    for body in cuts.into_iter().chain([wrong_sum]) {
        answer(&api, "gzip", body);
        server.client().read("1").await.assert_refused("UPSTREAM_ERROR", true);
    }
}

#[tokio::test]
async fn an_encoding_that_was_not_asked_for_is_an_error() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "").start().await;
    for encoding in ["br", "gzip, zstd", "gzip, gzip"] {
        answer(&api, encoding, gzip("text"));
        let reply = server.client().read("1").await;
        reply.assert_refused("UPSTREAM_ERROR", false);
        assert_has(reply.text(0), "encoding");
    }
    answer(&api, "identity", b"text".into());
    assert_eq!(server.client().read("1").await.text(0), "text");
    answer(&api, "gzip", Vec::new());
    assert_eq!(server.client().read("1").await.answer()["status"], 200);
}

#[tokio::test]
async fn a_range_is_asked_for_with_no_compression() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "http.forward_headers = ['Range']").start().await;
    server.client().header("range", "bytes=0-2").read("1").await;
    let sent = api.last();
    assert_eq!(sent.header("range"), Some("bytes=0-2"));
    assert_eq!(sent.header("accept-encoding"), Some("identity"));
}
