//! A connector's credential.

use std::collections::BTreeMap;

use axum::http::{HeaderName, HeaderValue};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use toolsmith_runtime::{Credential, TokenSource};
use url::Url;

use crate::error::{Error, Result};
use crate::outbound::{Guard, Outbound};
use crate::secrets::{
    HoldsSecrets, SECRET_HEADERS, Visitor, is_named_secret, visit_text, visit_url,
};

/// They make a sign-in safe, so only the hub sets them.
const OWN_AUTHORIZE_PARAMS: [&str; 11] = [
    "client_id",
    "code_challenge",
    "code_challenge_method",
    "redirect_uri",
    "request",
    "request_uri",
    "resource",
    "response_mode",
    "response_type",
    "scope",
    "state",
];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
#[serde(deny_unknown_fields)]
pub(crate) enum Auth {
    /// With braces, so that a token given beside it is refused and not ignored.
    None {},
    Bearer {
        token: String,
    },
    Basic {
        username: String,
        #[serde(default)]
        password: String,
    },
    Headers {
        headers: BTreeMap<String, String>,
    },
    #[serde(rename = "client_credentials")]
    ClientCredentials {
        token_url: String,
        client_id: String,
        client_secret: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        scopes: Vec<String>,
        /// More parameters for the token URL, such as `audience`.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        token_params: BTreeMap<String, String>,
    },
    Oauth {
        #[serde(skip_serializing_if = "Option::is_none")]
        client_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        client_secret: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        scopes: Vec<String>,
        /// More parameters for the authorize URL, such as `access_type`.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        authorize_params: BTreeMap<String, String>,
    },
}

impl Default for Auth {
    fn default() -> Self {
        Self::None {}
    }
}

impl Auth {
    pub(crate) fn is_oauth(&self) -> bool {
        matches!(self, Self::Oauth { .. })
    }

    /// The headers that carry it. An issuer's token is not stored here, so it has none.
    pub(crate) fn headers(&self) -> Vec<(String, String)> {
        let authorization = |value| vec![("Authorization".to_owned(), value)];
        match self {
            Self::None {} | Self::ClientCredentials { .. } | Self::Oauth { .. } => Vec::new(),
            Self::Bearer { token } => authorization(format!("Bearer {}", token.trim())),
            Self::Basic { username, password } => {
                let encoded = BASE64_STANDARD.encode(format!("{username}:{password}"));
                authorization(format!("Basic {encoded}"))
            }
            Self::Headers { headers } => headers.clone().into_iter().collect(),
        }
    }

    /// The one token or password that it is, if so.
    pub(super) fn credential(&self) -> Option<Credential> {
        let (_, value) = self.headers().pop().filter(|_| !matches!(self, Self::Headers { .. }))?;
        Credential::from_key(&value).map(Credential::into_own)
    }

    pub(crate) fn check_for_server(&self) -> Result<()> {
        if matches!(self, Self::ClientCredentials { .. }) {
            return Err(Error::invalid(
                "auth.type: `client_credentials` is for apps and custom APIs only",
            ));
        }
        self.check()
    }

    /// What buys its tokens, if it is client credentials.
    pub(super) fn token_source(&self, outbound: &Outbound) -> Result<Option<TokenSource>> {
        let Self::ClientCredentials { token_url, client_id, client_secret, scopes, token_params } =
            self
        else {
            return Ok(None);
        };
        let source = TokenSource::new(
            outbound.rest_client(token_url),
            token_url,
            client_id,
            client_secret.as_str(),
        );
        let mut source =
            source.map_err(|error| Error::invalid(format!("auth.tokenUrl: {error}")))?;
        for (name, value) in token_params {
            source = source.parameter(name, value);
        }
        Ok(Some(source.scope(scopes.join(" "))))
    }

    fn check(&self) -> Result<()> {
        match self {
            Self::Bearer { token } if token.trim().is_empty() => {
                Err(Error::invalid("auth.token: must not be empty"))
            }
            Self::Oauth { client_id: None, client_secret: Some(_), .. } => {
                Err(Error::invalid("auth.clientSecret: needs a clientId"))
            }
            Self::Oauth { authorize_params, .. } => {
                match OWN_AUTHORIZE_PARAMS.iter().find(|own| authorize_params.contains_key(**own)) {
                    Some(own) => Err(Error::invalid(format!(
                        "auth.authorizeParams: the hub sets `{own}` itself"
                    ))),
                    None => Ok(()),
                }
            }
            _ => self
                .headers()
                .iter()
                .try_for_each(|(name, value)| parse_header("auth", name, value).map(drop)),
        }
    }

    /// For the connectors that have no sign-in.
    pub(crate) fn check_for_api(&self, guard: &Guard) -> Result<()> {
        if let Self::ClientCredentials { token_url, .. } = self {
            let url = guard.parse_url("auth.tokenUrl", token_url)?;
            if url.scheme() != "https" && !guard.trusts(&url) {
                return Err(Error::invalid("auth.tokenUrl: must use https"));
            }
        }
        if self.is_oauth() {
            return Err(Error::invalid("auth.type: `oauth` is for MCP servers only"));
        }
        self.check()
    }
}

impl HoldsSecrets for Auth {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        match self {
            Self::None {} => {}
            Self::Bearer { token } => visit_text("auth.token", token, visitor),
            // Some APIs take their key as the user name, with no password.
            Self::Basic { username, password } if password.is_empty() => {
                visit_text("auth.username", username, visitor);
            }
            Self::Basic { password, .. } => visit_text("auth.password", password, visitor),
            Self::Headers { headers } => {
                for (name, value) in headers {
                    visit_text(&format!("{SECRET_HEADERS}{name}"), value, visitor);
                }
            }
            Self::ClientCredentials { token_url, client_secret, token_params, .. } => {
                // These go to the issuer, so with its origin in their place they are kept only for it.
                let issuer = Url::parse(token_url).map(|url| url.origin().ascii_serialization());
                let place = |name: &str| {
                    format!("auth.{name} for {}", issuer.as_deref().unwrap_or_default())
                };
                visit_text(&place("clientSecret"), client_secret, visitor);
                for (name, value) in token_params {
                    if is_named_secret(name, value) {
                        visit_text(&place(&format!("tokenParams.{name}")), value, visitor);
                    }
                }
                visit_url(&place("tokenUrl"), token_url, visitor);
            }
            Self::Oauth { client_secret, .. } => {
                if let Some(secret) = client_secret {
                    visit_text("auth.clientSecret", secret, visitor);
                }
            }
        }
    }
}

/// An error quotes neither a value nor a bad name, since either may be a secret.
pub(super) fn parse_header(
    field: &str,
    name: &str,
    value: &str,
) -> Result<(HeaderName, HeaderValue)> {
    let invalid = |problem: &str| Error::invalid(format!("{field}: {problem}"));
    let name = HeaderName::try_from(name).map_err(|_| invalid("a header's name is not valid"))?;
    if toolsmith_runtime::outbound::is_framing(&name) {
        return Err(invalid(&format!("the hub sets the header {name} itself")));
    }
    let mut value = HeaderValue::try_from(value).map_err(|_| {
        invalid(&format!("the header {name} cannot hold a line break or a control character"))
    })?;
    value.set_sensitive(true);
    Ok((name, value))
}
