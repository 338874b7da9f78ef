//! `[auth.sign_in]`, checked: how people prove who they are to the API.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use toolsmith_authorization::{CALLBACK_PATH, Provider, ProviderConfig, Resource};
use toolsmith_engine::{Secret, StartError};
use toolsmith_rest::{Client, RestApi, secure_url};
use toolsmith_tables::{Api, Carrier, CodeGrant, SignIn, SignInWith, Text};
use url::Url;

use crate::lookup::Lookup;
use crate::trial::{Trial, Verdict};

/// What a [`Method`] is made from.
#[derive(Debug)]
pub struct MethodConfig<'a> {
    /// The tables.
    pub api: &'a Api,
    /// `[auth.sign_in]`, with the settings that were given at start.
    pub sign_in: SignIn,
    /// The secret of the server's client at the API's OAuth server.
    pub client_secret: Option<Secret>,
    /// The issuer that this OAuth server must name at the callback, if it is known.
    pub issuer: Option<String>,
    /// The server's public URL, with no trailing slash.
    pub public_url: String,
    /// The MCP endpoint's public URL, with no trailing slash.
    pub resource: String,
    /// The API.
    pub rest: RestApi,
    /// Without one, a key is tried at one of the API's reads, and opens every tool.
    pub lookup: Option<Lookup>,
    /// Reaches the API's token URL, and the hosts of `client_hosts`.
    pub client: Client,
}

/// A way to sign in that is complete and safe.
#[derive(Debug)]
pub struct Method {
    pub(crate) public_url: String,
    pub(crate) resource: Resource,
    /// Without one, people paste a key.
    pub(crate) provider: Option<Provider>,
    pub(crate) is_basic: bool,
    /// What goes before a key where the API takes it.
    pub(crate) prefix: String,
    pub(crate) trial: Trial,
    pub(crate) destination: Destination,
    pub(crate) client: Client,
    pub(crate) client_hosts: Vec<String>,
}

/// The origins that get a person's credential. It is never sent to any other, even if the settings
/// or the document change. Its JSON is stored with each sign-in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Destination {
    /// The first tool's origin, and then the token URL's if there is one.
    #[serde(rename = "destination")]
    main: String,
    /// The origins of the API's other servers.
    #[serde(default)]
    other_origins: BTreeSet<String>,
}

impl Destination {
    fn new(api: &Api, rest: &RestApi, token_url: Option<&str>) -> Self {
        let origin = |url: &str| Url::parse(url).ok().map(|url| url.origin().ascii_serialization());
        let first = origin(rest.base_url(api));
        let others = rest.base_urls().filter_map(origin).filter(|one| Some(one) != first.as_ref());
        let other_origins = others.collect();
        let main: Vec<_> = first.into_iter().chain(token_url.and_then(origin)).collect();
        Self { main: main.join(" "), other_origins }
    }

    /// Whether a credential that was given for these origins may go to those of `present`.
    pub(crate) fn covers(&self, present: &Self) -> bool {
        self.main == present.main && self.other_origins.is_superset(&present.other_origins)
    }
}

/// What `toolsmith doctor` says of a sign-in.
#[derive(Debug, Default)]
pub struct Examination {
    /// What was found, a line each.
    pub facts: Vec<String>,
    /// What is wrong, and what mends it.
    pub fault: Option<(String, &'static str)>,
}

impl Method {
    /// Checks the config. It opens no connection.
    pub fn new(config: MethodConfig<'_>) -> Result<Self, StartError> {
        let MethodConfig { api, sign_in, rest, .. } = &config;
        secure_url("public_url", &config.public_url)?;
        let lent = rest.has_machine_credential().then(|| rest.lent_credential()).flatten();
        if let Some(lent) = lent.or(rest.credential_lent_to_lookup()) {
            return Err(StartError::new(format!(
                "people who sign in act as themselves, but {lent} is a credential of the server's own: \
                 remove it or, if it opens nothing alone, name it in `credential.second_keys`"
            )));
        }
        let (provider, scopes) = match sign_in.with {
            SignInWith::Key if has_oauth_settings(&config) => {
                return Err(StartError::new(
                    "signing in with `key` takes no client, URL or scope: remove them, or use `oauth`",
                ));
            }
            SignInWith::Key => (None, Vec::new()),
            SignInWith::OAuth => provider(&config).map(|(one, scopes)| (Some(one), scopes))?,
        };
        let trial = Trial::new(api, rest, config.lookup.clone());
        if provider.is_none() && !trial.has_request() {
            return Err(StartError::new(
                "a person's key cannot be tried, since every read needs an argument: name a path \
                 that answers only to a good key in `[auth.lookup]`",
            ));
        }
        let urls = provider.as_ref().map(Provider::config);
        let provider_host = urls.and_then(|urls| Url::parse(&urls.authorization_url).ok());
        Ok(Self {
            resource: Resource {
                url: config.resource.clone(),
                name: api.title.get().unwrap_or(&api.name).to_owned(),
                provider_host: provider_host.map(|url| url.authority().to_owned()),
                provider_scopes: scopes,
            },
            is_basic: api.credential.carrier == Carrier::Basic,
            prefix: api.credential.prefix.to_string(),
            destination: Destination::new(api, rest, urls.map(|urls| urls.token_url.as_str())),
            client_hosts: sign_in.client_hosts.iter().map(client_host).collect::<Result<_, _>>()?,
            provider,
            trial,
            public_url: config.public_url,
            client: config.client,
        })
    }

