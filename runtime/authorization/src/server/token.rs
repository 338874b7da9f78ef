//! The token endpoint, and revocation (RFC 7009).

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header;
use http::request::Parts;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use toolsmith_engine::{Denied, LOG_TARGET};
use toolsmith_tables::Effect;

use super::{AuthorizationServer, Host, canonical, effects_in, scope_of};
use crate::clients::{is_document_url, registration};
use crate::key::{hash, is_same, now};
use crate::sign_ins::SignIn;
use crate::token::{Handle, Kind, Token};
use crate::web::{OAuthError, Params};

const ACCESS_SECONDS: u64 = 3600;
const SINGLE: [&str; 10] = [
    "grant_type",
    "client_id",
    "client_secret",
    "code",
    "code_verifier",
    "redirect_uri",
    "refresh_token",
    "resource",
    "scope",
    "token",
];

fn invalid_grant(why: &str) -> OAuthError {
    OAuthError::new("invalid_grant", why)
}

fn invalid_client(why: &str) -> OAuthError {
    OAuthError::new("invalid_client", why)
}

/// A client's form. If it names a confidential client, that client has shown its secret.
struct ClientRequest {
    form: Params,
    client_id: Option<String>,
}

impl ClientRequest {
    fn read(
        server: &AuthorizationServer,
        request: &Parts,
        body: &[u8],
    ) -> Result<Self, OAuthError> {
        let invalid = |why: &str| OAuthError::new("invalid_request", why);
        let form = Params::of_form(body).map_err(|problem| invalid(&problem.detail))?;
        form.check_single(&SINGLE)?;
        let basic = basic_credentials(request)?;
        let (id, secret) = match (&basic, form.get("client_id"), form.get("client_secret")) {
            (None, id, secret) => (id, secret),
            (Some((id, secret)), named, also)
                if named.is_none_or(|named| named == id)
                    && also.is_none_or(|also| also == secret) =>
            {
                (Some(id.as_str()), Some(secret.as_str()))
            }
            _ => return Err(invalid("The header and the form name different credentials.")),
        };
        if let Some(id) = id.filter(|id| !is_document_url(id)) {
            let client = registration::find(id, &server.key);
            let client =
                client.ok_or_else(|| invalid_client("The client is not registered here."))?;
            let is_right = |secret| is_same(secret, &registration::secret_of(id, &server.key));
            if client.is_confidential && !secret.is_some_and(is_right) {
                return Err(invalid_client("The client's secret is missing or wrong."));
            }
        }
        Ok(Self { client_id: id.map(str::to_owned), form })
    }

    /// Refuses a request that is not of the sign-in's own client, or is for another resource.
    fn check(&self, sign_in: &SignIn) -> Result<(), OAuthError> {
        let (client, resource) = (&sign_in.consent.client, &sign_in.consent.resource);
        match &self.client_id {
            None if client.is_confidential => Err(invalid_client("The client must authenticate.")),
            Some(id) if hash(id) != client.id_hash => {
                Err(invalid_grant("It was issued to another client."))
            }
            _ if self.form.all("resource").any(|url| canonical(url).as_ref() != Some(resource)) => {
                Err(OAuthError::new("invalid_target", "The sign-in is for another `resource`."))
            }
            _ => Ok(()),
        }
    }
}

fn basic_credentials(request: &Parts) -> Result<Option<(String, String)>, OAuthError> {
    let value = request.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let basic = value.and_then(|value| value.split_once(' '));
    let Some((_, encoded)) = basic.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))
    else {
        return Ok(None);
    };
    let pair = STANDARD.decode(encoded.trim()).ok().and_then(|pair| String::from_utf8(pair).ok());
    let pair = pair.as_deref().and_then(|pair| pair.rsplit_once(':'));
    let (id, secret) =
        pair.ok_or_else(|| invalid_client("The Basic credentials cannot be read."))?;
    let decode = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
    Ok(Some((decode(id), decode(secret))))
}

pub(super) async fn exchange(
    server: &AuthorizationServer,
    host: &impl Host,
    request: &Parts,
    body: &[u8],
) -> Result<Value, OAuthError> {
    let request = ClientRequest::read(server, request, body)?;
    match request.form.required("grant_type")? {
        "authorization_code" => redeem(server, &request).await,
        "refresh_token" => refresh(server, host, &request).await,
        _ => {
            let why = "The grants are `authorization_code` and `refresh_token`.";
            Err(OAuthError::new("unsupported_grant_type", why))
        }
    }
}

