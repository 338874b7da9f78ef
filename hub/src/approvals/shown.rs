//! A call in the one spelling that is compared, and that its page shows.

use serde_json::Value;
use toolsmith_runtime::{Arguments, Caller, Raw, Refusal, Tool};

use crate::catalogs::Served;
use crate::secrets::HoldsSecrets;
use crate::store::{ShownArgument, ShownCall};

/// With its pins after the given arguments, and without the secrets among them.
pub(super) fn call(
    served: &Served,
    caller: &Caller,
    tool: &Tool,
    given: &Arguments,
) -> Result<ShownCall, Refusal> {
    let pins = Arguments::from(&tool.pins_for(caller)?.redacted());
    let argument = |pinned| {
        move |(name, json): (&str, &str)| {
            let mut argument = ShownArgument { name: name.to_owned(), json: String::new(), pinned };
            write(Raw(json), &mut argument.json);
            argument
        }
    };
    let arguments = given.iter().map(argument(false)).chain(pins.iter().map(argument(true)));
    Ok(ShownCall {
        name: tool.name().to_owned(),
        effect: tool.effect(),
        connector_name: served.entry(tool.name()).map(|entry| entry.connector_name.clone()),
        route: tool.method_and_path().map(|(method, path)| format!("{method} {path}")),
        arguments: arguments.collect(),
        writes: Vec::new(),
    })
}

pub(super) fn size(call: &ShownCall) -> usize {
    let argument = |one: &ShownArgument| size_of_val(one) + one.name.len() + one.json.len();
    let own = size_of_val(call) + call.arguments.iter().map(argument).sum::<usize>();
    own + call.writes.iter().map(|write| size(&write.call)).sum::<usize>()
}

/// The same text for arguments that differ only in the order of members, or in their escapes.
pub(super) fn canonical(arguments: &Arguments) -> String {
    let mut text = String::new();
    write(Raw(&arguments.to_string()), &mut text);
    text
}

/// A number keeps its digits, and a repeated member its repeats: an API may tell either apart. The
/// engine has bounded the depth of this recursion.
fn write(value: Raw<'_>, text: &mut String) {
    if value.is_object() {
        let mut members = Vec::from_iter(value.entries());
        members.sort_by_cached_key(|(name, _)| name.name());
        text.push('{');
        for (place, (name, member)) in members.into_iter().enumerate() {
            text.push_str(if place > 0 { "," } else { "" });
            write(name, text);
            text.push(':');
            write(member, text);
        }
        text.push('}');
    } else if value.is_list() {
        text.push('[');
        for (place, item) in value.items().enumerate() {
            text.push_str(if place > 0 { "," } else { "" });
            write(item, text);
        }
        text.push(']');
    } else if let Ok(string) = serde_json::from_str::<String>(value.0) {
        text.push_str(&Value::from(string).to_string());
    } else {
        text.push_str(value.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_order_and_escapes_make_no_difference() {
        let of = |json| canonical(&Arguments::parse(json).unwrap());
        assert_eq!(
            of(
                r#"{"z": [2, 1, {"b": "\u0064\/", "\u0061": null}], "n": 12345678901234567890123.0}"#
            ),
            r#"{"n":12345678901234567890123.0,"z":[2,1,{"a":null,"b":"d/"}]}"#
        );
        assert_eq!(of(r#"{"x": {"b": 2, "a": 0, "b": 1}}"#), r#"{"x":{"a":0,"b":2,"b":1}}"#);
    }
}