    /// Tries what a sign-in will need of the API, with made-up secrets.
    pub async fn examine(&self) -> Examination {
        let mut facts = vec![format!("Clients sign in at {}", self.resource.url)];
        let Some(provider) = &self.provider else {
            let fault = match self.trial.paths().await {
                Ok(paths) => {
                    facts.push(format!("A person's key is tried at GET {}", paths.join(", ")));
                    None
                }
                Err(Verdict::Untestable) => Some((
                    "nothing that was tried refuses both a made-up key and a request with none, so a wrong key cannot be told from a good one".into(),
                    "name a path that answers only to a good key in `[auth.lookup]`",
                )),
                Err(_) => Some((
                    "a person's key cannot be tried, since the API does not answer".into(),
                    "check that the API runs, and give its URL with --base-url",
                )),
            };
            return Examination { facts, fault };
        };
        let config = provider.config();
        facts.push(format!("Register this redirect with the API: {}", config.redirect_uri));
        facts.push(format!("People are sent to {}", config.authorization_url));
        facts.extend(
            (!config.scope.is_empty()).then(|| format!("It is asked for: {}", config.scope)),
        );
        let remedy =
            "check --sign-in-token-url, --sign-in-client-id and TOOLSMITH_SIGN_IN_CLIENT_SECRET";
        let fault = match provider.accepts_secret().await {
            Ok(true) => {
                facts.push(format!("The token URL accepts the client: {}", config.token_url));
                None
            }
            Ok(false) => Some((
                "the token URL answers the client's secret as it does a made-up one, so the secret \
                 is wrong, or only a real sign-in can tell"
                    .into(),
                remedy,
            )),
            Err(why) => Some((why.to_string(), remedy)),
        };
        Examination { facts, fault }
    }
}

fn has_oauth_settings(config: &MethodConfig<'_>) -> bool {
    let MethodConfig { sign_in, client_secret, issuer, .. } = config;
    let bare = SignIn { client_hosts: sign_in.client_hosts.clone(), ..SignIn::EMPTY };
    *sign_in != bare || client_secret.is_some() || issuer.is_some()
}

fn client_host(name: &str) -> Result<String, StartError> {
    url::Host::parse(name).map(|host| host.to_string()).map_err(|_| {
        StartError::new(format!("the client host {name:?} must be a host name alone, with no port"))
    })
}

/// The API's OAuth server, and the scopes that it is asked for.
fn provider(config: &MethodConfig<'_>) -> Result<(Provider, Vec<String>), StartError> {
    let MethodConfig { api, sign_in, rest, .. } = config;
    let needs = |what: &str| StartError::new(format!("signing in with `oauth` needs {what}"));
    let documented = api.security.code_grant.clone().unwrap_or(CodeGrant::EMPTY);
    let url = |given: &Text, documented: &Text, setting: &str| match given.get() {
        Some(url) => Ok(url.to_owned()),
        None => (documented.get().and_then(|url| rest.locate(api, url)).map(String::from))
            .ok_or_else(|| needs(&format!("{setting}, since the document gives no whole one"))),
    };
    let scopes = if sign_in.has_scopes { &sign_in.scopes } else { &documented.scopes };
    let scopes: Vec<_> = scopes.iter().map(str::to_owned).collect();
    let client_id =
        sign_in.client_id.get().ok_or_else(|| needs("`client_id` (--sign-in-client-id)"))?;
    let secret = config.client_secret.clone();
    let secret = secret.ok_or_else(|| needs("TOOLSMITH_SIGN_IN_CLIENT_SECRET"))?;
    let parameters = sign_in.authorize_params.iter();
    let provider = Provider::new(ProviderConfig {
        authorization_url: url(
            &sign_in.authorization_url,
            &documented.authorization_url,
            "`authorization_url` (--sign-in-authorization-url)",
        )?,
        token_url: url(
            &sign_in.token_url,
            &documented.token_url,
            "`token_url` (--sign-in-token-url)",
        )?,
        issuer: config.issuer.clone(),
        client_id: client_id.to_owned(),
        client_secret: Some(secret),
        redirect_uri: format!("{}{CALLBACK_PATH}", config.public_url),
        scope: scopes.join(sign_in.scope_separator.get().unwrap_or(" ")),
        parameters: parameters.map(|one| (one.name.to_string(), one.value.to_string())).collect(),
        pkce: !sign_in.omits_pkce,
        client: config.client.clone(),
    })?;
    Ok((if config.issuer.is_some() { provider.requiring_issuer() } else { provider }, scopes))
}
