//! The server's endpoints, and what it needs of its host.

mod authorize;
mod consent_page;
mod token;

use std::sync::Arc;
use std::time::Duration;

use http::request::Parts;
use http::{HeaderValue, Method, StatusCode, header};
use serde_json::{Value, json};
use toolsmith_engine::{Denied, LOG_TARGET, StartError};
use toolsmith_rest::{Client, base_url, secure_url};
use toolsmith_tables::Effect;
use url::Url;

use crate::Response;
use crate::clients::{Documents, Redirect, registration};
use crate::flow::{Flow, Flows};
use crate::key::Key;
use crate::pages::{Problem, redirect};
use crate::sign_ins::{Consent, Identity, SignIn, SignIns};
use crate::store::Store;
use crate::throttle::Throttle;
use crate::web::{Cookies, OAuthError, json_response, with_query};

/// The purpose of the flows that [`Host::identify`] gets.
pub const CONSENT: &str = "consent";
/// Where providers send the browser back to. The host answers it.
pub const CALLBACK_PATH: &str = "/oauth/callback";
/// Followed by an MCP URL's path, it is the path of that resource's metadata (RFC 9728).
pub const RESOURCE_METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

const METADATA_PATH: &str = "/.well-known/oauth-authorization-server";
const AUTHORIZE_PATH: &str = "/oauth/authorize";
const CONSENT_PATH: &str = "/oauth/consent";
const REGISTER_PATH: &str = "/oauth/register";
const REVOKE_PATH: &str = "/oauth/revoke";
const TOKEN_PATH: &str = "/oauth/token";

/// What an [`AuthorizationServer`] is made from. Replicas must have the same.
#[derive(Debug)]
pub struct Config {
    /// The URL at which clients reach the host, which is also the issuer. It is https or on
    /// loopback, and may have a path.
    pub public_url: String,
    /// Where sign-ins are kept.
    pub store: Arc<dyn Store>,
    /// Signs tokens and clients' ids, and encrypts cookies.
    pub signing_key: Key,
    /// Encrypts the store's records. It may be the same as the signing key.
    pub storage_key: Key,
}

/// An MCP URL at which people can sign in.
#[derive(Clone, Debug, Default)]
pub struct Resource {
    /// The URL, at the public URL's origin and with no trailing slash. Tokens are bound to this text.
    pub url: String,
    /// What the pages call it.
    pub name: String,
    /// The host at which the person signs in after consent, if there is one. The page names it.
    pub provider_host: Option<String>,
    /// The scopes that are asked for there. The page lists them.
    pub provider_scopes: Vec<String>,
}

/// The program that the server is a part of.
pub trait Host: Sync {
    /// The resource at `url`, which is a stranger's text in normal form, with no trailing slash.
    /// `None` is asked when a client names no resource: a host that has several answers `None`.
    fn resource(
        &self,
        url: Option<&str>,
    ) -> impl Future<Output = Result<Option<Resource>, Denied>> + Send;

    /// The client that fetches a metadata document from `host`. Strangers choose that host, so the
    /// client must refuse private addresses, unless the operator has allowed them.
    fn document_client(&self, host: &str) -> &Client;

    /// The person has allowed a client, and the host now finds out who they are. It answers with
    /// [`Flow::redirect`] or, if it knows the browser already, with [`AuthorizationServer::grant`].
    fn identify(
        &self,
        flow: Flow<Consent>,
        request: &Parts,
    ) -> impl Future<Output = Result<Response, Problem>> + Send;

    /// Runs before each refresh, also for racing ones. `Denied::Unauthorized` ends the sign-in, and
    /// the client gets `invalid_grant`. `Denied::Unavailable` is a 503, after which the same refresh
    /// token still works.
    fn review(&self, sign_in: &SignIn) -> impl Future<Output = Result<(), Denied>> + Send;
}

/// One issuer, for any number of resources.
#[derive(Debug)]
pub struct AuthorizationServer {
    public_url: Url,
    /// The public URL, with no trailing slash.
    issuer: String,
    key: Key,
    cookies: Cookies,
    documents: Documents,
    flows: Flows,
    sign_ins: SignIns,
    throttle: Throttle,
}

