//! A connector's credential.

use std::collections::BTreeMap;
use std::ops::Not;

use axum::http::{HeaderName, HeaderValue};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use toolsmith_runtime::{Credential, TokenSource};

use super::origin_of;
use crate::error::{Error, Result};
use crate::outbound::{Guard, Outbound};
use crate::secrets::{HoldsSecrets, Place, Visitor, keys, visit_text, visit_url};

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
        #[serde(default, skip_serializing_if = "String::is_empty")]
        token: String,
        #[serde(default, skip_serializing_if = "Not::not")]
        personal: bool,
    },
    Basic {
        #[serde(default, skip_serializing_if = "String::is_empty")]
        username: String,
        #[serde(default)]
        password: String,
        #[serde(default, skip_serializing_if = "Not::not")]
        personal: bool,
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
        /// An MCP server names its issuer itself, so it has neither URL.
        #[serde(skip_serializing_if = "Option::is_none")]
        authorization_url: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        token_url: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        client_id: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        client_secret: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        scopes: Vec<String>,
        /// More parameters for the authorize URL, such as `access_type`.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        authorize_params: BTreeMap<String, String>,
        #[serde(default, skip_serializing_if = "Not::not")]
        personal: bool,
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

    /// Whether each person brings their own credential for calls.
    pub(crate) fn is_personal(&self) -> bool {
        match self {
            Self::Bearer { personal, .. }
            | Self::Basic { personal, .. }
            | Self::Oauth { personal, .. } => *personal,
            _ => false,
        }
    }

    /// Whether it only says which kind of key each person brings.
    fn is_keyless(&self) -> bool {
        match self {
            Self::Bearer { token, personal } => *personal && token.is_empty(),
            Self::Basic { username, password, personal } => {
                *personal && username.is_empty() && password.is_empty()
            }
            _ => false,
        }
    }

    /// A digest of where a credential of this type goes, for a connector at `url`.
    pub(crate) fn destination(&self, url: &str) -> String {
        let kind = match self {
            Self::Oauth { token_url, .. } => {
                format!("oauth {}", token_url.as_deref().unwrap_or(""))
            }
            Self::Basic { .. } => "basic".to_owned(),
            _ => "bearer".to_owned(),
        };
        keys::digest(&format!("{} {kind}", origin_of(url)))
    }

    /// The headers that carry it. An issuer's token is not stored here, so it has none.
    pub(crate) fn headers(&self) -> Vec<(String, String)> {
        let authorization = |value| vec![("Authorization".to_owned(), value)];
        match self {
            _ if self.is_keyless() => Vec::new(),
            Self::None {} | Self::ClientCredentials { .. } | Self::Oauth { .. } => Vec::new(),
            Self::Bearer { token, .. } => authorization(format!("Bearer {}", token.trim())),
            Self::Basic { username, password, .. } => {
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
        if let Self::Oauth { authorization_url, token_url, .. } = self
            && (authorization_url.is_some() || token_url.is_some())
        {
            let member = if token_url.is_some() { "tokenUrl" } else { "authorizationUrl" };
            let problem = "an MCP server names its authorization server itself";
            return Err(Error::invalid_field(format!("auth.{member}"), problem));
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

    /// For an app or a custom API.
    pub(crate) fn check_for_api(&self, field: &str, guard: &Guard) -> Result<()> {
        let at = |member: &str| format!("{field}.{member}");
        match self {
            Self::ClientCredentials { token_url, .. } => {
                guard.parse_secure_url(&at("tokenUrl"), token_url)?;
            }
            Self::Oauth { authorization_url, token_url, client_id, .. } => {
                let given = |member: &str, value: &Option<String>| {
                    let value = value.clone().filter(|value| !value.trim().is_empty());
                    value.ok_or_else(|| Error::invalid_field(at(member), "OAuth needs one"))
                };
                let url = given("authorizationUrl", authorization_url)?;
                let url = guard.parse_secure_url(&at("authorizationUrl"), &url)?;
                if let Some((own, _)) =
                    url.query_pairs().find(|(name, _)| OWN_AUTHORIZE_PARAMS.contains(&&**name))
                {
                    let problem = format!("the hub sets `{own}` itself");
                    return Err(Error::invalid_field(at("authorizationUrl"), problem));
                }
                guard.parse_secure_url(&at("tokenUrl"), &given("tokenUrl", token_url)?)?;
                given("clientId", client_id)?;
            }
            _ if self.is_personal() && !self.is_keyless() => {
                let member = if matches!(self, Self::Bearer { .. }) { "token" } else { "username" };
                let problem = "leave it out, since each person brings their own";
                return Err(Error::invalid_field(at(member), problem));
            }
            _ => {}
        }
        self.check(field)
    }

    pub(super) fn visit_at(&mut self, field: &str, visitor: &mut Visitor<'_>) {
        let at = |member: &str| Place::plain(&format!("{field}.{member}"));
        let is_keyless = self.is_keyless();
        match self {
            _ if is_keyless => {}
            Self::None {} => {}
            Self::Bearer { token, .. } => visit_text(&at("token").secret(), token, visitor),
            // Some APIs take their key as the user name, with no password.
            Self::Basic { username, password, .. } if password.is_empty() => {
                visit_text(&at("username").secret(), username, visitor);
            }
            Self::Basic { username, password, .. } => {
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
                let issuer = origin_of(token_url);
                let at = |member| at(member).bound_to(&issuer);
                visit_text(&at("clientSecret").secret(), client_secret, visitor);
                for (name, value) in token_params {
                    visit_text(&at("tokenParams").member(name), value, visitor);
                }
                visit_url(&at("tokenUrl"), token_url, visitor);
            }
            Self::Oauth {
                authorization_url, token_url, client_secret, authorize_params, ..
            } => {
                // Each secret is kept only while the URL that it goes to keeps its origin.
                let origin = |url: &Option<String>| origin_of(url.as_deref().unwrap_or_default());
                let (browsers, ours) = (origin(authorization_url), origin(token_url));
                if let Some(secret) = client_secret {
                    visit_text(&at("clientSecret").bound_to(&ours).secret(), secret, visitor);
                }
                for (name, value) in authorize_params {
                    let place = at("authorizeParams").bound_to(&browsers).member(name);
                    visit_text(&place, value, visitor);
                }
                if let Some(url) = authorization_url {
                    visit_url(&at("authorizationUrl").bound_to(&browsers), url, visitor);
                }
                if let Some(url) = token_url {
                    visit_url(&at("tokenUrl").bound_to(&ours), url, visitor);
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
