//! The server as an OAuth protected resource.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode, header};
use serde_json::{Value, json};
use url::Url;

use crate::claims::Claims;
use crate::exchange::Exchange;
use crate::issuer::{self, Issuer};
use crate::jwt;
use toolsmith_auth::{AuthCache, CACHE_SECONDS, KeyLookup, Verified};
use toolsmith_engine::{Authenticator, Credential, Denied, Pending, Principal, Secret, StartError};
use toolsmith_rest::{Client, secure_url};
use toolsmith_tables::{Api, OAuth, UpstreamMode};

const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";
/// A JWT cannot be revoked, so this only bounds how long a withdrawn signing key is still honoured.
const JWT_CACHE_LIFE: Duration = Duration::from_secs(60);

/// What a [`ResourceServer`] is made from.
#[derive(Debug)]
pub struct ResourceConfig<'a> {
    /// The tables, which give the scopes to advertise.
    pub api: &'a Api,
    /// `[auth.oauth]`, with the settings that were given at start.
    pub oauth: OAuth,
    /// The secret of the server's own client at the issuer.
    pub client_secret: Option<Secret>,
    /// The MCP endpoint's public URL.
    pub url: Url,
    /// The server's own key for the API.
    pub own_key: Option<Credential>,
    /// Whether the server has client credentials or AWS keys for the API.
    pub has_machine_credential: bool,
    /// Checks a credential that is not one of the issuer's tokens.
    pub lookup: Option<KeyLookup>,
    /// The HTTP client that reaches the issuer.
    pub client: Client,
}

/// Lets in the holders of an issuer's tokens, and serves the metadata of RFC 9728.
pub struct ResourceServer {
    cache: AuthCache,
    lookup: Option<KeyLookup>,
    paths: Vec<String>,
    challenge: String,
    metadata: Value,
    config: OAuth,
    audiences: Vec<String>,
    issuer: Arc<Issuer>,
    upstream: Upstream,
}

/// What the API gets.
enum Upstream {
    SameToken,
    Exchanged(Exchange),
    /// `None` where the server buys a token or signs.
    Service(Option<Credential>),
}

impl ResourceServer {
    /// Checks the config. The issuer is first contacted when a token is presented.
    pub fn new(settings: ResourceConfig<'_>) -> Result<Self, StartError> {
        let (api, config, public_url) = (settings.api, &settings.oauth, &settings.url);
        secure_url("public_url", public_url.as_str())?;
        let resource = public_url.as_str().trim_end_matches('/').to_owned();
        let own_path = format!("{METADATA_PATH}{}", public_url.path().trim_end_matches('/'));
        let needs_client = config.introspection || config.upstream == UpstreamMode::Exchange;
        let client = config.client_id.get().zip(settings.client_secret.as_ref());
        if needs_client && client.is_none() {
            let needs = "introspection and token exchange need `client_id` (--oauth-client-id) and TOOLSMITH_OAUTH_CLIENT_SECRET";
            return Err(StartError::new(needs));
        }
        let prefixed = |scope| format!("{}{scope}", config.scope_prefix);
        let scopes: Vec<String> = scopes_needed(api)
            .into_iter()
            .map(prefixed)
            .filter(|one| is_scope_token(one))
            .collect();
        let location = format!("{}{own_path}", public_url.origin().ascii_serialization());
        let mut challenge = format!("resource_metadata=\"{location}\"");
        let mut metadata = json!({
            "resource": resource,
            "authorization_servers": [config.issuer.as_str()],
            "bearer_methods_supported": ["header"],
            "resource_name": api.title.get().unwrap_or(&api.name),
        });
        if !scopes.is_empty() {
            challenge += &format!(", scope=\"{}\"", scopes.join(" "));
            metadata["scopes_supported"] = scopes.into();
        }
        let audiences = match config.audience.get() {
            Some(audience) => vec![audience.to_owned()],
            // URL libraries give an origin a trailing slash, and clients ask for tokens with it.
            None if resource == public_url.origin().ascii_serialization() => {
                vec![format!("{resource}/"), resource]
            }
            None => vec![resource],
        };
        let issuer = Arc::new(Issuer::new(&config.issuer, client, settings.client.clone())?);
        let mut paths = vec![METADATA_PATH.to_owned(), own_path];
        paths.dedup();
        Ok(Self {
            cache: AuthCache::default(),
            paths,
            challenge,
            metadata,
            config: config.clone(),
            audiences,
            issuer,
            upstream: Upstream::new(&settings)?,
            lookup: settings.lookup,
        })
    }

    async fn verify(&self, credential: &Credential) -> Verified {
        let token = credential.secret();
        if !jwt::looks_like_one(token) {
            return self.cache.throttled(credential.digest(), self.verify_opaque(credential)).await;
        }
        let claims = jwt::verify(token, &self.issuer, &self.config, &self.audiences).await?;
        self.admit(token, &claims, JWT_CACHE_LIFE).await
    }

