//! Keeps connections between calls. Each thread has its own, so a call never wakes another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use axum::body::Body;
use foldhash::HashMap;
use http::Uri;
use thread_local::ThreadLocal;
use tokio::task::JoinHandle;

use super::dial::{AddressFilter, Dialer, INVALID_URL, Negotiated};
use super::outgoing::{Outgoing, Unanswered};
use super::tls::Tls;
use super::{Failure, http1, http2};
use toolsmith_engine::batch;

pub(super) const LONGEST_IDLE: Duration = Duration::from_secs(90);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const SWEEP_INTERVAL: Duration = Duration::from_secs(10);
/// A connection that has waited this long may have been closed since the reactor last looked.
const STALE_AFTER: Duration = Duration::from_millis(20);
/// How often an unprocessed request is sent. The later tries get a connection to themselves, so that
/// an API which retires one after very few requests cannot starve a call.
const SHARED_TRIES: usize = 2;
const MAX_TRIES: usize = 4;

pub(super) struct Pool {
    pub tls: Tls,
    filter: Option<AddressFilter>,
    threads: ThreadLocal<Arc<Mutex<Origins>>>,
}

#[derive(Default)]
struct Origins {
    by_name: HashMap<String, Arc<Origin>>,
    sweeper: Option<JoinHandle<()>>,
}

struct Origin {
    dialer: Dialer,
    idle: Arc<http1::Idle>,
    shared: Mutex<Option<Arc<http2::Connection>>>,
    speaks_http2: AtomicBool,
    /// Held while a shared connection is opened, so that the calls that wait for one open no more.
    dialling: tokio::sync::Mutex<()>,
}

enum Connection {
    Http1(Box<http1::Connection>),
    Http2(Arc<http2::Connection>),
}

impl Pool {
    pub(super) fn new(tls: Tls, filter: Option<AddressFilter>) -> Self {
        Self { tls, filter, threads: ThreadLocal::new() }
    }

    pub(super) fn is_restricted(&self) -> bool {
        self.filter.is_some()
    }

    /// `api_host` is set for a download from another origin than the API's. With `may_resend` the
    /// request is a read, which can go out again if it met a kept connection's end.
    pub(super) async fn exchange(
        &self,
        request: &mut Outgoing,
        api_host: Option<&str>,
        may_resend: bool,
    ) -> Result<http::Response<Body>, Failure> {
        let origin = match api_host {
            // A download gets a connection of its own, because a pooled one skipped the address
            // filter and may have shown the client certificate.
            Some(host) => Origin::new(Dialer::to_download(request.origin(), host)?),
            None => self.origin(request.origin())?,
        };
        // The pool and this call hold it. Any more are this thread's other calls.
        if Arc::strong_count(&origin) > 2 {
            batch::join().await;
        }
        let (mut tries, mut is_resent) = (0, false);
        loop {
            tries += 1;
            let may_share = tries <= SHARED_TRIES && !is_resent;
            let kept = if may_share { origin.kept().await } else { None };
            let is_reused = kept.is_some();
            let connection = match kept {
                Some(connection) => connection,
                None => Box::pin(origin.open(&self.tls, may_share)).await?,
            };
            request.is_sent = true;
            match origin.send(connection, request).await {
                Ok(response) => return Ok(response),
                Err(Unanswered::Unprocessed(_)) if tries < MAX_TRIES => request.is_sent = false,
                Err(Unanswered::Disconnected) if is_reused && may_resend => is_resent = true,
                Err(Unanswered::Disconnected) => return Err(Failure::Broken),
                Err(Unanswered::Unprocessed(failure) | Unanswered::Failed(failure)) => {
                    return Err(failure);
                }
            }
        }
    }

    fn origin(&self, name: &str) -> Result<Arc<Origin>, Failure> {
        let of_thread = self.threads.get_or_default();
        let mut origins = lock(of_thread);
        if let Some(origin) = origins.by_name.get(name) {
            return Ok(Arc::clone(origin));
        }
        let origin = Origin::new(Dialer::to_api(name, self.filter.as_ref())?);
        origins.by_name.insert(name.to_owned(), Arc::clone(&origin));
        if origins.sweeper.as_ref().is_none_or(JoinHandle::is_finished) {
            origins.sweeper = Some(tokio::spawn(sweep(Arc::downgrade(of_thread))));
        }
        Ok(origin)
    }
}

