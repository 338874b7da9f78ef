//! Connects to PostgreSQL as a URL written for libpq means it, or refuses the URL.

use std::env;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use sqlx::postgres::{PgConnectOptions, PgPool, PgPoolOptions, PgSslMode};
use sqlx::{ConnectOptions, Connection, Executor, PgConnection};
use url::Url;

/// The longest that a request waits for a connection, and so for its 503.
const TIMEOUT: Duration = Duration::from_secs(5);
/// A connection that has been idle for longer is tested before it is used.
const TRUSTED_IDLE: Duration = Duration::from_secs(1);

/// The hub takes its own locks, and must then read what the last holder wrote, whatever isolation
/// is the server's default. A replica that freezes or is cut off must not keep such a lock. They
/// are statements because PgBouncer refuses a connection that starts with them.
const SESSION_SETTINGS: &str = "SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '60s'";

/// The parameters that the driver acts on. It ignores any other.
const APPLIED: &[&str] = &[
    "application_name",
    "dbname",
    "host",
    "hostaddr",
    "options",
    "password",
    "port",
    "ssl-ca",
    "ssl-cert",
    "ssl-key",
    "ssl-mode",
    "ssl-root-cert",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "statement-cache-capacity",
    "user",
];

/// No error quotes the URL or a value in it, which may be a password.
pub(super) fn options(url: &str) -> anyhow::Result<PgConnectOptions> {
    const FORM: &str = "--database-url must be like postgres://USER@HOST/NAME";
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "postgres" | "postgresql"));
    let url = url.context(FORM)?;
    let given = |names: &[&str], variable: &str| {
        let values = url.query_pairs().filter(|(name, _)| names.contains(&name.as_ref()));
        values.last().map(|(_, value)| value.into_owned()).or_else(|| env::var(variable).ok())
    };
    ensure!(
        given(&["channel_binding"], "PGCHANNELBINDING")
            .is_none_or(|value| matches!(value.as_str(), "disable" | "prefer")),
        "--database-url: the hub cannot do `channel_binding=require`. Remove it, and have the \
         server prove who it is with `sslmode=verify-full`"
    );
    for (name, value) in url.query_pairs() {
        let is_applied = APPLIED.contains(&name.as_ref()) || name.starts_with("options[");
        ensure!(
            is_applied || demands_nothing(&name, &value),
            "--database-url: the hub cannot obey the parameter `{name}`"
        );
    }

    let mut options = PgConnectOptions::from_url(&url).ok().context(FORM)?;
    let roots = given(&["sslrootcert", "ssl-root-cert", "ssl-ca"], "PGSSLROOTCERT");
    let has_mode = given(&["sslmode", "ssl-mode"], "PGSSLMODE").is_some();
    options = match (roots.as_deref(), options.get_ssl_mode()) {
        // The driver trusts the system's roots beside those that it is given.
        (Some("system"), mode) if !has_mode || matches!(mode, PgSslMode::VerifyFull) => {
            options.ssl_root_cert_from_pem(Vec::new()).ssl_mode(PgSslMode::VerifyFull)
        }
        (Some("system"), _) => bail!(
            "--database-url: `sslrootcert=system` needs `sslmode=verify-full`, since anyone can \
             get some certificate that the system trusts"
        ),
        (Some(_), PgSslMode::Require) => options.ssl_mode(PgSslMode::VerifyCa),
        _ => options,
    };
    if options.get_application_name().is_none() {
        options = options.application_name("toolsmith-hub");
    }
    // PgBouncer refuses this parameter, and the hub stores no floats.
    Ok(options.extra_float_digits(None))
}

/// Whether a parameter only tunes a connection, so that nothing is less safe if it is ignored.
fn demands_nothing(name: &str, value: &str) -> bool {
    match name {
        "channel_binding" | "gssencmode" => matches!(value, "disable" | "prefer"),
        "target_session_attrs" => matches!(value, "any" | "primary" | "read-write"),
        "client_encoding" | "connect_timeout" | "fallback_application_name" => true,
        "sslcompression" | "sslsni" | "tcp_user_timeout" => true,
        _ => name.starts_with("keepalives"),
    }
}

/// One connection, whose error says why it failed. A pool would say only that it timed out.
pub(super) async fn connect(options: &PgConnectOptions) -> anyhow::Result<PgConnection> {
    let connected = tokio::time::timeout(TIMEOUT * 2, options.connect()).await;
    let mut connection = connected.context("it does not answer")??;
    connection.execute(SESSION_SETTINGS).await?;
    Ok(connection)
}

pub(super) fn pool(options: &PgConnectOptions, size: u32) -> PgPool {
    PgPoolOptions::new()
        .max_connections(size)
        .acquire_timeout(TIMEOUT)
        .after_connect(|connection, _| {
            Box::pin(async move { connection.execute(SESSION_SETTINGS).await.map(drop) })
        })
        .test_before_acquire(false)
        .before_acquire(|connection, state| {
            Box::pin(
                async move { Ok(state.idle_for < TRUSTED_IDLE || connection.ping().await.is_ok()) },
            )
        })
        .connect_lazy_with(options.clone())
}
