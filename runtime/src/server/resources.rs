//! Resources, each of which is a read tool's answer.

use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::{Context, Core};
use crate::access::Known;
use crate::output::Output;
use crate::tables::Resource;

pub(crate) enum ResourceError {
    NotFound,
    /// The call's error, as its result would have it.
    Failed(Output),
}

impl Core {
    /// The resources whose tools the caller may use, each with its tool's position.
    pub(crate) fn resources<'a>(
        &'a self,
        known: &Known,
    ) -> impl Iterator<Item = (&'a Resource, usize)> {
        self.api
            .resources
            .iter()
            .filter_map(|resource| Some((resource, self.usable(known, &resource.tool)?)))
    }

    pub(crate) async fn read_resource(
        self: &Arc<Self>,
        context: Context,
        uri: &str,
    ) -> Result<(&Resource, Output), ResourceError> {
        let known = Arc::clone(&context.known);
        let matches = self.resources(&known).filter_map(|(resource, position)| {
            Some((resource, position, parts(&resource.uri, uri)?))
        });
        let (resource, position, parts) =
            matches.min_by_key(|(_, _, parts)| parts.len()).ok_or(ResourceError::NotFound)?;
        let typed = |(name, text): (&str, String)| {
            let parsed = (!self.checker(position).takes_text(name))
                .then(|| serde_json::from_str(&text).ok());
            (name.to_owned(), parsed.flatten().unwrap_or(Value::String(text)))
        };
        match self.call(context, &resource.tool, parts.into_iter().map(typed).collect()).await {
            Some(output) if !output.is_error => Ok((resource, output)),
            Some(output) if output.status != Some(404) => Err(ResourceError::Failed(output)),
            _ => Err(ResourceError::NotFound),
        }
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
