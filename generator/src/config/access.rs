//! The keys about credentials, callers and scopes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use toolsmith_runtime::Effect;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Credential {
    /// One of the document's security schemes, or "basic" or "bearer".
    pub scheme: Option<String>,
    /// The header that carries it.
    pub header: Option<String>,
    /// The query parameter that carries it.
    pub query: Option<String>,
    /// The cookie that carries it.
    pub cookie: Option<String>,
    /// Goes before the secret, with its space: "token ".
    pub prefix: Option<String>,
    /// Parameters and body properties that are the credential, and so no arguments. They carry it
    /// unless one of the keys above names another place.
    pub parameters: Vec<String>,
    /// Security schemes, fixed headers and pins whose key opens nothing without the caller's
    /// credential, where the document does not say so. A server may hold them beyond loopback.
    pub second_keys: Vec<String>,
    /// Sign requests with AWS Signature V4.
    pub aws: Option<Aws>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Aws {
    /// The service's signing name, such as "execute-api".
    pub service: String,
    /// The region, if neither the API's host nor AWS_REGION names it.
    pub region: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ScopeRules {
    /// From a scope to those that its holder has too.
    pub implies: BTreeMap<String, Vec<String>>,
    /// Scopes that the document names and no caller needs.
    pub ignore: Vec<String>,
    /// A list of scopes in `security` means any one of them, not all.
    pub any_of: bool,
    /// The security schemes whose requirements count. All unless set.
    pub schemes: Vec<String>,
    /// By effect, the scopes of operations that name none. Any one will do.
    #[schemars(with = "BTreeMap<super::tools::EffectSchema, Vec<String>>")]
    pub defaults: BTreeMap<Effect, Vec<String>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Auth {
    /// Ask the API who a key is.
    pub lookup: Option<Lookup>,
    /// Verify OAuth access tokens.
    pub oauth: Option<OAuth>,
    /// Let people sign in from any client, with their own key or by the API's OAuth.
    pub sign_in: Option<SignIn>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SignIn {
    /// How a person's credential for the API gets to the server.
    pub with: SignInWith,
    /// The server's client at the API's OAuth server. Its secret is TOOLSMITH_SIGN_IN_CLIENT_SECRET.
    pub client_id: Option<String>,
    /// Where people sign in to the API. The document's unless set.
    pub authorization_url: Option<String>,
    /// Where the server gets their tokens. The document's unless set.
    pub token_url: Option<String>,
    /// The scopes to ask the API for. Those that the tools need unless set.
    pub scopes: Option<Vec<String>>,
    /// What goes between the scopes. A space unless set.
    pub scope_separator: Option<String>,
    /// More parameters for the authorization URL, such as `access_type = "offline"`.
    #[serde(default)]
    pub authorize_params: BTreeMap<String, String>,
    /// Set it to false for an API that refuses PKCE.
    pub pkce: Option<bool>,
    /// Hosts whose clients' metadata documents are fetched even at a private address.
    #[serde(default)]
    pub client_hosts: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SignInWith {
    /// The person pastes their API key, or their user and password.
    Key,
    /// The person signs in at the API's own OAuth server.
    OAuth,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Lookup {
    /// The API's path that describes the credential it is called with.
    pub path: String,
    /// A JSON pointer to the caller's name in that answer. A key whose answer has none is refused.
    pub subject: Option<String>,
    /// A JSON pointer to the caller's scopes.
    pub scopes: Option<String>,
    /// A JSON pointer to "person" or "machine".
    pub kind: Option<String>,
    /// A JSON pointer to the caller's active integrations.
    pub integrations: Option<String>,
    /// A JSON pointer to the operationIds that a restricted key may use.
    pub operations: Option<String>,
    /// How long an answer is kept.
    pub cache_seconds: Option<u64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OAuth {
    /// The authorization server, exactly as its tokens' `iss` spells it.
    pub issuer: String,
    /// What the API gets in place of the caller's token.
    pub upstream: Upstream,
    /// The `aud` that tokens must have. The server's resource URL unless set.
    pub audience: Option<String>,
    /// The clients whose tokens need no `aud`, if they have `token_use: access`, as Cognito's do.
    #[serde(default)]
    pub trusted_clients: Vec<String>,
    /// What the issuer puts before each of the API's scopes, such as "api://orders/".
    pub scope_prefix: Option<String>,
    /// A claim that every token must have, which names the caller's organization.
    pub organization_claim: Option<String>,
    /// A claim that lists the caller's active integrations.
    pub integrations_claim: Option<String>,
    /// Send tokens that are not JWTs to the issuer's introspection endpoint.
    #[serde(default)]
    pub introspection: bool,
    /// The server's own client at the issuer, for introspection and exchange.
    pub client_id: Option<String>,
    /// The `resource` that an exchanged token is asked for.
    pub exchange_resource: Option<String>,
    /// The `audience` that an exchanged token is asked for.
    pub exchange_audience: Option<String>,
    /// The `scope` that an exchanged token is asked for.
    pub exchange_scope: Option<String>,
    /// Let `upstream = "service"` start though some tool needs no scope.
    #[serde(default)]
    pub allow_unscoped_tools: bool,
    /// How long an introspection's answer is kept.
    pub cache_seconds: Option<u64>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Upstream {
    /// The token itself: the MCP server and the API are one resource.
    SameResource,
    /// A token got in exchange for it (RFC 8693).
    Exchange,
    /// The server's own credential, with the caller named in headers.
    Service,
}