impl Origin {
    #[cold]
    fn new(dialer: Dialer) -> Arc<Self> {
        Arc::new(Self {
            dialer,
            idle: Arc::default(),
            shared: Mutex::default(),
            speaks_http2: AtomicBool::new(false),
            dialling: tokio::sync::Mutex::default(),
        })
    }

    fn shared(&self) -> Option<Connection> {
        lock(&self.shared).clone().filter(|one| one.is_usable()).map(Connection::Http2)
    }

    async fn kept(&self) -> Option<Connection> {
        loop {
            let Some(mut connection) = lock(&self.idle).pop() else { return self.shared() };
            let idle_time = connection.idle_time();
            // A fresher one needs no look: hyper reads before it writes, and gives the request back.
            if idle_time > STALE_AFTER {
                tokio::task::yield_now().await;
                connection.catch_up();
            }
            if connection.is_usable(idle_time) {
                return Some(Connection::Http1(connection));
            }
        }
    }

    async fn open(&self, tls: &Tls, may_share: bool) -> Result<Connection, Failure> {
        let opening = async {
            let takes_turns = may_share && self.speaks_http2.load(Ordering::Relaxed);
            let _turn = if takes_turns { Some(self.dialling.lock().await) } else { None };
            if takes_turns && let Some(shared) = self.shared() {
                return Ok(shared);
            }
            let link = self.dialer.dial(tls).await?;
            self.speaks_http2.store(matches!(link, Negotiated::Http2(_)), Ordering::Relaxed);
            Ok(match link {
                Negotiated::Http1(stream) => {
                    Connection::Http1(http1::Connection::new(stream).await?)
                }
                Negotiated::Http2(stream) => {
                    let connection = http2::Connection::new(stream).await?;
                    if may_share {
                        *lock(&self.shared) = Some(Arc::clone(&connection));
                    }
                    Connection::Http2(connection)
                }
            })
        };
        let opened = tokio::time::timeout(CONNECT_TIMEOUT, opening).await;
        opened.unwrap_or(Err(Failure::CONNECT_TIMEOUT))
    }

    async fn send(
        &self,
        connection: Connection,
        request: &Outgoing,
    ) -> Result<http::Response<Body>, Unanswered> {
        match connection {
            Connection::Http1(connection) => {
                connection.send(&self.dialer, request, &self.idle).await
            }
            Connection::Http2(connection) => {
                let sent = connection.send(&self.dialer, request).await;
                if matches!(sent, Err(Unanswered::Unprocessed(_))) {
                    lock(&self.shared).take_if(|shared| Arc::ptr_eq(shared, &connection));
                }
                sent
            }
        }
    }

    /// Closes the connections that are of no more use, and says whether any is left.
    fn prune(&self) -> bool {
        let (mut idle, mut shared) = (lock(&self.idle), lock(&self.shared));
        idle.iter_mut().for_each(|connection| connection.catch_up());
        idle.retain(|connection| connection.is_usable(connection.idle_time()));
        shared.take_if(|connection| !connection.is_usable());
        !idle.is_empty() || shared.is_some()
    }
}

/// Nothing drives an idle HTTP/1 connection, so one that its server closed would keep its socket.
async fn sweep(origins: Weak<Mutex<Origins>>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        let Some(origins) = origins.upgrade() else { return };
        let mut origins = lock(&origins);
        let is_in_use = |origin: &Arc<Origin>| {
            Arc::strong_count(origin) > 1 || Arc::strong_count(&origin.idle) > 1
        };
        origins.by_name.retain(|_, origin| origin.prune() || is_in_use(origin));
        if origins.by_name.is_empty() {
            origins.sweeper = None;
            return;
        }
    }
}

/// The request's whole URL, as HTTP/2 and a proxy take it.
pub(super) fn absolute(dialer: &Dialer, request: &Outgoing) -> Result<Uri, Failure> {
    let mut parts = dialer.origin.clone().into_parts();
    parts.path_and_query = Some(request.target()?);
    Uri::from_parts(parts).map_err(|_| INVALID_URL)
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
