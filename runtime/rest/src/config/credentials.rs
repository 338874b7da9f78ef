//! The credentials that the server holds for the API, as the settings have them.

use std::collections::BTreeSet;

use url::Url;

use super::fixed::FixedSecrets;
use super::{Resolved, RestConfig, aws, given};
use crate::client::Client;
use crate::credentials::{Credentials, Key, MachineAuth, TokenSource};
use crate::servers::{Servers, is_loopback};
use toolsmith_engine::{Credential, Scrubber, Secret, StartError};
use toolsmith_tables::{Api, Carrier, CredentialPlace, Security};

/// The credentials, and what finds their secrets in an answer.
pub(crate) fn credentials(
    api: &Api,
    config: &RestConfig,
    resolved: &Resolved,
    client: &Client,
) -> Result<(Credentials, Scrubber), StartError> {
    let (security, own) = (&api.security, config.own_key.as_ref());
    let mut fixed = FixedSecrets::among(api, &resolved.headers, &resolved.pins);
    let mut keys = Vec::new();
    for (scheme, key) in scheme_keys(security, &config.scheme_keys)? {
        fixed.add_key(scheme, &key);
        keys.push(key);
    }
    let mut secrets = fixed.secrets();
    secrets.extend(own.into_iter().flat_map(Credential::forms));

    let tokens = token_source(api, config, &resolved.servers, client)?;
    let machine_auth = match (tokens, aws::identity(api, &config.aws, resolved.servers.first(api))?)
    {
        (Some(tokens), _) => Some((MachineAuth::Token(tokens), "--api-client-secret")),
        (None, Some(_)) if !cfg!(feature = "aws") => {
            return Err(StartError::missing_feature("AWS Signature V4", "aws"));
        }
        (None, Some(identity)) => {
            secrets.extend(identity.session_token.iter().chain([&identity.secret_access_key]));
            Some((MachineAuth::Signature(identity), "the AWS access key"))
        }
        (None, None) => None,
    };

    let mut held = fixed.places();
    held.extend(machine_auth.as_ref().map(|_| CredentialPlace::EMPTY));
    for name in &config.forwarded {
        let place = CredentialPlace::of_header(name.as_str());
        if security.schemes.iter().any(|scheme| scheme.place.overlaps(&place)) {
            held.push(place);
        }
    }
    let always_lent = own.map(|_| "--api-key").or(machine_auth.as_ref().map(|(_, name)| *name));
    let always_lent = always_lent.or(client.has_identity().then_some("--client-cert"));
    let lent = fixed.lent(api);
    let credentials = Credentials {
        security: security.clone(),
        place: api.credential.clone(),
        keys,
        machine_auth: machine_auth.map(|(machine_auth, _)| machine_auth),
        held,
        secret_headers: fixed.header_names(),
        secret_pins: fixed.pin_names(),
        lent: always_lent.map(str::to_owned).or_else(|| Some(lent.first()?.to_string())),
        // The lookup has no parameters for a pin to fill.
        lent_to_lookup: lent.iter().find(|one| !one.is_pin()).map(ToString::to_string),
    };
    let lacking = api.tools.iter().flat_map(|tool| credentials.lacking(&tool.operation));
    for scheme in lacking.collect::<BTreeSet<_>>() {
        tracing::warn!(target: toolsmith_engine::LOG_TARGET, "some tools need a second key, which is not sent: give --secret {scheme}=VALUE");
    }
    Ok((credentials, secrets))
}

/// The keys of `--secret`, with their schemes' names. An error quotes no part of a line, which may
/// be all secret.
fn scheme_keys<'s>(
    security: &'s Security,
    lines: &[Secret],
) -> Result<Vec<(&'s str, Key)>, StartError> {
    let mut keys: Vec<(&str, Key)> = Vec::new();
    for line in given(lines) {
        let (name, value) = line.split_once('=').unwrap_or_default();
        let Some(scheme) = security.schemes.iter().find(|one| *one.name == *name.trim()) else {
            let names: Vec<_> = security.schemes.iter().map(|one| one.name.as_str()).collect();
            return Err(StartError::new(match names.is_empty() {
                true => "--secret: the document has no security scheme; use --header".to_owned(),
                false => {
                    format!("--secret takes SCHEME=VALUE; the schemes are {}", names.join(", "))
                }
            }));
        };
        let name = scheme.name.as_str();
        let credential = match scheme.place.carrier {
            _ if value.contains(char::is_control) => None,
            Carrier::Authorization => Credential::from_key(value),
            Carrier::Basic if value.starts_with("Basic ") => Credential::from_key(value),
            _ => Credential::whole(value),
        };
        let credential = credential.ok_or_else(|| {
            StartError::new(format!("--secret: `{name}` needs one line of text after its `=`"))
        })?;
        if keys.iter().any(|(other, _)| *other == name) {
            return Err(StartError::new(format!("--secret: `{name}` is given twice")));
        }
        keys.push((name, Key { place: scheme.place.clone(), credential }));
    }
    Ok(keys)
}

fn token_source(
    api: &Api,
    config: &RestConfig,
    servers: &Servers,
    client: &Client,
) -> Result<Option<TokenSource>, StartError> {
    let Some(given) = &config.client_credentials else { return Ok(None) };
    let url = match &given.token_url {
        Some(url) => url.clone(),
        None => documents_token_url(api, servers)?.into(),
    };
    let client = given.client.as_ref().unwrap_or(client);
    let source = TokenSource::new(client, &url, given.id.trim(), given.secret.clone())?;
    let mut source = match &given.scope {
        Some(scope) => source.scope(scope.trim()),
        None => source.assumed_scope(Vec::from_iter(api.security.token_scopes.iter()).join(" ")),
    };
    for pair in &given.parameters {
        let (name, value) = pair
            .split_once('=')
            .ok_or_else(|| StartError::new("--api-token-parameter takes NAME=VALUE"))?;
        source = source.parameter(name.trim(), value.trim());
    }
    Ok(Some(source))
}

/// A document alone cannot send the secret over a network in the clear, except where the API is.
/// A token URL at the API's server moves with it: the secret is for the API that is called.
fn documents_token_url(api: &Api, servers: &Servers) -> Result<Url, StartError> {
    let missing = |why: &str| StartError::new(format!("{why}: give --api-token-url"));
    let named = api.security.token_url.get();
    let named =
        named.ok_or_else(|| missing("the document has no token URL for client credentials"))?;
    let (url, has_moved) = (servers.locate(api, named))
        .ok_or_else(|| missing(&format!("the document's token URL, {named}, is not whole")))?;
    let base = Url::parse(servers.first(api)).ok();
    let is_safe = has_moved
        || url.scheme() == "https"
        || url.host_str().is_some_and(is_loopback)
        || base.is_some_and(|base| base.origin() == url.origin());
    is_safe.then_some(url).ok_or_else(|| missing("the document's token URL does not use https"))
}
