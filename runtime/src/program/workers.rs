//! The threads that serve connections, and which of them serves which.
//!
//! A connection weighs 1, and more while it carries large bodies. It is placed when it opens, and
//! again when its weight is reviewed, which may be in the middle of a call. So dear calls spread over
//! the cores, and leave the thread on which cheap ones would wait for them.

use std::future::poll_fn;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::net::TcpStream;
use tokio::runtime::Handle;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};

use super::socket::Socket;
use toolsmith_engine::{blocking, load};

/// A thread gets this much weight before the next gets any. A small call is cheaper on a thread that
/// finds several ready each time that it wakes.
const FULL: usize = 32;
/// So a connection with large bodies fills a thread by itself.
const BYTES_A_WEIGHT: usize = blocking::LARGE / FULL;
/// A weight rises at once, and falls to that of the largest body in this much time.
const REVIEW: Duration = Duration::from_secs(1);

/// A single-threaded runtime for each core, started when it is needed. A call's tasks then stay on
/// one thread, and none has to wake another.
#[derive(Clone)]
pub(super) struct Workers {
    all: Arc<Mutex<Vec<Worker>>>,
    most: usize,
}

struct Worker {
    handle: Handle,
    /// The sum of its connections' weights.
    load: usize,
}

impl Workers {
    /// The first is the current runtime.
    pub(super) fn new(most: usize) -> Self {
        Self::starting_with(Handle::current(), most)
    }

    /// None of them is the current runtime.
    pub(super) fn apart(most: usize) -> io::Result<Self> {
        Ok(Self::starting_with(start_worker()?, most))
    }

    fn starting_with(handle: Handle, most: usize) -> Self {
        Self { all: Arc::new(Mutex::new(vec![Worker { handle, load: 0 }])), most }
    }

    pub(super) fn serve<F>(&self, stream: TcpStream, serve: impl FnOnce(Socket) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let has_moved = Arc::<AtomicBool>::default();
        let served = serve(Socket::new(stream, Arc::clone(&has_moved))).boxed();
        let mut seat = Seat { workers: self.clone(), worker: 0, weight: 0 };
        let worker = seat.take(1).unwrap_or_else(|| self.lock()[0].handle.clone());
        Connection { served, seat, gauge: None, has_moved }.move_to(&worker);
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.all.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A connection's part of a worker's load.
struct Seat {
    workers: Workers,
    worker: usize,
    weight: usize,
}

impl Seat {
    /// Goes to the first worker that has room for `weight`, or else to the one with the least load.
    /// Returns that worker if it is another than before.
    fn take(&mut self, weight: usize) -> Option<Handle> {
        let (mut all, before) = (self.workers.lock(), self.worker);
        all[before].load -= self.weight;
        let has_room = |worker: &Worker| worker.load + weight <= FULL;
        if all.len() < self.workers.most && !all.iter().any(has_room) {
            all.extend(start_worker().map(|handle| Worker { handle, load: 0 }));
        }
        let least = || (0..all.len()).min_by_key(|&at| (all[at].load, at != before));
        self.worker = all.iter().position(has_room).or_else(least).unwrap_or(before);
        self.weight = weight;
        all[self.worker].load += weight;
        (self.worker != before).then(|| all[self.worker].handle.clone())
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.workers.lock()[self.worker].load -= self.weight;
    }
}

struct Connection {
    served: BoxFuture<'static, ()>,
    seat: Seat,
    /// Set while it weighs more than 1, and for one review after.
    gauge: Option<Gauge>,
    has_moved: Arc<AtomicBool>,
}

struct Gauge {
    reviews: Interval,
    /// The most that it has weighed since the last one.
    peak: usize,
}

impl Connection {
    /// The new task polls it at once, so all that it waits for gets the new waker.
    fn move_to(self, worker: &Handle) {
        self.has_moved.fetch_or(worker.id() != Handle::current().id(), Ordering::Relaxed);
        worker.spawn(self.run());
    }

    fn run(mut self) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            if let Some(worker) = poll_fn(|cx| self.poll(cx)).await {
                self.move_to(&worker);
            }
        })
    }

    /// Ready when it has closed, or with the worker that it is to move to.
    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Option<Handle>> {
        let (Poll::Pending, bytes) = load::during(|| self.served.poll_unpin(cx)) else {
            return Poll::Ready(None);
        };
        match self.reweigh(bytes, cx).and_then(|weight| self.seat.take(weight)) {
            Some(worker) => Poll::Ready(Some(worker)),
            None => Poll::Pending,
        }
    }

    /// Its weight after a body of so many bytes, if it is to be placed again.
    fn reweigh(&mut self, bytes: usize, cx: &mut Context<'_>) -> Option<usize> {
        let weight = (1 + bytes / BYTES_A_WEIGHT).min(FULL);
        if weight == 1 && self.gauge.is_none() {
            return None;
        }
        let gauge = self.gauge.get_or_insert_with(|| {
            let mut reviews = interval_at(Instant::now() + REVIEW, REVIEW);
            reviews.set_missed_tick_behavior(MissedTickBehavior::Delay);
            Gauge { reviews, peak: 1 }
        });
        gauge.peak = gauge.peak.max(weight);
        let mut changed = (weight > self.seat.weight).then_some(weight);
        while gauge.reviews.poll_tick(cx).is_ready() {
            changed = Some(std::mem::replace(&mut gauge.peak, weight));
        }
        // One more review finds the room that others have made by growing light at the same time.
        self.gauge.take_if(|_| changed == Some(1) && self.seat.weight == 1);
        changed
    }
}

