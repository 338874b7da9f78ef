//! What the REST API, the panel and the agents' endpoint read alike from a request.

use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

pub(crate) const LARGEST_BODY: usize = 2 << 20;
pub(crate) const TIME_FOR_BODY: Duration = Duration::from_secs(60);

/// As axum's, but a bad one is refused in the hub's own error shape.
pub(crate) struct Path<T>(pub(crate) T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let read = axum::extract::Path::from_request_parts(parts, state).await;
        Ok(Self(read?.0))
    }
}
