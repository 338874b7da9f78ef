//! The config's settings that go into the tables as they are, once they are found sound.

use serde_json::Value;
use toolsmith_runtime::Api;
use toolsmith_runtime::tables::{
    AuthorizeParam, Effect, Header, Http, Json, List, Lookup, OAuth, Pin, SignIn, SignInWith, Text,
    UpstreamMode,
};

use super::recipes::placeholders;
use super::wire::is_managed_header;
use crate::config::{self, Config, Upstream};
use crate::diagnostic::Diagnostic;
use crate::normalise::is_token;

const ERROR_PLACEHOLDERS: [&str; 6] =
    ["code", "message", "retryable", "data", "status", "request_id"];

/// An API with no tools yet.
pub(super) fn settings(config: &Config) -> Result<Api, Diagnostic> {
    let pin = |(name, value): (&String, &Value)| Pin {
        name: name.as_str().into(),
        value: if value == "" {
            Pin::EMPTY.value
        } else {
            Json(config.pin_text(name, value).into())
        },
    };
    Ok(Api {
        instructions: text(config.instructions.as_deref().map(str::trim)),
        headers: headers(config)?,
        pins: config.pins.iter().map(pin).collect(),
        idempotency_key: config.idempotency_key,
        search_above: config.search_above,
        scripts: config.scripts,
        confirm: confirm(config)?,
        relaxed: config.relaxed,
        error_template: error_template(config)?,
        http: http(config)?,
        limits: config.limits.row(),
        lookup: lookup(config)?,
        oauth: config.auth.oauth.as_ref().map(|oauth| self::oauth(oauth, config)).transpose()?,
        sign_in: config.auth.sign_in.as_ref().map(|one| sign_in(one, config)).transpose()?,
        ..Api::EMPTY
    })
}

pub(super) fn text(text: Option<&str>) -> Text {
    text.unwrap_or_default().into()
}

pub(super) fn check_url(
    config: &Config,
    keys: &[&str],
    url: Option<&str>,
) -> Result<(), Diagnostic> {
    let fault = match url.map(url::Url::parse) {
        None => return Ok(()),
        Some(Ok(url)) if url.password().is_some() => "the URL holds a password".into(),
        Some(Ok(url)) if matches!(url.scheme(), "http" | "https") => return Ok(()),
        Some(_) => format!("`{}` is not an http or https URL", url.unwrap_or_default()),
    };
    Err(config.problem(keys, fault))
}

fn check_slash(
    config: &Config,
    keys: &[&str],
    value: Option<&str>,
    what: &str,
) -> Result<Text, Diagnostic> {
    match value {
        Some(value) if !value.starts_with('/') => {
            Err(config.problem(keys, format!("`{value}` is not {what}")).help("start it with `/`"))
        }
        _ => Ok(text(value)),
    }
}

fn confirm(config: &Config) -> Result<List<Effect>, Diagnostic> {
    let effects: List<Effect> = config.confirm.iter().copied().collect();
    if effects.contains(&Effect::Read) {
        return Err(config.problem(&["confirm"], "only `write` and `delete` can be confirmed"));
    }
    Ok(effects)
}

fn headers(config: &Config) -> Result<List<Header>, Diagnostic> {
    let header = |(name, value): (&String, &String)| {
        let problem = |message: String| config.problem(&["headers", name], message);
        if !is_token(name) || value.contains(char::is_control) {
            Err(problem(format!("`{name}` is not a header's name with one line of text")))
        } else if is_managed_header(name) && !name.eq_ignore_ascii_case("accept") {
            Err(problem(format!("the server sets `{name}` itself")))
        } else {
            Ok(Header { name: name.as_str().into(), value: value.as_str().into() })
        }
    };
    config.headers.iter().map(header).collect()
}

fn error_template(config: &Config) -> Result<Json, Diagnostic> {
    let problem = |message: String| config.problem(&["error_template"], message);
    let template = match &config.error_template {
        None => return Ok(Api::EMPTY.error_template),
        Some(Value::String(json)) => serde_json::from_str(json)
            .map_err(|error| problem(format!("the error template is not valid JSON: {error}")))?,
        Some(table) => table.clone(),
    };
    if !template.is_object() {
        return Err(problem("the error template is not an object".into()));
    }
    let json = Json::from(&template);
    match placeholders(&json.0).find(|name| !ERROR_PLACEHOLDERS.contains(name)) {
        Some(name) => Err(problem(format!("unknown placeholder `{name}`"))
            .help(format!("expected one of {}", ERROR_PLACEHOLDERS.join(", ")))
            .suggest(name, ERROR_PLACEHOLDERS)),
        None => Ok(json.clone()),
    }
}

