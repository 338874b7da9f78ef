//! Connections that are kept, closed and retired. A write is sent again only if it was not processed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axum::body::Bytes;
use axum::serve::Listener;
use h2::Reason;
use h2::server::SendResponse;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::support::{
    Authority, Launch, Reply, Served, TlsListener, assert_has, eventually, within_time,
};

const OK: &str = r#"{"ok":true}"#;

async fn http1_api() -> (TcpListener, Served) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, Launch::new(&url, "").start().await)
}

async fn read_write(stream: &mut TcpStream) {
    let mut request = Vec::new();
    while !request.ends_with(br#"{"note":"n"}"#) {
        request.push(within_time("a request", stream.read_u8()).await.unwrap());
    }
}

async fn answer_write(stream: &mut TcpStream) {
    read_write(stream).await;
    let chunked = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n";
    stream.write_all(format!("{chunked}b\r\n{OK}\r\n0\r\n\r\n").as_bytes()).await.unwrap();
}

#[tokio::test]
async fn an_http1_connection_is_kept_until_the_api_closes_it() {
    let (listener, server) = http1_api().await;
    for _ in 0..3 {
        let api = async {
            let mut stream = listener.accept().await.unwrap().0;
            answer_write(&mut stream).await;
            answer_write(&mut stream).await;
        };
        let calls = async {
            server.client().write("1").await.assert_ok();
            server.client().write("1").await.assert_ok();
        };
        tokio::join!(api, calls);
    }
}

#[tokio::test]
async fn a_write_whose_answer_has_many_headers_is_sent_once_and_keeps_its_connection() {
    let (listener, server) = http1_api().await;
    let api = async {
        let mut stream = listener.accept().await.unwrap().0;
        for count in [300, 1002, 2] {
            read_write(&mut stream).await;
            let headers = format!("a: {}\r\n", "b".repeat(100)).repeat(count);
            let answer =
                format!("HTTP/1.1 200 OK\r\n{headers}content-length: 1\r\n\r\n{}", count % 7);
            stream.write_all(answer.as_bytes()).await.unwrap();
        }
        stream
    };
    let calls = async {
        for answer in ["6", "1", "2"] {
            assert_eq!(server.client().write("1").await.text(0), answer);
        }
    };
    let (stream, ()) = tokio::join!(api, calls);
    assert!(stream.try_read(&mut [0]).is_err(), "a request was sent again");
}

#[tokio::test]
async fn a_request_that_a_kept_connection_took_is_not_sent_again() {
    let (listener, server) = http1_api().await;
    let api = async {
        let mut stream = listener.accept().await.unwrap().0;
        answer_write(&mut stream).await;
        read_write(&mut stream).await;
    };
    let calls = async {
        server.client().write("1").await.assert_ok();
        // A second sending would wait unanswered, and end as a timeout.
        server.client().write("1").await.assert_refused("UPSTREAM_ERROR", false);
    };
    tokio::join!(api, calls);
}

/// Answers a connection's first request, and ends the connection at its second, after these bytes.
/// Only the first `most` connections answer at all. Gives the URL, and the count of requests.
async fn dropping_api(last_words: &'static str, most: usize) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let requests = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&requests);
    tokio::spawn(async move {
        for number in 0.. {
            let mut stream = listener.accept().await.unwrap().0;
            let answer = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{OK}", OK.len());
            for sent in (number < most).then_some(&*answer).into_iter().chain([last_words]) {
                if stream.read(&mut [0; 4096]).await.is_ok_and(|length| length > 0) {
                    counted.fetch_add(1, SeqCst);
                    stream.write_all(sent.as_bytes()).await.unwrap();
                }
            }
        }
    });
    (url, requests)
}