fn start_worker() -> io::Result<Handle> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    let thread = std::thread::Builder::new().name("worker".into());
    thread.spawn(move || runtime.block_on(std::future::pending::<()>()))?;
    Ok(handle)
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    fn loads(workers: &Workers) -> Vec<usize> {
        workers.lock().iter().map(|worker| worker.load).collect()
    }

    fn seats(workers: &Workers, count: usize) -> Vec<Seat> {
        let seat = |_| {
            let mut seat = Seat { workers: workers.clone(), worker: 0, weight: 0 };
            seat.take(1);
            seat
        };
        (0..count).map(seat).collect()
    }

    #[tokio::test]
    async fn threads_are_filled_in_turn_and_then_evenly() {
        let (workers, mut open) = (Workers::new(3), Vec::new());
        let mut after = |more: usize| {
            open.extend(seats(&workers, more));
            loads(&workers)
        };
        assert_eq!(after(FULL), [FULL]);
        assert_eq!(after(FULL + 1), [FULL, FULL, 1]);
        assert_eq!(after(FULL + 5), [FULL + 2; 3]);
        open.clear();
        assert_eq!(loads(&workers), [0; 3]);
    }

    #[tokio::test]
    async fn connections_that_grow_dear_spread_and_then_stay_until_they_are_cheap() {
        let workers = Workers::new(4);
        let mut open = seats(&workers, 16);
        let mut moves = |weight| open.iter_mut().filter_map(|seat| seat.take(weight)).count();
        assert_eq!((moves(13), loads(&workers)), (12, vec![4 * 13; 4]));
        assert_eq!(moves(13), 0);
        moves(1);
        moves(1);
        assert_eq!(loads(&workers), [16, 0, 0, 0]);
    }

    /// Takes each number that it reads for a body's size, and answers whether it is on a later worker.
    async fn report_sizes(mut socket: Socket) {
        while let Ok(bytes) = socket.read_u32().await {
            load::report(bytes as usize);
            tokio::task::yield_now().await;
            let is_elsewhere = std::thread::current().name() == Some("worker");
            socket.write_u8(is_elsewhere.into()).await.unwrap();
        }
    }

    #[tokio::test]
    async fn workers_that_are_apart_answer_while_the_current_runtime_is_blocked() {
        use std::io::{Read, Write};

        let workers = Workers::apart(1).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        workers.serve(listener.accept().await.unwrap().0, report_sizes);
        let mut is_elsewhere = [0];
        client.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        client.write_all(&2000_u32.to_be_bytes()).unwrap();
        client.read_exact(&mut is_elsewhere).unwrap();
        assert_eq!(is_elsewhere, [1]);
    }

    #[tokio::test]
    async fn a_large_body_leaves_the_thread_of_small_ones_within_its_call_and_comes_back() {
        let (workers, listener) =
            (Workers::new(2), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let connect = async || {
            let client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
            workers.serve(listener.accept().await.unwrap().0, report_sizes);
            client
        };
        let is_elsewhere = async |client: &mut TcpStream, bytes| {
            client.write_u32(bytes).await.unwrap();
            client.read_u8().await.unwrap() == 1
        };
        let (mut small, mut large) = (connect().await, connect().await);
        assert!(!is_elsewhere(&mut large, 2000).await);
        assert!(is_elsewhere(&mut large, 30 << 20).await);
        assert!(!is_elsewhere(&mut small, 2000).await);
        while is_elsewhere(&mut large, 2000).await {
            tokio::time::sleep(REVIEW / 10).await;
        }
        assert_eq!(loads(&workers), [2, 0]);
    }
}
