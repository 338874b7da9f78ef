//! The keys that are defaults for a server's flags.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Http {
    /// Where MCP is served. "/mcp" unless set; it may be "/".
    pub path: Option<String>,
    /// The URL that clients reach the server at, without the MCP path.
    pub public_url: Option<String>,
    /// Hosts whose requests are redirected to `public_url`.
    pub former_hosts: Vec<String>,
    /// Accepted as Host, beside loopback and the host of `public_url`.
    pub hosts: Vec<String>,
    /// Accepted as Origin, beside the server's own.
    pub origins: Vec<String>,
    /// Passed from the MCP request to the API, beside Idempotency-Key and trace context.
    pub forward_headers: Vec<String>,
    /// Serve the document at /openapi.json. True unless set.
    pub openapi_json: Option<bool>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Limits {
    /// Read calls per credential. No limit unless set.
    pub reads_per_minute: Option<NonZeroU64>,
    /// Write and delete calls per credential. No limit unless set.
    pub writes_per_minute: Option<NonZeroU64>,
    /// The time that the API has to answer a call.
    pub timeout_seconds: Option<NonZeroU64>,
    /// The time that a client has to send its request.
    pub receive_seconds: Option<NonZeroU64>,
    /// The size of an MCP request.
    pub request_bytes: Option<NonZeroU64>,
    /// The size of the API's answer.
    pub answer_bytes: Option<NonZeroU64>,
    /// The size that a text result is cut to. 0 turns that off.
    pub result_bytes: Option<u64>,
    /// Calls under way at one time.
    pub calls_in_flight: Option<NonZeroU64>,
}
