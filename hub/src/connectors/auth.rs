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
use crate::secrets::{HoldsSecrets, Place, Visitor, visit_text, visit_url};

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

    /// The secret of the client that a person signs in with, if it was registered by hand.
    pub(super) fn client_secret(&self) -> Option<&str> {
        match self {
            Self::Oauth { client_secret, .. } => client_secret.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn check_for_server(&self) -> Result<()> {
        if matches!(self, Self::ClientCredentials { .. }) {
            let problem = "client credentials are for apps and custom APIs only";
            return Err(Error::invalid_field("auth.type", problem));
        }
        self.check("auth")
    }

    /// What buys its tokens, if it is client credentials.
    pub(super) fn token_source(&self, outbound: &Outbound) -> Result<Option<TokenSource>> {
        let Self::ClientCredentials { token_url, client_id, client_secret, scopes, token_params } =
            self
        else {
            return Ok(None);
        };
        let source =
            TokenSource::new(&outbound.client, token_url, client_id, client_secret.as_str());
        let mut source =
            source.map_err(|error| Error::invalid_field("auth.tokenUrl", error.to_string()))?;
        for (name, value) in token_params {
            source = source.parameter(name, value);
        }
        Ok(Some(source.scope(scopes.join(" "))))
    }

    /// `field` is where it stands in the settings.
    fn check(&self, field: &str) -> Result<()> {
        let invalid = |member: &str, problem: &str| {
            Err(Error::invalid_field(format!("{field}.{member}"), problem))
        };
        match self {
            Self::Oauth { client_id: None, client_secret: Some(_), .. } => {
                invalid("clientSecret", "needs a client ID")
            }
            Self::Oauth { authorize_params, .. } => {
                match OWN_AUTHORIZE_PARAMS.iter().find(|own| authorize_params.contains_key(**own)) {
                    Some(own) => {
                        invalid("authorizeParams", &format!("the hub sets `{own}` itself"))
                    }
                    None => Ok(()),
                }
            }
            _ => {
                let member = if matches!(self, Self::Bearer { .. }) { "token" } else { "headers" };
                let field = format!("{field}.{member}");
                (self.headers().iter())
                    .try_for_each(|(name, value)| parse_header(&field, name, value).map(drop))
            }
        }
    }

    /// For the connectors that have no sign-in.
    pub(crate) fn check_for_api(&self, field: &str, guard: &Guard) -> Result<()> {
        if let Self::ClientCredentials { token_url, .. } = self {
            guard.parse_secure_url(&format!("{field}.tokenUrl"), token_url)?;
        }
        if self.is_oauth() {
            let problem = "a person's sign-in is for MCP servers only";
            return Err(Error::invalid_field(format!("{field}.type"), problem));
        }
        self.check(field)
    }

    pub(super) fn visit_at(&mut self, field: &str, visitor: &mut Visitor<'_>) {
        let at = |member: &str| Place::plain(&format!("{field}.{member}"));
        match self {
            Self::None {} => {}
            Self::Bearer { token } => visit_text(&at("token").secret(), token, visitor),
            // Some APIs take their key as the user name, with no password.
            Self::Basic { username, password } if password.is_empty() => {
                visit_text(&at("username").secret(), username, visitor);
            }
            Self::Basic { username, password } => {
                visit_text(&at("username"), username, visitor);
                visit_text(&at("password").secret(), password, visitor);
            }
            Self::Headers { headers } => {
                for (name, value) in headers {
                    visit_text(&at("headers").secret_header(name), value, visitor);
                }
            }
            Self::ClientCredentials { token_url, client_secret, token_params, .. } => {
                // These go to the issuer, so they are kept only while its origin is.
                let issuer = Url::parse(token_url).map(|url| url.origin().ascii_serialization());
                let at = |member| at(member).bound_to(issuer.as_deref().unwrap_or_default());
                visit_text(&at("clientSecret").secret(), client_secret, visitor);
                for (name, value) in token_params {
                    visit_text(&at("tokenParams").member(name), value, visitor);
                }
                visit_url(&at("tokenUrl"), token_url, visitor);
            }
            Self::Oauth { client_secret, authorize_params, .. } => {
                if let Some(secret) = client_secret {
                    visit_text(&at("clientSecret").secret(), secret, visitor);
                }
                for (name, value) in authorize_params {
                    visit_text(&at("authorizeParams").member(name), value, visitor);
                }
            }
        }
    }
}

impl HoldsSecrets for Auth {
    fn visit(&mut self, visitor: &mut Visitor<'_>) {
        self.visit_at("auth", visitor);
    }
}

/// An error quotes neither a value nor a bad name, since either may be a secret.
pub(super) fn parse_header(
    field: &str,
    name: &str,
    value: &str,
) -> Result<(HeaderName, HeaderValue)> {
    let invalid = |problem: &str| Error::invalid_field(field, problem);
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
