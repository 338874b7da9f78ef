//! The hub: a workspace's catalog of tools, its connectors and its agents.
//!
//! `manage` has all that a workspace key can do, and `rest` and `panel` carry requests to it.
//! `endpoint` is each agent's own MCP server. They work through `catalogs`, which has what agents
//! are served, `connectors`, whose backends run the catalog's entries, and `store`, which holds
//! all the SQL. Every request that leaves the hub takes its client from `outbound`.

mod approvals;
mod background;
mod cache;
mod catalogs;
mod connectors;
mod definition;
mod digits;
mod endpoint;
mod error;
mod gallery;
mod hub;
mod manage;
mod management;
mod outbound;
mod panel;
mod people;
mod placeholders;
mod quota;
mod recorder;
mod request;
mod rest;
mod runtimes;
mod secrets;
mod serve;
mod store;
mod text;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::store::{Location, LocationFlags, Role};

/// A call's row of activity is made on one thread and freed on another, which is slow in glibc.
/// This saves 5% of a call's CPU at 16 connections.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The generator walks a document recursively, as deep as its limit on nesting.
const THREAD_STACK_BYTES: usize = 16 << 20;

/// Gathers a workspace's tools and hands them to its agents.
#[derive(Parser)]
#[command(name = "toolsmith-hub", version)]
enum Command {
    /// Print a new key for a workspace, which is created if need be
    Key {
        #[command(flatten)]
        database: LocationFlags,
        /// The workspace's name
        #[arg(long, value_name = "NAME")]
        workspace: String,
        /// The key's own name, which the activity shows
        #[arg(long, value_name = "NAME", default_value = "Command line")]
        name: String,
        /// What the key may do
        #[arg(long, default_value = "admin")]
        role: Role,
        /// Revoke the workspace's earlier keys
        #[arg(long)]
        revoke_others: bool,
    },
    /// Serve the panel, the REST API, its management tools and every agent's MCP endpoint
    Serve(serve::Options),
    /// Copy a stopped hub's SQLite database into an empty PostgreSQL one: all of it, or nothing
    Move {
        /// The data folder, which is left as it is
        #[arg(long, env = "TOOLSMITH_HUB_DATA", value_name = "DIR")]
        data: PathBuf,
        /// The PostgreSQL database
        #[arg(
            long,
            env = "TOOLSMITH_HUB_DATABASE_URL",
            value_name = "URL",
            hide_env_values = true
        )]
        database_url: String,
    },
    /// Encrypt every secret with a new key: all of them, or none
    ///
    /// The new key is TOOLSMITH_HUB_NEW_ENCRYPTION_KEY. Where the key is in DIR/encryption.key, that
    /// file is replaced, with a random key unless the variable is set.
    Rekey {
        #[command(flatten)]
        database: LocationFlags,
    },
}

fn main() -> ExitCode {
    toolsmith_runtime::script_sandbox();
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
            Command::Key { database, workspace, name, role, revoke_others } => {
                let (workspace, name) =
                    (text::display_name(&workspace)?, text::display_name(&name)?);
                let key = store::issue_workspace_key(
                    &database.read()?,
                    &workspace,
                    (name, role),
                    revoke_others,
                )
                .await?;
                Ok(writeln!(io::stdout(), "{key}")?)
            }
            Command::Move { data, database_url } => {
                let to = Location::postgres(&database_url)?;
                let rows = store::move_to_postgres(&Location::Folder(data), &to).await?;
                let next = "Start or restart the hub there with the same encryption key, in TOOLSMITH_HUB_ENCRYPTION_KEY";
                Ok(writeln!(io::stdout(), "Copied {rows} rows to {to}. {next}.")?)
            }
            Command::Rekey { database } => {
                let done = store::change_encryption_key(&database.read()?).await?;
                Ok(writeln!(io::stdout(), "{done}")?)
            }
            Command::Serve(options) => serve::run(options).await,
        }
    })
}
