//! The client's half of the authorization code grant, towards another OAuth server.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http::StatusCode;
use serde_json::Value;
use toolsmith_engine::{LOG_TARGET, Secret, StartError};
use toolsmith_rest::{Client, grant, secure_url};

use crate::flow::Flow;
use crate::key::{hash, now};
use crate::pages::Problem;
use crate::web::{Params, with_query};

/// Two requests fit within a sign-in's renewal.
const TIMEOUT: Duration = Duration::from_secs(8);
const MADE_UP: &str = "made-up-by-toolsmith-to-check-its-client";
const OWN_PARAMETERS: [&str; 7] = [
    "response_type",
    "client_id",
    "redirect_uri",
    "state",
    "scope",
    "code_challenge",
    "code_challenge_method",
];

/// What a [`Provider`] is made from.
#[derive(Clone, Debug)]
pub struct ProviderConfig {
    /// Where the browser is sent. It is https, or on loopback.
    pub authorization_url: String,
    /// Where codes and refresh tokens are exchanged. It is https, or on loopback.
    pub token_url: String,
    /// The provider's issuer, if it is known. An `iss` at the callback must then equal it.
    pub issuer: Option<String>,
    /// Our client at the provider.
    pub client_id: String,
    /// That client's secret, unless it is a public client.
    pub client_secret: Option<Secret>,
    /// Usually [`AuthorizationServer::callback_url`](crate::AuthorizationServer::callback_url).
    pub redirect_uri: String,
    /// The `scope` to ask for, as one text. If it is empty, none is sent.
    pub scope: String,
    /// More parameters of the authorization request.
    pub parameters: Vec<(String, String)>,
    /// Whether to use PKCE, which is always S256.
    pub pkce: bool,
    /// Reaches the token URL.
    pub client: Client,
}

/// Another OAuth server, at which people sign in. Clones share it.
#[derive(Clone, Debug)]
pub struct Provider {
    config: Arc<ProviderConfig>,
    /// Whether it last took the client's secret as HTTP Basic, and not in the form.
    takes_basic: Arc<AtomicBool>,
    requires_issuer: bool,
}

/// What a provider granted.
#[derive(Clone)]
pub struct Tokens {
    /// The token for its API.
    pub access_token: String,
    /// After a refresh, `None` means that the former one stays valid.
    pub refresh_token: Option<String>,
    /// OpenID's ID token. It has not been checked.
    pub id_token: Option<String>,
    /// When the access token expires, in seconds since 1970, if the provider says.
    pub expires_at: Option<u64>,
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokens").field("expires_at", &self.expires_at).finish_non_exhaustive()
    }
}

/// Why a provider granted nothing. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GrantError {
    /// The code or the refresh token is no longer valid.
    InvalidGrant,
    /// It refused with this other error, which may be about the grant or about our client.
    Refused(String),
    /// It is down, or does not accept our client. This says nothing of the person.
    Unavailable(String),
}

impl fmt::Display for GrantError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidGrant => f.write_str("the token URL answered `invalid_grant`"),
            Self::Refused(error) => write!(f, "the token URL answered `{error}`"),
            Self::Unavailable(why) => f.write_str(why),
        }
    }
}

impl From<GrantError> for Problem {
    fn from(error: GrantError) -> Self {
        failure(&error.to_string())
    }
}

fn failure(why: &str) -> Problem {
    tracing::warn!(target: LOG_TARGET, why, "a sign-in at the provider failed");
    let detail = format!(
        "The other site did not finish the sign-in: {why}. Start again from your application, and \
         tell this server's operator if it happens again."
    );
    Problem::new(StatusCode::BAD_GATEWAY, "The sign-in failed", detail)
}

/// An error's code, if it looks like one. Any other text of the provider's might echo a secret.
fn error_code(text: &str) -> &str {
    let is_code =
        text.len() <= 40 && text.bytes().all(|one| one.is_ascii_lowercase() || one == b'_');
    if is_code { text } else { "an unknown error" }
}

impl Provider {
    /// Checks the config. It opens no connection.
    pub fn new(mut config: ProviderConfig) -> Result<Self, StartError> {
        let mut authorization_url = secure_url("the authorization URL", &config.authorization_url)?;
        authorization_url.set_fragment(None);
        config.token_url = secure_url("the token URL", &config.token_url)?.into();
        let in_url = authorization_url.query_pairs().map(|(name, _)| name.into_owned());
        let mut names = in_url.chain(config.parameters.iter().map(|(name, _)| name.clone()));
        if let Some(name) = names.find(|name| OWN_PARAMETERS.contains(&name.as_str())) {
            return Err(StartError::new(format!(
                "the server sets `{name}` itself: remove it from the authorization URL and its parameters"
            )));
        }
        config.authorization_url = authorization_url.into();
        Ok(Self { config: Arc::new(config), takes_basic: Arc::default(), requires_issuer: false })
    }

