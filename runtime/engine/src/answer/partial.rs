//! Tells an answer that is only a part from a whole one, where HTTP's framing does not.

use http::{HeaderMap, StatusCode, header};
use serde::de::IgnoredAny;

use crate::{Content, Note, media_type};
use toolsmith_tables::media;

/// What the client knows of how an answer came, beyond its headers.
#[derive(Debug, Clone, Copy, Default)]
pub struct Delivery {
    /// Only the connection's end marked the body's end, and a crash looks the same.
    pub is_unframed: bool,
    /// It is a 206 to a request that had a `Range` header.
    pub asked_for_range: bool,
}

/// Notes a success that is, or may be, only a part. Fails with the reason if it is of no use.
pub(super) fn check(
    status: StatusCode,
    headers: &HeaderMap,
    delivery: Delivery,
    content: &mut Content,
    note: &mut Note,
) -> Result<(), &'static str> {
    let range = (status == StatusCode::PARTIAL_CONTENT).then(|| headers.get(header::CONTENT_RANGE));
    match range.flatten().and_then(|range| is_all_bytes(range.to_str().ok()?)) {
        Some(true) => {}
        Some(false) => {
            if let Content::Json(text) = content {
                if !delivery.asked_for_range {
                    return Err("it sent only a range of its answer's bytes, unasked");
                }
                *content = Content::Text(std::mem::take(text));
            }
            note.say("range", "This is only a range of the answer's bytes.");
            return Ok(());
        }
        None if status == StatusCode::PARTIAL_CONTENT => {
            note.say("range", "The API says that this is a part of the whole.");
        }
        None => {}
    }
    if let Content::Json(text) = content
        && (delivery.is_unframed || !looks_closed(text))
        && !text.trim_ascii().is_empty()
        && serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof())
    {
        // A proxy may have put a cut answer into chunks.
        if !headers.contains_key(header::CONTENT_LENGTH) {
            return Err("its answer broke off in the middle of its JSON");
        }
        note.say("cut", "The API's JSON stops before its end, so this is not all of it.");
    } else if delivery.is_unframed && !shows_its_end(content, media_type(headers)) {
        let doubt = "The answer states no length and ended with its connection, so the server cannot \
                     tell whether it is whole.";
        note.say("cut", doubt);
    }
    Ok(())
}

/// Whether a `Content-Range` has every byte. `None` if it counts something else, such as records.
fn is_all_bytes(range: &str) -> Option<bool> {
    let (unit, range) = range.split_once([' ', '='])?;
    let last_and_length = range.trim().strip_prefix("0-").and_then(|rest| rest.split_once('/'));
    let number = |digits: &str| digits.parse::<u64>().ok().map(u128::from);
    let is_all = last_and_length.and_then(|(last, all)| Some(number(last)? + 1 == number(all)?));
    unit.eq_ignore_ascii_case("bytes").then_some(is_all == Some(true))
}

/// Whether JSON ends in a bracket, and closes as many as it opens. This spares nearly every answer
/// a parse: the loop is one that the compiler turns into vector instructions.
fn looks_closed(text: &str) -> bool {
    // `[` and `{` differ in one bit, and so do `]` and `}`.
    let step = |byte: &u8| i8::from(byte | 0x20 == b'{') - i8::from(byte | 0x20 == b'}');
    let depth = |bytes: &[u8]| i64::from(bytes.iter().map(step).fold(0, i8::wrapping_add));
    text.trim_ascii_end().ends_with([']', '}'])
        && text.as_bytes().chunks(96).map(depth).sum::<i64>() == 0
}

/// Whether the content itself shows that nothing is missing. A number does not, nor do JSON lines.
fn shows_its_end(content: &Content, media_type: &str) -> bool {
    match content {
        Content::Json(text) | Content::Text(text) if text.is_empty() => media_type.is_empty(),
        Content::Json(text) | Content::Text(text) => {
            !media::is_stream(media_type)
                && !text.ends_with(|last: char| last.is_ascii_digit())
                && serde_json::from_str::<IgnoredAny>(text).is_ok()
        }
        Content::Bytes(..) | Content::Block(_) => false,
    }
}
