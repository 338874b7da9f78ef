//! The server's own failures, as a model reads them.

use serde_json::{Map, Value, json};

use toolsmith_tables::{Json, template};

/// Why the server refused or could not finish a call. It becomes an `isError` result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}: {message}", code.as_str())]
#[non_exhaustive]
pub struct Refusal {
    /// The kind of failure.
    pub code: Code,
    /// What went wrong, and what to change.
    pub message: String,
    /// Whether the same call is safe and worth sending again.
    pub retryable: bool,
    /// Details for a program.
    pub data: Box<Map<String, Value>>,
    /// The name that was called, if the caller has no such tool.
    pub(crate) unknown_tool: Option<Box<str>>,
}

/// The kind of a [`Refusal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Code {
    /// The arguments are wrong.
    InvalidInput,
    /// The caller has no such tool.
    NotFound,
    /// The caller made too many calls.
    RateLimited,
    /// No connection to the API could be made.
    UpstreamUnreachable,
    /// The API took too long.
    UpstreamTimeout,
    /// The API failed, and said nothing in JSON.
    UpstreamError,
    /// The API's answer is past the limit.
    ResponseTooLarge,
    /// A person must confirm the call, and has not.
    NotConfirmed,
    /// The caller has not connected an account of its own to the API.
    NotConnected,
    /// A script threw, or could not run.
    ScriptFailed,
    /// A script reached one of its limits.
    ScriptStopped,
}

impl Code {
    /// The code as a result spells it, such as `INVALID_INPUT`.
    pub fn as_str(self) -> &'static str {
        self.name_and_status().0
    }

    /// The status is the one that an API would give the same failure.
    fn name_and_status(self) -> (&'static str, u16) {
        match self {
            Self::InvalidInput => ("INVALID_INPUT", 400),
            Self::NotFound => ("NOT_FOUND", 404),
            Self::RateLimited => ("RATE_LIMITED", 429),
            Self::UpstreamUnreachable => ("UPSTREAM_UNREACHABLE", 502),
            Self::UpstreamTimeout => ("UPSTREAM_TIMEOUT", 504),
            Self::UpstreamError => ("UPSTREAM_ERROR", 502),
            Self::ResponseTooLarge => ("RESPONSE_TOO_LARGE", 502),
            Self::NotConfirmed => ("NOT_CONFIRMED", 403),
            Self::NotConnected => ("NOT_CONNECTED", 403),
            Self::ScriptFailed => ("SCRIPT_FAILED", 422),
            Self::ScriptStopped => ("SCRIPT_STOPPED", 422),
        }
    }
}

impl Refusal {
    /// A refusal that is not retryable and has no data.
    #[cold]
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let (message, data) = (message.into(), Box::default());
        Self { code, message, retryable: false, data, unknown_tool: None }
    }

    /// An `INVALID_INPUT` refusal.
    #[cold]
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    /// A `NOT_FOUND` refusal. A hidden tool gets the same words as an unknown one, so that a caller
    /// cannot tell that it exists.
    #[cold]
    pub fn no_such_tool(name: &str) -> Self {
        let refusal = Self::new(Code::NotFound, format!("Tool {name} not found"));
        Self { unknown_tool: Some(name.into()), ..refusal }
    }

    /// Adds a member to `data`.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.data.insert(name.to_owned(), value.into());
        self
    }

    /// Sets `retryable`.
    #[must_use]
    pub fn retryable(self, retryable: bool) -> Self {
        Self { retryable, ..self }
    }

    /// The status of the API's answer, if the refusal stands for one.
    pub(crate) fn api_status(&self) -> Option<u16> {
        self.data.get("status")?.as_u64()?.try_into().ok()
    }

    /// What a client gets, in the API's own error envelope if there is a template for it.
    pub(crate) fn to_json(&self, template: &Json) -> Value {
        let mut values = json!({
            "code": self.code.as_str(),
            "message": self.message,
            "retryable": self.retryable,
            "data": *self.data,
        });
        let Some(mut envelope) = template.parse() else { return values };
        values["status"] = self.api_status().unwrap_or(self.code.name_and_status().1).into();
        values["request_id"] = uuid::Uuid::new_v4().to_string().into();
        fill(&mut envelope, &values);
        envelope
    }
}

/// Fills the template's placeholders. A string that is only a placeholder takes the value's own
/// type.
fn fill(envelope: &mut Value, values: &Value) {
    match envelope {
        Value::Array(items) => items.iter_mut().for_each(|item| fill(item, values)),
        Value::Object(members) => members.values_mut().for_each(|member| fill(member, values)),
        Value::String(text) => {
            *envelope = match template::sole_name(text).and_then(|name| values.get(name)) {
                Some(value) => value.clone(),
                None => template::fill(text, |name| values.get(name).map(template::text_of)).into(),
            };
        }
        _ => {}
    }
}
