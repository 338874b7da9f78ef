//! Clients that send too much, too slowly or too often, or that go away.

use std::time::Duration;

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use crate::support::{Launch, Mock, Reply, Socket, eventually, json_reply, typed};

#[tokio::test]
async fn what_is_no_message_is_a_4xx() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "").start().await;
    let deep = b"[".repeat(100_000);
    for body in [&b""[..], b"{\"jsonrpc\":", b"\xff\xfe\0", b"[]", b"7", b"{}", &deep] {
        let post = server.client().request(Method::POST, "");
        let post = post.header("content-type", "application/json").body(body.to_vec());
        let reply = Reply::to(post).await;
        assert!((400..500).contains(&reply.status), "{reply:?}");
    }
    server.client().read("1").await.assert_ok();
}

#[tokio::test]
async fn a_length_over_16_mib_is_413_before_the_body_comes() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "").start().await;
    let mut socket = Socket::post(&server, &format!("content-length: {}", (16 << 20) + 1)).await;
    assert_eq!(socket.status().await, Some(413));

    let note = "x".repeat(5 << 20);
    server.client().call("things_change", json!({"id": "1", "note": note})).await.assert_ok();
}

#[tokio::test]
async fn a_chunked_body_is_413_once_it_passes_the_limit() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "limits.request_bytes = 1000").start().await;
    let mut socket = Socket::post(&server, "transfer-encoding: chunked").await;
    socket.send(format!("3e8\r\n{}\r\n1\r\n \r\n", " ".repeat(1000))).await;
    assert_eq!(socket.status().await, Some(413));
}

#[tokio::test]
async fn a_client_that_sends_all_before_it_reads_still_gets_the_413() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "").start().await;
    let mut socket = Socket::post(&server, &format!("content-length: {}", 17 << 20)).await;
    assert!(socket.send(vec![b' '; 17 << 20]).await, "the connection was reset");
    assert_eq!(socket.status().await, Some(413));
}

#[tokio::test]
async fn a_head_that_drips_loses_its_connection() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "limits.receive_seconds = 1").start().await;
    let (mut silent, mut dripping) = (Socket::to(&server).await, Socket::to(&server).await);
    dripping.send("POST /mcp HTTP/1.1\r\nx-long: ").await;
    eventually("a close", async || !dripping.send("x").await).await;
    assert_eq!(silent.status().await, None);
}

#[tokio::test]
async fn a_body_that_stalls_is_408() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "limits.receive_seconds = 2").start().await;
    let mut socket = Socket::post(&server, "content-length: 100").await;
    socket.send("{").await;
    assert_eq!(socket.status().await, Some(408));
}

#[tokio::test]
async fn stalled_bodies_keep_out_large_requests_and_no_ordinary_one() {
    const LARGEST: usize = 4 << 20;
    let api = Mock::start().await;
    let config = format!("[limits]\nrequest_bytes = {LARGEST}\ncalls_in_flight = 1");
    let server = Launch::new(&api.url, &config).args(&["--receive-seconds", "600"]).start().await;
    let mut stalled = Vec::new();
    for _ in 0..16 {
        let mut socket = Socket::post(&server, &format!("content-length: {LARGEST}")).await;
        socket.send(vec![b' '; LARGEST - 1]).await;
        stalled.push(socket);
    }
    // Time for the server to take them in: a request that came first could turn one of them away.
    tokio::time::sleep(Duration::from_secs(2)).await;
    let is_turned_away = async || {
        let mut socket = Socket::post(&server, &format!("content-length: {LARGEST}")).await;
        socket.send(vec![b' '; LARGEST]).await;
        matches!(socket.status().await, Some(503) | None)
    };
    eventually("no room for another large body", is_turned_away).await;
    server.client().read("1").await.assert_ok();
}

#[tokio::test]
async fn a_client_that_never_reads_its_answer_loses_its_connection() {
    let api = Mock::start().await;
    api.on("/things/1", |_| typed(200, "image/png", vec![0; 12 << 20]));
    let server = Launch::new(&api.url, "limits.receive_seconds = 2").start().await;
    let mut socket = Socket::read_thing(&server, "k", "1").await;
    eventually("a close", async || !socket.send("\n").await).await;
}

