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
    /// This gets a client's secret.
    token_server: Option<String>,
}

impl Destinations {
    pub(super) fn of(api: &Api) -> Self {
        let own = api.tools.iter().filter_map(|tool| tool.operation.server.get());
        let servers = own.chain([api.server.as_str()]).map(|server| origin("", server));
        let token_server = api.security.token_url.get().map(|url| origin(&api.server, url));
        Self { servers: servers.collect(), token_server }
    }

    /// With no copy to compare, only the document's own server is known.
    pub(super) fn of_document(config: &Config) -> Self {
        let servers = config.spec_url.iter().map(|url| origin("", url)).collect();
        Self { servers, token_server: None }
    }

    /// Those that would get what they did not get `before`, and that neither the config names nor
    /// the user has `allowed`.
    pub(super) fn new_since(&self, before: &Self, config: &Config, allowed: &[Url]) -> Vec<&str> {
        let servers = self.servers.iter().filter(|server| !before.servers.contains(*server));
        let token_server = self.token_server.iter().filter(|server| match &before.token_server {
            Some(earlier) => earlier != *server,
            None => !before.servers.contains(*server),
        });
        let configured = config.base_url.iter().chain(config.servers.values());
        let named = configured.map(String::as_str).chain(allowed.iter().map(Url::as_str));
        let named: Vec<_> = named.chain([GIVEN_AT_START]).map(|url| origin("", url)).collect();
        let new = servers.chain(token_server).filter(|server| !named.contains(server));
        Vec::from_iter(new.map(String::as_str).collect::<BTreeSet<_>>())
    }
}

/// The scheme, the host and the port. What is no URL has to be replaced at start.
fn origin(base: &str, url: &str) -> String {
    let base = url_of(base).or_else(|| url_of(GIVEN_AT_START));
    let url = base.and_then(|base| base.join(url).ok());
    url.map_or_else(|| GIVEN_AT_START.into(), |url| url.origin().ascii_serialization())
}
