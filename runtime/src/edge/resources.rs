//! Resources, each of which is a read tool's answer.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use toolsmith_engine::{Arguments, Context, Output};
use toolsmith_tables::Resource;

pub(super) enum ResourceError {
    NotFound,
    /// The call's error, as its result would have it.
    Failed(Box<Output>),
}

pub(super) async fn read<'a>(
    context: &'a Context,
    uri: &str,
) -> Result<(&'a Resource, Output), ResourceError> {
    let matches = context
        .view()
        .resources()
        .filter_map(|(resource, tool)| Some((resource, tool, parts(&resource.uri, uri)?)));
    let (resource, tool, parts) =
        matches.min_by_key(|(_, _, parts)| parts.len()).ok_or(ResourceError::NotFound)?;
    let mut arguments = Arguments::new();
    for (name, text) in parts {
        let parsed = (!tool.takes_text(name)).then(|| serde_json::from_str(&text).ok());
        arguments.insert(name, &parsed.flatten().unwrap_or(Value::String(text)));
    }
    let output = context.clone().call_tool(tool, arguments).await.into_result();
    match (output.is_error, output.status) {
        (false, _) => Ok((resource, output)),
        (true, Some(404)) => Err(ResourceError::NotFound),
        (true, _) => Err(ResourceError::Failed(Box::new(output))),
    }
}

/// The value of each `{part}`, if `uri` fits the template. A value holds no `/`.
fn parts<'t>(mut template: &'t str, mut uri: &str) -> Option<Vec<(&'t str, String)>> {
    let mut found = Vec::new();
    while let Some((literal, rest)) = template.split_once('{') {
        let (name, rest) = rest.split_once('}')?;
        uri = uri.strip_prefix(literal)?;
        let end = match rest.split_once('{') {
            Some((next_literal, _)) => uri.find(next_literal)?,
            None => uri.strip_suffix(rest)?.len(),
        };
        let (value, after) = uri.split_at(end);
        if value.is_empty() || value.contains('/') {
            return None;
        }
        found.push((name, percent_decode_str(value).decode_utf8().ok()?.into_owned()));
        (template, uri) = (rest, after);
    }
    (template == uri).then_some(found)
}

#[cfg(test)]
mod tests {
    use super::parts;

    #[test]
    fn a_template_gives_its_decoded_parts() {
        let template = "app://{team}/files/{name}.json";
        assert_eq!(
            parts(template, "app://a%2Fb/files/x.y.json"),
            Some(vec![("team", "a/b".into()), ("name", "x.y".into())])
        );
        assert_eq!(parts(template, "app://a/files/x/y.json"), None);
        assert_eq!(parts(template, "app:///files/x.json"), None);
        assert_eq!(parts("app://all", "app://all"), Some(vec![]));
    }
}
