//! What a script is given for the output of a call.

use serde_json::Value;

use super::pipe::{Reply, ReplyKind};
use toolsmith_engine::{Code, Content, Output, abridged};

/// An API's error is quoted in a message up to this many bytes.
const LONGEST_QUOTE: usize = 300;

pub(super) enum Outcome {
    /// A call's answer, or its failure.
    Output(Box<Output>),
    /// A JSON list.
    Records { list: String, is_last: bool },
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        Self::Output(Box::new(output))
    }
}

impl Outcome {
    pub(super) fn into_reply(self, id: u64) -> Reply {
        let (kind, text) = match self {
            Self::Records { list, is_last: false } => (ReplyKind::Page, list),
            Self::Records { list, is_last: true } => (ReplyKind::LastPage, list),
            Self::Output(output) if output.is_error => (ReplyKind::Failure, failure(*output)),
            Self::Output(output) => success(*output),
        };
        Reply { id, kind, text }
    }
}

/// Why a call failed, in a sentence or two.
pub(super) fn error_summary(output: &Output) -> String {
    let quote = abridged(output.as_text().unwrap_or_default().trim(), LONGEST_QUOTE);
    match (output.refusal(), output.status) {
        (Some(refusal), _) => refusal.message.clone(),
        (None, Some(status)) => format!("The API answered {status}: {quote}"),
        (None, None) => quote,
    }
}

fn success(output: Output) -> (ReplyKind, String) {
    // For an empty answer or a redirect, the engine writes `{"status":…}` as text. A script gets it
    // as JSON.
    let stand_in = output.status.map(|status| format!("{{\"status\":{status}"));
    match <[Content; 1]>::try_from(output.content) {
        Ok([Content::Text(text)]) if !stand_in.is_some_and(|start| text.starts_with(&start)) => {
            (ReplyKind::Text, text)
        }
        Ok([Content::Text(text)]) => (ReplyKind::Json, Content::Json(text).into_json()),
        Ok([block]) => (ReplyKind::Json, block.into_json()),
        Err(blocks) => {
            let blocks: Vec<_> = blocks.into_iter().map(Content::into_json).collect();
            (ReplyKind::Json, format!("[{}]", blocks.join(",")))
        }
    }
}

fn failure(output: Output) -> String {
    let code = output.refusal().map_or(Code::UpstreamError, |refusal| refusal.code).as_str();
    let (message, status) = (Value::from(error_summary(&output)), Value::from(output.status));
    let body = match output.refusal() {
        // An error page is the API's body. Any other refusal has its details.
        Some(refusal) => refusal
            .data
            .get("text")
            .map_or_else(|| Value::from((*refusal.data).clone()).to_string(), Value::to_string),
        None => {
            output.content.into_iter().next().map_or_else(|| "null".to_owned(), Content::into_json)
        }
    };
    format!(r#"{{"message":{message},"status":{status},"code":"{code}","body":{body}}}"#)
}
