//! Writes a call's JSON-RPC messages.

use rmcp::ErrorData;
use rmcp::model::{ProgressToken, RequestId};
use serde::Serialize;
use serde_json::{Value, json};

use crate::edge::content;
use toolsmith_engine::quote::push_quoted;
use toolsmith_engine::{Content, Output, Progress};

/// `size` is about how many bytes the output's content has.
pub(super) fn response(
    id: &RequestId,
    tool: &str,
    is_stateless: bool,
    mut output: Output,
    size: usize,
) -> Vec<u8> {
    // Earlier revisions allow only an object as `structuredContent`.
    if !is_stateless {
        output.wrap_structured();
    }
    let mut output = output.into_result();
    let mut text = Vec::with_capacity(size + size / 4 + 256);
    text.extend_from_slice(br#"{"jsonrpc":"2.0","id":"#);
    push(&mut text, id);
    text.extend_from_slice(br#","result":{"#);
    if is_stateless {
        text.extend_from_slice(br#""resultType":"complete","#);
    }
    text.extend_from_slice(br#""content":["#);
    for (position, content) in std::mem::take(&mut output.content).into_iter().enumerate() {
        if position > 0 {
            text.push(b',');
        }
        match content {
            Content::Json(answer) | Content::Text(answer) => {
                text.extend_from_slice(br#"{"type":"text","text":"#);
                push_quoted(&mut text, &answer);
                text.push(b'}');
            }
            other => push(&mut text, &content::block(tool, other)),
        }
    }
    text.push(b']');
    if let Some(structured) = output.exact_structured() {
        text.extend_from_slice(br#","structuredContent":"#);
        push(&mut text, &structured);
    }
    if let Some(meta) = &output.meta {
        text.extend_from_slice(br#","_meta":"#);
        text.extend_from_slice(meta.as_bytes());
    }
    text.extend_from_slice(br#","isError":"#);
    push(&mut text, &output.is_error);
    text.extend_from_slice(b"}}");
    text
}

/// A result that is no tool's output.
pub(super) fn other(id: &RequestId, result: &Value) -> Vec<u8> {
    json!({"jsonrpc": "2.0", "id": id, "result": result}).to_string().into_bytes()
}

#[cold]
pub(in crate::edge) fn error(id: Option<&RequestId>, error: &ErrorData) -> Vec<u8> {
    json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string().into_bytes()
}

pub(super) fn progress(token: &ProgressToken, progress: &Progress) -> Vec<u8> {
    let mut params = json!({"progressToken": token, "progress": progress.done});
    if let Some(total) = progress.total {
        params["total"] = total.into();
    }
    if !progress.message.is_empty() {
        params["message"] = progress.message.as_str().into();
    }
    let notification =
        json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params});
    notification.to_string().into_bytes()
}

fn push(text: &mut Vec<u8>, value: &impl Serialize) {
    // Memory takes any write, and these values have only strings for keys.
    let _ = serde_json::to_writer(text, value);
}