async fn redeem(
    server: &AuthorizationServer,
    request: &ClientRequest,
) -> Result<Value, OAuthError> {
    let form = &request.form;
    let (code, verifier) = (form.required("code")?, form.required("code_verifier")?);
    if request.client_id.is_none() {
        form.required("client_id")?;
    }
    let code =
        Token::decode(code, Kind::Code, &server.key).filter(|code| now() < code.number.into());
    let code = code.ok_or_else(|| invalid_grant("The code is not valid, or has expired."))?;
    let sign_in = server.sign_ins.get(&code.sign_in()).await?;
    request.check(&sign_in)?;
    let consent = &sign_in.consent;
    if form.get("redirect_uri").is_some_and(|given| given != consent.redirect.as_str()) {
        return Err(invalid_grant("The code was sent to another `redirect_uri`."));
    }
    if !(43..=128).contains(&verifier.len()) || !is_same(&hash(verifier), &consent.challenge) {
        return Err(invalid_grant("The `code_verifier` does not match the challenge."));
    }
    let mut is_first = false;
    let redeemed = server.sign_ins.update(&sign_in.id, |sign_in| {
        is_first = sign_in.generation == 0;
        advance(sign_in, 0)
    });
    let redeemed = redeemed.await?;
    if !is_first {
        return Err(end_replayed(server, &sign_in, "The code was used before").await);
    }
    Ok(issue(server, &redeemed, code.handle, consent.effects.clone()))
}

/// The newest refresh token gets a successor. The one before it gets that same successor, because
/// clients race. An older one must have been copied.
async fn refresh(
    server: &AuthorizationServer,
    host: &impl Host,
    request: &ClientRequest,
) -> Result<Value, OAuthError> {
    let token = Token::decode(request.form.required("refresh_token")?, Kind::Refresh, &server.key);
    let token =
        token.ok_or_else(|| invalid_grant("This is not a refresh token of this server."))?;
    let sign_in = server.sign_ins.get(&token.sign_in()).await?;
    request.check(&sign_in)?;
    let is_replaced = |sign_in: &SignIn| token.number.saturating_add(1) < sign_in.generation;
    if is_replaced(&sign_in) {
        return Err(end_replayed(server, &sign_in, "The refresh token was replaced").await);
    }
    let mut effects = effects_in(request.form.get("scope"));
    effects.retain(|effect| sign_in.consent.effects.contains(effect));
    if effects.is_empty() {
        return Err(OAuthError::new("invalid_scope", "The person allowed none of this `scope`."));
    }
    if let Err(denied) = host.review(&sign_in).await {
        if matches!(denied, Denied::Unauthorized(_)) {
            server.sign_ins.end(&sign_in.id).await?;
        }
        return Err(denied.into());
    }
    let sign_in = server.sign_ins.update(&sign_in.id, |one| advance(one, token.number)).await?;
    if is_replaced(&sign_in) {
        // It was good when it came, and was only overtaken. So the sign-in goes on.
        return Err(invalid_grant("The refresh token was replaced."));
    }
    Ok(issue(server, &sign_in, token.handle, effects))
}

/// Makes the successor of `generation` the newest, and says whether it was not already.
fn advance(sign_in: &mut SignIn, generation: u32) -> bool {
    let is_new = sign_in.generation <= generation;
    if is_new {
        (sign_in.generation, sign_in.refreshed_at) = (generation.saturating_add(1), now());
    }
    is_new
}

/// Ends a sign-in whose code or old refresh token came again, since a thief may hold its tokens.
async fn end_replayed(server: &AuthorizationServer, sign_in: &SignIn, why: &str) -> OAuthError {
    tracing::warn!(target: LOG_TARGET, client = sign_in.consent.client_name, why, "a replay ended a sign-in");
    match server.sign_ins.end(&sign_in.id).await {
        Ok(()) => invalid_grant(&format!("{why}, so its sign-in has ended.")),
        Err(outage) => outage.into(),
    }
}

fn issue(
    server: &AuthorizationServer,
    sign_in: &SignIn,
    handle: Handle,
    effects: Vec<Effect>,
) -> Value {
    let (time, scope) = (now(), scope_of(&effects));
    let expires_at = (time + ACCESS_SECONDS).min(sign_in.expires_at());
    let refresh = Token { handle, number: sign_in.generation, effects: Vec::new() };
    json!({
        "access_token": Token::expiring(handle, expires_at, effects).encode(Kind::Access, &server.key),
        "token_type": "Bearer",
        "expires_in": expires_at.saturating_sub(time),
        "refresh_token": refresh.encode(Kind::Refresh, &server.key),
        "scope": scope,
    })
}

/// Either token ends its whole sign-in. One that stands for none is no error.
pub(super) async fn revoke(
    server: &AuthorizationServer,
    request: &Parts,
    body: &[u8],
) -> Result<Value, OAuthError> {
    let request = ClientRequest::read(server, request, body)?;
    let text = request.form.required("token")?;
    let decode = |kind| Token::decode(text, kind, &server.key);
    if let Some(token) = decode(Kind::Access).or_else(|| decode(Kind::Refresh)) {
        match server.sign_ins.get(&token.sign_in()).await {
            Ok(sign_in) => {
                request.check(&sign_in)?;
                server.sign_ins.end(&sign_in.id).await?;
            }
            Err(Denied::Unauthorized(_)) => {}
            Err(outage) => return Err(outage.into()),
        }
    }
    Ok(json!({}))
}
