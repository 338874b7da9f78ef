//! An HTTP/2 connection, which a thread's calls share. It is on h2 itself, whose errors say which
//! requests the server did not process.

use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::Instant;

use axum::body::Body;
use bytes::{Buf, Bytes};
use h2::{Reason, RecvStream, SendStream, client};
use http::{Version, header};
use hyper::body::{Body as HttpBody, Frame, SizeHint};
use tokio::io::{AsyncRead, ReadBuf};

use super::Failure;
use super::dial::{Dialer, Stream};
use super::outgoing::{Outgoing, Unanswered, Upload};
use super::pool::{LONGEST_IDLE, absolute, lock};

/// A body up to this size is handed over at once, with no wait for the server's window.
const SMALL_BODY: usize = 16 << 10;
const UNPROCESSED: Unanswered =
    Unanswered::Unprocessed(Failure::Unreachable("it takes no new requests"));

pub(super) struct Connection {
    sender: client::SendRequest<Bytes>,
    last_answer: Mutex<Instant>,
    /// Why reading from the socket failed.
    fault: Arc<OnceLock<Failure>>,
}

impl Connection {
    pub(super) async fn new(stream: Stream) -> Result<Arc<Self>, Failure> {
        let fault = Arc::default();
        let (reader, writer) = tokio::io::split(stream);
        let stream = tokio::io::join(ErrorRecorder { reader, fault: Arc::clone(&fault) }, writer);
        let opening = client::Builder::new()
            .enable_push(false)
            // The protocol's 64 KiB would make a large answer wait for many round trips.
            .initial_window_size(2 << 20)
            .initial_connection_window_size(8 << 20)
            .initial_max_send_streams(100)
            .max_header_list_size(400 << 10)
            .handshake(stream);
        let (sender, driver) = opening.await.map_err(|error| Failure::of_connecting(&error))?;
        tokio::spawn(driver);
        Ok(Arc::new(Self { sender, last_answer: Mutex::new(Instant::now()), fault }))
    }

    /// Only answers keep it fresh. If requests did, a dead connection would be kept for as long as
    /// calls came.
    pub(super) fn is_usable(&self) -> bool {
        lock(&self.last_answer).elapsed() < LONGEST_IDLE
    }

    /// Dropping the future, or the answer's body, resets the stream.
    pub(super) async fn send(
        &self,
        dialer: &Dialer,
        request: &Outgoing,
    ) -> Result<http::Response<Body>, Unanswered> {
        let has_body = !request.body.is_empty();
        let sent = self.sender.clone().send_request(head(dialer, request)?, !has_body);
        let Ok((mut answering, stream)) = sent else {
            return Err(match self.fault.get() {
                Some(&refused @ Failure::Unreachable(_)) => Unanswered::Unprocessed(refused),
                _ => UNPROCESSED,
            });
        };
        let mut sending = Sending { stream, unsent: request.body.clone() };
        // If the stream has ended already, its answer says how.
        if has_body && request.body.len() <= SMALL_BODY {
            let _ = sending.stream.send_data(std::mem::take(&mut sending.unsent), true);
        }
        let answered = poll_fn(|cx| {
            let _ = sending.poll_send(cx);
            Pin::new(&mut answering).poll(cx)
        });
        let (mut head, stream) =
            answered.await.map_err(|error| self.classify(&error))?.into_parts();
        let upload = if sending.unsent.is_empty() { None } else { Upload::behind(&mut head) };
        let upload = upload.map(|upload| (upload, sending));
        *lock(&self.last_answer) = Instant::now();
        let stated = head.headers.get(header::CONTENT_LENGTH).filter(|_| !stream.is_end_stream());
        let length = stated.and_then(|value| value.to_str().ok()?.parse().ok());
        // The answer to a HEAD states a length that it does not have.
        let length = length.filter(|_| request.method != http::Method::HEAD).unwrap_or(0);
        Ok(http::Response::from_parts(head, Body::new(StreamBody { stream, length, upload })))
    }

    /// RFC 9113, section 8.7. h2 gives a GOAWAY only to the streams past its last one.
    fn classify(&self, error: &h2::Error) -> Unanswered {
        let is_refused = error.is_go_away() || error.reason() == Some(Reason::REFUSED_STREAM);
        if error.is_remote() && is_refused {
            return UNPROCESSED;
        }
        match self.fault.get() {
            Some(&refused @ Failure::Unreachable(_)) => refused.into(),
            _ if error.is_io() => Unanswered::Disconnected,
            _ => Failure::Broken.into(),
        }
    }
}

fn head(dialer: &Dialer, request: &Outgoing) -> Result<http::Request<()>, Failure> {
    let mut headers = request.socket_headers(None);
    // These describe an HTTP/1 connection, and h2 refuses them.
    headers.remove("keep-alive");
    headers.remove("proxy-connection");
    let mut head = http::Request::new(());
    *head.method_mut() = request.method.clone();
    *head.uri_mut() = absolute(dialer, request)?;
    *head.version_mut() = Version::HTTP_2;
    *head.headers_mut() = headers;
    Ok(head)
}

/// A request's body, sent only as flow control allows, so that `unsent` shows how much the server
/// took.
struct Sending {
    stream: SendStream<Bytes>,
    unsent: Bytes,
}

impl Sending {
    /// Ready once all is sent, or the server takes no more.
    fn poll_send(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        while !self.unsent.is_empty() {
            self.stream.reserve_capacity(self.unsent.len());
            let Some(Ok(room)) = ready!(self.stream.poll_capacity(cx)) else { break };
            let length = room.min(self.unsent.len());
            let is_last = length == self.unsent.len();
            if self.stream.send_data(self.unsent.slice(..length), is_last).is_err() {
                break;
            }
            self.unsent.advance(length);
        }
        Poll::Ready(())
    }
}

struct StreamBody {
    stream: RecvStream,
    /// The stated bytes that are still to come.
    length: u64,
    /// The body does not end while this is under way.
    upload: Option<(Upload, Sending)>,
}

impl HttpBody for StreamBody {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        if let Some((upload, sending)) = &mut self.upload
            && sending.poll_send(cx).is_ready()
        {
            if sending.unsent.is_empty() {
                upload.finish();
            }
            self.upload = None;
        }
        let polled = ready!(self.stream.poll_data(cx));
        if polled.is_none() && self.upload.is_some() {
            return Poll::Pending;
        }
        if let Some(Ok(data)) = &polled {
            self.length = self.length.saturating_sub(data.len() as u64);
            self.stream.flow_control().release_capacity(data.len())?;
        }
        Poll::Ready(polled.map(|data| data.map(Frame::data)))
    }

    fn size_hint(&self) -> SizeHint {
        let mut hint = SizeHint::new();
        hint.set_lower(self.length);
        hint
    }
}

/// Keeps the cause of a failed read, of which h2 passes on only the text.
struct ErrorRecorder<R> {
    reader: R,
    fault: Arc<OnceLock<Failure>>,
}

impl<R: AsyncRead + Unpin> AsyncRead for ErrorRecorder<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = ready!(Pin::new(&mut self.reader).poll_read(cx, buffer));
        if let Err(error) = &read {
            self.fault.get_or_init(|| Failure::of_exchange(error));
        }
        Poll::Ready(read)
    }
}