    /// The issuer is asked before the API, so the API never sees a live token that is not for it.
    async fn verify_opaque(&self, credential: &Credential) -> Verified {
        if self.config.introspection {
            let token = credential.secret();
            let form = [("token", token), ("token_type_hint", "access_token")];
            let claims = self.issuer.post("introspection_endpoint", &form).await?;
            let claims = Claims(claims.map_err(|error| issuer::unavailable(&error))?);
            if claims.0["active"] == true {
                claims.check_purpose(&self.config, &self.audiences, None)?;
                claims.check_introspected(&self.config.issuer)?;
                let life = Duration::from_secs(self.config.cache_seconds.unwrap_or(CACHE_SECONDS));
                return self.admit(token, &claims, life).await;
            }
        }
        match &self.lookup {
            Some(lookup) => lookup.find(credential).await,
            None => {
                Err(Denied::Unauthorized("The token is not one that the issuer stands for.".into()))
            }
        }
    }

    /// The caller that verified claims describe, with the credential that the API gets for it.
    async fn admit(&self, token: &str, claims: &Claims, life: Duration) -> Verified {
        let mut principal = claims.caller(&self.config)?;
        let mut life = claims.time_left().map_or(life, |left| left.min(life));
        let credential = match &self.upstream {
            Upstream::SameToken => Credential::from_key(token),
            Upstream::Exchanged(exchange) => {
                let (credential, left) = exchange.swap(token, &self.issuer).await?;
                life = life.min(left);
                Some(credential)
            }
            Upstream::Service(credential) => {
                principal.caller = principal.caller.impersonated();
                credential.clone()
            }
        };
        principal.caller = principal.caller.holding(credential);
        Ok((principal, life))
    }
}

impl Authenticator for ResourceServer {
    fn authenticate<'a>(
        &'a self,
        presented: Option<Credential>,
        request: Option<&'a Parts>,
    ) -> Pending<'a, Result<Arc<Principal>, Denied>> {
        Box::pin(async move {
            let credential = toolsmith_auth::require_credential(presented, request)?;
            let verify = async { Box::pin(self.verify(&credential)).await };
            self.cache.get_or_verify(credential.digest(), verify).await
        })
    }

    fn challenge(&self) -> Option<&str> {
        Some(&self.challenge)
    }

    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn respond(&self, request: Request<Vec<u8>>) -> Pending<'_, Response<Vec<u8>>> {
        let mut response = Response::<Vec<u8>>::default();
        let (name, value) =
            if matches!(*request.method(), Method::GET | Method::HEAD | Method::OPTIONS) {
                *response.body_mut() = self.metadata.to_string().into_bytes();
                (header::CONTENT_TYPE, "application/json")
            } else {
                *response.status_mut() = StatusCode::METHOD_NOT_ALLOWED;
                (header::ALLOW, "GET, HEAD")
            };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        Box::pin(async { response })
    }
}

impl std::fmt::Debug for ResourceServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ResourceServer").field("metadata", &self.metadata).finish_non_exhaustive()
    }
}

impl Upstream {
    fn new(settings: &ResourceConfig<'_>) -> Result<Self, StartError> {
        let (api, config) = (settings.api, &settings.oauth);
        match config.upstream {
            UpstreamMode::SameResource => Ok(Self::SameToken),
            UpstreamMode::Exchange => Ok(Self::Exchanged(Exchange::new(config))),
            UpstreamMode::Service => {
                let is_unscoped = |tool: &&toolsmith_tables::Tool| {
                    tool.access.security.is_empty()
                        || tool.access.security.iter().any(|one| one.all.is_empty())
                };
                if let Some(tool) =
                    api.tools.iter().find(is_unscoped).filter(|_| !config.allow_unscoped_tools)
                {
                    return Err(StartError::new(format!(
                        "with `upstream = \"service\"` any signed-in caller could use `{}` with the server's own credential, \
                         as it needs no scope: give it one, or set `allow_unscoped_tools = true`",
                        tool.definition.name
                    )));
                }
                if settings.own_key.is_none() && !settings.has_machine_credential {
                    return Err(StartError::new(
                        "`upstream = \"service\"` needs the server's own credential: TOOLSMITH_API_KEY, \
                         client credentials, or AWS keys",
                    ));
                }
                Ok(Self::Service(settings.own_key.clone()))
            }
        }
    }
}

/// Every scope that some tool asks for.
fn scopes_needed(api: &Api) -> BTreeSet<&str> {
    api.tools
        .iter()
        .flat_map(|tool| tool.access.security.iter())
        .flat_map(|alternative| alternative.all.iter())
        .collect()
}

/// RFC 6749, section 3.3. Anything else would break the challenge, and no issuer grants it.
fn is_scope_token(scope: &str) -> bool {
    !scope.is_empty()
        && scope.bytes().all(|byte| byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\\'))
}
