//! A server as a whole program: its flags, its logs, and its life from start to signal.

mod builder;
mod client_configs;
mod listen;
mod logs;
mod optional;
#[cfg(feature = "redis")]
mod redis;
mod reload;
mod settings;
#[cfg(feature = "sign-in")]
mod sign_in;
mod socket;
mod stdio_config;
mod workers;

use std::io::Write;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Command, FromArgMatches};
use tokio::net::{TcpListener, TcpSocket};

use crate::edge::{self, Server};
pub use builder::Builder;
use client_configs::Client;
pub use listen::{serve_router, with_graceful_stop};
pub use logs::{Log, LogLevel};
pub use optional::{script_sandbox, script_tools};
pub use reload::Reloader;
use settings::ignore_empty_variable;
pub use settings::{CredentialSettings, Scripts, Settings, SignInSettings};
#[cfg(feature = "sign-in")]
pub use sign_in::examine_sign_in;
use toolsmith_engine::StartError;
use toolsmith_tables::Api;

const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";
/// How many connections may wait to be accepted.
const BACKLOG: u32 = 1024;

/// The flags of a generated server.
#[derive(Clone, Debug, Args)]
#[command(about = None, long_about = None, mut_args = ignore_empty_variable)]
#[non_exhaustive]
pub struct Flags {
    /// It must come first, because clap removes each later field's value from the matches.
    #[command(flatten)]
    given: stdio_config::Given,
    /// Serve one client on standard input and output, with TOOLSMITH_API_KEY as its credential
    #[arg(long, env = "TOOLSMITH_STDIO", value_parser = clap::builder::FalseyValueParser::new())]
    stdio: bool,
    /// Serve HTTP at this address [default: 127.0.0.1:8080]
    #[arg(long, env = "TOOLSMITH_LISTEN", value_name = "ADDR")]
    listen: Option<String>,
    /// Print how to connect one client, or every one, and exit
    #[arg(long, value_name = "CLIENT")]
    print_config: Option<Option<Client>>,
    /// What goes to standard error, as one JSON object a line
    #[arg(long, env = "TOOLSMITH_LOG", value_name = "LEVEL", default_value = "info")]
    log: LogLevel,
    /// Serve Prometheus metrics at this address (cargo feature `metrics`)
    #[arg(long, env = "TOOLSMITH_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<String>,
    /// Send a span for each call to this OTLP/HTTP collector (cargo feature `otlp`)
    #[arg(long, env = "TOOLSMITH_OTLP_ENDPOINT", value_name = "URL")]
    otlp_endpoint: Option<String>,
    /// The folder that keeps people's sign-ins, made if it is missing
    #[arg(long, env = "TOOLSMITH_DATA", value_name = "DIR", help_heading = "Signing in")]
    data: Option<PathBuf>,
    /// The settings that an embedded server has too.
    #[command(flatten)]
    pub settings: Settings,
    /// The program's arguments that come before these flags, for the printed stdio configuration.
    #[arg(skip)]
    pub command: Vec<String>,
    /// The variables that go with those arguments, with a placeholder for each secret.
    #[arg(skip)]
    pub variables: Vec<(String, String)>,
}

/// The `main` of a generated server: reads the flags and variables, and serves until it is stopped.
pub fn run(api: &Api) -> ExitCode {
    script_sandbox();
    let command = Flags::augment_args(Command::new(format!("{}-mcp", api.name)))
        .about(format!("The MCP server of {}", api.title.get().unwrap_or(&api.name)))
        .version(api.version.get().unwrap_or("0").to_owned());
    match Flags::from_arg_matches(&command.get_matches()) {
        Ok(flags) => run_with(api, flags),
        Err(error) => error.exit(),
    }
}

/// [`run`], with the flags already read. For scripts, call [`script_sandbox`] before reading them.
pub fn run_with(api: &Api, flags: Flags) -> ExitCode {
    exit_code(start(api, flags, None))
}

/// [`run_with`], for tables that change. `follow` runs on a thread of its own.
pub fn run_reloading(
    api: &Api,
    flags: Flags,
    follow: impl FnOnce(Reloader) + Send + 'static,
) -> ExitCode {
    exit_code(start(api, flags, Some(Box::new(follow))))
}

fn exit_code(outcome: Result<(), StartError>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let _ = writeln!(std::io::stderr(), "error: {error}");
    ExitCode::from(2)
}

fn builder(api: &Api, settings: &Settings, is_stdio: bool) -> Builder {
    let (mut api, mut settings) = (api.clone(), settings.clone());
    if is_stdio {
        // MCP has no OAuth on stdio: the credential comes from the environment.
        (api.oauth, settings.oauth_issuer) = (None, None);
        (api.sign_in, settings.sign_in) = (None, SignInSettings::default());
    }
    Server::builder(&api).settings(settings)
}

