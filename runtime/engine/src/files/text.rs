//! A file's bytes as text or JSON, however an editor has saved them. Each error completes a sentence
//! that starts with the file's path.

use std::borrow::Cow;

use encoding_rs::Encoding;

use crate::json;

/// UTF-8, or what a byte-order mark says, without that mark. No character set is guessed.
pub fn text_of(mut bytes: Vec<u8>) -> Result<String, String> {
    if let Some((encoding, mark)) = Encoding::for_bom(&bytes) {
        bytes.drain(..mark);
        if encoding != encoding_rs::UTF_8 {
            let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
            return text.map(Cow::into_owned).ok_or(format!("is not {} text", encoding.name()));
        }
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        format!("is not UTF-8 text, at line {}", memchr::memchr_iter(b'\n', valid).count() + 1)
    })
}

/// Compact JSON, in which each number has every digit that the file gives it.
pub fn json_of(bytes: Vec<u8>) -> Result<String, String> {
    let text = text_of(bytes)?;
    match json::compact(&text).map_err(|error| format!("is not JSON: {error}"))? {
        Cow::Borrowed(same) if same.len() == text.len() => Ok(text),
        compact => Ok(compact.into_owned()),
    }
}
