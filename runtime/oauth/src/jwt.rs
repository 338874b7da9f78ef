//! Verifies a JWT against its issuer's keys.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey, Header, Validation};
use serde_json::{Map, Value};

use super::claims::{Claims, refused};
use super::issuer::Issuer;
use toolsmith_engine::Denied;
use toolsmith_tables::OAuth;

/// How far the issuer's clock may be from ours.
const LEEWAY_SECONDS: u64 = 5;

pub(super) struct SigningKey {
    id: Option<String>,
    algorithm: Option<Algorithm>,
    key: DecodingKey,
}

impl SigningKey {
    /// `None` for a key that is not a public one for signatures. A set may hold such keys too.
    pub(super) fn from_jwk(jwk: &Value) -> Option<Self> {
        let algorithm =
            jwk.get("alg").map(|name| serde_json::from_value(name.clone())).transpose().ok()?;
        let jwk: Jwk = serde_json::from_value(jwk.clone()).ok()?;
        let key =
            DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
        let signs =
            jwk.common.public_key_use.is_none_or(|purpose| purpose == PublicKeyUse::Signature);
        signs.then_some(Self { id: jwk.common.key_id, algorithm, key })
    }

    fn is_named_by(&self, header: &Header) -> bool {
        header.kid.is_none() || self.id == header.kid
    }
}

/// Some API keys have three dotted parts too, but theirs do not start with a JSON object.
pub(super) fn looks_like_one(token: &str) -> bool {
    let header = token.split('.').next().and_then(|header| URL_SAFE_NO_PAD.decode(header).ok());
    token.split('.').count() == 3
        && header
            .is_some_and(|header| serde_json::from_slice::<Map<String, Value>>(&header).is_ok())
}

pub(super) async fn verify(
    token: &str,
    issuer: &Arc<Issuer>,
    config: &OAuth,
    audiences: &[String],
) -> Result<Claims, Denied> {
    let header = jsonwebtoken::decode_header(token).map_err(|_| refused("is not a signed JWT"))?;
    let mut validation = Validation::new(header.alg);
    validation.set_required_spec_claims(&["exp", "iss"]);
    validation.set_issuer(&[config.issuer.as_str()]);
    // Some tokens rightly have none, so `check_purpose` sees to it.
    validation.validate_aud = false;
    validation.validate_nbf = true;
    validation.leeway = LEEWAY_SECONDS;

    let known =
        issuer.discovery(|known| known.keys.iter().any(|key| key.is_named_by(&header))).await?;
    let usable = known.keys.iter().filter(|key| {
        key.is_named_by(&header) && key.algorithm.is_none_or(|only| only == header.alg)
    });
    for key in usable {
        let why = match jsonwebtoken::decode::<Value>(token, &key.key, &validation) {
            Ok(verified) => {
                let claims = Claims(verified.claims);
                claims.check_purpose(config, audiences, header.typ.as_deref())?;
                return Ok(claims);
            }
            Err(error) => match error.into_kind() {
                ErrorKind::ExpiredSignature => "has expired".into(),
                ErrorKind::ImmatureSignature => "is not valid yet".into(),
                ErrorKind::InvalidIssuer => "is from another issuer".into(),
                ErrorKind::MissingRequiredClaim(claim) => format!("has no `{claim}` claim"),
                _ => continue,
            },
        };
        return Err(refused(&why));
    }
    Err(refused("is not signed by the issuer"))
}
