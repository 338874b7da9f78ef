//! Holds the walk to serde_json, and to the plainest code that does the same.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::*;

/// Pieces of JSON, and of what nearly is.
#[rustfmt::skip]
const PIECES: [&str; 36] = [
    "[", "]", "{", "}", ",", ":", "\"", "\"a\"", "\\", "\\u", "00e9", "d800", "\\n", "\\x", "-", "+", "0",
    "17", ".", "e", "E", "true", "fals", "e", "null", " ", "\n", "\t", "\r", "\u{c}", "\0", "\u{1f}",
    "\u{7f}", "é", "\u{a0}", "sixteen bytes or so",
];

fn string() -> impl Strategy<Value = String> {
    let pieces =
        &["a", " ", "é", "😀", "\\\"", "\\\\", "\\u00E9", "\\/", ",:]}[{", "!#", "0123456789"];
    (vec(select(&pieces[..]), 0..6), prop_oneof![Just(1), 1..40_usize])
        .prop_map(|(pieces, times)| format!("\"{}\"", pieces.concat().repeat(times)))
}

fn spaced(token: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let space = || select(&["", "", "", " ", "\r\n\t  "][..]);
    (space(), token, space()).prop_map(|(before, token, after)| format!("{before}{token}{after}"))
}

fn text() -> impl Strategy<Value = String> {
    let words =
        &["true", "false", "null", "0", "-0.10", "1E+400", "12345678901234567890123", "[ ]"];
    spaced(prop_oneof![select(&words[..]).prop_map(str::to_owned), string()]).prop_recursive(
        11,
        60,
        5,
        |inner| {
            let key = prop_oneof![9 => "\"[a-cé]{0,3}\"", 1 => string()];
            let member =
                (spaced(key), inner.clone()).prop_map(|(key, value)| format!("{key}:{value}"));
            spaced(prop_oneof![
                vec(inner, 0..5).prop_map(|items| format!("[{}]", items.join(","))),
                vec(member, 0..5).prop_map(|members| format!("{{{}}}", members.join(","))),
            ])
        },
    )
}

fn plainly_compact(text: &str) -> Result<String, String> {
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| error.to_string())?;
    let (mut is_in_string, mut is_escaped) = (false, false);
    let kept = text.chars().filter(|&letter| {
        is_in_string ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        is_in_string || !letter.is_ascii_whitespace()
    });
    Ok(kept.collect())
}

fn assert_read_alike(text: &str) {
    let read = compact(text).map(String::from).map_err(|error| error.to_string());
    assert_eq!(read, plainly_compact(text), "{text:?}");
}

/// Writes a value again from its parts, each of which must be a whole value.
fn rebuilt(node: Node<'_>) -> String {
    assert_eq!(serde_json::from_str::<&RawValue>(node.0).unwrap().get(), node.0);
    if node.is_list() {
        return format!("[{}]", node.items().map(rebuilt).collect::<Vec<_>>().join(","));
    }
    if !node.is_object() {
        return node.0.to_owned();
    }
    let members = node.each_member().map(|member| {
        let name: String = serde_json::from_str(member.key().0).unwrap();
        assert!(member.may_start(&name) && node.get(&name).is_some());
        format!("{}:{}", member.key().0, rebuilt(member.value()))
    });
    format!("{{{}}}", members.collect::<Vec<_>>().join(","))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_parts_of_a_text_are_all_of_it_with_an_outline_and_without(text in text()) {
        let (outline, plain) = (Outline::of(&text).unwrap(), plainly_compact(&text).unwrap());
        prop_assert_eq!(&rebuilt(outline.root(&text)), &plain);
        prop_assert_eq!(&rebuilt(Raw(&plain).into()), &plain);
    }

    #[test]
    fn a_cut_or_damaged_text_gets_the_verdict_of_serde_json(
        text in text(),
        edits in vec((any::<Index>(), select(&PIECES[..])), 8),
    ) {
        for (at, piece) in edits {
            let (before, after) = text.split_at(text.floor_char_boundary(at.index(text.len())));
            let rest = &after[after.ceil_char_boundary(1)..];
            for parts in [[before, "", ""], [before, "", rest], [before, piece, rest], [before, piece, after]] {
                assert_read_alike(&parts.concat());
            }
        }
    }
}

#[test]
fn any_two_pieces_in_any_place_get_the_verdict_of_serde_json() {
    let places = [
        ("", ""),
        ("[", "]"),
        ("[1", "]"),
        ("-0", "1"),
        ("{", "}"),
        ("{\"k\"", "}"),
        ("{\"k\":0", "}"),
        ("\"", "\""),
        ("[\"", "\"                ]"),
    ];
    for pair in PIECES.iter().flat_map(|first| PIECES.map(|second| [first, second].concat())) {
        for (before, after) in places {
            assert_read_alike(&[before, &pair, after].concat());
        }
    }
}

#[test]
fn a_block_marks_the_same_bytes_as_the_test_of_one() {
    for (byte, place) in (0..=u8::MAX).flat_map(|byte| (0..16).map(move |place| (byte, place))) {
        let mut block = [b'a'; 16];
        block[place] = byte;
        assert_eq!(scan::specials(block), u16::from(scan::is_special(byte)) << place);
    }
}

#[test]
fn deep_nesting_takes_no_stack() {
    let text = "[".repeat(200_000) + &"]".repeat(200_000);
    assert_eq!(Outline::of(&text).unwrap().root(&text).depth(), 200_000);
    assert!(compact(&text[1..]).is_err() && compact(&text[..399_999]).is_err());
}
