//! The client-credentials grant (RFC 6749, section 4.4).

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderValue, StatusCode, header};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout_at};

use super::grant;
use crate::client::{Client, Failure};
use crate::servers::http_url;
use toolsmith_engine::{Answer, Code, Context, Credential, Refusal, Scrubber, Secret, StartError};

const TIMEOUT: Duration = Duration::from_secs(10);
/// For an issuer that does not say. A token that ends sooner is replaced at its first 401.
const ASSUMED_LIFE: Duration = Duration::from_secs(3600);
const LONGEST_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);
/// A token is renewed a fifth of its life before its end, and at most this long before.
const EARLIEST_RENEWAL: Duration = Duration::from_secs(300);
/// How long a failed fetch answers for the calls that follow it.
const FAILURE_LIFE: Duration = Duration::from_secs(1);
/// The issuer's reason is quoted up to this many bytes.
const LONGEST_REASON: usize = 300;

/// Buys an API's tokens with a client's id and secret. A token is reused until it is about to
/// expire or the API refuses it, and one is fetched at a time. Clones share it.
///
/// ```
/// use toolsmith_rest::{Client, TokenSource};
///
/// let client = Client::restricted(|address| !address.is_loopback());
/// let tokens = TokenSource::new(&client, "https://auth.example.com/token", "app", "secret")?
///     .scope("orders:read")
///     .parameter("audience", "https://api.example.com");
/// # Ok::<(), toolsmith_engine::StartError>(())
/// ```
#[derive(Clone)]
pub struct TokenSource {
    grant: Arc<Grant>,
    /// Locked during a fetch.
    state: Arc<Mutex<State>>,
}

#[derive(Clone)]
struct Grant {
    client: Client,
    url: String,
    id: String,
    secret: Secret,
    scope: String,
    /// Nobody asked for the scope, so it is left out if the issuer refuses it.
    is_scope_assumed: bool,
    parameters: Vec<(String, String)>,
    scrubber: Scrubber,
}

#[derive(Default)]
struct State {
    token: Option<Token>,
    failure: Option<(Refusal, Instant)>,
    /// The style that the issuer last accepted.
    style: RequestStyle,
}

struct Token {
    credential: Arc<Credential>,
    renew_at: Instant,
    ends_at: Instant,
}

#[derive(Clone, Copy, Default)]
struct RequestStyle {
    is_secret_in_form: bool,
    omits_scope: bool,
}

impl TokenSource {
    /// Asks for tokens at `token_url`, through `client`. It opens no connection yet.
    pub fn new(
        client: &Client,
        token_url: &str,
        client_id: &str,
        client_secret: impl Into<Secret>,
    ) -> Result<Self, StartError> {
        let secret: Secret = client_secret.into();
        let basic = grant::basic(client_id, &secret);
        let basic = basic.as_ref().and_then(|value| value.to_str().ok());
        let grant = Grant {
            client: client.clone(),
            url: http_url("the token URL", token_url)?.into(),
            id: client_id.to_owned(),
            scrubber: basic.into_iter().chain([secret.expose()]).collect(),
            secret,
            scope: String::new(),
            is_scope_assumed: false,
            parameters: Vec::new(),
        };
        Ok(Self { grant: Arc::new(grant), state: Arc::default() })
    }

    fn changed(mut self, change: impl FnOnce(&mut Grant)) -> Self {
        change(Arc::make_mut(&mut self.grant));
        Self { grant: self.grant, state: Arc::default() }
    }

    /// Sets the scopes to ask for, with spaces between them.
    #[must_use]
    pub fn scope(self, scope: impl Into<String>) -> Self {
        self.changed(|grant| (grant.scope, grant.is_scope_assumed) = (scope.into(), false))
    }

    pub(crate) fn assumed_scope(self, scope: String) -> Self {
        self.changed(|grant| (grant.scope, grant.is_scope_assumed) = (scope, true))
    }

    /// Adds a parameter to the request for a token, such as `audience` or `resource`.
    #[must_use]
    pub fn parameter(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.changed(|grant| grant.parameters.push((name.into(), value.into())))
    }

    /// A token that is good now. The refusal gives the issuer's reason, without the secret.
    pub async fn token(&self) -> Result<String, Refusal> {
        Ok(self.current(None).await?.secret().to_owned())
    }

    /// [`Client::send`], with the token as `Authorization`. If the API refuses that with 401, the
    /// request is sent once more, with a new token. The answer hides the token and the secret.
    pub async fn send(
        &self,
        context: &Context,
        request: http::Request<Vec<u8>>,
    ) -> Result<Answer, Refusal> {
        self.send_through(&self.grant.client, context, request).await
    }

    /// [`send`](Self::send), for an API that needs another client than its issuer does.
    pub async fn send_through(
        &self,
        client: &Client,
        context: &Context,
        request: http::Request<Vec<u8>>,
    ) -> Result<Answer, Refusal> {
        let attempt = |token: &Credential| {
            let mut request = request.clone();
            if let Ok(mut value) = HeaderValue::from_str(&token.authorization("")) {
                value.set_sensitive(true);
                request.headers_mut().insert(header::AUTHORIZATION, value);
            }
            client.send(context, request)
        };
        self.authorized(context, attempt).await
    }

