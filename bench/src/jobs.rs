//! What is measured by the clock: scripts, and a caller beside another's large answers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use serde_json::json;

use crate::api::{JOBS, LAST_FIELD, PAGE};
use crate::client::{Connection, Target, Work};
use crate::measure::{Contender, load, microseconds, percentile};
use crate::process::Running;

const BURST: Duration = Duration::from_secs(1);

/// Medians of the rounds, in microseconds.
pub(crate) struct Jobs {
    /// A script that only returns.
    pub script_start: f64,
    /// For each of [`JOBS`].
    pub sums: Vec<f64>,
    pub p99_alone: f64,
    pub p99_beside_large: f64,
    /// The large answers go through another process. This shows what sharing the machine costs.
    pub p99_beside_others_large: f64,
}

pub(crate) async fn measure(
    [mut server, mut other]: [Contender; 2],
    rounds: usize,
) -> Result<Jobs> {
    eprintln!("measuring scripts and large answers");
    let running = Running::start(&mut server.command, server.target.port).await?;
    let script = |script: String, returned: usize| {
        let arguments = json!({"script": script});
        let work = Work::call("run_read_script", arguments, &format!(r#""text":"{returned}""#));
        Target::new(server.target.port, work)
    };
    let script_start = median_time(&script("return 1".into(), 1), 10 * rounds).await?;
    let mut sums = Vec::new();
    for pages in JOBS {
        let sum = format!(
            "const records = await all('records', {{pages: {pages}}});
             return records.reduce((sum, record) => sum + record.amount, 0)"
        );
        sums.push(median_time(&script(sum, pages * PAGE), rounds).await?);
    }

    let _other = Running::start(&mut other.command, other.target.port).await?;
    let large = |port| Target::new(port, Work::call("large", json!({}), LAST_FIELD));
    let small = || load(&running, &server.target, 2, BURST);
    let (mut alone, mut beside, mut beside_other) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..rounds {
        alone.push(small().await?.p99);
        beside.push(beside_fetches(&large(server.target.port), small()).await?.p99);
        beside_other.push(beside_fetches(&large(other.target.port), small()).await?.p99);
    }
    Ok(Jobs {
        script_start,
        sums,
        p99_alone: percentile(alone, 50),
        p99_beside_large: percentile(beside, 50),
        p99_beside_others_large: percentile(beside_other, 50),
    })
}

async fn median_time(target: &Target, count: usize) -> Result<f64> {
    let (mut connection, mut times) = (Connection::open(target).await?, Vec::new());
    for _ in 0..count {
        let sent = Instant::now();
        connection.send().await?;
        times.push(microseconds(sent.elapsed()));
    }
    Ok(percentile(times, 50))
}

/// Does `work` while another thread calls `target` without a pause.
async fn beside_fetches<T>(target: &Target, work: impl Future<Output = Result<T>>) -> Result<T> {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    IS_DONE.store(false, Ordering::Relaxed);
    let target = target.clone();
    let fetcher = thread::spawn(move || {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let mut connection = Connection::open(&target).await?;
            while !IS_DONE.load(Ordering::Relaxed) {
                connection.send().await?;
            }
            anyhow::Ok(())
        })
    });
    let outcome = work.await;
    IS_DONE.store(true, Ordering::Relaxed);
    fetcher.join().map_err(|_| anyhow!("the fetching thread panicked"))??;
    outcome
}
