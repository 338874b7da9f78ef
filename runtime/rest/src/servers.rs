//! The base URL of each tool.

use std::net::IpAddr;

use url::Url;

use toolsmith_engine::StartError;
use toolsmith_tables::{Api, Operation, relative_to_server};

/// Each server that the tables name, and where its requests go, with no trailing slash.
#[derive(Clone, Debug)]
pub(crate) struct Servers {
    default: String,
    others: Vec<(String, String)>,
}

impl Servers {
    /// `base` replaces every server, and each of `replacements` (`FROM=TO`) one. `app_origin` is set
    /// for an embedded server, where a relative URL is the app's own.
    pub(crate) fn new(
        api: &Api,
        base: Option<&str>,
        replacements: &[String],
        app_origin: Option<&str>,
    ) -> Result<Self, StartError> {
        let mut named: Vec<&str> =
            api.tools.iter().filter_map(|tool| tool.operation.server.get()).collect();
        named.sort_unstable();
        named.dedup();
        let same = |a: &str, b: &str| a.trim_end_matches('/') == b.trim_end_matches('/');
        let mut replaced = Vec::new();
        for pair in replacements {
            let (from, to) = pair
                .split_once('=')
                .ok_or_else(|| StartError::new("--server-url takes FROM=TO"))?;
            let all: Vec<&str> =
                api.server.get().into_iter().chain(named.iter().copied()).collect();
            if !all.iter().any(|server| same(server, from)) {
                return Err(StartError::new(format!(
                    "--server-url: no tool uses {from}; the servers are {}",
                    all.join(", ")
                )));
            }
            replaced.push((from, to));
        }
        let resolve = |server: &str| {
            let chosen = replaced.iter().find(|(from, _)| same(from, server)).map(|(_, to)| *to);
            let url = chosen.or(base).unwrap_or(server);
            let url = match app_origin {
                Some(origin) if !url.contains("://") => {
                    format!("{origin}/{}", url.trim_start_matches('/'))
                }
                None if url == server && !url.contains("://") => {
                    return Err(StartError::new(
                        "the document gives no absolute URL for the API: give --base-url",
                    ));
                }
                _ => url.to_owned(),
            };
            Ok(base_url("the API's URL (--base-url)", &url)?
                .as_str()
                .trim_end_matches('/')
                .to_owned())
        };
        let needs_default =
            api.lookup.is_some() || api.tools.iter().any(|tool| tool.operation.server.is_empty());
        Ok(Self {
            default: resolve(&api.server)
                .or_else(|error| if needs_default { Err(error) } else { Ok(String::new()) })?,
            others: named
                .iter()
                .map(|server| Ok(((*server).to_owned(), resolve(server)?)))
                .collect::<Result<_, StartError>>()?,
        })
    }

    /// Where a URL that the document names is, and whether it has moved with its server. `None` if
    /// it is not whole.
    pub(crate) fn locate(&self, api: &Api, named: &str) -> Option<(Url, bool)> {
        let base = Url::parse(&format!("{}/", self.first(api))).ok();
        let url = Url::options().base_url(base.as_ref()).parse(named).ok();
        let url = url.filter(|_| !named.contains('{'))?;
        let is_absolute = Url::parse(named).is_ok() || named.starts_with("//");
        let moved = self.moved(api, &url).filter(|_| is_absolute);
        Some(moved.map_or((url, false), |moved| (moved, true)))
    }

    /// Where a URL at one of the document's servers is now, if the settings have moved that server.
    fn moved(&self, api: &Api, url: &Url) -> Option<Url> {
        let others = self.others.iter().map(|(from, to)| (from.as_str(), to));
        let mut moves = [(&*api.server, &self.default)].into_iter().chain(others);
        moves.find_map(|(from, to)| {
            let relative = relative_to_server(url.as_str(), from).filter(|_| from != to)?;
            Url::parse(&format!("{to}/")).ok()?.join(&relative).ok()
        })
    }

    /// The base URL of the first tool, which stands for the whole API's.
    pub(crate) fn first(&self, api: &Api) -> &str {
        api.tools.first().map_or("", |tool| self.of(&tool.operation))
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &str> {
        let all = [&self.default].into_iter().chain(self.others.iter().map(|(_, url)| url));
        all.map(String::as_str).filter(|url| !url.is_empty())
    }

    pub(crate) fn of(&self, operation: &Operation) -> &str {
        self.others
            .iter()
            .find(|(named, _)| *named == *operation.server)
            .map_or(&self.default, |(_, url)| url)
    }
}

/// Parses an HTTP URL. An error calls it `what` and does not quote it, as it may hold a password.
pub fn http_url(what: &str, text: &str) -> Result<Url, StartError> {
    let url = Url::parse(text)
        .map_err(|error| StartError::new(format!("{what} is not a URL: {error}")))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(StartError::new(format!("{what} must start with http:// or https://")));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(StartError::new(format!("{what} cannot hold a user or a password")));
    }
    Ok(url)
}

/// A URL that tokens and keys may travel to.
pub fn secure_url(what: &str, text: &str) -> Result<Url, StartError> {
    let url = http_url(what, text)?;
    if url.scheme() != "https" && !url.host_str().is_some_and(is_loopback) {
        return Err(StartError::new(format!("{what} must use https, unless it is on loopback")));
    }
    Ok(url)
}

/// A URL that a path can be added to.
pub fn base_url(what: &str, text: &str) -> Result<Url, StartError> {
    let url = http_url(what, text)?;
    if url.query().is_some() || url.fragment().is_some() {
        return Err(StartError::new(format!("{what} cannot have a query or a fragment")));
    }
    Ok(url)
}

/// Whether a URL's host is `localhost` or a loopback address.
pub fn is_loopback(host: &str) -> bool {
    let address = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    host.eq_ignore_ascii_case("localhost")
        || address.parse().is_ok_and(|it: IpAddr| it.is_loopback())
}
