//! Who is let in, and to what, as the settings have them.

use super::Settings;
use super::http::chosen;
use toolsmith_engine::{Credential, Secret, StartError};
use toolsmith_tables::{Api, Blob, Column, Lookup, OAuth, Text};

impl Settings {
    /// `api_key`, or what `api_key_file` holds.
    pub fn key(&self) -> Result<Option<Secret>, StartError> {
        Secret::given("api-key", &self.api_key, &self.api_key_file)
    }

    pub(in crate::program) fn own_credential(&self) -> Result<Option<Credential>, StartError> {
        let key = self.key()?;
        Ok(key.and_then(|key| Credential::from_key(key.expose())).map(Credential::into_own))
    }

    pub(in crate::program) fn lookup(&self, api: &Api) -> Option<Lookup> {
        let config = api.lookup.clone()?;
        Some(Lookup { cache_seconds: self.auth_cache_seconds.or(config.cache_seconds), ..config })
    }

    /// The answer to `/openapi.json`, or nothing. The tables have it only if it was asked for.
    pub(in crate::program) fn document(&self, api: &Api) -> Result<Blob, StartError> {
        match self.serve_document {
            Some(true) if api.document.is_empty() => Err(StartError::new(
                "--serve-document: this server was generated without its document: set \
                 `openapi_json = true` under `[http]`, and generate it again",
            )),
            Some(false) => Ok(Blob::EMPTY),
            _ => Ok(api.document.clone()),
        }
    }

    pub(in crate::program) fn oauth_secret(&self) -> Result<Option<Secret>, StartError> {
        let (secret, file) = (&self.oauth_client_secret, &self.oauth_client_secret_file);
        Secret::given("oauth-client-secret", secret, file)
    }

    pub(in crate::program) fn oauth(&self, api: &Api) -> Result<Option<OAuth>, StartError> {
        let Some(config) = api.oauth.clone() else {
            return match self.oauth_issuer {
                Some(_) => Err(StartError::new(
                    "--oauth-issuer needs `[auth.oauth]` in toolsmith.toml, which says what the API is sent",
                )),
                None => Ok(None),
            };
        };
        let or = |flag: &Option<String>, config: Text| flag.as_deref().map_or(config, Text::from);
        Ok(Some(OAuth {
            issuer: or(&self.oauth_issuer, config.issuer),
            audience: or(&self.oauth_audience, config.audience),
            client_id: or(&self.oauth_client_id, config.client_id),
            exchange_resource: or(&self.oauth_exchange_resource, config.exchange_resource),
            exchange_audience: or(&self.oauth_exchange_audience, config.exchange_audience),
            exchange_scope: or(&self.oauth_exchange_scope, config.exchange_scope),
            scope_prefix: or(&self.oauth_scope_prefix, config.scope_prefix),
            trusted_clients: chosen(&self.oauth_trusted_client, &config.trusted_clients)
                .into_iter()
                .collect(),
            cache_seconds: self.auth_cache_seconds.or(config.cache_seconds),
            ..config
        }))
    }
}
