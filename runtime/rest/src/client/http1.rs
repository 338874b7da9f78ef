//! An HTTP/1 connection, on hyper's client. It has no task of its own: the call that uses it drives
//! it, so an exchange wakes no other task, and dropping the call closes the socket.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use axum::body::Body;
use bytes::Bytes;
use http::{HeaderMap, header};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body as HttpBody, Frame, Incoming, SizeHint};
use hyper::client::conn::{TrySendError, http1};
use hyper_util::rt::TokioIo;
use tokio::task::coop::unconstrained;

use super::Failure;
use super::dial::{Dialer, Stream};
use super::outgoing::{Outgoing, Unanswered, Upload};
use super::pool::{LONGEST_IDLE, absolute, lock};
use super::traffic::{Monitored, Sending, Traffic};

pub(super) const MAX_HEADERS: usize = 1024;

/// An origin's idle connections, with the most recently used at the end. Each is boxed because it
/// moves with every call.
pub(super) type Idle = Mutex<Vec<Box<Connection>>>;

type Driver = http1::Connection<TokioIo<Monitored>, Full<Bytes>>;
type Answered = Result<http::Response<Incoming>, TrySendError<http::Request<Full<Bytes>>>>;

pub(super) struct Connection {
    sender: http1::SendRequest<Full<Bytes>>,
    /// Does the reading and the writing. `None` once the connection has closed.
    driver: Option<Driver>,
    traffic: Arc<Mutex<Traffic>>,
    idle_since: Instant,
    /// Known from the first answer.
    longest_idle: Option<Duration>,
}

impl Connection {
    pub(super) async fn new(stream: Stream) -> Result<Box<Self>, Failure> {
        let (stream, traffic) = Monitored::new(stream);
        let opening = builder().handshake(TokioIo::new(stream));
        let (sender, driver) = opening.await.map_err(|error| Failure::of_connecting(&error))?;
        let (driver, idle_since) = (Some(driver), Instant::now());
        Ok(Box::new(Self { sender, driver, traffic, idle_since, longest_idle: None }))
    }

    pub(super) fn idle_time(&self) -> Duration {
        self.idle_since.elapsed()
    }

    /// Whether a connection that has been idle this long can take a request, as far as it has
    /// [caught up](Self::catch_up).
    pub(super) fn is_usable(&self, idle_time: Duration) -> bool {
        self.is_ready() && self.longest_idle.is_none_or(|longest| idle_time < longest)
    }

    /// The connection goes to `idle` once its answer is read.
    pub(super) async fn send(
        mut self: Box<Self>,
        dialer: &Dialer,
        request: &Outgoing,
        idle: &Arc<Idle>,
    ) -> Result<http::Response<Body>, Unanswered> {
        *lock(&self.traffic) = Traffic::default();
        let mut answered = {
            let answering = pin!(self.sender.try_send_request(message(dialer, request)?));
            self.answer(answering).await
        };
        if has_large_head(&answered) {
            answered = Box::pin(self.read_again(dialer, request)).await?;
        }
        let (mut head, body) = answered.map_err(|error| self.classify(&error))?.into_parts();
        self.longest_idle.get_or_insert_with(|| longest_idle(&head.headers));
        let is_early = lock(&self.traffic).sending != Sending::Done && !request.body.is_empty();
        let upload = if is_early { Upload::behind(&mut head) } else { None };
        let lease = Lease { connection: Some(self), idle: Arc::clone(idle) };
        let body = AnswerBody { body, has_ended: false, upload, lease };
        Ok(http::Response::from_parts(head, Body::new(body)))
    }

    /// Drives the connection until the head of a request's answer has come.
    fn answer(
        &mut self,
        mut answering: Pin<&mut impl Future<Output = Answered>>,
    ) -> impl Future<Output = Answered> {
        poll_fn(move |cx| {
            let has_ended = self.poll_driver(cx);
            let answered = poll_now(answering.as_mut());
            if !has_ended || matches!(&answered, Poll::Ready(it) if has_large_head(it)) {
                return answered;
            }
            // This fails a request that it has not answered.
            self.driver = None;
            if answered.is_ready() { answered } else { poll_now(answering.as_mut()) }
        })
    }

    /// Reads a head again that had more than hyper's own 100 headers, with room for [`MAX_HEADERS`].
    /// hyper fills that room anew for each answer, so doing without it saves 9% of a plain call's
    /// instructions. `request` is not sent again: it only tells hyper what was asked.
    #[cold]
    async fn read_again(
        &mut self,
        dialer: &Dialer,
        request: &Outgoing,
    ) -> Result<Answered, Failure> {
        let parts = self.driver.take().map(Driver::into_parts);
        let parts = parts.filter(|parts| !parts.read_buf.is_empty());
        let http1::Parts { io, read_buf, .. } = parts.ok_or(Failure::TooManyHeaders)?;
        let was_sent = lock(&self.traffic).sending == Sending::Done;
        let stream = TokioIo::new(io.into_inner().replaying(read_buf));
        let opening = builder().max_headers(MAX_HEADERS).handshake(stream);
        let (sender, driver) = opening.await.map_err(|_| Failure::Broken)?;
        (self.sender, self.driver) = (sender, Some(driver));
        let message = message(dialer, request)?.map(|_| Full::default());
        let answering = pin!(self.sender.try_send_request(message));
        let answered = self.answer(answering).await;
        if !was_sent {
            lock(&self.traffic).sending = Sending::Failed;
        }
        Ok(answered)
    }