#[tokio::test]
async fn a_read_that_a_kept_connection_drops_unanswered_is_sent_once_more() {
    const DOCUMENT: &str = "{openapi: 3.1.0, info: {title: A, version: '1'}, paths: {/a: {
        get: {operationId: get}, put: {operationId: put}, post: {operationId: find, x-mcp: {effect: read}}},
        /b: {get: {operationId: touch, x-mcp: {effect: write}}}}}";
    for (tool, last_words, answering, sendings, is_error) in [
        ("get", "", 2, 2, false),
        ("find", "", 2, 2, false),
        ("get", "", 1, 2, true),
        ("get", "HTTP/1.1 2", 2, 1, true),
        ("put", "", 2, 1, true),
        ("touch", "", 2, 1, true),
    ] {
        let (url, requests) = dropping_api(last_words, answering).await;
        let server = Launch::new(&url, "").file("shop.yaml", DOCUMENT).start().await;
        let client = server.client();
        client.call(tool, json!({})).await.assert_ok();
        let reply = client.call(tool, json!({})).await;
        assert_eq!((requests.load(SeqCst) - 1, reply.is_error()), (sendings, is_error), "{tool}");
    }
}

#[tokio::test]
async fn a_write_is_not_sent_on_a_connection_that_has_just_ended_or_spoken_unasked() {
    for last_words in ["", "HTTP/1.1 500 Unasked\r\ncontent-length: 0\r\n\r\n"] {
        let (listener, server) = http1_api().await;
        let client = server.client();
        let api = async || {
            let mut stream = listener.accept().await.unwrap().0;
            stream.set_nodelay(true).unwrap();
            answer_write(&mut stream).await;
            stream
        };
        let (mut first, reply) = tokio::join!(api(), client.write("1"));
        reply.assert_ok();
        match last_words {
            "" => first.shutdown().await.unwrap(),
            words => first.write_all(words.as_bytes()).await.unwrap(),
        }
        tokio::join!(within_time("another connection", api()), client.write("1")).1.assert_ok();
        assert_eq!(within_time("the close", first.read(&mut [0])).await.unwrap(), 0);
    }
}

#[tokio::test]
async fn a_connection_whose_answer_leaves_a_doubt_takes_no_other_request() {
    let length = format!("content-length: {}", OK.len());
    for sent in [
        format!("1.1 200 OK\r\n{length}\r\n\r\n{OK}HTTP/1.1 500 Unasked\r\n{length}\r\n\r\n{OK}"),
        format!("1.1 200 OK\r\n{length}\r\nconnection: close\r\n\r\n{OK}"),
        format!("1.0 200 OK\r\n{length}\r\n\r\n{OK}"),
    ] {
        let (listener, server) = http1_api().await;
        let api = async {
            let mut first = listener.accept().await.unwrap().0;
            read_write(&mut first).await;
            first.write_all(format!("HTTP/{sent}").as_bytes()).await.unwrap();
            assert_eq!(within_time("the close", first.read(&mut [0])).await.unwrap(), 0);
        };
        let client = server.client();
        tokio::join!(api, client.write("1")).1.assert_ok();
    }
}

#[tokio::test]
async fn an_answer_may_follow_interim_ones_and_end_with_its_connection() {
    let (listener, server) = http1_api().await;
    let api = async {
        let mut stream = listener.accept().await.unwrap().0;
        read_write(&mut stream).await;
        stream.set_nodelay(true).unwrap();
        for byte in format!("HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\n\r\n{OK}").bytes() {
            stream.write_u8(byte).await.unwrap();
        }
    };
    let client = server.client();
    assert_eq!(tokio::join!(api, client.write("1")).1.text(0), OK);
}

#[tokio::test]
async fn an_answer_is_read_while_the_api_reads_no_more_of_the_request() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = Launch::new(&url, "limits.request_bytes = 20000000").start().await;
    let api = async {
        let mut stream = listener.accept().await.unwrap().0;
        stream.read_u8().await.unwrap();
        stream.write_all(b"HTTP/1.1 413 Large\r\ncontent-length: 0\r\n\r\n").await.unwrap();
        stream
    };
    let (_open, reply) = tokio::join!(api, upload(&server));
    assert_eq!(reply.refusal()["data"]["status"], 413);
}

/// More than the sockets' buffers hold.
const UPLOAD: usize = 12 << 20;

async fn upload(server: &Served) -> Reply {
    server.client().call("things_change", json!({"id": "1", "note": "n".repeat(UPLOAD)})).await
}

