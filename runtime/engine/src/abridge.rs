//! Shortens a text that a message quotes.

/// At most about `bytes` of the text, with a mark if there was more.
pub fn abridged(text: &str, bytes: usize) -> String {
    match text.split_at(text.floor_char_boundary(bytes)) {
        (whole, "") => whole.to_owned(),
        (start, _) => format!("{start}…"),
    }
}
