//! The server as an OAuth protected resource.

mod claims;
mod dialects;
mod exchange;
mod issuer;
mod jwt;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;

use claims::Claims;
use exchange::Exchange;
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode, header};
use issuer::{Endpoint, Issuer};
use toolsmith_auth::{CACHE_SECONDS, KeyLookup, Verdicts, Verified};
use toolsmith_engine::{Authenticator, Credential, Denied, Pending, Principal, Secret, StartError};
use toolsmith_rest::{Client, http_url, is_loopback};
use toolsmith_tables::{Api, OAuth, UpstreamMode};

toolsmith_tables::package_source!();

const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";
/// A JWT cannot be revoked, so this only bounds how long a withdrawn signing key is still honoured.
const JWT_VERDICT_LIFE: Duration = Duration::from_secs(60);

/// What a [`ResourceServer`] is made from.
#[derive(Debug)]
pub struct ResourceConfig<'a> {
    pub api: &'a Api,
    /// `[auth.oauth]`, with the settings that were given at start.
    pub oauth: OAuth,
    pub client_secret: Option<Secret>,
    /// The MCP endpoint's public URL.
    pub url: Url,
    /// The server's own key for the API, and whether it gets tokens or signs requests itself.
    pub own_key: Option<Credential>,
    pub has_machine_credential: bool,
    /// For a credential that is no token of the issuer's.
    pub lookup: Option<KeyLookup>,
    /// For the issuer.
    pub client: Client,
}

/// Lets in the holders of an issuer's tokens, and serves the metadata of RFC 9728.
pub struct ResourceServer {
    verdicts: Verdicts,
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
    /// It opens no connection.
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
            verdicts: Verdicts::default(),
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
        match self.verify_jwt(credential).await {
            Some(verified) => verified,
            None => self.verdicts.ask(credential.digest(), self.verify_opaque(credential)).await,
        }
    }

    async fn verify_opaque(&self, credential: &Credential) -> Verified {
        // The issuer goes first, so that the API never sees a live token that was not meant for it.
        match (self.introspect(credential).await, &self.lookup) {
            (Some(verified), _) => verified,
            (None, Some(lookup)) => lookup.find(credential).await,
            (None, None) => {
                Err(Denied::Unauthorized("The token is not one that the issuer stands for.".into()))
            }
        }
    }

    /// `None` if the credential is no JWT.
    async fn verify_jwt(&self, credential: &Credential) -> Option<Verified> {
        let token = Some(credential.secret()).filter(|token| jwt::looks_like_one(token))?;
        Some(match jwt::verify(token, &self.issuer, &self.config, &self.audiences).await {
            Ok(claims) => self.admit(token, &claims, JWT_VERDICT_LIFE).await,
            Err(denied) => Err(denied),
        })
    }

    /// `None` if introspection is off, or the issuer knows no such live token.
    async fn introspect(&self, credential: &Credential) -> Option<Verified> {
        if !self.config.introspection {
            return None;
        }
        let token = credential.secret();
        let life = Duration::from_secs(self.config.cache_seconds.unwrap_or(CACHE_SECONDS));
        Some(match self.introspected(token).await.transpose()? {
            Ok(claims) => self.admit(token, &claims, life).await,
            Err(denied) => Err(denied),
        })
    }

    async fn introspected(&self, token: &str) -> Result<Option<Claims>, Denied> {
        let form = [("token", token), ("token_type_hint", "access_token")];
        let claims = Claims(
            self.issuer
                .post(Endpoint::Introspection, &form)
                .await?
                .map_err(|error| issuer::unavailable(&error))?,
        );
        if claims.0["active"] != true {
            return Ok(None);
        }
        claims.check_purpose(&self.config, &self.audiences, None)?;
        claims.check_introspected(&self.config.issuer)?;
        Ok(Some(claims))
    }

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
            let credential = toolsmith_auth::required(presented, request)?;
            let verify = async { Box::pin(self.verify(&credential)).await };
            self.verdicts.get(credential.digest(), verify).await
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

/// A URL that tokens and keys may travel to.
fn secure_url(what: &str, text: &str) -> Result<Url, StartError> {
    let url = http_url(what, text)?;
    if url.scheme() != "https" && !url.host_str().is_some_and(is_loopback) {
        return Err(StartError::new(format!("{what} must use https, unless it is on loopback")));
    }
    Ok(url)
}
