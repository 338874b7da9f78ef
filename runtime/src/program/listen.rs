//! Accepts connections until a signal, then lets the calls in flight finish.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::response::{IntoResponse, Response};
use axum::serve::Listener;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use http::{HeaderValue, header};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_io_timeout::TimeoutWriter;
use tower::ServiceExt;

use super::socket::Socket;
use super::workers::Workers;
use crate::edge::Server;
use toolsmith_engine::blocking::cores;
use toolsmith_engine::shutdown;

type Request = http::Request<Incoming>;

/// After the signal an idle connection stays open this long, and its next answer closes it. Closing
/// it at once would lose a request that a proxy had just put on the wire.
const IDLE_GRACE: Duration = Duration::from_secs(1);
/// How long a closed connection is still read from.
const LINGER: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
struct Timeouts {
    /// For a request's head, and so for an idle connection; and for a client that stops reading.
    client: Duration,
    /// For the calls in flight, after the signal.
    drain: Duration,
}

/// Serves `server` and `/healthz`. `on_ready` runs once the signal handlers are installed.
pub(super) async fn serve(
    listener: TcpListener,
    server: Server,
    on_ready: impl FnOnce(),
) -> io::Result<()> {
    let limits = server.0.endpoint.engine().limits();
    let longest_call = limits.timeout();
    let timeouts =
        Timeouts { client: limits.receive_timeout(), drain: longest_call + longest_call / 10 };
    let stop = stop_signal()?;
    on_ready();
    let handler = move |request: Request, peer| {
        let (server, (mut request, body)) = (server.latest(), request.into_parts());
        request.extensions.insert(ConnectInfo(peer));
        async move {
            if request.uri.path() == "/healthz" {
                "ok\n".into_response()
            } else {
                server.serve(&mut request, body).await
            }
        }
    };
    accept(listener, Workers::new(cores()), handler, timeouts, stop).await;
    Ok(())
}

/// Serves an app as a generated server is served: slow clients are timed out, the limit of open files
/// is raised, and on SIGTERM or SIGINT the requests in flight are finished before it returns.
///
/// Requests are handled on a single-threaded runtime for each core, none of which is the current
/// one.
pub async fn serve_router(listener: TcpListener, app: Router) -> io::Result<()> {
    raise_file_limit();
    let app = app.with_state(());
    let handler = move |mut request: Request, peer| {
        request.extensions_mut().insert(ConnectInfo(peer));
        app.clone().oneshot(request).map(|Ok(response)| response)
    };
    let timeouts = Timeouts { client: Duration::from_secs(30), drain: Duration::from_secs(35) };
    accept(listener, Workers::apart(cores())?, handler, timeouts, stop_signal()?).await;
    Ok(())
}

/// Awaits `call`, in a program that makes one call and serves nothing. SIGTERM or SIGINT then stops a
/// script as it does in a server, so that its result still says what was written.
pub async fn with_graceful_stop<T>(call: impl Future<Output = T>) -> T {
    if let Ok(stop) = stop_signal() {
        tokio::spawn(stop.map(|()| shutdown::begin()));
    }
    call.await
}

/// A call holds two sockets, and the usual soft limit of 1,024 files is below the calls in flight.
pub(super) fn raise_file_limit() {
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "the limit of open files could not be raised");
    }
}

async fn accept<F, R>(
    mut listener: TcpListener,
    workers: Workers,
    handler: F,
    timeouts: Timeouts,
    stop: impl Future<Output = ()>,
) where
    F: Fn(Request, SocketAddr) -> R + Clone + Send + 'static,
    R: Future<Output = Response> + Send + 'static,
{
    // Each open connection holds a receiver.
    let draining = watch::Sender::new(());
    let open = |stream: TcpStream, peer| {
        let (handler, draining) = (handler.clone(), draining.subscribe());
        workers.serve(stream, |socket| connection(socket, peer, handler, timeouts, draining));
    };
    let mut stop = pin!(stop);
    loop {
        tokio::select! {
            (stream, peer) = Listener::accept(&mut listener) => open(stream, peer),
            () = &mut stop => break,
        }
    }
    // Closing the socket would reset the connections that wait to be accepted.
    if let Ok(listener) = listener.into_std() {
        let waiting = std::iter::from_fn(|| listener.accept().ok());
        for (stream, peer) in waiting.collect::<Vec<_>>() {
            if let Ok(stream) =
                stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream))
            {
                open(stream, peer);
            }
        }
    }
    tracing::info!("draining");
    shutdown::begin();
    draining.send_replace(());
    if tokio::time::timeout(IDLE_GRACE + timeouts.drain, draining.closed()).await.is_err() {
        tracing::warn!("stopped with connections open");
    }
}

async fn connection<R: Future<Output = Response>>(
    mut stream: Socket,
    peer: SocketAddr,
    handler: impl Fn(Request, SocketAddr) -> R,
    timeouts: Timeouts,
    draining: watch::Receiver<()>,
) {
    serve_requests(&mut stream, move |request| handler(request, peer), timeouts, draining).await;
    // Closing with bytes unread resets the connection, and a client that is still sending an
    // oversized body would never see its 413.
    if stream.shutdown().await.is_ok() {
        let mut sink = tokio::io::sink();
        let _ = tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut sink)).await;
    }
}

async fn serve_requests<R: Future<Output = Response>>(
    stream: &mut Socket,
    handler: impl Fn(Request) -> R,
    timeouts: Timeouts,
    mut draining: watch::Receiver<()>,
) {
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(timeouts.client));
    let stream = Box::pin(stream);
    let is_draining = &draining.clone();
    let service = hyper::service::service_fn(move |request| {
        handler(request).map(move |mut response| {
            if is_draining.has_changed().unwrap_or(true) {
                response
                    .headers_mut()
                    .insert(header::CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        })
    });
    let mut served = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(timeouts.client)
            .serve_connection(TokioIo::new(stream), service)
    );
    // `FuturesUnordered` polls this only after it was woken. Otherwise each request would poll
    // `changed`, which takes a lock that all threads share.
    let mut grace = FuturesUnordered::from_iter([async {
        let _ = draining.changed().await;
        tokio::time::sleep(IDLE_GRACE).await;
    }]);
    tokio::select! {
        biased;
        _ = served.as_mut() => return,
        _ = grace.next() => served.as_mut().graceful_shutdown(),
    }
    let _ = served.await;
}

#[cfg(unix)]
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub(super) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(tokio::signal::ctrl_c().map(drop))
}
