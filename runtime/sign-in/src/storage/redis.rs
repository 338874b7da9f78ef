//! The store that replicas share.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, Cmd, FromRedisValue, RedisResult, cmd};
use toolsmith_authorization::{Entry, Store, StoreError, now};
use toolsmith_engine::{Pending, Secret, StartError};

const TIMEOUT: Duration = Duration::from_secs(2);

/// Sets the value to ARGV[2] for ARGV[3] seconds if it is ARGV[1], where empty stands for absent.
/// For 0 seconds, it is deleted.
/// No two values are equal, so finding the new one means that this very swap was sent twice.
const SWAP: &str = "
local present = redis.call('GET', KEYS[1]) or ''
if present == ARGV[2] then return 1 end
if present ~= ARGV[1] then return 0 end
if ARGV[3] == '0' then redis.call('DEL', KEYS[1]) return 1 end
redis.call('SET', KEYS[1], ARGV[2], 'EX', ARGV[3])
return 1";

pub(super) struct Redis {
    client: Client,
    prefix: String,
    connection: Mutex<Option<MultiplexedConnection>>,
}

impl Redis {
    pub(super) fn new(url: &Secret, server_name: &str) -> Result<Self, StartError> {
        toolsmith_rest::install_crypto_provider();
        let client = Client::open(url.expose())
            .map_err(|_| StartError::new("--redis-url is not a redis:// or rediss:// URL"))?;
        Ok(Self {
            client,
            prefix: format!("toolsmith:{server_name}:"),
            connection: Mutex::default(),
        })
    }

    fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    fn kept(&self) -> MutexGuard<'_, Option<MultiplexedConnection>> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The kept connection may have closed since it was last used, so a failure there is tried again
    /// on a new one. An error gives only its kind, since its text may quote the URL or a value.
    async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Result<T, StoreError> {
        let kept = self.kept().clone();
        if let Some(mut connection) = kept {
            if let Ok(answer) = command.query_async(&mut connection).await {
                return Ok(answer);
            }
            *self.kept() = None;
        }
        let answer = self.run_anew(command).await;
        answer.map_err(|error| StoreError(format!("Redis failed: {:?}", error.kind())))
    }

    async fn run_anew<T: FromRedisValue>(&self, command: &Cmd) -> RedisResult<T> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT));
        let mut connection =
            self.client.get_multiplexed_async_connection_with_config(&config).await?;
        let answer = command.query_async(&mut connection).await?;
        *self.kept() = Some(connection);
        Ok(answer)
    }
}

impl Store for Redis {
    fn get<'a>(&'a self, name: &'a str) -> Pending<'a, Result<Option<Vec<u8>>, StoreError>> {
        Box::pin(async { self.run(cmd("GET").arg(self.key(name))).await })
    }

    fn swap<'a>(
        &'a self,
        old: Option<&'a [u8]>,
        new: Entry<'a>,
    ) -> Pending<'a, Result<bool, StoreError>> {
        Box::pin(async move {
            let (mut command, seconds) = (cmd("EVAL"), new.expires_at.saturating_sub(now()));
            command.arg(SWAP).arg(1).arg(self.key(new.name));
            self.run(command.arg(old.unwrap_or_default()).arg(new.value).arg(seconds)).await
        })
    }

    fn remove<'a>(&'a self, name: &'a str) -> Pending<'a, Result<(), StoreError>> {
        Box::pin(async { self.run(cmd("DEL").arg(self.key(name))).await })
    }
}

/// Written by hand, because the client's URL may hold a password.
impl fmt::Debug for Redis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redis").finish_non_exhaustive()
    }
}
