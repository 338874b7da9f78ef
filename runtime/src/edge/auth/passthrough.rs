//! With no `[auth]`, every request is let in, and the API alone judges its credential.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::HashMap;
use http::request::Parts;
use thread_local::ThreadLocal;

use toolsmith_engine::{Authenticator, Caller, Credential, Denied, Pending, Principal};

const MOST_KEPT: usize = 256;
const LONGEST_KEPT: usize = 4096;

pub(crate) struct Passthrough {
    /// For a caller who brings none.
    own_key: Option<Credential>,
    /// Each thread's latest callers, by their secrets, so that a secret is hashed only once. That
    /// saves 4% of a plain call's instructions, or about 1% where the CPU has SHA-256 built in.
    recent: ThreadLocal<RefCell<HashMap<Box<str>, Arc<Principal>>>>,
}

impl Authenticator for Passthrough {
    fn authenticate<'a>(
        &'a self,
        presented: Option<Credential>,
        _: Option<&'a Parts>,
    ) -> Pending<'a, Result<Arc<Principal>, Denied>> {
        Box::pin(std::future::ready(Ok(self.holder(presented.or_else(|| self.own_key.clone())))))
    }
}

impl Passthrough {
    pub(crate) fn new(own_key: Option<Credential>) -> Self {
        Self { own_key, recent: ThreadLocal::new() }
    }

    /// The unrestricted caller who holds this credential.
    fn holder(&self, credential: Option<Credential>) -> Arc<Principal> {
        let secret = credential.as_ref().map_or("", Credential::secret);
        let mut kept = self.recent.get_or_default().borrow_mut();
        if let Some(known) =
            kept.get(secret).filter(|known| known.caller.held_credential() == credential.as_ref())
        {
            return Arc::clone(known);
        }
        let secret = (secret.len() <= LONGEST_KEPT).then(|| secret.into());
        let principal = Arc::new(Principal::new(Caller::unrestricted().holding(credential)));
        if kept.len() >= MOST_KEPT {
            kept.clear();
        }
        kept.extend(secret.map(|secret| (secret, Arc::clone(&principal))));
        principal
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_very_same_credential_is_the_same_caller() {
        let (recent, came) = (Passthrough::new(None), Credential::from_authorization);
        let own = came("abc").map(Credential::into_own);
        let all = [came("Bearer abc"), came("token abc"), came("abc"), own, came("abd"), None];
        for credential in all.iter().chain(&all) {
            let first = recent.holder(credential.clone());
            assert!(first.caller.held_credential() == credential.as_ref());
            assert!(Arc::ptr_eq(&first, &recent.holder(credential.clone())));
        }
    }
}
