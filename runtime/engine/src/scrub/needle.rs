//! The spellings of a secret that are searched for.

use std::ops::Range;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};
use memchr::memmem::Finder;

use super::unescape;

/// Anything shorter cannot be told from the text around it.
const SHORTEST_SECRET: usize = 4;
/// The same for the value within `Token abc` or `session=abc; lang=en`.
const SHORTEST_PIECE: usize = 8;
/// A secret this long is no part of other data by chance.
const UNMISTAKABLE: usize = 16;
/// A longer secret is a signed token, which is encoded already.
const LONGEST_ENCODED: usize = 256;

#[derive(Clone)]
pub(super) struct Needle {
    finder: Finder<'static>,
    /// It counts only where it is a whole token.
    is_token: bool,
}

impl PartialEq for Needle {
    fn eq(&self, other: &Self) -> bool {
        self.finder.needle() == other.finder.needle() && self.is_token == other.is_token
    }
}

impl Needle {
    pub(super) fn spelling(&self) -> &[u8] {
        self.finder.needle()
    }

    pub(super) fn find_in(&self, text: &[u8], found: &mut Vec<Range<usize>>) {
        let length = self.finder.needle().len();
        if text.len() < length {
            return;
        }
        let mut from = 0;
        while let Some(offset) = self.finder.find(&text[from..]) {
            let range = from + offset..from + offset + length;
            if self.is_token && !is_whole_token(text, &range) {
                from = range.start + 1;
            } else {
                from = range.end;
                found.push(range);
            }
        }
    }
}

/// Whether the range is no part of a longer word or number.
fn is_whole_token(text: &[u8], range: &Range<usize>) -> bool {
    let joins = |edge: u8, next: Option<&u8>, beyond: Option<&u8>| {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let is_decimal_point =
            edge.is_ascii_digit() && next == Some(&b'.') && beyond.is_some_and(u8::is_ascii_digit);
        is_word(&edge) && next.is_some_and(is_word) || is_decimal_point
    };
    let before = |steps| text.get(range.start.checked_sub(steps)?);
    !joins(text[range.start], before(1), before(2))
        && !joins(text[range.end - 1], text.get(range.end), text.get(range.end + 1))
}

pub(super) fn of(secret: &str) -> Vec<Needle> {
    let secret = secret.trim();
    if secret.len() < SHORTEST_SECRET {
        return Vec::new();
    }
    let mut needles = Vec::new();
    for piece in pieces(secret).chain([secret]) {
        let is_token = piece.chars().count() < UNMISTAKABLE;
        for spelling in spellings(piece, is_token) {
            if spelling.len() >= SHORTEST_SECRET {
                needles.push(Needle { finder: Finder::new(&spelling).into_owned(), is_token });
            }
        }
    }
    needles
}

/// The spellings of a text that counts wherever it stands, however short it is.
pub(super) fn anywhere(text: &str) -> Vec<Needle> {
    let needle = |spelling| Needle { finder: Finder::new(spelling).into_owned(), is_token: false };
    spellings(text, false).iter().map(needle).collect()
}

/// A header's value may come back without its scheme, and a cookie's without its name.
fn pieces(secret: &str) -> impl Iterator<Item = &str> {
    let values = secret.split(';').map(|part| {
        let part = part.rsplit(' ').next().unwrap_or(part);
        match part.split_once('=') {
            Some((_, value)) if !value.trim_matches('=').is_empty() => value,
            _ => part,
        }
    });
    values.filter(move |value| value.len() >= SHORTEST_PIECE && *value != secret)
}

fn spellings(secret: &str, is_token: bool) -> Vec<Vec<u8>> {
    // A form spells a space as `+`, and an API that reads a key as a form takes its `+` for one.
    let texts = [secret.to_owned(), secret.replace(' ', "+"), secret.replace('+', " ")];
    let mut spellings = texts.map(String::into_bytes).to_vec();
    // What looks like an escape within the secret comes off with the escapes around it.
    spellings.extend(unescape::once(secret.as_bytes()));
    if !(SHORTEST_PIECE..=LONGEST_ENCODED).contains(&secret.len()) {
        return spellings;
    }
    let hex: String = secret.bytes().map(|byte| format!("{byte:02x}")).collect();
    spellings.extend([hex.to_uppercase().into_bytes(), hex.into_bytes()]);
    for engine in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
        spellings.push(engine.encode(secret).into_bytes());
        // Inside a longer base64 text a secret starts at any of three offsets, and the characters
        // at its ends also depend on its neighbours.
        for offset in (0..3_usize).filter(|_| !is_token) {
            let shifted = " ".repeat(offset) + secret;
            let certain = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
            spellings.push(engine.encode(&shifted).as_bytes()[certain].to_vec());
        }
    }
    spellings
}