#[tokio::test]
async fn an_upload_that_is_answered_early_is_sent_whole_or_is_an_error() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = Launch::new(&url, "limits.request_bytes = 20000000").start().await;
    for (head, reads_on) in [
        ("202 Accepted", true),
        ("200 OK\r\nconnection: close", true),
        ("202 Accepted", false),
        ("303 See Other\r\nlocation: /receipt", false),
    ] {
        let api = async {
            let mut stream = BufReader::new(listener.accept().await.unwrap().0);
            stream.read_u8().await.unwrap();
            let answer = format!("HTTP/1.1 {head}\r\ncontent-length: {}\r\n\r\n{OK}", OK.len());
            stream.write_all(answer.as_bytes()).await.unwrap();
            let mut request = Vec::new();
            if reads_on {
                stream.read_until(b'}', &mut request).await.unwrap();
            }
            request.len()
        };
        let (received, reply) = tokio::join!(api, upload(&server));
        if reads_on {
            assert!(received > UPLOAD, "{head}: {received}");
            assert_eq!(reply.text(0), OK);
        } else {
            reply.assert_refused("UPSTREAM_ERROR", false);
            assert_has(reply.text(0), "did not take the rest");
        }
    }
}

#[tokio::test]
async fn so_is_one_over_http2() {
    for reads_on in [true, false] {
        let (mut listener, server) = http2_api().await;
        let api = async {
            let mut connection = h2::server::handshake(listener.accept().await.0).await.unwrap();
            let (request, respond) = connection.accept().await.unwrap().unwrap();
            tokio::spawn(async move { while connection.accept().await.is_some() {} });
            respond_with(OK, respond);
            let (mut body, mut received) = (request.into_body(), 0);
            while reads_on && let Some(data) = body.data().await {
                let length = data.unwrap().len();
                body.flow_control().release_capacity(length).unwrap();
                received += length;
            }
            received
        };
        let (client, arguments) =
            (server.client(), json!({"id": "1", "note": "n".repeat(200_000)}));
        let (received, reply) = tokio::join!(api, client.call("things_change", arguments));
        assert_eq!(
            (received, reply.is_error()),
            if reads_on { (200_011, false) } else { (0, true) }
        );
    }
}

#[tokio::test]
async fn a_read_that_a_kept_http2_connection_drops_is_sent_once_more() {
    let (mut listener, server) = http2_api().await;
    tokio::spawn(async move {
        loop {
            let mut connection = h2::server::handshake(listener.accept().await.0).await.unwrap();
            respond_with(OK, connection.accept().await.unwrap().unwrap().1);
            let unanswered = connection.accept().await;
            drop((connection, unanswered));
        }
    });
    let client = server.client();
    client.read("1").await.assert_ok();
    client.read("1").await.assert_ok();
    client.read("1").await.assert_ok();
}

async fn http2_api() -> (TlsListener, Served) {
    let authority = Authority::new();
    let mut config = authority.issue("127.0.0.1").serving(None);
    config.alpn_protocols = vec![b"h2".to_vec()];
    let (url, listener) = TlsListener::bind(config).await;
    (listener, Launch::new(&url, "").trusting(&authority.pem()).start().await)
}

/// Gives `answer` each request's number and body. A connection is retired after `most` requests.
fn serve_http2(
    mut listener: TlsListener,
    most: usize,
    answer: fn(usize, Vec<u8>, SendResponse<Bytes>),
) -> Arc<AtomicUsize> {
    let requests = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&requests);
    let serve = move |stream, requests: Arc<AtomicUsize>| async move {
        let (mut connection, mut taken) = (h2::server::handshake(stream).await.unwrap(), 0);
        while let Some(Ok((request, respond))) = connection.accept().await {
            let (number, mut stream) = (requests.fetch_add(1, SeqCst), request.into_body());
            tokio::spawn(async move {
                let mut body = Vec::new();
                while let Some(Ok(data)) = stream.data().await {
                    stream.flow_control().release_capacity(data.len()).unwrap();
                    body.extend(data);
                }
                answer(number, body, respond);
            });
            taken += 1;
            if taken == most {
                connection.graceful_shutdown();
            }
        }
    };
    tokio::spawn(async move {
        loop {
            tokio::spawn(serve(listener.accept().await.0, Arc::clone(&counted)));
        }
    });
    requests
}

fn respond_with(body: impl Into<Bytes>, mut respond: SendResponse<Bytes>) {
    let mut stream = respond.send_response(Default::default(), false).unwrap();
    stream.send_data(body.into(), true).unwrap();
}

