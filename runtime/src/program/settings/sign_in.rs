//! The flags with which people sign in.

use std::path::PathBuf;

use toolsmith_engine::{Secret, StartError};
use toolsmith_tables::{Api, SignIn, SignInWith, Text};

use super::http::chosen;

fn method_named(name: &str) -> Result<SignInWith, &'static str> {
    match name.trim() {
        "key" => Ok(SignInWith::Key),
        "oauth" => Ok(SignInWith::OAuth),
        _ => Err("people sign in with `key` or `oauth`"),
    }
}

/// The part of [`Settings`](crate::Settings) for `[auth.sign_in]`.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct SignInSettings {
    /// Let people sign in with their own `key`, or by the API's `oauth` (cargo feature `sign-in`)
    #[arg(long, env = "TOOLSMITH_SIGN_IN", value_name = "WITH", value_parser = method_named)]
    #[arg(help_heading = "Signing in")]
    pub sign_in: Option<SignInWith>,
    /// The folder that keeps the sign-ins. It is the program's `--data`, and an app that embeds the
    /// server sets it in code, since many apps have a `--data` of their own.
    #[arg(skip)]
    pub data: Option<PathBuf>,
    /// The server's client at the API's OAuth server
    #[arg(long, env = "TOOLSMITH_SIGN_IN_CLIENT_ID", value_name = "ID")]
    #[arg(help_heading = "Signing in")]
    pub sign_in_client_id: Option<String>,
    /// That client's secret
    #[arg(long, env = "TOOLSMITH_SIGN_IN_CLIENT_SECRET", value_name = "SECRET")]
    #[arg(hide_env_values = true, help_heading = "Signing in")]
    pub sign_in_client_secret: Option<Secret>,
    /// A file that holds --sign-in-client-secret
    #[arg(long, env = "TOOLSMITH_SIGN_IN_CLIENT_SECRET_FILE", value_name = "FILE")]
    #[arg(help_heading = "Signing in")]
    pub sign_in_client_secret_file: Option<PathBuf>,
    /// Where people sign in to the API [default: the document's]
    #[arg(long, env = "TOOLSMITH_SIGN_IN_AUTHORIZATION_URL", value_name = "URL")]
    #[arg(help_heading = "Signing in")]
    pub sign_in_authorization_url: Option<String>,
    /// Where the server gets their tokens [default: the document's]
    #[arg(long, env = "TOOLSMITH_SIGN_IN_TOKEN_URL", value_name = "URL")]
    #[arg(help_heading = "Signing in")]
    pub sign_in_token_url: Option<String>,
    /// The issuer that the API's OAuth server must name as `iss` when it sends a person back
    #[arg(long, env = "TOOLSMITH_SIGN_IN_ISSUER", value_name = "URL")]
    #[arg(help_heading = "Signing in")]
    pub sign_in_issuer: Option<String>,
    /// A scope to ask the API for [default: those that the tools need]
    #[arg(long, env = "TOOLSMITH_SIGN_IN_SCOPE", value_name = "SCOPE", value_delimiter = ',')]
    #[arg(help_heading = "Signing in")]
    pub sign_in_scope: Vec<String>,
    /// A host whose clients' metadata documents are fetched even at a private address
    #[arg(long, env = "TOOLSMITH_SIGN_IN_CLIENT_HOST", value_name = "HOST", value_delimiter = ',')]
    #[arg(help_heading = "Signing in")]
    pub sign_in_client_host: Vec<String>,
}

impl SignInSettings {
    /// Whether people sign in, by these settings or by the config.
    pub fn is_on(&self, api: &Api) -> bool {
        self.sign_in.is_some() || api.sign_in.is_some()
    }

    #[cfg(feature = "sign-in")]
    pub(in crate::program) fn secret(&self) -> Result<Option<Secret>, StartError> {
        let (secret, file) = (&self.sign_in_client_secret, &self.sign_in_client_secret_file);
        Secret::given("sign-in-client-secret", secret, file)
    }

    fn first_given(&self) -> Option<&'static str> {
        // With no `..`, a new setting cannot be left out.
        let Self {
            sign_in: _,
            data,
            sign_in_client_id: id,
            sign_in_client_secret: secret,
            sign_in_client_secret_file: secret_file,
            sign_in_authorization_url: authorization_url,
            sign_in_token_url: token_url,
            sign_in_issuer: issuer,
            sign_in_scope: scopes,
            sign_in_client_host: hosts,
        } = self;
        let flags = [
            ("--data", data.is_some()),
            ("--sign-in-client-id", id.is_some()),
            ("--sign-in-client-secret", secret.is_some()),
            ("--sign-in-client-secret-file", secret_file.is_some()),
            ("--sign-in-authorization-url", authorization_url.is_some()),
            ("--sign-in-token-url", token_url.is_some()),
            ("--sign-in-issuer", issuer.is_some()),
            ("--sign-in-scope", !scopes.is_empty()),
            ("--sign-in-client-host", !hosts.is_empty()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    /// The config with these settings over it, if people sign in.
    pub(in crate::program) fn over(&self, api: &Api) -> Result<Option<SignIn>, StartError> {
        let config = match (api.sign_in.clone(), self.sign_in) {
            // The config's client and URLs are of no use to another method.
            (Some(config), Some(with)) if with != config.with => {
                SignIn { with, client_hosts: config.client_hosts, ..SignIn::EMPTY }
            }
            (Some(config), _) => config,
            (None, Some(with)) => SignIn { with, ..SignIn::EMPTY },
            // Whoever gave one of these believes that the server asks who is calling.
            (None, None) => {
                let needs = |flag| format!("{flag} needs --sign-in, or `[auth.sign_in]`");
                return self.first_given().map(needs).map(StartError::new).map_or(Ok(None), Err);
            }
        };
        let or = |flag: &Option<String>, config: Text| flag.as_deref().map_or(config, Text::from);
        Ok(Some(SignIn {
            client_id: or(&self.sign_in_client_id, config.client_id),
            authorization_url: or(&self.sign_in_authorization_url, config.authorization_url),
            token_url: or(&self.sign_in_token_url, config.token_url),
            has_scopes: config.has_scopes || !self.sign_in_scope.is_empty(),
            scopes: chosen(&self.sign_in_scope, &config.scopes).into_iter().collect(),
            client_hosts: chosen(&self.sign_in_client_host, &config.client_hosts)
                .into_iter()
                .collect(),
            ..config
        }))
    }
}
