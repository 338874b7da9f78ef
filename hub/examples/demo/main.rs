//! `cargo xtask demo --hub`: a hub with something on every page, and the servers behind it. Its data is
//! in a temporary folder, and goes when it stops.

mod expenses;
mod notes;
mod programs;
mod provider;
mod sample;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
struct Options {
    /// The folder that holds the programs `toolsmith-hub` and `records` [default: the one above this]
    #[arg(long)]
    programs: Option<PathBuf>,
    /// The hub's port on loopback; 0 takes any free one
    #[arg(long)]
    port: u16,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Options { programs, port } = Options::parse();
    let above = std::env::current_exe()?.ancestors().nth(2).map(PathBuf::from);
    let (programs, folder) = (programs.or(above).unwrap_or_default(), tempfile::tempdir()?);
    let records = programs::records(&programs, folder.path())?;
    let hub = programs::hub(&programs, folder.path(), port, &records.url)?;
    let sample::ForPeople { sign_in_url, mcp_url } = sample::fill(&hub, &records).await?;
    println!(
        "The hub's panel is at {}/panel

Sign in with this key:

{}

To install the gallery's records API once more, give it the token {}

To try it as a person, add this URL to an MCP client, and sign in with either account:

{mcp_url}

Its tools ask you to connect your own account, and to approve a delete. A person's own page is at

{sign_in_url}

Ctrl-C stops it all, and deletes its data.",
        hub.url, hub.key, records.key
    );
    Ok(stopped().await?)
}

#[cfg(unix)]
async fn stopped() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
use tokio::signal::ctrl_c as stopped;
