//! An OAuth 2.1 authorization server for MCP clients: discovery, clients, consent, codes, tokens
//! and revocation. The program around it, the [`Host`], says which MCP URLs exist and who a person is.
//!
//! # A sign-in, step by step
//!
//! | Step | Who | How |
//! |---|---|---|
//! | An MCP request has no token | Host | 401, with `Bearer` and [`AuthorizationServer::challenge`] |
//! | Discovery, registration and the consent page | This package | [`AuthorizationServer::respond`] |
//! | The person has allowed the client | Host | [`Host::identify`] gets a [`Flow`], and sends the browser on with [`Flow::redirect`] |
//! | The browser comes back | Host | [`Flows::resume`], its own check of the person, then [`AuthorizationServer::grant`] or, by [`Flows::close`], [`deny`](AuthorizationServer::deny) or a failure |
//! | The client redeems its code, refreshes and revokes | This package | `respond`, which asks [`Host::review`] before each refresh |
//! | An MCP request has a token | Host | [`is_token`], then [`SignIns::verify`] |
//!
//! This host has many MCP URLs, and identifies people at another OAuth server, a [`Provider`]:
//!
//! ```
//! use http::request::Parts;
//! use toolsmith_authorization::*;
//! use toolsmith_engine::Denied;
//! use toolsmith_rest::Client;
//!
//! struct Team {
//!     server: AuthorizationServer,
//!     provider: Provider,
//!     /// Such as `Client::restricted(toolsmith_rest::is_public)`.
//!     guarded: Client,
//! }
//!
//! impl Host for Team {
//!     async fn resource(&self, url: Option<&str>) -> Result<Option<Resource>, Denied> {
//!         let url = url.filter(|url| url.starts_with("https://tools.example.com/agents/"));
//!         Ok(url.map(|url| Resource { url: url.into(), name: "Sales".into(), ..Resource::default() }))
//!     }
//!
//!     fn document_client(&self, _host: &str) -> &Client {
//!         &self.guarded
//!     }
//!
//!     async fn identify(&self, flow: Flow<Consent>, _: &Parts) -> Result<Response, Problem> {
//!         Ok(flow.redirect(&self.provider.authorization_url(&flow, &[("nonce", &flow.nonce)])))
//!     }
//!
//!     async fn review(&self, sign_in: &SignIn) -> Result<(), Denied> {
//!         let provider = self.provider.clone();
//!         let renew = move |refresh_token: String| async move {
//!             match provider.refresh(&refresh_token).await {
//!                 Ok(tokens) => Ok(tokens.refresh_token.unwrap_or(refresh_token)),
//!                 Err(GrantError::InvalidGrant) => Err(Denied::Unauthorized("You have left.".into())),
//!                 Err(error) => Err(Denied::Unavailable(error.to_string())),
//!             }
//!         };
//!         self.server.sign_ins().renew(sign_in, renew).await.map(drop)
//!     }
//! }
//!
//! impl Team {
//!     /// `GET /oauth/callback`, when `flow_purpose(state)` is `CONSENT`.
//!     async fn callback(&self, request: &Parts) -> Result<Response, Problem> {
//!         let query = Params::of_query(request)?;
//!         let flow = self.server.flows().resume::<Consent>(CONSENT, request, &query).await?;
//!         let attempt = self.server.throttle().attempt(request)?;
//!         let failed = |why: Problem| self.server.flows().close(&flow, why.into_response());
//!         let tokens = match self.provider.code(&query) {
//!             Ok(Some(code)) => self.provider.exchange(code, &flow).await.map_err(Problem::from),
//!             Ok(None) => return Ok(self.server.flows().close(&flow, self.server.deny(&flow)).await),
//!             Err(why) => Err(why),
//!         };
//!         let tokens = match tokens {
//!             Ok(tokens) => tokens,
//!             Err(why) => return Ok(failed(why).await),
//!         };
//!         attempt.succeeded();
//!         // Check `tokens.id_token` against `flow.nonce`, and whether the person may use
//!         // `flow.payload.resource`.
//!         let data = tokens.refresh_token.unwrap_or_default();
//!         self.server.grant(&flow, Identity { person: "ada".into(), data, ends_at: None }).await
//!     }
//! }
//! ```
//!
//! # What is kept, and where
//!
//! A registered client's id holds its own signed metadata. An authorization request travels
//! encrypted, first in the consent form and then in a cookie, so any replica can go on with it. So
//! a stranger can store only the mark of a flow that has failed, for half an hour, and at the rate
//! that the [`Throttle`] allows.
//!
//! No token is stored. Each holds a random handle and a signature, and its sign-in is stored under
//! the handle's hash. So a made-up token is refused without a read, and deleting one record ends a
//! sign-in with all its tokens. Nothing is cached here: [`SignIns::verify`] reads the [`Store`]
//! each time. A host that caches its outcome must do so for less than 5 seconds.
//!
//! # Tasks of a host
//!
//! | To | Do |
//! |---|---|
//! | Route | Give `respond` the [`paths`](AuthorizationServer::paths), and every path below [`RESOURCE_METADATA_PATH`]. Add no CORS headers to a response for which [`is_page`] holds |
//! | Throttle by address | Put the peer's `SocketAddr` among the request's extensions, for when no proxy gives `X-Forwarded-For` |
//! | Share a callback among providers | [`Provider::requiring_issuer`], for each whose metadata has `authorization_response_iss_parameter_supported` |
//! | Bound one person's sign-ins | [`AuthorizationServer::grant_to`] |
//! | Sit behind a path prefix | Put it in [`Config::public_url`], and strip it before `respond`. The proxy must also pass on `/.well-known/oauth-*`, which clients ask for at the root |
//! | Limit a caller to what the person allowed | `Caller::effects` with [`Access::effects`] |
//! | List a person's sign-ins | Index [`Entry::person`] in the store, and give each row to [`SignIns::decode`] |
//! | End sign-ins | [`SignIns::end`], or delete their rows |
//! | Change the storage key | For each row, `new.seal(name, &old.open(name, value)?)`. Keep the signing key, such as among the host's own encrypted secrets: a new one ends every sign-in and registration |
//! | Run an OAuth flow of its own, on the same callback | [`Flows::begin`] with another purpose, [`flow_purpose`] to tell them apart, and [`Flows::spend`] once it has succeeded |
//! | Show a page in the same style | [`page`] or a [`Problem`]. Check a form with [`check_same_origin`] |

#![warn(missing_docs)]

mod clients;
mod flow;
mod key;
mod pages;
mod provider;
mod roster;
mod server;
mod sign_ins;
mod store;
mod throttle;
mod token;
mod web;

pub use flow::{Flow, Flows, flow_purpose};
pub use key::{Key, now, random_text};
pub use pages::{Problem, page};
pub use provider::{GrantError, Provider, ProviderConfig, Tokens};
pub use server::{
    AuthorizationServer, CALLBACK_PATH, CONSENT, Config, Host, RESOURCE_METADATA_PATH, Resource,
};
pub use sign_ins::{Access, Consent, Identity, SignIn, SignIns};
pub use store::{Entry, Store, StoreError};
pub use throttle::{Attempt, Throttle};
pub use token::is_token;
pub use toolsmith_rest::is_page;
pub use web::{Params, check_same_origin};

/// A whole HTTP response.
pub type Response = http::Response<Vec<u8>>;

toolsmith_tables::package_source!();
