//! What goes with each request to the API, as the config and the settings have it.

use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::Settings;
use super::credentials::{Surroundings, credentials};
use super::http::chosen;
use crate::backends::rest::{Client, Deployment, Servers, Tls, encode};
use crate::edge::Site;
use crate::engine::json::{self, Raw};
use crate::engine::{Arguments, Credential, IDEMPOTENCY_KEY, Secret, StartError, Strictness};
use crate::tables::Api;

const ALWAYS_FORWARDED: [HeaderName; 3] = [
    IDEMPOTENCY_KEY,
    HeaderName::from_static("traceparent"),
    HeaderName::from_static("tracestate"),
];

impl Client {
    /// A client with the `ca_file` and the client certificate of these settings.
    pub fn new(settings: &Settings) -> Result<Self, StartError> {
        let mut tls = Tls::default();
        if let Some(file) = &settings.ca_file {
            tls.trust(file)?;
        }
        match (&settings.client_cert, settings.client_key.as_deref()) {
            (Some(certificate), key) => tls.identify(certificate, key)?,
            (None, Some(_)) => return Err(StartError::new("--client-key needs --client-cert")),
            (None, None) => {}
        }
        Ok(Self::with_tls(tls))
    }
}

/// `own` is the server's own credential. `site` gives an embedding app its origin.
pub(in crate::program) fn deployment(
    api: &Api,
    settings: &Settings,
    own: Option<&Credential>,
    client: Client,
    site: Option<&Site>,
) -> Result<Deployment, StartError> {
    let app_origin =
        client.is_in_process().then(|| match site.and_then(|site| site.public_url.as_ref()) {
            Some(url) => url.origin().ascii_serialization(),
            None => "http://localhost".to_owned(),
        });
    let (base_url, replacements) = (settings.base_url.as_deref(), &settings.server_url);
    let fixed_headers = fixed_headers(api, settings)?;
    let servers = Servers::new(api, base_url, replacements, app_origin.as_deref())?;
    let pins = pins(api, settings)?;
    let base_url = api.tools.first().map_or("", |tool| servers.of(&tool.operation));
    let around = Surroundings {
        base_url,
        servers: &servers,
        headers: &fixed_headers,
        pins: &pins,
        client: &client,
    };
    let (credentials, secrets) = credentials(api, settings, own, &around)?;
    let is_relaxed = settings.relaxed.unwrap_or(api.relaxed);
    Ok(Deployment {
        rows: api.tools.clone(),
        routes: crate::backends::rest::Routes::of(api),
        servers,
        client,
        credentials,
        credential: None,
        fixed_headers,
        pins,
        secrets: vec![secrets],
        honours_idempotency_key: api.idempotency_key,
        strictness: if is_relaxed { Strictness::Relaxed } else { Strictness::Strict },
        error_template: api.error_template.clone(),
    })
}

pub(super) fn given(lines: &[Secret]) -> impl Iterator<Item = &str> {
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

pub(super) fn forwarded(api: &Api, settings: &Settings) -> Result<Vec<HeaderName>, StartError> {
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
    for pair in given(&settings.pin) {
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
