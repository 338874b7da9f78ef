//! From a tool's checked arguments to the HTTP request that its operation describes.

mod body;
mod empty;
mod escape;
mod file;
mod headers;
mod multipart;
mod path;
mod scalar;
mod style;
mod xml;

use std::borrow::Cow;

use bytes::Bytes;
use http::Method;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

pub(crate) use escape::Escape;
use style::Pairs;
use toolsmith_engine::json::Raw;
use toolsmith_engine::{Arguments, Credential, Refusal};
use toolsmith_tables::{CredentialPlace, Location, Operation, Parameter, Source, Style};

pub(crate) const USER_AGENT: HeaderValue =
    HeaderValue::from_static(concat!("toolsmith/", env!("CARGO_PKG_VERSION")));

/// A request for the API. It holds the credential, so it has no `Debug`.
#[derive(Clone)]
pub(crate) struct ApiRequest {
    pub method: Method,
    pub url: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl ApiRequest {
    pub(crate) fn into_http(self) -> Result<http::Request<Vec<u8>>, Refusal> {
        let mut request = http::Request::new(self.body.into());
        *request.method_mut() = self.method;
        *request.uri_mut() =
            self.url.parse().map_err(|_| Refusal::invalid("The URL is too long."))?;
        *request.headers_mut() = self.headers;
        Ok(request)
    }

    /// Some servers answer 411 to these methods unless they state a length.
    pub(crate) fn state_empty_body(&mut self) {
        if self.body.is_empty() && matches!(self.method, Method::POST | Method::PUT | Method::PATCH)
        {
            self.headers.insert(header::CONTENT_LENGTH, HeaderValue::from_static("0"));
        }
    }
}

/// Everything that can fill a request.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub arguments: &'a Arguments,
    pub pins: &'a Arguments,
    /// The call changes nothing.
    pub is_read: bool,
    /// The request is signed for S3, so its path names a bucket and a key.
    pub has_object_keys: bool,
    /// They win over a forwarded header and over an argument.
    pub fixed_headers: &'a HeaderMap,
    /// It fills the parameters that carry it. `credentials` puts it in any other place.
    pub credential: Option<&'a Credential>,
    pub place: &'a CredentialPlace,
}

impl<'a> Inputs<'a> {
    /// The JSON text that fills a parameter.
    fn value(&self, parameter: &'a Parameter) -> Option<Cow<'a, str>> {
        let given = |values: &'a Arguments| values.get(parameter.key()).map(|value| value.0);
        match parameter.source {
            Source::Argument => {
                let fallback = || parameter.fallback.0.get().map(str::trim);
                given(self.arguments).or_else(fallback).map(Into::into)
            }
            Source::Pin => given(self.pins).map(Into::into),
            Source::Credential => {
                self.credential.map(|held| Value::from(held.secret()).to_string().into())
            }
        }
    }

    /// Refuses an object whose members would be spread over a name that the server fills.
    fn guard_spread(
        &self,
        siblings: &[Parameter],
        parameter: &Parameter,
        value: Raw<'_>,
    ) -> Result<(), Refusal> {
        if !value.is_object() || parameter.style == Style::DeepObject {
            return Ok(());
        }
        let filled = siblings.iter().filter(|other| other.source != Source::Argument);
        let mut taken = filled.map(|other| other.name.as_str()).chain(self.place.name.get());
        match taken.find(|name| value.get(name).is_some()) {
            Some(name) => {
                Err(refuse(parameter, &format!("cannot hold `{name}`, which the server sets")))
            }
            None => Ok(()),
        }
    }
}

/// A `content` parameter is one string, in its media type. Any other keeps its value.
fn serialised<'a>(parameter: &Parameter, value: Cow<'a, str>) -> Cow<'a, str> {
    match parameter.media_type.get().filter(|_| parameter.location != Location::QueryString) {
        Some(media_type) => {
            Value::from(scalar::in_media_type(media_type, Raw(&value))).to_string().into()
        }
        None => value,
    }
}

/// The request of an operation that a program has put together itself, with no credential. `is_read`
/// says that the call changes nothing.
pub fn encode(
    operation: &Operation,
    base_url: &str,
    arguments: &Arguments,
    is_read: bool,
) -> Result<http::Request<Vec<u8>>, Refusal> {
    let inputs = Inputs {
        arguments,
        pins: &Arguments::new(),
        is_read,
        has_object_keys: false,
        fixed_headers: &HeaderMap::new(),
        credential: None,
        place: &CredentialPlace::EMPTY,
    };
    request(operation, base_url, HeaderMap::new(), inputs)?.into_http()
}

