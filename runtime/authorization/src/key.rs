//! All of the package's cryptography: signatures, encryption, hashes and random values.

use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};
use ring::{digest, hmac};
use serde::Serialize;
use serde::de::DeserializeOwned;
use subtle::ConstantTimeEq;
use toolsmith_engine::{Denied, StartError};

/// The first byte of whatever is sealed.
const FORMAT: u8 = 1;
const SALT_BYTES: usize = 24;
const SIGNATURE_BYTES: usize = 16;

/// A secret that signs and encrypts. Each use names its purpose, so none can stand in for another.
#[derive(Clone)]
pub struct Key(hmac::Key);

impl Key {
    /// `secret` must be random, and have at least 32 bytes.
    pub fn new(secret: &[u8]) -> Result<Self, StartError> {
        if secret.len() < 32 {
            return Err(StartError::new("the key of the sign-ins must have at least 32 bytes"));
        }
        Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, secret)))
    }

    fn mac(&self, purpose: &str, data: &[u8]) -> hmac::Tag {
        hmac::sign(
            &self.0,
            &[b"toolsmith-authorization ", purpose.as_bytes(), b"\0", data].concat(),
        )
    }

    /// A secret that only this key can make from `data`.
    pub(crate) fn derive(&self, purpose: &str, data: &str) -> String {
        URL_SAFE_NO_PAD.encode(self.mac(purpose, data.as_bytes()))
    }

    /// The payload, readable by anyone, with its signature.
    pub(crate) fn sign(&self, purpose: &str, payload: &[u8]) -> String {
        let mac = self.mac(purpose, payload);
        URL_SAFE_NO_PAD.encode([payload, &mac.as_ref()[..SIGNATURE_BYTES]].concat())
    }

    /// The payload of what [`sign`](Self::sign) made for the same purpose.
    pub(crate) fn verify(&self, purpose: &str, signed: &str) -> Option<Vec<u8>> {
        let mut payload = URL_SAFE_NO_PAD.decode(signed).ok()?;
        let signature = payload.split_off(payload.len().checked_sub(SIGNATURE_BYTES)?);
        let mac = self.mac(purpose, &payload);
        bool::from(signature.ct_eq(&mac.as_ref()[..SIGNATURE_BYTES])).then_some(payload)
    }

    /// Each message has a key of its own, made from a random salt. So the nonce can be constant,
    /// and there is no limit on how many messages strangers may have sealed.
    fn cipher(&self, salt: &[u8]) -> Option<(LessSafeKey, Nonce)> {
        let key = UnboundKey::new(&CHACHA20_POLY1305, self.mac("seal", salt).as_ref()).ok()?;
        Some((LessSafeKey::new(key), Nonce::assume_unique_for_key([0; 12])))
    }

    /// Encrypts a value, so that it opens only under the same `name`.
    pub fn seal(&self, name: &str, plain: &[u8]) -> Result<Vec<u8>, Denied> {
        let (salt, mut text) = (random::<SALT_BYTES>()?, plain.to_vec());
        let (cipher, nonce) = self.cipher(&salt).ok_or_else(failed)?;
        cipher.seal_in_place_append_tag(nonce, Aad::from(name), &mut text).map_err(|_| failed())?;
        Ok([&[FORMAT], &salt[..], &text].concat())
    }

    /// Decrypts what this key sealed under this name.
    pub fn open(&self, name: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let (salt, text) = sealed.strip_prefix(&[FORMAT])?.split_at_checked(SALT_BYTES)?;
        let (cipher, nonce) = self.cipher(salt)?;
        Some(cipher.open_in_place(nonce, Aad::from(name), &mut text.to_vec()).ok()?.to_vec())
    }

    /// Seals a value for a browser to carry until `expires_at`.
    pub(crate) fn seal_text(
        &self,
        name: &str,
        value: &impl Serialize,
        expires_at: u64,
    ) -> Result<String, Denied> {
        let json = serde_json::to_vec(&(expires_at, value)).map_err(|_| failed())?;
        Ok(URL_SAFE_NO_PAD.encode(self.seal(name, &json)?))
    }

    /// The value of [`seal_text`](Self::seal_text), unless it has expired.
    pub(crate) fn open_text<T: DeserializeOwned>(&self, name: &str, text: &str) -> Option<T> {
        let json = self.open(name, &URL_SAFE_NO_PAD.decode(text).ok()?)?;
        let (expires_at, value): (u64, T) = serde_json::from_slice(&json).ok()?;
        (now() < expires_at).then_some(value)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}

pub(crate) fn failed() -> Denied {
    Denied::Unavailable("The server could not make a secret. Try again shortly.".into())
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N], Denied> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).map_err(|_| failed())?;
    Ok(bytes)
}

/// 128 random bits, as 32 hexadecimal digits.
pub fn random_text() -> Result<String, Denied> {
    Ok(format!("{:032x}", u128::from_be_bytes(random()?)))
}

/// SHA-256 in base64url, which is also how PKCE's S256 makes a challenge.
pub(crate) fn hash(data: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(digest::digest(&digest::SHA256, data.as_ref()))
}

/// Compares two secrets in constant time.
pub(crate) fn is_same(one: &str, other: &str) -> bool {
    one.as_bytes().ct_eq(other.as_bytes()).into()
}

/// Seconds since 1970, which is how this package gives every time.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(byte: u8) -> Key {
        Key::new(&[byte; 32]).unwrap()
    }

    #[test]
    fn a_seal_opens_only_whole_and_with_its_own_key_and_name() {
        let sealed = key(1).seal("a", b"secret").unwrap();
        assert_eq!(key(1).open("a", &sealed).unwrap(), b"secret");
        assert_eq!([key(2).open("a", &sealed), key(1).open("b", &sealed)], [None, None]);
        for at in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[at] ^= 1;
            assert_eq!([key(1).open("a", &changed), key(1).open("a", &sealed[..at])], [None, None]);
        }
    }

    #[test]
    fn what_a_browser_carries_expires() {
        let open =
            |expires_at| key(1).open_text("a", &key(1).seal_text("a", &7, expires_at).unwrap());
        assert_eq!([open(now() + 60), open(now())], [Some(7), None]);
    }

    #[test]
    fn a_signature_holds_only_for_its_own_key_and_purpose() {
        let signed = key(1).sign("a", b"payload");
        assert_eq!(key(1).verify("a", &signed).unwrap(), b"payload");
        let wrong =
            [key(2).verify("a", &signed), key(1).verify("b", &signed), key(1).verify("a", "")];
        assert_eq!(wrong, [None, None, None]);
    }
}
