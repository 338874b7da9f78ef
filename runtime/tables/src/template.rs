//! `{{name}}` placeholders, as prompts and error templates have them.

use std::borrow::Cow;

use serde_json::Value;

/// The text before the first placeholder, the placeholder with its braces, and the text after it.
fn next(template: &str) -> Option<(&str, &str, &str)> {
    let first = template.find("{{")?;
    let end = first + template[first..].find("}}")?;
    // In `{"a":{{{name}}` and in `{{ {{name}}` the last pair of braces opens it.
    let start = template[..end].rfind("{{")?;
    Some((&template[..start], &template[start..end + 2], &template[end + 2..]))
}

fn name_of(placeholder: &str) -> &str {
    placeholder[2..placeholder.len() - 2].trim()
}

/// The name in each placeholder, in order.
pub fn names(template: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(next(template), |(.., after)| next(after))
        .map(|(_, placeholder, _)| name_of(placeholder))
}

/// The name, if the template is one placeholder and nothing else.
pub fn sole_name(template: &str) -> Option<&str> {
    match next(template)? {
        ("", placeholder, "") => Some(name_of(placeholder)),
        _ => None,
    }
}

/// Replaces each placeholder that `value_of` knows, and leaves the others. A value is never read as
/// a template.
pub fn fill<T: AsRef<str>>(template: &str, value_of: impl Fn(&str) -> Option<T>) -> String {
    let mut filled = String::with_capacity(template.len());
    let mut rest = template;
    while let Some((before, placeholder, after)) = next(rest) {
        filled.push_str(before);
        let value = value_of(name_of(placeholder));
        filled.push_str(value.as_ref().map_or(placeholder, T::as_ref));
        rest = after;
    }
    filled + rest
}

/// A string as it is, and any other value as JSON.
pub fn text_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => Cow::Borrowed(text),
        other => Cow::Owned(other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_looks_like_a_placeholder_stays_text() {
        let value_of = |name: &str| (name == "a").then_some("{{a}}");
        assert_eq!(fill("{{ a }}, {{b}}, {{", value_of), "{{a}}, {{b}}, {{");
    }

    #[test]
    fn the_innermost_braces_hold_the_name() {
        assert_eq!(names("{{{a}}} {{ {{b}} {{}}").collect::<Vec<_>>(), ["a", "b", ""]);
        assert_eq!((sole_name("{{ a }}"), sole_name("{{a}}{{b}}")), (Some("a"), None));
    }
}
