//! The base URL of each request.

use openapiv3::Server;
use toolsmith_runtime::tables::relative_to_server;

use super::deployment::check_url;
use crate::config::Config;
use crate::diagnostic::Diagnostic;
use crate::load::Site;
use crate::load::remote::url_of;
use crate::normalise::Outline;

/// Refuses a key that names no server or variable of the document.
pub(super) fn check(config: &Config, outline: &Outline<'_>) -> Result<(), Diagnostic> {
    let requests = outline.operations.iter().filter_map(|one| one.request.as_ref().ok());
    let used: Vec<_> =
        outline.server.iter().chain(requests.flat_map(|one| &one.typed.servers)).collect();
    check_url(config, &["base_url"], config.base_url.as_deref())?;
    if config.spec_url.as_deref().is_some_and(|url| url_of(url).is_none()) {
        return Err(config.problem(&["spec_url"], "this is no http or https URL"));
    }
    for (written, url) in &config.servers {
        check_url(config, &["servers", written], Some(url))?;
        if !used.iter().any(|server| is_called(server, written, config)) {
            let message = format!("no operation uses the server `{written}`");
            return Err((config.problem(&["servers", written], message))
                .suggest(written, used.iter().map(|server| server.url.as_str())));
        }
    }
    for name in config.server_variables.keys() {
        if !used.iter().any(|server| server.url.contains(&format!("{{{name}}}"))) {
            let known = used.iter().flat_map(|server| server.variables.iter().flatten());
            let message = format!("no server has the variable `{name}`");
            return Err((config.problem(&["server_variables", name], message))
                .suggest(name, known.map(|(name, _)| name.as_str())));
        }
    }
    Ok(())
}

/// The URL to use for a server, with no slash at its end. It is relative if the document's is.
pub(super) fn url(server: Option<&Server>, base: &str, config: &Config) -> String {
    let named = config
        .servers
        .iter()
        .find(|(key, _)| server.is_some_and(|one| is_called(one, key, config)));
    let url = match (named.map(|(_, url)| url).or(config.base_url.as_ref()), server) {
        (Some(url), _) => url.clone(),
        (None, Some(server)) => from_document(filled(server, config), config),
        (None, None) if base.is_empty() => from_document(String::new(), config),
        (None, None) => base.into(),
    };
    let url = match url::Url::parse(base).and_then(|base| base.join(&url)) {
        _ if url.starts_with("//") => format!("https:{url}"),
        Ok(absolute) if url.starts_with('/') => absolute.into(),
        _ => url,
    };
    url.trim_end_matches('/').into()
}

/// A token URL at the document's server moves with it, so that the client secret does not go to a
/// server that the config has replaced.
pub(super) fn token_url(written: &str, outline: &Outline<'_>, config: &Config) -> String {
    let moved = outline.server.as_ref().and_then(|server| {
        let old = from_document(filled(server, config), config);
        let is_moved = url(Some(server), "", config) != old.trim_end_matches('/');
        relative_to_server(written, &old).filter(|_| is_moved)
    });
    moved.unwrap_or_else(|| written.into())
}

/// A server as seen from the document's own URL, if that is known.
fn from_document(server: String, config: &Config) -> String {
    let document = config.spec_url.as_deref().and_then(url_of);
    let Some(document) = document.filter(|_| !server.contains('{')) else { return server };
    let Ok(mut url) = document.join(if server.is_empty() { "/" } else { &server }) else {
        return server;
    };
    url.set_query(None);
    // One port speaks one protocol. Behind a proxy, an app also takes https for http.
    let is_same_listener = url.host() == document.host() && url.port() == document.port();
    if is_same_listener && (url.port().is_some() || document.scheme() == "https") {
        let _ = url.set_scheme(document.scheme());
    }
    url.into()
}

/// A warning, if a URL still has a `{variable}`.
pub(super) fn unfilled(url: &str, owner: &Site<'_>) -> Option<Diagnostic> {
    url.contains(['{', '}']).then(|| {
        (owner.problem(format!("a server's variable has no value: `{url}`")))
            .help("give it one under `[server_variables]` in the config")
    })
}

fn is_called(server: &Server, key: &str, config: &Config) -> bool {
    [&server.url, &filled(server, config)]
        .iter()
        .any(|url| url.trim_end_matches('/') == key.trim_end_matches('/'))
}

fn filled(server: &Server, config: &Config) -> String {
    let value = |name: &str| {
        let default = || Some(&server.variables.as_ref()?.get(name)?.default);
        config.server_variables.get(name).or_else(default)
    };
    let fill = |piece: &str| match piece.strip_suffix('}').and_then(|piece| piece.rsplit_once('{'))
    {
        Some((before, name)) => match value(name) {
            // API Gateway writes `/{basePath}`, and gives it the value `/prod`.
            Some(value) if value.starts_with('/') => {
                format!("{}{value}", before.strip_suffix('/').unwrap_or(before))
            }
            // An endpoint is often copied with a slash at its end.
            Some(value) if value.contains("://") => {
                format!("{before}{}", value.trim_end_matches('/'))
            }
            Some(value) => format!("{before}{value}"),
            None => piece.into(),
        },
        None => piece.to_owned(),
    };
    server.url.split_inclusive('}').map(fill).collect()
}
