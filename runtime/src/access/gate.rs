//! Chooses how a request's credential is judged.

use std::sync::Arc;

use http::request::Parts;
use serde_json::Value;

#[cfg(feature = "oauth")]
use super::oauth::Protected;
use super::verdicts::{Finding, Verdicts};
use super::{AnyAuthenticate, Caller, Credential, Denied, Known, lookup};
use crate::server::Core;
use crate::settings::{Resolved, StartError};
use crate::tables::Api;
use crate::upstream::Clients;

pub(crate) enum Gate {
    /// No `[auth]`: the API alone judges the credential.
    Open,
    App(Box<dyn AnyAuthenticate>),
    Configured(Box<Checks>),
}

pub(crate) struct Checks {
    verdicts: Verdicts,
    #[cfg(feature = "oauth")]
    oauth: Option<Protected>,
}

impl Gate {
    pub(crate) fn new(
        api: &Api,
        settings: &Resolved,
        #[cfg_attr(not(feature = "oauth"), expect(unused_variables))] clients: &Arc<Clients>,
        app: Option<Box<dyn AnyAuthenticate>>,
    ) -> Result<Self, StartError> {
        let is_configured = api.lookup.is_some() || settings.oauth.is_some();
        match app {
            Some(_) if is_configured => {
                Err(StartError::new("both the app and `[auth]` say who the caller is: remove one"))
            }
            Some(app) => Ok(Self::App(app)),
            None if !is_configured => Ok(Self::Open),
            None if api.lookup.is_some() && !settings.fixed_credentials.is_empty() => {
                Err(StartError::new(
                    "a fixed header holds a credential, so `[auth.lookup]` would accept any key: remove the header",
                ))
            }
            #[cfg(not(feature = "oauth"))]
            None if settings.oauth.is_some() => {
                Err(StartError::new("`[auth.oauth]` needs the cargo feature `oauth`"))
            }
            None => Ok(Self::Configured(Box::new(Checks {
                verdicts: Verdicts::new(),
                #[cfg(feature = "oauth")]
                oauth: settings
                    .oauth
                    .as_ref()
                    .map(|oauth| Protected::new(oauth, api, settings, clients))
                    .transpose()?,
            }))),
        }
    }

    /// The caller of an HTTP request or, with none, of the process's standard input.
    pub(crate) async fn admit(
        &self,
        core: &Core,
        request: Option<&Parts>,
    ) -> Result<Arc<Known>, Denied> {
        let own = || core.settings.api_key.clone();
        let presented = request.map_or_else(own, |request| {
            Credential::from_request(&request.headers, &core.api.credential)
        });
        let caller = match self {
            Self::Open => Caller { credential: presented.or_else(own), ..Caller::unrestricted() },
            Self::App(app) => {
                let request = request.ok_or_else(|| {
                    Denied::Unauthorized("This server takes only HTTP requests.".into())
                })?;
                let mut caller = app.boxed(request).await?;
                caller.credential = caller.credential.or(presented);
                caller
            }
            Self::Configured(checks) => {
                let hint = if request.is_some() {
                    "send `Authorization: Bearer …`"
                } else {
                    "set TOOLSMITH_API_KEY"
                };
                let credential = presented.ok_or_else(|| {
                    Denied::Unauthorized(format!("A credential is needed: {hint}."))
                })?;
                let find = async { Box::pin(checks.find(core, &credential)).await };
                return Box::pin(checks.verdicts.get(credential.digest(), find)).await;
            }
        };
        Ok(Arc::new(Known::new(caller)))
    }

    /// The protected resource's metadata (RFC 9728), if there is OAuth.
    pub(crate) fn metadata(&self) -> Option<&Value> {
        #[cfg(feature = "oauth")]
        return self.protected().map(|protected| &protected.metadata);
        #[cfg(not(feature = "oauth"))]
        None
    }

    /// The `WWW-Authenticate` value of a 401.
    pub(crate) fn challenge(&self, had_credential: bool) -> String {
        let mut parameters: Vec<&str> = Vec::new();
        #[cfg(feature = "oauth")]
        parameters.extend(self.protected().map(|protected| protected.challenge.as_str()));
        parameters.extend(had_credential.then_some("error=\"invalid_token\""));
        format!("Bearer {}", parameters.join(", ")).trim_end().to_owned()
    }

    #[cfg(feature = "oauth")]
    fn protected(&self) -> Option<&Protected> {
        match self {
            Self::Configured(checks) => checks.oauth.as_ref(),
            _ => None,
        }
    }
}

impl Checks {
    async fn find(&self, core: &Core, credential: &Credential) -> Finding {
        #[cfg(feature = "oauth")]
        if let Some(oauth) = &self.oauth
            && let Some(token) = oauth.jwt_in(credential)
        {
            return oauth.verify(token).await;
        }
        self.verdicts.ask(credential.digest(), self.find_opaque(core, credential)).await
    }

    async fn find_opaque(&self, core: &Core, credential: &Credential) -> Finding {
        // The issuer goes first, so that the API never sees a live token that was not meant for it.
        #[cfg(feature = "oauth")]
        if let Some(oauth) = &self.oauth
            && let Some(finding) = oauth.introspect(credential).await.transpose()
        {
            return finding;
        }
        match &core.api.lookup {
            Some(config) => {
                lookup::look_up(config, credential, &core.api, &core.settings, &core.upstream).await
            }
            None => {
                Err(Denied::Unauthorized("The token is not one that the issuer stands for.".into()))
            }
        }
    }
}
