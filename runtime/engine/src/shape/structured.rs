//! A result's `structuredContent`, which is all that some hosts show a model.

use serde_json::{Value, json};

use super::budget;
use super::records::Records;
use crate::json::Raw;
use crate::{Content, Output};
use toolsmith_tables::Definition;

/// The member that holds a part of an answer that is not JSON by itself.
const TEXT: &str = "_text";

/// Gives the answer as an object too, which the protocol wants of every success of a tool that has
/// an output schema. That schema requires nothing, so an answer with no JSON is an empty object.
pub(crate) fn add_structured(output: &mut Output, tool: &Definition, is_part: bool) {
    if tool.output_schema.is_empty() {
        return;
    }
    if output.structured.is_none() && !output.is_error {
        let content = std::mem::take(&mut output.content);
        match content.first() {
            Some(Content::Json(text)) => output.set_structured(text),
            Some(Content::Text(text)) if is_part => output.structured = Some(json!({TEXT: text})),
            _ => {}
        }
        output.content = content;
        output.structured.get_or_insert(json!({}));
    }
    output.wrap_structured();
}

/// Fits a backend's own structured content into `room`. If it mirrors the text, it is cut to the
/// same part, so that `next` is right for both.
pub(super) fn fit(output: &mut Output, room: usize, is_part: bool) {
    let Some(structured) = &output.structured else { return };
    let text = serde_json::to_string(&output.exact_structured()).unwrap_or_default();
    if text.len() <= room {
        return;
    }
    let first = output.content.first().filter(|_| is_part);
    let fitted = first.and_then(|block| mirrored(structured, block)).unwrap_or_else(|| {
        let (fitted, what) = budget::cut_json(&Records::find(Raw(&text).into(), None), room)
            .map_or(("{}".into(), "all of it is left out.".into()), |cut| (cut.text, cut.what));
        output.note.say("cut", format!("`structuredContent` was cut to fit: {what}"));
        fitted
    });
    output.set_structured(&fitted);
}

/// The block as JSON text, in the form that `structured` has.
fn mirrored(structured: &Value, block: &Content) -> Option<String> {
    let text = match block {
        Content::Json(text) => text.clone(),
        Content::Text(text) => Value::from(text.as_str()).to_string(),
        Content::Bytes(..) | Content::Block(_) => return None,
    };
    let shown: Value = serde_json::from_str(&text).ok()?;
    let Value::Object(members) = structured else {
        return (structured.is_array() && shown.is_array()).then_some(text);
    };
    let is_alike = |value: &Value| std::mem::discriminant(value) == std::mem::discriminant(&shown);
    let under = |name: &str| Some(format!("{{{}:{text}}}", Value::from(name)));
    match (&shown, members.iter().next()) {
        (Value::Object(part), _) if part.keys().all(|name| members.contains_key(name)) => {
            Some(text)
        }
        // A server wraps what is no object in one member, such as `result`.
        (_, Some((name, value))) if members.len() == 1 && is_alike(value) => under(name),
        (Value::String(_), _) if matches!(block, Content::Text(_)) => under(TEXT),
        _ => None,
    }
}
