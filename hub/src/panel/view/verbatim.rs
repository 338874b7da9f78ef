//! Someone else's text, shown so that nothing in it is hidden or reordered.

use maud::{Markup, Render, html};

/// A character that shows nothing, or that turns its neighbours round, is named in its place.
pub(crate) fn verbatim(text: &str) -> Markup {
    let mut shown = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_unseen) {
        let unseen = piece.chars().next_back().filter(|&last| is_unseen(last));
        piece[..piece.len() - unseen.map_or(0, char::len_utf8)].render_to(&mut shown);
        if let Some(unseen) = unseen {
            html! { mark { (format!("U+{:04X}", u32::from(unseen))) } }.render_to(&mut shown);
        }
    }
    maud::PreEscaped(shown)
}

fn is_unseen(character: char) -> bool {
    match character {
        // The last one only gives an emoji its colour.
        '\n' | '\t' | ' '..='~' | '\u{fe0f}' => false,
        // Unicode counts these as marks and letters, though they have no shape.
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{3164}' | '\u{ffa0}' => {
            true
        }
        '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0e}' | '\u{e0100}'..='\u{e01ef}' => true,
        // After a letter, the standard library escapes just what is not printable.
        _ => String::from_iter(['a', character]).escape_debug().count() > 2,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_seen_is_named_and_any_language_is_left_as_it_is() {
        assert_eq!(
            verbatim("<b>a\u{202e}\u{200b}b\r\n\u{e0041}").0,
            "&lt;b&gt;a<mark>U+202E</mark><mark>U+200B</mark>b<mark>U+000D</mark>\n<mark>U+E0041</mark>"
        );
        let text = "हिन्दी שלום 日本語 e\u{301} ❤\u{fe0f} it's\t\\";
        assert_eq!(verbatim(text).0, text);
    }
}
