//! The cargo feature `redis`: two replicas behind nginx.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::process::Stdio;

use futures_util::future::join_all;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use crate::support::{Client, Launch, Mock, Served, closed_port, eventually, free_port};

const READS: usize = 2;

/// A program of the test's own on a port of loopback. It is killed when dropped.
pub(crate) struct Daemon {
    child: Child,
    _folder: TempDir,
}

impl Daemon {
    async fn start(program: &str, arguments: &[&str], config: &str, port: u16) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("config"), config).unwrap();
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&folder).stdout(Stdio::null()).kill_on_drop(true);
        let child = command.spawn().unwrap_or_else(|error| panic!("{program}: {error}"));
        eventually(program, async || TcpStream::connect(("127.0.0.1", port)).await.is_ok()).await;
        Self { child, _folder: folder }
    }

    pub(crate) async fn redis(port: u16) -> Self {
        let config = format!("bind 127.0.0.1\nport {port}\nsave ''\nrequirepass s3cr3t\n");
        Self::start("redis-server", &["./config"], &config, port).await
    }

    async fn nginx([first, second]: &[Served; 2]) -> (Self, Client) {
        let port = free_port();
        let config = include_str!("support/nginx.conf")
            .replace("FIRST", first.address())
            .replace("SECOND", second.address())
            .replace("FRONT", &format!("127.0.0.1:{port}"));
        let nginx = Self::start("nginx", &["-p", "./", "-c", "config"], &config, port).await;
        (nginx, Client::new(&format!("http://127.0.0.1:{port}/mcp")))
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().unwrap().cast_signed()), signal).unwrap();
    }
}

async fn replicas(api: &Mock, redis_port: u16) -> [Served; 2] {
    let config = format!("[limits]\nreads_per_minute = {READS}\nwrites_per_minute = 1000000");
    let url = format!("redis://:s3cr3t@127.0.0.1:{redis_port}");
    let launch = || Launch::new(&api.url, &config).env("TOOLSMITH_REDIS_URL", &url);
    [launch().start().await, launch().start().await]
}

/// How many reads a new key gets, of more than both replicas would allow between them.
async fn reads_allowed(clients: &[Client]) -> usize {
    thread_local!(static KEYS: Cell<u32> = const { Cell::new(0) });
    let key = format!("key-{}", KEYS.replace(KEYS.get() + 1));
    let mut allowed = 0;
    for client in clients.iter().cycle().take(4 * READS) {
        let reply = client.key(&key).read("1").await;
        if reply.is_error() {
            reply.assert_refused("RATE_LIMITED", true);
        } else {
            allowed += 1;
        }
    }
    allowed
}

/// On a busy machine a replica may find Redis too slow for a moment, so one try proves nothing.
async fn until_shared(clients: &[Client]) {
    eventually("one limit for both", async || reads_allowed(clients).await == READS).await;
}

#[tokio::test]
#[ignore = "needs nginx and redis-server"]
async fn replicas_share_one_limit() {
    let (api, port) = (Mock::start().await, free_port());
    let (_redis, replicas) = (Daemon::redis(port).await, replicas(&api, port).await);
    let (_nginx, client) = Daemon::nginx(&replicas).await;
    until_shared(&[client]).await;
    for replica in replicas {
        assert!(replica.stop().await.contains("RATE_LIMITED"), "a replica got no calls");
    }
}

#[tokio::test]
#[ignore = "needs nginx and redis-server"]
async fn one_stopped_under_load_loses_no_write_and_repeats_none() {
    const WRITERS: usize = 8;
    const WRITES: usize = 800;
    let (api, port) = (Mock::start().await, free_port());
    let (_redis, replicas) = (Daemon::redis(port).await, replicas(&api, port).await);
    let (_nginx, client) = Daemon::nginx(&replicas).await;
    let writer = async |first: usize| {
        for number in (first..WRITES).step_by(WRITERS) {
            if number == WRITES / 4 {
                replicas[0].terminate();
            }
            client.write(&number.to_string()).await.assert_ok();
        }
    };
    join_all((0..WRITERS).map(writer)).await;

    let paths: Vec<String> = api.take().into_iter().map(|seen| seen.path).collect();
    assert_eq!([paths.len(), BTreeSet::from_iter(&paths).len()], [WRITES; 2]);
    let [mut stopped, _] = replicas;
    assert!(stopped.exit().await.success());
    let share = stopped.log().matches("\"things_change\"").count();
    assert!((1..WRITES / 2).contains(&share), "it was not stopped under load: {share}");
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn while_redis_is_away_each_replica_counts_alone() {
    let (api, port) = (Mock::start().await, free_port());
    let mut redis = Daemon::redis(port).await;
    let replicas = replicas(&api, port).await;
    let clients = replicas.each_ref().map(Served::client);
    until_shared(&clients).await;

    redis.signal(Signal::SIGSTOP);
    assert_eq!(reads_allowed(&clients).await, 2 * READS, "while it hangs");
    redis.signal(Signal::SIGCONT);
    until_shared(&clients).await;

    redis.child.kill().await.unwrap();
    assert_eq!(reads_allowed(&clients).await, 2 * READS, "while it is down");
    let _restarted = Daemon::redis(port).await;
    until_shared(&clients).await;

    for replica in replicas {
        let log = replica.stop().await;
        assert!(log.contains("Redis is away") && log.contains("Redis is back"), "{log}");
        assert!(!log.contains("s3cr3t"), "{log}");
    }
}

#[tokio::test]
#[ignore = "needs redis-server"]
async fn a_replica_starts_without_redis_and_joins_it_later() {
    let (api, (_, reserved)) = (Mock::start().await, closed_port());
    let port = reserved.local_addr().unwrap().port();
    let replicas = replicas(&api, port).await;
    let clients = replicas.each_ref().map(Served::client);
    assert_eq!(reads_allowed(&clients).await, 2 * READS);
    drop(reserved);
    let _redis = Daemon::redis(port).await;
    until_shared(&clients).await;
}
