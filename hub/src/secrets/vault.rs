//! Encryption at rest, with XChaCha20-Poly1305.

use std::env::{self, VarError};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use toolsmith_runtime::Secret;

use crate::error::{Error, Result};

pub(crate) const KEY_VARIABLE: &str = "TOOLSMITH_HUB_ENCRYPTION_KEY";
pub(crate) const NEW_KEY_VARIABLE: &str = "TOOLSMITH_HUB_NEW_ENCRYPTION_KEY";

/// Starts every sealed value, so that a later version can tell its own from these.
const FORMAT: &str = "v1:";
const NONCE_BYTES: usize = 24;

#[derive(Clone)]
pub(crate) struct Vault {
    cipher: XChaCha20Poly1305,
    /// Seals what a client holds between two calls. Every replica derives the same one.
    pub(crate) sealing_key: Secret,
}

impl Vault {
    /// The key in this variable, if it is set.
    pub(crate) fn from_variable(name: &'static str) -> anyhow::Result<Option<Self>> {
        match env::var(name) {
            Ok(key) => Self::parse(&key).map(Some).context(name),
            Err(VarError::NotUnicode(_)) => bail!("{name} is not text"),
            Err(VarError::NotPresent) => Ok(None),
        }
    }

    fn parse(key: &str) -> anyhow::Result<Self> {
        let bytes = BASE64_STANDARD.decode(key.trim_start_matches('\u{feff}').trim()).ok();
        let bytes = bytes.unwrap_or_default();
        let cipher = XChaCha20Poly1305::new_from_slice(&bytes)
            .ok()
            .context("an encryption key is 32 bytes in base64 (openssl rand -base64 32)")?;
        let derived = Sha256::new().chain_update("sealing key").chain_update(&bytes).finalize();
        Ok(Self { cipher, sealing_key: BASE64_STANDARD.encode(derived).into() })
    }

    /// The result opens only for the same `row`, so it is of no use copied to another.
    pub(crate) fn seal(&self, row: &str, value: &impl Serialize) -> Result<String> {
        self.encrypt(row, &serde_json::to_vec(value)?)
    }

    pub(crate) fn encrypt(&self, row: &str, plain: &[u8]) -> Result<String> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let payload = Payload { msg: plain, aad: row.as_bytes() };
        let encrypted =
            self.cipher.encrypt(&XNonce::from(nonce), payload).map_err(Error::internal)?;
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
        self.cipher.decrypt(&XNonce::from(*nonce), payload).ok()
    }
}

/// `encryption.key` in a data folder. While the key is being changed, the new one lies beside it.
pub(crate) struct KeyFile<'a> {
    folder: &'a Path,
    current: PathBuf,
    staged: PathBuf,
}

impl<'a> KeyFile<'a> {
    pub(crate) fn of(folder: &'a Path) -> Self {
        let (current, staged) = (folder.join("encryption.key"), folder.join("encryption.key.new"));
        Self { folder, current, staged }
    }

    /// Finishes a change of key that was stopped after the database had taken the new one.
    pub(crate) fn load(&self, is_right: impl Fn(&Vault) -> bool) -> anyhow::Result<Vault> {
        if read(&self.staged).is_ok_and(|staged| is_right(&staged)) {
            self.adopt_staged()?;
        }
        if !self.current.exists() {
            let place = self.current.display();
            bail!("the encryption key is missing: set {KEY_VARIABLE} or restore {place}");
        }
        read(&self.current)
    }

    pub(crate) fn load_or_create(&self) -> anyhow::Result<Vault> {
        if !self.current.exists() {
            self.unnamed(None)?.persist_noclobber(&self.current)?;
            self.sync()?;
        }
        read(&self.current)
    }

    /// Writes `key`, or a random one, before anything is sealed with it.
    pub(crate) fn stage(&self, key: Option<String>) -> anyhow::Result<Vault> {
        self.unnamed(key)?.persist(&self.staged)?;
        self.sync()?;
        read(&self.staged)
    }

    pub(crate) fn adopt_staged(&self) -> anyhow::Result<()> {
        fs::rename(&self.staged, &self.current)?;
        self.sync()
    }

    /// Whole and on the disk. `tempfile` makes it 0600.
    fn unnamed(&self, key: Option<String>) -> anyhow::Result<NamedTempFile> {
        let key = key.unwrap_or_else(|| BASE64_STANDARD.encode(rand::random::<[u8; 32]>()));
        let file = NamedTempFile::new_in(self.folder);
        let mut file = file.with_context(|| self.current.display().to_string())?;
        writeln!(file, "{}", key.trim())?;
        file.as_file().sync_all()?;
        Ok(file)
    }

    fn sync(&self) -> anyhow::Result<()> {
        if cfg!(unix) {
            File::open(self.folder)?.sync_all()?;
        }
        Ok(())
    }
}

fn read(path: &Path) -> anyhow::Result<Vault> {
    let place = || path.display().to_string();
    Vault::parse(&fs::read_to_string(path).with_context(place)?).with_context(place)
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
