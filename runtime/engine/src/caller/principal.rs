//! A caller as one server knows it.

use std::sync::OnceLock;

use sha2::{Digest as _, Sha256};

use crate::{Caller, Digest, Visible};

/// An authenticated caller, with values that are computed once for it, such as its visible tools.
/// So it belongs to one catalog. Authenticators cache it between requests.
#[derive(Debug)]
pub struct Principal {
    /// Who it is, and what it holds.
    pub caller: Caller,
    account: OnceLock<Digest>,
    label: OnceLock<String>,
    /// Its tools, once they were needed.
    pub(crate) visible: OnceLock<Visible>,
}

impl Principal {
    /// A caller whose rates are counted under its subject or its credential.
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

    /// Names it in logs: its subject, or else the start of its credential's hash.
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
