//! Whatever can say whose a credential is, and which tools it opens.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderName, HeaderValue, Request, header};
use toolsmith_auth::{KeyAuthenticator, KeyLookup, Rejection};
use toolsmith_engine::{Authenticator, Credential, Denied, Principal};
use toolsmith_tables::{Carrier, CredentialPlace};

/// It judges each person's credential, and also every request that has none of our tokens.
#[derive(Clone)]
pub enum Lookup {
    /// `[auth.lookup]`.
    Api(KeyLookup),
    /// The authenticator of the app that embeds the server, and where the API takes its key.
    App(Arc<dyn Authenticator>, CredentialPlace),
}

impl Lookup {
    /// The caller who holds the credential, and how long that may be reused.
    pub(crate) async fn ask(
        &self,
        credential: &Credential,
    ) -> Result<(Principal, Duration), Rejection> {
        let (app, place) = match self {
            Self::Api(lookup) => return lookup.ask(credential).await,
            Self::App(app, place) => (app, place),
        };
        // The app sees a request that has the credential where the API takes it, and nothing else.
        let (name, value) = match (place.carrier, HeaderName::try_from(place.name.as_str())) {
            (Carrier::Header, Ok(name)) => {
                (name, format!("{}{}", place.prefix, credential.secret()))
            }
            _ => (header::AUTHORIZATION, credential.authorization(&place.prefix).into_owned()),
        };
        let mut value = HeaderValue::from_str(&value).map_err(|_| Rejection::Unauthorized)?;
        value.set_sensitive(true);
        let (mut request, ()) = Request::new(()).into_parts();
        request.headers.insert(name, value);
        match app.authenticate(Some(credential.clone()), Some(&request)).await {
            Ok(principal) => Ok((Principal::new(principal.caller.clone()), Duration::ZERO)),
            Err(Denied::Unauthorized(_)) => Err(Rejection::Unauthorized),
            Err(_) => Err(Rejection::Unavailable),
        }
    }

    /// Whether a request with no credential passes. An app reads each credential itself, so it is
    /// not asked.
    pub(crate) async fn ask_anonymously(&self) -> Result<(), Rejection> {
        match self {
            Self::Api(lookup) => lookup.ask_anonymously().await,
            Self::App(..) => Err(Rejection::Unauthorized),
        }
    }

    pub(crate) fn authenticator(&self) -> Arc<dyn Authenticator> {
        match self {
            Self::Api(lookup) => Arc::new(KeyAuthenticator::new(lookup.clone())),
            Self::App(app, _) => Arc::clone(app),
        }
    }

    pub(crate) fn path(&self) -> Option<&str> {
        match self {
            Self::Api(lookup) => Some(&lookup.config.path),
            Self::App(..) => None,
        }
    }
}

impl fmt::Debug for Lookup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lookup").field("path", &self.path()).finish_non_exhaustive()
    }
}
