//! The names and paths under which the server is reached, as the settings have them.

use http::uri::Authority;

use super::Settings;
use crate::edge::Site;
use toolsmith_engine::StartError;
use toolsmith_rest::base_url;
use toolsmith_tables::{Http, Texts};

/// The flags' list if it has anything, and else the config's.
pub(super) fn chosen<'a>(flags: &'a [String], config: &'a Texts) -> Vec<&'a str> {
    let given: Vec<&str> =
        flags.iter().map(|one| one.trim()).filter(|one| !one.is_empty()).collect();
    if given.is_empty() { config.iter().collect() } else { given }
}

pub(in crate::program) fn site(config: &Http, settings: &Settings) -> Result<Site, StartError> {
    let public_url = settings.public_url.as_deref().or(config.public_url.get());
    let public_url = public_url.map(|url| base_url("public_url", url)).transpose()?;
    let former_hosts = hosts("former host", chosen(&settings.former_host, &config.former_hosts))?;
    match &public_url {
        None if !former_hosts.is_empty() => {
            return Err(StartError::new(
                "former hosts need `public_url` (--public-url) to redirect to",
            ));
        }
        Some(url)
            if former_hosts.iter().any(|host| {
                url.host_str().is_some_and(|ours| ours.eq_ignore_ascii_case(host.host()))
            }) =>
        {
            return Err(StartError::new(
                "the host of `public_url` is also a former host, so it would redirect to itself",
            ));
        }
        _ => {}
    }
    let origin = |text| {
        Ok(base_url(&format!("the allowed origin {text:?}"), text)?.origin().ascii_serialization())
    };
    Ok(Site {
        path: mcp_path(settings.path.as_deref().or(config.path.get()).unwrap_or("/mcp"))?,
        public_url,
        former_hosts,
        hosts: hosts("allowed host", chosen(&settings.allow_host, &config.hosts))?,
        origins: chosen(&settings.allow_origin, &config.origins)
            .into_iter()
            .map(origin)
            .collect::<Result<_, StartError>>()?,
    })
}

fn hosts(what: &str, names: Vec<&str>) -> Result<Vec<Authority>, StartError> {
    let parse = |name: &str| {
        name.parse().map_err(|_| {
            StartError::new(format!(
                "the {what} {name:?} is not a host name, with or without a port"
            ))
        })
    };
    names.into_iter().map(parse).collect()
}

fn mcp_path(path: &str) -> Result<String, StartError> {
    let trimmed = path.trim_end_matches('/');
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-._~".contains(c);
    if !path.starts_with('/') || !path.chars().all(is_plain) {
        return Err(StartError::new(format!(
            "the MCP path {path:?} must start with `/`, and hold only letters, digits and `/-._~`"
        )));
    }
    if ["/healthz", "/openapi.json"].contains(&trimmed) || trimmed.starts_with("/.well-known") {
        return Err(StartError::new(format!(
            "the MCP path cannot be {path}, which the server uses for something else"
        )));
    }
    Ok(if trimmed.is_empty() { "/" } else { trimmed }.to_owned())
}
