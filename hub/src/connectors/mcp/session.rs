//! One connection to a remote MCP server, through rmcp's client.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ClientCapabilities, ClientConfig, ErrorCode,
    Implementation, PaginatedRequestParams, ProtocolVersion,
};
use rmcp::service::{
    ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService, ServiceError,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use toolsmith_runtime::{Code, Output};

use super::failure::{Cause, Failure};
use super::transport::Transport;
use super::{Remote, reply};
use crate::connectors::Arguments;
use crate::connectors::auth::parse_header;
use crate::definition::Definition;
use crate::error::Error;
use crate::outbound::{LARGEST_ANSWER, Outbound};
use crate::secrets::{Scrubber, keys};

/// So that an agent's slow calls do not hold up its other ones.
const CALLS_AT_ONCE: usize = 1024;

/// A session that has had so many calls go unanswered is given up, with their connections.
const MOST_TIMEOUTS: u32 = 3;
/// Between the rounds of a call that the server has not finished, and that needs no input.
const FIRST_WAIT: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// The annotation that has an argument sent as a header too.
const HEADER_ANNOTATION: &str = "\"x-mcp-header\"";

/// Dropping it ends the session at the server too.
pub(super) struct Session {
    service: RunningService<RoleClient, ClientConfig>,
    timeouts: AtomicU32,
    /// The digests of the definitions that the server's list has been read for.
    listed_for: Mutex<HashSet<String>>,
}

/// What [`Session::learn_headers`] takes for a tool of this definition, if it needs to be called.
pub(super) fn header_version(definition: &str) -> Option<String> {
    definition.contains(HEADER_ANNOTATION).then(|| keys::digest(definition))
}

impl Session {
    pub(super) async fn open(
        outbound: &Outbound,
        remote: &Remote,
        token: Option<&str>,
    ) -> Result<Self, Failure> {
        let headers = remote.all_headers().into_iter();
        let headers = headers.filter(|(name, _)| token.is_none() || name != "authorization");
        let headers = headers.map(|(name, value)| parse_header("auth", &name, &value));
        let mut config = StreamableHttpClientTransportConfig::with_uri(remote.url.as_str())
            .custom_headers(headers.collect::<Result<HashMap<_, _>, _>>()?)
            .max_concurrent_requests(CALLS_AT_ONCE)
            .max_sse_event_size(LARGEST_ANSWER);
        config.auth_header = token.map(str::to_owned);
        let transport =
            StreamableHttpClientTransport::with_client(Transport(outbound.clone()), config);

        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let hub = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(ClientCapabilities::default(), hub);
        let service = client.serve_with_lifecycle(transport, lifecycle).await?;
        Ok(Self { service, timeouts: AtomicU32::new(0), listed_for: Mutex::default() })
    }

    pub(super) fn is_closed(&self) -> bool {
        self.service.is_transport_closed()
    }

    /// Answers whether the session is still worth keeping.
    pub(super) fn note_timeout(&self) -> bool {
        self.timeouts.fetch_add(1, Ordering::Relaxed) + 1 < MOST_TIMEOUTS
    }

    /// rmcp learns which arguments are headers too only from a list in the same session.
    pub(super) async fn learn_headers(&self, version: &str) -> Result<(), Failure> {
        let mut listed_for = self.listed_for.lock().await;
        if !listed_for.contains(version) {
            self.tools(&Scrubber::default()).await?;
            listed_for.insert(version.to_owned());
        }
        Ok(())
    }

    /// Every page, together within the limit of one answer. A repeated name counts once.
    pub(super) async fn tools(&self, scrubber: &Scrubber) -> Result<Vec<Definition>, Failure> {
        let (mut tools, mut names, mut bytes) = (Vec::new(), HashSet::new(), 0);
        let mut cursors = HashSet::new();
        let mut cursor = None;
        loop {
            let request = PaginatedRequestParams::default().with_cursor(cursor.clone());
            let page = self.service.list_tools(Some(request)).await.map_err(Failure::from);
            // An empty cursor is a cursor. A server that meant "no more" by it refuses it, or
            // starts over.
            let is_empty_cursor = cursor.as_deref() == Some("");
            let page = match page {
                Err(failure) if is_empty_cursor && failure.refusal.code == Code::InvalidInput => {
                    return Ok(tools);
                }
                page => page?,
            };
            let known = tools.len();
            for tool in page.tools.into_iter().filter(|tool| names.insert(tool.name.clone())) {
                let mut tool = json!(tool);
                bytes += tool.to_string().len();
                scrub_texts(&mut tool, scrubber);
                tools.push(definition(tool)?);
            }
            cursor = page.next_cursor;
            bytes += cursor.as_ref().map_or(0, String::len);
            match &cursor {
                _ if bytes > LARGEST_ANSWER => return Err(Failure::too_large()),
                None => return Ok(tools),
                Some(cursor) if cursors.insert(cursor.clone()) => {}
                Some(cursor) if cursor.is_empty() && tools.len() > known => {}
                Some(cursor) if cursor.is_empty() => return Ok(tools),
                Some(_) => return Err(Failure::new(Cause::Broken, "The server's list has no end")),
            }
        }
    }

    pub(super) async fn call(&self, name: &str, arguments: Arguments) -> Result<Output, Failure> {
        let mut request = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments);
        let (mut is_relisted, mut wait) = (false, FIRST_WAIT);
        // The caller's deadline ends this.
        loop {
            match self.service.call_tool_once(request.clone()).await {
                Ok(CallToolResponse::Complete(result)) => return Ok(reply::output(&result)),
                Ok(CallToolResponse::InputRequired(result)) => {
                    // To decline in the person's name would pass for that person's answer.
                    if let Some(asked) = result.input_requests.filter(|all| !all.is_empty()) {
                        return Err(Failure::needs_input(&json!(asked)));
                    }
                    request.request_state = result.request_state;
                    tokio::time::sleep(wait).await;
                    wait = LONGEST_WAIT.min(wait * 2);
                }
                Ok(_) => return Err(ServiceError::UnexpectedResponse.into()),
                // The server did nothing, and now wants other arguments as headers.
                Err(ServiceError::McpError(error))
                    if error.code == ErrorCode::HEADER_MISMATCH && !is_relisted =>
                {
                    is_relisted = true;
                    self.tools(&Scrubber::default()).await?;
                }
                Err(error) => return Err(error.into()),
            }
        }
    }
}

/// Takes secrets out of all but the names of the tool and of its arguments, by which it is called.
/// Its depth is bounded by the JSON parser's.
fn scrub_texts(value: &mut Value, scrubber: &Scrubber) {
    match value {
        Value::String(text) => *text = scrubber.text(text),
        Value::Array(items) => items.iter_mut().for_each(|item| scrub_texts(item, scrubber)),
        Value::Object(members) => {
            for (key, member) in members {
                if member.is_object()
                    || !["name", "required", "$ref", "type"].contains(&key.as_str())
                {
                    scrub_texts(member, scrubber);
                }
            }
        }
        _ => {}
    }
}

/// Hosts refuse a whole list in which one schema does not say that it is an object's.
fn definition(mut tool: Value) -> Result<Definition, Failure> {
    if let Some(schema) = tool["inputSchema"].as_object_mut() {
        schema.entry("type").or_insert("object".into());
    }
    Ok(serde_json::from_value(tool).map_err(Error::from)?)
}
