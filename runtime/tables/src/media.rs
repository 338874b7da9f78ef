//! What a media type says about its content.

/// The type without its parameters.
pub fn essence(media_type: &str) -> &str {
    let end = media_type.bytes().position(|byte| byte == b';');
    media_type[..end.unwrap_or(media_type.len())].trim_ascii()
}

/// A parameter's value, such as `utf-8` for `charset`.
pub fn parameter<'a>(media_type: &'a str, name: &str) -> Option<&'a str> {
    let start = media_type.bytes().position(|byte| byte == b';')?;
    let mut parameters = media_type[start + 1..].split(';').filter_map(|one| one.split_once('='));
    let (_, value) = parameters.find(|(given, _)| given.trim().eq_ignore_ascii_case(name))?;
    Some(value.trim().trim_matches('"'))
}

/// The subtype, or its suffix if it has one: `json` for `application/problem+json`.
fn syntax(media_type: &str) -> &str {
    let essence = essence(media_type);
    let mark = essence.bytes().rposition(|byte| matches!(byte, b'/' | b'+'));
    &essence[mark.map_or(0, |at| at + 1)..]
}

fn has_syntax(media_type: &str, names: &[&str]) -> bool {
    let syntax = syntax(media_type);
    names.iter().any(|name| name.eq_ignore_ascii_case(syntax.strip_prefix("x-").unwrap_or(syntax)))
}

/// Whether the part before the slash is `kind`.
pub fn is_kind(media_type: &str, kind: &str) -> bool {
    media_type.split_once('/').is_some_and(|(first, _)| first.trim().eq_ignore_ascii_case(kind))
}

pub fn is_json(media_type: &str) -> bool {
    has_syntax(media_type, &["json", "amz-json-1.0", "amz-json-1.1"])
}

/// A sequence of events or records, which may never end.
pub fn is_stream(media_type: &str) -> bool {
    has_syntax(media_type, &["event-stream", "ndjson", "jsonl", "jsonlines", "json-seq"])
}

pub fn is_text(media_type: &str) -> bool {
    #[rustfmt::skip]
    const TEXTUAL: &[&str] = &[
        "xml", "yaml", "toml", "csv", "javascript", "graphql", "sql", "jwt", "sh", "diff", "patch",
        "pem-file", "www-form-urlencoded",
    ];
    is_kind(media_type, "text")
        || is_json(media_type)
        || is_stream(media_type)
        || has_syntax(media_type, TEXTUAL)
}

/// The first type in a list that is not a range.
pub fn first_concrete(list: &str) -> Option<&str> {
    list.split(',').map(str::trim).find(|one| !one.is_empty() && !one.contains('*'))
}

/// Whether a list of types and ranges, or no list at all, takes this type.
pub fn allows(list: &str, media_type: &str) -> bool {
    list.is_empty()
        || list.split(',').map(essence).any(|range| match range.strip_suffix("/*") {
            Some(kind) => kind == "*" || is_kind(media_type, kind),
            None => range.eq_ignore_ascii_case(media_type),
        })
}
