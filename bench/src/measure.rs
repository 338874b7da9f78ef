//! Loads each server in turn, round after round, so that a noisy moment falls on all alike.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::future::try_join_all;

use crate::client::{Connection, Target};
use crate::process::Running;

pub(crate) const MANY: usize = 16;
pub(crate) const CROWD: usize = 256;
const BURST: Duration = Duration::from_millis(500);
/// Long enough for a JIT to settle.
const WARM_UP: Duration = Duration::from_secs(2);

pub(crate) struct Document {
    pub name: &'static str,
    pub file: PathBuf,
    pub is_large: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Proxy,
    Ours,
    /// Ours, doing more than the plain call that the others do.
    OursWithMore,
    Peer,
}

/// Which nginx a server is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Floor {
    Plain,
    Tls,
    List,
}

pub(crate) struct Contender {
    pub name: String,
    pub document: &'static str,
    pub family: Family,
    pub floor: Floor,
    pub command: Command,
    pub target: Target,
}

/// Times are in microseconds.
pub(crate) struct Row {
    pub name: String,
    pub document: &'static str,
    pub family: Family,
    pub floor: Floor,
    pub one: Load,
    pub many: Load,
    /// Peers are spared this, since one of them keeps hundreds of megabytes for each session.
    pub crowd: Option<Load>,
    /// The CPU from the process's start to its first list of tools.
    pub start: f64,
    /// Before the crowd.
    pub peak_mebibytes: f64,
    pub list_bytes: Option<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Load {
    pub cpu: f64,
    pub calls_a_second: f64,
    pub p50: f64,
    pub p99: f64,
}

struct Entrant {
    contender: Contender,
    running: Running,
    start: Duration,
    list_bytes: Option<usize>,
    one: Vec<Load>,
    many: Vec<Load>,
    crowd: Vec<Load>,
    peak_mebibytes: f64,
}

pub(crate) async fn all(contenders: Vec<Contender>, rounds: usize) -> Result<Vec<Row>> {
    let mut entrants = Vec::new();
    for contender in contenders {
        let label = format!("{} {}", contender.name, contender.document);
        eprintln!("starting {label}");
        entrants.push(Entrant::start(contender).await.context(label)?);
    }
    for round in 1..=rounds {
        eprintln!("round {round} of {rounds}");
        for entrant in &mut entrants {
            let (one, many) = (entrant.load(1, BURST).await, entrant.load(MANY, BURST).await);
            entrant.one.push(one.with_context(|| entrant.contender.name.clone())?);
            entrant.many.push(many.with_context(|| entrant.contender.name.clone())?);
            entrant.peak_mebibytes = entrant.running.peak_mebibytes()?;
        }
    }
    for round in 1..=rounds {
        eprintln!("round {round} of {rounds}, at {CROWD} connections");
        for entrant in entrants.iter_mut().filter(|one| one.contender.family != Family::Peer) {
            let crowd = entrant.load(CROWD, BURST).await;
            entrant.crowd.push(crowd.with_context(|| entrant.contender.name.clone())?);
        }
    }
    Ok(entrants.into_iter().map(Entrant::into_row).collect())
}

impl Entrant {
    async fn start(mut contender: Contender) -> Result<Self> {
        let running = Running::start(&mut contender.command, contender.target.port).await?;
        let connection = Connection::open(&contender.target).await?;
        let list_bytes = connection.list_bytes().await?;
        let entrant = Self {
            start: running.cpu()?,
            contender,
            running,
            list_bytes,
            one: Vec::new(),
            many: Vec::new(),
            crowd: Vec::new(),
            peak_mebibytes: 0.0,
        };
        connection.close().await?;
        let is_peer = entrant.contender.family == Family::Peer;
        entrant.load(MANY, if is_peer { WARM_UP } else { BURST }).await?;
        Ok(entrant)
    }

    async fn load(&self, count: usize, time: Duration) -> Result<Load> {
        load(&self.running, &self.contender.target, count, time).await
    }

    fn into_row(self) -> Row {
        let median = |loads: &[Load]| {
            let of = |part: fn(&Load) -> f64| percentile(loads.iter().map(part).collect(), 50);
            Load {
                cpu: of(|load| load.cpu),
                calls_a_second: of(|load| load.calls_a_second),
                p50: of(|load| load.p50),
                p99: of(|load| load.p99),
            }
        };
        Row {
            one: median(&self.one),
            many: median(&self.many),
            crowd: (!self.crowd.is_empty()).then(|| median(&self.crowd)),
            start: microseconds(self.start),
            peak_mebibytes: self.peak_mebibytes,
            list_bytes: self.list_bytes,
            name: self.contender.name,
            document: self.contender.document,
            family: self.contender.family,
            floor: self.contender.floor,
        }
    }
}

/// Keeps `count` connections busy for this long.
pub(crate) async fn load(
    server: &Running,
    target: &Target,
    count: usize,
    time: Duration,
) -> Result<Load> {
    // One by one, since a peer may need half a second for each.
    let mut connections = Vec::new();
    for _ in 0..count {
        connections.push(Connection::open(target).await?);
    }
    let (before, start) = (server.cpu()?, Instant::now());
    let loops = connections.iter_mut().map(async |connection| {
        let mut times = Vec::new();
        while times.is_empty() || start.elapsed() < time {
            let sent = Instant::now();
            connection.send().await?;
            times.push(microseconds(sent.elapsed()));
        }
        anyhow::Ok(times)
    });
    let times = try_join_all(loops).await?.concat();
    let calls_a_second = times.len() as f64 / start.elapsed().as_secs_f64();
    let cpu = microseconds(server.cpu()?.saturating_sub(before)) / times.len() as f64;
    try_join_all(connections.into_iter().map(Connection::close)).await?;
    Ok(Load { cpu, calls_a_second, p50: percentile(times.clone(), 50), p99: percentile(times, 99) })
}

pub(crate) fn microseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

pub(crate) fn percentile(mut values: Vec<f64>, rank: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() * rank / 100).copied().unwrap_or(f64::NAN)
}
