//! The authenticator, with the routes at which a person gives or gets their credential.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::request::Parts;
use http::{Request, StatusCode, header};
use toolsmith_authorization::{
    AuthorizationServer, CALLBACK_PATH, CONSENT, Config, Consent, Flow, Host, Params, Problem,
    Provider, RESOURCE_METADATA_PATH, Resource, Response, SignIn, Throttle, check_same_origin,
    is_token,
};
use toolsmith_engine::{Authenticator, Credential, Denied, Pending, Principal, StartError};
use toolsmith_rest::{Client, is_public};

use crate::key_page::{self, KEY_PATH};
use crate::method::Method;
use crate::sessions::{Held, Sessions};
use crate::storage::Storage;
use crate::trial::{Trial, Verdict};

/// After its first 20, one user's password can be guessed this seldom, from wherever.
const GUESS_INTERVAL: Duration = Duration::from_secs(30);

/// Lets in the people who have signed in, and serves the routes by which they do.
pub struct SignInServer {
    method: Arc<Method>,
    authorization: AuthorizationServer,
    sessions: Arc<Sessions>,
    /// With a lookup, a plain key works too.
    keys: Option<Arc<dyn Authenticator>>,
    guesses: Throttle,
    public_client: Client,
    paths: Vec<String>,
    challenge: String,
}

impl SignInServer {
    /// It opens no connection.
    pub fn new(method: Method, storage: &Storage) -> Result<Self, StartError> {
        let authorization = AuthorizationServer::new(Config {
            public_url: method.public_url.clone(),
            store: Arc::clone(&storage.store),
            signing_key: storage.key.clone(),
            storage_key: storage.key.clone(),
        })?;
        let (method, mut paths) = (Arc::new(method), authorization.paths());
        paths.extend([
            if method.provider.is_some() { CALLBACK_PATH } else { KEY_PATH }.to_owned(),
            RESOURCE_METADATA_PATH.to_owned(),
            authorization.metadata_path(&method.resource.url),
        ]);
        paths.dedup();
        Ok(Self {
            sessions: Sessions::new(Arc::clone(&method), authorization.sign_ins().clone()),
            keys: match &method.trial {
                Trial::Lookup(lookup) => Some(lookup.authenticator()),
                Trial::Reads(_) => None,
            },
            guesses: Throttle::new(GUESS_INTERVAL),
            public_client: Client::restricted(is_public),
            challenge: authorization.challenge(&method.resource.url),
            paths,
            method,
            authorization,
        })
    }

    async fn resume(&self, request: &Parts, params: &Params) -> Result<Flow<Consent>, Problem> {
        self.authorization.flows().resume(CONSENT, request, params).await
    }

    /// The browser is back from the API's own sign-in.
    async fn callback(&self, provider: &Provider, request: &Parts) -> Result<Response, Problem> {
        let query = Params::of_query(request)?;
        let flow = self.resume(request, &query).await?;
        let Some(code) = provider.code(&query)? else { return Ok(self.authorization.deny(&flow)) };
        let attempt = self.authorization.throttle().attempt(request)?;
        let tokens = match provider.exchange(code, &flow).await {
            Ok(tokens) => tokens,
            Err(error) => return Ok(flow.end(Problem::from(error).into_response())),
        };
        attempt.succeeded();
        self.authorization.grant(&flow, Held::identity_of_tokens(&self.method, tokens)).await
    }

    /// Shows the key page, or takes its form.
    async fn key(&self, request: &Parts, body: &[u8]) -> Result<Response, Problem> {
        if request.method != http::Method::POST {
            let flow = self.resume(request, &Params::of_query(request)?).await?;
            return Ok(key_page::show(&self.method, &flow, None, None));
        }
        check_same_origin(request, self.authorization.public_url())?;
        let form = Params::of_form(body)?;
        let flow = self.resume(request, &form).await?;
        if form.get("decision") == Some("deny") {
            return Ok(self.authorization.deny(&flow));
        }
        match self.try_key(request, &form).await {
            Ok(key) => {
                self.authorization.grant(&flow, Held::identity_of_key(&self.method, key)).await
            }
            Err((status, why)) => {
                Ok(key_page::show(&self.method, &flow, form.get("username"), Some((status, &why))))
            }
        }
    }

