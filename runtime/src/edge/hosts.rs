//! Keeps other sites' pages out: the Host and Origin checks, and CORS for the origins that are named.

use axum::response::{IntoResponse, Response};
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderValue, Method, StatusCode, header};
use url::Url;

use super::Site;
use super::response::{error_response, with_header};
use toolsmith_rest::is_loopback;

/// What a request calls the server. A name counts only if it is exactly one that is known.
#[derive(Clone, Copy)]
pub(super) struct Host<'a> {
    pub name: &'a str,
    port: Option<&'a str>,
}

/// `Authority` would pass over a user's name, and so take `other@localhost` for `localhost`.
pub(super) fn host_of(request: &Parts) -> Option<Host<'_>> {
    let text = match request.headers.get(header::HOST) {
        Some(host) => host.to_str().ok()?,
        None => request.uri.authority()?.as_str(),
    };
    Some(match text.trim_end_matches(|it: char| it.is_ascii_digit()).strip_suffix(':') {
        Some(name) => Host { name, port: text.get(name.len() + 1..) },
        None => Host { name: text, port: None },
    })
}

/// A name with no port stands for every port.
fn is_among(host: Host<'_>, names: &[Authority]) -> bool {
    names.iter().any(|name| {
        name.host().eq_ignore_ascii_case(host.name)
            && name.port_u16().is_none_or(|port| host.port.map(str::parse) == Some(Ok(port)))
    })
}

/// The redirect for a request to a former host.
pub(super) fn redirect(site: &Site, request: &Parts) -> Option<Response> {
    if site.former_hosts.is_empty() || !is_among(host_of(request)?, &site.former_hosts) {
        return None;
    }
    // A host that was only for MCP served it at its root.
    let location = match request.uri.path_and_query().map_or("/", |target| target.as_str()) {
        "/" => site.resource()?,
        target => format!("{}{target}", site.public_base()?),
    };
    Some(with_header(StatusCode::PERMANENT_REDIRECT.into_response(), header::LOCATION, &location))
}

/// The request's Origin, if it is one of the allowed origins.
pub(super) struct Cors(Option<HeaderValue>);

impl Cors {
    /// Adds the CORS headers that let a page of that origin read the response.
    pub(super) fn add_headers(self, mut response: Response) -> Response {
        if let Some(origin) = self.0 {
            let headers = response.headers_mut();
            headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
            headers.insert(
                header::ACCESS_CONTROL_EXPOSE_HEADERS,
                HeaderValue::from_static("www-authenticate, retry-after"),
            );
            headers.append(header::VARY, HeaderValue::from_static("origin"));
        }
        response
    }
}

/// Checks Host and Origin. `Err` is the response to send: a 403, or the answer to a CORS preflight.
pub(super) fn check(site: &Site, request: &Parts) -> Result<Cors, Response> {
    check_names(site, request).map_err(|why| error_response(StatusCode::FORBIDDEN, why))?;
    let cors = Cors(named_origin(site, request));
    if cors.0.is_some() && request.method == Method::OPTIONS {
        return Err(cors.add_headers(preflight(request)));
    }
    Ok(cors)
}

/// Why the request is forbidden, if it is.
fn check_names(site: &Site, request: &Parts) -> Result<(), &'static str> {
    let host = host_of(request);
    let is_local = host.is_some_and(|host| is_loopback(host.name));
    let is_ours = |host: Host<'_>| {
        let public = site.public_url.as_ref().and_then(Url::host_str);
        public.is_some_and(|public| public.eq_ignore_ascii_case(host.name))
            || is_among(host, &site.hosts)
    };
    if !is_local && !host.is_some_and(is_ours) && !site.hosts.iter().any(|name| name == "*") {
        return Err(
            "This server does not answer to that Host. Its operator can name it with --public-url or --allow-host.",
        );
    }
    let Some(origin) = request.headers.get(header::ORIGIN) else { return Ok(()) };
    let is_own =
        origin.to_str().ok().and_then(|origin| Url::parse(origin).ok()).is_some_and(|origin| {
            site.public_url.as_ref().is_some_and(|public| public.origin() == origin.origin())
                || is_local && origin.host_str().is_some_and(is_loopback)
        });
    if is_own || named_origin(site, request).is_some() {
        return Ok(());
    }
    Err(
        "Pages of that origin may not call this server. Its operator can name it with --allow-origin.",
    )
}

/// The request's Origin, if the settings name it.
fn named_origin(site: &Site, request: &Parts) -> Option<HeaderValue> {
    let mut named = site.origins.iter();
    named
        .find_map(|named| request.headers.get(header::ORIGIN).filter(|origin| *origin == named))
        .cloned()
}

fn preflight(request: &Parts) -> Response {
    let mut response = with_header(
        StatusCode::NO_CONTENT.into_response(),
        header::ACCESS_CONTROL_ALLOW_METHODS,
        "GET, POST",
    );
    if let Some(wanted) = request.headers.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
    }
    response
}