    fn is_ready(&self) -> bool {
        self.driver.is_some() && self.sender.is_ready()
    }

    /// hyper gives a failure to the request or to the body that it concerns.
    fn drive(&mut self, cx: &mut Context<'_>) {
        if self.poll_driver(cx) {
            self.driver = None;
        }
    }

    /// Whether it has just ended.
    fn poll_driver(&mut self, cx: &mut Context<'_>) -> bool {
        self.driver.as_mut().is_some_and(|driver| Pin::new(driver).poll(cx).is_ready())
    }

    /// Processes what the reactor has seen of its socket, without waiting. An idle connection is of
    /// no more use after its end, or after bytes that nobody asked for.
    pub(super) fn catch_up(&mut self) {
        let _ = poll_now(poll_fn(|cx| {
            self.drive(cx);
            Poll::Ready(())
        }));
    }

    #[cold]
    fn classify<T>(&self, failed: &TrySendError<T>) -> Unanswered {
        let error = failed.error();
        match Failure::of_exchange(error) {
            refused @ Failure::Unreachable(_) => refused.into(),
            _ if failed.message().is_some() => {
                Unanswered::Unprocessed(Failure::Unreachable("it closed the connection"))
            }
            _ if error.is_parse_too_large() => Failure::TooManyHeaders.into(),
            _ if error.is_parse() => Failure::Malformed.into(),
            broken if lock(&self.traffic).has_received => broken.into(),
            _ => Unanswered::Disconnected,
        }
    }
}

fn has_large_head(answered: &Answered) -> bool {
    answered.as_ref().is_err_and(|failed| failed.error().is_parse_too_large())
}

fn builder() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder
        .allow_obsolete_multiline_headers_in_responses(true)
        .allow_spaces_after_header_name_in_responses(true);
    builder
}

/// Polls once, with no waker. That suits a future that only the driver advances: this task polls
/// the driver too, so a waker would only make it wake itself. `unconstrained` keeps tokio's budget
/// from reporting a ready future as pending.
fn poll_now<F: Future>(future: F) -> Poll<F::Output> {
    pin!(unconstrained(future)).poll(&mut Context::from_waker(Waker::noop()))
}

fn message(dialer: &Dialer, request: &Outgoing) -> Result<http::Request<Full<Bytes>>, Failure> {
    let proxy = dialer.forwarding_proxy();
    let mut message = http::Request::new(Full::new(request.body.clone()));
    *message.method_mut() = request.method.clone();
    *message.uri_mut() = match proxy {
        Some(_) => absolute(dialer, request)?,
        None => request.target()?.into(),
    };
    *message.headers_mut() = request.socket_headers(Some(&dialer.host));
    if let Some(credential) = proxy.and_then(|proxy| proxy.basic_auth()) {
        message.headers_mut().insert(header::PROXY_AUTHORIZATION, credential.clone());
    }
    Ok(message)
}

/// A second short of the server's `Keep-Alive: timeout=N`, so that no request crosses its close.
fn longest_idle(headers: &HeaderMap) -> Duration {
    let stated = headers.get("keep-alive").and_then(|value| value.to_str().ok());
    let mut parts = stated.unwrap_or_default().split(',');
    let Some(seconds) = parts.find_map(|part| part.trim().strip_prefix("timeout=")?.parse().ok())
    else {
        return LONGEST_IDLE;
    };
    let timeout = Duration::from_secs(seconds);
    timeout.saturating_sub(Duration::from_secs(1)).max(timeout / 2).min(LONGEST_IDLE)
}

struct AnswerBody {
    /// Dropped before `lease`, so that hyper then skips what has come of a body that nobody wanted.
    body: Incoming,
    has_ended: bool,
    /// The body does not end while this is under way.
    upload: Option<Upload>,
    lease: Lease,
}

impl HttpBody for AnswerBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let Self { body, has_ended, upload, lease } = self.get_mut();
        let Some(connection) = &mut lease.connection else { return Poll::Ready(None) };
        let mut next = || if *has_ended { Poll::Ready(None) } else { poll_now(body.frame()) };
        let mut frame = next();
        if frame.is_pending() || upload.is_some() {
            connection.drive(cx);
        }
        if frame.is_pending() {
            frame = next();
        }
        *has_ended = matches!(frame, Poll::Ready(None));
        if let Some(upload) = upload {
            match lock(&connection.traffic).sending {
                Sending::Done => upload.finish(),
                Sending::UnderWay if *has_ended && connection.driver.is_some() => {
                    return Poll::Pending;
                }
                _ => {}
            }
        }
        frame
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// A connection in use. When dropped it goes back to `idle`, if its exchange is over.
struct Lease {
    connection: Option<Box<Connection>>,
    idle: Arc<Idle>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else { return };
        if !connection.is_ready() {
            connection.catch_up();
        }
        if connection.is_ready() && lock(&connection.traffic).sending == Sending::Done {
            connection.idle_since = Instant::now();
            lock(&self.idle).push(connection);
        }
    }
}
