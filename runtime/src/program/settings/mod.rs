//! What is decided when a server starts, and not when it is generated.

mod auth;
mod credentials;
pub(super) mod http;
mod layers;
mod sign_in;

use std::path::PathBuf;

pub use credentials::CredentialSettings;
pub use sign_in::SignInSettings;
use toolsmith_engine::Secret;
use toolsmith_tables::{self as tables, Effect, each_limit};

/// Whether callers get the tools that run scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scripts {
    /// No
    #[value(name = "false")]
    Off,
    /// Yes, if the system can confine a script
    #[value(name = "true")]
    On,
    /// Yes, even if it cannot: a script that takes over its interpreter can then do what the server can
    Unconfined,
}

impl From<bool> for Scripts {
    fn from(is_on: bool) -> Self {
        if is_on { Self::On } else { Self::Off }
    }
}

/// Deployment files pass a variable that is not set as an empty one.
pub(crate) fn ignore_empty_variable(flag: clap::Arg) -> clap::Arg {
    let is_empty = flag.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
    if is_empty { flag.env(None) } else { flag }
}

fn effect_named(name: &str) -> Result<Effect, &'static str> {
    let effect = Effect::ALL.into_iter().find(|effect| effect.as_str() == name.trim());
    effect.ok_or("the effects are `write` and `delete`")
}

