//! The two seams for credentials. An [`Authenticator`] says who is calling, and a
//! [`CredentialSource`] says what the API gets.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;

use http::request::Parts;
use http::{Request, Response, StatusCode};

use crate::{Caller, Catalog, Credential, Principal, Refusal};

/// What an asynchronous method of a trait object returns.
pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Why a request has no caller. The text is sent to the client.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Denied {
    /// The credential is missing or refused: 401.
    #[error("{0}")]
    Unauthorized(String),
    /// The credential could not be checked: 503.
    #[error("{0}")]
    Unavailable(String),
}

/// Says who made an MCP request, and serves the routes that its clients need to sign in.
pub trait Authenticator: Send + Sync + 'static {
    /// Runs once for each MCP request, before it is parsed. On stdio there is no `request`.
    fn authenticate<'a>(
        &'a self,
        presented: Option<Credential>,
        request: Option<&'a Parts>,
    ) -> Pending<'a, Result<Arc<Principal>, Denied>>;

    /// The parameters that follow `Bearer` in a 401's `WWW-Authenticate`.
    fn challenge(&self) -> Option<&str> {
        None
    }

    /// The paths that [`respond`](Self::respond) answers.
    fn paths(&self) -> &[String] {
        &[]
    }

    /// Answers a request for one of its paths. The server has checked its host and bounded its body.
    fn respond(&self, _request: Request<Vec<u8>>) -> Pending<'_, Response<Vec<u8>>> {
        let mut response = Response::default();
        *response.status_mut() = StatusCode::NOT_FOUND;
        Box::pin(async { response })
    }
}

/// Authenticates a caller again, for work that goes on long after its request came. A script asks
/// before each of its calls. [`Caller::reauthenticated_by`] sets one.
pub trait Reauthenticator: fmt::Debug + Send + Sync + 'static {
    /// The caller as it is now, and the catalog that it is served in place of the request's
    /// `catalog`. A refusal is the result of the call that was about to be made.
    fn reauthenticate(&self, catalog: Catalog) -> Pending<'_, Result<(Caller, Catalog), Refusal>>;
}

/// Hears that the API has answered 401 to a caller's credential, and may replace it.
/// [`Caller::renewed_by`] sets one.
pub trait CredentialRenewer: fmt::Debug + Send + Sync + 'static {
    /// A credential with which the request is sent once more. With `None`, the 401 is the result.
    fn renew(&self) -> Pending<'_, Result<Option<Credential>, Refusal>>;
}

/// Gives each call the credential for its API, in place of the one that the caller presented.
pub trait CredentialSource: fmt::Debug + Send + Sync + 'static {
    /// `upstream` is the base URL that the credential will go to. A caller who has none for it gets
    /// a refusal with [`Code::NotConnected`](crate::Code::NotConnected), and nothing is sent. Its
    /// `url`, if it has one, is where the person connects: a client that can open one is asked to.
    fn credential<'a>(
        &'a self,
        caller: &'a Caller,
        upstream: &'a str,
    ) -> Pending<'a, Result<Credential, Refusal>>;

    /// The API has answered 401 to `refused`. With another credential, the request is sent once more.
    fn renew<'a>(
        &'a self,
        _caller: &'a Caller,
        _refused: &'a Credential,
    ) -> Pending<'a, Result<Option<Credential>, Refusal>> {
        Box::pin(async { Ok(None) })
    }

    /// What the caller is told in place of a 401 that no renewal has mended, such as where to connect
    /// again. The API's own words are added to it.
    fn unauthorized(&self, _caller: &Caller) -> Option<Refusal> {
        None
    }
}

/// One credential for every caller.
impl CredentialSource for Credential {
    fn credential<'a>(&'a self, _: &Caller, _: &str) -> Pending<'a, Result<Credential, Refusal>> {
        // Made here, it is shared by every clone.
        self.scrubber();
        Box::pin(async { Ok(self.clone()) })
    }
}