impl AuthorizationServer {
    /// Checks the config. It does not touch the store.
    pub fn new(config: Config) -> Result<Self, StartError> {
        let Config { public_url, store, signing_key, storage_key } = config;
        secure_url("public_url", &public_url)?;
        let public_url = base_url("public_url", &public_url)?;
        let cookies = Cookies { is_secure: public_url.scheme() == "https" };
        Ok(Self {
            issuer: public_url.as_str().trim_end_matches('/').to_owned(),
            public_url,
            key: signing_key.clone(),
            cookies,
            documents: Documents::new(),
            flows: Flows {
                signing_key: signing_key.clone(),
                storage_key: storage_key.clone(),
                store: Arc::clone(&store),
                cookies,
            },
            sign_ins: SignIns { signing_key, storage_key, store },
            throttle: Throttle::new(Duration::from_secs(1)),
        })
    }

    /// Its sign-ins.
    pub fn sign_ins(&self) -> &SignIns {
        &self.sign_ins
    }

    /// Its browsers' flows.
    pub fn flows(&self) -> &Flows {
        &self.flows
    }

    /// For the host to ask before it tries a stranger's code or key at another server.
    pub fn throttle(&self) -> &Throttle {
        &self.throttle
    }

    /// The public URL.
    pub fn public_url(&self) -> &Url {
        &self.public_url
    }

