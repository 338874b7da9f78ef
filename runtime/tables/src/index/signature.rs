//! A tool's arguments on one line: `(id: string, state?: "open"|"closed")`.

use serde_json::Value;

use super::Detail;
use crate::words::within;
use crate::{Definition, FIELDS, uploads};

/// Optional arguments are shown with their types up to here, and by name alone for a while more.
const TYPED_BYTES: usize = 240;
const NAMED_BYTES: usize = 140;
/// The same two limits in a brief card.
const BRIEF_TYPED_BYTES: usize = 50;
const BRIEF_NAMED_BYTES: usize = 40;
/// Required ones are always shown, within reason.
const REQUIRED_BYTES: usize = 600;
/// A type that is longer spelt out is shown by its plain name.
const TYPE_BYTES: usize = 64;
const TYPE_DEPTH: usize = 4;

pub(super) fn write(tool: &Definition, input: &Value, detail: Detail) -> String {
    let (typed_bytes, named_bytes) = match detail {
        Detail::Full => (TYPED_BYTES, NAMED_BYTES),
        Detail::Brief => (BRIEF_TYPED_BYTES, BRIEF_NAMED_BYTES),
    };
    let mut arguments: Vec<_> = arguments(tool, input).collect();
    arguments.sort_by_key(|(name, _)| !is_required(input, name));
    let optional = |name| if is_required(input, name) { "" } else { "?" };
    let mut shown = Vec::new();
    let mut bytes = 0;
    for (name, schema) in &arguments {
        let argument = format!("{name}{}: {}", optional(name), type_of(schema, input, TYPE_DEPTH));
        bytes += argument.len() + ", ".len();
        if bytes > if is_required(input, name) { REQUIRED_BYTES } else { typed_bytes } {
            break;
        }
        shown.push(argument);
    }
    let rest = &arguments[shown.len()..];
    if !rest.is_empty() {
        let names = rest.iter().map(|(name, _)| format!("{name}{}", optional(name)));
        let names: Vec<_> = within(named_bytes, names).collect();
        let unnamed = (names.len() < rest.len()).then(|| "…".to_owned());
        let names: Vec<_> = names.into_iter().chain(unnamed).collect();
        shown.push(format!("… {} more: {}", rest.len(), names.join(" ")));
    }
    format!("({})", shown.join(", "))
}

/// The operation's own arguments: the server's `fields` is the same on every read.
pub(super) fn arguments<'a>(
    tool: &Definition,
    input: &'a Value,
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let shaped = tool.shaping.is_some();
    properties(input).filter(move |(name, _)| !(shaped && *name == FIELDS))
}

/// The values that an argument, or each of its items, may take.
pub(super) fn choices(schema: &Value) -> &[Value] {
    [schema, &schema["items"]]
        .iter()
        .find_map(|of| of["enum"].as_array())
        .map_or(&[], Vec::as_slice)
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// What an optional body requires counts too: documents often call a body optional that is not,
/// and a call that follows the signature should pass.
fn is_required(schema: &Value, name: &str) -> bool {
    let has = |names: &Value| {
        names.as_array().is_some_and(|names| names.iter().any(|known| known == name))
    };
    let dependents = &schema["dependentRequired"];
    // Each member needs the body's first required one, and only that one names the rest.
    let leads_to_it = |needs: &Value| {
        has(needs) || needs[0].as_str().is_some_and(|first| has(&dependents[first]))
    };
    let others = dependents.as_object().into_iter().flatten().filter(|(given, _)| *given != name);
    let mut needs = others.map(|(_, needs)| needs).peekable();
    has(&schema["required"]) || needs.peek().is_some() && needs.all(leads_to_it)
}

/// Null is left out: a model has no use for it until it reads the whole schema.
fn type_of(schema: &Value, root: &Value, depth: usize) -> String {
    let Some(depth) = depth.checked_sub(1) else { return plain_type(schema) };
    let inner = |schema| type_of(schema, root, depth);
    let target = schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?));
    let branches = ["anyOf", "oneOf"].iter().find_map(|key| schema[key].as_array());
    let spelt = if let Some(target) = target {
        inner(target)
    } else if let Some(value) = schema.get("const") {
        value.to_string()
    } else if let Some(values) = schema["enum"].as_array() {
        let values = values.iter().filter(|value| !value.is_null()).map(Value::to_string);
        let shown: Vec<_> = within(TYPE_BYTES, values.clone()).collect();
        let cut = values.count() > shown.len();
        return union(shown.into_iter().chain(cut.then(|| "…".to_owned())));
    } else if let Some(items) = schema.get("items").filter(|_| plain_type(schema) == "array") {
        let item = inner(items);
        let bare = !item.contains('|') || item.starts_with('{');
        if bare { format!("{item}[]") } else { format!("({item})[]") }
    } else if properties(schema).next().is_some() {
        let members = properties(schema).take(TYPE_BYTES).map(|(name, _)| {
            if is_required(schema, name) { name.clone() } else { format!("{name}?") }
        });
        format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
    } else if let Some(branches) = branches.filter(|_| schema.get("type").is_none()) {
        let few = branches.iter().take(8);
        let spelt = union(few.clone().map(inner));
        let fits = spelt.len() <= TYPE_BYTES && few.len() == branches.len();
        return if fits { spelt } else { union(branches.iter().map(plain_type)) };
    } else if let Some(first) = schema["allOf"].get(0).filter(|_| schema["allOf"].get(1).is_none())
    {
        inner(first)
    } else {
        let plain = plain_type(schema);
        // Plain text sent in its place may be taken without complaint.
        if plain == "string" && uploads::is_base64(|keyword| schema[keyword].as_str()) {
            "string(base64)".to_owned()
        } else {
            plain
        }
    };
    if spelt.len() <= TYPE_BYTES { spelt } else { plain_type(schema) }
}

