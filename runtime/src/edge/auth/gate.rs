//! Lets a request in or turns it away, by the loopback rule and the server's authenticator.

use std::sync::Arc;

use axum::response::Response;
use http::request::Parts;
use http::{StatusCode, header};
use toolsmith_engine::{Authenticator, Credential, Denied, Principal};
use toolsmith_tables::CredentialPlace;

use super::LoopbackRule;
use crate::edge::response::{error_response, with_header};

pub(crate) struct Gate {
    pub authenticator: Arc<dyn Authenticator>,
    pub own_credential: Option<Credential>,
    pub loopback_rule: LoopbackRule,
    /// Where the API takes its key, which is where a client may put it too.
    pub place: CredentialPlace,
}

impl Gate {
    /// The caller of an HTTP request, or the response that turns it away.
    pub(crate) async fn admit_request(&self, request: &Parts) -> Result<Arc<Principal>, Response> {
        if let Err(why) = self.loopback_rule.check_request(request) {
            return Err(error_response(StatusCode::FORBIDDEN, why));
        }
        let presented = Credential::from_request(&request.headers, &self.place);
        let had_credential = presented.is_some();
        self.authenticator.authenticate(presented, Some(request)).await.map_err(|denied| {
            tracing::debug!(reason = %denied, "denied");
            match denied {
                Denied::Unauthorized(message) => with_header(
                    error_response(StatusCode::UNAUTHORIZED, &message),
                    header::WWW_AUTHENTICATE,
                    &self.challenge(had_credential),
                ),
                _ => error_response(StatusCode::SERVICE_UNAVAILABLE, &denied.to_string()),
            }
        })
    }

    /// The caller on the process's standard input, whose credential is the server's own.
    pub(crate) async fn admit_stdio(&self) -> Result<Arc<Principal>, Denied> {
        self.authenticator.authenticate(self.own_credential.clone(), None).await
    }

    /// The `WWW-Authenticate` value of a 401.
    fn challenge(&self, had_credential: bool) -> String {
        let mut parameters: Vec<&str> = Vec::new();
        parameters.extend(self.authenticator.challenge());
        parameters.extend(had_credential.then_some("error=\"invalid_token\""));
        format!("Bearer {}", parameters.join(", ")).trim_end().to_owned()
    }
}
