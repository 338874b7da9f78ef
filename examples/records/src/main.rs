//! The `records` command: serves the API, and manages its keys and members.

mod demo;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Args, Parser};
use records::Database;
use records::keys::{NewKey, Role};
use records_mcp::runtime::{Log, LogLevel, Settings, SignInWith};
use tokio::net::TcpListener;

const ADDRESS: &str = "127.0.0.1:8740";

/// An API for a team's tabular data, with its MCP server at /api/mcp
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Serve REST and MCP
    Serve {
        #[command(flatten)]
        data: Data,
        /// The address to listen on
        #[arg(long, value_name = "ADDR", default_value = ADDRESS)]
        listen: SocketAddr,
        /// The URL that clients use, if it is not a loopback one
        #[arg(long, value_name = "URL")]
        public_url: Option<String>,
    },
    /// Print a new key, which is never shown again
    Key {
        #[command(flatten)]
        data: Data,
        #[command(flatten)]
        key: NewKey,
    },
    /// Add a member to a team, or change a member's role
    Member {
        #[command(flatten)]
        data: Data,
        /// The member's name
        name: String,
        /// Caps the member's keys, from their next request on
        #[arg(long)]
        role: Role,
        /// Created if it is new [default: the first]
        #[arg(long)]
        team: Option<String>,
    },
    /// Add sample data, print a key and how to use it, and serve on loopback
    Demo {
        #[command(flatten)]
        data: Data,
        /// 0 takes any free port
        #[arg(long)]
        port: u16,
    },
}

#[derive(Args)]
struct Data {
    /// The database's folder, created if it is missing
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
}

#[tokio::main]
async fn main() -> ExitCode {
    records_mcp::runtime::script_sandbox();
    match open_and_run(Command::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

async fn open_and_run(command: Command) -> anyhow::Result<()> {
    let _log = Log::start(LogLevel::Info, &["records"])?;
    let (Command::Serve { data, .. }
    | Command::Key { data, .. }
    | Command::Member { data, .. }
    | Command::Demo { data, .. }) = &command;
    let database = Database::open(&data.data).await?;
    let outcome = run(command, &database).await;
    database.close().await;
    outcome
}

async fn run(command: Command, database: &Database) -> anyhow::Result<()> {
    match command {
        Command::Key { key, .. } => println!("{}", database.create_key(&key).await?),
        Command::Member { name, role, team, .. } => {
            database.set_role(team.as_deref(), &name, role).await?;
        }
        Command::Serve { listen, public_url, .. } => {
            let mut settings = Settings::default();
            settings.public_url = public_url;
            let app = records::mcp::app(database, settings)?;
            let listener = TcpListener::bind(listen).await;
            let listener = listener.with_context(|| format!("cannot listen on {listen}"))?;
            println!("Listening on http://{}", listener.local_addr()?);
            serve(listener, app).await?;
        }
        Command::Demo { data, port } => {
            let listener = demo::prepare(database, port).await?;
            let mut settings = Settings::default();
            let address = listener.local_addr()?;
            settings.public_url = Some(format!("http://{address}"));
            settings.sign_in.sign_in = Some(SignInWith::Key);
            // A sign-in is for one URL, and demos on several ports may share the folder.
            settings.sign_in.data = Some(data.data.join(format!("sign-ins-{}", address.port())));
            serve(listener, records::mcp::app(database, settings)?).await?;
        }
    }
    Ok(())
}

/// Ctrl-C lets the requests in hand finish. A harder end loses no write that was answered.
async fn serve(listener: TcpListener, app: axum::Router) -> std::io::Result<()> {
    let interrupted = async { tokio::signal::ctrl_c().await.unwrap_or_default() };
    axum::serve(listener, app).with_graceful_shutdown(interrupted).await
}
