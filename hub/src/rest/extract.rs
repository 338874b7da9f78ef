//! Reads a request's parts, and refuses bad ones in the API's own error shape.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use serde::de::DeserializeOwned;

use crate::digits;
use crate::error::{Error, Result};
use crate::hub::Hub;
use crate::manage::Admin;
pub(super) use crate::request::Path;
use crate::request::TIME_FOR_BODY;
use crate::secrets::keys;
use crate::store::Precondition;

/// A handler that takes one serves only a caller who holds a workspace key.
impl FromRequestParts<Arc<Hub>> for Admin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, hub: &Arc<Hub>) -> Result<Self> {
        let admin = Self::with_key(hub, keys::presented(&parts.headers)).await?;
        let lines = parts.headers.get_all(header::IF_MATCH).iter();
        let lines: Vec<_> = lines.map(|line| String::from_utf8_lossy(line.as_bytes())).collect();
        if lines.is_empty() {
            return Ok(admin);
        }
        Ok(admin.requiring(Precondition::if_match(&lines.join(","))))
    }
}

pub(super) struct Query<T>(pub(super) T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let read = axum::extract::Query::try_from_uri(&parts.uri);
        read.map(|query| Self(query.0)).map_err(|rejection| Error::invalid(rejection.body_text()))
    }
}

/// A JSON body, whatever its Content-Type says. An empty one is `{}`.
pub(super) struct Body<T>(pub(super) T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let received = tokio::time::timeout(TIME_FOR_BODY, Bytes::from_request(request, state));
        let bytes = match received.await {
            Ok(Ok(bytes)) => bytes,
            Ok(Err(rejection)) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                let message = "The body is too large: the limit is 2 MiB, and 64 MiB for an app";
                return Err(Error::new(rejection.status(), "REQUEST_TOO_LARGE", message));
            }
            Ok(Err(_)) | Err(_) => return Err(Error::invalid("The body did not arrive whole")),
        };
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let mut reader =
            serde_json::Deserializer::from_slice(if json.is_empty() { b"{}" } else { json });
        let value = serde_path_to_error::deserialize(&mut reader)
            .map_err(|error| Error::unreadable(&error.path().to_string(), error.inner()))?;
        reader.end().map_err(|error| Error::unreadable(".", &error))?;
        digits::check_members(str::from_utf8(json).unwrap_or_default())?;
        Ok(Self(value))
    }
}
