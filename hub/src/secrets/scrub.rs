//! Removes secrets from what a remote server says, however it spells them.

use std::cmp::Reverse;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use serde_json::Value;
use toolsmith_runtime::{Content, Output, Refusal};

use super::REDACTED;

/// A shorter secret cannot be told from the text around it.
const SHORTEST_SECRET: usize = 4;
/// The least that is looked for of a secret's pieces and encodings.
const SHORTEST_PIECE: usize = 8;
/// The most backslashes in an escape: JSON within JSON, three deep.
const DEEPEST_ESCAPE: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct Scrubber {
    /// The longest first, so that a whole secret wins over its pieces.
    needles: Vec<String>,
}

impl<S: AsRef<str>> Extend<S> for Scrubber {
    fn extend<I: IntoIterator<Item = S>>(&mut self, secrets: I) {
        for secret in secrets {
            let secret = secret.as_ref().trim();
            if secret.len() < SHORTEST_SECRET {
                continue;
            }
            // A header's value may come back in parts: `Token abc`, `session=abc; lang=en`.
            let pieces = secret.split([' ', ';', '=']).filter(|one| one.len() >= SHORTEST_PIECE);
            for piece in pieces.chain([secret]) {
                self.needles.push(piece.to_owned());
                self.needles.extend(encodings(piece).filter(|one| one.len() >= SHORTEST_PIECE));
            }
        }
        self.needles.sort_by_cached_key(|needle| (Reverse(needle.len()), needle.clone()));
        self.needles.dedup();
    }
}

impl<S: AsRef<str>> FromIterator<S> for Scrubber {
    fn from_iter<I: IntoIterator<Item = S>>(secrets: I) -> Self {
        let mut scrubber = Self::default();
        scrubber.extend(secrets);
        scrubber
    }
}

impl Scrubber {
    pub(crate) fn output(&self, mut output: Output) -> Output {
        if let (true, Some(Content::Json(error))) = (output.is_error, output.content.first_mut()) {
            self.drop_severed_secret(error);
        }
        for block in &mut output.content {
            match block {
                Content::Json(text) | Content::Text(text) => *text = self.text(text),
                Content::Bytes(media_type, bytes) => {
                    (*media_type, *bytes) = (self.text(media_type), self.bytes(bytes));
                }
                Content::Block(block) => self.value(block),
                _ => *block = Content::Text(REDACTED.to_owned()),
            }
        }
        output.structured.iter_mut().for_each(|value| self.value(value));
        output
    }

    /// The runtime quotes only the start of a long error page, which may end in half a secret.
    fn drop_severed_secret(&self, error: &mut String) -> Option<()> {
        let longest = self.needles.first()?.len();
        let mut refusal: Value = serde_json::from_str(error).ok()?;
        refusal.pointer("/data/text_cut_from_bytes")?;
        let quoted = refusal.pointer_mut("/data/text")?;
        let mut page = self.text(quoted.as_str()?);
        page.truncate(page.floor_char_boundary(page.len().saturating_sub(2 * longest)));
        *quoted = page.into();
        *error = refusal.to_string();
        Some(())
    }

    pub(crate) fn refusal(&self, mut refusal: Refusal) -> Refusal {
        refusal.message = self.text(&refusal.message);
        refusal.data.values_mut().for_each(|value| self.value(value));
        refusal
    }

    /// Its depth is bounded by the JSON parser's.
    pub(crate) fn value(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Number(number) if self.text(&number.to_string()).contains(REDACTED) => {
                *value = REDACTED.into();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item)),
            Value::Object(members) => {
                for (name, mut member) in std::mem::take(members) {
                    self.value(&mut member);
                    members.insert(self.text(&name), member);
                }
            }
            _ => {}
        }
    }

    pub(crate) fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }

    fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let mut may_start = [false; 256];
        let firsts = self.needles.iter().flat_map(|needle| needle.bytes().next());
        firsts.chain(*b"%\\&").for_each(|byte| may_start[usize::from(byte)] = true);

        let mut clean = Vec::with_capacity(bytes.len());
        let mut rest = bytes;
        while let Some((&byte, tail)) = rest.split_first() {
            let after = may_start[usize::from(byte)]
                .then(|| self.needles.iter().find_map(|needle| strip_needle(rest, needle)));
            rest = match after.flatten() {
                Some(after) => {
                    clean.extend_from_slice(REDACTED.as_bytes());
                    after
                }
                None => {
                    clean.push(byte);
                    tail
                }
            };
        }
        clean
    }
}

/// Hex and base64. Inside a longer base64 text a secret starts at any of three offsets, and the
/// characters at its ends also depend on its neighbours.
fn encodings(secret: &str) -> impl Iterator<Item = String> {
    let hex: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    let base64 =
        [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD].into_iter().flat_map(move |engine| {
            let inner = [0, 1, 2].map(|offset: usize| {
                let shifted = " ".repeat(offset) + secret;
                let certain = engine.encode(&shifted).into_bytes().into_iter();
                let certain = certain.take(shifted.len() * 8 / 6).skip((offset * 8).div_ceil(6));
                certain.map(char::from).collect::<String>()
            });
            inner.into_iter().chain([engine.encode(secret)])
        });
    base64.chain([hex.to_uppercase(), hex])
}

