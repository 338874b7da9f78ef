//! An authorization server that can fail and rotate, and tokens that can be wrong in any way.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use serde_json::{Value, json};

use super::{Mock, json_reply};

/// The audience of a good token. Nothing connects to it.
pub(crate) const RESOURCE: &str = "https://shop.example/mcp";

pub(crate) struct Key {
    pub id: String,
    pair: EcdsaKeyPair,
}

impl Key {
    pub(crate) fn new(id: &str) -> Self {
        let (curve, random) = (&ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
        let secret = EcdsaKeyPair::generate_pkcs8(curve, &random).unwrap();
        let pair = EcdsaKeyPair::from_pkcs8(curve, secret.as_ref(), &random).unwrap();
        Self { id: id.to_owned(), pair }
    }

    pub(crate) fn public_bytes(&self) -> &[u8] {
        self.pair.public_key().as_ref()
    }

    pub(crate) fn jwk(&self) -> Value {
        let (x, y) = self.public_bytes()[1..].split_at(32);
        let [x, y] = [x, y].map(|half| URL_SAFE_NO_PAD.encode(half));
        json!({"kty": "EC", "crv": "P-256", "kid": self.id, "x": x, "y": y})
    }

    pub(crate) fn sign(&self, claims: &Value) -> String {
        self.sign_typed("JWT", claims)
    }

    pub(crate) fn sign_typed(&self, kind: &str, claims: &Value) -> String {
        jwt(&json!({"alg": "ES256", "kid": self.id, "typ": kind}), claims, |message| {
            self.pair.sign(&SystemRandom::new(), message).unwrap().as_ref().to_vec()
        })
    }
}

pub(crate) fn jwt(header: &Value, claims: &Value, sign: impl Fn(&[u8]) -> Vec<u8>) -> String {
    let message = [header, claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{message}.{}", URL_SAFE_NO_PAD.encode(sign(message.as_bytes())))
}

pub(crate) fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

pub(crate) struct Issuer {
    pub mock: Mock,
    pub key: Key,
}

impl Issuer {
    pub(crate) const METADATA: &str = "/.well-known/oauth-authorization-server";

    pub(crate) async fn start() -> Self {
        let issuer = Self { mock: Mock::start().await, key: Key::new("first") };
        let url = &issuer.mock.url;
        let metadata = json!({
            "issuer": url,
            "jwks_uri": format!("{url}/keys"),
            "token_endpoint": format!("{url}/token"),
            "introspection_endpoint": format!("{url}/introspect"),
        });
        issuer.mock.on(Self::METADATA, move |_| json_reply(200, &metadata));
        issuer.publish(&[issuer.key.jwk()]);
        issuer
    }

    pub(crate) fn publish(&self, keys: &[Value]) {
        let set = json!({"keys": keys});
        self.mock.on("/keys", move |_| json_reply(200, &set));
    }

    /// A config that trusts this issuer. It ends within `[auth.oauth]`.
    pub(crate) fn config(&self, upstream: &str) -> String {
        format!(
            "[http]\npublic_url = 'https://shop.example'\n\
             [auth.oauth]\nissuer = '{}'\nupstream = '{upstream}'\n",
            self.mock.url
        )
    }

    /// The claims of a good token, with these changes. Null takes a claim out.
    pub(crate) fn claims(&self, changes: Value) -> Value {
        let mut claims = json!({
            "iss": self.mock.url,
            "aud": RESOURCE,
            "exp": now() + 3600,
            "sub": "person-1",
            "client_id": "app",
            "scope": "read",
        });
        let members = claims.as_object_mut().unwrap();
        members.extend(changes.as_object().unwrap().clone());
        members.retain(|_, value| !value.is_null());
        claims
    }

    pub(crate) fn token(&self, changes: Value) -> String {
        self.key.sign(&self.claims(changes))
    }
}