#[tokio::test]
async fn a_client_that_hangs_up_cancels_its_call() {
    let api = Mock::start().await;
    api.hold("/things/1");
    let config = "[limits]\ntimeout_seconds = 600\ncalls_in_flight = 1";
    let server = Launch::new(&api.url, config).start().await;
    let socket = Socket::read_thing(&server, "k", "1").await;
    api.until_holding(1).await;
    drop(socket);
    api.until_holding(0).await;
    assert_eq!(server.logged("message", "call").await.unwrap()["status"], "cancelled");
    server.client().read("2").await.assert_ok();
}

#[tokio::test]
async fn calls_past_the_bound_are_503_until_there_is_room() {
    let api = Mock::start().await;
    api.hold("/things/1");
    let server = Launch::new(&api.url, "limits.calls_in_flight = 3\nhttp.path = '/'").start().await;
    let client = server.client();
    let (admitted, ()) = tokio::join!(join_all([(); 3].map(|()| client.read("1"))), async {
        api.until_holding(3).await;
        let refused = client.read("2").await;
        assert_eq!((refused.status, refused.header("retry-after")), (503, Some("1")));
        assert_eq!(client.get("/").await.status, 503, "the API's index is a call too");
        assert_eq!(client.get("/healthz").await.status, 200);
        api.release();
    });
    admitted.iter().for_each(Reply::assert_ok);
    assert_eq!(api.count("/things/2"), 0);
    client.read("2").await.assert_ok();
}

#[tokio::test]
async fn calls_at_once_each_get_their_own_answer() {
    let api = Mock::start().await;
    api.on("/things/1", |seen| json_reply(200, &json!({"key": seen.bearer()})));
    let server = Launch::new(&api.url, "").start().await;
    let call = async |number: usize| {
        let key = format!("k{number}");
        assert_eq!(server.client().key(&key).read("1").await.answer()["key"], key);
    };
    join_all((0..100).map(call)).await;
}

#[tokio::test]
async fn reads_and_writes_are_limited_apart_for_each_credential() {
    let api = Mock::start().await;
    let config = "[limits]\nreads_per_minute = 2\nwrites_per_minute = 1";
    let server = Launch::new(&api.url, config).start().await;
    let client = server.client().key("a");
    client.read("1").await.assert_ok();
    client.read("1").await.assert_ok();
    let refused = client.read("1").await;
    refused.assert_refused("RATE_LIMITED", true);
    let wait = refused.refusal()["data"]["retry_after_seconds"].as_u64().unwrap();
    assert!((1..=30).contains(&wait), "{wait}");
    let respelt = client.header("authorization", "bearer  a");
    respelt.read("1").await.assert_refused("RATE_LIMITED", true);

    client.write("1").await.assert_ok();
    client.call("things_delete", json!({"id": "1"})).await.assert_refused("RATE_LIMITED", true);
    client.key("b").read("1").await.assert_ok();
    assert_eq!(api.count("/things/1"), 4);
}

#[tokio::test]
async fn an_allowance_refills() {
    let api = Mock::start().await;
    let server = Launch::new(&api.url, "limits.reads_per_minute = 30").start().await;
    let client = server.client();
    eventually("a refusal", async || {
        let reply = client.read("1").await;
        reply.is_error() && reply.refusal()["code"] == "RATE_LIMITED"
    })
    .await;
    eventually("a success", async || !client.read("1").await.is_error()).await;
}

#[tokio::test]
async fn runners_and_resources_spend_the_same_allowance() {
    let config = "search_above = 1\nlimits.reads_per_minute = 1\n\
                  [[resources]]\nuri = 'shop://status'\noperation = 'status.get'";
    let api = Mock::start().await;
    let server = Launch::new(&api.url, config).start().await;
    let client = server.client();
    client.read("1").await.assert_ok();
    let run = client.call("run_read_tool", json!({"name": "status_get"})).await;
    run.assert_refused("RATE_LIMITED", true);
    let read = client.rpc("resources/read", json!({"uri": "shop://status"})).await;
    assert_eq!(read.json["error"]["data"]["cause"]["code"], "RATE_LIMITED");
}
