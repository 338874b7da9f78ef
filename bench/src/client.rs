//! One connection's worth of load. It checks every answer.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::{BoxFuture, FutureExt, MaybeDone, maybe_done};
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url};
use serde_json::{Value, json};

use crate::api::LAST_FIELD;

pub(crate) const KEY: &str = "key-of-the-benchmark";
const HANDSHAKE_REVISION: &str = "2025-11-25";
const STATELESS_REVISION: &str = "2026-07-28";
const SESSION: &str = "mcp-session-id";
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
const TIME_TO_OPEN_EVENTS: Duration = Duration::from_millis(200);

/// Shared by all connections, since one peer finds an answer's session by the request's id alone.
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// Built with the workspace, reqwest has TLS, and panics without a crypto provider.
pub(crate) fn builder() -> reqwest::ClientBuilder {
    #[allow(deprecated, reason = "the runtime's provider")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().no_proxy()
}

/// What is sent again and again.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Work {
    /// The REST request itself.
    Get,
    /// A call, whose result must hold `wanted`.
    Call { params: Value, wanted: String },
}

impl Work {
    pub(crate) fn call(name: &str, arguments: Value, wanted: &str) -> Self {
        Self::Call { params: json!({"name": name, "arguments": arguments}), wanted: wanted.into() }
    }

    /// The plain call, of the tool with this name.
    pub(crate) fn get_repository(name: &str) -> Self {
        Self::call(name, json!({"owner": "a", "repo": "b"}), LAST_FIELD)
    }

    /// The same in the revision that has no handshake, whose requests are longer.
    pub(crate) fn stateless(mut self) -> Self {
        if let Self::Call { params, .. } = &mut self {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS_REVISION,
                "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1"},
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        self
    }
}

/// Where the work is sent, and as whom.
#[derive(Clone)]
pub(crate) struct Target {
    pub port: u16,
    pub path: String,
    pub key: String,
    pub work: Work,
}

impl Target {
    pub(crate) fn new(port: u16, work: Work) -> Self {
        Self { port, path: "/mcp".into(), key: KEY.into(), work }
    }
}

/// A gateway's REST API, through which it is given its tool.
pub(crate) struct Management {
    client: Client,
    port: u16,
    key: String,
}

impl Management {
    pub(crate) fn new(port: u16, key: &str) -> Result<Self> {
        Ok(Self { client: builder().build()?, port, key: key.to_owned() })
    }

    pub(crate) async fn send(&self, method: &str, path: &str, body: Value) -> Result<Value> {
        let url = format!("http://127.0.0.1:{}{path}", self.port);
        let request = self.client.request(method.parse()?, url).bearer_auth(&self.key);
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let response = request.header(CONTENT_TYPE, "application/json").body(body).send().await?;
        let (status, text) = (response.status(), response.text().await?);
        ensure!(status.is_success(), "{path} answered {status}: {text}");
        Ok(serde_json::from_str(&text)?)
    }
}

pub(crate) struct Connection {
    client: Client,
    url: Url,
    headers: HeaderMap,
    work: Work,
    /// One peer answers 202, and sends the result on the session's stream of events.
    events: Option<MaybeDone<BoxFuture<'static, reqwest::Result<Response>>>>,
}

impl Connection {
    pub(crate) async fn open(target: &Target) -> Result<Self> {
        let fixed =
            [(ACCEPT, "application/json, text/event-stream"), (CONTENT_TYPE, "application/json")];
        let mut connection = Self {
            client: builder().read_timeout(LONGEST_SILENCE).build()?,
            url: format!("http://127.0.0.1:{}{}", target.port, target.path).parse()?,
            headers: fixed
                .into_iter()
                .map(|(name, value)| (name, HeaderValue::from_static(value)))
                .collect(),
            work: target.work.clone(),
            events: None,
        };
        connection.headers.insert(AUTHORIZATION, format!("Bearer {}", target.key).parse()?);
        if target.work != Work::Get {
            connection.shake_hands().await?;
        }
        Ok(connection)
    }

    async fn shake_hands(&mut self) -> Result<()> {
        let hello = json!({"protocolVersion": HANDSHAKE_REVISION, "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
        let response = self.post("initialize", &hello, HeaderMap::new()).await?;
        self.headers.insert("mcp-protocol-version", HeaderValue::from_static(HANDSHAKE_REVISION));
        let session = response.headers().get(SESSION).cloned();
        response.bytes().await?;
        if let Some(session) = session {
            self.headers.insert(SESSION, session);
            let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
            self.request(Method::POST).body(ready.to_string()).send().await?.error_for_status()?;
            let events = self.events.insert(maybe_done(self.request(Method::GET).send().boxed()));
            // The stream's head may come only with its first event.
            let _ = tokio::time::timeout(TIME_TO_OPEN_EVENTS, events).await;
        }
        Ok(())
    }

    /// Ends the session, if there is one, so that the server need not keep it.
    pub(crate) async fn close(self) -> Result<()> {
        if self.headers.contains_key(SESSION) {
            self.request(Method::DELETE).send().await?;
        }
        Ok(())
    }

    fn request(&self, method: Method) -> RequestBuilder {
        self.client.request(method, self.url.clone()).headers(self.headers.clone())
    }

    async fn post(&self, method: &str, params: &Value, more: HeaderMap) -> Result<Response> {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let message =
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#);
        let request = self.request(Method::POST).headers(more);
        Ok(request.body(message).send().await?.error_for_status()?)
    }

    /// The size of the answer to `tools/list`, or nothing for the proxy.
    pub(crate) async fn list_bytes(&self) -> Result<Option<usize>> {
        if self.work == Work::Get {
            return Ok(None);
        }
        Ok(Some(self.post("tools/list", &json!({}), HeaderMap::new()).await?.bytes().await?.len()))
    }

    pub(crate) async fn send(&mut self) -> Result<()> {
        let (response, wanted) = match &self.work {
            Work::Get => (self.request(Method::GET).send().await?, LAST_FIELD.to_owned()),
            Work::Call { params, wanted } => {
                let mut more = HeaderMap::new();
                if params.get("_meta").is_some() {
                    more.insert("mcp-protocol-version", STATELESS_REVISION.parse()?);
                    more.insert("mcp-method", "tools/call".parse()?);
                    more.insert("mcp-name", params["name"].as_str().unwrap_or_default().parse()?);
                }
                (self.post("tools/call", params, more).await?, wanted.clone())
            }
        };
        let is_deferred = response.status() == StatusCode::ACCEPTED;
        let mut text = response.text().await?;
        while is_deferred && !(text.contains("jsonrpc") && text.ends_with("\n\n")) {
            text += &self.next_events().await?;
        }
        let is_good = text.contains(&wanted) && !text.contains(r#""isError":true"#);
        ensure!(is_good, "the API's answer did not come back: {text:.300}");
        Ok(())
    }

    async fn next_events(&mut self) -> Result<String> {
        let events = self.events.as_mut().context("202 with no session")?;
        (&mut *events).await;
        let MaybeDone::Done(Ok(stream)) = events else { bail!("no stream of events opened") };
        let chunk = stream.chunk().await?.context("the stream of events ended")?;
        Ok(String::from_utf8_lossy(&chunk).into_owned())
    }
}
