//! Lowers a call of a custom API to an operation's row, which the runtime then encodes as it does an
//! app's. So the same rules keep a value in its place.

use axum::http::Request as HttpRequest;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};
use toolsmith_runtime::tables::{self, BodyFormat, Location, Operation, Parameter};
use toolsmith_runtime::{Refusal, outbound};

use super::body::{Body, fill_json};
use super::settings::{CustomApi, Request, Source};
use super::template::{fill, is_absent, sole_name, text_of};
use crate::connectors::auth::parse_header;
use crate::connectors::{Arguments, Auth, Pairs};
use crate::error::{Error, Result};
use crate::placeholders::Values;
use crate::secrets::REDACTED;
use crate::text::pieces;

/// What an author may type in a URL, and a request cannot carry.
const NOT_IN_URLS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');
/// The argument that is the whole body. No variable can have this name.
const BODY: &str = "the body";

/// The request of one call, and its credential with the placeholders filled.
pub(super) fn request(
    api: &CustomApi,
    caller: Values<'_>,
    given: &Arguments,
) -> Result<(HttpRequest<Vec<u8>>, Auth), Refusal> {
    let (request, values) = (&api.request, &values(api, caller, given)?);
    let mut lowering = Lowering { values, arguments: toolsmith_runtime::Arguments::new() };
    let operation = lowering.operation(request)?;
    let origin = request.origin()?.origin().ascii_serialization();
    let mut encoded =
        outbound::encode(&operation, &origin, &lowering.arguments, request.method.is_read())?;

    let auth = fill_auth(&request.auth, values);
    let plain: Pairs = fill_headers(request.headers.iter(), values).collect();
    for (name, value) in plain.joined().into_iter().chain(auth.headers()) {
        let (name, value) = parse_header("variables", &name, &value)?;
        encoded.headers_mut().insert(name, value);
    }
    Ok((encoded, auth))
}

/// Gathers the arguments of the operation that it makes.
struct Lowering<'a> {
    values: &'a Arguments,
    arguments: toolsmith_runtime::Arguments,
}

impl Lowering<'_> {
    fn operation(&mut self, request: &Request) -> Result<Operation> {
        let (_, path, query) = request.url_parts();
        let is_kept = |pair: &&str| match pair.split_once('=') {
            Some((_, value)) => !is_absent(value, self.values),
            None => !pair.is_empty(),
        };
        let query = query.split('&').filter(is_kept).collect::<Vec<_>>().join("&");
        let (mut route, mut parameters) = (String::new(), Vec::new());
        for (literal, name) in
            pieces(&format!("/{}?{query}", path.strip_prefix('/').unwrap_or(path)))
        {
            route.push_str(&escape_literal(&literal));
            let Some(name) = name else { break };
            route.extend(["{", &name, "}"]);
            let text = self.values.get(&name).map(text_of).unwrap_or_default();
            self.arguments.insert(&name, &text.into());
            parameters.push(Parameter {
                name: name.into(),
                location: Location::Path,
                ..Parameter::EMPTY
            });
        }
        for (at, (name, template)) in request.params.iter().enumerate() {
            parameters.extend(self.pair(format!("parameter {at}"), name, &template.into()));
        }
        Ok(Operation {
            method: request.method.as_str().into(),
            path: route.into(),
            parameters: parameters.into(),
            body: Body::exact(request)?.and_then(|body| self.body(request, body)),
            ..Operation::EMPTY
        })
    }

    /// Nothing, if the whole body is a variable that has no value.
    fn body(&mut self, request: &Request, body: Body) -> Option<tables::Body> {
        let media_type = request.content_type().into();
        let row = tables::Body { media_type, required: true, ..tables::Body::EMPTY };
        let (format, whole) = match body {
            Body::Json(template) => (BodyFormat::Json, fill_json(&template, self.values)?),
            Body::Text(text, escape) => (BodyFormat::Text, fill(&text, self.values, escape).into()),
            Body::Form(fields) => {
                let members = fields.iter().filter_map(|(name, template)| {
                    self.pair(format!("field {name}"), name, template)
                });
                return Some(tables::Body {
                    format: BodyFormat::Form,
                    members: members.collect(),
                    ..row
                });
            }
        };
        self.arguments.insert(BODY, &whole);
        Some(tables::Body { format, argument: BODY.into(), ..row })
    }

    /// A name of a query or a form. It is repeated for each item of a list, and left out if its
    /// variable has no value. `key` is the argument's name, unless it is just one variable.
    fn pair(&mut self, key: String, name: &str, template: &Value) -> Option<Parameter> {
        let mut texts: Vec<Value> = Vec::new();
        for item in template.as_array().map_or(std::slice::from_ref(template), Vec::as_slice) {
            let item = text_of(item);
            match sole_name(&item).map(|variable| self.values.get(variable)) {
                Some(None) => {}
                Some(Some(Value::Array(list))) => {
                    texts.extend(list.iter().map(|one| text_of(one).into()))
                }
                _ => texts.push(fill(&item, self.values, str::to_owned).into()),
            }
        }
        let key = match template.as_str().and_then(sole_name) {
            // The runtime judges whether an empty list may be left out.
            Some(variable) if self.values.contains_key(variable) => format!("{{{{{variable}}}}}"),
            _ if texts.is_empty() => return None,
            _ => key,
        };
        self.arguments.insert(&key, &texts.into());
        Some(Parameter { name: name.into(), argument: key.into(), ..Parameter::EMPTY })
    }
}

