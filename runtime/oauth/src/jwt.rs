//! Verifies a JWT against its issuer's keys.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{self as schemes, RsaPublicKeyComponents, UnparsedPublicKey};
use serde_json::Value;

use super::claims::{Claims, refused};
use super::issuer::Issuer;
use toolsmith_engine::Denied;
use toolsmith_tables::OAuth;

/// How far the issuer's clock may be from ours.
const LEEWAY_SECONDS: f64 = 5.0;

const RSA_ALGORITHMS: [(&str, &schemes::RsaParameters); 6] = [
    ("RS256", &schemes::RSA_PKCS1_2048_8192_SHA256),
    ("RS384", &schemes::RSA_PKCS1_2048_8192_SHA384),
    ("RS512", &schemes::RSA_PKCS1_2048_8192_SHA512),
    ("PS256", &schemes::RSA_PSS_2048_8192_SHA256),
    ("PS384", &schemes::RSA_PSS_2048_8192_SHA384),
    ("PS512", &schemes::RSA_PSS_2048_8192_SHA512),
];

pub(super) struct SigningKey {
    /// Null if it has none.
    id: Value,
    /// The only ones that it verifies, whatever a token names.
    algorithms: Vec<(&'static str, Verifier)>,
}

enum Verifier {
    Rsa(RsaPublicKeyComponents<Vec<u8>>, &'static schemes::RsaParameters),
    Curve(UnparsedPublicKey<Vec<u8>>),
}

impl SigningKey {
    /// `None` for a key that is not a public one for signatures. A set may hold such keys too.
    pub(super) fn from_jwk(jwk: &Value) -> Option<Self> {
        let bytes = |name: &str| URL_SAFE_NO_PAD.decode(jwk[name].as_str()?).ok();
        // The 4 marks a point that is not compressed.
        let point = || Some([vec![4], bytes("x")?, bytes("y")?].concat());
        let curve = |name, scheme: &'static dyn schemes::VerificationAlgorithm, key| {
            vec![(name, Verifier::Curve(UnparsedPublicKey::new(scheme, key)))]
        };
        let mut algorithms = match (jwk["kty"].as_str()?, jwk["crv"].as_str()) {
            ("RSA", _) => {
                let key = RsaPublicKeyComponents { n: bytes("n")?, e: bytes("e")? };
                RSA_ALGORITHMS
                    .map(|(name, scheme)| (name, Verifier::Rsa(key.clone(), scheme)))
                    .into()
            }
            ("EC", Some("P-256")) => curve("ES256", &schemes::ECDSA_P256_SHA256_FIXED, point()?),
            ("EC", Some("P-384")) => curve("ES384", &schemes::ECDSA_P384_SHA384_FIXED, point()?),
            ("OKP", Some("Ed25519")) => curve("EdDSA", &schemes::ED25519, bytes("x")?),
            _ => return None,
        };
        algorithms.retain(|(name, _)| jwk["alg"].is_null() || jwk["alg"] == *name);
        let signs = !algorithms.is_empty() && (jwk["use"].is_null() || jwk["use"] == "sig");
        signs.then(|| Self { id: jwk["kid"].clone(), algorithms })
    }

    fn is_named_by(&self, token: &Jwt<'_>) -> bool {
        token.header["kid"].is_null() || token.header["kid"] == self.id
    }

    fn has_signed(&self, Jwt { header, message, signature, .. }: &Jwt<'_>) -> bool {
        match self.algorithms.iter().find(|(name, _)| header["alg"] == *name) {
            Some((_, Verifier::Rsa(key, scheme))) => key.verify(scheme, message, signature).is_ok(),
            Some((_, Verifier::Curve(key))) => key.verify(message, signature).is_ok(),
            None => false,
        }
    }
}

/// A token's parts, not yet verified.
struct Jwt<'a> {
    header: Value,
    claims: Value,
    message: &'a [u8],
    signature: Vec<u8>,
}

impl<'a> Jwt<'a> {
    fn parse(token: &'a str) -> Option<Self> {
        let (message, signature) = token.rsplit_once('.')?;
        let (header, claims) = message.split_once('.')?;
        let (header, claims) = (json_object(header)?, json_object(claims)?);
        let signature = URL_SAFE_NO_PAD.decode(signature).ok().filter(|bytes| !bytes.is_empty())?;
        // `crit` lists extensions that a reader must understand. `b64: true` changes nothing.
        let is_understood = (header["crit"].is_null() || header["crit"] == Value::from(["b64"]))
            && header.get("b64").is_none_or(|is_encoded| is_encoded == true);
        is_understood.then_some(Self { header, claims, message: message.as_bytes(), signature })
    }
}

fn json_object(part: &str) -> Option<Value> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part).ok()?).ok().filter(Value::is_object)
}

/// Some API keys have three dotted parts too, but theirs do not start with a JSON object.
pub(super) fn looks_like_one(token: &str) -> bool {
    token.split('.').count() == 3 && token.split('.').next().and_then(json_object).is_some()
}

pub(super) async fn verify(
    token: &str,
    issuer: &Arc<Issuer>,
    config: &OAuth,
    audiences: &[String],
) -> Result<Claims, Denied> {
    let token = Jwt::parse(token).ok_or_else(|| refused("is not a signed JWT"))?;
    let known =
        issuer.discovery(|known| known.keys.iter().any(|key| key.is_named_by(&token))).await?;
    if !known.keys.iter().any(|key| key.is_named_by(&token) && key.has_signed(&token)) {
        return Err(refused("is not signed by the issuer"));
    }
    check_time_and_issuer(&token.claims, config.issuer.as_str()).map_err(refused)?;
    let claims = Claims(token.claims);
    claims.check_purpose(config, audiences, token.header["typ"].as_str())?;
    Ok(claims)
}

fn check_time_and_issuer(claims: &Value, issuer: &str) -> Result<(), &'static str> {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    if claims["exp"].as_f64().ok_or("has no `exp` claim")? < now - LEEWAY_SECONDS {
        return Err("has expired");
    }
    let start = claims.get("nbf").map_or(Some(0.0), Value::as_f64);
    if start.ok_or("has an `nbf` claim that is not a time")? > now + LEEWAY_SECONDS {
        return Err("is not valid yet");
    }
    match &claims["iss"] {
        Value::Null => Err("has no `iss` claim"),
        Value::Array(names) if names.iter().any(|name| name == issuer) => Ok(()),
        name if name == issuer => Ok(()),
        _ => Err("is from another issuer"),
    }
}
