//! The names and paths under which the server is reached.

use http::uri::Authority;
use url::Url;

#[derive(Debug)]
pub(crate) struct Site {
    /// The MCP endpoint's path: `/`, or one with no trailing slash.
    pub path: String,
    pub public_url: Option<Url>,
    pub former_hosts: Vec<Authority>,
    pub hosts: Vec<Authority>,
    pub origins: Vec<String>,
}

impl Site {
    /// `public_url`, with no trailing slash.
    pub(crate) fn public_base(&self) -> Option<&str> {
        self.public_url.as_ref().map(|url| url.as_str().trim_end_matches('/'))
    }

    /// The MCP endpoint's public URL, with no trailing slash.
    pub(crate) fn resource(&self) -> Option<String> {
        Some(format!("{}{}", self.public_base()?, self.path.trim_end_matches('/')))
    }
}
