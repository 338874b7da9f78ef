//! Takes one layer of escapes off text: JSON's, a URL's and HTML's alike. Encoders differ in what
//! they escape, so any character may be spelled in any of these ways, or as itself.

use std::ops::Range;

/// One escape: where it stands, and the bytes that it stands for.
struct Escape {
    source: Range<usize>,
    bytes: [u8; 4],
    length: usize,
}

/// The text with each escape replaced, unless it has none.
pub(super) fn once(text: &[u8]) -> Option<Vec<u8>> {
    let mut escapes = escapes(text).peekable();
    escapes.peek()?;
    let (mut plain, mut copied) = (Vec::with_capacity(text.len()), 0);
    for escape in escapes {
        plain.extend_from_slice(&text[copied..escape.source.start]);
        plain.extend_from_slice(&escape.bytes[..escape.length]);
        copied = escape.source.end;
    }
    plain.extend_from_slice(&text[copied..]);
    Some(plain)
}

/// Turns ranges in `once(text)` into the ranges of `text` that they came from.
pub(super) fn to_source(text: &[u8], ranges: &mut [Range<usize>]) {
    if ranges.is_empty() {
        return;
    }
    let mut positions: Vec<&mut usize> =
        ranges.iter_mut().flat_map(|range| [&mut range.start, &mut range.end]).collect();
    positions.sort_unstable();
    let mut escapes = escapes(text).peekable();
    // How many bytes longer the source is, up to the next escape.
    let mut surplus = 0;
    for position in positions {
        while let Some(escape) = escapes.next_if(|next| next.source.start < *position + surplus) {
            surplus += escape.source.len() - escape.length;
        }
        *position += surplus;
    }
}

fn escapes(text: &[u8]) -> impl Iterator<Item = Escape> {
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let start = from + memchr::memchr3(b'\\', b'%', b'&', text.get(from..)?)?;
            let found = escape_at(text, start);
            from = found.as_ref().map_or(start + 1, |escape| escape.source.end);
            if found.is_some() {
                return found;
            }
        }
    })
}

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
