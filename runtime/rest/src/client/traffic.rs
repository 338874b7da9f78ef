//! Watches an HTTP/1 socket for what hyper does not tell: whether all of a request was written, and
//! whether any of an answer came.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::dial::Stream;
use super::pool::lock;

/// What has passed over the socket in the current exchange.
#[derive(Default)]
pub(super) struct Traffic {
    pub sending: Sending,
    pub has_received: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Sending {
    #[default]
    NotBegun,
    UnderWay,
    Done,
    Failed,
}

/// A socket that records its traffic. It hides a failed write from hyper, which would give up on
/// the answer: a server may refuse an upload and close, and its reason can still be read.
pub(super) struct Monitored {
    stream: Stream,
    traffic: Arc<Mutex<Traffic>>,
    /// What has come of an answer that hyper is to read again. Until it has, nothing is sent.
    replayed: Bytes,
}

impl Monitored {
    pub(super) fn new(stream: Stream) -> (Self, Arc<Mutex<Traffic>>) {
        let traffic = Arc::default();
        (Self { stream, traffic: Arc::clone(&traffic), replayed: Bytes::new() }, traffic)
    }

    /// The same socket, which answers the next request with these bytes and does not send it.
    pub(super) fn replaying(self, replayed: Bytes) -> Self {
        lock(&self.traffic).sending = Sending::NotBegun;
        Self { replayed, ..self }
    }

    #[cold]
    fn replay(&mut self, cx: &Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        // hyper reads before it writes, and takes no answer then.
        if lock(&self.traffic).sending == Sending::NotBegun {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        buffer.put_slice(&self.replayed.split_to(self.replayed.len().min(buffer.remaining())));
        Poll::Ready(Ok(()))
    }
}

impl AsyncRead for Monitored {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if !self.replayed.is_empty() {
            return self.replay(cx, buffer);
        }
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(cx, buffer))?;
        lock(&self.traffic).has_received |= buffer.filled().len() > before;
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Monitored {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, traffic, replayed } = self.get_mut();
        let sending = &mut lock(traffic).sending;
        if !replayed.is_empty() {
            *sending = Sending::Done;
        } else if *sending != Sending::Failed {
            *sending = Sending::UnderWay;
            // The kernel takes a longer way for `writev` than for `send`.
            let written = match slices {
                [only] => Pin::new(stream).poll_write(cx, only),
                _ => Pin::new(stream).poll_write_vectored(cx, slices),
            };
            match ready!(written) {
                Ok(written) => return Poll::Ready(Ok(written)),
                Err(_) => *sending = Sending::Failed,
            }
        }
        Poll::Ready(Ok(slices.iter().map(|slice| slice.len()).sum()))
    }

    /// hyper then writes a body from where it is, and does not copy it behind the head.
    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper has the whole request from the start, and flushes only when it has written all it has.
    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let Self { stream, traffic, .. } = self.get_mut();
        let sending = &mut lock(traffic).sending;
        if *sending == Sending::UnderWay {
            let flushed = ready!(Pin::new(stream).poll_flush(cx));
            *sending = if flushed.is_ok() { Sending::Done } else { Sending::Failed };
        }
        Poll::Ready(Ok(()))
    }

    /// Dropping the socket closes it.
    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
