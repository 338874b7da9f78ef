//! The addresses to which a code may be sent.

use serde::{Deserialize, Serialize};
use toolsmith_rest::{is_loopback, secure_url};
use url::Url;

const LONGEST: usize = 512;

/// A redirect URI as the client spelled it: https or on loopback, with no user and no fragment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Redirect(String);

impl Redirect {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        // A browser must read the same host from it as the consent page shows. So it holds nothing
        // that parsers mend in their own ways, and is absolute from any page.
        let is_plain = text.len() <= LONGEST
            && text.bytes().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b'\\' | b'#'))
            && (text.starts_with("https://") || text.starts_with("http://"));
        (is_plain && secure_url("", text).is_ok()).then(|| Self(text.to_owned()))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// In punycode, so that it cannot pass for another.
    pub(crate) fn host(&self) -> String {
        Url::parse(&self.0)
            .ok()
            .and_then(|url| url.host_str().map(str::to_owned))
            .unwrap_or_default()
    }

    pub(crate) fn is_loopback(&self) -> bool {
        is_loopback(&self.host())
    }

    /// The texts must be equal, but for a loopback port: a native app takes whichever is free.
    pub(crate) fn allows(&self, asked: &Self) -> bool {
        self.0 == asked.0
            || self.is_loopback()
                && asked.is_loopback()
                && self.without_port() == asked.without_port()
    }

    fn without_port(&self) -> (&str, &str) {
        let start = self.0.find("//").map_or(0, |at| at + 2);
        let end = self.0[start..].find(['/', '?']).map_or(self.0.len(), |at| start + at);
        let (origin, rest) = self.0.split_at(end);
        let bare = origin.trim_end_matches(|one: char| one.is_ascii_digit()).strip_suffix(':');
        (bare.unwrap_or(origin), rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn must_use_https_or_loopback_for_every_redirect() {
        for refused in [
            "http://app.example/back",
            "http://localhost.app.example/back",
            "http://localhost@app.example/back",
            "http://localhost\\@app.example/back",
            "https://user@app.example/back",
            "https://app.example/back#part",
            "https://app.example/a b",
            "https://app.example/\r\nset-cookie:a=b",
            "https:app.example/back",
            "javascript://localhost/%0aalert(1)",
            "cursor://app/back",
            "/back",
        ] {
            assert!(Redirect::parse(refused).is_none(), "{refused}");
        }
    }

    #[test]
    fn must_match_a_redirect_exactly_but_for_a_loopback_port() {
        for (registered, asked, is_allowed) in [
            ("https://app.example/back?a=1", "https://app.example/back?a=1", true),
            ("http://127.0.0.1/back", "http://127.0.0.1:8123/back", true),
            ("http://[::1]:1/back", "http://[::1]/back", true),
            ("http://localhost:1", "http://localhost:2", true),
            ("http://127.0.0.1/back", "http://127.0.0.2/back", false),
            ("http://127.0.0.1/back", "http://localhost/back", false),
            ("http://localhost/back", "https://localhost/back", false),
            ("http://localhost/back", "http://localhost:2/x/../back", false),
            ("https://app.example/back", "https://app.example:443/back", false),
            ("https://app.example/back", "https://APP.example/back", false),
            ("https://app.example/back", "https://app.example/back/", false),
        ] {
            let [one, other] = [registered, asked].map(|text| Redirect::parse(text).unwrap());
            assert_eq!(one.allows(&other), is_allowed, "{registered} {asked}");
        }
    }
}