/// Builds the request on top of `headers`, the forwarded ones.
pub(crate) fn request(
    operation: &Operation,
    base_url: &str,
    mut headers: HeaderMap,
    inputs: Inputs<'_>,
) -> Result<ApiRequest, Refusal> {
    let method = Method::from_bytes(operation.method.as_bytes())
        .map_err(|_| Refusal::invalid(format!("`{}` is not an HTTP method.", operation.method)))?;
    let route = operation.route.get().unwrap_or(&operation.path);
    let (template, fixed_query) = route.split_once(['?']).unwrap_or((route, ""));
    let mut url = String::with_capacity(base_url.len() + route.len() + 64);
    url.push_str(base_url);
    path::fill(&mut url, template, operation, inputs)?;
    let mut query = Joined::new("&");
    if !fixed_query.is_empty() {
        path::fill_query(&mut query.text, fixed_query, operation, inputs)?;
    }
    let mut cookies = Joined::new("; ");
    for (name, value) in inputs.fixed_headers {
        headers.insert(name, value.clone());
    }

    for parameter in operation.parameters.iter() {
        let Some(value) = inputs.value(parameter) else { continue };
        let value = serialised(parameter, value);
        let value = Raw(&value);
        // In a path any other empty value is refused for what it would do to the route.
        if parameter.location != Location::QueryString
            && (parameter.location != Location::Path || value.is_object())
        {
            empty::guard(parameter, value, inputs)?;
        }
        match parameter.location {
            Location::Path => {}
            Location::Query => {
                inputs.guard_spread(&operation.parameters, parameter, value)?;
                let escape =
                    if parameter.allow_reserved { Escape::KeepReserved } else { Escape::All };
                let mut add = |name: &str, text: &str| query.pair(name, text);
                Pairs::new(escape, &mut add).write(parameter, value)?;
            }
            Location::QueryString => {
                inputs.guard_spread(&operation.parameters, parameter, value)?;
                query.push(&body::query_string(parameter, value, inputs)?);
            }
            Location::Header => headers::set(&mut headers, parameter, value, inputs)?,
            Location::Cookie => {
                inputs.guard_spread(&operation.parameters, parameter, value)?;
                headers::add_cookies(&mut cookies, parameter, value)?;
            }
        }
    }
    if !query.text.is_empty() {
        url.push('?');
        url.push_str(&query.text);
    }
    if !cookies.text.is_empty() {
        if let Some(earlier) = headers.get(header::COOKIE).and_then(|value| value.to_str().ok()) {
            cookies.push(earlier);
        }
        headers.insert(header::COOKIE, secret_header(&cookies.text)?);
    }
    if let Some(accept) =
        operation.accept.get().and_then(|accept| HeaderValue::from_str(accept).ok())
    {
        set_default(&mut headers, header::ACCEPT, accept);
    }

    let content =
        operation.body.as_ref().map(|body| body::encode(body, inputs)).transpose()?.flatten();
    let body = match content {
        Some(content) => {
            let media_type = HeaderValue::from_str(&content.media_type)
                .map_err(|_| Refusal::invalid("The operation's media type cannot be a header."))?;
            headers.insert(header::CONTENT_TYPE, media_type);
            content.bytes
        }
        None => Bytes::new(),
    };
    set_default(&mut headers, header::USER_AGENT, USER_AGENT);
    let mut request = ApiRequest { method, url, headers, body };
    request.state_empty_body();
    Ok(request)
}

/// Whether the HTTP client alone decides this header, since it frames or routes the request.
pub fn is_framing(name: &HeaderName) -> bool {
    use header::{
        ACCEPT_ENCODING, CONNECTION, CONTENT_LENGTH, EXPECT, HOST, TE, TRANSFER_ENCODING, UPGRADE,
    };
    [ACCEPT_ENCODING, CONNECTION, CONTENT_LENGTH, EXPECT, HOST, TE, TRANSFER_ENCODING, UPGRADE]
        .contains(name)
}

/// Adds a header that the request does not have yet.
fn set_default(headers: &mut HeaderMap, name: HeaderName, value: HeaderValue) {
    if !headers.contains_key(&name) {
        headers.append(name, value);
    }
}

fn secret_header(text: &str) -> Result<HeaderValue, Refusal> {
    let mut value = HeaderValue::from_str(text).map_err(|_| {
        Refusal::invalid("A header cannot hold a line break or a control character.")
    })?;
    value.set_sensitive(true);
    Ok(value)
}

#[cold]
fn refuse(parameter: &Parameter, problem: &str) -> Refusal {
    Refusal::invalid(format!("`{}` {problem}.", parameter.key()))
}

/// Pieces with a separator between them: a query string, a form or a Cookie header.
struct Joined {
    text: String,
    separator: &'static str,
}

impl Joined {
    fn new(separator: &'static str) -> Self {
        Self { text: String::new(), separator }
    }

    fn push(&mut self, piece: &str) {
        if !self.text.is_empty() && !piece.is_empty() {
            self.text.push_str(self.separator);
        }
        self.text.push_str(piece);
    }

    fn pair(&mut self, name: &str, value: &str) {
        if !self.text.is_empty() {
            self.text.push_str(self.separator);
        }
        self.text.extend([name, "=", value]);
    }
}
