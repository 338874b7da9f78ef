//! The form of codes, access tokens and refresh tokens.

use toolsmith_tables::Effect;

use crate::key::{Key, hash};

/// The random part that a sign-in's code and tokens share. Only its hash is stored.
pub(crate) type Handle = [u8; 16];

pub(crate) const CLIENT_SECRET_PREFIX: &str = "tsos_";

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Code,
    Access,
    Refresh,
}

impl Kind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Code => "tsoc_",
            Self::Access => "tsoa_",
            Self::Refresh => "tsor_",
        }
    }
}

/// Whether `text` looks like a secret that this package issues, valid or not. Such a text must
/// never be tried as an API's key.
pub fn is_token(text: &str) -> bool {
    matches!(text.as_bytes(), [b't', b's', b'o', b'a' | b'r' | b'c' | b's', b'_', ..])
}

/// Its text has 55 characters, which is the most that SHA-256 hashes as one block. A host hashes
/// the access token of every call, to find it in a cache.
pub(crate) struct Token {
    pub handle: Handle,
    /// When a code or an access token expires, or a refresh token's generation.
    pub number: u32,
    /// What an access token allows.
    pub effects: Vec<Effect>,
}

impl Token {
    pub(crate) fn expiring(handle: Handle, expires_at: u64, effects: Vec<Effect>) -> Self {
        Self { handle, number: u32::try_from(expires_at).unwrap_or(u32::MAX), effects }
    }

    pub(crate) fn encode(&self, kind: Kind, key: &Key) -> String {
        let effects = self.effects.iter().fold(0, |bits, effect| bits | 1 << *effect as u8);
        let payload = [&self.handle[..], &self.number.to_be_bytes(), &[effects]].concat();
        format!("{}{}", kind.prefix(), key.sign(kind.prefix(), &payload))
    }

    /// `None` unless `key` signed it as this kind.
    pub(crate) fn decode(text: &str, kind: Kind, key: &Key) -> Option<Self> {
        let payload = key.verify(kind.prefix(), text.strip_prefix(kind.prefix())?)?;
        let (handle, rest) = payload.split_first_chunk()?;
        let (number, &[bits]) = rest.split_first_chunk()? else { return None };
        let effects = Effect::ALL.into_iter().filter(|effect| bits & 1 << *effect as u8 != 0);
        Some(Self {
            handle: *handle,
            number: u32::from_be_bytes(*number),
            effects: effects.collect(),
        })
    }

    /// The name of its sign-in's record.
    pub(crate) fn sign_in(&self) -> String {
        format!("sign-in:{}", hash(self.handle))
    }
}
