//! The other end of a request: its origin and cookies, and how a page or a redirect reaches it.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{FromRef, FromRequestParts};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use maud::Markup;
use url::Url;

use super::Address;
use crate::hub::Hub;
use crate::text::cut;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'";
/// It has no `form-action`, to which Chrome would hold the redirect from a form to another site.
pub(super) const PERSON_POLICY: HeaderValue = HeaderValue::from_static(
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
     base-uri 'self'; frame-ancestors 'none'",
);
/// Marks a form that the panel's script sent.
const FROM_SCRIPT: &str = "x-panel-script";
/// Tells that script where the form led.
const ADDRESS: HeaderName = HeaderName::from_static("x-panel-address");
const NOTICE_COOKIE: &str = "toolsmith_notice";

pub(crate) struct Browser {
    /// The panel's path as the browser sees it, with a slash at its end.
    pub(super) root: String,
    /// Whether one of the panel's own pages sent the request.
    pub(super) is_same_origin: bool,
    pub(super) accepts_html: bool,
    /// Whether it is no browser at all, not even one that loads a picture.
    pub(super) is_program: bool,
    /// Whether the panel's script sent the request, and not the browser itself.
    is_script: bool,
    is_https: bool,
    cookies: Vec<Cookie<'static>>,
}

impl<S: Sync> FromRequestParts<S> for Browser
where
    Arc<Hub>: FromRef<S>,
{
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Infallible> {
        let (hub, headers) = (Arc::<Hub>::from_ref(state), &parts.headers);
        let public = Url::parse(&hub.public_url).ok();
        let prefix = public.as_ref().map_or("", |url| url.path().trim_end_matches('/'));
        // Another app on this host may have set a cookie that is not ASCII.
        let lines = headers
            .get_all(header::COOKIE)
            .into_iter()
            .map(|line| String::from_utf8_lossy(line.as_bytes()).into_owned());
        let accepts_html = text(headers, "accept").is_some_and(|types| types.contains("text/html"));
        Ok(Self {
            root: format!("{prefix}/panel/"),
            is_same_origin: is_same_origin(public.as_ref(), headers),
            accepts_html,
            is_program: !accepts_html && !headers.contains_key("sec-fetch-dest"),
            is_script: headers.contains_key(FROM_SCRIPT),
            is_https: [text(headers, "origin").unwrap_or_default(), &hub.public_url]
                .iter()
                .any(|url| url.starts_with("https:")),
            cookies: lines.flat_map(Cookie::split_parse_encoded).flatten().collect(),
        })
    }
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Browsers send `Sec-Fetch-Site` over https and to loopback, and `Origin` with every form.
fn is_same_origin(public: Option<&Url>, headers: &HeaderMap) -> bool {
    if let Some(site) = text(headers, "sec-fetch-site") {
        return site == "same-origin";
    }
    let Some(origin) = text(headers, "origin") else { return false };
    public.is_some_and(|url| url.origin().ascii_serialization() == origin)
        || origin.split_once("://").is_some_and(|(_, host)| text(headers, "host") == Some(host))
}

impl Browser {
    pub(super) fn cookie(&self, name: &str) -> Option<&str> {
        self.cookies.iter().find(|cookie| cookie.name() == name).map(Cookie::value)
    }

    /// With no seconds it is deleted.
    pub(super) fn set_cookie(
        &self,
        response: &mut Response,
        name: &str,
        value: &str,
        seconds: i64,
    ) {
        // Lax, since the way back from a remote server's issuer is a link from another site.
        let cookie = Cookie::build((name, value))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.is_https)
            .max_age(Duration::seconds(seconds));
        if let Ok(line) = HeaderValue::try_from(cookie.build().encoded().to_string()) {
            response.headers_mut().append(header::SET_COOKIE, line);
        }
    }

    /// What the last form left for this page to say.
    pub(super) fn notice(&self) -> Option<&str> {
        self.cookie(NOTICE_COOKIE).filter(|notice| !notice.is_empty())
    }

    /// Sends the browser on to a page of the panel, which will show the notice.
    pub(super) fn go(&self, address: &Address, notice: &str) -> Response {
        let status = if self.is_script { StatusCode::NO_CONTENT } else { StatusCode::SEE_OTHER };
        let mut response = guarded(status.into_response());
        self.set_address(
            &mut response,
            if self.is_script { ADDRESS } else { header::LOCATION },
            address,
        );
        if !notice.is_empty() {
            self.set_cookie(&mut response, NOTICE_COOKIE, &cut(notice, 300), 60);
        }
        response
    }

    /// A page that stands for the one at `address`.
    pub(super) fn standing_for(&self, address: &Address, mut response: Response) -> Response {
        self.set_address(&mut response, ADDRESS, address);
        response
    }

    pub(super) fn page(&self, status: StatusCode, page: Markup) -> Response {
        let mut response = guarded((status, Html(page.into_string())).into_response());
        if self.notice().is_some() {
            self.set_cookie(&mut response, NOTICE_COOKIE, "", 0);
        }
        response
    }

    fn set_address(&self, response: &mut Response, name: HeaderName, address: &Address) {
        let value = HeaderValue::try_from(format!("{}{address}", self.root));
        response.headers_mut().extend(value.ok().map(|value| (name, value)));
    }
}

/// A page that has a policy of its own keeps it.
pub(super) fn guarded(mut response: Response) -> Response {
    let policy = HeaderValue::from_static(POLICY);
    response.headers_mut().entry(header::CONTENT_SECURITY_POLICY).or_insert(policy);
    let headers = [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
        // With `no-referrer`, a browser would send our own forms with `Origin: null`.
        (header::REFERRER_POLICY, "same-origin"),
    ];
    (headers, response).into_response()
}
