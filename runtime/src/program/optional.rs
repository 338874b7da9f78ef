//! Plugs in the parts that cargo features add. Without its feature, a part that the settings ask
//! for stops the start.

// Each function is written for the build that has its feature.
#![allow(unused_variables, unreachable_code)]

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

/// Lets this program run scripts. Call it first in `main`.
///
/// Each script runs in a new process of this very program. In such a process, this function runs
/// the script and exits. Otherwise, and without the cargo feature `scripts`, it returns at once.
pub fn script_sandbox() {
    #[cfg(feature = "scripts")]
    toolsmith_scripts::script_sandbox();
}

/// The tools that run scripts, for [`CatalogBuilder::meta_tools`](crate::CatalogBuilder::meta_tools).
/// Their clones share one bound on the scripts that run at once.
pub fn script_tools(engine: &Engine, scripts: Scripts) -> Result<Vec<MetaTool>, StartError> {
    if scripts == Scripts::Off {
        return Ok(Vec::new());
    }
    #[cfg(feature = "scripts")]
    {
        use toolsmith_scripts::Confinement::{Optional, Required};
        let confinement = if scripts == Scripts::Unconfined { Optional } else { Required };
        return Ok(toolsmith_scripts::script_tools(engine.limits().scripts_running, confinement));
    }
    Err(StartError::new(
        "scripts need the cargo feature `scripts`: build with it, or set `scripts = true` in \
         toolsmith.toml and generate the crate again",
    ))
}

/// What `[auth]` needs of the server that it guards.
#[cfg_attr(not(feature = "oauth"), allow(dead_code))]
pub(super) struct Guarded<'a> {
    pub api: &'a Api,
    pub endpoint: &'a Endpoint,
    pub rest: &'a RestApi,
    pub own_key: Option<&'a Credential>,
    /// For the issuer.
    pub client: &'a Client,
}

/// The authenticator of `[auth]`, if the config has that.
pub(super) fn authenticator(
    settings: &Settings,
    server: &Guarded<'_>,
) -> Result<Option<Arc<dyn Authenticator>>, StartError> {
    let lookup = settings.lookup(server.api);
    if let Some(lent) = server.rest.credential_lent_to_lookup().filter(|_| lookup.is_some()) {
        return Err(StartError::new(format!(
            "{lent} is a credential, so `[auth.lookup]` would accept any key: remove it or, if it \
             opens nothing without the caller's key, name it in `credential.second_keys`"
        )));
    }
    #[cfg(feature = "auth")]
    let lookup = lookup.map(|config| toolsmith_auth::KeyLookup {
        config,
        rest: server.rest.clone(),
        timeout: server.endpoint.engine().limits().timeout(),
    });
    if let Some(oauth) = settings.oauth(server.api)? {
        let url = server.endpoint.site().resource().and_then(|url| url.parse().ok()).ok_or_else(
            || StartError::new("OAuth needs `public_url` (--public-url): tokens are issued for it"),
        )?;
        let client_secret = settings.oauth_secret()?;
        #[cfg(feature = "oauth")]
        return Ok(Some(Arc::new(toolsmith_oauth::ResourceServer::new(
            toolsmith_oauth::ResourceConfig {
                api: server.api,
                oauth,
                client_secret,
                url,
                own_key: server.own_key.cloned(),
                has_machine_credential: server.rest.has_machine_credential(),
                lookup,
                client: server.client.clone(),
            },
        )?)));
        return Err(StartError::missing_feature("`[auth.oauth]`", "oauth"));
    }
    let Some(lookup) = lookup else { return Ok(None) };
    #[cfg(feature = "auth")]
    return Ok(Some(Arc::new(toolsmith_auth::KeyAuthenticator::new(lookup))));
    Err(StartError::missing_feature("`[auth.lookup]`", "auth"))
}

pub(super) fn rate_store(url: &Secret, server: &str) -> Result<Arc<dyn RateStore>, StartError> {
    #[cfg(feature = "redis")]
    return Ok(Arc::new(super::redis::RedisRates::new(url, server)?));
    Err(StartError::missing_feature("--redis-url", "redis"))
}

pub(super) fn metrics() -> Result<Router, StartError> {
    #[cfg(feature = "metrics")]
    return Ok(toolsmith_telemetry::metrics::router());
    Err(StartError::missing_feature("--metrics-listen", "metrics"))
}

/// Sends spans until what it returns is dropped.
pub(super) fn traces(collector: &str, service: &str) -> Result<Box<dyn Any>, StartError> {
    #[cfg(feature = "otlp")]
    return Ok(Box::new(toolsmith_telemetry::traces::Exporter::start(collector, service)?));
    Err(StartError::missing_feature("--otlp-endpoint", "otlp"))
}
