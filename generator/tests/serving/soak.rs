//! Many calls from many callers, with faults among them. `SOAK_CALLS` sets how many.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::Path;
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::get;
use futures_util::future::join_all;
use serde_json::json;
use tokio::net::TcpListener;

use crate::support::{
    Client, Issuer, Key, LOOKUP, Launch, Served, Socket, endless, json_reply, typed,
};

const CONNECTIONS: usize = 32;
const CALLERS: usize = 199;
const LONGEST_RUN: Duration = Duration::from_secs(3600);
const LIMITS: &str = "
[limits]
reads_per_minute = 10000000
timeout_seconds = 20
request_bytes = 10000
answer_bytes = 100000
";

/// Enough of a credential to tell its holder by, and too little for the server to redact.
fn mark(credential: &str) -> &str {
    &credential[credential.len() - 7..]
}

/// It answers with whom it was asked by and for what, unless the id names a fault.
async fn start_api() -> String {
    async fn who(headers: HeaderMap) -> Response {
        let is_known = headers["authorization"].as_bytes().starts_with(b"Bearer known-");
        json_reply(if is_known { 200 } else { 401 }, &json!({"scopes": ["read"]}))
    }
    async fn thing(Path(id): Path<String>, headers: HeaderMap) -> Response {
        let echo = json!({"id": id, "for": mark(headers["authorization"].to_str().unwrap())});
        match id.split('-').next().unwrap() {
            "stall" => std::future::pending().await,
            "huge" => typed(200, "text/plain", endless(&"x".repeat(60_000), Duration::ZERO)),
            "page" => typed(502, "text/html", "<h1>Down</h1>"),
            "error" => json_reply(409, &echo),
            _ => json_reply(200, &echo),
        }
    }
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let app = Router::new().route("/whoami", get(who)).route("/things/{id}", get(thing));
    tokio::spawn(axum::serve(listener, app).into_future());
    url
}

struct Soak {
    server: Served,
    client: Client,
    issuer: Issuer,
    /// Keys and tokens.
    credentials: Vec<String>,
}

impl Soak {
    /// One call in ten is a fault.
    async fn call(&self, number: usize) {
        let credential = &self.credentials[number % CALLERS];
        let client = self.client.key(credential);
        let echo = |id: &str| json!({"id": id, "for": mark(credential)});
        match number % 100 {
            0 if number.is_multiple_of(10_000) => {
                client.read("stall").await.assert_refused("UPSTREAM_TIMEOUT", true);
            }
            0 => {
                let _hangs_up = Socket::read_thing(&self.server, credential, "stall").await;
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            10 => client.read("huge").await.assert_refused("RESPONSE_TOO_LARGE", false),
            20 => client.read("page").await.assert_refused("UPSTREAM_ERROR", true),
            30 => {
                let id = format!("error-{number}");
                assert_eq!(client.read(&id).await.refusal(), echo(&id));
            }
            40 => client.read("..").await.assert_refused("INVALID_INPUT", false),
            50 => assert_eq!(client.write("1").await.json["error"]["code"], -32602),
            60 => {
                let mut socket = Socket::post(&self.server, "content-length: 10001").await;
                assert_eq!(socket.status().await, Some(413));
            }
            70 | 80 => self.assert_kept_out(&format!("made-up-{number}")).await,
            90 => {
                let forged = Key::new(&number.to_string()).sign(&self.issuer.claims(json!({})));
                self.assert_kept_out(&forged).await;
            }
            _ => {
                let id = number.to_string();
                assert_eq!(client.read(&id).await.answer(), echo(&id));
            }
        }
    }

    async fn assert_kept_out(&self, credential: &str) {
        let reply = self.client.key(credential).read("1").await;
        assert!([401, 503].contains(&reply.status), "{reply:?}");
    }

    /// The server's memory in KiB, and its open files. Pages of its code come and go, and are left out.
    fn usage(&self) -> (usize, usize) {
        let process = format!("/proc/{}", self.server.child.id().unwrap());
        let status = std::fs::read_to_string(format!("{process}/status")).unwrap();
        let resident = status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap();
        (resident.parse().unwrap(), std::fs::read_dir(format!("{process}/fd")).unwrap().count())
    }
}

#[tokio::test]
#[ignore = "takes minutes"]
async fn memory_stays_flat_and_every_answer_reaches_its_own_caller() {
    let calls: usize = std::env::var("SOAK_CALLS").map_or(1_000_000, |text| text.parse().unwrap());
    let issuer = Issuer::start().await;
    let config = issuer.config("same-resource") + LOOKUP + LIMITS;
    let server = Launch::new(&start_api().await, &config).start().await;
    let credential = |caller| match caller % 2 {
        0 => format!("known-{caller:07}"),
        _ => issuer.token(json!({"sub": format!("person-{caller}"), "exp": u32::MAX})),
    };
    let credentials = (0..CALLERS).map(credential).collect();
    let soak = Soak { client: server.client(), server, issuer, credentials };
    // A key that is new during a flood of made-up ones may have to wait.
    for credential in &soak.credentials {
        assert_eq!(soak.client.key(credential).admission().await, 200);
    }

    let (started, next, samples) = (Instant::now(), Cell::new(1), RefCell::new(Vec::new()));
    let connection = async |_| {
        while next.get() <= calls {
            let number = next.replace(next.get() + 1);
            if number.is_multiple_of(calls / 10) {
                let (resident, files) = soak.usage();
                println!("{number:>8} calls  {resident:>6} KiB  {files:>4} open files");
                samples.borrow_mut().push((resident, files));
                assert!(started.elapsed() < LONGEST_RUN, "given up");
            }
            soak.call(number).await;
        }
    };
    join_all((0..CONNECTIONS).map(connection)).await;

    // The first half fills the caches.
    let samples = samples.into_inner();
    let ((halfway, _), (resident, files)) = (samples[4], samples[9]);
    assert!(resident <= halfway + halfway / 10, "memory grew from {halfway} to {resident} KiB");
    assert!(files <= 8 * CONNECTIONS, "{files} files are open");
    soak.server.stop().await;
}
