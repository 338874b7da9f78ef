//! Gets a document's files with the runtime's HTTP client.

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{ACCEPT, AUTHORIZATION};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use percent_encoding::percent_decode_str;
use tokio::runtime::Runtime;
use toolsmith_runtime::outbound::Fetched;
use toolsmith_runtime::{Client, Secret, Settings};
use url::Url;

use crate::Diagnostic;
use crate::load::MAX_BYTES;
use crate::load::remote::{Download, without_secrets};

const TIMEOUT: Duration = Duration::from_secs(120);
pub(super) const HEADING: &str = "A document at a URL";
const WANTED: &str = "application/json, application/vnd.oai.openapi+json, application/yaml;q=0.9, \
    application/vnd.oai.openapi;q=0.9, */*;q=0.1";
/// The document that says where a key goes is not yet read, so the usual places are tried in turn.
const KEY_PLACES: [(&str, &str); 4] = [
    ("authorization", "Bearer "),
    ("authorization", "Token "),
    ("x-api-key", ""),
    ("authorization", ""),
];

/// What opens a document, beside the API's own settings.
#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct DocumentFlags {
    /// Send the API's key for the document too, though it is not at the origin of --base-url
    #[arg(long, help_heading = HEADING)]
    pub send_key: bool,
    /// A header for the document's origin alone; in the variable, one a line
    #[arg(long, env = "TOOLSMITH_DOCUMENT_HEADER", value_name = "NAME: VALUE")]
    #[arg(value_delimiter = '\n', hide_env_values = true, help_heading = HEADING)]
    pub document_header: Vec<Secret>,
}

/// [`DocumentFlags`], with those of the API's settings that bear on it, for a command that calls
/// no tool.
#[derive(Debug, clap::Args)]
pub(super) struct FetchFlags {
    /// The API's URL. A document at the same origin is asked for with the key
    #[arg(long, env = "TOOLSMITH_BASE_URL", value_name = "URL", help_heading = HEADING)]
    pub base_url: Option<String>,
    /// The API's key
    #[arg(long, env = "TOOLSMITH_API_KEY", value_name = "KEY")]
    #[arg(hide_env_values = true, help_heading = HEADING)]
    api_key: Option<Secret>,
    /// A file that holds --api-key
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    api_key_file: Option<PathBuf>,
    /// PEM certificates to trust beside the system's own
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    ca_file: Option<PathBuf>,
    #[command(flatten)]
    document: DocumentFlags,
}

impl FetchFlags {
    pub(super) fn fetcher(&self) -> Fetcher {
        // An empty variable is an unset one, which clap would refuse as a path.
        let file = |given: &Option<PathBuf>, variable| {
            given
                .clone()
                .or(std::env::var_os(variable).filter(|path| !path.is_empty()).map(Into::into))
        };
        let mut settings = Settings::default();
        settings.base_url.clone_from(&self.base_url);
        settings.api_key = self.api_key.clone().filter(|key| !key.expose().is_empty());
        settings.api_key_file = file(&self.api_key_file, "TOOLSMITH_API_KEY_FILE");
        settings.ca_file = file(&self.ca_file, "TOOLSMITH_CA_FILE");
        self.document.fetcher(&settings)
    }
}

impl DocumentFlags {
    pub(super) fn fetcher(&self, settings: &Settings) -> Fetcher {
        Fetcher {
            flags: self.clone(),
            settings: settings.clone(),
            connection: OnceCell::new(),
            key_place: Cell::new(0),
        }
    }
}

/// It does nothing until a file is asked for.
pub(super) struct Fetcher {
    flags: DocumentFlags,
    settings: Settings,
    connection: OnceCell<Result<(Runtime, Client), String>>,
    /// The attempt that last opened a file, which is made first for the next.
    key_place: Cell<usize>,
}