fn http(config: &Config) -> Result<Http, Diagnostic> {
    let http = &config.http;
    check_url(config, &["http", "public_url"], http.public_url.as_deref())?;
    if let Some(name) = http.forward_headers.iter().find(|name| !is_token(name)) {
        let message = format!("`{name}` cannot be the name of a header");
        return Err(config.problem(&["http", "forward_headers"], message));
    }
    Ok(Http {
        path: check_slash(config, &["http", "path"], http.path.as_deref(), "a path")?,
        public_url: text(http.public_url.as_deref()),
        former_hosts: http.former_hosts.iter().collect(),
        hosts: http.hosts.iter().collect(),
        origins: http.origins.iter().collect(),
        forward_headers: http.forward_headers.iter().collect(),
    })
}

fn lookup(config: &Config) -> Result<Option<Lookup>, Diagnostic> {
    let Some(lookup) = &config.auth.lookup else { return Ok(None) };
    let pointer = |key, value: &Option<String>| {
        check_slash(config, &["auth", "lookup", key], value.as_deref(), "a JSON pointer")
    };
    Ok(Some(Lookup {
        path: check_slash(config, &["auth", "lookup", "path"], Some(&lookup.path), "a path")?,
        subject: pointer("subject", &lookup.subject)?,
        scopes: pointer("scopes", &lookup.scopes)?,
        kind: pointer("kind", &lookup.kind)?,
        integrations: pointer("integrations", &lookup.integrations)?,
        operations: pointer("operations", &lookup.operations)?,
        cache_seconds: lookup.cache_seconds,
    }))
}

fn oauth(oauth: &config::OAuth, config: &Config) -> Result<OAuth, Diagnostic> {
    check_url(config, &["auth", "oauth", "issuer"], Some(&oauth.issuer))?;
    Ok(OAuth {
        issuer: oauth.issuer.as_str().into(),
        audience: text(oauth.audience.as_deref()),
        trusted_clients: oauth.trusted_clients.iter().collect(),
        scope_prefix: text(oauth.scope_prefix.as_deref()),
        organization_claim: text(oauth.organization_claim.as_deref()),
        integrations_claim: text(oauth.integrations_claim.as_deref()),
        upstream: match oauth.upstream {
            Upstream::SameResource => UpstreamMode::SameResource,
            Upstream::Exchange => UpstreamMode::Exchange,
            Upstream::Service => UpstreamMode::Service,
        },
        introspection: oauth.introspection,
        client_id: text(oauth.client_id.as_deref()),
        exchange_resource: text(oauth.exchange_resource.as_deref()),
        exchange_audience: text(oauth.exchange_audience.as_deref()),
        exchange_scope: text(oauth.exchange_scope.as_deref()),
        allow_unscoped_tools: oauth.allow_unscoped_tools,
        cache_seconds: oauth.cache_seconds,
    })
}

fn sign_in(sign_in: &config::SignIn, config: &Config) -> Result<SignIn, Diagnostic> {
    if config.auth.oauth.is_some() {
        let message = "both `[auth.oauth]` and `[auth.sign_in]` say where clients get their tokens";
        return Err(config.problem(&["auth", "sign_in"], message).help("remove one"));
    }
    let url = |key, url: &Option<String>| {
        check_url(config, &["auth", "sign_in", key], url.as_deref()).map(|()| text(url.as_deref()))
    };
    let param = |(name, value): (&String, &String)| AuthorizeParam {
        name: name.as_str().into(),
        value: value.as_str().into(),
    };
    Ok(SignIn {
        with: match sign_in.with {
            config::SignInWith::Key => SignInWith::Key,
            config::SignInWith::OAuth => SignInWith::OAuth,
        },
        client_id: text(sign_in.client_id.as_deref()),
        authorization_url: url("authorization_url", &sign_in.authorization_url)?,
        token_url: url("token_url", &sign_in.token_url)?,
        has_scopes: sign_in.scopes.is_some(),
        scopes: sign_in.scopes.iter().flatten().collect(),
        scope_separator: text(sign_in.scope_separator.as_deref()),
        authorize_params: sign_in.authorize_params.iter().map(param).collect(),
        omits_pkce: sign_in.pkce == Some(false),
        client_hosts: sign_in.client_hosts.iter().collect(),
    })
}
