//! What a custom API must satisfy to be saved.

use std::collections::HashSet;

use serde_json::json;

use super::body::Body;
use super::settings::{CustomApi, Source, Type, Variable};
use super::template;
use crate::connectors::Auth;
use crate::error::{Error, Result};
use crate::outbound::Guard;
use crate::placeholders;
use crate::text::{cut, suits_tool_name};

const LONGEST_NAME: usize = 64;
const LONGEST_DESCRIPTION: usize = 4000;
const MOST_VARIABLES: usize = 100;

pub(super) fn check(api: &CustomApi, guard: &Guard) -> Result<()> {
    if !is_name(&api.name, suits_tool_name) {
        return Err(Error::invalid_field("name", "must be 1 to 64 letters, digits, `_` and `-`"));
    }
    if !(1..=LONGEST_DESCRIPTION).contains(&api.description.trim().chars().count()) {
        let rule = format!("must be 1 to {LONGEST_DESCRIPTION} characters");
        return Err(Error::invalid_field("description", rule));
    }
    let declared = check_variables(&api.variables)?;
    let request = &api.request;
    let origin = request.origin()?;
    guard.check_url(&origin).map_err(|why| Error::invalid_field("request.url", why.to_string()))?;
    request.auth.check_for_api("request.auth", guard)?;
    if request.auth.is_oauth() && json!(request.auth).to_string().contains("{{") {
        return Err(Error::invalid_field(
            "request.auth",
            "a placeholder cannot be in OAuth's settings",
        ));
    }
    request.headers.check_as_headers("request.headers")?;
    let body = Body::exact(request)?;
    if body.is_some() && request.method.is_read() {
        return Err(Error::invalid_field("request.body", "a GET or a HEAD has none"));
    }

    let (body_texts, body_names) = body.as_ref().map(Body::texts).unwrap_or_default();
    let query_names = request.url_parts().2.split('&').flat_map(|pair| pair.split('=').next());
    let in_name = "a placeholder cannot be in the name of a parameter or a member";
    let fixed = [
        ("url", Vec::from_iter(query_names), in_name),
        ("params", request.params.iter().map(|(name, _)| name).collect(), in_name),
        ("body", body_names, in_name),
        ("headers", vec![request.content_type()], "a placeholder cannot be in the Content-Type"),
    ];
    for (field, texts, rule) in fixed {
        if texts.iter().any(|text| text.contains("{{")) {
            return Err(Error::invalid_field(format!("request.{field}"), rule));
        }
    }
    check_declared("url", [request.url.as_str()], &declared)?;
    check_declared("auth", auth_texts(&request.auth), &declared)?;
    check_declared("headers", request.headers.values(), &declared)?;
    check_declared("params", request.params.values(), &declared)?;
    check_declared("body", body_texts, &declared)
}

fn is_name(name: &str, suits: fn(char) -> bool) -> bool {
    (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(suits)
}

fn is_variable_name(name: &str) -> bool {
    is_name(name, |character| suits_tool_name(character) || character == '.')
}

fn auth_texts(auth: &Auth) -> Vec<&str> {
    match auth {
        Auth::None {} | Auth::Oauth { .. } => Vec::new(),
        Auth::Bearer { token, .. } => vec![token],
        Auth::ClientCredentials { client_id, client_secret, .. } => vec![client_id, client_secret],
        Auth::Basic { username, password, .. } => vec![username, password],
        Auth::Headers { headers } => headers.values().map(String::as_str).collect(),
    }
}

fn check_declared<'a>(
    field: &str,
    texts: impl IntoIterator<Item = &'a str>,
    declared: &HashSet<&str>,
) -> Result<()> {
    let is_unknown = |name: &&str| !declared.contains(name) && !placeholders::is_known(name);
    match texts.into_iter().flat_map(template::names).find(is_unknown) {
        None => Ok(()),
        // What stands between braces in a credential may be a piece of it.
        Some(_) if field == "auth" => Err(Error::invalid_field(
            "request.auth",
            "a placeholder in it is none of the variables",
        )),
        Some(name) => Err(Error::invalid_field(
            format!("request.{field}"),
            format!("the placeholder {{{{{}}}}} is none of the variables", cut(name, LONGEST_NAME)),
        )),
    }
}

/// Their names.
fn check_variables(variables: &[Variable]) -> Result<HashSet<&str>> {
    if variables.len() > MOST_VARIABLES {
        return Err(Error::invalid_field(
            "variables",
            format!("there can be at most {MOST_VARIABLES}"),
        ));
    }
    let mut names = HashSet::new();
    for variable in variables {
        let name = variable.name.as_str();
        if !is_variable_name(name) {
            let rule = "a name must be 1 to 64 letters, digits, `_`, `.` and `-`";
            return Err(Error::invalid_field("variables", rule));
        }
        let repeated = (!names.insert(name)).then_some("is declared twice");
        if let Some(problem) = repeated.or_else(|| problem_of(variable)) {
            return Err(Error::invalid_field(format!("variables.{name}"), problem));
        }
    }
    Ok(names)
}

fn problem_of(variable: &Variable) -> Option<&'static str> {
    let Variable { kind, source, value, write_only, context, .. } = variable;
    let (is_constant, is_context) = (*source == Source::Constant, *source == Source::Context);
    let rules = [
        (is_constant && !kind.admits(value), "a constant needs a value of its type"),
        (
            !is_constant && (*write_only || !value.is_null()),
            "only a constant has a value, or is a secret",
        ),
        (is_context != context.is_some(), "`context` goes with the source `context`, and only it"),
        (
            (is_context || *write_only) && *kind != Type::String,
            "a secret, and a value of the context, is a string",
        ),
    ];
    rules.into_iter().find_map(|(is_broken, problem)| is_broken.then_some(problem))
}
