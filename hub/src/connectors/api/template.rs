//! `{{name}}` placeholders in text.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::connectors::Arguments;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The text before the first placeholder, its name, and the text after it.
fn next(template: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = template.split_once("{{")?;
    let (name, after) = rest.split_once("}}")?;
    Some((before, name.trim(), after))
}

pub(super) fn names(template: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(next(template), |(.., after)| next(after)).map(|(_, name, _)| name)
}

/// The name, if the template is one placeholder and nothing else.
pub(super) fn sole_name(template: &str) -> Option<&str> {
    next(template).filter(|(before, _, after)| before.is_empty() && after.is_empty()).map(|at| at.1)
}

/// Whether the template stands for nothing but a variable that has no value.
pub(super) fn is_absent(template: &str, values: &Arguments) -> bool {
    sole_name(template).is_some_and(|name| !values.contains_key(name))
}

/// Fills in one pass, so that a value is never read as a template. An absent one is empty.
pub(super) fn fill(template: &str, values: &Arguments, encode: fn(&str) -> String) -> String {
    let mut filled = String::new();
    let mut rest = template;
    while let Some((before, name, after)) = next(rest) {
        filled += before;
        filled.extend(values.get(name).map(|value| encode(&text_of(value))));
        rest = after;
    }
    filled + rest
}

/// Adds `name=value` to a query or a form: not at all if absent, and once for each item of a list.
pub(super) fn push_pairs(pairs: &mut Vec<String>, name: &str, template: &str, values: &Arguments) {
    let mut push = |text: &str| pairs.push(format!("{}={}", percent(name), percent(text)));
    match sole_name(template).map(|variable| values.get(variable)) {
        Some(None) => {}
        Some(Some(Value::Array(items))) => items.iter().for_each(|item| push(&text_of(item))),
        _ => push(&fill(template, values, str::to_owned)),
    }
}

pub(super) fn percent(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A string as it is, and any other value as JSON.
pub(super) fn text_of(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}
