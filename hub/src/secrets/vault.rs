//! Encryption at rest, with XChaCha20-Poly1305.

use std::env::{self, VarError};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

pub(crate) const KEY_VARIABLE: &str = "TOOLSMITH_HUB_ENCRYPTION_KEY";
const KEY_FILE: &str = "encryption.key";

/// Starts every sealed value, so that a later version can tell its own from these.
const FORMAT: &str = "v1:";
const NONCE_BYTES: usize = 24;

#[derive(Clone)]
pub(crate) struct Vault(XChaCha20Poly1305);

impl Vault {
    /// Takes the key from the environment, else from its file, which is made if `may_create`.
    pub(crate) fn load(folder: &Path, may_create: bool) -> anyhow::Result<Self> {
        match env::var(KEY_VARIABLE) {
            Ok(key) => return Self::parse(&key).context(KEY_VARIABLE),
            Err(VarError::NotUnicode(_)) => bail!("{KEY_VARIABLE} is not text"),
            Err(VarError::NotPresent) => {}
        }
        let path = folder.join(KEY_FILE);
        let place = || path.display().to_string();
        if !path.exists() {
            if !may_create {
                bail!("the encryption key is missing: set {KEY_VARIABLE} or restore {}", place());
            }
            write_new_key(folder, &path).with_context(place)?;
        }
        Self::parse(&fs::read_to_string(&path).with_context(place)?).with_context(place)
    }

    fn parse(key: &str) -> anyhow::Result<Self> {
        let bytes = BASE64_STANDARD.decode(key.trim_start_matches('\u{feff}').trim()).ok();
        let cipher = bytes.and_then(|bytes| XChaCha20Poly1305::new_from_slice(&bytes).ok());
        cipher
            .map(Self)
            .context("an encryption key is 32 bytes in base64 (openssl rand -base64 32)")
    }

    /// The result opens only for the same `row`, so it is of no use copied to another.
    pub(crate) fn seal(&self, row: &str, value: &impl Serialize) -> Result<String> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let payload = Payload { msg: &serde_json::to_vec(value)?, aad: row.as_bytes() };
        let encrypted = self.0.encrypt(&XNonce::from(nonce), payload).map_err(Error::internal)?;
        Ok(FORMAT.to_owned() + &BASE64_STANDARD.encode([&nonce[..], &encrypted].concat()))
    }

    pub(crate) fn open<T: DeserializeOwned>(&self, row: &str, sealed: &str) -> Result<T> {
        let json = self.decrypt(row, sealed);
        let json = json.ok_or_else(|| Error::internal(format_args!("cannot decrypt {row}")))?;
        Ok(serde_json::from_slice(&json)?)
    }

    pub(crate) fn decrypt(&self, row: &str, sealed: &str) -> Option<Vec<u8>> {
        let bytes = BASE64_STANDARD.decode(sealed.strip_prefix(FORMAT)?).ok()?;
        let (nonce, encrypted) = bytes.split_first_chunk::<NONCE_BYTES>()?;
        let payload = Payload { msg: encrypted, aad: row.as_bytes() };
        self.0.decrypt(&XNonce::from(*nonce), payload).ok()
    }
}

/// The file is whole and on the disk before anything is sealed with it. `tempfile` makes it 0600.
fn write_new_key(folder: &Path, path: &Path) -> anyhow::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>()))?;
    file.as_file().sync_all()?;
    file.persist_noclobber(path)?;
    if cfg!(unix) {
        File::open(folder)?.sync_all()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vault(byte: u8) -> Vault {
        Vault::parse(&BASE64_STANDARD.encode([byte; 32])).unwrap()
    }

    #[test]
    fn a_sealed_value_opens_only_with_its_key_and_in_its_row() {
        let sealed = vault(1).seal("a", &"secret").unwrap();
        assert_eq!(vault(1).open::<String>("a", &sealed).unwrap(), "secret");
        assert_eq!(vault(1).decrypt("b", &sealed), None);
        assert_eq!(vault(2).decrypt("a", &sealed), None);
        assert_eq!(vault(1).decrypt("a", "v1:AAAA"), None);
        assert_ne!(vault(1).seal("a", &"secret").unwrap(), sealed);
    }

    #[test]
    fn a_key_file_may_be_saved_by_any_editor() {
        let key = BASE64_STANDARD.encode([1; 32]);
        assert!(Vault::parse(&format!("\u{feff}{key}\r\n")).is_ok());
        assert!(Vault::parse("c2hvcnQ=").is_err());
    }
}
