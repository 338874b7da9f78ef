//! Which of an answer's headers a model is shown.

use http::{HeaderMap, HeaderName, StatusCode, header};
use serde_json::Value;

use toolsmith_tables::Definition;

/// The most bytes of headers that a note shows.
const MOST_HEADER_BYTES: usize = 3 << 10;

/// Whether this is one of the headers that most answers have, and that say nothing of pages or limits.
/// Not searching their names saves 3% of a plain call's instructions.
pub(crate) fn is_routine(name: &HeaderName) -> bool {
    matches!(
        *name,
        header::ACCESS_CONTROL_ALLOW_ORIGIN
            | header::ACCESS_CONTROL_EXPOSE_HEADERS
            | header::CACHE_CONTROL
            | header::CONNECTION
            | header::CONTENT_LENGTH
            | header::CONTENT_SECURITY_POLICY
            | header::CONTENT_TYPE
            | header::DATE
            | header::LAST_MODIFIED
            | header::REFERRER_POLICY
            | header::SERVER
            | header::STRICT_TRANSPORT_SECURITY
            | header::TRANSFER_ENCODING
            | header::VARY
            | header::X_CONTENT_TYPE_OPTIONS
            | header::X_FRAME_OPTIONS
    )
}

/// Whether a model needs this header in order to page, wait, poll, or write only what it has read.
fn is_always_shown(name: &str) -> bool {
    match name {
        "link" | "location" | "retry-after" | "etag" => true,
        "operation-location" | "azure-asyncoperation" => true,
        // A model needs what is left and until when. The other headers repeat the policy on every
        // answer.
        _ if name.contains("ratelimit") || name.contains("rate-limit") => {
            !matches!(name.rsplit('-').next(), Some("policy" | "used" | "resource" | "bucket"))
        }
        _ => false,
    }
}

/// The headers that the note shows: those that always are, and those that the operation declares.
pub(super) fn shown_headers(
    headers: &HeaderMap,
    status: StatusCode,
    tool: &Definition,
) -> Vec<(String, Value)> {
    let declared = &tool.answer_headers;
    let is_shown = |name: &HeaderName| {
        !is_routine(name) && is_always_shown(name.as_str())
            || status == StatusCode::PARTIAL_CONTENT && name == header::CONTENT_RANGE
            || declared.iter().any(|declared| declared.eq_ignore_ascii_case(name.as_str()))
    };
    // A note is outside the budget, so its headers have a bound of their own.
    let (mut shown, mut room) = (Vec::new(), MOST_HEADER_BYTES);
    for name in headers.keys().filter(|name| is_shown(name)) {
        let values = headers.get_all(name).iter();
        let texts: Vec<_> = values.map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
        let mut text = texts.join(", ");
        if text.len() > room {
            text = format!("[{} bytes, left out]", text.len());
        }
        let Some(left) = room.checked_sub(name.as_str().len()) else { break };
        room = left.saturating_sub(text.len());
        shown.push((name.to_string(), text.into()));
    }
    shown
}