/// Waits for the first request, on stream 1, and says that the last one processed is `last`.
async fn go_away(mut stream: impl AsyncRead + AsyncWrite + Unpin, last: u8) {
    const HEADERS: u8 = 1;
    stream.read_exact(&mut [0; 24]).await.unwrap();
    let mut head = [0; 9];
    while head[3] != HEADERS {
        stream.read_exact(&mut head).await.unwrap();
        let length = u16::from_be_bytes([head[1], head[2]]);
        stream.read_exact(&mut vec![0; length.into()]).await.unwrap();
    }
    let settings = [0, 0, 0, 4, 0, 0, 0, 0, 0];
    let go_away = [0, 0, 8, 7, 0, 0, 0, 0, 0, 0, 0, 0, last, 0, 0, 0, 0];
    stream.write_all(&[&settings[..], &go_away].concat()).await.unwrap();
    stream.shutdown().await.unwrap();
    let _ = stream.read_to_end(&mut Vec::new()).await;
}

#[tokio::test]
async fn after_a_goaway_only_what_it_left_unprocessed_is_sent_again() {
    for last in [0, 1] {
        let (mut listener, server) = http2_api().await;
        let api = async {
            tokio::spawn(go_away(listener.accept().await.0, last));
            serve_http2(listener, usize::MAX, |_, body, respond| respond_with(body, respond))
        };
        let client = server.client();
        let (requests, reply) = tokio::join!(api, client.write("1"));
        if last == 0 {
            assert_eq!(reply.answer(), json!({"note": "n"}));
        } else {
            reply.assert_refused("UPSTREAM_ERROR", false);
        }
        assert_eq!(requests.load(SeqCst), usize::from(last == 0));
    }
}

#[tokio::test]
async fn a_refused_stream_is_sent_again_and_another_reset_is_not() {
    let (listener, server) = http2_api().await;
    let requests = serve_http2(listener, usize::MAX, |number, _, mut respond| match number {
        1 => respond_with(OK, respond),
        2 => respond.send_reset(Reason::INTERNAL_ERROR),
        _ => respond.send_reset(Reason::REFUSED_STREAM),
    });
    server.client().write("1").await.assert_ok();
    server.client().write("1").await.assert_refused("UPSTREAM_ERROR", false);
    assert_eq!(requests.load(SeqCst), 3);
    server.client().write("1").await.assert_refused("UPSTREAM_UNREACHABLE", true);
}

#[tokio::test]
async fn no_call_fails_or_repeats_while_connections_are_retired() {
    let (listener, server) = http2_api().await;
    let requests = serve_http2(listener, 5, |_, _, respond| respond_with(OK, respond));
    let caller = async || {
        for _ in 0..15 {
            server.client().write("1").await.assert_ok();
        }
    };
    futures_util::future::join_all((0..8).map(|_| caller())).await;
    assert_eq!(requests.load(SeqCst), 120);
}

#[tokio::test]
async fn bodies_may_be_larger_than_the_http2_windows() {
    let (listener, server) = http2_api().await;
    serve_http2(listener, usize::MAX, |_, body, respond| {
        respond_with(format!("{{\"got\":{}}}{}", body.len(), " ".repeat(3 << 20)), respond);
    });
    let arguments = json!({"id": "1", "note": "n".repeat(200_000)});
    let reply = server.client().call("things_change", arguments).await;
    assert!(!reply.is_error() && reply.text(0).starts_with(r#"{"got":200011}"#));
}

#[tokio::test]
async fn a_caller_that_hangs_up_resets_its_stream() {
    static RESETS: AtomicUsize = AtomicUsize::new(0);
    let (listener, server) = http2_api().await;
    let requests = serve_http2(listener, usize::MAX, |_, _, mut respond| {
        tokio::spawn(async move {
            let reason = std::future::poll_fn(|cx| respond.poll_reset(cx)).await;
            RESETS.fetch_add(usize::from(reason.unwrap() == Reason::CANCEL), SeqCst);
        });
    });
    let socket = crate::support::Socket::read_thing(&server, "k", "1").await;
    eventually("the request", async || requests.load(SeqCst) == 1).await;
    drop(socket);
    eventually("the reset", async || RESETS.load(SeqCst) == 1).await;
}
