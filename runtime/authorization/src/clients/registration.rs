//! Dynamic registration. A client's id is its own signed metadata, so registering stores nothing.

use serde_json::{Value, json};

use super::{Metadata, Redirect};
use crate::key::{Key, now, random};
use crate::token::CLIENT_SECRET_PREFIX;
use crate::web::{MOST_BYTES, OAuthError};

pub(crate) const SECRET_METHODS: [&str; 2] = ["client_secret_basic", "client_secret_post"];
/// An id must fit in the URL of an authorization request.
const LONGEST_ID: usize = 3000;
const NONCE_BYTES: usize = 12;

/// The answer to a registration.
pub(crate) fn register(body: &[u8], key: &Key) -> Result<Value, OAuthError> {
    let invalid = |why| OAuthError::new("invalid_client_metadata", why);
    if body.len() > MOST_BYTES {
        return Err(invalid("The registration is over the limit of 16 KiB."));
    }
    let asked = serde_json::from_slice(body).ok().filter(Value::is_object);
    let asked = asked.ok_or_else(|| invalid("The registration is not a JSON object."))?;
    let Metadata { name, redirects, .. } = Metadata::of(&asked).ok_or_else(|| {
        let why = "`redirect_uris` needs an https or loopback address of at most 512 characters, \
                   with no fragment.";
        OAuthError::new("invalid_redirect_uri", why)
    })?;
    // RFC 7591 lets the server replace what it does not support, and the answer says so.
    let method = SECRET_METHODS.into_iter().find(|one| asked["token_endpoint_auth_method"] == *one);
    let fields = json!([name, redirects, method.is_some()]).to_string();
    let mut nonce = random::<NONCE_BYTES>()?;
    // The id then starts with a letter, and no command line takes it for a flag.
    nonce[0] = 0;
    let id = key.sign("client", &[&nonce, fields.as_bytes()].concat());
    if id.len() > LONGEST_ID {
        return Err(invalid("The redirect URIs are over the limit of 2,000 characters in all."));
    }
    let mut answer = json!({
        "client_id": id,
        "client_id_issued_at": now(),
        "client_name": name,
        "redirect_uris": redirects,
        "token_endpoint_auth_method": method.unwrap_or("none"),
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    });
    if method.is_some() {
        answer["client_secret"] = secret_of(&id, key).into();
        answer["client_secret_expires_at"] = 0.into();
    }
    Ok(answer)
}

/// The client that got this id from [`register`].
pub(crate) fn find(id: &str, key: &Key) -> Option<Metadata> {
    let payload = key.verify("client", id)?;
    let (name, redirects, is_confidential): (String, Vec<Redirect>, bool) =
        serde_json::from_slice(payload.get(NONCE_BYTES..)?).ok()?;
    Some(Metadata { name, redirects, is_confidential })
}

pub(crate) fn secret_of(id: &str, key: &Key) -> String {
    format!("{CLIENT_SECRET_PREFIX}{}", key.derive("client secret", id))
}
