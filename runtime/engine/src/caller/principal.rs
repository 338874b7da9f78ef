//! A caller as one server knows it.

use std::sync::OnceLock;

use sha2::{Digest as _, Sha256};

use crate::{Caller, Digest, Visible};

/// An authenticated caller, with what was worked out about it. It belongs to one catalog, and is
/// cached with its credential's verdict.
#[derive(Debug)]
pub struct Principal {
    pub caller: Caller,
    account: OnceLock<Digest>,
    label: OnceLock<String>,
    /// Its tools, once they were needed.
    pub(crate) visible: OnceLock<Visible>,
}

impl Principal {
    pub fn new(caller: Caller) -> Self {
        Self { caller, account: OnceLock::new(), label: OnceLock::new(), visible: OnceLock::new() }
    }

    /// A caller whose rates are counted under `account`, and not under its subject.
    pub fn with_account(caller: Caller, account: Digest) -> Self {
        Self { account: account.into(), ..Self::new(caller) }
    }

    /// What its rates are counted under: its subject, or its credential if it has no subject.
    pub fn account(&self) -> &Digest {
        self.account.get_or_init(|| match &self.caller.credential {
            Some(credential) if self.caller.subject.is_empty() => credential.digest(),
            _ => Sha256::digest(&self.caller.subject).into(),
        })
    }

    /// Its subject, or else enough of its credential's hash to tell it from others.
    pub(crate) fn label(&self) -> &str {
        match &self.caller {
            Caller { subject, .. } if !subject.is_empty() => subject,
            Caller { credential: None, .. } => "anonymous",
            _ => self.label.get_or_init(|| {
                let [a, b, c, d, ..] = *self.account();
                format!("key:{:08x}", u32::from_be_bytes([a, b, c, d]))
            }),
        }
    }
}
