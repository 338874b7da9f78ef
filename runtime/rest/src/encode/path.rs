//! Fills a route's `{name}` parts, so that no value can lead to another operation.

use std::borrow::Cow;

use percent_encoding::percent_decode;

use super::{Escape, Inputs, refuse, serialised, style};
use toolsmith_engine::Refusal;
use toolsmith_engine::json::Raw;
use toolsmith_tables::{Location, Operation, Parameter, Slashes};

const MAX_DECODINGS: usize = 4;
const NOT_EMPTY: &str = "is part of the path, so it cannot be empty or have an empty segment";
const NO_DOTS: &str = "is part of the path, so no segment of it can be `.` or `..`";

/// A `{name}` of a route.
struct Slot<'t> {
    parameter: &'t Parameter,
    follows_slash: bool,
    /// It is within OData's quotes, as in `/Tenants('{key}')`.
    is_quoted: bool,
}

/// Appends the path to `url`.
pub(super) fn fill(
    url: &mut String,
    template: &str,
    operation: &Operation,
    inputs: Inputs<'_>,
) -> Result<(), Refusal> {
    let start = url.len();
    let mut suspect = None;
    substitute(url, template, operation, |url, slot| {
        let parameter = slot.parameter;
        // S3 signs a key with its slashes as they are, and `photos/` is a key too.
        let is_key = inputs.has_object_keys && !parameter.name.to_lowercase().contains("bucket");
        let escape = match parameter.slashes {
            _ if is_key => Escape::KeepSlashes,
            _ if parameter.allow_reserved => Escape::ReservedInPath,
            Slashes::Escaped => Escape::All,
            Slashes::Kept | Slashes::Rooted => Escape::KeepSlashes,
        };
        let at = url.len();
        expand(url, &slot, inputs, escape)?;
        let text = &url[at..];
        if !text.is_empty() && !text.contains(['.', '%', '/']) {
            return Ok(());
        }
        let rootless = text.strip_prefix('/').filter(|_| parameter.slashes == Slashes::Rooted);
        let may_be_empty = if text.is_empty() { slot.is_quoted } else { is_key };
        if segments(rootless.unwrap_or(text)).any(<[u8]>::is_empty) && !may_be_empty {
            // A value that is itself a path is empty for the root, which `%2F` often names too.
            let may_mean_root = text.is_empty()
                && matches!(escape, Escape::All)
                && parameter.name.to_lowercase().ends_with("path")
                && (inputs.is_read || &*operation.method == "POST");
            let advice = if may_mean_root { r#". For the root, try "/""# } else { "" };
            return Err(refuse(parameter, &format!("{NOT_EMPTY}{advice}")));
        }
        if segments(text).any(hides_dotted_path) {
            return Err(refuse(parameter, NO_DOTS));
        }
        if !text.is_empty() {
            let is_culprit = has_dot_segment(&decoded(text.as_bytes()));
            suspect = suspect.filter(|_| !is_culprit).or(Some(parameter));
        }
        if rootless.is_some() && slot.follows_slash {
            url.remove(at);
        }
        Ok(())
    })?;
    // Judged on the whole path: `{a}{b}` can make `..`, and `v{a}` cannot. Resolved, such a segment
    // would turn deleting a file into deleting its folder. Many proxies decode a path first.
    match suspect {
        Some(parameter) if has_dot_segment(&decoded(&url.as_bytes()[start..])) => {
            Err(refuse(parameter, NO_DOTS))
        }
        _ => Ok(()),
    }
}

/// Appends the `?query` of a path key, which may have `{name}` parts too.
#[cold]
pub(super) fn fill_query(
    query: &mut String,
    template: &str,
    operation: &Operation,
    inputs: Inputs<'_>,
) -> Result<(), Refusal> {
    substitute(query, template, operation, |query, slot| expand(query, &slot, inputs, Escape::All))
}

fn segments(path: &str) -> impl Iterator<Item = &[u8]> {
    path.as_bytes().split(|&byte| byte == b'/')
}

fn decoded(escaped: &[u8]) -> Cow<'_, [u8]> {
    percent_decode(escaped).into()
}

fn is_separator(byte: &u8) -> bool {
    matches!(byte, b'/' | b'\\')
}

fn has_dot_segment(path: &[u8]) -> bool {
    path.split(is_separator).any(is_dots)
}

/// Whether one escaped segment is a path with a dot segment, once each hop on the way has decoded it.
/// A lone `%2e%2e` is no path: it is a name, and goes with its `%` escaped.
fn hides_dotted_path(segment: &[u8]) -> bool {
    let mut path = Cow::Borrowed(segment);
    for _ in 0..MAX_DECODINGS {
        let Cow::Owned(again) = decoded(&path) else { break };
        path = again.into();
    }
    path.iter().any(is_separator) && has_dot_segment(&path)
}

/// Java's servers read `..;x` as `..`, and once decoded a `?`, a `#` or a NUL ends a path. Others
/// drop white space.
fn is_dots(segment: &[u8]) -> bool {
    let name = segment.iter().take_while(|byte| !matches!(byte, b';' | b'?' | b'#' | 0));
    let mut name = name.filter(|byte| !byte.is_ascii_whitespace());
    matches!([name.next(), name.next(), name.next()], [Some(b'.'), Some(b'.') | None, None])
}

fn expand(
    out: &mut String,
    slot: &Slot<'_>,
    inputs: Inputs<'_>,
    escape: Escape,
) -> Result<(), Refusal> {
    let parameter = slot.parameter;
    let value = inputs.value(parameter).filter(|value| !Raw(value).is_null());
    let value =
        value.ok_or_else(|| refuse(parameter, "is part of the path, so it needs a value"))?;
    let value = serialised(parameter, value);
    let text = style::expand(parameter, Raw(&value), escape)?;
    match slot.is_quoted {
        // An apostrophe would end the literal, and the rest would be read as OData.
        true => out.push_str(&text.replace('\'', "''").replace("%27", "%27%27")),
        false => out.push_str(&text),
    }
    Ok(())
}

fn substitute<'t>(
    out: &mut String,
    template: &str,
    operation: &'t Operation,
    mut append: impl FnMut(&mut String, Slot<'t>) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    let has_quotes = template.bytes().any(|byte| matches!(byte, b'\'' | b'%'));
    let quotes = |text: &str| match has_quotes {
        true => text.matches('\'').count() + text.matches("%27").count(),
        false => 0,
    };
    let mut opened = 0;
    let mut rest = template;
    // In a short text, an array of one character is found sooner than the character itself.
    while let Some((literal, after)) = rest.split_once(['{'])
        && let Some((name, tail)) = after.split_once(['}'])
    {
        let mut in_path = operation.parameters.iter().filter(|one| one.location == Location::Path);
        let parameter = in_path.find(|one| *one.name == *name);
        let parameter = parameter
            .ok_or_else(|| Refusal::invalid(format!("Nothing fills `{{{name}}}` in the path.")))?;
        opened += quotes(literal);
        let is_quoted = opened % 2 == 1 && quotes(tail) > 0;
        out.push_str(literal);
        append(out, Slot { parameter, follows_slash: literal.ends_with('/'), is_quoted })?;
        rest = tail;
    }
    out.push_str(rest);
    Ok(())
}
