//! An embedding app that says who is calling.

use std::sync::Arc;

use http::request::Parts;
use toolsmith_engine::{Authenticator, Caller, Credential, Denied, Pending, Principal};

/// How an embedding app says who made an MCP request.
pub trait Authenticate: Send + Sync + 'static {
    /// Runs once for each MCP request, before it is parsed.
    fn authenticate(&self, request: &Parts) -> impl Future<Output = Result<Caller, Denied>> + Send;
}

pub(crate) struct App<T>(pub T);

impl<T: Authenticate> Authenticator for App<T> {
    fn authenticate<'a>(
        &'a self,
        presented: Option<Credential>,
        request: Option<&'a Parts>,
    ) -> Pending<'a, Result<Arc<Principal>, Denied>> {
        Box::pin(async move {
            let request = request.ok_or_else(|| {
                Denied::Unauthorized("This server takes only HTTP requests.".into())
            })?;
            let caller = self.0.authenticate(request).await?;
            let credential = caller.held_credential().cloned().or(presented);
            Ok(Arc::new(Principal::new(caller.holding(credential))))
        })
    }
}
