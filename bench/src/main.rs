//! Measures, in one run on one machine: our servers, nginx as a plain proxy, and four peers.
//! Linux only, as it reads `/proc`. Everything listens on loopback.

mod api;
mod chart;
mod client;
mod context_forge;
mod files;
mod first_build;
mod growth;
mod hub;
mod issuer;
mod jobs;
mod measure;
mod nginx;
mod ours;
mod peers;
mod process;
mod report;
mod sign_in;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;

use measure::Document;
use ours::Toolsmith;

/// Measure generated servers beside nginx and four peers
#[derive(Debug, Parser)]
#[command(name = "bench", bin_name = "cargo xtask bench")]
struct Options {
    /// GitHub's OpenAPI document, as JSON. Without it only the small document is measured
    #[arg(long, value_name = "FILE")]
    github: Option<PathBuf>,
    /// Leave out the peers, which need cargo, npm and Python to install
    #[arg(long)]
    no_peers: bool,
    /// Leave out generating and compiling
    #[arg(long)]
    no_growth: bool,
    /// Leave out the hub
    #[arg(long)]
    no_hub: bool,
    /// Build our servers and install the peers, and measure nothing
    #[arg(long)]
    build_only: bool,
    /// Measure our servers as an earlier run built them
    #[arg(long, conflicts_with = "build_only")]
    no_build: bool,
    /// Measure only a small crate's first release build, beside that of another toolsmith's crate
    #[arg(long, value_name = "PROGRAM", conflicts_with = "build_only")]
    first_build_beside: Option<PathBuf>,
    /// Measure only the memory that a large file takes in this toolsmith, and build nothing
    #[arg(long, value_name = "PROGRAM", conflicts_with_all = ["build_only", "first_build_beside"])]
    files_through: Option<PathBuf>,
    /// How many times each server is measured; the median is shown
    #[arg(long, default_value = "5")]
    rounds: std::num::NonZeroUsize,
    /// Write a chart of the CPU per call, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Where crates and peers are kept from run to run. It must be outside any cargo workspace
    #[arg(long, value_name = "DIR", default_value_os_t = std::env::temp_dir().join("toolsmith-bench"))]
    work: PathBuf,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    fs::create_dir_all(&options.work)?;
    let work = options.work.canonicalize()?;
    let small = work.join("small.json");
    fs::write(&small, include_str!("../assets/small.json"))?;
    let mut documents = vec![Document { name: "small", file: small, is_large: false }];
    if let Some(file) = &options.github {
        let file = file.canonicalize().with_context(|| format!("--github {}", file.display()))?;
        documents.push(Document { name: "GitHub", file, is_large: true });
    }

    if let Some(program) = &options.files_through {
        let api = api::Api::start(&work).await?;
        println!("{}", report::files(&files::measure(program, &work, &api).await?));
        return Ok(());
    }
    let toolsmith = Toolsmith::new(&work)?;
    if let Some(other) = &options.first_build_beside {
        if !options.no_build {
            toolsmith.build(&[], false)?;
        }
        let of = |generator| first_build::measure(generator, &documents[0].file, &work);
        println!("{}", report::first_builds(&of(other)?, &of(&toolsmith.program)?));
        return Ok(());
    }
    if !options.no_build {
        toolsmith.build(&documents, !options.no_hub)?;
    }
    let api = api::Api::start(&work).await?;
    let mut contenders = nginx::proxies(&work, &api)?;
    for document in &documents {
        contenders.extend(toolsmith.contenders(document, &api).await?);
        if !options.no_hub && !document.is_large {
            contenders.push(hub::contender(&toolsmith.hub(), &work, document, &api.url).await?);
            if !options.no_peers {
                contenders.push(context_forge::contender(&work, document, &api.url).await?);
            }
        }
        if !options.no_peers {
            contenders.extend(peers::contenders(&work, document, &api.url)?);
        }
    }
    if options.build_only {
        return Ok(());
    }
    let rounds = options.rounds.get();
    let rows = measure::all(contenders, rounds).await?;
    println!("{}\n\n{}", report::machine()?, report::servers(&rows));
    if let Some(file) = &options.chart {
        fs::write(file, chart::svg(&rows))
            .with_context(|| format!("--chart {}", file.display()))?;
    }
    let for_jobs = || toolsmith.for_jobs(&documents[0], &api);
    let jobs = jobs::measure([for_jobs()?, for_jobs()?], rounds).await?;
    println!("\n{}", report::jobs(&jobs));
    println!("\n{}", report::files(&files::measure(&toolsmith.program, &work, &api).await?));
    if let [small, large] = &documents[..]
        && !options.no_growth
    {
        println!("\n{}", report::growth(&growth::measure(&toolsmith, &work, small, large)?));
    }
    Ok(())
}
