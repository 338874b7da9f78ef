//! Converts the settings into each layer's own config.

use std::sync::Arc;

use http::header::{self, HeaderName};
use toolsmith_engine::{EngineConfig, IDEMPOTENCY_KEY, Secret, StartError};
use toolsmith_rest::{AwsConfig, ClientConfig, ClientCredentials, RestConfig, header_name};
use toolsmith_tables::Api;

use super::http::{chosen, site};
use super::{CredentialSettings, Settings};
use crate::edge::EndpointConfig;
use crate::program::optional;

const ALWAYS_FORWARDED: [HeaderName; 3] = [
    IDEMPOTENCY_KEY,
    HeaderName::from_static("traceparent"),
    HeaderName::from_static("tracestate"),
];

impl Settings {
    pub(in crate::program) fn engine(&self, api: &Api) -> Result<EngineConfig, StartError> {
        let redis_url = Secret::given("redis-url", &self.redis_url, &self.redis_url_file)?;
        let store = |url| optional::rate_store(&url, &format!("{}-mcp", api.name));
        Ok(EngineConfig {
            limits: self.limits_over(&api.limits),
            sealing_key: Secret::given("confirm-key", &self.confirm_key, &self.confirm_key_file)?,
            rate_store: redis_url.map(store).transpose()?,
        })
    }

    pub(in crate::program) fn endpoint(&self, api: &Api) -> Result<EndpointConfig, StartError> {
        Ok(EndpointConfig { site: site(&api.http, self)?, forwarded: forwarded(api, self)? })
    }

    pub(in crate::program) fn rest(&self, api: &Api) -> Result<RestConfig, StartError> {
        let given = &self.credentials;
        let mut scheme_keys = given.secret.clone();
        for file in &given.secret_file {
            scheme_keys.extend(Secret::given("secret", &None, &Some(file.clone()))?);
        }
        Ok(RestConfig {
            base_url: self.base_url.clone(),
            server_urls: self.server_url.clone(),
            app_origin: None,
            headers: fixed_headers(&self.header)?,
            forwarded: forwarded(api, self)?,
            pins: self.pin.clone(),
            relaxed: self.relaxed,
            own_key: self.own_credential()?,
            source: None,
            scheme_keys,
            client_credentials: client_credentials(given)?,
            aws: AwsConfig {
                service: given.aws_service.clone(),
                region: given.aws_region.clone(),
                access_key_id: given.aws_access_key_id.clone(),
                secret_access_key: given.aws_secret_access_key.clone(),
                session_token: given.aws_session_token.clone(),
            },
        })
    }
}

impl TryFrom<&Settings> for EngineConfig {
    type Error = StartError;

    fn try_from(settings: &Settings) -> Result<Self, StartError> {
        settings.engine(&Api::EMPTY)
    }
}

impl TryFrom<&Settings> for EndpointConfig {
    type Error = StartError;

    fn try_from(settings: &Settings) -> Result<Self, StartError> {
        settings.endpoint(&Api::EMPTY)
    }
}

/// The settings' `api_key`, if any, is sent for every caller.
impl TryFrom<&Settings> for RestConfig {
    type Error = StartError;

    fn try_from(settings: &Settings) -> Result<Self, StartError> {
        let config = settings.rest(&Api::EMPTY)?;
        Ok(Self { source: config.own_key.clone().map(|key| Arc::new(key) as _), ..config })
    }
}

impl TryFrom<&Settings> for ClientConfig {
    type Error = StartError;

    fn try_from(settings: &Settings) -> Result<Self, StartError> {
        if settings.client_cert.is_none() && settings.client_key.is_some() {
            return Err(StartError::new("--client-key needs --client-cert"));
        }
        let identity = settings.client_cert.clone().map(|file| (file, settings.client_key.clone()));
        Ok(Self { ca_file: settings.ca_file.clone(), identity })
    }
}

fn fixed_headers(lines: &[Secret]) -> Result<Vec<(HeaderName, Secret)>, StartError> {
    let header = |line: &str| {
        let (name, value) =
            line.split_once(':').ok_or_else(|| StartError::new("--header takes `NAME: VALUE`"))?;
        Ok((header_name("fixed", name)?, value.into()))
    };
    lines
        .iter()
        .map(|line| line.expose().trim())
        .filter(|line| !line.is_empty())
        .map(header)
        .collect()
}

fn client_credentials(given: &CredentialSettings) -> Result<Option<ClientCredentials>, StartError> {
    let (secret, file) = (&given.api_client_secret, &given.api_client_secret_file);
    let is_asked_for = given.api_token_url.is_some()
        || given.api_scope.is_some()
        || !given.api_token_parameter.is_empty();
    match (&given.api_client_id, Secret::given("api-client-secret", secret, file)?) {
        (Some(id), Some(secret)) => Ok(Some(ClientCredentials {
            id: id.clone(),
            secret,
            token_url: given.api_token_url.clone(),
            scope: given.api_scope.clone(),
            parameters: given.api_token_parameter.clone(),
            client: None,
        })),
        (None, None) if !is_asked_for => Ok(None),
        _ => Err(StartError::new(
            "client credentials need both --api-client-id and --api-client-secret",
        )),
    }
}

fn forwarded(api: &Api, settings: &Settings) -> Result<Vec<HeaderName>, StartError> {
    let mut names = ALWAYS_FORWARDED.to_vec();
    for name in chosen(&settings.forward_header, &api.http.forward_headers) {
        let name = header_name("forwarded", name)?;
        if name == header::AUTHORIZATION {
            return Err(StartError::new(
                "Authorization cannot be a forwarded header: the credential goes where its own settings say",
            ));
        }
        if !names.contains(&name) {
            names.push(name);
        }
    }
    Ok(names)
}
