//! A custom API's `{{name}}` placeholders, filled for their place in a request.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use toolsmith_runtime::template;
pub(super) use toolsmith_runtime::template::{names, sole_name, text_of};

use crate::connectors::Arguments;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Whether the template stands for nothing but a variable that has no value.
pub(super) fn is_absent(template: &str, values: &Arguments) -> bool {
    sole_name(template).is_some_and(|name| !values.contains_key(name))
}

/// Fills in one pass, so that a value is never read as a template. An absent one is empty.
pub(super) fn fill(template: &str, values: &Arguments, encode: fn(&str) -> String) -> String {
    template::fill(template, |name| {
        Some(values.get(name).map(|value| encode(&text_of(value))).unwrap_or_default())
    })
}

pub(super) fn percent(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