    /// Refuses a callback that does not name [`ProviderConfig::issuer`] as `iss`. RFC 9207 asks
    /// this for a provider whose metadata has `authorization_response_iss_parameter_supported`.
    #[must_use]
    pub fn requiring_issuer(self) -> Self {
        Self { requires_issuer: true, ..self }
    }

    /// Its config, with the URLs in their normal form.
    pub fn config(&self) -> &ProviderConfig {
        &self.config
    }

    /// Where to send the browser of `flow`, with `more` parameters such as OpenID's `nonce`.
    pub fn authorization_url<T>(&self, flow: &Flow<T>, more: &[(&str, &str)]) -> String {
        let (config, challenge) = (&*self.config, hash(&flow.verifier));
        let mut query = vec![
            ("response_type", "code"),
            ("client_id", &config.client_id),
            ("redirect_uri", &config.redirect_uri),
            ("state", &flow.state),
        ];
        if !config.scope.is_empty() {
            query.push(("scope", &config.scope));
        }
        if config.pkce {
            query.extend([
                ("code_challenge", challenge.as_str()),
                ("code_challenge_method", "S256"),
            ]);
        }
        query.extend(config.parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        with_query(&config.authorization_url, query.into_iter().chain(more.iter().copied()))
    }

    /// The code in a callback's query, or `None` if the person refused.
    pub fn code<'q>(&self, query: &'q Params) -> Result<Option<&'q str>, Problem> {
        let issuer = self.config.issuer.as_deref();
        if query.all("iss").any(|given| issuer.is_some_and(|issuer| issuer != given)) {
            return Err(failure("the answer came from another issuer"));
        } else if self.requires_issuer && issuer.and(query.get("iss")).is_none() {
            return Err(failure("the answer does not name its issuer"));
        }
        match (query.get("error"), query.get("code")) {
            (Some("access_denied"), _) => Ok(None),
            (Some(error), _) => Err(failure(&format!("it answered `{}`", error_code(error)))),
            (None, None) => Err(failure("it sent no code")),
            (None, code) => Ok(code),
        }
    }

    /// Exchanges the code that the browser of `flow` brought back.
    pub async fn exchange<T>(&self, code: &str, flow: &Flow<T>) -> Result<Tokens, GrantError> {
        let mut form = vec![
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &self.config.redirect_uri),
        ];
        form.extend(self.config.pkce.then_some(("code_verifier", flow.verifier.as_str())));
        self.request(&form).await
    }

    /// Spends a refresh token. Run it within [`SignIns::renew`](crate::SignIns::renew), or another
    /// lock that replicas share.
    pub async fn refresh(&self, refresh_token: &str) -> Result<Tokens, GrantError> {
        self.request(&[("grant_type", "refresh_token"), ("refresh_token", refresh_token)]).await
    }

    /// Whether the token URL is seen to accept our secret: it refuses a made-up refresh token in
    /// one way with that secret, and in another with a made-up one. `false` means that it cannot be
    /// told. This spends nothing.
    pub async fn accepts_secret(&self) -> Result<bool, GrantError> {
        let form = [("grant_type", "refresh_token"), ("refresh_token", MADE_UP)];
        let (as_basic, made_up) = (self.takes_basic.load(Ordering::Relaxed), MADE_UP.into());
        let mut outcomes = Vec::new();
        for as_basic in [as_basic, !as_basic] {
            let (status, ours) = self.post(&form, self.secret(), as_basic).await?;
            if let Err(error @ GrantError::Unavailable(_)) = tokens(status, &ours) {
                outcomes.push(Err(error));
                continue;
            }
            let (other_status, other) = self.post(&form, Some(&made_up), as_basic).await?;
            let is_refused_otherwise = match other_status.as_u16() {
                401 | 403 if other_status != status => true,
                200 | 400 | 401 | 422 => other["error"] != ours["error"],
                _ => false,
            };
            if is_refused_otherwise {
                return Ok(true);
            }
            outcomes.push(Ok(false));
        }
        outcomes.into_iter().reduce(Result::or).unwrap_or(Ok(false))
    }

    fn secret(&self) -> Option<&Secret> {
        self.config.client_secret.as_ref()
    }

    /// Providers take the secret either in the form or as HTTP Basic, and few say which.
    async fn request(&self, form: &[(&str, &str)]) -> Result<Tokens, GrantError> {
        let as_basic = self.takes_basic.load(Ordering::Relaxed);
        let (status, body) = self.post(form, self.secret(), as_basic).await?;
        let first = tokens(status, &body);
        let may_be_the_secret = matches!(status.as_u16(), 200 | 400 | 401 | 403 | 422)
            && !matches!(first, Ok(_) | Err(GrantError::InvalidGrant));
        if !may_be_the_secret || self.config.client_secret.is_none() {
            return first;
        }
        let (status, body) = self.post(form, self.secret(), !as_basic).await?;
        let second = tokens(status, &body);
        if second.is_ok() {
            self.takes_basic.store(!as_basic, Ordering::Relaxed);
        }
        if body["error"] == "invalid_client" { first } else { second }
    }

    async fn post(
        &self,
        form: &[(&str, &str)],
        secret: Option<&Secret>,
        as_basic: bool,
    ) -> Result<(StatusCode, Value), GrantError> {
        let ProviderConfig { client, client_id, token_url, .. } = &*self.config;
        let mut form = form.to_vec();
        let basic = secret.filter(|_| as_basic).and_then(|secret| grant::basic(client_id, secret));
        if basic.is_none() {
            form.push(("client_id", client_id));
            form.extend(secret.map(|secret| ("client_secret", secret.expose())));
        }
        let asked = grant::ask(client, token_url, Some(&form), basic.as_ref(), TIMEOUT).await;
        asked.map_err(|failure| GrantError::Unavailable(format!("at the token URL, {failure}")))
    }
}

