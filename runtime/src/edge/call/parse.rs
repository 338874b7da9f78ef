//! Tells a tool call from every other message, without building a value of either.

use std::borrow::Cow;

use rmcp::ErrorData;
use rmcp::model::RequestId;

use super::{Meta, Retry, ToolCall};
use toolsmith_engine::Arguments;
use toolsmith_engine::json::{self, Raw};

/// The protocol library takes a hundred times a message's size to read it.
const LARGEST_OTHER_MESSAGE: usize = 1 << 20;

pub(in crate::edge) enum Message {
    Call(Box<ToolCall>),
    /// JSON for the protocol library.
    Other(Vec<u8>),
}

/// A message that is refused here, with its id if that can be told.
pub(in crate::edge) struct Rejected(pub Option<RequestId>, pub Box<ErrorData>);

/// Parses one message. `allows` gets a well-formed call's name and `_meta`, and says whether they
/// fit the transport's headers or session.
pub(in crate::edge) fn read(
    bytes: &[u8],
    allows: impl FnOnce(&str, &Meta) -> bool,
) -> Result<Message, Rejected> {
    let text = compact(bytes).map_err(|why| {
        Rejected(None, Box::new(ErrorData::parse_error(format!("Parse error: {why}"), None)))
    })?;
    let message = Raw(&text);
    let envelope = Envelope::of(message);
    let params = envelope.call_params();
    if let Some(call) = params.as_ref().and_then(|params| params.call(envelope.id?, allows)) {
        return Ok(Message::Call(call));
    }
    // The library will refuse such a call, whatever its arguments hold.
    let pieces = match params.and_then(|params| params.arguments).filter(|raw| raw.is_object()) {
        Some(arguments) => [message.around(arguments).0, "{}", message.around(arguments).1],
        None => [message.0, "", ""],
    };
    if pieces.iter().map(|piece| piece.len()).sum::<usize>() > LARGEST_OTHER_MESSAGE {
        let why = format!("Only a tool's arguments may be over {LARGEST_OTHER_MESSAGE} bytes.");
        let error = ErrorData::invalid_request(why, None);
        return Err(Rejected(envelope.id.and_then(request_id), Box::new(error)));
    }
    Ok(Message::Other(pieces.concat().into_bytes()))
}

fn compact(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    let text = str::from_utf8(bytes).map_err(|error| error.to_string())?;
    let compact = json::compact(text).map_err(|error| error.to_string())?;
    match lone_surrogate(bytes) {
        Some(at) => Err(format!("the escape at byte {at} is half of a surrogate pair")),
        None => Ok(compact),
    }
}

/// Where valid JSON has a `\u` escape that stands for no character.
fn lone_surrogate(bytes: &[u8]) -> Option<usize> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    loop {
        at += memchr::memchr(b'\\', bytes.get(at..)?)?;
        at += match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => return Some(at),
            _ => 2,
        };
    }
}

/// Reads a request id or a progress token: a string or an integer.
pub(in crate::edge) fn request_id(raw: Raw<'_>) -> Option<RequestId> {
    match raw.0.parse() {
        Ok(number) => Some(RequestId::Number(number)),
        Err(_) if raw.is_list() || raw.is_object() => None,
        Err(_) => serde_json::from_str(raw.0).ok(),
    }
}

/// Stores a member's value. Returns `false` if the member was already given.
fn keep<'a>(member: &mut Option<Raw<'a>>, value: Raw<'a>) -> bool {
    member.replace(value).is_none()
}

#[derive(Default)]
struct Envelope<'a> {
    jsonrpc: Option<Raw<'a>>,
    id: Option<Raw<'a>>,
    method: Option<Raw<'a>>,
    params: Option<Raw<'a>>,
    /// It has a member twice, or a member of a response.
    is_ambiguous: bool,
}

impl<'a> Envelope<'a> {
    fn of(message: Raw<'a>) -> Self {
        let mut found = Self::default();
        for (key, value) in message.entries() {
            let is_plain = match &*key.name() {
                "jsonrpc" => keep(&mut found.jsonrpc, value),
                "id" => keep(&mut found.id, value),
                "method" => keep(&mut found.method, value),
                "params" => keep(&mut found.params, value),
                "result" | "error" => false,
                _ => true,
            };
            found.is_ambiguous |= !is_plain;
        }
        found
    }

    fn call_params(&self) -> Option<Params<'a>> {
        if self.method?.as_str()? != "tools/call" {
            return None;
        }
        let is_malformed = self.is_ambiguous || self.jsonrpc?.as_str()? != "2.0";
        let mut found = Params { is_malformed, ..Params::default() };
        for (key, value) in self.params?.entries() {
            let is_plain = match &*key.name() {
                "name" => keep(&mut found.name, value),
                "arguments" => {
                    keep(&mut found.arguments, value) && (value.is_object() || value.is_null())
                }
                "_meta" => keep(&mut found.meta, value) && (value.is_object() || value.is_null()),
                "inputResponses" => keep(&mut found.input_responses, value) && value.is_object(),
                "requestState" => keep(&mut found.request_state, value) && value.0.starts_with('"'),
                _ => true,
            };
            found.is_malformed |= !is_plain;
        }
        Some(found)
    }
}

#[derive(Default)]
struct Params<'a> {
    name: Option<Raw<'a>>,
    arguments: Option<Raw<'a>>,
    meta: Option<Raw<'a>>,
    input_responses: Option<Raw<'a>>,
    request_state: Option<Raw<'a>>,
    is_malformed: bool,
}

impl Params<'_> {
    fn call(&self, id: Raw<'_>, allows: impl FnOnce(&str, &Meta) -> bool) -> Option<Box<ToolCall>> {
        let (id, name) = (request_id(id)?, self.name?.as_str()?);
        let meta = self.meta.map(Meta::of).unwrap_or_default();
        if self.is_malformed || !allows(&name, &meta) {
            return None;
        }
        Some(Box::new(ToolCall {
            id,
            name: name.into_owned(),
            arguments: self.arguments.map_or_else(|| Ok(Arguments::new()), Arguments::of),
            meta,
            elicitor: None,
            retry: Retry {
                responses: self.input_responses.map(|raw| raw.0.into()),
                state: self.request_state.and_then(Raw::as_str).map(Cow::into_owned),
            },
        }))
    }
}
