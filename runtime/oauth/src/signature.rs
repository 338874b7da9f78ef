//! An issuer's public keys, and the signature of a JWT.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::signature::{self as schemes, RsaPublicKeyComponents, UnparsedPublicKey};
use serde_json::Value;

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

    pub(super) fn is_named_by(&self, token: &Jwt<'_>) -> bool {
        token.header["kid"].is_null() || token.header["kid"] == self.id
    }

    pub(super) fn has_signed(&self, Jwt { header, message, signature, .. }: &Jwt<'_>) -> bool {
        match self.algorithms.iter().find(|(name, _)| header["alg"] == *name) {
            Some((_, Verifier::Rsa(key, scheme))) => key.verify(scheme, message, signature).is_ok(),
            Some((_, Verifier::Curve(key))) => key.verify(message, signature).is_ok(),
            None => false,
        }
    }
}

/// A token's parts, not yet verified.
pub(super) struct Jwt<'a> {
    pub header: Value,
    pub claims: Value,
    message: &'a [u8],
    signature: Vec<u8>,
}

impl<'a> Jwt<'a> {
    pub(super) fn parse(token: &'a str) -> Option<Self> {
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

pub(super) fn json_object(part: &str) -> Option<Value> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part).ok()?).ok().filter(Value::is_object)
}