/// Whether an error's code is OAuth's for a dead grant, or says so in words of its own, as
/// `bad_refresh_token` does.
fn names_dead_grant(code: &str) -> bool {
    let says = |word| code.split('_').any(|one| one == word);
    code == "invalid_grant"
        || says("refresh") && ["bad", "invalid", "expired", "revoked"].into_iter().any(says)
}

fn tokens(status: StatusCode, body: &Value) -> Result<Tokens, GrantError> {
    let text = |name: &str| body[name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    if let Some(((_, life), access_token)) = grant::granted(body).zip(text("access_token"))
        && status.is_success()
    {
        let life = life.filter(|life| !life.is_zero());
        return Ok(Tokens {
            access_token,
            refresh_token: text("refresh_token"),
            id_token: text("id_token"),
            expires_at: life.map(|life| now().saturating_add(life.as_secs())),
        });
    }
    // Any other status is an outage, or a gateway's.
    let is_refusal = matches!(status.as_u16(), 200 | 400 | 401 | 403 | 422);
    let unavailable =
        |why: String| GrantError::Unavailable(format!("the token URL answered {why}"));
    Err(match body["error"].as_str().filter(|_| is_refusal).map(error_code) {
        Some(error) if names_dead_grant(error) => GrantError::InvalidGrant,
        Some(error @ ("invalid_client" | "server_error" | "temporarily_unavailable")) => {
            unavailable(format!("`{error}`"))
        }
        Some(error) if status != StatusCode::FORBIDDEN => GrantError::Refused(error.into()),
        _ => unavailable(format!("{status}, with no token")),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn must_refuse_a_callback_that_names_another_issuer_or_lacks_one_that_is_advertised() {
        let provider = Provider::new(ProviderConfig {
            authorization_url: "https://id.example/authorize".into(),
            token_url: "https://id.example/token".into(),
            issuer: Some("https://id.example".into()),
            client_id: "ours".into(),
            client_secret: None,
            redirect_uri: "https://tools.example/oauth/callback".into(),
            scope: String::new(),
            parameters: Vec::new(),
            pkce: true,
            client: Client::default(),
        });
        let provider = provider.unwrap();
        for (query, is_taken) in [
            ("code=c", true),
            ("code=c&iss=https://id.example", true),
            ("code=c&iss=https://id.example/", false),
            ("code=c&iss=https://id.example&iss=https://other.example", false),
            ("error=access_denied&iss=https://other.example", false),
        ] {
            let params = Params::of_form(query.as_bytes()).unwrap();
            assert_eq!(provider.code(&params).is_ok(), is_taken, "{query}");
            let is_taken = is_taken && query.contains("iss=");
            let strict = provider.clone().requiring_issuer();
            assert_eq!(strict.code(&params).is_ok(), is_taken, "{query}");
        }
    }

    #[test]
    fn only_a_clear_refusal_says_that_a_grant_is_over() {
        let kind = |status, body| match tokens(StatusCode::from_u16(status).unwrap(), &body) {
            Ok(_) => "granted".to_owned(),
            Err(GrantError::InvalidGrant) => "over".to_owned(),
            Err(GrantError::Refused(error)) => error,
            Err(GrantError::Unavailable(_)) => "unavailable".to_owned(),
        };
        for (status, body, expected) in [
            (200, json!({"access_token": "a"}), "granted"),
            (400, json!({"error": "invalid_grant"}), "over"),
            (200, json!({"error": "bad_refresh_token"}), "over"),
            (200, json!({"error": "incorrect_client_credentials"}), "incorrect_client_credentials"),
            (404, json!({"error": "Not Found"}), "unavailable"),
            (400, json!({"error": "No such token: r3fr3sh"}), "an unknown error"),
            (401, json!({"error": "invalid_client"}), "unavailable"),
            (403, json!({"error": "blocked"}), "unavailable"),
            (429, json!({"error": "invalid_grant"}), "unavailable"),
            (500, json!({"error": "invalid_grant", "access_token": "a"}), "unavailable"),
            (400, Value::Null, "unavailable"),
        ] {
            assert_eq!(kind(status, body.clone()), expected, "{status} {body}");
        }
    }
}
