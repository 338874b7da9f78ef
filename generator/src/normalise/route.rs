//! Makes a request target of a path key, and makes the parameters agree with it.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use regex::Regex;

use super::parameters::Restated;
use crate::diagnostic::Diagnostic;
use crate::load::Site;

/// What a path key may hold and a URL may not. `%` is taken to start an escape already.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// `{name}`, which may hold one more pair of braces, as `{id:[0-9]{4}}` does; or `{{name}}`.
static TEMPLATE: LazyLock<Result<Regex, regex::Error>> =
    LazyLock::new(|| Regex::new(r"\{\{([^{}]+)\}\}|\{((?:[^{}]|\{[^{}]*\})+)\}"));

/// A stretch of a path key.
enum Piece<'a> {
    Literal(&'a str),
    Template(&'a str),
}

pub(super) fn read(
    key: &str,
    parameters: &mut Vec<Restated>,
    site: &Site<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<String, Diagnostic> {
    let mut warn = |message: String| warnings.push(site.problem(message));
    let (path, query) = split(key.trim());
    let mut route = String::new();
    if !path.starts_with('/') {
        warn("a path does not start with a slash, and is given one".into());
        route.push('/');
    }
    let mut used = Vec::new();
    for piece in pieces(path) {
        match piece {
            Piece::Literal(text) => route.extend(utf8_percent_encode(text, ESCAPED)),
            // RFC 6570's `{?a,b}` only repeats the query parameters.
            Piece::Template(inner) if inner.starts_with(['?', '&']) => {}
            Piece::Template(inner) => {
                let name = bind(inner, parameters, &mut warn);
                route.push_str(&format!("{{{name}}}"));
                used.push(name);
            }
        }
    }
    let is_dots = |segment| matches!(&*percent_decode_str(segment).decode_utf8_lossy(), "." | "..");
    if route.split('/').any(is_dots) {
        return Err(site.problem("the path has a `.` or `..` segment, which a URL cannot keep"));
    }
    let fixed: Vec<_> =
        query.split('&').filter_map(|pair| fixed_pair(pair, parameters, &used)).collect();
    if !fixed.is_empty() {
        route = format!("{route}?{}", fixed.join("&"));
    }
    parameters.retain(|parameter| {
        let stray = parameter.location == "path" && !used.contains(&parameter.name);
        if stray {
            warn(format!(
                "a path parameter is not in the path, and is left out: `{}`",
                parameter.name
            ));
        }
        !stray
    });
    Ok(route)
}

/// The path and the query of a key, without its fragment.
fn split(key: &str) -> (&str, &str) {
    let target = key.split('#').next().unwrap_or(key);
    let mut depth = 0_usize;
    let starts_query = |character| {
        match character {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == '?' && depth == 0
    };
    target.split_once(starts_query).unwrap_or((target, ""))
}

fn pieces(path: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut end = 0;
    for found in TEMPLATE.iter().flat_map(|template| template.captures_iter(path)) {
        let (Some(whole), Some(inner)) = (found.get(0), found.get(1).or(found.get(2))) else {
            continue;
        };
        pieces.extend(path.get(end..whole.start()).map(Piece::Literal));
        pieces.push(Piece::Template(inner.as_str()));
        end = whole.end();
    }
    pieces.extend(path.get(end..).map(Piece::Literal));
    pieces
}

/// The name of the path parameter that fills a template, which is declared here if need be.
fn bind(template: &str, parameters: &mut Vec<Restated>, warn: &mut impl FnMut(String)) -> String {
    // Routers add to the name: `{+path}`, `{path*}`, `{name=shelves/*}`, `{id:[0-9]+}`.
    let (head, rule) = template.split_once(['=', ':']).unwrap_or((template, ""));
    let bare = head.trim().trim_matches(['+', '*', '{', '}']);
    let spans_segments = head.contains(['+', '*'])
        || ["/*", "**", ".*", ".+"].iter().any(|sign| rule.contains(sign));
    let find = |matches: &dyn Fn(&str) -> bool| {
        parameters.iter().position(|one| one.location == "path" && matches(&one.name))
    };
    let declared = find(&|name| name == template)
        .or_else(|| find(&|name| name == bare))
        .or_else(|| find(&|name| name.eq_ignore_ascii_case(bare)));
    let name = if bare.is_empty() { "path" } else { bare };
    if declared.is_none() {
        warn(format!("a path parameter is not declared, and is taken for a string: `{name}`"));
        parameters.push(Restated::undeclared(name));
    }
    let position = declared.unwrap_or(parameters.len() - 1);
    parameters.get_mut(position).map_or_else(String::new, |parameter| {
        parameter.beyond.allow_reserved |= spans_segments;
        parameter.name = parameter.name.replace(['{', '}', '?', '/'], "_");
        parameter.name.clone()
    })
}

/// A pair of the key's own query, unless a parameter sends it.
fn fixed_pair(pair: &str, parameters: &mut Vec<Restated>, in_path: &[String]) -> Option<String> {
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let in_query = |one: &Restated| one.location == "query" && one.name == key;
    if let Some(name) = value.strip_prefix('{').and_then(|value| value.strip_suffix('}')) {
        let fills = |one: &Restated| {
            one.name == name
                && (one.location == "query"
                    || one.location == "path" && !in_path.contains(&one.name))
        };
        let known = parameters.iter().position(in_query).or(parameters.iter().position(fills));
        if known.is_none() {
            parameters.push(Restated::undeclared(name));
        }
        let position = known.unwrap_or(parameters.len() - 1);
        let parameter = parameters.get_mut(position)?;
        parameter.location = "query";
        parameter.beyond.wire_name = Some(key.into());
        return None;
    }
    // The key has settled it, so it is nothing to ask a model for.
    parameters.retain(|one| !in_query(one) || value.is_empty() && pair != key);
    let is_blank = pair.is_empty() || parameters.iter().any(in_query);
    (!is_blank).then(|| utf8_percent_encode(pair, ESCAPED).to_string())
}