/// What follows `needle`, if `text` starts with it. Encoders differ in what they escape, so each
/// character may be spelled in its own way.
fn strip_needle<'a>(text: &'a [u8], needle: &str) -> Option<&'a [u8]> {
    text.strip_prefix(needle.as_bytes()).or_else(|| needle.chars().try_fold(text, strip_character))
}

fn strip_character(text: &[u8], character: char) -> Option<&[u8]> {
    let mut buffer = [0; 4];
    let utf8 = character.encode_utf8(&mut buffer).as_bytes();
    let escaped = match text.split_first()? {
        (b'%', _) => utf8.iter().try_fold(text, |text, &byte| strip_percent(text, byte)),
        (b'\\', _) => strip_backslashed(text, character),
        (b'&', rest) => strip_entity(rest, character),
        (b'+', rest) if character == ' ' => Some(rest),
        _ => None,
    };
    escaped.or_else(|| text.strip_prefix(utf8))
}

/// `%2F`, or `%252F` from a URL inside a URL.
fn strip_percent(text: &[u8], byte: u8) -> Option<&[u8]> {
    let hex = |prefix: &[u8]| strip_hex(text.strip_prefix(prefix)?, 2, byte.into());
    hex(b"%25").or_else(|| hex(b"%"))
}

/// JSON's `\/`, `\n` and `\u002f`.
fn strip_backslashed(text: &[u8], character: char) -> Option<&[u8]> {
    fn strip_backslashes(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take(DEEPEST_ESCAPE).take_while(|&&byte| byte == b'\\').count();
        text.get(count..).filter(|_| count > 0)
    }
    let mut units = [0; 2];
    let numbered = character.encode_utf16(&mut units).iter().try_fold(text, |text, &unit| {
        strip_hex(strip_backslashes(text)?.strip_prefix(b"u")?, 4, unit.into())
    });
    numbered.or_else(|| match character {
        '\\' => text.strip_prefix(br"\\"),
        '\n' => strip_backslashes(text)?.strip_prefix(b"n"),
        '\r' => strip_backslashes(text)?.strip_prefix(b"r"),
        '\t' => strip_backslashes(text)?.strip_prefix(b"t"),
        '/' | '"' | '\'' => strip_backslashes(text)?.strip_prefix(&[u8::try_from(character).ok()?]),
        _ => None,
    })
}

/// HTML's `amp;`, `#47;` and `#x2F;`, after the ampersand.
fn strip_entity(text: &[u8], character: char) -> Option<&[u8]> {
    let end = text.iter().take(10).position(|&byte| byte == b';')?;
    let code = match str::from_utf8(text.get(..end)?).ok()? {
        "amp" => u32::from('&'),
        "lt" => u32::from('<'),
        "gt" => u32::from('>'),
        "quot" => u32::from('"'),
        "apos" => u32::from('\''),
        name => match name.strip_prefix("#x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        },
    };
    text.get(end + 1..).filter(|_| code == u32::from(character))
}

fn strip_hex(text: &[u8], digits: usize, wanted: u32) -> Option<&[u8]> {
    let (number, rest) = text.split_at_checked(digits)?;
    (u32::from_str_radix(str::from_utf8(number).ok()?, 16) == Ok(wanted)).then_some(rest)
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;
    use serde_json::json;

    use super::*;

    const SECRET: &str = "k/é+y \"1\"&2";

    fn scrub(text: &str) -> String {
        Scrubber::from_iter([SECRET]).text(text)
    }

    #[test]
    fn every_spelling_is_removed_and_its_neighbours_stay() {
        for spelling in [
            SECRET,
            "k%2F%C3%A9%2By%20%221%22%262",
            "k/%c3%a9%2by+%221%22&2",
            "k%252F%25C3%25A9%252By%2520%25221%2522%25262",
            r#"k\/\u00e9+y \"1\"\u00262"#,
            r#"k\\\/\\u00E9+y \\\"1\\\"&2"#,
            "k&#x2F;&#233;+y &quot;1&quot;&amp;2",
            "6b2fc3a92b79202231222632",
        ] {
            assert_eq!(scrub(&format!("é<{spelling}>%")), "é<[REDACTED]>%", "{spelling}");
        }
    }

    #[test]
    fn base64_is_removed_at_every_offset() {
        for before in ["", "a", "ab", "user:", "Bearer "] {
            let encoded = BASE64_STANDARD.encode(format!("{before}{SECRET}!"));
            let left = scrub(&encoded).replace(REDACTED, "");
            assert!(left.len() + 14 <= encoded.len(), "{before}: {left}");
        }
    }

    #[test]
    fn a_header_is_removed_without_its_scheme_too() {
        let scrubber = Scrubber::from_iter(["Token abcdefgh12"]);
        assert_eq!(scrubber.text("Token: abcdefgh12"), "Token: [REDACTED]");
    }

    #[test]
    fn names_and_numbers_in_json_are_scrubbed() {
        let mut value = json!({"123456": [123456, "x123456", 7]});
        Scrubber::from_iter(["123456"]).value(&mut value);
        assert_eq!(value, json!({REDACTED: [REDACTED, "x[REDACTED]", 7]}));
    }

    #[test]
    fn other_text_is_untouched() {
        for text in ["", "k/é+y", "%", "%2", r"\u00", "&#", "&;", "東京 \\"] {
            assert_eq!(scrub(text), text);
        }
        assert_eq!(Scrubber::from_iter(["", "1"]).text("101"), "101");
    }
}
