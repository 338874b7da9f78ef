//! Parameters, cookies and the checks of a browser's request.

use std::fmt;

use http::request::Parts;
use http::{HeaderValue, StatusCode, header};
use serde_json::{Value, json};
use toolsmith_engine::Denied;
use url::{Url, form_urlencoded};

use crate::Response;
use crate::pages::Problem;

/// The most bytes of a query, a form or a registration.
pub(crate) const MOST_BYTES: usize = 16 << 10;

/// A query or a form. As OAuth asks, an empty parameter counts as omitted.
pub struct Params(Vec<(String, String)>);

impl Params {
    /// Reads a form's body of at most 16 KiB.
    pub fn of_form(body: &[u8]) -> Result<Self, Problem> {
        if body.len() > MOST_BYTES {
            let why = "The request is over the limit of 16 KiB.";
            return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "This is too long", why));
        }
        let pairs = form_urlencoded::parse(body).into_owned();
        Ok(Self(pairs.filter(|(_, value)| !value.is_empty()).collect()))
    }

    /// Reads a request's query, within the same limit.
    pub fn of_query(request: &Parts) -> Result<Self, Problem> {
        Self::of_form(request.uri.query().unwrap_or_default().as_bytes())
    }

    /// The parameter's value, if it is given exactly once.
    pub fn get(&self, name: &str) -> Option<&str> {
        let mut values = self.0.iter().filter(|(given, _)| given == name);
        values.next().filter(|_| values.next().is_none()).map(|(_, value)| value.as_str())
    }

    pub(crate) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    /// Refuses any of `names` that is given twice, since two readers might each take another value.
    pub(crate) fn check_single(&self, names: &[&str]) -> Result<(), OAuthError> {
        match names.iter().find(|name| self.all(name).count() > 1) {
            Some(name) => Err(OAuthError::new("invalid_request", format!("`{name}` is repeated."))),
            None => Ok(()),
        }
    }

    pub(crate) fn required(&self, name: &str) -> Result<&str, OAuthError> {
        let missing = || OAuthError::new("invalid_request", format!("`{name}` is missing."));
        self.get(name).ok_or_else(missing)
    }
}

/// The values may be secrets.
impl fmt::Debug for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Params").finish_non_exhaustive()
    }
}

/// One of OAuth's own errors, for a client.
#[derive(Debug)]
pub(crate) struct OAuthError {
    pub code: &'static str,
    pub description: String,
}

impl OAuthError {
    pub(crate) fn new(code: &'static str, description: impl Into<String>) -> Self {
        Self { code, description: description.into() }
    }

    pub(crate) fn into_response(self) -> Response {
        let (status, more) = match self.code {
            "invalid_client" => (401, Some((header::WWW_AUTHENTICATE, "Basic realm=\"clients\""))),
            "temporarily_unavailable" => (503, Some((header::RETRY_AFTER, "5"))),
            _ => (400, None),
        };
        let body = json!({"error": self.code, "error_description": self.description});
        let mut response = json_response(StatusCode::from_u16(status).unwrap_or_default(), &body);
        let more = more.map(|(name, value)| (name, HeaderValue::from_static(value)));
        response.headers_mut().extend(more);
        response
    }
}

impl From<Denied> for OAuthError {
    fn from(denied: Denied) -> Self {
        match denied {
            Denied::Unauthorized(why) => Self::new("invalid_grant", why),
            outage => Self::new("temporarily_unavailable", outage.to_string()),
        }
    }
}

pub(crate) fn json_response(status: StatusCode, body: &Value) -> Response {
    let mut response = Response::new(body.to_string().into_bytes());
    *response.status_mut() = status;
    response.headers_mut().extend([
        (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
    ]);
    response
}

/// `url` with more parameters after its own.
pub(crate) fn with_query<'a>(
    url: &str,
    more: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> String {
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(more).finish();
    // Not every reader takes `+` for a space.
    format!("{url}{}{}", if url.contains('?') { '&' } else { '?' }, query.replace('+', "%20"))
}

/// Refuses a form that a page of another origin sent. A request that names no origin passes, so the
/// form must also be bound to a cookie, as a [`Flow`](crate::Flow) is.
pub fn check_same_origin(request: &Parts, public_url: &Url) -> Result<(), Problem> {
    let site = request.headers.get("sec-fetch-site");
    let is_own = match (site, request.headers.get(header::ORIGIN)) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => *origin == public_url.origin().ascii_serialization(),
        (None, None) => true,
    };
    let why = "Another site sent this form, so nothing was done.";
    is_own
        .then_some(())
        .ok_or_else(|| Problem::new(StatusCode::FORBIDDEN, "This is not allowed", why))
}

/// Reads and writes the server's cookies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cookies {
    /// It is false only on loopback, where some browsers drop a `Secure` cookie.
    pub is_secure: bool,
}

impl Cookies {
    /// `__Host-` keeps a sibling domain from planting a cookie of ours.
    fn prefix(self) -> &'static str {
        if self.is_secure { "__Host-toolsmith-" } else { "toolsmith-" }
    }

    /// The request's cookies of ours, oldest first, without the prefix.
    pub(crate) fn all(self, request: &Parts) -> impl Iterator<Item = (&str, &str)> {
        // Another app's cookie on the same host may be any bytes.
        let lines = request.headers.get_all(header::COOKIE).iter();
        let pairs = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        pairs.filter_map(move |pair| {
            str::from_utf8(pair.trim_ascii()).ok()?.strip_prefix(self.prefix())?.split_once('=')
        })
    }

    pub(crate) fn get<'r>(self, request: &'r Parts, name: &str) -> Option<&'r str> {
        self.all(request).find(|(given, _)| *given == name).map(|(_, value)| value)
    }

    /// A `Set-Cookie` value. With no `seconds` it deletes the cookie.
    pub(crate) fn line(self, name: &str, value: &str, seconds: u64) -> String {
        let (prefix, secure) = (self.prefix(), if self.is_secure { "; Secure" } else { "" });
        format!("{prefix}{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}")
    }
}

pub(crate) fn with_cookies<B>(
    mut response: http::Response<B>,
    lines: &[String],
) -> http::Response<B> {
    for line in lines.iter().filter_map(|line| HeaderValue::from_str(line).ok()) {
        response.headers_mut().append(header::SET_COOKIE, line);
    }
    response
}
