//! The servers that get a credential, by their origins.

use std::collections::BTreeSet;

use toolsmith_runtime::Api;
use url::Url;

use crate::config::Config;
use crate::load::remote::url_of;

/// Stands for `--base-url`, from which a relative URL starts.
const GIVEN_AT_START: &str = "http://base-url.invalid";

#[derive(Default)]
pub(super) struct Destinations {
    /// These get the API's credential.
    servers: BTreeSet<String>,
    /// These get a client's secret, or people who sign in.
    oauth_servers: BTreeSet<String>,
}

impl Destinations {
    pub(super) fn of(api: &Api) -> Self {
        let own = api.tools.iter().filter_map(|tool| tool.operation.server.get());
        let servers = own.chain([api.server.as_str()]).map(|server| origin("", server));
        let code_urls = api.security.code_grant.iter();
        let code_urls = code_urls.flat_map(|grant| [&grant.authorization_url, &grant.token_url]);
        let oauth_urls = code_urls.chain([&api.security.token_url]).filter_map(|url| url.get());
        let oauth_servers = oauth_urls.map(|url| origin(&api.server, url)).collect();
        Self { servers: servers.collect(), oauth_servers }
    }

    /// With no copy to compare, only the document's own server is known.
    pub(super) fn of_document(config: &Config) -> Self {
        let servers = config.spec_url.iter().map(|url| origin("", url)).collect();
        Self { servers, oauth_servers: BTreeSet::new() }
    }

    /// Those that would get what they did not get `before`, and that neither the config names nor
    /// the user has `allowed`.
    pub(super) fn new_since(&self, before: &Self, config: &Config, allowed: &[Url]) -> Vec<&str> {
        let servers = self.servers.iter().filter(|server| !before.servers.contains(*server));
        let known =
            if before.oauth_servers.is_empty() { &before.servers } else { &before.oauth_servers };
        let oauth_servers = self.oauth_servers.iter().filter(|server| !known.contains(*server));
        let configured = config.base_url.iter().chain(config.servers.values());
        let named = configured.map(String::as_str).chain(allowed.iter().map(Url::as_str));
        let named: Vec<_> = named.chain([GIVEN_AT_START]).map(|url| origin("", url)).collect();
        let new = servers.chain(oauth_servers).filter(|server| !named.contains(server));
        Vec::from_iter(new.map(String::as_str).collect::<BTreeSet<_>>())
    }
}

/// The scheme, the host and the port. What is no URL has to be replaced at start.
fn origin(base: &str, url: &str) -> String {
    let base = url_of(base).or_else(|| url_of(GIVEN_AT_START));
    let url = base.and_then(|base| base.join(url).ok());
    url.map_or_else(|| GIVEN_AT_START.into(), |url| url.origin().ascii_serialization())
}
