//! A loopback API that keeps each request and gives the answer it was told to.

use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{FromRequest, Multipart, Request, State};
use axum::http::{HeaderMap, Response};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Seen {
    pub(crate) method: String,
    /// As sent, like `query`.
    pub(crate) path: String,
    pub(crate) query: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

/// One part of a multipart body.
#[derive(Debug, PartialEq)]
pub(crate) struct Part {
    pub(crate) name: String,
    pub(crate) filename: Option<String>,
    pub(crate) content_type: Option<String>,
    pub(crate) content: Bytes,
}

impl Seen {
    pub(crate) fn header(&self, name: &str) -> &str {
        std::str::from_utf8(self.headers[name].as_bytes()).unwrap()
    }

    pub(crate) fn text(&self) -> &str {
        std::str::from_utf8(&self.body).unwrap()
    }

    pub(crate) async fn parts(&self) -> Vec<Part> {
        let request = Request::builder().header("content-type", self.header("content-type"));
        let request = request.body(Body::from(self.body.clone())).unwrap();
        let mut multipart = Multipart::from_request(request, &()).await.unwrap();
        let mut parts = Vec::new();
        while let Some(field) = multipart.next_field().await.unwrap() {
            parts.push(Part {
                name: field.name().unwrap().to_owned(),
                filename: field.file_name().map(str::to_owned),
                content_type: field.content_type().map(str::to_owned),
                content: field.bytes().await.unwrap(),
            });
        }
        parts
    }
}

pub(crate) struct Recorder {
    pub(crate) url: String,
    log: Arc<Mutex<Log>>,
}

struct Log {
    seen: Vec<Seen>,
    answer: Response<Bytes>,
}

impl Recorder {
    /// Answers `{"ok":true}` until told otherwise, and stops with the test's runtime.
    pub(crate) async fn start() -> Self {
        let answer = Response::builder().header("content-type", "application/json");
        let answer = answer.body(Bytes::from(r#"{"ok":true}"#)).unwrap();
        let log = Arc::new(Mutex::new(Log { seen: Vec::new(), answer }));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let app = axum::Router::new().fallback(record).with_state(log.clone());
        tokio::spawn(axum::serve(listener, app).into_future());
        Self { url, log }
    }

    pub(crate) fn answer_with(&self, answer: Response<Bytes>) {
        self.log.lock().unwrap().answer = answer;
    }

    /// The requests since this was last called.
    pub(crate) fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.log.lock().unwrap().seen)
    }
}

async fn record(State(log): State<Arc<Mutex<Log>>>, request: Request) -> Response<Body> {
    let (head, body) = request.into_parts();
    let seen = Seen {
        method: head.method.to_string(),
        path: head.uri.path().to_owned(),
        query: head.uri.query().unwrap_or_default().to_owned(),
        headers: head.headers,
        body: to_bytes(body, usize::MAX).await.unwrap(),
    };
    let mut log = log.lock().unwrap();
    log.seen.push(seen);
    log.answer.clone().map(Body::from)
}
