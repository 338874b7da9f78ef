//! Percent-encoding, by the place that a value goes to.

use std::borrow::Cow;

use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};

const ALL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const UNPRINTABLE: &AsciiSet = &CONTROLS.add(b' ').add(b'%');
const BUT_SLASHES: &AsciiSet = &ALL.remove(b'/');

/// The reserved characters that mean nothing of their own in a path, a query or a cookie.
const BUT_HARMLESS: &AsciiSet = &BUT_SLASHES
    .remove(b':')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')')
    .remove(b'*');
const IN_QUERY: &AsciiSet = &BUT_HARMLESS.remove(b'?').remove(b',').remove(b';');
const IN_PATH: &AsciiSet =
    &BUT_HARMLESS.remove(b',').remove(b';').remove(b'&').remove(b'+').remove(b'=');
const IN_COOKIE: &AsciiSet = &BUT_HARMLESS
    .remove(b'?')
    .remove(b'#')
    .remove(b'[')
    .remove(b']')
    .remove(b'&')
    .remove(b'+')
    .remove(b'=');

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Escape {
    /// Everything but RFC 3986's unreserved characters.
    All,
    /// For a path value of several segments.
    KeepSlashes,
    /// `allowReserved` in a query or a form, which also keeps what is already encoded.
    KeepReserved,
    /// `allowReserved` in a path.
    ReservedInPath,
    /// `allowReserved` in a cookie.
    ReservedInCookie,
    /// Only `%`, spaces and what is not printable ASCII: for an identity in a header.
    Unprintable,
    /// For headers and multipart fields.
    Nothing,
}

impl Escape {
    pub(crate) fn apply(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::All => utf8_percent_encode(text, ALL).into(),
            Self::KeepSlashes => utf8_percent_encode(text, BUT_SLASHES).into(),
            Self::KeepReserved => keep_reserved(text, IN_QUERY).into(),
            Self::ReservedInPath => keep_reserved(text, IN_PATH).into(),
            Self::ReservedInCookie => keep_reserved(text, IN_COOKIE).into(),
            Self::Unprintable => utf8_percent_encode(text, UNPRINTABLE).into(),
            Self::Nothing => text.into(),
        }
    }

    /// How a name is escaped, where its values are escaped this way.
    pub(super) fn name(self, name: &str) -> Cow<'_, str> {
        if self == Self::Nothing { name.into() } else { Self::All.apply(name) }
    }
}

/// An escape stays, unless it is of a character that needs none: `%2e%2e` is `..` to a server, and
/// must be so to the checks on a path.
fn keep_reserved(mut text: &str, set: &'static AsciiSet) -> String {
    let mut escaped = String::with_capacity(text.len());
    while let Some(start) = text.find('%') {
        let (plain, rest) = text.split_at(start);
        escaped.extend(utf8_percent_encode(plain, set));
        let is_escape = |triple: &&str| triple.bytes().skip(1).all(|one| one.is_ascii_hexdigit());
        let triple = rest.get(..3).filter(is_escape);
        let decoded = percent_decode_str(triple.unwrap_or("%")).decode_utf8_lossy();
        let is_needless = Escape::All.apply(&decoded) == decoded;
        escaped.push_str(if is_needless { &decoded } else { triple.unwrap_or("%25") });
        text = &rest[triple.map_or(1, str::len)..];
    }
    escaped.extend(utf8_percent_encode(text, set));
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reserved_characters_stay_unless_they_would_split_the_query() {
        assert_eq!(
            Escape::KeepReserved.apply("a/b:c,%2F%41 50%&x=#"),
            "a/b:c,%2FA%2050%25%26x%3D%23"
        );
    }
}