    /// Makes an attempt with the token, and another with a new one if the API refuses it.
    pub(crate) async fn authorized<F: Future<Output = Result<Answer, Refusal>>>(
        &self,
        context: &Context,
        attempt: impl Fn(&Credential) -> F,
    ) -> Result<Answer, Refusal> {
        let late = |_| unavailable("the issuer is slow to answer");
        let deadline = context.deadline().into();
        let token = timeout_at(deadline, self.current(None)).await.map_err(late)??;
        let mut answer = attempt(&token).await?;
        if answer.is_unauthorized() {
            let new = timeout_at(deadline, self.current(Some(&token))).await.map_err(late)??;
            answer = attempt(&new).await?.hiding(new.scrubber());
        }
        Ok(answer.hiding(token.scrubber()).hiding(&self.grant.scrubber))
    }

    /// The token to use. `refused` is one that the API answered 401 to: all calls that name it
    /// share one replacement.
    async fn current(&self, refused: Option<&Arc<Credential>>) -> Result<Arc<Credential>, Refusal> {
        let state = &mut *self.state.lock().await;
        state.token.take_if(|held| refused.is_some_and(|one| Arc::ptr_eq(one, &held.credential)));
        if let Some(held) = state.token.as_ref().filter(|held| held.renew_at > Instant::now()) {
            return Ok(Arc::clone(&held.credential));
        }
        let refusal = match state.failure.as_ref().filter(|(_, at)| at.elapsed() < FAILURE_LIFE) {
            Some((refusal, _)) => refusal.clone(),
            None => match self.grant.fetch(&mut state.style).await {
                Ok(token) => return Ok(Arc::clone(&state.token.insert(token).credential)),
                Err(refusal) => {
                    tracing::warn!(target: toolsmith_engine::LOG_TARGET, why = refusal.message, "no token could be got for the API");
                    state.failure.insert((refusal, Instant::now())).0.clone()
                }
            },
        };
        // An issuer that is down costs nothing while the old token lasts.
        let old = state.token.as_ref().filter(|held| held.ends_at > Instant::now());
        old.map(|held| Arc::clone(&held.credential)).ok_or(refusal)
    }
}

impl Grant {
    /// Issuers take the secret either as HTTP Basic or in the form, and do not say which.
    async fn fetch(&self, known: &mut RequestStyle) -> Result<Token, Refusal> {
        let (mut style, started) = (*known, Instant::now());
        let mut answer = self.ask(style).await?;
        let is_about_scope = |answer: &(StatusCode, Value)| answer.1["error"] == "invalid_scope";
        let is_refused = matches!(answer.0.as_u16(), 200 | 400 | 401 | 403 | 422)
            && answer.1.get("access_token").is_none();
        if is_refused && !is_about_scope(&answer) {
            style.is_secret_in_form = !style.is_secret_in_form;
            let second = self.ask(style).await?;
            // Otherwise the first reason is the one that says more.
            if second.1["error"] != "invalid_client" {
                answer = second;
            }
        }
        if is_about_scope(&answer) && self.is_scope_assumed && !style.omits_scope {
            style.omits_scope = true;
            answer = self.ask(style).await?;
        }
        let (status, body) = answer;
        let Some((credential, life)) = grant::granted(&body).filter(|_| status.is_success()) else {
            return Err(self.refusal(status, &body));
        };
        *known = style;
        let life = life.filter(|life| !life.is_zero()).unwrap_or(ASSUMED_LIFE).min(LONGEST_LIFE);
        let ends_at = started + life;
        let renew_at = ends_at - EARLIEST_RENEWAL.min(life / 5);
        Ok(Token { credential: Arc::new(credential), renew_at, ends_at })
    }

    async fn ask(&self, style: RequestStyle) -> Result<(StatusCode, Value), Refusal> {
        let mut form = vec![("grant_type", "client_credentials")];
        if !self.scope.is_empty() && !style.omits_scope {
            form.push(("scope", &self.scope));
        }
        form.extend(self.parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        let mut basic = None;
        if style.is_secret_in_form {
            form.extend([("client_id", self.id.as_str()), ("client_secret", self.secret.expose())]);
        } else {
            basic = grant::basic(&self.id, &self.secret);
        }
        let asked = grant::ask(&self.client, &self.url, Some(&form), basic.as_ref(), TIMEOUT).await;
        asked.map_err(|failure| match failure {
            Failure::Unreachable(why) => unavailable(&format!("at the token URL, {why}")),
            _ => unavailable("the issuer did not answer"),
        })
    }

    fn refusal(&self, status: StatusCode, body: &Value) -> Refusal {
        let said = ["error", "error_description"].map(|name| body[name].as_str());
        let said = self.scrubber.text(&said.into_iter().flatten().collect::<Vec<_>>().join(": "));
        let why = match &said[..said.floor_char_boundary(LONGEST_REASON)] {
            "" => format!("the token URL answered {status}, with no token"),
            said => format!("the token URL answered {status} ({said})"),
        };
        if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
            return unavailable(&why);
        }
        let advice = "The server's client id, secret, scope or token URL needs mending.";
        Refusal::new(Code::UpstreamError, format!("{NO_TOKEN}: {why}. {advice}"))
    }
}

const NO_TOKEN: &str = "The call was not carried out, as no token could be got for the API";

fn unavailable(why: &str) -> Refusal {
    Refusal::new(Code::UpstreamUnreachable, format!("{NO_TOKEN}: {why}.")).retryable(true)
}

impl fmt::Debug for TokenSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenSource").finish_non_exhaustive()
    }
}
