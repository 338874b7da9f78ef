//! Numbers, times and JSON as people read them.

use jiff::Timestamp;
use serde::de::IgnoredAny;

/// Deeper JSON is indented no further, so that its text grows no faster than it does.
const DEEPEST_INDENT: usize = 24;

/// With commas between the thousands.
pub(crate) fn number(value: impl ToString) -> String {
    let digits = value.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Such as `1 tool` or `1,200 tools`.
pub(crate) fn count(value: impl ToString, noun: &str) -> String {
    let number = number(value);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

pub(crate) fn size(bytes: usize) -> String {
    if bytes < 1000 { count(bytes, "byte") } else { format!("{:.1} KB", bytes as f64 / 1000.0) }
}

pub(crate) fn capital(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// An operation's id or a code, as words.
pub(crate) fn spoken(name: &str) -> String {
    let word = |word: &str| match word {
        "mcp" | "api" | "ok" => word.to_uppercase(),
        "oauth" => "sign-in".to_owned(),
        _ => word.to_owned(),
    };
    capital(&name.to_lowercase().split('_').map(word).collect::<Vec<_>>().join(" "))
}

/// A description's summary.
pub(crate) fn first_line(text: &str) -> &str {
    text.trim_start().lines().next().unwrap_or_default()
}

/// With a full stop.
pub(crate) fn sentence(text: &str) -> String {
    format!("{}.", text.trim_end_matches('.'))
}

/// The day of a stored time, in UTC, such as `Mar 4, 2031`.
pub(crate) fn day(time: &str) -> String {
    time.parse::<Timestamp>()
        .map_or_else(|_| time.to_owned(), |time| time.strftime("%b %-d, %Y").to_string())
}

/// A stored time to the minute, such as `Mar 4, 2031, 12:00 UTC`.
pub(crate) fn minute(time: &str) -> String {
    let shown = |time: Timestamp| time.strftime("%b %-d, %Y, %H:%M UTC").to_string();
    time.parse().map_or_else(|_| time.to_owned(), shown)
}

pub(crate) fn ago(time: &str, now: Timestamp) -> String {
    let Ok(then) = time.parse::<Timestamp>() else { return time.to_owned() };
    match now.duration_since(then).as_mins() {
        ..1 => "just now".to_owned(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..1440 => format!("{} ago", count(minutes / 60, "hour")),
        minutes @ ..43_200 => format!("{} ago", count(minutes / 1440, "day")),
        _ => day(time),
    }
}

/// JSON with one value a line, and any other text as it is. Parsing it would round long numbers.
pub(crate) fn indented(text: &str) -> String {
    if serde_json::from_str::<IgnoredAny>(text).is_err() {
        return text.to_owned();
    }
    let (mut shown, mut depth, mut last) = (String::new(), 0_usize, ' ');
    let (mut in_string, mut is_escaped) = (false, false);
    for character in text.chars() {
        if in_string {
            in_string = is_escaped || character != '"';
            is_escaped = !is_escaped && character == '\\';
            shown.push(character);
            continue;
        }
        if character.is_whitespace() {
            continue;
        }
        let (was_opening, is_closing) = (matches!(last, '{' | '['), matches!(character, '}' | ']'));
        depth = (depth + usize::from(was_opening)).saturating_sub(usize::from(is_closing));
        if was_opening != is_closing || last == ',' {
            shown.push('\n');
            shown.push_str(&"  ".repeat(depth.min(DEEPEST_INDENT)));
        } else if last == ':' {
            shown.push(' ');
        }
        shown.push(character);
        (in_string, last) = (character == '"', character);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_indented_with_every_digit_and_character_kept() {
        let json = r#"{"a":[],"b":{ },"c":[1,{"d":"x\\\" ,:[","e":"\\"},[null]],"f":true}"#;
        let parsed: serde_json::Value = json.parse().unwrap();
        assert_eq!(indented(json), format!("{parsed:#}"));
        assert_eq!(
            indented("[123456789012345678901234567890]"),
            "[\n  123456789012345678901234567890\n]"
        );
        assert_eq!(indented("{not json"), "{not json");
    }

    #[test]
    fn counts_and_times_read_as_people_say_them() {
        assert_eq!([count(1, "tool"), count(1_234_567, "tool")], ["1 tool", "1,234,567 tools"]);
        let now = "2031-03-04T12:00:00Z".parse().unwrap();
        let times = [
            "03-04T12:00:05",
            "03-04T11:01:00",
            "03-04T11:00:00",
            "03-02T11:00:00",
            "01-04T12:00:00",
        ];
        assert_eq!(
            times.map(|time| ago(&format!("2031-{time}Z"), now)),
            ["just now", "59 min ago", "1 hour ago", "2 days ago", "Jan 4, 2031"]
        );
    }
}
