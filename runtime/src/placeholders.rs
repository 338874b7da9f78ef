//! `{{name}}` in prompts and error templates.

use std::borrow::Cow;

use serde_json::Value;

/// Replaces each placeholder that `value_of` knows, in one pass: a value is never read again.
pub(crate) fn fill<'a>(template: &str, value_of: impl Fn(&str) -> Option<Cow<'a, str>>) -> String {
    let mut filled = String::with_capacity(template.len());
    let mut rest = template;
    while let Some((before, after)) = rest.split_once("{{") {
        filled.push_str(before);
        let known =
            after.split_once("}}").and_then(|(name, tail)| Some((value_of(name.trim())?, tail)));
        let (value, tail) = known.unwrap_or((Cow::Borrowed("{{"), after));
        filled.push_str(&value);
        rest = tail;
    }
    filled + rest
}

/// A string as it is, and any other value as JSON.
pub(crate) fn text_of(value: &Value) -> Cow<'_, str> {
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
        let value_of = |name: &str| (name == "a").then_some(Cow::Borrowed("{{a}}"));
        assert_eq!(fill("{{ a }}, {{b}}, {{", value_of), "{{a}}, {{b}}, {{");
    }
}
