//! Text as words, cut the same way for tools and for queries.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};

/// Longer runs of letters are hashes and tokens, which nobody searches for.
const LONGEST_WORD: usize = 40;
/// A shorter line was not broken for its width.
const WRAPPED_LINE: usize = 60;

/// The words of prose or of an identifier, in lower case: `listHTTPRoutes_v2` is `list`, `http`,
/// `routes` and `v2`.
pub fn split(text: &str) -> impl Iterator<Item = String> {
    split_borrowed(text).map(Cow::into_owned)
}

/// [`split`], which copies only the words that it changes.
pub(crate) fn split_borrowed(text: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).flat_map(humps);
    words.map(|word| if is_plain(word) { word.into() } else { word.to_lowercase().into() })
}

/// Such a run is one word as it stands. Knowing that saves 4% of the instructions of a call whose
/// record is read for signs of paging.
fn is_plain(run: &str) -> bool {
    run.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase())
}

fn humps(mut run: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = if is_plain(run) { run.len() } else { first_word_length(run) };
        let (word, rest) = run.split_at(length);
        run = rest;
        Some(word).filter(|word| !word.is_empty())
    })
}

fn first_word_length(run: &str) -> usize {
    let pairs = run.chars().zip(run.char_indices().skip(1));
    for (before, (at, letter)) in pairs {
        let after = &run[at + letter.len_utf8()..];
        // The `s` of `IDs` starts no word.
        let ends_acronym = after.starts_with(char::is_lowercase) && after != "s";
        let hump = letter.is_uppercase() && (!before.is_uppercase() || ends_acronym);
        if hump || is_unspaced(before) || is_unspaced(letter) {
            return at;
        }
    }
    run.len()
}

/// Chinese and Japanese put no space between words, so each character stands as one.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// The stems of the words that carry meaning.
pub fn stems(text: &str) -> impl Iterator<Item = String> {
    significant(text).map(|word| stem(&word))
}

/// The words that carry meaning.
pub fn significant(text: &str) -> impl Iterator<Item = String> {
    split(text).filter(|word| word.len() <= LONGEST_WORD && !is_filler(word))
}

pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

#[rustfmt::skip]
fn is_filler(word: &str) -> bool {
    matches!(
        word,
        "a" | "about" | "an" | "and" | "any" | "are" | "as" | "at" | "be" | "been" | "by" | "can"
            | "did" | "do" | "does" | "for" | "from" | "given" | "has" | "have" | "how" | "i"
            | "if" | "in" | "into" | "is" | "it" | "its" | "of" | "on" | "or" | "please" | "s"
            | "so" | "some" | "specific" | "specified" | "t" | "that" | "the" | "their" | "them"
            | "there" | "these" | "they" | "this" | "those" | "to" | "was" | "we" | "were"
            | "what" | "when" | "where" | "which" | "will" | "with" | "you"
    )
}

/// Up to the first full stop or line break that ends a sentence.
pub(crate) fn first_sentence(text: &str) -> &str {
    let text = text.trim_start();
    let mut breaks = text.match_indices(['.', '\n']).map(|(at, _)| text.split_at(at + 1));
    let end = breaks.find(|(sentence, rest)| {
        let goes_on = rest.trim_start().starts_with(char::is_lowercase);
        if sentence.ends_with('.') {
            rest.starts_with('\n') || rest.starts_with(' ') && !goes_on
        } else {
            !goes_on || sentence.len() < WRAPPED_LINE
        }
    });
    end.map_or(text, |(sentence, _)| sentence).trim_end()
}

/// The first of these that a list of so many bytes has room for.
pub fn within<T: AsRef<str>>(
    mut bytes: usize,
    items: impl Iterator<Item = T>,
) -> impl Iterator<Item = T> {
    items.map_while(move |item| {
        bytes = bytes.checked_sub(item.as_ref().len() + ", ".len())?;
        Some(item)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_come_apart() {
        let words = |text| split(text).collect::<Vec<_>>().join(" ");
        assert_eq!(words("listHTTPRoutes_v2"), "list http routes v2");
        assert_eq!(words("/repos/{owner}/pull-requests"), "repos owner pull requests");
        assert_eq!(words("getUserIDs"), "get user ids");
        assert_eq!(words("ÉtatCivil 删除用户"), "état civil 删 除 用 户");
    }

    #[test]
    fn forms_of_a_word_share_a_stem() {
        assert!(stems("Lists the closed issues").eq(stems("list close issue")));
    }

    #[test]
    fn an_abbreviation_ends_no_sentence() {
        assert_eq!(first_sentence("Get a key, e.g. yours. Then use it."), "Get a key, e.g. yours.");
        assert_eq!(first_sentence("Get a key\n\nThen use it."), "Get a key");
    }

    #[test]
    fn a_wrapped_line_ends_no_sentence() {
        let wrapped = "word ".repeat(15) + "and\nmore.";
        assert_eq!(first_sentence(&format!("{wrapped} Next.")), wrapped);
        assert_eq!(first_sentence("Get a key\nreturns it"), "Get a key");
    }
}
