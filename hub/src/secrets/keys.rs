//! The keys of workspaces and agents. Only their digests are stored.

use axum::http::{HeaderMap, header};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

pub(crate) const WORKSPACE_PREFIX: &str = "tsw_";
pub(crate) const AGENT_PREFIX: &str = "tsa_";

/// 256 random bits after `prefix`.
pub(crate) fn generate(prefix: &str) -> String {
    prefix.to_owned() + &BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

/// SHA-256 in base64url. A key is random, so it needs no salt and no slow hash.
pub(crate) fn digest(key: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(key))
}

/// The key that a request carries, or nothing, which matches no key.
pub(crate) fn presented(headers: &HeaderMap) -> &str {
    let value = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    match value.and_then(|value| value.split_once(' ')) {
        Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => key.trim(),
        _ => "",
    }
}
