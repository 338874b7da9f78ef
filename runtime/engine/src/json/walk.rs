//! The one walk over a JSON text, which checks it and takes its white space out.
//!
//! It accepts exactly what serde_json does, which also words the error. It does not recurse.

use serde::de::{Error as _, IgnoredAny};

use super::scan::to_special;
use crate::buffer::push_start;

/// Is told of each bracket, comma and colon, with the position after it in the compact text.
pub(super) trait Marker {
    fn open(&mut self, _position: usize) {}
    fn separate(&mut self, _position: usize) {}
    fn close(&mut self, _position: usize) {}
    fn escaped_key(&mut self) {}
}

impl Marker for () {}

/// The text without the white space between its tokens, if it has any there.
pub(super) fn walk(text: &str, marker: &mut impl Marker) -> serde_json::Result<Option<String>> {
    let bytes = text.trim_matches([' ', '\t', '\n', '\r']).as_bytes();
    let mut compact = Vec::new();
    let walk = Walk { rest: bytes, uncopied: bytes, length: bytes.len(), compact: &mut compact };
    if walk.run(marker).is_none() {
        let error = serde_json::from_str::<IgnoredAny>(text).err();
        return Err(error.unwrap_or_else(|| serde_json::Error::custom("not JSON")));
    }
    let compact = String::from_utf8(compact).map_err(serde_json::Error::custom)?;
    Ok(Some(compact).filter(|compact| !compact.is_empty()))
}

/// Each step gives `None` if the text is not JSON. All are inlined, so that the fields stay in
/// registers.
struct Walk<'a> {
    rest: &'a [u8],
    /// The text from the end of the last white space on. `compact` has the tokens before that.
    uncopied: &'a [u8],
    compact: &'a mut Vec<u8>,
    /// The text's length, less the white space so far.
    length: usize,
}

impl Walk<'_> {
    #[inline(always)]
    fn run(mut self, marker: &mut impl Marker) -> Option<()> {
        const AT_TOP: u8 = 0;
        // The bracket that closes the innermost value, and those of the values around it.
        let (mut closer, mut outer) = (AT_TOP, Vec::new());
        loop {
            if closer == b'}' {
                self.key(marker)?;
            }
            if self.take(b'"') {
                self.string(|| ())?;
            } else if let [opener @ (b'[' | b'{'), rest @ ..] = self.rest {
                self.rest = rest;
                marker.open(self.position());
                // A closing bracket is two after its opening one.
                outer.push(std::mem::replace(&mut closer, opener + 2));
                self.skip_space();
                if self.rest.first() != Some(&closer) {
                    continue;
                }
            } else {
                self.rest = after_scalar(self.rest)?;
            }
            while closer != AT_TOP && !self.take(b',') {
                self.take(closer).then_some(())?;
                marker.close(self.position());
                closer = outer.pop()?;
            }
            if closer == AT_TOP {
                break;
            }
            marker.separate(self.position());
        }
        if !self.compact.is_empty() {
            self.compact.extend_from_slice(self.uncopied);
        }
        self.rest.is_empty().then_some(())
    }

    #[inline(always)]
    fn position(&self) -> usize {
        self.length - self.rest.len()
    }

    /// Steps past any white space, and past the next token if it starts with this byte.
    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        self.rest = match self.rest {
            [first, rest @ ..] if *first == byte => rest,
            // As many encoders write it. This saves 4% of the instructions of a call with `fields`.
            [b' ', second, rest @ ..] if *second == byte => {
                self.leave_out(1);
                rest
            }
            [..=b' ', ..] => {
                self.skip_space();
                let Some(rest) = self.rest.strip_prefix(&[byte]) else { return false };
                rest
            }
            _ => return false,
        };
        true
    }

    #[inline(always)]
    fn skip_space(&mut self) {
        let is_space = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\n' | b'\r');
        match self.rest.iter().take_while(is_space).count() {
            0 => {}
            count => self.leave_out(count),
        }
    }

    #[inline(always)]
    fn leave_out(&mut self, count: usize) {
        push_start(self.compact, self.uncopied, self.uncopied.len() - self.rest.len());
        self.rest = &self.rest[count..];
        (self.uncopied, self.length) = (self.rest, self.length - count);
    }

    #[inline(always)]
    fn key(&mut self, marker: &mut impl Marker) -> Option<()> {
        self.take(b'"').then_some(())?;
        self.string(|| marker.escaped_key())?;
        self.take(b':').then(|| marker.separate(self.position()))
    }

    /// The rest of a string, after its first quote.
    #[inline(always)]
    fn string(&mut self, mut on_escape: impl FnMut()) -> Option<()> {
        loop {
            let rest = to_special(self.rest);
            if let [b'"', after @ ..] = rest {
                self.rest = after;
                return Some(());
            }
            self.rest = after_escape(rest)?;
            on_escape();
        }
    }
}

#[inline(always)]
fn after_escape(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', rest @ ..] => Some(rest),
        [b'\\', b'u', rest @ ..] => {
            let (digits, rest) = rest.split_first_chunk::<4>()?;
            digits.iter().all(u8::is_ascii_hexdigit).then_some(rest)
        }
        _ => None,
    }
}

/// What follows the number, `true`, `false` or `null` that the text starts with.
#[inline(always)]
fn after_scalar(text: &[u8]) -> Option<&[u8]> {
    let mut rest = match text {
        [b't', ..] => return text.strip_prefix(b"true"),
        [b'f', ..] => return text.strip_prefix(b"false"),
        [b'n', ..] => return text.strip_prefix(b"null"),
        [b'0', rest @ ..] | [b'-', b'0', rest @ ..] => rest,
        [b'-', rest @ ..] | rest => after_digits(rest)?,
    };
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', power @ ..] | [b'e' | b'E', power @ ..] => after_digits(power),
        _ => Some(rest),
    }
}

/// There must be at least one.
#[inline(always)]
fn after_digits(text: &[u8]) -> Option<&[u8]> {
    let mut rest = text;
    while let [b'0'..=b'9', after @ ..] = rest {
        rest = after;
    }
    (rest.len() < text.len()).then_some(rest)
}
