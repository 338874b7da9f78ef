//! The `serve` command: puts the hub together and listens.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use tokio::net::TcpListener;
use toolsmith_runtime::{Log, LogLevel};
use url::Url;

use crate::background::Background;
use crate::error::Result;
use crate::gallery::Gallery;
use crate::hub::Hub;
use crate::manage;
use crate::outbound::{AllowedHost, Guard, Outbound};
use crate::quota::Limits;
use crate::recorder::Recorder;
use crate::store::{LocationFlags, Store};
use crate::{endpoint, management, panel, rest};

#[derive(clap::Args)]
#[command(after_help = "Secrets are encrypted with TOOLSMITH_HUB_ENCRYPTION_KEY (32 bytes in \
    base64), or else, with --data, with DIR/encryption.key, which is made on first use.")]
pub(crate) struct Options {
    #[command(flatten)]
    database: LocationFlags,
    /// The address to listen on
    #[arg(
        long,
        env = "TOOLSMITH_HUB_LISTEN",
        value_name = "ADDR",
        default_value = "127.0.0.1:8090"
    )]
    listen: String,
    /// The URL at which agents and browsers reach the hub [default: http://ADDR]
    #[arg(long, env = "TOOLSMITH_HUB_PUBLIC_URL", value_name = "URL")]
    public_url: Option<Url>,
    /// Let connectors reach loopback, private and link-local addresses
    #[arg(long, env = "TOOLSMITH_HUB_ALLOW_PRIVATE")]
    allow_private: bool,
    /// Let connectors reach this private host name, address or network, such as 10.1.0.0/16
    #[arg(
        long,
        env = "TOOLSMITH_HUB_ALLOW_PRIVATE_HOST",
        value_name = "HOST",
        value_delimiter = ','
    )]
    allow_private_host: Vec<AllowedHost>,
    /// The time that a remote server has for one call
    #[arg(
        long,
        env = "TOOLSMITH_HUB_TIMEOUT_SECONDS",
        value_name = "SECONDS",
        default_value_t = 30,
        value_parser = clap::value_parser!(u64).range(1..=3600)
    )]
    timeout_seconds: u64,
    /// How long activity is kept
    #[arg(long, env = "TOOLSMITH_HUB_ACTIVITY_DAYS", value_name = "DAYS", default_value_t = 90, value_parser = clap::value_parser!(u16).range(1..=3660))]
    activity_days: u16,
    /// A folder of first-party apps, each a folder with a toolsmith.toml
    #[arg(long, env = "TOOLSMITH_HUB_APPS", value_name = "DIR")]
    apps: Option<PathBuf>,
    /// Serve Prometheus metrics at this address (cargo feature `metrics`)
    #[arg(long, env = "TOOLSMITH_HUB_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<String>,
    #[command(flatten)]
    limits: Limits,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    let _log = Log::start(LogLevel::Info, &[env!("CARGO_CRATE_NAME")])?;
    let apps = options.apps;
    let gallery =
        tokio::task::spawn_blocking(move || apps.as_deref().map(Gallery::read).transpose());
    let gallery = gallery.await??.unwrap_or_default();
    let store = Store::open(&options.database.read()?).await?;
    let recorder = Recorder::start(store.clone(), options.activity_days);
    let guard =
        Guard { allow_private: options.allow_private, allowed: options.allow_private_host.into() };
    let outbound = Outbound::new(guard, Duration::from_secs(options.timeout_seconds));
    if let Some(address) = &options.metrics_listen {
        toolsmith_runtime::serve_metrics(address).await?;
    }
    let listener = TcpListener::bind(&options.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", options.listen))?;
    let address = listener.local_addr()?;
    if address.ip().is_unspecified() && options.public_url.is_none() {
        tracing::warn!("without --public-url, MCP is served only to clients on this machine");
    }
    let public_url = options.public_url.map_or(format!("http://{address}"), String::from);
    let hub = Hub::new((store, recorder), outbound, &public_url, gallery, options.limits);
    let hub = Arc::new(hub.await?);
    manage::upgrade::run(&hub).await.context("cannot bring the database up to date")?;
    let router = router(&hub)?;

    tracing::info!("listening on http://{address}");
    toolsmith_runtime::serve_router(listener, router).await?;
    hub.recorder.flush().await.ok();
    hub.store.close().await;
    Ok(())
}

fn router(hub: &Arc<Hub>) -> anyhow::Result<Router> {
    let rest = rest::router(Arc::clone(hub));
    let management = management::router(Arc::clone(hub), rest.clone(), hub.management_settings())?;
    let admin = rest.merge(management).merge(panel::router(Arc::clone(hub)));
    let admin = admin.layer(from_fn_with_state(Background::current(), in_background));
    Ok(admin.merge(endpoint::router(Arc::clone(hub))))
}

/// An admin's request may compute for long.
async fn in_background(
    State(background): State<Background>,
    request: Request,
    next: Next,
) -> Result<Response> {
    background.run(next.run(request)).await
}
