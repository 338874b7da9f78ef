//! Takes one layer of escapes off text: JSON's, a URL's and HTML's alike. Encoders differ in what
//! they escape, so any character may be spelled in any of these ways, or as itself.

use std::ops::Range;

use wide::u8x16;

use crate::buffer::push_start;

/// One escape: where it stands, and the bytes that it stands for.
struct Escape {
    source: Range<usize>,
    bytes: [u8; 4],
    length: usize,
}

/// The text with each escape replaced, unless it has none.
pub(super) fn once(text: &[u8]) -> Option<Vec<u8>> {
    let (mut plain, mut copied) = (Vec::new(), 0);
    while let Some(escape) = next_escape(text, copied) {
        push_start(&mut plain, &text[copied..], escape.source.start - copied);
        escape.bytes.iter().take(escape.length).for_each(|&byte| plain.push(byte));
        copied = escape.source.end;
    }
    (copied > 0).then(|| {
        plain.extend_from_slice(&text[copied..]);
        plain
    })
}

/// Turns ranges in `once(text)` into the ranges of `text` that they came from.
pub(super) fn to_source(text: &[u8], ranges: &mut [Range<usize>]) {
    if ranges.is_empty() {
        return;
    }
    let mut positions: Vec<&mut usize> =
        ranges.iter_mut().flat_map(|range| [&mut range.start, &mut range.end]).collect();
    positions.sort_unstable();
    let escapes =
        std::iter::successors(next_escape(text, 0), |last| next_escape(text, last.source.end));
    let mut escapes = escapes.peekable();
    // How many bytes longer the source is, up to the next escape.
    let mut surplus = 0;
    for position in positions {
        while let Some(escape) = escapes.next_if(|next| next.source.start < *position + surplus) {
            surplus += escape.source.len() - escape.length;
        }
        *position += surplus;
    }
}

#[inline(always)]
fn next_escape(text: &[u8], mut from: usize) -> Option<Escape> {
    loop {
        let start = from + next_sign(text.get(from..)?)?;
        if let Some(escape) = escape_at(text, start) {
            return Some(escape);
        }
        from = start + 1;
    }
}

/// Where an escape may start. Escapes come close together, so the nearest bytes are looked at
/// without a call. That saves 13% of the instructions of a call with `fields` on such text.
#[inline(always)]
fn next_sign(text: &[u8]) -> Option<usize> {
    let near = text.first_chunk().map_or(0, |&block| {
        let is = |sign| u8x16::from_array(block).simd_eq(u8x16::splat(sign));
        (is(b'\\') | is(b'%') | is(b'&')).to_bitmask()
    });
    match near {
        0 => memchr::memchr3(b'\\', b'%', b'&', text),
        _ => Some(near.trailing_zeros() as usize),
    }
}

#[inline(always)]
fn escape_at(text: &[u8], start: usize) -> Option<Escape> {
    let rest = &text[start + 1..];
    let (character, taken) = match text[start] {
        b'%' => {
            let byte = u8::try_from(hex(rest.get(..2)?)?).ok()?;
            return Some(Escape { source: start..start + 3, bytes: [byte, 0, 0, 0], length: 1 });
        }
        b'\\' => backslashed(rest)?,
        _ => entity(rest)?,
    };
    let mut bytes = [0; 4];
    let length = character.encode_utf8(&mut bytes).len();
    Some(Escape { source: start..start + 1 + taken, bytes, length })
}

/// The character after a backslash, and how many bytes spell it.
#[inline(always)]
fn backslashed(rest: &[u8]) -> Option<(char, usize)> {
    let character = match rest.first()? {
        b'u' => return unicode(rest),
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        same @ (b'\\' | b'/' | b'"' | b'\'') => char::from(*same),
        _ => return None,
    };
    Some((character, 1))
}

/// `u00e9`, or a surrogate pair.
fn unicode(rest: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| u16::try_from(hex(rest.get(at..at + 4)?)?).ok();
    let first = unit(1)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Some((character, 5));
    }
    let second = unit(7).filter(|_| rest.get(5..7) == Some(b"\\u"))?;
    Some((char::decode_utf16([first, second]).next()?.ok()?, 11))
}

/// `amp;`, `#47;` or `#x2F;`.
fn entity(rest: &[u8]) -> Option<(char, usize)> {
    let end = rest.iter().take(10).position(|&byte| byte == b';')?;
    let character = match &rest[..end] {
        b"amp" => '&',
        b"lt" => '<',
        b"gt" => '>',
        b"quot" => '"',
        b"apos" => '\'',
        b"sol" => '/',
        b"plus" => '+',
        b"equals" => '=',
        b"lowbar" => '_',
        b"period" => '.',
        b"colon" => ':',
        [b'#', b'x' | b'X', digits @ ..] => char::from_u32(hex(digits)?)?,
        [b'#', digits @ ..] => char::from_u32(str::from_utf8(digits).ok()?.parse().ok()?)?,
        _ => return None,
    };
    Some((character, end + 1))
}

fn hex(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |number, &digit| Some(number << 4 | char::from(digit).to_digit(16)?))
}