    /// The form's credential if the API accepts it, or else the page's status and reason.
    async fn try_key(
        &self,
        request: &Parts,
        form: &Params,
    ) -> Result<String, (StatusCode, String)> {
        let read = key_page::read(&self.method, form);
        let (text, credential) = read.map_err(|why| (StatusCode::BAD_REQUEST, why.to_owned()))?;
        let throttled = |problem: Problem| (problem.status, problem.detail);
        let attempt = self.authorization.throttle().attempt(request).map_err(throttled)?;
        let user = form.get("username").map(|user| user.trim().to_lowercase());
        let guess =
            user.map(|user| self.guesses.attempt_by(&user)).transpose().map_err(throttled)?;
        let (status, why) = match self.method.trial.verdict(&credential).await {
            Verdict::Accepted => {
                [attempt].into_iter().chain(guess).for_each(|one| one.succeeded());
                return Ok(text);
            }
            Verdict::Unauthorized if self.method.is_basic => {
                (StatusCode::BAD_REQUEST, "The API does not accept this user name and password.")
            }
            Verdict::Unauthorized => (
                StatusCode::BAD_REQUEST,
                "The API does not accept this key. Check that it is whole, and has not expired.",
            ),
            Verdict::Forbidden => (
                StatusCode::BAD_REQUEST,
                "The API refused a read with it. It is wrong, or lacks the right to read.",
            ),
            Verdict::Unavailable => {
                (StatusCode::BAD_GATEWAY, "The API is not answering. Try again shortly.")
            }
            Verdict::Untestable => (
                StatusCode::BAD_GATEWAY,
                "This server has no way to try a key, since the API's reads pass any. Its operator \
                 can set up a key lookup.",
            ),
        };
        Err((status, why.to_owned()))
    }
}

impl Host for SignInServer {
    async fn resource(&self, url: Option<&str>) -> Result<Option<Resource>, Denied> {
        let resource = &self.method.resource;
        Ok(url.is_none_or(|url| url == resource.url).then(|| resource.clone()))
    }

    fn document_client(&self, host: &str) -> &Client {
        let is_allowed = self.method.client_hosts.iter().any(|allowed| allowed == host);
        if is_allowed { &self.method.client } else { &self.public_client }
    }

    async fn identify(&self, flow: Flow<Consent>, _: &Parts) -> Result<Response, Problem> {
        Ok(flow.redirect(&match &self.method.provider {
            Some(provider) => provider.authorization_url(&flow, &[]),
            None => format!("{}?state={}", self.authorization.url(KEY_PATH), flow.state),
        }))
    }

    async fn review(&self, sign_in: &SignIn) -> Result<(), Denied> {
        Held::of(sign_in, &self.method).map(drop)
    }
}

impl Authenticator for SignInServer {
    fn authenticate<'a>(
        &'a self,
        presented: Option<Credential>,
        request: Option<&'a Parts>,
    ) -> Pending<'a, Result<Arc<Principal>, Denied>> {
        let why = match (presented, &self.keys) {
            (Some(token), _) if is_token(token.secret()) => {
                // The API's own key header may be one that is passed on to it.
                if request.is_some_and(|one| one.headers.contains_key(header::AUTHORIZATION)) {
                    return Box::pin(async move { self.sessions.principal(&token).await });
                }
                "Send the access token as `Authorization: Bearer …`."
            }
            (other, Some(keys)) => return keys.authenticate(other, request),
            (Some(_), None) => "This server takes only the tokens that it has issued. Sign in.",
            (None, None) => "Sign in to use this server.",
        };
        Box::pin(std::future::ready(Err(Denied::Unauthorized(why.into()))))
    }

    fn challenge(&self) -> Option<&str> {
        Some(&self.challenge)
    }

    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn respond(&self, request: Request<Vec<u8>>) -> Pending<'_, Response> {
        Box::pin(async move {
            let (request, body) = request.into_parts();
            let page = match (request.uri.path(), &self.method.provider) {
                (CALLBACK_PATH, Some(provider)) => self.callback(provider, &request).await,
                (KEY_PATH, None) => self.key(&request, &body).await,
                _ => return self.authorization.respond(self, &request, &body).await,
            };
            page.unwrap_or_else(Problem::into_response)
        })
    }
}

impl fmt::Debug for SignInServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SignInServer").field("method", &self.method).finish_non_exhaustive()
    }
}
