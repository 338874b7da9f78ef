//! Bounds what clients can make the server hold: each request's size and time, and their number.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::response::Response;
use bytes::Bytes;
use futures_util::FutureExt;
use http::StatusCode;
use http_body_util::BodyExt;
use hyper::body::Body;

use super::response::error_response;
use toolsmith_engine::Limits;

/// The bodies in memory add up to at most this many of the largest size.
const LARGEST_BODIES_HELD: usize = 16;

/// A body this small is never turned away for the room that large ones take.
const SMALL_BODY: usize = 64 << 10;

/// hyper's own body in a server that runs alone, and axum's in an app.
pub(crate) trait RequestBody: Body<Data = Bytes, Error: Send> + Send + Unpin {}
impl<T: Body<Data = Bytes, Error: Send> + Send + Unpin> RequestBody for T {}

pub(super) struct Admission {
    max_bytes: usize,
    time: Duration,
    free: Arc<Capacity>,
}

/// How many more bytes and calls the server can take.
struct Capacity {
    bytes: AtomicUsize,
    calls: AtomicUsize,
    max_calls: usize,
}

/// The capacity that one request holds. Dropping it gives that back.
pub(super) struct Permit {
    free: Arc<Capacity>,
    bytes: usize,
    calls: usize,
}

impl Permit {
    /// Whether no other call is in flight.
    pub(super) fn is_alone(&self) -> bool {
        self.free.calls.load(Ordering::Relaxed) + self.calls == self.free.max_calls
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.free.bytes.fetch_add(self.bytes, Ordering::Relaxed);
        }
        self.free.calls.fetch_add(self.calls, Ordering::Relaxed);
    }
}

/// Takes `amount` from what is free, if there is so much.
fn take(free: &AtomicUsize, amount: usize) -> Result<usize, Response> {
    match free.try_update(Ordering::Relaxed, Ordering::Relaxed, |free| free.checked_sub(amount)) {
        Ok(_) => Ok(amount),
        Err(_) => Err(error_response(
            StatusCode::SERVICE_UNAVAILABLE,
            "The server is at its limit of calls in flight. Try again shortly.",
        )),
    }
}

impl Admission {
    pub(super) fn new(limits: &Limits) -> Self {
        let bytes = limits.request_bytes.saturating_mul(LARGEST_BODIES_HELD).max(64 << 20);
        Self {
            max_bytes: limits.request_bytes,
            time: limits.receive_timeout(),
            free: Arc::new(Capacity {
                bytes: bytes.into(),
                calls: limits.calls_in_flight.into(),
                max_calls: limits.calls_in_flight,
            }),
        }
    }

    /// Reads the body first, so that a client that sends slowly holds no place among the calls.
    pub(super) async fn receive(
        &self,
        body: impl RequestBody,
    ) -> Result<(Bytes, Permit), Response> {
        let late = |_| {
            error_response(
                StatusCode::REQUEST_TIMEOUT,
                &format!("The request's body did not arrive within {} s.", self.time.as_secs()),
            )
        };
        let mut permit = Permit { free: Arc::clone(&self.free), bytes: 0, calls: 0 };
        let bytes = {
            // Most bodies arrive in the same packet as the headers, so try without a timer first.
            let mut read = pin!(self.read(body, &mut permit));
            match read.as_mut().now_or_never() {
                Some(bytes) => bytes?,
                None => Box::pin(tokio::time::timeout(self.time, read)).await.map_err(late)??,
            }
        };
        permit.calls = take(&self.free.calls, 1)?;
        Ok((bytes, permit))
    }

    async fn read(
        &self,
        mut body: impl RequestBody,
        permit: &mut Permit,
    ) -> Result<Bytes, Response> {
        let too_large = || {
            error_response(
                StatusCode::PAYLOAD_TOO_LARGE,
                &format!("The request is over the limit of {} bytes.", self.max_bytes),
            )
        };
        if body.size_hint().lower() > self.max_bytes as u64 {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| {
                error_response(StatusCode::BAD_REQUEST, "The request's body broke off.")
            })?;
            let Ok(data) = frame.into_data() else { continue };
            if bytes.len() + data.len() > self.max_bytes {
                return Err(too_large());
            }
            if bytes.len() + data.len() > SMALL_BODY {
                permit.bytes += take(&self.free.bytes, data.len())?;
            }
            if bytes.is_empty() && body.is_end_stream() {
                return Ok(data);
            }
            bytes.extend_from_slice(&data);
        }
        Ok(bytes.into())
    }
}
