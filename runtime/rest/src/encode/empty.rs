//! Refuses an empty value that a query, a form, a header or a cookie has no way to say. Left out, it
//! would turn "these none" into "all".

use super::Inputs;
use toolsmith_engine::Refusal;
use toolsmith_engine::json::Raw;
use toolsmith_tables::{Parameter, Source};

/// A read is let through if the parameter is optional, or if what is empty is not a list.
pub(super) fn guard(
    parameter: &Parameter,
    value: Raw<'_>,
    inputs: Inputs<'_>,
) -> Result<(), Refusal> {
    if parameter.source != Source::Argument || inputs.is_read && !parameter.required {
        return Ok(());
    }
    let Some((place, empty)) = first_empty(value, inputs.is_read) else { return Ok(()) };
    let subject = match place.is_empty() {
        true => "is".into(),
        false => format!("holds `{}{place}`,", parameter.name),
    };
    let (what, wanted) = match empty {
        Empty::List => ("an empty list", "at least one item"),
        Empty::Object => ("an empty object", "at least one member"),
        Empty::Null if place.is_empty() => ("null", "a value"),
        Empty::Null => ("a null", "a value"),
    };
    let is_needed = parameter.required && place.is_empty();
    let advice = if is_needed { "" } else { ", or leave it out if that is meant" };
    Err(Refusal::invalid(format!(
        "`{}` {subject} {what}, which this request cannot carry: the API would act as if none was \
         given. Give {wanted}{advice}.",
        parameter.key()
    )))
}

enum Empty {
    List,
    Object,
    Null,
}

/// The first empty value and its place, such as `[or][0][id]`. Checked arguments have a bounded
/// depth, so the recursion is safe.
fn first_empty(value: Raw<'_>, only_lists: bool) -> Option<(String, Empty)> {
    let within = |step: &dyn Fn() -> String, inner| {
        let (place, empty) = first_empty(inner, only_lists)?;
        Some((format!("[{}]{place}", step()), empty))
    };
    let here = |empty| Some((String::new(), empty));
    match value.0 {
        "null" if !only_lists => here(Empty::Null),
        "{}" if !only_lists => here(Empty::Object),
        _ if value.is_list() && value.items().all(Raw::is_null) => here(Empty::List),
        _ if value.is_list() => {
            value.items().enumerate().find_map(|(at, item)| within(&|| at.to_string(), item))
        }
        _ => value.entries().find_map(|(key, member)| within(&|| key.name().into(), member)),
    }
}
