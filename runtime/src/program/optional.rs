//! Plugs in the parts that cargo features add. Without its feature, a part that the settings ask
//! for stops the start.

use std::any::Any;
use std::sync::Arc;

use axum::Router;
use toolsmith_engine::{
    Authenticator, Credential, Engine, MetaTool, RateStore, Secret, StartError,
};
use toolsmith_rest::{Client, RestApi};
use toolsmith_tables::Api;

use super::{Scripts, Settings};
use crate::edge::Endpoint;
use crate::sandbox::Sandbox;

/// Lets this program run scripts. Call it first in `main`.
///
/// Each script runs in a new process of this very program. In such a process, this function runs
/// the script and exits. Otherwise, and without the cargo feature `scripts`, it returns at once.
pub fn script_sandbox() {
    #[cfg(feature = "scripts")]
    toolsmith_scripts::script_sandbox();
}

/// The tools that run scripts, for
/// [`CatalogBuilder::meta_tools`](crate::CatalogBuilder::meta_tools). Their clones share one bound
/// on the scripts that run at once.
pub fn script_tools(engine: &Engine, scripts: Scripts) -> Result<Vec<MetaTool>, StartError> {
    match scripts {
        Scripts::Off => Ok(Vec::new()),
        _ => Ok(Sandbox::start(engine, scripts == Scripts::Unconfined)?.script_tools()),
    }
}

/// The authenticator that `[auth]` configures, if any. `client` reaches the OAuth issuer. A
/// sign-in takes the `app`'s authenticator, to judge people's credentials with it.
#[cfg_attr(not(all(feature = "oauth", feature = "sign-in")), expect(unused_variables))]
pub(super) fn authenticator(
    api: &Api,
    settings: &Settings,
    endpoint: &Endpoint,
    rest: &RestApi,
    own_key: Option<&Credential>,
    client: &Client,
    app: &mut Option<Arc<dyn Authenticator>>,
) -> Result<Option<Arc<dyn Authenticator>>, StartError> {
    let lookup = settings.lookup(api);
    if let Some(lent) = rest.credential_lent_to_lookup().filter(|_| lookup.is_some()) {
        return Err(StartError::new(format!(
            "{lent} is a credential, so `[auth.lookup]` would accept any key: remove it or, if it \
             opens nothing without the caller's key, name it in `credential.second_keys`"
        )));
    }
    let timeout = endpoint.engine().limits().timeout();
    #[cfg(feature = "auth")]
    let lookup =
        lookup.map(|config| toolsmith_auth::KeyLookup { config, rest: rest.clone(), timeout });
    #[cfg(feature = "sign-in")]
    if let Some(config) = settings.sign_in.over(api)? {
        let lookup = super::sign_in::lookup(api, lookup, app);
        let method = super::sign_in::method(api, settings, config, rest, lookup, client)?;
        return super::sign_in::authenticator(api, settings, endpoint, method).map(Some);
    }
    #[cfg(not(feature = "sign-in"))]
    if settings.sign_in.over(api)?.is_some() {
        return Err(StartError::missing_feature("signing in", "sign-in"));
    }
    let Some(oauth) = settings.oauth(api)? else {
        let Some(lookup) = lookup else { return Ok(None) };
        return cfg_select! {
            feature = "auth" => Ok(Some(Arc::new(toolsmith_auth::KeyAuthenticator::new(lookup)))),
            _ => Err(StartError::missing_feature("`[auth.lookup]`", "auth")),
        };
    };
    let needs_url = "OAuth needs `public_url` (--public-url): tokens are issued for it";
    let url = endpoint.site().resource().and_then(|url| url::Url::parse(&url).ok());
    let url = url.ok_or_else(|| StartError::new(needs_url))?;
    let client_secret = settings.oauth_secret()?;
    #[cfg(feature = "oauth")]
    let config = toolsmith_oauth::ResourceConfig {
        api,
        oauth,
        client_secret,
        url,
        own_key: own_key.cloned(),
        has_machine_credential: rest.has_machine_credential(),
        lookup,
        client: client.clone(),
    };
    cfg_select! {
        feature = "oauth" => Ok(Some(Arc::new(toolsmith_oauth::ResourceServer::new(config)?))),
        _ => Err(StartError::missing_feature("`[auth.oauth]`", "oauth")),
    }
}

#[cfg_attr(not(feature = "redis"), expect(unused_variables))]
pub(super) fn rate_store(url: &Secret, server: &str) -> Result<Arc<dyn RateStore>, StartError> {
    cfg_select! {
        feature = "redis" => Ok(Arc::new(super::redis::RedisRates::new(url, server)?)),
        _ => Err(StartError::missing_feature("--redis-url", "redis")),
    }
}

pub(super) fn metrics() -> Result<Router, StartError> {
    cfg_select! {
        feature = "metrics" => Ok(toolsmith_telemetry::metrics::router()),
        _ => Err(StartError::missing_feature("--metrics-listen", "metrics")),
    }
}

/// Exports spans to `url` until the returned value is dropped.
#[cfg_attr(not(feature = "otlp"), expect(unused_variables))]
pub(super) fn traces(url: &str, service: &str) -> Result<Box<dyn Any>, StartError> {
    cfg_select! {
        feature = "otlp" => Ok(Box::new(toolsmith_telemetry::traces::Exporter::start(url, service)?)),
        _ => Err(StartError::missing_feature("--otlp-endpoint", "otlp")),
    }
}
