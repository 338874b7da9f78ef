//! The hub: a workspace's catalog of tools, its connectors and its agents.
//!
//! `rest` is the management API, and `endpoint` each agent's own MCP server. Both work through
//! `connectors`, which fill the catalog and run its entries, and `store`, which holds all the SQL.
//! Every request that leaves the hub takes its client from `outbound`.

mod cache;
mod connectors;
mod definition;
mod endpoint;
mod error;
mod hub;
mod outbound;
mod rest;
mod secrets;
mod serve;
mod store;
mod text;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// The generator walks a document recursively, as deep as its limit on nesting.
const THREAD_STACK_BYTES: usize = 16 << 20;

/// Gathers a workspace's tools and hands them to its agents.
#[derive(Parser)]
#[command(name = "toolsmith-hub", version)]
enum Command {
    /// Print a new key for a workspace, which is created if need be
    Key {
        /// The hub's data folder
        #[arg(long, env = "TOOLSMITH_HUB_DATA", value_name = "DIR")]
        data: PathBuf,
        /// The workspace's name
        #[arg(long, value_name = "NAME")]
        workspace: String,
        /// Revoke the workspace's earlier keys
        #[arg(long)]
        revoke_others: bool,
    },
    /// Serve the REST API, its management tools and every agent's MCP endpoint
    Serve(serve::Options),
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn run(command: Command) -> anyhow::Result<()> {
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.enable_all().thread_stack_size(THREAD_STACK_BYTES).build()?.block_on(async {
        match command {
            Command::Key { data, workspace, revoke_others } => {
                let name = text::display_name(&workspace)?;
                let key = store::issue_workspace_key(&data, &name, revoke_others).await?;
                Ok(writeln!(io::stdout(), "{key}")?)
            }
            Command::Serve(options) => serve::run(options).await,
        }
    })
}
