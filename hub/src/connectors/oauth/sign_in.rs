//! Begins a sign-in at the issuer that an app's or a custom API's settings name.

use jiff::Timestamp;
use url::Url;

use super::{Attempt, Client, Issuer, Started, TIME_TO_SIGN_IN};
use crate::connectors::{Auth, Connector, Connectors, origin_of};
use crate::error::{Error, Result};
use crate::secrets::keys;
use crate::store::{Actor, StoredConnector};

/// Nothing is sent, and nothing is stored.
pub(crate) fn prepare<C: Connector>(
    shared: &Connectors,
    connector: &StoredConnector<C>,
    actor: Actor,
) -> Result<Started> {
    let (address, auth) = (connector.settings.url(), connector.settings.auth());
    let Auth::Oauth {
        authorization_url: Some(authorization_url),
        token_url: Some(token_url),
        client_id: Some(id),
        client_secret,
        scopes,
        authorize_params,
        ..
    } = auth
    else {
        let noun = C::KIND.noun();
        return Err(Error::invalid(format!(
            "This {noun}'s credential is not OAuth, so there is no sign-in"
        )));
    };
    let (state, verifier) = (keys::generate(""), keys::generate(""));
    let mut url = Url::parse(authorization_url.trim()).map_err(Error::internal)?;
    url.set_fragment(None);
    url.query_pairs_mut()
        .extend_pairs([
            ("response_type", "code"),
            ("client_id", id),
            ("redirect_uri", &shared.redirect_uri),
            ("state", &state),
            ("code_challenge", &keys::digest(&verifier)),
            ("code_challenge_method", "S256"),
        ])
        .extend_pairs((!scopes.is_empty()).then(|| ("scope", scopes.join(" "))))
        .extend_pairs(authorize_params);
    let attempt = Attempt {
        workspace_id: connector.workspace_id.clone(),
        connector_id: connector.id.clone(),
        actor,
        person_id: None,
        is_offline: false,
        url: Some(address.to_owned()),
        destination: Some(auth.destination(address)),
        client: Client {
            id: id.clone(),
            secret: client_secret.clone(),
            posts_secret: false,
            token_endpoint: token_url.trim().to_owned(),
            resource: String::new(),
        },
        authorization_origin: Some(origin_of(url.as_str())),
        redirect_uri: shared.redirect_uri.clone(),
        verifier,
        issuer: None,
        names_issuer: false,
    };
    let issuer = Issuer::new(None, token_url);
    let issuer = issuer.ok_or_else(|| Error::internal("a checked URL is not valid"))?;
    Ok(Started { url, state, attempt, issuer, expires_at: Timestamp::now() + TIME_TO_SIGN_IN })
}
