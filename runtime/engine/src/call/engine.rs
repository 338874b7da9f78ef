//! What all calls share, whichever catalog they are for.

use std::sync::Arc;

use hmac::digest::Key;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest as _, Sha256, Sha512};
use toolsmith_tables as tables;
use uuid::Uuid;

use crate::caller::Redactions;
use crate::rate::RateLimits;
use crate::{Caller, Catalog, Context, Limits, Principal, RateStore, Secret, StartError};

/// What an [`Engine`] is made from.
#[derive(Clone, Debug)]
pub struct EngineConfig {
    /// A limit that is not set has its default.
    pub limits: tables::Limits,
    /// Seals what a client holds between two calls. Without it, the engine makes a random one.
    pub sealing_key: Option<Secret>,
    /// Where replicas count calls together.
    pub rate_store: Option<Arc<dyn RateStore>>,
}

impl Default for EngineConfig {
    fn default() -> Self {
        Self { limits: tables::Limits::EMPTY, sealing_key: None, rate_store: None }
    }
}

/// Holds the limits, each caller's rates and the sealing key. Clones share it.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    limits: Limits,
    pub rates: RateLimits,
    sealing_key: Secret,
    pub redactions: Redactions,
}

impl Engine {
    /// Takes an [`EngineConfig`], or a program's settings that convert into one.
    pub fn new(
        config: impl TryInto<EngineConfig, Error: Into<StartError>>,
    ) -> Result<Self, StartError> {
        let EngineConfig { limits, sealing_key, rate_store } =
            config.try_into().map_err(Into::into)?;
        let limits = Limits::new(&limits)?;
        let sealing_key = match sealing_key {
            None => format!("{}{}", Uuid::new_v4(), Uuid::new_v4()).into(),
            Some(key) if key.expose().len() >= 32 => key,
            Some(_) => return Err(StartError::new("--confirm-key must have at least 32 bytes")),
        };
        let (rates, redactions) = (RateLimits::new(&limits, rate_store), Redactions::default());
        Ok(Self(Arc::new(Shared { limits, rates, sealing_key, redactions })))
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// An HMAC over these parts, with the key that replicas share.
    pub fn mac<'a>(&self, parts: impl IntoIterator<Item = &'a [u8]>) -> Hmac<Sha256> {
        // SHA-512 gives exactly one block of key, so the HMAC's constructor cannot fail.
        let key: Key<Hmac<Sha256>> = Sha512::digest(self.0.sealing_key.expose());
        parts.into_iter().fold(Hmac::new(&key), |mac, part| {
            mac.chain_update((part.len() as u64).to_be_bytes()).chain_update(part)
        })
    }

    /// The context in which `caller` calls the tools of `catalog`. Its deadline runs from now.
    pub fn context(&self, catalog: &Catalog, caller: Caller) -> Context {
        Context::new(self.clone(), catalog.clone(), Arc::new(Principal::new(caller)))
    }
}

brief_debug!(Engine, "limits": |it| it.limits());