impl Fetcher {
    /// Gets one file of the document that the user named by the URL `document`.
    pub(super) fn get(&self, document: &Url, file: &Url) -> Result<Download, Diagnostic> {
        let problem = |message: String| Diagnostic::new(without_secrets(file), message);
        let attempts = self.attempts(document, file).map_err(problem)?;
        let mut address = file.clone();
        let _ = (address.set_username(""), address.set_password(None));

        let mut status = StatusCode::OK;
        for offset in 0..attempts.len() {
            let position = (self.key_place.get() + offset) % attempts.len();
            let fetched = self
                .send(&address, attempts[position].clone(), file == document)
                .map_err(|why| {
                    let problem = problem(format!("cannot fetch the document: {why}"));
                    if why.contains("not trusted") {
                        problem.help("name it with --ca-file")
                    } else {
                        problem
                    }
                })?;
            status = fetched.status;
            if status.is_success() {
                self.key_place.set(position);
                let url = Url::parse(&fetched.url).unwrap_or(address);
                return Ok(Download { url, bytes: fetched.body });
            }
            if !matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
                break;
            }
        }
        let problem = problem(format!("cannot fetch the document: the server answered {status}"));
        Err(match status {
            _ if status.is_redirection() && file != document => {
                problem.help("a document's files must all be at its own origin")
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN if self.may_send_key(file) => {
                problem.help("check TOOLSMITH_API_KEY, or name its header: --document-header 'NAME: VALUE'")
            }
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => problem.help(
                "TOOLSMITH_API_KEY goes only to the origin of --base-url: give that, or --send-key, \
                 or --document-header 'NAME: VALUE'",
            ),
            _ => problem,
        })
    }

    fn may_send_key(&self, file: &Url) -> bool {
        let base_url = self.settings.base_url.as_deref().and_then(|url| Url::parse(url).ok());
        self.flags.send_key || base_url.is_some_and(|base| base.origin() == file.origin())
    }

    /// The headers of each request to try. The last has no key.
    fn attempts(&self, document: &Url, file: &Url) -> Result<Vec<HeaderMap>, String> {
        let mut plain = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(WANTED))]);
        // A redirect may have led the document, and so its references, elsewhere.
        if file.origin() != document.origin() {
            return Ok(vec![plain]);
        }
        if !document.username().is_empty() || document.password().is_some() {
            let pair =
                format!("{}:{}", document.username(), document.password().unwrap_or_default());
            let pair = STANDARD.encode(Vec::from_iter(percent_decode_str(&pair)));
            add(&mut plain, AUTHORIZATION.as_str(), &format!("Basic {pair}"))?;
        }
        let lines = self.flags.document_header.iter().map(|line| line.expose().trim());
        for line in lines.filter(|line| !line.is_empty()) {
            let (name, value) =
                line.split_once(':').ok_or("--document-header takes `NAME: VALUE`")?;
            add(&mut plain, name, value)?;
        }
        let mut attempts = Vec::new();
        if self.may_send_key(file) && plain.len() == 1 {
            let key = self.settings.key().map_err(|error| error.to_string())?;
            for (key, (name, prefix)) in
                key.iter().flat_map(|key| KEY_PLACES.map(|place| (key.expose(), place)))
            {
                // A key with a space in it is a whole `Authorization` value.
                if !key.contains(' ') || (name, prefix) == ("authorization", "") {
                    let mut headers = plain.clone();
                    add(&mut headers, name, &format!("{prefix}{key}"))?;
                    attempts.push(headers);
                }
            }
            if let Some(pair) = key.iter().map(Secret::expose).find(|key| key.contains(':')) {
                let mut headers = plain.clone();
                add(
                    &mut headers,
                    AUTHORIZATION.as_str(),
                    &format!("Basic {}", STANDARD.encode(pair)),
                )?;
                attempts.push(headers);
            }
        }
        attempts.push(plain);
        Ok(attempts)
    }

    /// Only the URL that the user named may redirect to another origin.
    fn send(&self, url: &Url, headers: HeaderMap, is_named: bool) -> Result<Fetched, String> {
        let connection = self.connection.get_or_init(|| {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            // A client certificate is a credential too.
            let mut settings = self.settings.clone();
            if !self.may_send_key(url) {
                (settings.client_cert, settings.client_key) = (None, None);
            }
            let client = Client::new(&settings).map_err(|error| error.to_string())?;
            Ok((runtime.map_err(|error| error.to_string())?, client))
        });
        let (runtime, client) = connection.as_ref().map_err(String::clone)?;
        let fetched = match is_named {
            true => runtime.block_on(client.get(url.as_str(), headers, MAX_BYTES, TIMEOUT)),
            false => {
                runtime.block_on(client.get_at_origin(url.as_str(), headers, MAX_BYTES, TIMEOUT))
            }
        };
        fetched.map_err(|failure| failure.to_string())
    }
}

/// An error quotes neither half, which may be a secret.
fn add(headers: &mut HeaderMap, name: &str, value: &str) -> Result<(), String> {
    let name = HeaderName::from_bytes(name.trim().as_bytes()).ok();
    let (name, mut value) = (name.zip(HeaderValue::from_str(value.trim()).ok()))
        .ok_or("a header for the document has a character that no header can")?;
    value.set_sensitive(true);
    headers.insert(name, value);
    Ok(())
}
