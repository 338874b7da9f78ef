//! What a browser gets: pages with no script, and redirects.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderValue, StatusCode, header};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use ring::digest::{SHA256, digest};
use toolsmith_engine::Denied;

use crate::Response;

const STYLE: &str = include_str!("style.css");

/// It has no `form-action`. Chrome holds every redirect after a form to that list, and a provider or
/// a client may redirect anywhere.
static POLICY: LazyLock<HeaderValue> = LazyLock::new(|| {
    // A browser hashes the style after it has made each line end one newline.
    let style = STANDARD.encode(digest(&SHA256, STYLE.replace("\r\n", "\n").as_bytes()));
    let rest = "default-src 'none'; img-src data:; base-uri 'none'; frame-ancestors 'none'";
    let policy = HeaderValue::from_str(&format!("style-src 'sha256-{style}'; {rest}"));
    policy.unwrap_or(HeaderValue::from_static(rest))
});

fn for_browser(status: StatusCode, body: String) -> Response {
    let mut response = Response::new(body.into_bytes());
    *response.status_mut() = status;
    let fixed = [
        (header::CONTENT_TYPE, "text/html; charset=utf-8"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // Under `no-referrer`, a browser would send our own forms with `Origin: null`.
        (header::REFERRER_POLICY, "same-origin"),
    ];
    let headers = response.headers_mut();
    headers.extend(fixed.map(|(name, value)| (name, HeaderValue::from_static(value))));
    headers.insert(header::CONTENT_SECURITY_POLICY, POLICY.clone());
    response
}

/// Whether a response is a page or a redirect of this package's. No other origin may read one.
pub fn is_page<B>(response: &http::Response<B>) -> bool {
    response.headers().contains_key(header::X_FRAME_OPTIONS)
}

/// A page that cannot be framed or cached, with `content` on a card. `style.css`, beside this
/// function's source, has the classes that the content can use.
pub fn page(status: StatusCode, title: &str, content: Markup) -> Response {
    let whole = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="data:,";
                style { (PreEscaped(STYLE)) }
            }
            body {
                main {
                    svg.mark viewBox="0 0 32 32" aria-hidden="true" {
                        rect width="32" height="32" rx="8" {}
                        path d="M12 15v-3a4 4 0 0 1 8 0v3M10.5 15h11v8h-11z" {}
                    }
                    .card { (content) }
                }
            }
        }
    };
    for_browser(status, whole.into_string())
}

/// A 303, which never makes the browser send a form again.
pub(crate) fn redirect(url: &str) -> Response {
    let mut response = for_browser(StatusCode::SEE_OTHER, String::new());
    response
        .headers_mut()
        .extend(HeaderValue::from_str(url).ok().map(|url| (header::LOCATION, url)));
    response
}

/// A page that says what is wrong.
#[derive(Debug)]
pub struct Problem {
    /// The page's status.
    pub status: StatusCode,
    /// Its heading.
    pub title: &'static str,
    /// What happened, and what the person can do. Text between backticks is shown as code.
    pub detail: String,
    /// The host and the URL of a link that takes the error to the client.
    pub(crate) back: Option<(String, String)>,
}

impl Problem {
    /// A problem with no link.
    pub fn new(status: StatusCode, title: &'static str, detail: impl Into<String>) -> Self {
        Self { status, title, detail: detail.into(), back: None }
    }

    pub(crate) fn stale() -> Self {
        let detail = "It has expired, was finished already, or began in another browser. Start again \
                      from your application, in a browser that accepts cookies.";
        Self::new(StatusCode::BAD_REQUEST, "This sign-in cannot go on", detail)
    }

    /// The page.
    pub fn into_response(self) -> Response {
        let content = html! {
            header {
                h1 { (self.title) }
                p.muted {
                    @for (position, part) in self.detail.split('`').enumerate() {
                        @if position % 2 == 0 { (part) } @else { code { (part) } }
                    }
                }
            }
            @if let Some((host, url)) = &self.back {
                .actions { a.button href=(url) { "Tell the application at " (host) } }
            }
        };
        page(self.status, self.title, content)
    }
}

impl From<Denied> for Problem {
    fn from(denied: Denied) -> Self {
        match denied {
            Denied::Unauthorized(why) => {
                Self::new(StatusCode::FORBIDDEN, "You cannot sign in", why)
            }
            outage => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "Try again shortly", outage.to_string())
            }
        }
    }
}
