//! Puts a [`RestApi`](crate::RestApi) together from an API's tables and what was given at start.

mod aws;
mod credentials;
mod fixed;

use std::sync::Arc;

use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use toolsmith_engine::json::{self, Raw};
use toolsmith_engine::{
    Arguments, Credential, CredentialSource, IDEMPOTENCY_KEY, Secret, StartError,
};
use toolsmith_tables::Api;

use crate::client::Client;
use crate::encode;
use crate::servers::Servers;
pub(crate) use credentials::credentials;

/// What a [`RestApi`](crate::RestApi) is made from. Each value that is set replaces the tables'.
#[derive(Clone, Debug, Default)]
pub struct RestConfig {
    /// The API's URL, in place of every server in the document.
    pub base_url: Option<String>,
    /// `DOCUMENT_URL=URL` for each server that has a URL of its own.
    pub server_urls: Vec<String>,
    /// The origin of an app that is called in process.
    pub app_origin: Option<String>,
    /// The name and the value of each header of every request.
    pub headers: Vec<(HeaderName, Secret)>,
    /// The names of the callers' headers that go on to the API.
    pub forwarded: Vec<HeaderName>,
    /// `NAME=VALUE` for each pinned argument.
    pub pins: Vec<Secret>,
    /// Enums, bounds and patterns are shown but not enforced.
    pub relaxed: Option<bool>,
    /// The server's own key. It is sent for a caller who is given it, and hidden in every answer.
    pub own_key: Option<Credential>,
    /// Asked for each call's credential. Without it, the one that the caller presented is sent.
    pub source: Option<Arc<dyn CredentialSource>>,
    /// `SCHEME=VALUE` for each of the document's security schemes that the server has a key for.
    pub scheme_keys: Vec<Secret>,
    /// The client that gets the API's tokens, if any.
    pub client_credentials: Option<ClientCredentials>,
    /// The keys that sign requests, if any.
    pub aws: AwsConfig,
}

/// A client that buys the API's tokens.
#[derive(Clone, Debug)]
pub struct ClientCredentials {
    /// The client's id.
    pub id: String,
    /// The client's secret.
    pub secret: Secret,
    /// Without it, the document's.
    pub token_url: Option<String>,
    /// Without it, the scopes that the tools need.
    pub scope: Option<String>,
    /// `NAME=VALUE` for each further parameter.
    pub parameters: Vec<String>,
    /// Reaches the issuer, if the API's own client does not.
    pub client: Option<Client>,
}

/// The keys for AWS Signature V4. They are used only if the tables or `service` ask for signatures.
#[derive(Clone, Debug, Default)]
pub struct AwsConfig {
    /// The service to sign for. Without it, the tables or the API's host say.
    pub service: Option<String>,
    /// The region to sign for. Without it, the tables or the API's host say.
    pub region: Option<String>,
    /// The access key's id.
    pub access_key_id: Option<Secret>,
    /// The access key's secret.
    pub secret_access_key: Option<Secret>,
    /// The session token of a temporary key.
    pub session_token: Option<Secret>,
}

/// The parts of every request that the tables and the config settle between them.
pub(crate) struct Resolved {
    pub servers: Servers,
    pub headers: HeaderMap,
    pub pins: Arguments,
}

impl Resolved {
    pub(crate) fn new(api: &Api, config: &RestConfig, client: &Client) -> Result<Self, StartError> {
        let origin = config.app_origin.as_deref().unwrap_or("http://localhost");
        let origin = client.is_in_process().then_some(origin);
        Ok(Self {
            headers: fixed_headers(api, config)?,
            servers: Servers::new(api, config.base_url.as_deref(), &config.server_urls, origin)?,
            pins: pins(api, config)?,
        })
    }
}

fn given(lines: &[Secret]) -> impl Iterator<Item = &str> {
    lines.iter().map(|line| line.expose().trim()).filter(|line| !line.is_empty())
}

fn fixed_headers(api: &Api, config: &RestConfig) -> Result<HeaderMap, StartError> {
    let mut pairs: Vec<_> =
        api.headers.iter().map(|header| (header.name.as_str(), header.value.as_str())).collect();
    pairs.extend(config.headers.iter().map(|(name, value)| (name.as_str(), value.expose())));
    let mut headers = HeaderMap::new();
    for (name, value) in pairs {
        let name = header_name("fixed", name)?;
        if name == IDEMPOTENCY_KEY {
            return Err(StartError::new(
                "Idempotency-Key cannot be a fixed header: every write would pass for a repeat of the first",
            ));
        }
        let mut value = HeaderValue::from_str(value.trim()).map_err(|_| {
            StartError::new(format!("the fixed header {name} holds a control character"))
        })?;
        value.set_sensitive(name != header::USER_AGENT);
        headers.insert(name, value);
    }
    Ok(headers)
}

/// Reads the name of a `kind` header, which the HTTP client must not set itself.
pub fn header_name(kind: &str, name: &str) -> Result<HeaderName, StartError> {
    // Not quoted: with a colon missing, the name may be a secret.
    let name = HeaderName::try_from(name.trim())
        .map_err(|_| StartError::new(format!("a {kind} header's name is not valid")))?;
    if encode::is_framing(&name) {
        return Err(StartError::new(format!(
            "{name} cannot be a {kind} header: the HTTP client sets it"
        )));
    }
    Ok(name)
}

fn pins(api: &Api, config: &RestConfig) -> Result<Arguments, StartError> {
    // As text, so that a number keeps its digits.
    let mut values = Arguments::new();
    let mut set = |name: &str, text: &str| {
        let compact = json::compact(text).map_err(|_| {
            StartError::new(format!("--pin: `{name}` takes JSON, as in toolsmith.toml"))
        })?;
        values.set(name, Raw(&compact));
        Ok::<_, StartError>(())
    };
    for pin in api.pins.iter().filter(|pin| !pin.value.is_empty()) {
        set(&pin.name, &pin.value.0)?;
    }
    for pair in given(&config.pins) {
        let (name, text) =
            pair.split_once('=').ok_or_else(|| StartError::new("--pin takes NAME=VALUE"))?;
        let pin = api.pins.iter().find(|pin| *pin.name == *name).ok_or_else(|| {
            StartError::new(format!("--pin: toolsmith.toml pins no argument `{name}`"))
        })?;
        // The config's value gives the type. With none, or with a string, the text is the value.
        match pin.value.parse() {
            None | Some(Value::String(_)) => set(name, &Value::from(text).to_string())?,
            Some(_) => set(name, text)?,
        }
    }
    let mut names = api.pins.iter().map(|pin| pin.name.as_str());
    match names.find(|name| values.get(name).is_none_or(Raw::is_null)) {
        Some(name) => Err(StartError::new(format!(
            "the pinned argument `{name}` has no value: give --pin {name}=VALUE"
        ))),
        None => Ok(values),
    }
}
