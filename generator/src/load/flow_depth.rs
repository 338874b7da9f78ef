//! Finds where YAML text may be nested too deep, without parsing it.

/// Well past the limit, so that stray brackets in prose seldom reach it.
const SUSPECT_DEPTH: usize = 1024;

/// The prefixes of `text` that end where it seems to be nested far too deep in `[` and `{`. Only a
/// parser can tell those from brackets in prose, so after each it takes twice the depth.
pub(super) fn suspect_prefixes(text: &str) -> impl Iterator<Item = &str> {
    let mut suspect = SUSPECT_DEPTH;
    let mut depth = 0_usize;
    // What ends the quoted string or the comment that the scan is in.
    let mut closer = None;
    let mut at_token = true;
    let mut escaped = false;
    text.bytes().enumerate().filter_map(move |(offset, byte)| {
        match (closer, byte) {
            (Some(b'"'), _) if escaped || byte == b'\\' => escaped = !escaped,
            (Some(end), _) => closer = Some(end).filter(|_| byte != end && byte != b'\n'),
            (None, b'"' | b'\'') if at_token => closer = Some(byte),
            (None, b'#') if at_token => closer = Some(b'\n'),
            (None, b'[' | b'{') => depth += 1,
            (None, b']' | b'}') => depth = depth.saturating_sub(1),
            (None, _) => {}
        }
        at_token = byte.is_ascii_whitespace() || b"[{,:'".contains(&byte);
        (depth > suspect).then(|| {
            suspect *= 2;
            text.get(..=offset)
        })?
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bracket_in_a_string_or_a_comment_closes_nothing() {
        for level in ["[", "[\"]\",", "[\"\\\"]\",", "['a'']',", "[ # ]\n"] {
            let text = level.repeat(3000);
            let first = suspect_prefixes(&text).next().unwrap();
            assert_eq!(first.len(), level.len() * SUSPECT_DEPTH + 1, "{level}");
        }
        assert_eq!(suspect_prefixes(&"a: {b: [c, \"[\"]}\n".repeat(3000)).count(), 0);
    }
}
