//! Rate limits that replicas share through Redis. While it is away, each replica counts alone.

use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use redis::aio::MultiplexedConnection;
use redis::{Client, RedisResult, Script};

use toolsmith_engine::{Digest, Pending, RateStore, Secret, StartError};

/// The most that Redis can add to a call.
const TIMEOUT: Duration = Duration::from_millis(250);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// The same algorithm as the local limiter (GCRA), on Redis's clock, in microseconds. The key holds
/// the time at which the allowance is full again. It answers how long to wait.
const SPEND: &str = "
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local full = math.max(tonumber(redis.call('GET', KEYS[1]) or 0), now) + ARGV[1]
local wait = full - now - 60000000
if wait > 0 then return wait end
redis.call('SET', KEYS[1], string.format('%d', full), 'PX', 60000)
return 0";

pub(super) struct RedisRates {
    client: Client,
    script: Script,
    prefix: String,
    link: Mutex<Link>,
}

enum Link {
    New,
    Up(MultiplexedConnection),
    /// Not to be tried before this time.
    Down(Instant),
}

impl RateStore for RedisRates {
    fn spend<'a>(
        &'a self,
        noun: &'a str,
        per_minute: NonZeroU32,
        account: &'a Digest,
    ) -> Pending<'a, Option<Duration>> {
        Box::pin(async move {
            let open = match &mut *self.link() {
                Link::New => None,
                Link::Up(connection) => Some(connection.clone()),
                Link::Down(until) if *until > Instant::now() => return None,
                Link::Down(until) => {
                    // This call tries again; the others do not wait for it.
                    *until = Instant::now() + RETRY_AFTER;
                    None
                }
            };
            let key = format!("{}:{noun}:{}", self.prefix, URL_SAFE_NO_PAD.encode(account));
            let counted = self.run(open, key, 60_000_000 / per_minute.get());
            match tokio::time::timeout(TIMEOUT, counted).await {
                Ok(Ok(microseconds)) => Some(Duration::from_micros(microseconds)),
                failed => {
                    let before = std::mem::replace(
                        &mut *self.link(),
                        Link::Down(Instant::now() + RETRY_AFTER),
                    );
                    if !matches!(before, Link::Down(_)) {
                        let why = failed.map(|outcome| outcome.map_err(|error| error.kind()));
                        tracing::warn!(?why, "Redis is away: this replica counts calls alone");
                    }
                    None
                }
            }
        })
    }
}

/// Written by hand, because the client's URL may hold a password.
impl std::fmt::Debug for RedisRates {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RedisRates").finish_non_exhaustive()
    }
}

impl RedisRates {
    pub(super) fn new(url: &Secret, server_name: &str) -> Result<Self, StartError> {
        toolsmith_rest::install_crypto_provider();
        let client = Client::open(url.expose())
            .map_err(|_| StartError::new("--redis-url is not a redis:// or rediss:// URL"))?;
        Ok(Self {
            client,
            script: Script::new(SPEND),
            prefix: format!("toolsmith:{server_name}"),
            link: Mutex::new(Link::New),
        })
    }

    fn link(&self) -> MutexGuard<'_, Link> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn run(
        &self,
        open: Option<MultiplexedConnection>,
        key: String,
        interval: u32,
    ) -> RedisResult<u64> {
        let is_new = open.is_none();
        let mut connection = match open {
            Some(connection) => connection,
            None => self.client.get_multiplexed_async_connection().await?,
        };
        let wait = self.script.key(key).arg(interval).invoke_async(&mut connection).await?;
        if is_new
            && matches!(std::mem::replace(&mut *self.link(), Link::Up(connection)), Link::Down(_))
        {
            tracing::info!("Redis is back");
        }
        Ok(wait)
    }
}