fn plain_type(schema: &Value) -> String {
    match &schema["type"] {
        Value::String(name) => name.clone(),
        Value::Array(names) => union(names.iter().filter_map(Value::as_str).map(str::to_owned)),
        _ if schema.get("properties").is_some() => "object".to_owned(),
        _ if schema["enum"][0].is_string() => "string".to_owned(),
        _ => "any".to_owned(),
    }
}

fn union(types: impl Iterator<Item = String>) -> String {
    let mut distinct = Vec::new();
    for name in types.filter(|name| name != "null") {
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    if distinct.is_empty() { "null".to_owned() } else { distinct.join("|") }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;

    #[test]
    fn required_arguments_come_first_and_short_types_are_spelt_out() {
        let input = json!({
            "properties": {
                "state": {"type": ["string", "null"], "enum": ["open", "closed", null]},
                "id": {"type": "string"},
                "labels": {"type": "array", "items": {"anyOf": [{"type": "string"}, {"type": "integer"}]}},
                "owner": {"$ref": "#/$defs/Owner"},
                "loop": {"$ref": "#/$defs/Loop"},
            },
            "required": ["id"],
            "$defs": {
                "Owner": {"properties": {"name": {}, "mail": {}}, "required": ["name"]},
                "Loop": {"$ref": "#/$defs/Loop"},
            },
        });
        assert_eq!(
            write(&Definition::EMPTY, &input, Detail::Full),
            r#"(id: string, state?: "open"|"closed", labels?: (string|integer)[], owner?: {name, mail?}, loop?: any)"#
        );
    }

    #[test]
    fn what_an_optional_body_requires_is_shown_as_required() {
        let input = json!({
            "properties": {"note": {"type": "string"}, "how": {"enum": ["a".repeat(40), "b".repeat(40)]}},
            "dependentRequired": {"note": ["how"]},
        });
        assert_eq!(
            write(&Definition::EMPTY, &input, Detail::Full),
            format!(r#"(how: "{}"|…, note?: string)"#, "a".repeat(40))
        );
    }

    #[test]
    fn every_member_that_an_optional_body_requires_is_shown_as_required() {
        let input = json!({
            "properties": {"color": {}, "note": {}, "name": {}, "size": {}},
            "dependentRequired": {"color": ["name", "size"], "note": ["color"], "name": ["color"], "size": ["color"]},
        });
        assert_eq!(
            write(&Definition::EMPTY, &input, Detail::Full),
            "(color: any, name: any, size: any, note?: any)"
        );
    }

    #[test]
    fn a_string_that_must_be_base64_says_so() {
        let input = json!({"properties": {
            "a": {"type": "string", "format": "byte"},
            "b": {"type": ["string", "null"], "contentEncoding": "base64"},
            "c": {"type": "string", "description": "The file, Base64-encoded."},
            "d": {"type": "string", "description": "Either `text` or `base64`."},
            "e": {"type": "boolean", "description": "Whether it is base64."},
        }});
        assert_eq!(
            write(&Definition::EMPTY, &input, Detail::Full),
            "(a?: string(base64), b?: string(base64), c?: string(base64), d?: string, e?: boolean)"
        );
    }

    #[test]
    fn a_brief_signature_keeps_every_required_argument_with_its_type() {
        let many: Map<_, _> =
            (10..30).map(|n| (format!("argument{n}"), json!({"type": "string"}))).collect();
        let required = ["argument27", "argument28", "argument29"];
        assert_eq!(
            write(
                &Definition::EMPTY,
                &json!({"properties": many, "required": required}),
                Detail::Brief
            ),
            "(argument27: string, argument28: string, argument29: string, \
             … 17 more: argument10? argument11? argument12? …)"
        );
    }

    #[test]
    fn a_long_signature_counts_what_it_leaves_out() {
        let many: Map<_, _> =
            (0..50).map(|n| (format!("a{n}"), json!({"type": "string"}))).collect();
        let signature = write(
            &Definition::EMPTY,
            &json!({"properties": many, "required": ["a49"]}),
            Detail::Full,
        );
        let more = 50 - signature.matches(": string").count();
        assert!(signature.starts_with("(a49: string, a0?: string"), "{signature}");
        assert!(signature.contains(&format!(", … {more} more: a{}? a", 49 - more)), "{signature}");
        assert!(signature.ends_with("? …)"), "{signature}");
    }
}
