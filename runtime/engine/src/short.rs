//! Searches in texts of a few words, which end before the standard library's have been set up.

/// `split_once` at an ASCII byte.
pub fn split_at_byte(text: &str, mark: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == mark)?;
    Some((text.get(..at)?, text.get(at + 1..)?))
}

/// `contains`, for a word that is not empty.
pub fn holds<const N: usize>(text: &str, word: &[u8; N]) -> bool {
    text.as_bytes().windows(N).any(|window| window == word)
}