type Follow = Box<dyn FnOnce(Reloader) + Send>;

fn start(api: &Api, mut flags: Flags, follow: Option<Follow>) -> Result<(), StartError> {
    flags.settings.sign_in.data = flags.data.take().or(flags.settings.sign_in.data);
    let listen = flags.listen.clone().unwrap_or_else(|| DEFAULT_ADDRESS.to_owned());
    let address = || resolve("--listen", &listen);
    if let Some(client) = flags.print_config {
        let text = client_configs::text(api, &flags, address()?, client)?;
        // A closed pipe is the reader's choice.
        let _ = writeln!(std::io::stdout(), "{text}");
        return Ok(());
    }
    let cannot_start = |error| StartError::new(format!("cannot start: {error}"));
    let _log = Log::start(flags.log, &[]).map_err(cannot_start)?;
    listen::raise_file_limit();
    let mut listener = None;
    if !flags.stdio && is_own_public_url(api, &flags.settings, address()?) {
        // The port may be any free one, so it is bound before the server needs it.
        let bound = bind(address()?)?;
        let port = bound.local_addr().map_err(cannot_start)?.port();
        let host = listen.rsplit_once(':').map_or(&*listen, |(host, _)| host);
        (flags.settings.public_url, listener) =
            (Some(format!("http://{host}:{port}")), Some(bound));
    }
    let server = builder(api, &flags.settings, flags.stdio).build()?;
    if let Some(follow) = follow {
        let reloader = Reloader::of(&server, &flags.settings, flags.stdio);
        std::thread::Builder::new().spawn(|| follow(reloader)).map_err(cannot_start)?;
    }
    let export = |collector| optional::traces(collector, server.0.catalog.name());
    let _exporter = flags.otlp_endpoint.as_deref().map(export).transpose()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(cannot_start)?;
    let outcome = runtime.block_on(async {
        if let Some(address) = &flags.metrics_listen {
            serve_metrics(address).await?;
        }
        if flags.stdio {
            serve_stdio(&server).await
        } else {
            serve_http(server, address()?, listener).await
        }
    });
    // A read of standard input cannot be cancelled, so it is not waited for.
    runtime.shutdown_background();
    outcome
}

/// Whether people sign in at the listening address itself.
fn is_own_public_url(api: &Api, settings: &Settings, address: SocketAddr) -> bool {
    let has_url = settings.public_url.is_some() || !api.http.public_url.is_empty();
    settings.sign_in.is_on(api) && !has_url && address.ip().is_loopback()
}

async fn serve_stdio(server: &Server) -> Result<(), StartError> {
    let stop = listen::stop_signal();
    let stop = stop.map_err(|error| StartError::new(format!("cannot serve: {error}")))?;
    edge::serve_stdio(server.clone(), stop)
        .await
        .map_err(|why| StartError::new(format!("the client on standard input failed: {why}")))
}

async fn serve_http(
    server: Server,
    address: SocketAddr,
    bound: Option<TcpSocket>,
) -> Result<(), StartError> {
    server.0.gate.loopback_rule.check_address(address)?;
    let listener = accept_on(bound.map_or_else(|| bind(address), Ok)?)?;
    let url = format!(
        "http://{}{}",
        listener.local_addr().unwrap_or(address),
        server.0.endpoint.site().path
    );
    let tools = server.0.catalog.tools().len();
    listen::serve(listener, server, || tracing::info!(url, tools, "listening"))
        .await
        .map_err(|error| StartError::new(format!("cannot serve: {error}")))
}

fn resolve(flag: &str, address: &str) -> Result<SocketAddr, StartError> {
    let found =
        address.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| {
        StartError::new(format!(
            "{flag} takes a host and a port, such as {DEFAULT_ADDRESS}, not {address:?}"
        ))
    })
}

/// Takes the address. It needs no async runtime, and no client can connect yet.
fn bind(address: SocketAddr) -> Result<TcpSocket, StartError> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() };
    let bound = socket.and_then(|socket| {
        // On Windows this option would let another program take the address.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address).map(|()| socket)
    });
    bound.map_err(|error| StartError::new(format!("cannot listen on {address}: {error}")))
}

fn accept_on(socket: TcpSocket) -> Result<TcpListener, StartError> {
    socket.listen(BACKLOG).map_err(|error| StartError::new(format!("cannot listen: {error}")))
}

/// Starts to count calls, and serves `/metrics` at this address from a task of its own. Fails
/// without the cargo feature `metrics`.
pub async fn serve_metrics(address: &str) -> Result<(), StartError> {
    let router = optional::metrics()?;
    let listener = accept_on(bind(resolve("--metrics-listen", address)?)?)?;
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(())
}
