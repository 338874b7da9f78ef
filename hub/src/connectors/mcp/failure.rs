//! Why an exchange with a remote MCP server failed, in words that a user can act on.

use rmcp::model::{ErrorCode, ErrorData};
use rmcp::service::{ClientInitializeError, ServiceError};
use rmcp::transport::DynamicTransportError;
use serde_json::Value;
use toolsmith_runtime::{Code, Refusal};

use super::transport::HttpError as Http;
use crate::connectors::oauth::NoToken;
use crate::error::Error;
use crate::outbound::LARGEST_ANSWER;
use crate::secrets::Scrubber;
use crate::text::cut;

const LONGEST_MESSAGE: usize = 500;

#[derive(Clone)]
pub(super) struct Failure {
    pub(super) cause: Cause,
    pub(super) refusal: Refusal,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// The server refused the credential, and so did nothing.
    Unauthorized,
    /// There is no token to send until a person signs in.
    SignedOut,
    /// The server is well, and refused this one call.
    Declined,
    /// The server refused the request in a way that a lost session would explain.
    Rejected,
    /// The server is down, slow, huge or not MCP.
    Broken,
}

impl Failure {
    pub(super) fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, refusal: Refusal::new(Code::UpstreamError, message) }
    }

    pub(super) fn signed_out(why: &str) -> Self {
        let advice = "An admin of the hub must sign in to the MCP server";
        Self::new(Cause::SignedOut, format!("{why}. {advice}"))
    }

    /// `requests` are those of a result that is `input_required`.
    pub(super) fn needs_input(requests: &Value) -> Self {
        let asked = requests.as_object().into_iter().flatten().filter_map(|(_, request)| {
            request["params"]["message"].as_str().or(request["method"].as_str())
        });
        let message = format!(
            "The call is not complete: the server asks for input, which the hub cannot pass on. \
             It asks: {}",
            asked.collect::<Vec<_>>().join("; ")
        );
        Self::new(Cause::Declined, message)
    }

    pub(super) fn too_large() -> Self {
        let message = format!("The server's answer is over {} MiB", LARGEST_ANSWER >> 20);
        Refusal::new(Code::ResponseTooLarge, message).into()
    }

    /// Cut only after it is scrubbed, since a cut could go through a secret.
    pub(super) fn scrubbed(self, scrubber: &Scrubber) -> Self {
        let mut refusal = scrubber.refusal(self.refusal);
        refusal.message = cut(&refusal.message, LONGEST_MESSAGE);
        Self { refusal, ..self }
    }

    fn not_mcp(cause: Cause, detail: impl std::fmt::Display) -> Self {
        Self::new(
            cause,
            format!("The server does not answer as MCP over Streamable HTTP: {detail}"),
        )
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self { cause: Cause::Broken, refusal }
    }
}

impl From<NoToken> for Failure {
    fn from(missing: NoToken) -> Self {
        match missing {
            NoToken::SignedOut(why) => Self::signed_out(&why),
            NoToken::Failed(refusal) => refusal.into(),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Refusal::from(error).into()
    }
}

impl From<ErrorData> for Failure {
    fn from(error: ErrorData) -> Self {
        let is_input = error.code == ErrorCode::INVALID_PARAMS;
        let code = if is_input { Code::InvalidInput } else { Code::UpstreamError };
        let message = format!("The server answered error {}: {}", error.code.0, error.message);
        Self { cause: Cause::Declined, refusal: Refusal::new(code, message) }
    }
}

impl From<ClientInitializeError> for Failure {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => (*fallback).into(),
            ClientInitializeError::TransportError { error, .. } => error.into(),
            ClientInitializeError::JsonRpcError(error) => {
                Self::not_mcp(Cause::Broken, error.message)
            }
            other => Self::not_mcp(Cause::Broken, other),
        }
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => error.into(),
            ServiceError::TransportSend(error) => error.into(),
            // rmcp does not tell these two causes apart.
            ServiceError::TransportClosed => {
                let limit = LARGEST_ANSWER >> 20;
                let message = format!("The server's answer broke off, or is over {limit} MiB");
                Self::new(Cause::Broken, message)
            }
            other => Self::new(Cause::Broken, format!("The exchange broke off: {other}")),
        }
    }
}

impl From<DynamicTransportError> for Failure {
    fn from(error: DynamicTransportError) -> Self {
        let unauthorized = || {
            let message = "The server wants a credential, or refused this one (HTTP 401)";
            Self::new(Cause::Unauthorized, message)
        };
        match error.error.downcast_ref::<Http>() {
            Some(Http::Client(error)) => Refusal::from(*error).into(),
            Some(Http::AuthRequired(_)) => unauthorized(),
            Some(Http::UnexpectedServerResponse(text)) if text.starts_with("HTTP 401") => {
                unauthorized()
            }
            Some(Http::InsufficientScope(_)) => {
                Self::new(Cause::Declined, "The credential does not allow this (HTTP 403)")
            }
            Some(Http::UnexpectedServerResponse(text)) if text.starts_with("HTTP 403") => {
                Self::new(Cause::Declined, "The credential does not allow this (HTTP 403)")
            }
            Some(Http::HttpStatus(error)) if error.status == 429 => {
                let mut refusal = Refusal::new(
                    Code::UpstreamError,
                    "The server answered HTTP 429: too many requests",
                );
                if let Some(wait) = &error.retry_after {
                    refusal = refusal.with("retry_after", wait.as_str());
                }
                Self { cause: Cause::Declined, refusal: refusal.retryable(true) }
            }
            Some(Http::HttpStatus(error)) => {
                Self::new(Cause::Broken, format!("The server answered HTTP {}", error.status))
            }
            Some(Http::ResponseBodyTooLarge { .. }) => Self::too_large(),
            Some(Http::UnexpectedServerResponse(text)) => Self::not_mcp(Cause::Rejected, text),
            _ => Self::not_mcp(Cause::Broken, error.error),
        }
    }
}
