//! The flags for credentials other than `--api-key`.

use std::path::PathBuf;

use toolsmith_engine::Secret;

/// The part of [`Settings`](crate::Settings) for second keys, client credentials and AWS.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct CredentialSettings {
    /// The key for one of the document's security schemes; in the variable, one a line
    #[arg(long, env = "TOOLSMITH_SECRET", value_name = "SCHEME=VALUE", value_delimiter = '\n')]
    #[arg(hide_env_values = true, help_heading = "The API")]
    pub secret: Vec<Secret>,
    /// A file that holds one --secret
    #[arg(long, env = "TOOLSMITH_SECRET_FILE", value_name = "FILE", help_heading = "The API")]
    pub secret_file: Vec<PathBuf>,

    /// The client that buys the API's tokens, by the client-credentials grant
    #[arg(long, env = "TOOLSMITH_API_CLIENT_ID", value_name = "ID", help_heading = "The API")]
    pub api_client_id: Option<String>,
    /// That client's secret
    #[arg(long, env = "TOOLSMITH_API_CLIENT_SECRET", value_name = "SECRET")]
    #[arg(hide_env_values = true, help_heading = "The API")]
    pub api_client_secret: Option<Secret>,
    /// A file that holds --api-client-secret
    #[arg(long, env = "TOOLSMITH_API_CLIENT_SECRET_FILE", value_name = "FILE")]
    #[arg(help_heading = "The API")]
    pub api_client_secret_file: Option<PathBuf>,
    /// Where that client gets its tokens [default: the document's token URL, which moves with
    /// --base-url if it is at the API's server]
    #[arg(long, env = "TOOLSMITH_API_TOKEN_URL", value_name = "URL", help_heading = "The API")]
    pub api_token_url: Option<String>,
    /// The scopes that it asks for, between spaces [default: those that the tools need]
    #[arg(long, env = "TOOLSMITH_API_SCOPE", value_name = "SCOPES", help_heading = "The API")]
    pub api_scope: Option<String>,
    /// A further parameter for the token URL, such as audience; in the variable, one a line
    #[arg(long, env = "TOOLSMITH_API_TOKEN_PARAMETER", value_name = "NAME=VALUE")]
    #[arg(value_delimiter = '\n', hide_env_values = true, help_heading = "The API")]
    pub api_token_parameter: Vec<String>,

    /// Sign requests for this AWS service, such as execute-api (cargo feature `aws`)
    #[arg(long, env = "TOOLSMITH_AWS_SERVICE", value_name = "NAME", help_heading = "The API")]
    pub aws_service: Option<String>,
    /// The region to sign for [default: the config's, or the one in the API's host name]
    #[arg(long, env = "AWS_REGION", value_name = "REGION", help_heading = "The API")]
    pub aws_region: Option<String>,
    /// The key that signs, used only if the document, the config or --aws-service asks for it
    #[arg(long, env = "AWS_ACCESS_KEY_ID", value_name = "ID")]
    #[arg(hide_env_values = true, help_heading = "The API")]
    pub aws_access_key_id: Option<Secret>,
    /// That key's secret
    #[arg(long, env = "AWS_SECRET_ACCESS_KEY", value_name = "SECRET")]
    #[arg(hide_env_values = true, help_heading = "The API")]
    pub aws_secret_access_key: Option<Secret>,
    /// That key's session token, if it is a temporary one
    #[arg(long, env = "AWS_SESSION_TOKEN", value_name = "TOKEN")]
    #[arg(hide_env_values = true, help_heading = "The API")]
    pub aws_session_token: Option<Secret>,
}
