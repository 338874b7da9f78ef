//! Asks an API whose key a caller holds, and remembers for a short time what a credential was found
//! to be.

mod lookup;
mod verdicts;

use std::sync::Arc;

use http::request::Parts;
pub use lookup::{CACHE_SECONDS, KeyLookup, names};
use toolsmith_engine::{Authenticator, Credential, Denied, Pending, Principal};
pub use verdicts::{Verdicts, Verified};

toolsmith_tables::package_source!();

/// Lets in the holders of the keys that the API knows.
#[derive(Debug)]
pub struct KeyAuthenticator {
    lookup: KeyLookup,
    verdicts: Verdicts,
}

impl KeyAuthenticator {
    /// It opens no connection.
    pub fn new(lookup: KeyLookup) -> Self {
        Self { lookup, verdicts: Verdicts::default() }
    }
}

impl Authenticator for KeyAuthenticator {
    fn authenticate<'a>(
        &'a self,
        presented: Option<Credential>,
        request: Option<&'a Parts>,
    ) -> Pending<'a, Result<Arc<Principal>, Denied>> {
        Box::pin(async move {
            let key = required(presented, request)?;
            let ask =
                async { Box::pin(self.verdicts.ask(key.digest(), self.lookup.find(&key))).await };
            self.verdicts.get(key.digest(), ask).await
        })
    }
}

/// The credential, or how to send one.
pub fn required(
    presented: Option<Credential>,
    request: Option<&Parts>,
) -> Result<Credential, Denied> {
    let hint = request.map_or("set TOOLSMITH_API_KEY", |_| "send `Authorization: Bearer …`");
    presented.ok_or_else(|| Denied::Unauthorized(format!("A credential is needed: {hint}.")))
}