/// Declares `Settings` with the given fields, and one for each limit.
macro_rules! settings {
    ({ $($given:tt)* } $($(#[$help:meta])* $name:ident: $kind:ident = $default:expr, $variable:literal, $unit:literal;)*) => {
        /// A server's deploy-time settings. Each one that is set replaces the value in `toolsmith.toml`.
        ///
        /// Flatten it into a clap command to get the flags and their `TOOLSMITH_*` variables, or start from
        /// `Settings::default()`, which reads no variable.
        #[derive(Clone, Debug, Default, clap::Args)]
        #[command(about = None, long_about = None, mut_args = ignore_empty_variable)]
        #[non_exhaustive]
        pub struct Settings {
            $($given)*
            $(
                $(#[$help])*
                #[arg(long, env = $variable, value_name = $unit, help_heading = "Limits")]
                pub $name: Option<u64>,
            )*
        }

        impl Settings {
            /// The limits that are set here, and else those of the config.
            fn limits_over(&self, config: &tables::Limits) -> tables::Limits {
                tables::Limits { $($name: self.$name.or(config.$name),)* }
            }
        }
    };
}

each_limit!(settings! {
    /// The API's URL, in place of every server in the document
    #[arg(long, env = "TOOLSMITH_BASE_URL", value_name = "URL", help_heading = "The API")]
    pub base_url: Option<String>,
    /// Another URL for one of the document's servers; it wins over --base-url
    #[arg(long, env = "TOOLSMITH_SERVER_URL", value_name = "FROM=TO")]
    #[arg(value_delimiter = ',', help_heading = "The API")]
    pub server_url: Vec<String>,
    /// The server's own credential: a key, or a whole Authorization value
    #[arg(long, env = "TOOLSMITH_API_KEY", value_name = "KEY")]
    #[arg(hide_env_values = true, help_heading = "The API")]
    pub api_key: Option<Secret>,
    /// A file that holds --api-key
    #[arg(long, env = "TOOLSMITH_API_KEY_FILE", value_name = "FILE", help_heading = "The API")]
    pub api_key_file: Option<PathBuf>,
    /// Second keys, client credentials and AWS's keys.
    #[command(flatten)]
    pub credentials: CredentialSettings,
    /// A header for every call; in the variable, one a line
    #[arg(long, env = "TOOLSMITH_HEADER", value_name = "NAME: VALUE")]
    #[arg(value_delimiter = '\n', hide_env_values = true, help_heading = "The API")]
    pub header: Vec<Secret>,
    /// The value of a pinned argument; in the variable, one a line
    #[arg(long, env = "TOOLSMITH_PIN", value_name = "NAME=VALUE")]
    #[arg(value_delimiter = '\n', hide_env_values = true, help_heading = "The API")]
    pub pin: Vec<Secret>,
    /// A header to pass on from the MCP request
    #[arg(long, env = "TOOLSMITH_FORWARD_HEADER", value_name = "NAME")]
    #[arg(value_delimiter = ',', help_heading = "The API")]
    pub forward_header: Vec<String>,
    /// PEM certificates to trust beside the system's own
    #[arg(long, env = "TOOLSMITH_CA_FILE", value_name = "FILE", help_heading = "The API")]
    pub ca_file: Option<PathBuf>,
    /// A PEM certificate to show to the API, followed by its chain
    #[arg(long, env = "TOOLSMITH_CLIENT_CERT", value_name = "FILE", help_heading = "The API")]
    pub client_cert: Option<PathBuf>,
    /// The PEM key of --client-cert, unless that file holds it
    #[arg(long, env = "TOOLSMITH_CLIENT_KEY", value_name = "FILE", help_heading = "The API")]
    pub client_key: Option<PathBuf>,

    /// The path of the MCP endpoint [default: /mcp]
    #[arg(long, env = "TOOLSMITH_PATH", help_heading = "HTTP")]
    pub path: Option<String>,
    /// The URL at which clients reach this server, without the MCP path
    #[arg(long, env = "TOOLSMITH_PUBLIC_URL", value_name = "URL", help_heading = "HTTP")]
    pub public_url: Option<String>,
    /// A host whose requests are redirected to the public URL
    #[arg(long, env = "TOOLSMITH_FORMER_HOST", value_name = "HOST")]
    #[arg(value_delimiter = ',', help_heading = "HTTP")]
    pub former_host: Vec<String>,
    /// A Host to accept beside loopback and the public URL's, or * for any
    #[arg(long, env = "TOOLSMITH_ALLOW_HOST", value_name = "HOST")]
    #[arg(value_delimiter = ',', help_heading = "HTTP")]
    pub allow_host: Vec<String>,
    /// A web origin whose pages may call this server
    #[arg(long, env = "TOOLSMITH_ALLOW_ORIGIN", value_name = "ORIGIN")]
    #[arg(value_delimiter = ',', help_heading = "HTTP")]
    pub allow_origin: Vec<String>,
    /// Whether /openapi.json, which names every operation, is served to anyone [default: false]
    #[arg(long, env = "TOOLSMITH_SERVE_DOCUMENT", value_name = "BOOL", help_heading = "HTTP")]
    pub serve_document: Option<bool>,

    /// A caller with more tools than this gets search and runners [default: 40]
    #[arg(long, env = "TOOLSMITH_SEARCH_ABOVE", value_name = "COUNT", help_heading = "Tools")]
    pub search_above: Option<u64>,
    /// Whether callers get the tools that run scripts (cargo feature `scripts`)
    #[arg(long, env = "TOOLSMITH_SCRIPTS", value_name = "MODE", help_heading = "Tools")]
    pub scripts: Option<Scripts>,
    /// Ask the person before each call of these effects: write, delete
    #[arg(long, env = "TOOLSMITH_CONFIRM", value_name = "EFFECT")]
    #[arg(value_delimiter = ',', value_parser = effect_named, help_heading = "Tools")]
    pub confirm: Vec<Effect>,
    /// The key that seals confirmations, `_resume` and sign-ins, for replicas to share [default: a random one]
    #[arg(long, env = "TOOLSMITH_CONFIRM_KEY", value_name = "KEY")]
    #[arg(hide_env_values = true, help_heading = "Tools")]
    pub confirm_key: Option<Secret>,
    /// A file that holds --confirm-key
    #[arg(long, env = "TOOLSMITH_CONFIRM_KEY_FILE", value_name = "FILE", help_heading = "Tools")]
    pub confirm_key_file: Option<PathBuf>,
    /// Whether values outside an enum, a bound or a pattern are sent all the same
    #[arg(long, env = "TOOLSMITH_RELAXED", value_name = "BOOL", help_heading = "Tools")]
    pub relaxed: Option<bool>,
    /// A folder to share with the user, for files that calls and scripts send or save; not beyond loopback
    #[arg(long, env = "TOOLSMITH_FILES", value_name = "DIR", help_heading = "Tools")]
    pub files: Option<PathBuf>,

    /// How long a key's lookup or a token's introspection is reused [default: 5]
    #[arg(long, env = "TOOLSMITH_AUTH_CACHE_SECONDS", value_name = "SECONDS")]
    #[arg(help_heading = "Callers")]
    pub auth_cache_seconds: Option<u64>,
    /// The OAuth issuer
    #[arg(long, env = "TOOLSMITH_OAUTH_ISSUER", value_name = "URL", help_heading = "Callers")]
    pub oauth_issuer: Option<String>,
    /// The audience that tokens must have [default: the MCP endpoint's public URL]
    #[arg(long, env = "TOOLSMITH_OAUTH_AUDIENCE", value_name = "AUDIENCE")]
    #[arg(help_heading = "Callers")]
    pub oauth_audience: Option<String>,
    /// The resource that an exchanged token is asked for
    #[arg(long, env = "TOOLSMITH_OAUTH_EXCHANGE_RESOURCE", value_name = "URL")]
    #[arg(help_heading = "Callers")]
    pub oauth_exchange_resource: Option<String>,
    /// The audience that an exchanged token is asked for
    #[arg(long, env = "TOOLSMITH_OAUTH_EXCHANGE_AUDIENCE", value_name = "AUDIENCE")]
    #[arg(help_heading = "Callers")]
    pub oauth_exchange_audience: Option<String>,
    /// The scope that an exchanged token is asked for
    #[arg(long, env = "TOOLSMITH_OAUTH_EXCHANGE_SCOPE", value_name = "SCOPES")]
    #[arg(help_heading = "Callers")]
    pub oauth_exchange_scope: Option<String>,
    /// What the issuer puts before each of the API's scopes
    #[arg(long, env = "TOOLSMITH_OAUTH_SCOPE_PREFIX", value_name = "TEXT", help_heading = "Callers")]
    pub oauth_scope_prefix: Option<String>,
    /// A client whose access tokens need no audience, as Cognito issues them
    #[arg(long, env = "TOOLSMITH_OAUTH_TRUSTED_CLIENT", value_name = "ID", value_delimiter = ',')]
    #[arg(help_heading = "Callers")]
    pub oauth_trusted_client: Vec<String>,
    /// The server's own client at the issuer, for introspection and token exchange
    #[arg(long, env = "TOOLSMITH_OAUTH_CLIENT_ID", value_name = "ID", help_heading = "Callers")]
    pub oauth_client_id: Option<String>,
    /// That client's secret
    #[arg(long, env = "TOOLSMITH_OAUTH_CLIENT_SECRET", value_name = "SECRET")]
    #[arg(hide_env_values = true, help_heading = "Callers")]
    pub oauth_client_secret: Option<Secret>,
    /// A file that holds --oauth-client-secret
    #[arg(long, env = "TOOLSMITH_OAUTH_CLIENT_SECRET_FILE", value_name = "FILE")]
    #[arg(help_heading = "Callers")]
    pub oauth_client_secret_file: Option<PathBuf>,

    /// How people sign in, and where their sign-ins are kept.
    #[command(flatten)]
    pub sign_in: SignInSettings,

    /// The Redis in which replicas share their rate limits and sign-ins (cargo feature `redis`)
    #[arg(long, env = "TOOLSMITH_REDIS_URL", value_name = "URL")]
    #[arg(hide_env_values = true, help_heading = "Limits")]
    pub redis_url: Option<Secret>,
    /// A file that holds --redis-url
    #[arg(long, env = "TOOLSMITH_REDIS_URL_FILE", value_name = "FILE", help_heading = "Limits")]
    pub redis_url_file: Option<PathBuf>,
});
