//! Adds to a match the ways in which its tool takes and gives files. They depend on `--files`, so the
//! index does not have them.

use std::borrow::Cow;

use serde_json::Value;

use crate::Tool;
use toolsmith_tables::Effect;

/// What `search_tools` says of them.
pub(super) const LEGEND: &str = " Files are in a shared folder: `{path}` sends one as an argument, \
    `_body_file` names one that is the whole body in place of the body's arguments, and `_save` \
    names a new one for the answer.";

/// The match's JSON text, with those ways in its signature.
pub(super) fn shown<'a>(card: Cow<'a, str>, tool: &Tool) -> Cow<'a, str> {
    let Some(files) = &tool.parts.files else { return card };
    let Ok(mut shown @ Value::Object(_)) = serde_json::from_str(&card) else { return card };
    let mut signature = shown["signature"].as_str().unwrap_or_default().to_owned();
    if tool.effect() != Effect::Read {
        signature = with_paths(&signature);
    }
    signature.pop();
    for name in files.names() {
        let comma = if signature.ends_with('(') { "" } else { ", " };
        signature.extend([comma, name, "?: string"]);
    }
    shown["signature"] = (signature + ")").into();
    shown.to_string().into()
}

/// Offers `{path}` wherever a file or base64 is taken. With a folder, no model should write base64.
fn with_paths(signature: &str) -> String {
    let pieces = signature.split_inclusive(['{', '}']);
    let is_file = |members: &str| members.ends_with('}') && members.contains("content_base64?");
    let pieces = pieces.map(|piece| if is_file(piece) { "path}|{filename, text}" } else { piece });
    let signature = pieces.collect::<String>();
    (signature.replace("{path}|{filename, text}[]", "({path}|{filename, text})[]"))
        .replace("string(base64)[]", "(string(base64))[]")
        .replace("string(base64)", "{path}|string(base64)")
}
