//! Answers as bytes on a socket: odd ones that are whole, and those that only look whole.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::support::{Client, Launch, Reply, Served, assert_has};

const JSON: &str = "content-type: application/json";

struct Api {
    listener: TcpListener,
    server: Served,
}

impl Api {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        Self {
            listener,
            server: Launch::new(&url, "http.forward_headers = ['Range']").start().await,
        }
    }

    /// The result of a read that gets this head and this body, and then the connection's end.
    async fn answer(&self, head: &str, body: impl AsRef<[u8]>) -> Reply {
        self.answer_to(self.server.client(), head, body).await
    }

    async fn answer_to(&self, client: Client, head: &str, body: impl AsRef<[u8]>) -> Reply {
        let head = format!("HTTP/1.1 {head}\nconnection: close\n\n").replace('\n', "\r\n");
        let api = async {
            let mut stream = self.listener.accept().await.unwrap().0;
            assert_ne!(stream.read(&mut [0; 4096]).await.unwrap(), 0);
            stream.write_all(&[head.as_bytes(), body.as_ref()].concat()).await.unwrap();
        };
        tokio::join!(api, client.read("1")).1
    }
}

fn note(reply: &Reply) -> Value {
    assert!(!reply.is_error(), "{reply:?}");
    reply.block(1)["text"].as_str().map_or(Value::Null, |text| text.parse().unwrap())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn chunked(bytes: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n0\r\n\r\n"].concat()
}

#[tokio::test]
async fn odd_heads_and_transfer_codings_are_read() {
    const WHOLE: &[u8] = br#"{"a":"]"}"#;
    let (api, many) = (Api::start().await, "a: b\n".repeat(1000));
    for (headers, body) in [
        ("a: one\n two\n\tthree", WHOLE.to_vec()),
        (many.trim_end(), WHOLE.to_vec()),
        ("transfer-encoding: gzip", gzip(WHOLE)),
        ("transfer-encoding: gzip, chunked", chunked(&gzip(WHOLE))),
        ("content-encoding: gzip\ntransfer-encoding: gzip, chunked", chunked(&gzip(&gzip(WHOLE)))),
    ] {
        let reply = api.answer(&format!("200 OK\n{JSON}\n{headers}"), body).await;
        assert_eq!((reply.text(0).as_bytes(), note(&reply)), (WHOLE, Value::Null), "{headers}");
    }
}

#[tokio::test]
async fn what_cannot_be_read_is_an_error_that_says_why() {
    let (api, many) = (Api::start().await, format!("200 OK{}", "\na: b".repeat(1024)));
    for (head, body, why) in [
        (&*many, "{}", "over 1024 headers"),
        ("200 OK\ncontent-length: 2, 3", "{}", "not valid HTTP"),
        ("200 OK\ntransfer-encoding: br", "{}", "other than gzip"),
        ("200 OK", r#"[{"id":1},"#, "in the middle of its JSON"),
        ("200 OK", r#"{"a":"}""#, "in the middle of its JSON"),
        (
            "200 OK\ntransfer-encoding: chunked",
            "7\r\n{\"a\":{}\r\n0\r\n\r\n",
            "in the middle of its JSON",
        ),
        ("206 Partial\ncontent-range: bytes 0-1/9\ncontent-length: 2", "{}", "only a range"),
        ("999 Denied", "{}", "neither success nor failure"),
        ("600 Odd", "{}", "neither success nor failure"),
        ("101 Switching", "", "neither success nor failure"),
    ] {
        let refusal = api.answer(&format!("{head}\n{JSON}"), body).await.refusal();
        assert_eq!(refusal["code"], "UPSTREAM_ERROR");
        assert_has(refusal["message"].as_str().unwrap(), why);
    }
}

#[tokio::test]
async fn a_success_that_is_or_may_be_a_part_says_so() {
    let api = Api::start().await;
    let reply = api.answer("200 OK\ncontent-type: text/csv", "a,b\n1,").await;
    assert_has(note(&reply)["cut"].as_str().unwrap(), "cannot tell whether it is whole");
    let reply = api.answer(&format!("200 OK\n{JSON}\ncontent-length: 3"), "[1,").await;
    assert_has(note(&reply)["cut"].as_str().unwrap(), "stops before its end");

    let partial = |range| format!("206 Partial\n{JSON}\ncontent-length: 3\ncontent-range: {range}");
    let asking = api.server.client().header("range", "bytes=0-2");
    assert_eq!(
        note(&api.answer_to(asking, &partial("bytes 0-2/9"), "[1,").await),
        json!({
            "range": "This is only a range of the answer's bytes.",
            "status": 206,
            "headers": {"content-range": "bytes 0-2/9"},
        })
    );
    let records = note(&api.answer(&partial("items 0-0/9"), "[1]").await);
    assert_eq!(records["range"], "The API says that this is a part of the whole.");
    assert_eq!(note(&api.answer(&partial("bytes 0-2/3"), "[1]").await).get("range"), None);
}
