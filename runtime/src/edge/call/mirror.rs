//! The arguments that a schema marks with `x-mcp-header`, which a client repeats in `Mcp-Param-*`
//! headers. A proxy may have routed by those, so they must say what the body does.

use http::HeaderMap;

use super::revision::decoded;
use toolsmith_engine::json::{self, Raw};
use toolsmith_engine::{Arguments, Tool};

const ANNOTATION: &str = "x-mcp-header";
/// Bounds the recursion, since a hub serves schemas that other servers wrote.
const DEEPEST: usize = 64;

/// The name of a header that is missing, malformed or untrue, if one is.
pub(super) fn mismatch(tool: &Tool, arguments: &Arguments, headers: &HeaderMap) -> Option<String> {
    let schema = &tool.definition().input_schema.0;
    memchr::memmem::find(schema.as_bytes(), ANNOTATION.as_bytes())?;
    let schema = json::compact(schema).ok()?;
    (Raw(&schema).get("properties")?.entries())
        .find_map(|(name, member)| within(member, arguments.get(&name.name()), headers, DEEPEST))
}

fn within(
    schema: Raw<'_>,
    value: Option<Raw<'_>>,
    headers: &HeaderMap,
    depth: usize,
) -> Option<String> {
    if let Some(name) = schema.get(ANNOTATION).and_then(Raw::as_str) {
        let name = format!("Mcp-Param-{name}");
        let mut given = headers.get_all(&name).iter();
        let value =
            value.filter(|value| !value.is_null() && !value.is_list() && !value.is_object());
        let fits = match (value, given.next(), given.next()) {
            (None, None, _) => true,
            (Some(value), Some(header), None) => {
                header.to_str().ok().and_then(decoded).is_some_and(|said| spells(&said, value))
            }
            _ => false,
        };
        return (!fits).then_some(name);
    }
    let depth = depth.checked_sub(1)?;
    schema.get("properties")?.entries().find_map(|(name, member)| {
        // If a key is repeated, parsers differ in which value they take, so each must match.
        let name = name.name();
        let values = value.into_iter().flat_map(Raw::entries).filter(|(key, _)| key.name() == name);
        let mut values = values.map(|(_, value)| value);
        within(member, values.next(), headers, depth)
            .or_else(|| values.find_map(|value| within(member, Some(value), headers, depth)))
    })
}

fn spells(said: &str, value: Raw<'_>) -> bool {
    match value.as_str() {
        Some(text) => said == text,
        None => without_zero_fraction(said) == without_zero_fraction(value.0),
    }
}

/// `42.0` is the integer 42.
fn without_zero_fraction(number: &str) -> &str {
    match number.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole,
        _ => number,
    }
}
