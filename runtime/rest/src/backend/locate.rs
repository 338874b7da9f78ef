//! Finds the read whose request a URL is, as when a 202 says where to ask. The URL itself is never
//! fetched.

use std::cmp::Reverse;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::Deployment;
use super::links::route;
use toolsmith_engine::{Arguments, Context, REDACTED, Tool};
use toolsmith_tables::{Effect, Location, Operation, Parameter, Slashes, Source, Style};

/// A route's `{name}`, and the escaped text that a path has in its place.
type Filled<'a> = (&'a Parameter, &'a str);

/// One of the caller's reads, with the arguments for which it asks for this URL.
pub(super) fn read_at(api: &Deployment, context: &Context, url: &Url) -> Option<(Tool, Arguments)> {
    let gets = api.rows.iter().enumerate().filter(|(_, row)| &*row.operation.method == "GET");
    let fitting = gets.filter_map(|(position, row)| {
        let operation = &row.operation;
        let base = Url::parse(api.servers.of(operation)).ok();
        let base = base.filter(|base| base.origin() == url.origin())?;
        let path = url.path().strip_prefix(base.path().trim_end_matches('/'))?;
        let template = operation.route.get().unwrap_or(&operation.path).split('?').next()?;
        let values = fit(operation, template.trim_end_matches('/'), path.trim_end_matches('/'))?;
        Some((position, values))
    });
    // A router takes the route that spells out most of the path, whether or not the caller has it.
    let (position, values) = fitting.min_by_key(|(position, values)| {
        let length: usize = values.iter().map(|(_, text)| text.len()).sum();
        (length, Reverse(context.tool_for(api.routes.id_of(*position)).is_some()))
    })?;
    let tool = context.tool_for(api.routes.id_of(position));
    let tool = tool.filter(|tool| tool.effect() == Effect::Read)?;
    let operation = &api.rows[position].operation;
    let arguments = tool.validate(arguments_of(tool, operation, &values, url)?).ok()?;
    // A pin may fill the path with another value than the URL has.
    let asked = tool.url_of(context, &arguments).filter(|asked| route(asked) == route(url))?;
    let base = Url::parse(api.servers.of(operation)).ok()?;
    let base = base.as_str().trim_end_matches('/');
    api.routes.check(position, context, Effect::Read, base, asked.as_str()).ok()?;
    Some((tool.clone(), arguments))
}

/// The values with which a route gives this path. Each ends where the route's next text first comes,
/// or for one that may hold slashes where it last does.
fn fit<'a>(operation: &'a Operation, template: &str, path: &'a str) -> Option<Vec<Filled<'a>>> {
    let mut pieces = template.split('{');
    let (mut rest, mut values) = (path.strip_prefix(pieces.next()?)?, Vec::new());
    let mut pieces = pieces.peekable();
    while let Some(piece) = pieces.next() {
        let (name, after) = piece.split_once('}')?;
        let mut in_path = operation.parameters.iter().filter(|one| one.location == Location::Path);
        let parameter = in_path.find(|one| *one.name == *name)?;
        let spans = parameter.slashes != Slashes::Escaped;
        let value;
        (value, rest) = match pieces.peek() {
            None => (rest.strip_suffix(after)?, ""),
            Some(_) if spans => rest.rsplit_once(after)?,
            Some(_) => rest.split_once(after)?,
        };
        if value.is_empty() || !spans && value.contains('/') {
            return None;
        }
        values.push((parameter, value));
    }
    rest.is_empty().then_some(values)
}

/// The path's values and the declared query's, as text, which the tool's check converts.
fn arguments_of(
    tool: &Tool,
    operation: &Operation,
    path: &[Filled<'_>],
    url: &Url,
) -> Option<Arguments> {
    // The tool's holder may have a pin on an argument, which then has left its schema.
    let schema = tool.input_schema();
    let is_open = |one: &Parameter| {
        one.source == Source::Argument && schema["properties"].get(one.key()).is_some()
    };
    let mut arguments = Arguments::new();
    for (parameter, escaped) in path.iter().filter(|(parameter, _)| is_open(parameter)) {
        let text = percent_decode_str(escaped).decode_utf8().ok()?;
        arguments.insert(parameter.key(), &text.into());
    }
    let in_query = operation.parameters.iter().filter(|one| one.location == Location::Query);
    for parameter in in_query.filter(|parameter| is_open(parameter)) {
        let given = url.query_pairs().filter(|(name, _)| **name == *parameter.name);
        let given: Vec<_> = given.map(|(_, value)| value).collect();
        let is_joined = parameter.style != Style::Plain && !parameter.explode;
        let value: Value = match &given[..] {
            [] => continue,
            [only] if !tool.needs_list(parameter.key()) => only.as_ref().into(),
            [joined] if is_joined => joined.split(delimiter(parameter.style)).collect(),
            items => items.iter().map(|item| item.as_ref()).collect(),
        };
        arguments.insert(parameter.key(), &value);
    }
    let has_lost_a_value = arguments.iter().any(|(_, value)| value.contains(REDACTED));
    (!has_lost_a_value).then_some(arguments)
}

fn delimiter(style: Style) -> char {
    match style {
        Style::SpaceDelimited => ' ',
        Style::PipeDelimited => '|',
        Style::TabDelimited => '\t',
        _ => ',',
    }
}
