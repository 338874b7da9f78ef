//! Reads and parses lines, on a thread of its own.

use std::io::{self, BufRead, BufReader, Read};

use rmcp::ErrorData;
use rmcp::model::{
    ClientCapabilities, ClientJsonRpcMessage, ClientNotification, ClientRequest, RequestId,
};
use serde::Deserialize;
use tokio::sync::mpsc;

use crate::edge::call::{self, Message, Rejected, ToolCall};
use toolsmith_engine::json::Raw;

pub(super) enum Incoming {
    Call(Box<ToolCall>),
    Other(Box<ClientJsonRpcMessage>),
    Rejected(Rejected),
    End,
}

/// The id of a message, which the error response to it must repeat.
#[derive(Default, Deserialize)]
struct Head {
    id: Option<RequestId>,
}

/// `limit` is the most bytes that a line may have.
pub(super) fn read(mut input: impl BufRead, limit: usize, messages: &mpsc::Sender<Incoming>) {
    let mut is_initialized = false;
    loop {
        let mut line = Vec::new();
        let message = match (&mut input).take(limit as u64 + 1).read_until(b'\n', &mut line) {
            Ok(0) | Err(_) => break,
            Ok(length) if length > limit && !line.ends_with(b"\n") => {
                too_long(&line, &mut input, limit)
            }
            Ok(_) => match parse(&line, is_initialized) {
                Some(message) => message,
                None => continue,
            },
        };
        drop(line);
        is_initialized |=
            matches!(&message, Incoming::Other(other) if initializes(other).is_some());
        if messages.blocking_send(message).is_err() {
            return;
        }
    }
    let _ = messages.blocking_send(Incoming::End);
}

/// `None` for a line that needs no answer.
fn parse(line: &[u8], is_initialized: bool) -> Option<Incoming> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    if line.is_empty() {
        return None;
    }
    let text = match call::read(line, |_, meta| meta.fits_session(is_initialized)) {
        Ok(Message::Call(call)) => return Some(Incoming::Call(call)),
        Ok(Message::Other(text)) => text,
        Err(rejected) => return Some(Incoming::Rejected(rejected)),
    };
    let why = match serde_json::from_slice(&text) {
        Ok(message) => return Some(Incoming::Other(message)),
        Err(why) => why,
    };
    let member = |name| Raw(str::from_utf8(&text).ok()?).get(name);
    // A notification is never answered. Nor is an error, or two peers could go on for ever.
    match (member("method"), member("id"), member("error")) {
        (Some(_), None, _) | (None, _, Some(_)) => return None,
        _ => {}
    }
    let id = member("id").and_then(call::request_id);
    let error = ErrorData::invalid_request(format!("Invalid request: {why}"), None);
    Some(Incoming::Rejected(Rejected(id, Box::new(error))))
}

/// Skips the rest of an oversized line, but looks for its id on the way: many clients write that
/// last.
fn too_long(start: &[u8], input: &mut impl BufRead, limit: usize) -> Incoming {
    let mut line = BufReader::new(start.chain(RestOfLine { input, has_ended: false }));
    let head = serde_json::from_reader::<_, Head>(&mut line).unwrap_or_default();
    let _ = io::copy(&mut line, &mut io::sink());
    let why = format!("The request is over the limit of {limit} bytes.");
    Incoming::Rejected(Rejected(head.id, Box::new(ErrorData::invalid_request(why, None))))
}

struct RestOfLine<R> {
    input: R,
    has_ended: bool,
}

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let available = self.input.fill_buf()?;
        let end = memchr::memchr(b'\n', available).map_or(available.len(), |at| at + 1);
        let length = (&available[..end]).read(buffer)?;
        self.has_ended = available[..length].ends_with(b"\n");
        self.input.consume(length);
        Ok(length)
    }
}

/// The client's capabilities, if this message opens a session.
pub(super) fn initializes(message: &ClientJsonRpcMessage) -> Option<&ClientCapabilities> {
    let ClientJsonRpcMessage::Request(message) = message else { return None };
    match &message.request {
        ClientRequest::InitializeRequest(request) => Some(&request.params.capabilities),
        _ => None,
    }
}

/// The request that this message cancels.
pub(super) fn cancelled(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    let ClientJsonRpcMessage::Notification(message) = message else { return None };
    match &message.notification {
        ClientNotification::CancelledNotification(cancelled) => {
            cancelled.params.request_id.as_ref()
        }
        _ => None,
    }
}
