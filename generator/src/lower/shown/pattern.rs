//! The patterns that every host's regular expressions read.

use crate::lower::schema::with_literal_hyphens;

/// The most that RE2 repeats.
const MAX_REPEATS: u32 = 1000;
/// The only punctuation that JavaScript's `u` flag lets a pattern escape, beside `-` in a class.
const SYNTAX: &str = r"^$\.*+?()[]{}|/";

/// The pattern as JavaScript, Python, RE2 and Rust all read it, and alike, if it can be written so.
pub(super) fn portable(pattern: &str) -> Option<String> {
    Some(without_needless_escapes(&with_literal_hyphens(pattern))).filter(|plain| is_common(plain))
}

fn without_needless_escapes(pattern: &str) -> String {
    let (mut plain, mut in_class) = (String::new(), false);
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            in_class = character == '[' || in_class && character != ']';
            plain.push(character);
            continue;
        }
        let escaped = characters.next();
        let is_needed = |one: char| {
            one.is_ascii_alphanumeric() || SYNTAX.contains(one) || one == '-' && in_class
        };
        plain.extend(escaped.is_none_or(is_needed).then_some('\\').into_iter().chain(escaped));
    }
    plain
}

fn is_common(pattern: &str) -> bool {
    let (mut rest, mut depth, mut can_repeat) = (pattern, 0_usize, false);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let next = match first {
            '\\' if after.starts_with(['b', 'B']) => Some((&after[1..], false)),
            '\\' => escape(after).map(|(_, rest)| (rest, true)),
            '[' => class(after).map(|rest| (rest, true)),
            '(' => {
                depth += 1;
                Some((after.strip_prefix("?:").unwrap_or(after), false))
            }
            ')' if depth > 0 => {
                depth -= 1;
                Some((after, true))
            }
            '*' | '+' | '?' | '{' if can_repeat => {
                let rest = if first == '{' { counts(after) } else { Some(after) };
                rest.map(|rest| (rest.strip_prefix('?').unwrap_or(rest), false))
            }
            '*' | '+' | '?' | '{' | '}' | ']' | ')' => None,
            _ => Some((after, !"^$|".contains(first))),
        };
        let Some(next) = next else { return false };
        (rest, can_repeat) = next;
    }
    depth == 0
}

/// The character that follows a backslash, or none for a set such as `\d`, and the text after it.
fn escape(text: &str) -> Option<(Option<char>, &str)> {
    let (first, rest) = text.split_at_checked(1)?;
    let first = first.chars().next()?;
    Some(match first {
        'd' | 'D' | 'w' | 'W' | 's' | 'S' => (None, rest),
        'x' => {
            let (hex, rest) = rest.split_at_checked(2).filter(|_| !rest.starts_with('+'))?;
            (Some(u8::from_str_radix(hex, 16).ok()?.into()), rest)
        }
        _ if SYNTAX.contains(first) || first == '-' => (Some(first), rest),
        _ => (Some("\t\n\x0b\x0c\r".chars().nth("tnvfr".find(first)?)?), rest),
    })
}

/// The text after a class, whose `[` has been read.
fn class(text: &str) -> Option<&str> {
    fn member(text: &str) -> Option<(Option<char>, &str)> {
        // Some engines nest classes, or join them with a doubled sign.
        let is_rare = ["[", "&&", "--", "~~"].iter().any(|sign| text.starts_with(sign));
        match text.chars().next().filter(|_| !is_rare)? {
            '\\' => escape(&text[1..]),
            ']' => None,
            other => Some((Some(other), &text[other.len_utf8()..])),
        }
    }
    let mut rest = text.strip_prefix('^').unwrap_or(text);
    loop {
        let (low, after) = member(rest)?;
        rest = after;
        if let Some(end) = after.strip_prefix('-').filter(|end| !end.starts_with(']')) {
            let (high, after) = member(end)?;
            rest = (low? <= high?).then_some(after)?;
        }
        if let Some(after) = rest.strip_prefix(']') {
            return Some(after);
        }
    }
}

/// The text after `{2}`, `{2,}` or `{2,5}`, whose `{` has been read.
fn counts(text: &str) -> Option<&str> {
    let (counts, rest) = text.split_once('}').filter(|(counts, _)| !counts.contains('+'))?;
    let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
    let least: u32 = least.parse().ok()?;
    let most = if most.is_empty() { least } else { most.parse().ok()? };
    (least <= most && most <= MAX_REPEATS).then_some(rest)
}