    /// The public URL of one of the host's paths.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.issuer)
    }

    /// The redirect to register at a provider.
    pub fn callback_url(&self) -> String {
        self.url(CALLBACK_PATH)
    }

    /// The paths that [`respond`](Self::respond) answers, beside the resources' metadata.
    pub fn paths(&self) -> Vec<String> {
        let fixed =
            [AUTHORIZE_PATH, CONSENT_PATH, REGISTER_PATH, REVOKE_PATH, TOKEN_PATH, METADATA_PATH];
        let mut paths = fixed.map(str::to_owned).to_vec();
        paths.push(format!("{METADATA_PATH}{}", self.prefix()));
        paths.dedup();
        paths
    }

    /// The path of the metadata of the resource with this URL.
    pub fn metadata_path(&self, resource: &str) -> String {
        let path = resource.strip_prefix(&self.origin()).unwrap_or_default();
        format!("{RESOURCE_METADATA_PATH}{path}")
    }

    /// The parameters that follow `Bearer` in the `WWW-Authenticate` of that resource's 401.
    pub fn challenge(&self, resource: &str) -> String {
        let (origin, path) = (self.origin(), self.metadata_path(resource));
        format!("resource_metadata=\"{origin}{path}\", scope=\"{}\"", scope_of(&Effect::ALL))
    }

    /// Answers a request for one of the server's paths. Any other is a 404.
    pub async fn respond(&self, host: &impl Host, request: &Parts, body: &[u8]) -> Response {
        let path = request.uri.path();
        let is_post = [CONSENT_PATH, REGISTER_PATH, REVOKE_PATH, TOKEN_PATH].contains(&path);
        let (is_allowed, allowed) = match is_post {
            true => (request.method == Method::POST, "POST"),
            false => (matches!(request.method, Method::GET | Method::HEAD), "GET, HEAD"),
        };
        if !is_allowed {
            let error = OAuthError::new("invalid_request", format!("This URL takes {allowed}."));
            let mut response = error.into_response();
            *response.status_mut() = StatusCode::METHOD_NOT_ALLOWED;
            response.headers_mut().insert(header::ALLOW, HeaderValue::from_static(allowed));
            return response;
        }
        let page = |page: Result<Response, Problem>| page.unwrap_or_else(Problem::into_response);
        let (status, answer) = match path {
            AUTHORIZE_PATH => return page(authorize::ask(self, host, request).await),
            CONSENT_PATH => return page(authorize::decide(self, host, request, body).await),
            REGISTER_PATH => (StatusCode::CREATED, registration::register(body, &self.key)),
            TOKEN_PATH => (StatusCode::OK, token::exchange(self, host, request, body).await),
            REVOKE_PATH => (StatusCode::OK, token::revoke(self, request, body).await),
            _ => match self.discover(host, path).await {
                Ok(None) => (StatusCode::NOT_FOUND, Ok(json!({"error": "not_found"}))),
                found => (StatusCode::OK, found.map(Option::unwrap_or_default)),
            },
        };
        answer.map_or_else(OAuthError::into_response, |answer| json_response(status, &answer))
    }

    /// Signs the person in: spends the flow, and sends the browser to the client with a code.
    pub async fn grant(
        &self,
        flow: &Flow<Consent>,
        identity: Identity,
    ) -> Result<Response, Problem> {
        self.grant_to(None, flow, identity).await
    }

    /// [`grant`](Self::grant), where one `holder` has at most 100 sign-ins: the idlest ends to make
    /// room. It names a person or a credential, and is stored only as a keyed hash.
    pub async fn grant_to(
        &self,
        holder: Option<&str>,
        flow: &Flow<Consent>,
        identity: Identity,
    ) -> Result<Response, Problem> {
        let consent = &flow.payload;
        self.flows.spend(flow).await?;
        let (id, code) = self.sign_ins.create(consent.clone(), identity).await?;
        if let Some(holder) = holder {
            // If this fails, nobody gets the code, and its record expires with it.
            self.sign_ins.enrol(holder, &id).await?;
        }
        tracing::info!(target: LOG_TARGET, message = "signed in",
            client = consent.client_name,
            redirect = consent.redirect_host(),
            scope = scope_of(&consent.effects),
        );
        let url = self.answer_url(&consent.redirect, consent.state.as_deref(), &[("code", &code)]);
        Ok(flow.end(redirect(&url)))
    }

    /// Sends the browser to the client with `access_denied`. Give this to [`Flows::close`].
    pub fn deny(&self, flow: &Flow<Consent>) -> Response {
        flow.end(self.denial(&flow.payload))
    }

    fn denial(&self, consent: &Consent) -> Response {
        let error = [("error", "access_denied")];
        redirect(&self.answer_url(&consent.redirect, consent.state.as_deref(), &error))
    }

    /// An authorization response, which always names its issuer (RFC 9207).
    fn answer_url(&self, to: &Redirect, state: Option<&str>, answer: &[(&str, &str)]) -> String {
        let rest = state.map(|state| ("state", state)).into_iter().chain([("iss", &*self.issuer)]);
        with_query(to.as_str(), answer.iter().copied().chain(rest))
    }

    fn origin(&self) -> String {
        self.public_url.origin().ascii_serialization()
    }

    fn prefix(&self) -> &str {
        self.public_url.path().trim_end_matches('/')
    }

    /// The metadata at a well-known path.
    async fn discover(&self, host: &impl Host, path: &str) -> Result<Option<Value>, OAuthError> {
        let scopes = Effect::ALL.map(Effect::as_str);
        if path.strip_prefix(METADATA_PATH).is_some_and(|rest| ["", self.prefix()].contains(&rest))
        {
            let methods = [&["none"], &registration::SECRET_METHODS[..]].concat();
            return Ok(Some(json!({
                "issuer": self.issuer,
                "authorization_endpoint": self.url(AUTHORIZE_PATH),
                "token_endpoint": self.url(TOKEN_PATH),
                "registration_endpoint": self.url(REGISTER_PATH),
                "revocation_endpoint": self.url(REVOKE_PATH),
                "scopes_supported": scopes,
                "response_types_supported": ["code"],
                "response_modes_supported": ["query"],
                "grant_types_supported": ["authorization_code", "refresh_token"],
                "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": methods,
                "revocation_endpoint_auth_methods_supported": methods,
                "client_id_metadata_document_supported": true,
                "authorization_response_iss_parameter_supported": true,
            })));
        }
        let resource = match path.strip_prefix(RESOURCE_METADATA_PATH) {
            Some("") => host.resource(None).await?,
            Some(rest) if rest.starts_with('/') => {
                named_resource(host, &format!("{}{rest}", self.origin())).await?
            }
            _ => None,
        };
        Ok(resource.map(|resource| {
            json!({
                "resource": resource.url,
                "resource_name": resource.name,
                "authorization_servers": [self.issuer],
                "scopes_supported": scopes,
                "bearer_methods_supported": ["header"],
            })
        }))
    }
}

/// A resource's URL in the one form that is compared: scheme and host in lower case, no default port
/// and no trailing slash.
fn canonical(resource: &str) -> Option<String> {
    Some(base_url("", resource).ok()?.as_str().trim_end_matches('/').to_owned())
}

async fn named_resource(host: &impl Host, url: &str) -> Result<Option<Resource>, Denied> {
    let Some(url) = canonical(url) else { return Ok(None) };
    host.resource(Some(&url)).await
}

fn scope_of(effects: &[Effect]) -> String {
    effects.iter().map(|effect| effect.as_str()).collect::<Vec<_>>().join(" ")
}

/// The effects that a `scope` names, or all of them if it names none.
fn effects_in(scope: Option<&str>) -> Vec<Effect> {
    let is_named =
        |effect: &Effect| scope.unwrap_or_default().split(' ').any(|one| one == effect.as_str());
    let named: Vec<_> = Effect::ALL.into_iter().filter(is_named).collect();
    if named.is_empty() { Effect::ALL.to_vec() } else { named }
}

#[cfg(test)]
mod tests;
