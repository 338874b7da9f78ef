//! A server's reply about tools, as it is handed to rmcp.
//!
//! rmcp reads JSON into a tree, which rounds long numbers, and refuses a whole list for one tool that
//! it cannot read. So what must stay exact passes through it as text, and tools are mended first.

use std::collections::BTreeMap;

use rmcp::model::{CallToolResult, Tool};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};
use toolsmith_runtime::{Content, Output};

type Members = BTreeMap<String, Box<RawValue>>;

/// The member of `_meta` that holds the text of the server's own.
const META_TEXT: &str = "text";
/// Members of `_meta` with this prefix are about one connection, such as the server's name.
const PROTOCOL_PREFIX: &str = "io.modelcontextprotocol/";

/// Nothing for a message that holds no result.
pub(super) fn prepared(message: &str) -> Option<String> {
    let mut message: Members = serde_json::from_str(message).ok()?;
    let mut result: Members = serde_json::from_str(message.get("result")?.get()).ok()?;
    if let Some(structured) = result.get_mut("structuredContent").filter(|one| one.get() != "null")
    {
        *structured = to_raw_value(structured.get()).ok()?;
    }
    if let Some(meta) = result.get_mut("_meta") {
        let mut members: Members = serde_json::from_str(meta.get()).unwrap_or_default();
        members.retain(|name, _| !name.starts_with(PROTOCOL_PREFIX));
        let text = serde_json::to_string(&members).ok().filter(|_| !members.is_empty());
        *meta = to_raw_value(&json!({META_TEXT: text})).ok()?;
    }
    if let Some(tools) = result.get_mut("tools")
        && let Ok(listed) = serde_json::from_str::<Vec<Value>>(tools.get())
    {
        *tools = to_raw_value(&Value::from_iter(listed.into_iter().filter_map(readable))).ok()?;
    }
    message.insert("result".into(), to_raw_value(&result).ok()?);
    serde_json::to_string(&message).ok()
}

/// The tool without the members that are not of their kind. Nothing if it has no name.
fn readable(tool: Value) -> Option<Value> {
    if Tool::deserialize(&tool).is_ok() {
        return Some(tool);
    }
    let least = json!({"name": tool["name"].as_str()?, "inputSchema": {}});
    let mut kept = least.clone();
    for (name, member) in tool.as_object().into_iter().flat_map(Map::iter) {
        let mut trial = least.clone();
        trial[name] = member.clone();
        if Tool::deserialize(&trial).is_ok() {
            kept[name] = member.clone();
        }
    }
    Some(kept)
}

/// The result of a call whose reply was [`prepared`].
pub(super) fn output(result: &CallToolResult) -> Output {
    let mut output = Output::default();
    output.content = result.content.iter().map(|block| content(json!(block))).collect();
    output.is_error = result.is_error.unwrap_or(false);
    if let Some(structured) = result.structured_content.as_ref().and_then(Value::as_str) {
        output.set_structured(structured);
    }
    if let Some(meta) = json!(result.meta)[META_TEXT].as_str() {
        output.set_meta(meta);
    }
    output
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