/// An escape stays. Any other `%` is escaped, so that no value can complete one.
fn escape_literal(literal: &str) -> String {
    let mut escaped = String::new();
    for (at, part) in literal.split('%').enumerate() {
        let is_escape =
            part.get(..2).is_some_and(|hex| hex.bytes().all(|one| one.is_ascii_hexdigit()));
        if at > 0 {
            escaped.push_str(if is_escape { "%" } else { "%25" });
        }
        escaped.extend(utf8_percent_encode(part, NOT_IN_URLS));
    }
    escaped
}

/// The value of every variable that has one, and of the caller's placeholders.
fn values(api: &CustomApi, caller: Values<'_>, given: &Arguments) -> Result<Arguments, Refusal> {
    if let Some(name) = given.keys().find(|name| api.ai_variables().all(|one| one.name != **name)) {
        return Err(Error::invalid(format!("`{name}` is not one of the `ai` variables")).into());
    }
    let mut values = Arguments::new();
    for name in api.undeclared_placeholders() {
        let value = caller.get(&name)?;
        values.extend(value.map(|value| (name, value.into())));
    }
    for variable in &api.variables {
        let name = &variable.name;
        let value = match (variable.source, variable.context) {
            (Source::Ai, _) => given.get(name).cloned().unwrap_or_default(),
            (_, Some(key)) => json!(caller.get(&text_of(&json!(key)))?),
            (_, None) => variable.value.clone(),
        };
        match value {
            Value::Null if api.requires(variable) => {
                return Err(Error::invalid(format!("`{name}` is required")).into());
            }
            Value::Null => {}
            // A dry run shows a secret number as any other secret.
            value if variable.kind.admits(&value) || variable.value == REDACTED => {
                values.insert(name.clone(), value);
            }
            _ => {
                let kind = json!(variable.kind);
                return Err(Error::invalid(format!("`{name}` must have the type {kind}")).into());
            }
        }
    }
    Ok(values)
}

fn fill_headers<'a>(
    headers: impl Iterator<Item = (&'a str, &'a str)>,
    values: &Arguments,
) -> impl Iterator<Item = (String, String)> {
    let present = headers.filter(|(_, value)| !is_absent(value, values));
    present.map(|(name, value)| {
        // A semicolon would add a cookie.
        let encode =
            if name.eq_ignore_ascii_case("cookie") { escape_cookie } else { str::to_owned };
        (name.to_owned(), fill(value, values, encode))
    })
}

fn escape_cookie(text: &str) -> String {
    text.replace(';', "%3B")
}

fn fill_auth(auth: &Auth, values: &Arguments) -> Auth {
    let text = |template: &str| fill(template, values, str::to_owned);
    match auth {
        &Auth::Bearer { ref token, personal } => Auth::Bearer { token: text(token), personal },
        &Auth::Basic { ref username, ref password, personal } => {
            Auth::Basic { username: text(username), password: text(password), personal }
        }
        Auth::Headers { headers } => {
            let headers = headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
            Auth::Headers { headers: fill_headers(headers, values).collect() }
        }
        Auth::ClientCredentials { .. } => {
            let mut filled = auth.clone();
            if let Auth::ClientCredentials { client_id, client_secret, .. } = &mut filled {
                (*client_id, *client_secret) = (text(client_id), text(client_secret));
            }
            filled
        }
        Auth::None {} | Auth::Oauth { .. } => auth.clone(),
    }
}
