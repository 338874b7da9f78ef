//! What every request passes: its key, its scope, its rate, and one transaction around it.

use std::num::NonZeroU32;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, FromRequestParts, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::middleware::Next;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use serde_json::json;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::answer::{Answer, Error, Result};
use super::idempotency::Attempt;
use crate::database::{Database, Transaction};
use crate::keys::{Key, NO_KEY, Scope};

const READS: Quota = Quota::per_minute(NonZeroU32::new(600).unwrap());
const WRITES: Quota = Quota::per_minute(NonZeroU32::new(120).unwrap());

/// A request's key and transaction. The transaction is committed only if the answer is a success.
pub(super) struct Session {
    pub(super) key: Key,
    pub(super) tx: Transaction,
}

/// Extracts the request's session.
pub(super) struct Current(pub(super) OwnedMutexGuard<Session>);

impl<S: Sync> FromRequestParts<S> for Current {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self> {
        let session = request.extensions.remove::<Arc<Mutex<Session>>>();
        Ok(Self(session.ok_or_else(|| Error::internal("an unguarded route"))?.lock_owned().await))
    }
}

pub(super) struct Guard {
    database: Database,
    reads: DefaultKeyedRateLimiter<String>,
    writes: DefaultKeyedRateLimiter<String>,
}

impl Guard {
    pub(super) fn new(database: &Database) -> Arc<Self> {
        let (reads, writes) = (RateLimiter::keyed(READS), RateLimiter::keyed(WRITES));
        Arc::new(Self { database: database.clone(), reads, writes })
    }

    async fn admit(&self, request: &Parts, scope: Scope) -> Result<Key> {
        let key = self.database.find_key(&request.headers).await?;
        let key =
            key.ok_or_else(|| Error::new(StatusCode::UNAUTHORIZED, "unauthorized", NO_KEY))?;
        if !key.permissions.contains(&scope.as_str()) {
            let message = format!("This needs the permission {}", scope.as_str());
            return Err(Error::new(StatusCode::FORBIDDEN, "forbidden", message));
        }
        let limiter = if scope == Scope::DataRead { &self.reads } else { &self.writes };
        limiter.check_key(&key.id).map_err(|until| {
            let seconds = until.wait_time_from(limiter.clock().now()).as_secs() + 1;
            Error::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", "Too many requests")
                .details(json!({"retry_after_seconds": seconds}))
        })?;
        Ok(key)
    }
}

pub(super) async fn run(
    State((guard, scope)): State<(Arc<Guard>, Scope)>,
    request: Request,
    next: Next,
) -> Answer {
    let (mut request, body) = request.into_parts();
    let key = guard.admit(&request, scope).await?;
    // Read whole before the transaction starts, so that a slow client holds no lock.
    let body = Bytes::from_request(Request::from_parts(request.clone(), body), &()).await;
    let body = body.map_err(|no| Error::new(no.status(), "invalid_input", no.body_text()))?;

    let (attempt, tx) = match scope {
        Scope::DataRead => (None, guard.database.readers.begin().await?),
        _ => (Attempt::of(&request, &body)?, guard.database.write().await?),
    };
    let mut session = Session { key, tx };
    if let Some(attempt) = &attempt
        && let Some(stored) = attempt.stored_answer(&mut session).await?
    {
        return Ok(stored);
    }

    let shared = Arc::new(Mutex::new(session));
    request.extensions.insert(Arc::clone(&shared));
    let mut response = next.run(Request::from_parts(request, Body::from(body))).await;
    if response.status().is_success() {
        let session = Arc::into_inner(shared).map(Mutex::into_inner);
        let mut session = session.ok_or_else(|| Error::internal("a handler kept its session"))?;
        if let Some(attempt) = attempt {
            response = attempt.store(&mut session, response).await?;
        }
        session.tx.commit().await?;
    }
    Ok(response)
}
