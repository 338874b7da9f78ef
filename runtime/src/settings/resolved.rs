//! The config's defaults and the deploy-time settings, merged and checked.

use std::path::Path;

use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::Certificate;
use serde_json::Value;

use super::http::chosen;
use super::limits::{Limits, size};
use super::servers::Servers;
use super::{HttpSettings, Secret, Settings, StartError};
use crate::access::Credential;
use crate::encode::{self, Arguments};
use crate::tables::{self, Api, Carrier, OAuth, Text};

pub(crate) const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
const ALWAYS_FORWARDED: [HeaderName; 3] = [
    IDEMPOTENCY_KEY,
    HeaderName::from_static("traceparent"),
    HeaderName::from_static("tracestate"),
];

#[derive(Debug)]
pub(crate) struct Resolved {
    pub server_name: String,
    pub servers: Servers,
    pub api_key: Option<Credential>,
    pub headers: HeaderMap,
    /// The values of those fixed headers that the API takes a credential in.
    pub fixed_credentials: Vec<Credential>,
    pub pins: Arguments,
    pub forwarded: Vec<HeaderName>,
    pub private_roots: Vec<Certificate>,
    pub http: HttpSettings,
    pub search_above: usize,
    pub relaxed: bool,
    pub auth_cache: Option<u64>,
    pub oauth: Option<OAuth>,
    #[cfg_attr(not(feature = "oauth"), expect(dead_code))]
    pub oauth_client_secret: Option<Secret>,
    pub limits: Limits,
    pub redis_url: Option<Secret>,
}

impl Resolved {
    /// `sends` is false if handlers answer every call, so that the API's URL is not needed.
    pub(crate) fn new(
        api: &Api,
        settings: &Settings,
        is_embedded: bool,
        sends: bool,
    ) -> Result<Self, StartError> {
        let http = HttpSettings::new(&api.http, settings)?;
        let app_origin = http
            .public_url
            .as_ref()
            .map_or("http://localhost".into(), |url| url.origin().ascii_serialization());
        let secret = |flag, value: &Option<Secret>, file: &Option<std::path::PathBuf>| {
            Secret::given(flag, value.as_ref(), file.as_deref())
        };
        let api_key = secret("api-key", &settings.api_key, &settings.api_key_file)?;
        let server_name = format!("{}-mcp", api.name);
        let headers = fixed_headers(api, settings)?;
        Ok(Self {
            servers: if sends {
                Servers::new(api, settings, is_embedded.then_some(&app_origin))?
            } else {
                Servers::default()
            },
            api_key: api_key.and_then(|key| Credential::from_key(key.expose())),
            fixed_credentials: fixed_credentials(api, &headers),
            headers,
            pins: if sends { pins(api, settings)? } else { Arguments::new() },
            forwarded: forwarded(api, settings)?,
            private_roots: settings
                .ca_file
                .as_deref()
                .map(certificates)
                .transpose()?
                .unwrap_or_default(),
            http,
            search_above: size(
                settings.search_above.or(api.search_above).unwrap_or(tables::SEARCH_ABOVE),
            ),
            relaxed: settings.relaxed.unwrap_or(api.relaxed),
            auth_cache: settings.auth_cache_seconds,
            oauth: oauth(api, settings)?,
            oauth_client_secret: secret(
                "oauth-client-secret",
                &settings.oauth_client_secret,
                &settings.oauth_client_secret_file,
            )?,
            limits: Limits::new(&api.limits, settings)?,
            redis_url: secret("redis-url", &settings.redis_url, &settings.redis_url_file)?,
            server_name,
        })
    }
}

fn given(lines: &[Secret]) -> impl Iterator<Item = &str> {
    lines.iter().map(|line| line.expose().trim()).filter(|line| !line.is_empty())
}

fn fixed_headers(api: &Api, settings: &Settings) -> Result<HeaderMap, StartError> {
    let mut pairs: Vec<_> =
        api.headers.iter().map(|header| (header.name.as_str(), header.value.as_str())).collect();
    for line in given(&settings.header) {
        pairs.push(
            line.split_once(':').ok_or_else(|| StartError::new("--header takes `NAME: VALUE`"))?,
        );
    }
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

fn fixed_credentials(api: &Api, headers: &HeaderMap) -> Vec<Credential> {
    let carries_one = |name: &HeaderName| {
        let mut places =
            api.tools.iter().filter_map(|tool| tool.credential.as_ref()).chain([&api.credential]);
        [header::AUTHORIZATION, header::COOKIE].contains(name)
            || places.any(|place| {
                place.carrier == Carrier::Header && place.name.eq_ignore_ascii_case(name.as_str())
            })
    };
    let carriers = headers.iter().filter(|(name, _)| carries_one(name));
    carriers
        .filter_map(|(_, value)| Credential::from_key(str::from_utf8(value.as_bytes()).ok()?))
        .collect()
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

fn header_name(kind: &str, name: &str) -> Result<HeaderName, StartError> {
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

fn pins(api: &Api, settings: &Settings) -> Result<Arguments, StartError> {
    let mut values: Arguments = api
        .pins
        .iter()
        .map(|pin| (pin.name.to_string(), pin.value.parse().unwrap_or_default()))
        .collect();
    for pair in given(&settings.pin) {
        let (name, text) =
            pair.split_once('=').ok_or_else(|| StartError::new("--pin takes NAME=VALUE"))?;
        let value = values.get_mut(name).ok_or_else(|| {
            StartError::new(format!("--pin: toolsmith.toml pins no argument `{name}`"))
        })?;
        // The config's value gives the type. With none, or with a string, the text is the value.
        *value = match value {
            Value::Null | Value::String(_) => text.into(),
            _ => serde_json::from_str(text).map_err(|_| {
                StartError::new(format!("--pin: `{name}` takes JSON, as in toolsmith.toml"))
            })?,
        };
    }
    match values.iter().find(|(_, value)| value.is_null()) {
        Some((name, _)) => Err(StartError::new(format!(
            "the pinned argument `{name}` has no value: give --pin {name}=VALUE"
        ))),
        None => Ok(values),
    }
}

fn certificates(file: &Path) -> Result<Vec<Certificate>, StartError> {
    let fail = |why: &dyn std::fmt::Display| {
        StartError::new(format!("--ca-file {}: {why}", file.display()))
    };
    let bytes = std::fs::read(file).map_err(|error| fail(&error))?;
    let found = Certificate::from_pem_bundle(encoding_rs::UTF_8.decode(&bytes).0.as_bytes()).ok();
    found.filter(|found| !found.is_empty()).ok_or_else(|| fail(&"it holds no PEM certificate"))
}

fn oauth(api: &Api, settings: &Settings) -> Result<Option<OAuth>, StartError> {
    let Some(config) = api.oauth.clone() else {
        return match settings.oauth_issuer {
            Some(_) => Err(StartError::new(
                "--oauth-issuer needs `[auth.oauth]` in toolsmith.toml, which says what the API is sent",
            )),
            None => Ok(None),
        };
    };
    let or = |flag: &Option<String>, config: Text| flag.as_deref().map_or(config, Text::from);
    Ok(Some(OAuth {
        issuer: or(&settings.oauth_issuer, config.issuer),
        audience: or(&settings.oauth_audience, config.audience),
        client_id: or(&settings.oauth_client_id, config.client_id),
        exchange_resource: or(&settings.oauth_exchange_resource, config.exchange_resource),
        exchange_audience: or(&settings.oauth_exchange_audience, config.exchange_audience),
        cache_seconds: settings.auth_cache_seconds.or(config.cache_seconds),
        ..config
    }))
}
