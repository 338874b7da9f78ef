use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

const SECRET: &str = "k/é+y \"1\"&2";
const LONG: &str = "sk_live/0123456789+abcdef";

fn scrub(secret: &str, text: &str) -> String {
    Scrubber::from_iter([secret]).text(text)
}

fn scrub_json(secret: &str, text: &str) -> Output {
    let mut answer = Output::from(Content::Json(text.to_owned()));
    output(&mut answer, &[Scrubber::from_iter([secret])]);
    answer
}

#[test]
fn every_spelling_is_removed_and_its_neighbours_stay() {
    for spelling in [
        SECRET,
        "k%2F%C3%A9%2By%20%221%22%262",
        "k/%c3%a9%2by+%221%22&2",
        "k%252F%25C3%25A9%252By%2520%25221%2522%25262",
        r#"k\/\u00e9+y \"1\"\u00262"#,
        r#"k\\\/\\u00E9+y \\\"1\\\"&2"#,
        "k&#x2F;&#233;+y &quot;1&quot;&amp;2",
        "k&sol;é&plus;y &quot;1&quot;&amp;2",
        "k/é y \"1\"&2",
        "6b2fc3a92b79202231222632",
    ] {
        assert_eq!(scrub(SECRET, &format!("é<{spelling}>%")), "é<[REDACTED]>%", "{spelling}");
    }
}

#[test]
fn a_long_secret_goes_wherever_it_stands_and_a_short_one_as_a_whole_token() {
    assert_eq!(scrub(LONG, &format!("x{LONG}y")), "x[REDACTED]y");
    let text = r"9912345678 1.12345678 a_12345678 key=12345678. \n12345678 %2012345678";
    assert_eq!(
        scrub("12345678", text),
        r"9912345678 1.12345678 a_12345678 key=[REDACTED]. \n[REDACTED] %20[REDACTED]"
    );
}

#[test]
fn a_long_secret_is_removed_from_base64_at_every_offset() {
    for before in ["", "a", "ab", "user:", "Bearer "] {
        let encoded = BASE64_STANDARD.encode(format!("{before}{LONG}!"));
        let left = scrub(LONG, &encoded).replace(REDACTED, "");
        assert!(left.len() + 32 <= encoded.len(), "{before}: {left}");
    }
}

#[test]
fn a_header_goes_without_its_scheme_and_a_cookie_without_its_name() {
    assert_eq!(scrub("Token abcdefgh12", "Token: abcdefgh12"), "Token: [REDACTED]");
    let cookie = "session_name=abcdefgh12; lang=en";
    assert_eq!(scrub(cookie, "session_name abcdefgh12 en"), "session_name [REDACTED] en");
}

#[test]
fn json_stays_json_and_the_note_says_what_happened() {
    let answer = scrub_json("123456", r#"{"123456":[123456,-123456,"x 123456",1234567]}"#);
    let wanted = json!({REDACTED: [REDACTED, REDACTED, "x [REDACTED]", 1234567]});
    assert_eq!(answer.parse(), Some(wanted));
    assert!(answer.note.get("redacted").is_some());

    let answer = scrub_json("n1234567", r#"["a\n1234567"]"#);
    assert_eq!(answer.parse(), Some(json!(["a[REDACTED]"])));

    let answer = scrub_json("true", r#"{"ok":true}"#);
    assert_eq!((answer.as_text(), answer.note.is_empty()), (Some(r#"{"ok":true}"#), true));
}

#[test]
fn other_text_is_untouched() {
    for text in ["", "k/é+y", "%", "%2", r"\u00", r"\ud83d\u", "&#", "&#x;", "&;", "東京 \\"] {
        assert_eq!(scrub(SECRET, text), text);
    }
    assert_eq!(scrub("1", "1 101"), "1 101");
}

/// Spells each character in one of the ways that an encoder may.
fn spelled(secret: &str, ways: &[u8]) -> String {
    let spell = |(character, way): (char, &u8)| {
        let percent = |prefix: &str| -> String {
            character.to_string().bytes().map(|byte| format!("{prefix}{byte:02x}")).collect()
        };
        match way {
            0 => percent("%"),
            1 => percent("%25"),
            2 => format!("&#{};", u32::from(character)),
            _ => character.to_string(),
        }
    };
    secret.chars().zip(ways.iter().cycle()).map(spell).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_echo_in_json_is_gone_and_all_else_stays(
        secret in "[a-z]{8}[a-zA-Z0-9/+=é😀\"]{8,24}",
        ways in prop::collection::vec(0..6_u8, 1..8),
        before in "[ -~é]{0,12}",
        after in "[ -~é]{0,12}",
    ) {
        let echo = format!("{before} {} {after}", spelled(&secret, &ways));
        let text = json!({"error": echo, "other": before}).to_string().replace('+', r"\u002B");
        let wanted = json!({"error": format!("{before} {REDACTED} {after}"), "other": before});
        prop_assert_eq!(scrub_json(&secret, &text).parse(), Some(wanted));
    }
}

#[test]
fn a_secret_across_the_end_of_a_window_is_removed_once() {
    let spelling = LONG.replace('/', "%2F");
    for before in [WINDOW - spelling.len(), WINDOW - 8, WINDOW] {
        let around = " ".repeat(before);
        let clean = scrub(LONG, &format!("{around}{spelling} end"));
        assert_eq!(clean.strip_prefix(&around), Some("[REDACTED] end"));
    }
}
