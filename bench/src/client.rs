//! One connection's worth of load. It checks every answer.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::{BoxFuture, FutureExt, MaybeDone, maybe_done};
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode};
use serde_json::{Value, json};

use crate::nginx::LAST_FIELD;

const HANDSHAKE_REVISION: &str = "2025-11-25";
const STATELESS_REVISION: &str = "2026-07-28";
const SESSION: &str = "mcp-session-id";
const LONGEST_SILENCE: Duration = Duration::from_secs(120);
const TIME_TO_OPEN_EVENTS: Duration = Duration::from_millis(200);

/// Shared by all connections, since one peer finds an answer's session by the request's id alone.
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// What is sent again and again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Work {
    /// The REST request itself.
    Get,
    /// A call of the tool with this name, after a handshake.
    Call(&'static str),
    /// A call with no arguments.
    BareCall(&'static str),
    /// A call in the revision that has no handshake, whose requests are longer.
    StatelessCall(&'static str),
    /// A call that asks for two of the answer's fields.
    ShapedCall(&'static str),
    Search,
}

pub(crate) struct Connection {
    client: Client,
    url: String,
    headers: HeaderMap,
    work: Work,
    /// One peer answers 202, and sends the result on the session's stream of events.
    events: Option<MaybeDone<BoxFuture<'static, reqwest::Result<Response>>>>,
}

impl Connection {
    pub(crate) async fn open(port: u16, work: Work) -> Result<Self> {
        let fixed = [
            (ACCEPT, "application/json, text/event-stream"),
            (CONTENT_TYPE, "application/json"),
            (AUTHORIZATION, "Bearer key-of-the-benchmark"),
        ];
        let mut connection = Self {
            client: Client::builder().no_proxy().read_timeout(LONGEST_SILENCE).build()?,
            url: format!("http://127.0.0.1:{port}/mcp"),
            headers: fixed
                .into_iter()
                .map(|(name, value)| (name, HeaderValue::from_static(value)))
                .collect(),
            work,
            events: None,
        };
        if work != Work::Get {
            connection.shake_hands().await?;
        }
        Ok(connection)
    }

    async fn shake_hands(&mut self) -> Result<()> {
        let hello = json!({"protocolVersion": HANDSHAKE_REVISION, "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
        let response = self.post("initialize", hello, HeaderMap::new()).await?;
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
        self.client.request(method, &self.url).headers(self.headers.clone())
    }

    async fn post(&self, method: &str, params: Value, more: HeaderMap) -> Result<Response> {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let request = self.request(Method::POST).headers(more);
        Ok(request.body(message.to_string()).send().await?.error_for_status()?)
    }

    /// The size of the answer to `tools/list`, or nothing for the proxy.
    pub(crate) async fn list_bytes(&self) -> Result<Option<usize>> {
        if self.work == Work::Get {
            return Ok(None);
        }
        Ok(Some(self.post("tools/list", json!({}), HeaderMap::new()).await?.bytes().await?.len()))
    }

    pub(crate) async fn send(&mut self) -> Result<()> {
        let mut params = json!({"arguments": {"owner": "a", "repo": "b"}});
        let (mut more, mut wanted) = (HeaderMap::new(), LAST_FIELD);
        match self.work {
            Work::Get => {}
            Work::Call(name) => params["name"] = name.into(),
            Work::BareCall(name) => params = json!({"name": name, "arguments": {}}),
            Work::ShapedCall(name) => {
                params["name"] = name.into();
                params["arguments"]["fields"] = json!(["field3", LAST_FIELD]);
            }
            Work::StatelessCall(name) => {
                params["name"] = name.into();
                params["_meta"] = json!({
                    "io.modelcontextprotocol/protocolVersion": STATELESS_REVISION,
                    "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1"},
                    "io.modelcontextprotocol/clientCapabilities": {},
                });
                for (header, value) in [
                    ("mcp-protocol-version", STATELESS_REVISION),
                    ("mcp-method", "tools/call"),
                    ("mcp-name", name),
                ] {
                    more.insert(header, HeaderValue::from_static(value));
                }
            }
            Work::Search => {
                params = json!({"name": "search_tools", "arguments": {"query": "list pull request reviews"}});
                wanted = "signature";
            }
        }
        let response = match self.work {
            Work::Get => self.request(Method::GET).send().await?,
            _ => self.post("tools/call", params, more).await?,
        };
        let is_deferred = response.status() == StatusCode::ACCEPTED;
        let mut text = response.text().await?;
        while is_deferred && !(text.contains("jsonrpc") && text.ends_with("\n\n")) {
            text += &self.next_events().await?;
        }
        ensure!(text.contains(wanted), "the API's answer did not come back: {text:.300}");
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
