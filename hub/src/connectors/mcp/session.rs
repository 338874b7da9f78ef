//! One connection to a remote MCP server, through rmcp's client.

use std::collections::{HashMap, HashSet};

use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation,
    PaginatedRequestParams, ProtocolVersion,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Value, json};
use toolsmith_runtime::{Content, Output};
use url::Url;

use super::Remote;
use super::failure::{Cause, Failure};
use crate::connectors::Arguments;
use crate::connectors::auth::parse_header;
use crate::definition::Definition;
use crate::error::Error;
use crate::outbound::{LARGEST_ANSWER, Outbound, Redirects};
use crate::secrets::Scrubber;

/// So that an agent's slow calls do not hold up its other ones.
const CALLS_AT_ONCE: usize = 1024;

/// Dropping it ends the session at the server too.
pub(super) struct Session(RunningService<RoleClient, ClientConfig>);

impl Session {
    pub(super) async fn open(
        outbound: &Outbound,
        remote: &Remote,
        token: Option<&str>,
    ) -> Result<Self, Failure> {
        let url = Url::parse(&remote.url).map_err(Error::internal)?;
        let headers = remote.auth.headers().into_iter();
        let headers = headers.map(|(name, value)| parse_header("auth", &name, &value));
        let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
            .custom_headers(headers.collect::<Result<HashMap<_, _>, _>>()?)
            .max_concurrent_requests(CALLS_AT_ONCE)
            .max_json_response_size(LARGEST_ANSWER)
            .max_sse_event_size(LARGEST_ANSWER);
        config.auth_header = token.map(str::to_owned);
        let client = outbound.client(&url, Redirects::SameOrigin)?;
        let transport = StreamableHttpClientTransport::with_client(client, config);

        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let hub = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(ClientCapabilities::default(), hub);
        Ok(Self(client.serve_with_lifecycle(transport, lifecycle).await?))
    }

    pub(super) fn is_closed(&self) -> bool {
        self.0.is_transport_closed()
    }

    /// Every page, together within the limit of one answer. A repeated name counts once.
    pub(super) async fn tools(&self, scrubber: &Scrubber) -> Result<Vec<Definition>, Failure> {
        let (mut tools, mut names, mut bytes) = (Vec::new(), HashSet::new(), 0);
        let mut cursors = HashSet::new();
        let mut cursor = None;
        loop {
            let request = PaginatedRequestParams::default().with_cursor(cursor);
            let page = self.0.list_tools(Some(request)).await?;
            for tool in page.tools.into_iter().filter(|tool| names.insert(tool.name.clone())) {
                let mut tool = json!(tool);
                bytes += tool.to_string().len();
                scrubber.value(&mut tool);
                tools.push(definition(tool)?);
            }
            cursor = page.next_cursor.filter(|cursor| !cursor.is_empty());
            bytes += cursor.as_ref().map_or(0, String::len);
            match &cursor {
                _ if bytes > LARGEST_ANSWER => return Err(Failure::too_large()),
                None => return Ok(tools),
                Some(cursor) if cursors.insert(cursor.clone()) => {}
                Some(_) => return Err(Failure::new(Cause::Broken, "The server's list has no end")),
            }
        }
    }

    pub(super) async fn call(&self, name: &str, arguments: Arguments) -> Result<Output, Failure> {
        let request = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments);
        let result = self.0.call_tool(request).await?;
        let mut output = Output::default();
        output.content = result.content.iter().map(|block| content(json!(block))).collect();
        output.is_error = result.is_error.unwrap_or(false);
        output.structured = result.structured_content;
        Ok(output)
    }
}

/// Hosts refuse a whole list in which one schema does not say that it is an object's.
fn definition(mut tool: Value) -> Result<Definition, Failure> {
    if let Some(schema) = tool["inputSchema"].as_object_mut() {
        schema.entry("type").or_insert("object".into());
    }
    Ok(serde_json::from_value(tool).map_err(Error::from)?)
}

/// Plain text becomes the runtime's own, so that the result budget applies to it.
fn content(block: Value) -> Content {
    let is_plain = block.as_object().is_some_and(|members| members.len() == 2);
    match block["text"].as_str().filter(|_| is_plain) {
        Some(text) if text.starts_with(['{', '[']) => Content::Json(text.to_owned()),
        Some(text) => Content::Text(text.to_owned()),
        None => Content::Block(block),
    }
}
